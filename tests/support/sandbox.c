/* A temporary PHASM_DIR and a log in memory. */
#include "support/sandbox.h"

#include <phasm/phasm.h>

#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char folder[PATH_MAX / 2];
static char messages[1 << 16];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void collect(void *context, phasm_log_level level, const char *message) {
    (void)context;
    (void)level;
    pthread_mutex_lock(&lock);
    size_t used = strlen(messages);
    snprintf(messages + used, sizeof messages - used, "%s\n", message);
    pthread_mutex_unlock(&lock);
}

int sandbox_enter(void **state) {
    (void)state;
    static const char *const settings[] = {"PHASM_CALL_MODE",
                                           "PHASM_DIR",
                                           "PHASM_DEVICE",
                                           "PHASM_ENGINE",
                                           "PHASM_LOG",
                                           "PHASM_TRAIN_SECONDS",
                                           "PHASM_TRAIN_STEPS",
                                           "PHASM_SEED",
                                           "PHASM_STRICT",
                                           "PHASM_CAPTURE_LIMIT",
                                           "PHASM_PLUGIN_PATH",
                                           "PHASM_AUDIT",
                                           "PHASM_PROMISE",
                                           "PHASM_TOLERANCE",
                                           "PHASM_TRAIN_MEMORY",
                                           "PHASM_THREADS",
                                           "PHASM_MODEL_VERSION",
                                           "PHASM_ADAPT_NICE",
                                           "PHASM_SAMPLES",
                                           "PHASM_DESIGN",
                                           "PHASM_ROUNDS",
                                           "PHASM_WORKERS",
                                           "PHASM_WORKER_SAMPLES",
                                           "PHASM_SAMPLE_SECONDS"};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        unsetenv(settings[i]);
        phasm_configure(settings[i], NULL);
    }
    phasm_configure("PHASM_AUDIT", "0"); /* so that a test knows which calls the model answers */
    messages[0] = '\0';
    phasm_set_logger(collect, NULL);
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/phasm-test-XXXXXX", temporary ? temporary : "/tmp");
    /* Through the environment, so that the parts which a test links itself see it too. */
    return mkdtemp(folder) ? setenv("PHASM_DIR", folder, 1) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

int sandbox_leave(void **state) {
    (void)state;
    return nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *sandbox_folder(void) {
    return folder;
}

const char *sandbox_path(const char *name) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

const char *sandbox_log(void) {
    return messages;
}

size_t sandbox_log_count(const char *phrase) {
    size_t count = 0;
    pthread_mutex_lock(&lock);
    for (const char *found = messages; (found = strstr(found, phrase)); found++) {
        count++;
    }
    pthread_mutex_unlock(&lock);
    return count;
}
