/* Decides from the job's roll whether this rank is the last. */
#include "runtime/job.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/modes.h"
#include "store/roll.h"

#include <math.h>
#include <stdlib.h>

#define LONGEST_NAP_SECONDS 0.5

static atomic_bool has_signed;
static _Atomic double waited;

static struct roll roll_of(const phasm_surrogate *surrogate) {
    return (struct roll){surrogate->root, surrogate->job, surrogate->binding->name, surrogate->id};
}

static void report_fault(const phasm_surrogate *surrogate, const struct error *error) {
    log_fault(surrogate->binding->name, error,
              "The job may end without training; its captures are kept for `phasm train`");
}

static void join(phasm_surrogate *surrogate, const struct settings *settings) {
    if (settings->job.ranks > 1 && surrogate->job.ranks == 0) {
        surrogate->job = settings->job;
        has_signed = true;
    }
}

void job_sign_in(phasm_surrogate *surrogate) {
    struct settings settings = runtime_settings();
    if (surrogate->mode == PHASM_MODE_TRAIN ||
        (surrogate->mode == PHASM_MODE_EXPLORE && settings.explore.rounds > 0) ||
        settings_leave_csv(&settings, surrogate->binding->name)) {
        join(surrogate, &settings);
    }
    struct roll roll = roll_of(surrogate);
    struct error error;
    if (roll.job.ranks > 0 && !roll_sign_in(&roll, &error)) {
        report_fault(surrogate, &error);
    }
}

bool job_sign_out(phasm_surrogate *surrogate, bool due) {
    if (due && surrogate->root) {
        /* The program may have chosen the mode after the first capture. */
        struct settings settings = runtime_settings();
        join(surrogate, &settings);
    }
    struct roll roll = roll_of(surrogate);
    struct error error;
    if (roll.job.ranks == 0) {
        return due;
    }
    if (!roll_sign_out(&roll, due, &error)) {
        report_fault(surrogate, &error);
        return false;
    }
    return true;
}

/* A rank that has built no surrogate can tell only from the settings that others may wait for it.
 */
static bool may_be_awaited(const struct settings *settings) {
    return settings->job.ranks > 1 && (has_signed || modes_leave_work(settings->call_mode));
}

static void on_rolls(void (*action)(const struct roll *roll)) {
    struct settings settings;
    struct error reported_already;
    settings_read(&settings, &reported_already);
    char *root = may_be_awaited(&settings) ? settings_folder(&settings) : NULL;
    if (root) {
        action(&(struct roll){.root = root, .job = settings.job});
    }
    free(root);
}

void job_end_rank(void) {
    on_rolls(rolls_end_rank);
}

void job_tidy(void) {
    on_rolls(rolls_tidy);
}

static bool await_unheard(const struct roll *roll, struct roll_call *call, struct error *error) {
    double limit = runtime_settings().rank_wait_seconds;
    while (roll_call(roll, call, error)) {
        if (call->taken || call->running > 0 || call->unheard == 0 || !call->due ||
            waited >= limit) {
            return true;
        }
        double start = clock_seconds();
        clock_sleep(fmin(0.01 + waited / 4, LONGEST_NAP_SECONDS));
        waited = waited + (clock_seconds() - start);
    }
    return false;
}

static void report_missing(const struct roll *roll, const struct roll_call *call) {
    if (call->dead > 0) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: %zu of the job's %u ranks died; going on with the rows that "
                    "reached the disk",
                    roll->surrogate, call->dead, roll->job.ranks);
    }
    if (call->unheard > 0) {
        log_message(PHASM_LOG_INFO,
                    "%s: %zu of the job's %u ranks did not report in %s within PHASM_RANK_WAIT; "
                    "going on without them",
                    roll->surrogate, call->unheard, roll->job.ranks, roll->root);
    }
}

bool job_is_my_turn(const phasm_surrogate *surrogate) {
    struct roll roll = roll_of(surrogate);
    struct roll_call call;
    struct error error;
    if (roll.job.ranks == 0) {
        return true;
    }
    log_flush_host(); /* the launcher may end this rank while it waits */
    if (!await_unheard(&roll, &call, &error)) {
        report_fault(surrogate, &error);
        return false;
    }
    if (call.running > 0 && call.finished == 1 && call.due && surrogate->mode == PHASM_MODE_TRAIN) {
        log_message(PHASM_LOG_INFO,
                    "%s: the last of the job's %u ranks to end will train; if it crashes, run "
                    "`phasm train %s`",
                    roll.surrogate, roll.job.ranks, roll.surrogate);
    }
    if (call.taken || call.running > 0 || !roll_take(&roll) || !call.due) {
        return false;
    }
    report_missing(&roll, &call);
    return true;
}
