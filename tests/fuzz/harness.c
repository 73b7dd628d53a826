/* libFuzzer's entry points, seeds, and a scratch folder. */
#include "fuzz/harness.h"

#include "base/files.h"
#include "base/log.h"
#include "base/random.h"

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_WORDS = 512,
    MOST_PATHS = 8, /* for one input */
    MOST_FILE_BYTES = 1 << 20
};

static const char *seed_folder;
static char *folder;
static char paths[MOST_PATHS][PATH_MAX];
static size_t path_count;
static char *dictionary;
static const char *dictionary_words[MOST_WORDS];
static size_t word_count;

void harness_fail(const char *file, int line, const char *condition, const char *detail) {
    fprintf(stderr, "%s:%d: broken promise: %s\n%s\n", file, line, condition, detail ? detail : "");
    abort();
}

/* ---- The scratch folder ---------------------------------------------------------------------- */

const char *scratch_folder(void) {
    return folder;
}

const char *scratch_path(const char *format, ...) {
    REQUIRE(path_count < MOST_PATHS, format);
    char *path = paths[path_count++];
    size_t used = (size_t)snprintf(path, PATH_MAX, "%s/", folder);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path + used, PATH_MAX - used, format, arguments);
    va_end(arguments);
    return path;
}

const char *scratch_write(const char *path, const void *bytes, size_t size) {
    struct error error;
    char *parent = strndup(path, (size_t)(strrchr(path, '/') - path));
    REQUIRE(folder_make(parent, &error), error.text);
    free(parent);
    FILE *file = fopen(path, "we");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, path);
    return path;
}

static int remove_inner(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    return walk->level > 0 ? remove(path) : 0;
}

static void empty_scratch(void) {
    REQUIRE(path_count == 0 || nftw(folder, remove_inner, 8, FTW_DEPTH | FTW_PHYS) == 0, folder);
    path_count = 0;
}

static void remove_scratch(void) {
    empty_scratch();
    remove(folder);
}

/* ---- Inputs ---------------------------------------------------------------------------------- */

/* The copy has no byte to spare, so that a read past its end is seen. */
static bool take(const void *data, size_t size, struct error *error) {
    char *copy = malloc(size);
    REQUIRE(copy != NULL, NULL);
    memcpy(copy, data, size);
    *error = (struct error){0};
    bool is_accepted = target_read(copy, size, error);
    REQUIRE(is_accepted || (error->result != PHASM_OK && error->text[0]), "no cause is given");
    free(copy);
    empty_scratch();
    return is_accepted;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct error error;
    take(data, size, &error);
    return 0;
}

void sow(const void *bytes, size_t size) {
    static unsigned count;
    struct error error;
    char *path = text_format("%s/seed-%03u", seed_folder, count++);
    scratch_write(path, bytes, size);
    free(path);
    empty_scratch();
    REQUIRE(take(bytes, size, &error), error.text);
}

void sow_text(const char *text) {
    sow(text, strlen(text));
}

void sow_file(const char *path) {
    struct error error;
    size_t size = 0;
    char *bytes = file_read(path, MOST_FILE_BYTES, &size, &error);
    REQUIRE(bytes != NULL, error.text);
    sow(bytes, size);
    free(bytes);
}

/* ---- Starting -------------------------------------------------------------------------------- */

static void read_dictionary(const char *path) {
    struct error error;
    size_t size = 0;
    dictionary = file_read(path, MOST_FILE_BYTES, &size, &error);
    REQUIRE(dictionary != NULL, error.text);
    for (char *word = strtok(dictionary, "\"\n"); word && word_count < MOST_WORDS;
         word = strtok(NULL, "\"\n")) {
        dictionary_words[word_count++] = word;
    }
}

const char *harness_word(uint64_t *random) {
    return word_count > 0 ? dictionary_words[random_below(random, word_count)] : "";
}

static void drop_message(void *context, phasm_log_level level, const char *message) {
    (void)context;
    (void)level;
    REQUIRE(strlen(message) > 0, NULL);
}

int LLVMFuzzerInitialize(int *count, char ***words) {
    const char *temporary = getenv("TMPDIR");
    folder = text_format("%s/phasm-fuzz-XXXXXX", temporary ? temporary : "/tmp");
    REQUIRE(folder && mkdtemp(folder), folder);
    atexit(remove_scratch);
    log_redirect(drop_message, NULL);
    for (int i = 1; i < *count; i++) {
        const char *word = (*words)[i];
        if (text_starts_with(word, "-dict=")) {
            read_dictionary(word + strlen("-dict="));
        } else if (text_starts_with(word, "--seeds=")) {
            seed_folder = word + strlen("--seeds=");
            target_sow();
            exit(EXIT_SUCCESS);
        }
    }
    return 0;
}
