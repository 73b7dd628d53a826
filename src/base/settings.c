/* The table of settings and their parsers. Takes no lock, so that it works after a fork. */
#include "base/settings.h"

#include "base/entries.h"
#include "base/environment.h"
#include "base/modes.h"

#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct settings defaults = {
    .call_mode = "",
    .model_version = "",
    .directory = "phasm-data",
    .device = "cpu",
    .threads = 1,
    .queue_seconds = 1e-3,
    .train_seconds = 60,
    .train_memory = UINT64_C(2) << 30,
    .tolerance = 0.01,
    .promise = 0.99,
    .audit = 0.002,
    .adapt_nice = 10,
    .adapt_keep = 32,
    .capture_limit = UINT64_C(1) << 30,
    .explore = {.samples = 10000, .rounds = 4, .workers = -1, .worker_samples = 256},
    .job = {.ranks = 1},
    .rank_wait_seconds = 30,     /* ranks end within moments, since MPI_Finalize waits for all */
    .rank_timeout_seconds = 600, /* far longer than rank 0 works alone between two fits */
    .log_level = PHASM_LOG_INFO,
};

static char start_folder[PATH_MAX];

__attribute__((constructor(101))) static void note_start_folder(void) {
    if (!getcwd(start_folder, sizeof start_folder)) {
        strcpy(start_folder, "."); /* NOLINT(*.strcpy) */
    }
}

static struct span trimmed(const char *value) {
    return span_trimmed(value, strlen(value));
}

#define REFUSE(advice) FAIL(error, PHASM_ERROR_ARGUMENT, advice)

static bool parse_call_mode(struct settings *settings, const char *value, struct error *error) {
    bool valid = modes_check(value, error);
    /* A mode that was meant for this run must not give way to one that the program set. */
    settings->call_mode = valid ? value : "original";
    return valid;
}

unsigned settings_parse_version(struct span word) {
    uint64_t version = 0;
    for (size_t i = 0; i < word.length; i++) {
        unsigned digit = (unsigned)(word.start[i] - '0');
        version = 10 * version + digit;
        if (digit > 9 || version > SETTINGS_LAST_VERSION) {
            return 0;
        }
    }
    return (unsigned)version;
}

static bool parse_model_version(struct settings *settings, const char *value, struct error *error) {
    settings->model_version = NULL;
    struct entry entry;
    for (const char *rest = value; entries_next(&rest, &entry);) {
        if (settings_parse_version(entry.value) == 0 && !span_is(entry.value, "current")) {
            return REFUSE("use a version such as 3, or a list such as kinetics=3,opacity=current");
        }
    }
    bool valid = entries_check(value, "versions", "kinetics=3,opacity=5", error);
    settings->model_version = valid ? value : NULL;
    return valid;
}

static bool parse_directory(struct settings *settings, const char *value, struct error *error) {
    if (strlen(value) >= PATH_MAX) {
        return REFUSE("use a shorter path");
    }
    settings->directory = value;
    return true;
}

static bool parse_plugin_path(struct settings *settings, const char *value, struct error *error) {
    (void)error;
    settings->plugin_path = value;
    return true;
}

static bool parse_device(struct settings *settings, const char *value, struct error *error) {
    struct span all = trimmed(value);
    struct span kind = {all.start, all.length < 5 ? all.length : 5};
    size_t digits = strspn(all.start + kind.length, "0123456789");
    if (span_is(all, "cpu") || span_is(all, "cuda")) {
        snprintf(settings->device, sizeof settings->device, all.length == 3 ? "cpu" : "cuda");
    } else if (span_is(kind, "cuda:") && digits >= 1 && digits <= 2 && all.length == 5 + digits) {
        snprintf(settings->device, sizeof settings->device, "cuda:%.2s", all.start + 5);
        settings->device[all.length] = '\0';
    } else {
        return REFUSE("use cpu, cuda or cuda:N");
    }
    return true;
}

static bool parse_engine(struct settings *settings, const char *value, struct error *error) {
    static const char *const words[] = {"auto", "native", "torch",   "avx512",
                                        "avx2", "neon",   "portable"};
    int index = span_find(trimmed(value), words, COUNT_OF(words));
    if (index < 0) {
        return REFUSE("use auto, native or torch, or a kernel: avx512, avx2, neon or portable");
    }
    settings->engine = index > ENGINE_TORCH ? ENGINE_NATIVE : (enum engine_choice)index;
    settings->kernel = index > ENGINE_TORCH ? words[index] : NULL;
    return true;
}

static bool parse_duration(const char *value, double *duration, struct error *error) {
    double seconds = 0;
    const char *rest = number_parse(value, &seconds);
    if (!rest || trimmed(rest).length > 0 || !isfinite(seconds) || seconds <= 0) {
        return REFUSE("use a positive number of seconds, such as 90 or 2.5");
    }
    *duration = seconds;
    return true;
}

static bool parse_seconds(struct settings *settings, const char *value, struct error *error) {
    return parse_duration(value, &settings->train_seconds, error);
}

static bool parse_rank_wait(struct settings *settings, const char *value, struct error *error) {
    return parse_duration(value, &settings->rank_wait_seconds, error);
}

static bool parse_rank_timeout(struct settings *settings, const char *value, struct error *error) {
    return parse_duration(value, &settings->rank_timeout_seconds, error);
}

static bool parse_count(const char *value, uint64_t *count, struct error *error) {
    double number = 0;
    const char *rest = number_parse(value, &number);
    if (!rest || trimmed(rest).length > 0 || !isfinite(number) || number < 0 || number >= 0x1p53 ||
        number != floor(number)) {
        return REFUSE("use a whole number from 0 to 2^53");
    }
    *count = (uint64_t)number;
    return true;
}

static bool parse_steps(struct settings *settings, const char *value, struct error *error) {
    return parse_count(value, &settings->train_steps, error);
}

static bool parse_seed(struct settings *settings, const char *value, struct error *error) {
    return parse_count(value, &settings->seed, error);
}

static bool parse_between(const char *value, uint64_t least, uint64_t most, uint64_t *count,
                          struct error *error) {
    uint64_t number = 0;
    if (!parse_count(value, &number, error) || number < least || number > most) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "use a whole number from %llu to %llu",
                    (unsigned long long)least, (unsigned long long)most);
    }
    *count = number;
    return true;
}

static bool parse_threads(struct settings *settings, const char *value, struct error *error) {
    uint64_t count = (uint64_t)settings->threads;
    bool valid = parse_between(value, 1, SETTINGS_MOST_THREADS, &count, error);
    settings->threads = (int)count;
    return valid;
}

static bool parse_samples(struct settings *settings, const char *value, struct error *error) {
    return parse_between(value, 1, INT32_MAX, &settings->explore.samples, error);
}

static bool parse_design(struct settings *settings, const char *value, struct error *error) {
    static const char *const words[] = {"latin", "sobol", "grid", "random"};
    int index = span_find(trimmed(value), words, COUNT_OF(words));
    if (index < 0) {
        return REFUSE("use latin, sobol, grid or random");
    }
    settings->explore.design = (enum design_kind)index;
    return true;
}

static bool parse_rounds(struct settings *settings, const char *value, struct error *error) {
    uint64_t count = settings->explore.rounds;
    bool valid = parse_between(value, 0, SETTINGS_MOST_ROUNDS, &count, error);
    settings->explore.rounds = (unsigned)count;
    return valid;
}

static bool parse_workers(struct settings *settings, const char *value, struct error *error) {
    uint64_t count = 0;
    bool automatic = span_is(trimmed(value), "auto");
    if (!automatic && !parse_between(value, 0, SETTINGS_MOST_THREADS, &count, error)) {
        return false;
    }
    settings->explore.workers = automatic ? -1 : (int)count;
    return true;
}

static bool parse_worker_samples(struct settings *settings, const char *value,
                                 struct error *error) {
    return parse_between(value, 1, INT32_MAX, &settings->explore.worker_samples, error);
}

static bool parse_sample_seconds(struct settings *settings, const char *value,
                                 struct error *error) {
    return parse_duration(value, &settings->explore.sample_seconds, error);
}

static bool parse_queue(struct settings *settings, const char *value, struct error *error) {
    uint64_t count = 0;
    if (!parse_count(value, &count, error) || count > SETTINGS_MOST_QUEUED) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "use a number of calls up to %d, or 0 for no queue", SETTINGS_MOST_QUEUED);
    }
    settings->queue_rows = (size_t)count;
    return true;
}

/* The unit is required, since a bare number could be off by a factor of a million. */
static bool parse_wait(struct settings *settings, const char *value, struct error *error) {
    static const char *const units[] = {"s", "ms", "us"};
    double number = 0;
    const char *rest = number_parse(value, &number);
    int unit = rest ? span_find(trimmed(rest), units, COUNT_OF(units)) : -1;
    double seconds = unit < 0 || !isfinite(number) ? -1 : number / pow(1000, unit);
    if (seconds < 0 || seconds > 60) {
        return REFUSE("use a time of up to a minute with its unit, such as 200us, 1.5ms or 2s");
    }
    settings->queue_seconds = seconds;
    return true;
}

static bool parse_size(const char *value, uint64_t *size, struct error *error) {
    static const char *const units[] = {"",    "B", NULL, "K",   "KB", "KiB", "M",  "MB",
                                        "MiB", "G", "GB", "GiB", "T",  "TB",  "TiB"};
    double number = 0;
    const char *rest = number_parse(value, &number);
    int unit = rest ? span_find(trimmed(rest), units, COUNT_OF(units)) : -1;
    double bytes = unit < 0 || !isfinite(number) ? 0 : ldexp(number, 10 * (unit / 3));
    if (bytes < 1 || bytes > 0x1p60) {
        return REFUSE("use a size such as 500M or 20G");
    }
    *size = (uint64_t)bytes;
    return true;
}

static bool parse_limit(struct settings *settings, const char *value, struct error *error) {
    return parse_size(value, &settings->capture_limit, error);
}

static bool parse_memory(struct settings *settings, const char *value, struct error *error) {
    return parse_size(value, &settings->train_memory, error);
}

/* As 0.005 or 0.5%. The ends, 0 and 1, count only if `closed`. */
static bool parse_share(const char *value, bool closed, double *share, struct error *error) {
    double number = 0;
    const char *rest = number_parse(value, &number);
    bool percent = rest && span_is(trimmed(rest), "%");
    number /= percent ? 100 : 1;
    if (!rest || !(percent || trimmed(rest).length == 0) ||
        !(closed ? number >= 0 && number <= 1 : number > 0 && number < 1)) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "use a share %s, such as 0.005 or 0.5%%",
                    closed ? "from 0 to 1" : "between 0 and 1");
    }
    *share = number;
    return true;
}

static bool parse_tolerance(struct settings *settings, const char *value, struct error *error) {
    return parse_share(value, false, &settings->tolerance, error);
}

static bool parse_promise(struct settings *settings, const char *value, struct error *error) {
    return parse_share(value, false, &settings->promise, error);
}

static bool parse_audit(struct settings *settings, const char *value, struct error *error) {
    return parse_share(value, true, &settings->audit, error);
}

static bool parse_nice(struct settings *settings, const char *value, struct error *error) {
    uint64_t count = (uint64_t)settings->adapt_nice;
    bool valid = parse_between(value, 0, 19, &count, error);
    settings->adapt_nice = (int)count;
    return valid;
}

static bool parse_keep(struct settings *settings, const char *value, struct error *error) {
    return parse_count(value, &settings->adapt_keep, error);
}

bool settings_parse_flag(const char *value, bool *flag, struct error *error) {
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
    int index = span_find(trimmed(value), words, COUNT_OF(words));
    if (index < 0) {
        return REFUSE("use 0 or 1");
    }
    *flag = index % 2 == 1;
    return true;
}

static bool parse_strict(struct settings *settings, const char *value, struct error *error) {
    return settings_parse_flag(value, &settings->strict, error);
}

static bool parse_console(struct settings *settings, const char *value, struct error *error) {
    bool pauses = span_is(trimmed(value), "pause");
    bool on = false;
    if (!pauses && !settings_parse_flag(value, &on, error)) {
        return REFUSE("use 0, 1 or pause");
    }
    settings->console = pauses ? CONSOLE_PAUSED : on ? CONSOLE_ON : CONSOLE_OFF;
    return true;
}

static bool parse_console_folder(struct settings *settings, const char *value,
                                 struct error *error) {
    (void)error;
    settings->console_folder = value;
    return true;
}

static bool parse_log(struct settings *settings, const char *value, struct error *error) {
    static const char *const words[] = {"off", "error", "info", "debug"};
    int index = span_find(trimmed(value), words, COUNT_OF(words));
    if (index < 0) {
        return REFUSE("use off, error, info or debug");
    }
    settings->log_level = index;
    return true;
}

static bool parse_rank(struct settings *settings, const char *value, struct error *error) {
    return launch_parse(value, &settings->job) ||
           REFUSE(
               "use a rank from 0 and the number of ranks, such as 3/8, or 0/1 for a lone process");
}

static bool parse_job(struct settings *settings, const char *value, struct error *error) {
    (void)error;
    settings->job.identity = 0;
    launch_add_name(&settings->job, value);
    return true;
}

static const struct setting {
    const char *name;
    bool (*parse)(struct settings *settings, const char *value, struct error *error);
} table[] = {
    {"PHASM_CALL_MODE", parse_call_mode},
    {"PHASM_DIR", parse_directory},
    {"PHASM_DEVICE", parse_device},
    {"PHASM_ENGINE", parse_engine},
    {"PHASM_THREADS", parse_threads},
    {"PHASM_QUEUE", parse_queue},
    {"PHASM_QUEUE_WAIT", parse_wait},
    {"PHASM_PLUGIN_PATH", parse_plugin_path},
    {"PHASM_TRAIN_SECONDS", parse_seconds},
    {"PHASM_TRAIN_STEPS", parse_steps},
    {"PHASM_TRAIN_MEMORY", parse_memory},
    {"PHASM_SEED", parse_seed},
    {"PHASM_TOLERANCE", parse_tolerance},
    {"PHASM_PROMISE", parse_promise},
    {"PHASM_AUDIT", parse_audit},
    {"PHASM_CAPTURE_LIMIT", parse_limit},
    {"PHASM_ADAPT_NICE", parse_nice},
    {"PHASM_ADAPT_KEEP", parse_keep},
    {"PHASM_SAMPLES", parse_samples},
    {"PHASM_DESIGN", parse_design},
    {"PHASM_ROUNDS", parse_rounds},
    {"PHASM_WORKERS", parse_workers},
    {"PHASM_WORKER_SAMPLES", parse_worker_samples},
    {"PHASM_SAMPLE_SECONDS", parse_sample_seconds},
    {"PHASM_CONSOLE", parse_console},
    {"PHASM_CONSOLE_DIR", parse_console_folder},
    {"PHASM_STRICT", parse_strict},
    {"PHASM_LOG", parse_log},
    {"PHASM_MODEL_VERSION", parse_model_version},
    {"PHASM_RANK_WAIT", parse_rank_wait},
    {"PHASM_RANK_TIMEOUT", parse_rank_timeout},
    {"PHASM_RANK", parse_rank},
    {"PHASM_JOB", parse_job}, /* in this order */
};

static const char *_Atomic configured[COUNT_OF(table)];

static bool apply(const struct setting *setting, struct settings *settings, const char *value,
                  struct error *error) {
    return setting->parse(settings, value, error) ||
           FAIL_WITHIN(error, "%s=%.200s: ", setting->name, value);
}

static const char *from_environment(const struct setting *setting) {
    return environment_value(setting->name);
}

bool settings_read(struct settings *settings, struct error *error) {
    *settings = defaults;
    settings->job = launch_find(environment_value);
    settings->call_mode_from_environment = from_environment(&table[0]) != NULL;
    bool valid = true;
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const char *values[] = {configured[i], from_environment(&table[i])};
        for (size_t k = 0; k < COUNT_OF(values); k++) {
            struct error later;
            if (values[k] && !apply(&table[i], settings, values[k], valid ? error : &later)) {
                valid = false;
            }
        }
    }
    return valid;
}

static const struct setting *find(const char *name, struct error *error) {
    for (size_t i = 0; name && i < COUNT_OF(table); i++) {
        if (span_is(trimmed(name), table[i].name)) {
            return &table[i];
        }
    }
    error_set(error, PHASM_ERROR_ARGUMENT, "there is no setting \"%.200s\"", name ? name : "");
    return NULL;
}

/* A copy that is never freed, since another thread may be reading the value that it replaces. */
static const char *keep(const char *value) {
    struct kept {
        struct kept *next;
        char value[];
    };
    static struct kept *_Atomic all;
    for (const struct kept *kept = all; kept; kept = kept->next) {
        if (strcmp(kept->value, value) == 0) {
            return kept->value;
        }
    }
    struct kept *kept = malloc(sizeof *kept + strlen(value) + 1);
    if (!kept) {
        return NULL;
    }
    memcpy(kept->value, value, strlen(value) + 1);
    kept->next = all;
    while (!atomic_compare_exchange_weak(&all, &kept->next, kept)) {
    }
    return kept->value;
}

static const char *keep_folder(const char *path) {
    char here[PATH_MAX];
    if (path[0] == '/' || !getcwd(here, sizeof here)) {
        return keep(path);
    }
    char *absolute = text_format("%s/%s", here, path);
    const char *kept = absolute ? keep(absolute) : NULL;
    free(absolute);
    return kept;
}

bool settings_set(const char *name, const char *value, struct error *error) {
    const struct setting *setting = find(name, error);
    struct settings trial = defaults;
    value = text_unless_blank(value);
    if (!setting || (value && !apply(setting, &trial, value, error))) {
        return false;
    }
    if (value) {
        value = setting->parse == parse_directory ? keep_folder(value) : keep(value);
        if (!value) {
            return FAIL_MEMORY(error);
        }
    }
    configured[setting - table] = value;
    return !value || !from_environment(setting) ||
           FAIL(error, PHASM_ERROR_OVERRIDDEN, "the environment sets %s", setting->name);
}

bool settings_override(struct settings *settings, const char *name, const char *value,
                       struct error *error) {
    const struct setting *setting = find(name, error);
    return setting && (text_unless_blank(value) ? setting->parse(settings, value, error)
                                                : REFUSE("the value is empty"));
}

bool settings_mode(const struct settings *settings, const char *surrogate, phasm_mode *mode) {
    struct mode_entry entry;
    bool found = modes_find(settings->call_mode, surrogate, &entry);
    *mode = entry.mode;
    return found;
}

bool settings_leave_csv(const struct settings *settings, const char *surrogate) {
    struct mode_entry entry;
    return modes_find(settings->call_mode, surrogate, &entry) && entry.leaves_csv;
}

bool settings_pin(const struct settings *settings, const char *surrogate, unsigned *version,
                  struct error *error) {
    struct entry entry;
    const char *list = settings->model_version;
    *version =
        list && entries_find(list, surrogate, &entry) ? settings_parse_version(entry.value) : 0;
    return list || REFUSE("PHASM_MODEL_VERSION does not say which model to use; correct it");
}

const char *settings_start_folder(void) {
    return start_folder;
}

char *settings_absolute(const char *path) {
    return path[0] == '/' ? strdup(path) : text_format("%s/%s", start_folder, path);
}

char *settings_folder(const struct settings *settings) {
    return settings_absolute(settings->directory);
}
