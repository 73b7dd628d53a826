/* Starts the phasm command, relays its messages, and waits for it. */
#include "runtime/child.h"

#include "base/descriptors.h"
#include "base/environment.h"
#include "base/installation.h"
#include "base/log.h"
#include "base/text.h"
#include "runtime/host.h"
#include "runtime/last_error.h"
#include "runtime/orphan.h"
#include "runtime/predictor.h"
#include "runtime/recorder.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MESSAGE_DESCRIPTOR = 3
}; /* where `phasm ... --child` writes its lines */

/* The host's, less what is meant for the host alone. Settings go as options. */
static char **child_environment(int log_level) {
    static char levels[][20] = {"PHASM_LOG=off", "PHASM_LOG=error", "PHASM_LOG=info",
                                "PHASM_LOG=debug"};
    static char alone[] = "PHASM_RANK=0/1"; /* the child of a rank is no rank */
    size_t count = 0;
    char **inherited = environment_all();
    while (inherited && inherited[count]) {
        count++;
    }
    char **environment = calloc(count + 3, sizeof *environment);
    size_t kept = 0;
    for (size_t i = 0; environment && i < count; i++) {
        if (strstr(inherited[i], "PHASM_") != inherited[i] &&
            strstr(inherited[i], "LD_PRELOAD=") != inherited[i]) {
            environment[kept++] = inherited[i];
        }
    }
    if (environment) {
        environment[kept] = levels[log_level];
        environment[kept + 1] = alone;
    }
    return environment;
}

struct spawning {
    pid_t *child;
    const char **arguments;
    char **environment;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static int spawn_now(void *context) {
    const struct spawning *s = context;
    return posix_spawn(s->child, s->arguments[0], s->actions, s->attributes, (char **)s->arguments,
                       s->environment);
}

/* Returns 0 or an errno value. With a null `child` it is an orphan, which cannot be waited for. */
static int spawn(pid_t *child, const char **arguments, char **environment, int messages) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, messages, MESSAGE_DESCRIPTOR);
    int last_silenced = log_is_redirected() || !child ? STDERR_FILENO : STDOUT_FILENO;
    for (int descriptor = 0; descriptor <= last_silenced; descriptor++) {
        posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);
    }
#if __GLIBC_PREREQ(2, 34)
    posix_spawn_file_actions_addclosefrom_np(&actions, MESSAGE_DESCRIPTOR + 1);
#endif
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    struct spawning spawning = {child, arguments, environment, &actions, &attributes};
    int status = child ? spawn_now(&spawning) : orphan_start(spawn_now, &spawning);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

enum {
    MOST_OPTIONS = 20
};

/* A command on one surrogate. Each option is "--name=value", and is for run to free. */
struct job {
    const char *subcommand;
    const phasm_surrogate *surrogate;
    bool at_exit;
    char *options[MOST_OPTIONS];
    size_t option_count;
};

static void add_option(struct job *job, const char *name, const char *value) {
    job->options[job->option_count++] = value ? text_format("--%s=%s", name, value) : NULL;
}

static bool start(pid_t *child, const struct job *job, int messages, struct error *error) {
    const char *name = job->surrogate->binding->name;
    char *command = installation_path(INSTALLED_COMMANDS, "phasm");
    char **environment = child_environment(runtime_settings().log_level);
    const char *arguments[MOST_OPTIONS + 6] = {command, job->subcommand, "--child"};
    size_t count = 3;
    bool complete = command && environment;
    for (size_t i = 0; i < job->option_count; i++) {
        complete &= (arguments[count++] = job->options[i]) != NULL;
    }
    arguments[count++] = "--";
    arguments[count] = name;
    int status = complete ? spawn(child, arguments, environment, messages) : ENOMEM;
    if (status != 0) {
        error_set(error, PHASM_ERROR_TRAINING,
                  "cannot start %s: %s; the captures are kept, so run `phasm %s %s`",
                  command ? command : "phasm", strerror(status), job->subcommand, name);
    }
    free(command);
    free(environment);
    return status == 0;
}

bool child_relay_line(const char *line, struct error *error) {
    if (line[0] != 'E') {
        log_message(line[0] == 'W' ? PHASM_LOG_ERROR : PHASM_LOG_INFO, "%s", line + 2);
    }
    return line[0] != 'E' || FAIL(error, PHASM_ERROR_TRAINING, "%s", line + 2);
}

/* False after a failure. */
static bool relay(FILE *messages, struct error *error) {
    bool succeeded = true;
    char *line = NULL;
    size_t capacity = 0;
    for (;;) {
        errno = 0;
        ssize_t length = getline(&line, &capacity, messages);
        if (length < 0 && errno == EINTR) {
            clearerr(messages);
            continue;
        }
        if (length < 2) {
            break;
        }
        line[strcspn(line, "\n")] = '\0';
        succeeded &= child_relay_line(line, error);
    }
    free(line);
    return succeeded;
}

/* A host that reaps its own children leaves no status, and then the messages decide. */
static bool reap(pid_t child, bool relayed, struct error *error) {
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || status == 0 || !relayed) {
        return relayed;
    }
    return FAIL(error, PHASM_ERROR_TRAINING,
                "the phasm command ended with %s %d; the captures are kept, so run it again",
                WIFSIGNALED(status) ? "signal" : "status",
                WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

static bool start_and_wait(const struct job *job, struct error *error) {
    int ends[2];
    FILE *messages = NULL;
    if (!descriptor_pipe(ends)) {
        return FAIL_ERRNO(error, "cannot start the phasm command");
    }
    pid_t child = 0;
    bool started = ((messages = fdopen(ends[0], "r")) || FAIL_MEMORY(error)) &&
                   start(&child, job, ends[1], error);
    close(ends[1]);
    /* The program is over, so Ctrl-C is for the training, which then keeps its best model. */
    struct sigaction previous;
    if (job->at_exit) {
        sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &previous);
    }
    bool done = started && reap(child, relay(messages, error), error);
    if (job->at_exit) {
        sigaction(SIGINT, &previous, NULL);
    }
    if (messages) {
        fclose(messages);
    } else {
        close(ends[0]);
    }
    return done;
}

static void free_options(struct job *job) {
    for (size_t i = 0; i < job->option_count; i++) {
        free(job->options[i]);
    }
}

static bool run(struct job *job, struct error *error) {
    add_option(job, "dir", job->surrogate->root);
    bool done = start_and_wait(job, error);
    free_options(job);
    return done;
}

static void add_number(struct job *job, const char *name, double value) {
    add_option(job, name, number_text(value).digits);
}

static struct job training_job(const phasm_surrogate *surrogate, const struct settings *settings) {
    struct job job = {.subcommand = "train", .surrogate = surrogate};
    add_number(&job, "seconds", settings->train_seconds);
    add_number(&job, "steps", (double)settings->train_steps);
    add_number(&job, "seed", (double)settings->seed);
    add_number(&job, "memory", (double)settings->train_memory);
    add_number(&job, "tolerance", settings->tolerance);
    add_number(&job, "promise", settings->promise);
    add_number(&job, "threads", settings->threads);
    add_option(&job, "device", settings->device);
    if (settings->plugin_path) {
        add_option(&job, "plugin-path", settings->plugin_path);
    }
    return job;
}

static bool train(const phasm_surrogate *surrogate, bool at_exit, struct error *error) {
    struct settings settings = runtime_settings();
    struct job job = training_job(surrogate, &settings);
    job.at_exit = at_exit;
    return run(&job, error);
}

bool child_start_round(phasm_surrogate *surrogate, unsigned distrusted, int messages,
                       struct error *error) {
    struct settings settings = runtime_settings();
    struct job job = training_job(surrogate, &settings);
    job.options[job.option_count++] = strdup("--adapt");
    add_option(&job, "dir", surrogate->root);
    add_number(&job, "nice", settings.adapt_nice);
    add_number(&job, "keep", (double)settings.adapt_keep);
    add_number(&job, "capture-limit", (double)settings.capture_limit);
    add_number(&job, "original-seconds", tallies_seconds_per_call(surrogate));
    job.options[job.option_count++] = text_format("--distrust=%u", distrusted);
    bool started = start(NULL, &job, messages, error);
    free_options(&job);
    return started;
}

unsigned child_train_lesson(const phasm_surrogate *surrogate, const struct lesson *lesson,
                            struct error *error) {
    struct settings settings = runtime_settings();
    settings.train_seconds *= lesson->share;
    if (settings.train_steps > 0) {
        settings.train_steps =
            (uint64_t)fmax(1, round((double)settings.train_steps * lesson->share));
    }
    struct job job = training_job(surrogate, &settings);
    add_option(&job, "lesson", lesson->is_draft ? "draft" : "final");
    if (lesson->from > 0) {
        add_number(&job, "from", lesson->from);
    }
    unsigned version = 0;
    return run(&job, error) && model_last_number(surrogate->folder, &version, error) ? version : 0;
}

char *child_csv_path(const phasm_surrogate *surrogate) {
    /* The published name goes to the first surrogate, and each later one adds its own. */
    static atomic_flag taken[2] = {ATOMIC_FLAG_INIT, ATOMIC_FLAG_INIT};
    bool validating = surrogate->mode == PHASM_MODE_VALIDATE;
    bool later = atomic_flag_test_and_set(&taken[validating]);
    const char *name = surrogate->binding->name;
    return text_format("%s/%s_captures%s%s.csv", settings_start_folder(),
                       validating ? "validation" : "training", later ? "_" : "", later ? name : "");
}

void child_leave_csv(const phasm_surrogate *surrogate, const char *path) {
    bool validating = surrogate->mode == PHASM_MODE_VALIDATE;
    struct job job = {.subcommand = "export", .surrogate = surrogate};
    add_option(&job, "rows", validating ? "validation" : "captures");
    if (validating && surrogate->predictors) {
        add_option(&job, "version", number_text(surrogate->predictors->model->version).digits);
    }
    add_option(&job, "format", "published");
    add_option(&job, "output", path);
    struct error error;
    if (!run(&job, &error)) {
        log_fault(surrogate->binding->name, &error, "Leaving no CSV file");
    }
}

void child_train(const phasm_surrogate *surrogate, bool at_exit) {
    if (at_exit) {
        log_flush_host(); /* a batch system may not wait for training to end */
    }
    struct error error;
    if (!train(surrogate, at_exit, &error)) {
        log_fault(surrogate->binding->name, &error, "No new model will answer");
    }
}

phasm_result phasm_train(phasm_surrogate *surrogate) {
    AWAY_FROM_HOST;
    struct error error = {PHASM_ERROR_ARGUMENT, "the surrogate is null"};
    if (!surrogate) {
        return error_publish(&error);
    }
    recorders_flush(surrogate, &error); /* the rows that did reach the disk still serve */
    bool settled = surrogate_lock_and_settle(surrogate, &error);
    size_t captured = phasm_count(surrogate, PHASM_COUNT_CAPTURED);
    if (!settled || !train(surrogate, false, &error) || !predictor_reload(surrogate, &error)) {
        return error_publish(&error);
    }
    surrogate->trained_rows = captured;
    return PHASM_OK;
}
