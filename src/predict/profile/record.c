/* Chooses a sampler, and runs the program under it. */
#include "predict/profile/record.h"

#include "base/log.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_UP_SECONDS 0.05 /* that may pass before the first sample and after the last */

static double children_seconds(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static bool prepare(enum sampler sampler, struct program *program, struct samples_file *file,
                    struct error *error) {
    if (sampler != SAMPLER_OWN) {
        if (perf_start(program, file, error)) {
            return true;
        }
        if (sampler == SAMPLER_PERF) {
            return false;
        }
        log_message(PHASM_LOG_INFO, "using phasm's own sampler, since %s", error->text);
    }
    return own_sampler_prepare(program, file, error);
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

static bool check_samples(const struct profile *profile, bool by_perf, struct error *error) {
    if (profile->samples > 0) {
        return true;
    }
    return FAIL(error, PHASM_ERROR_FILE, "there are no samples in %.3f s of processor time; %s",
                profile->seconds,
                by_perf || profile->seconds < START_UP_SECONDS
                    ? "profile a longer run"
                    : "a program that is static, or blocks or handles SIGURG, needs perf");
}

bool profile_record(struct profile *profile, const struct recording *recording,
                    struct error *error) {
    struct program program;
    struct samples_file file = {.descriptor = -1, .control = -1, .messages = -1};
    bool has_run = program_open(&program, recording->words, error) &&
                   prepare(recording->sampler, &program, &file, error) &&
                   run(&program, recording->diverts_output, &profile->seconds, error);
    bool by_perf = file.writer > 0;
    bool is_done = (!by_perf || perf_stop(&file, has_run ? error : &(struct error){0})) && has_run;
    program_close(&program);
    if (has_run) {
        report_end(program.wait_status);
    }
    double sampled = 0;
    is_done = is_done &&
              (by_perf ? perf_read : own_sampler_read)(&file, profile, &sampled, error) &&
              check_samples(profile, by_perf, error);
    const int descriptors[] = {file.descriptor, file.control, file.messages};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++) {
        if (descriptors[i] >= 0) {
            close(descriptors[i]);
        }
    }
    profile->source = by_perf ? "perf" : "own";
    if (profile->seconds > sampled + START_UP_SECONDS) {
        profile->missed_share = 1 - sampled / profile->seconds;
    }
    profile->seconds = fmax(profile->seconds, sampled); /* of processes that nothing waited for */
    return is_done;
}
