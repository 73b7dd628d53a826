/* Chooses a sampler, and runs the program under it. */
#include "predict/profile/record.h"

#include "base/log.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_UP_SECONDS 0.05 /* that may pass before the first sample and after the last */

struct samples {
    struct samples_file perf;
    struct samples_file own;
    bool has_perf;
    bool has_own;
    double seconds; /* of the program and its children */
};

static double children_seconds(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

/* Left to choose, it keeps the own sampler in reserve beside perf, whose copy of a stack is too
 * short for a function with large local arrays. */
static bool prepare(enum sampler sampler, struct program *program, struct samples *samples,
                    struct error *error) {
    if (sampler != SAMPLER_OWN) {
        samples->has_perf = perf_start(program, &samples->perf, error);
        if (sampler == SAMPLER_PERF) {
            return samples->has_perf;
        }
        if (!samples->has_perf) {
            log_message(PHASM_LOG_INFO, "using phasm's own sampler, since %s", error->text);
        }
    }
    samples->has_own = own_sampler_prepare(program, &samples->own, error);
    return samples->has_own || samples->has_perf;
}

static bool run(struct program *program, bool diverts_output, double *seconds,
                struct error *error) {
    program->diverts_output = diverts_output;
    double before = children_seconds();
    bool is_started = program_start(program, error);
    while (is_started && program_poll(program, NULL, 0, -1)) {
    }
    *seconds = children_seconds() - before;
    return is_started;
}

static void report_end(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        log_message(PHASM_LOG_ERROR, "warning: the program was ended by a signal: %s",
                    strsignal(WTERMSIG(wait_status)));
    } else if (WEXITSTATUS(wait_status) != 0) {
        log_message(PHASM_LOG_ERROR, "warning: the program exited with status %d",
                    WEXITSTATUS(wait_status));
    }
}

static bool read_samples(const struct samples *samples, bool by_perf, struct profile *profile,
                         struct error *error) {
    double sampled = 0;
    if (!(by_perf ? perf_read(&samples->perf, profile, &sampled, error)
                  : own_sampler_read(&samples->own, profile, &sampled, error))) {
        return false;
    }
    profile->source = by_perf ? "perf" : "own";
    profile->seconds = fmax(samples->seconds, sampled); /* of processes that nothing waited for */
    if (profile->seconds > sampled + START_UP_SECONDS) {
        profile->missed_share = 1 - sampled / profile->seconds;
    }
    return profile->samples > 0 ||
           FAIL(error, PHASM_ERROR_FILE, "there are no samples in %.3f s of processor time; %s",
                profile->seconds,
                by_perf || profile->seconds < START_UP_SECONDS
                    ? "profile a longer run"
                    : "a program that is static, or blocks or handles SIGURG, needs perf");
}

static double doubt(struct profile *profile) {
    return profile->missed_share + (1 - profile->missed_share) * profile_gaps(profile).cut;
}

/* `error` says why, if perf has failed. */
static bool read_best(const struct samples *samples, bool perf_is_sound, struct profile *profile,
                      struct error *error) {
    if (!samples->has_perf) {
        return read_samples(samples, false, profile, error);
    }
    perf_is_sound = perf_is_sound && read_samples(samples, true, profile, error);
    if (!samples->has_own || (perf_is_sound && doubt(profile) <= DOUBTFUL_SHARE)) {
        return perf_is_sound;
    }
    struct profile reserve;
    profile_init(&reserve);
    bool is_better = read_samples(samples, false, &reserve, &(struct error){0}) &&
                     (!perf_is_sound || doubt(&reserve) < doubt(profile));
    if (is_better) {
        log_message(PHASM_LOG_INFO, "using phasm's own samples, since %s",
                    perf_is_sound ? "perf's have gaps" : error->text);
        struct profile worse = *profile;
        *profile = reserve;
        reserve = worse;
    }
    profile_free(&reserve);
    return is_better || perf_is_sound;
}

static void close_file(const struct samples_file *file) {
    const int descriptors[] = {file->descriptor, file->control, file->messages};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++) {
        if (descriptors[i] >= 0) {
            close(descriptors[i]);
        }
    }
}

bool profile_record(struct profile *profile, const struct recording *recording,
                    struct error *error) {
    const struct samples_file none = {.descriptor = -1, .control = -1, .messages = -1};
    struct samples samples = {.perf = none, .own = none};
    struct program program;
    bool has_run = program_open(&program, recording->words, error) &&
                   prepare(recording->sampler, &program, &samples, error) &&
                   run(&program, recording->diverts_output, &samples.seconds, error);
    bool perf_is_sound =
        samples.has_perf && perf_stop(&samples.perf, has_run ? error : &(struct error){0});
    program_close(&program);
    if (has_run) {
        report_end(program.wait_status);
    }
    bool is_done = has_run && read_best(&samples, perf_is_sound, profile, error);
    close_file(&samples.perf);
    close_file(&samples.own);
    return is_done;
}
