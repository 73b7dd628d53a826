/* Each setting's name, its default, and the values that it takes. */
#include "base/setting_table.h"

#include "base/entries.h"
#include "base/modes.h"
#include "base/setting_values.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const struct settings setting_defaults = {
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

static bool parse_call_mode(struct settings *settings, const char *value, struct error *error) {
    bool valid = modes_check(value, error);
    /* A mode that was meant for this run must not give way to one that the program set. */
    settings->call_mode = valid ? value : "original";
    return valid;
}

static bool parse_model_version(struct settings *settings, const char *value, struct error *error) {
    settings->model_version = NULL;
    struct entry entry;
    for (const char *rest = value; entries_next(&rest, &entry);) {
        if (settings_parse_version(entry.value) == 0 && !span_is(entry.value, "current")) {
            return REFUSE_SETTING(
                "use a version such as 3, or a list such as kinetics=3,opacity=current");
        }
    }
    bool valid = entries_check(value, "versions", "kinetics=3,opacity=5", error);
    settings->model_version = valid ? value : NULL;
    return valid;
}

static bool parse_directory(struct settings *settings, const char *value, struct error *error) {
    if (strlen(value) >= PATH_MAX) {
        return REFUSE_SETTING("use a shorter path");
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
    struct span all = setting_trimmed(value);
    struct span kind = {all.start, all.length < 5 ? all.length : 5};
    size_t digits = strspn(all.start + kind.length, "0123456789");
    if (span_is(all, "cpu") || span_is(all, "cuda")) {
        snprintf(settings->device, sizeof settings->device, all.length == 3 ? "cpu" : "cuda");
    } else if (span_is(kind, "cuda:") && digits >= 1 && digits <= 2 && all.length == 5 + digits) {
        snprintf(settings->device, sizeof settings->device, "cuda:%.2s", all.start + 5);
        settings->device[all.length] = '\0';
    } else {
        return REFUSE_SETTING("use cpu, cuda or cuda:N");
    }
    return true;
}

static bool parse_engine(struct settings *settings, const char *value, struct error *error) {
    static const char *const words[] = {"auto", "native", "torch",   "avx512",
                                        "avx2", "neon",   "portable"};
    int index = span_find(setting_trimmed(value), words, COUNT_OF(words));
    if (index < 0) {
        return REFUSE_SETTING(
            "use auto, native or torch, or a kernel: avx512, avx2, neon or portable");
    }
    settings->engine = index > ENGINE_TORCH ? ENGINE_NATIVE : (enum engine_choice)index;
    settings->kernel = index > ENGINE_TORCH ? words[index] : NULL;
    return true;
}

static bool parse_seconds(struct settings *settings, const char *value, struct error *error) {
    return setting_parse_duration(value, &settings->train_seconds, error);
}

static bool parse_rank_wait(struct settings *settings, const char *value, struct error *error) {
    return setting_parse_duration(value, &settings->rank_wait_seconds, error);
}

static bool parse_rank_timeout(struct settings *settings, const char *value, struct error *error) {
    return setting_parse_duration(value, &settings->rank_timeout_seconds, error);
}

static bool parse_steps(struct settings *settings, const char *value, struct error *error) {
    return setting_parse_count(value, &settings->train_steps, error);
}

static bool parse_seed(struct settings *settings, const char *value, struct error *error) {
    return setting_parse_count(value, &settings->seed, error);
}

static bool parse_threads(struct settings *settings, const char *value, struct error *error) {
    uint64_t count = (uint64_t)settings->threads;
    bool valid = setting_parse_between(value, 1, SETTINGS_MOST_THREADS, &count, error);
    settings->threads = (int)count;
    return valid;
}

static bool parse_samples(struct settings *settings, const char *value, struct error *error) {
    return setting_parse_between(value, 1, INT32_MAX, &settings->explore.samples, error);
}

static bool parse_design(struct settings *settings, const char *value, struct error *error) {
    static const char *const words[] = {"latin", "sobol", "grid", "random"};
    int index = span_find(setting_trimmed(value), words, COUNT_OF(words));
    if (index < 0) {
        return REFUSE_SETTING("use latin, sobol, grid or random");
    }
    settings->explore.design = (enum design_kind)index;
    return true;
}

static bool parse_rounds(struct settings *settings, const char *value, struct error *error) {
    uint64_t count = settings->explore.rounds;
    bool valid = setting_parse_between(value, 0, SETTINGS_MOST_ROUNDS, &count, error);
    settings->explore.rounds = (unsigned)count;
    return valid;
}

static bool parse_workers(struct settings *settings, const char *value, struct error *error) {
    uint64_t count = 0;
    bool automatic = span_is(setting_trimmed(value), "auto");
    if (!automatic && !setting_parse_between(value, 0, SETTINGS_MOST_THREADS, &count, error)) {
        return false;
    }
    settings->explore.workers = automatic ? -1 : (int)count;
    return true;
}

static bool parse_worker_samples(struct settings *settings, const char *value,
                                 struct error *error) {
    return setting_parse_between(value, 1, INT32_MAX, &settings->explore.worker_samples, error);
}

static bool parse_sample_seconds(struct settings *settings, const char *value,
                                 struct error *error) {
    return setting_parse_duration(value, &settings->explore.sample_seconds, error);
}

static bool parse_queue(struct settings *settings, const char *value, struct error *error) {
    uint64_t count = 0;
    if (!setting_parse_count(value, &count, error) || count > SETTINGS_MOST_QUEUED) {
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
    int unit = rest ? span_find(setting_trimmed(rest), units, COUNT_OF(units)) : -1;
    double seconds = unit < 0 || !isfinite(number) ? -1 : number / pow(1000, unit);
    if (seconds < 0 || seconds > 60) {
        return REFUSE_SETTING(
            "use a time of up to a minute with its unit, such as 200us, 1.5ms or 2s");
    }
    settings->queue_seconds = seconds;
    return true;
}

static bool parse_limit(struct settings *settings, const char *value, struct error *error) {
    return setting_parse_size(value, &settings->capture_limit, error);
}

static bool parse_memory(struct settings *settings, const char *value, struct error *error) {
    return setting_parse_size(value, &settings->train_memory, error);
}

static bool parse_tolerance(struct settings *settings, const char *value, struct error *error) {
    return setting_parse_share(value, false, &settings->tolerance, error);
}

static bool parse_promise(struct settings *settings, const char *value, struct error *error) {
    return setting_parse_share(value, false, &settings->promise, error);
}

static bool parse_audit(struct settings *settings, const char *value, struct error *error) {
    return setting_parse_share(value, true, &settings->audit, error);
}

static bool parse_nice(struct settings *settings, const char *value, struct error *error) {
    uint64_t count = (uint64_t)settings->adapt_nice;
    bool valid = setting_parse_between(value, 0, 19, &count, error);
    settings->adapt_nice = (int)count;
    return valid;
}

static bool parse_keep(struct settings *settings, const char *value, struct error *error) {
    return setting_parse_count(value, &settings->adapt_keep, error);
}

static bool parse_strict(struct settings *settings, const char *value, struct error *error) {
    return settings_parse_flag(value, &settings->strict, error);
}

static bool parse_console(struct settings *settings, const char *value, struct error *error) {
    bool pauses = span_is(setting_trimmed(value), "pause");
    bool on = false;
    if (!pauses && !settings_parse_flag(value, &on, error)) {
        return REFUSE_SETTING("use 0, 1 or pause");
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
    int index = span_find(setting_trimmed(value), words, COUNT_OF(words));
    if (index < 0) {
        return REFUSE_SETTING("use off, error, info or debug");
    }
    settings->log_level = index;
    return true;
}

static bool parse_rank(struct settings *settings, const char *value, struct error *error) {
    return launch_parse(value, &settings->job) ||
           REFUSE_SETTING(
               "use a rank from 0 and the number of ranks, such as 3/8, or 0/1 for a lone process");
}

static bool parse_job(struct settings *settings, const char *value, struct error *error) {
    (void)error;
    settings->job.identity = 0;
    launch_add_name(&settings->job, value);
    return true;
}

static const struct setting table[] = {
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

_Static_assert(COUNT_OF(table) == SETTING_COUNT, "SETTING_COUNT is the length of the table");

const struct setting *const setting_table = table;
