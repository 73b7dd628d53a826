/* The process's list of surrogates, and what happens to them when it forks or ends. */
#include "runtime/process.h"

#include "base/entries.h"
#include "base/log.h"
#include "runtime/adapt.h"
#include "runtime/child.h"
#include "runtime/counters.h"
#include "runtime/host.h"
#include "runtime/job.h"
#include "runtime/predictor.h"
#include "runtime/recorder.h"
#include "runtime/torch_gate.h"
#include "runtime/worker.h"

#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static phasm_surrogate *surrogates;
static char *names_seen; /* each followed by a comma, including those of freed surrogates */
static size_t next_id;
static atomic_bool forked;
static atomic_bool ending;
static atomic_bool sampling;

phasm_surrogate *process_lock(void) {
    pthread_mutex_lock(&lock);
    return surrogates;
}

void process_unlock(void) {
    pthread_mutex_unlock(&lock);
}

bool process_is_child(void) {
    return forked;
}

void process_begin_sampling(const phasm_surrogate *explored) {
    sampling = true;
    for (phasm_surrogate *surrogate = process_lock(); surrogate; surrogate = surrogate->next) {
        surrogate_route(surrogate,
                        surrogate == explored ? PHASM_MODE_EXPLORE : PHASM_MODE_ORIGINAL);
    }
    process_unlock();
}

bool process_is_sampling(void) {
    return sampling;
}

bool process_may_vanish(void) {
    return atomic_load_explicit(&forked, memory_order_relaxed) ||
           atomic_load_explicit(&ending, memory_order_relaxed);
}

static bool name_was_seen(struct span name) {
    for (const char *seen = names_seen; seen && *seen; seen += strcspn(seen, ",") + 1) {
        if (strcspn(seen, ",") == name.length && strncasecmp(seen, name.start, name.length) == 0) {
            return true;
        }
    }
    return false;
}

static void note_name(const char *name) {
    char *longer = name_was_seen(span_of(name))
                       ? NULL
                       : text_format("%s%s,", names_seen ? names_seen : "", name);
    if (longer) {
        free(names_seen);
        names_seen = longer;
    }
}

bool process_add(phasm_surrogate *surrogate, struct error *error) {
    WITHOUT_SIGNALS;
    const struct binding *binding = surrogate->binding;
    process_lock();
    phasm_surrogate **end = &surrogates;
    while (*end && (strcmp((*end)->binding->name, binding->name) != 0 ||
                    (*end)->binding->fingerprint == binding->fingerprint)) {
        end = &(*end)->next;
    }
    bool added =
        !*end ||
        FAIL(error, PHASM_ERROR_BINDING,
             "%s: another surrogate has this name and other variables; rename one", binding->name);
    if (added) {
        surrogate->id = next_id++;
        *end = surrogate;
        note_name(binding->name);
    }
    process_unlock();
    return added;
}

static bool leaves_csv(const phasm_surrogate *surrogate) {
    struct settings settings = runtime_settings();
    return surrogate->capture_state != CAPTURE_UNTRIED &&
           settings_leave_csv(&settings, surrogate->binding->name);
}

/* Writes out the captures and prints the counters. Returns whether finish_run is due. */
static bool close_run(phasm_surrogate *surrogate) {
    if (surrogate->ended) {
        return false;
    }
    surrogate->ended = true;
    adapt_end(surrogate);
    struct error reported_already;
    recorders_flush(surrogate, &reported_already);
    counters_report(surrogate);
    bool has_new_rows = phasm_count(surrogate, PHASM_COUNT_CAPTURED) > surrogate->trained_rows;
    return !forked &&
           job_sign_out(surrogate, leaves_csv(surrogate) || surrogate->trains_at_end ||
                                       (surrogate->mode == PHASM_MODE_TRAIN && has_new_rows));
}

static void finish_run(const phasm_surrogate *surrogate, bool at_exit) {
    if (leaves_csv(surrogate)) {
        char *path =
            child_csv_path(surrogate); /* on every rank, so that all name the files alike */
        if (job_is_my_turn(surrogate)) {
            child_leave_csv(surrogate, path);
        }
        free(path);
    } else if (job_is_my_turn(surrogate)) {
        child_train(surrogate, at_exit);
    }
}

void process_remove(phasm_surrogate *surrogate) {
    process_lock();
    phasm_surrogate **link = &surrogates;
    while (*link != surrogate) {
        link = &(*link)->next;
    }
    *link = surrogate->next;
    bool due = close_run(surrogate);
    process_unlock();
    if (due) {
        finish_run(surrogate, false);
    }
}

/* A misspelt name would otherwise give its surrogate another mode or model without a word. */
static void report_unused_in(const char *setting, const char *list) {
    struct entry entry;
    while (list && names_seen && entries_next(&list, &entry)) {
        if (entry.surrogate.length > 0 && !name_was_seen(entry.surrogate)) {
            log_message(PHASM_LOG_INFO, "%s names \"%.*s\", but this run had only %.*s", setting,
                        (int)entry.surrogate.length, entry.surrogate.start,
                        (int)strlen(names_seen) - 1, names_seen);
        }
    }
}

static void report_unused_names(void) {
    struct settings settings;
    struct error reported_already;
    settings_read(&settings, &reported_already);
    report_unused_in("PHASM_CALL_MODE", settings.call_mode);
    report_unused_in("PHASM_MODEL_VERSION", settings.model_version);
}

static bool shares_folder_with_later(const phasm_surrogate *surrogate) {
    for (const phasm_surrogate *other = surrogate->next; other; other = other->next) {
        if (other->work_due && strcmp(other->folder, surrogate->folder) == 0) {
            return true;
        }
    }
    return false;
}

/* A destructor of the library runs after the program's exit handlers and destructors, so the calls
 * that those make are in. Nothing is freed, since other threads may still be calling. */
__attribute__((destructor(101))) static void end_process(void) {
    AWAY_FROM_HOST;
    ending = true;
    torch_gate_close();
    for (phasm_surrogate *surrogate = process_lock(); surrogate; surrogate = surrogate->next) {
        surrogate->work_due = close_run(surrogate);
    }
    if (!forked) {
        report_unused_names();
        job_end_rank();
    }
    for (phasm_surrogate *surrogate = surrogates; surrogate; surrogate = surrogate->next) {
        if (surrogate->work_due && !shares_folder_with_later(surrogate)) {
            finish_run(surrogate, true);
        }
    }
    if (!forked) {
        job_tidy();
    }
    process_unlock();
}

/* Flushing here means that neither side repeats rows, nor loses them if the parent just leaves. */
static void before_fork(void) {
    AWAY_FROM_HOST;
    for (phasm_surrogate *surrogate = process_lock(); surrogate; surrogate = surrogate->next) {
        adapt_before_fork(surrogate);
        pthread_mutex_lock(&surrogate->lock);
        for (struct worker *worker = surrogate->workers; worker; worker = worker->next) {
            recorder_before_fork(worker);
        }
    }
}

static void after_fork(bool in_child) {
    for (phasm_surrogate *surrogate = surrogates; surrogate; surrogate = surrogate->next) {
        for (struct worker *worker = surrogate->workers; worker; worker = worker->next) {
            recorder_after_fork(worker, in_child);
            if (in_child) {
                worker_after_fork(worker);
            }
        }
        if (in_child) {
            predictors_after_fork_in_child(surrogate);
            surrogate->watcher = NULL; /* the console is the parent's */
            surrogate_route(surrogate, surrogate->mode);
            surrogate->lost_rows = 0;
            free(surrogate->summary_path);
            surrogate->summary_path = NULL;
        }
        pthread_mutex_unlock(&surrogate->lock);
        adapt_after_fork(surrogate, in_child);
    }
}

static void after_fork_in_parent(void) {
    after_fork(false);
    process_unlock();
}

static void after_fork_in_child(void) {
    forked = true;
    torch_gate_after_fork_in_child();
    tallies_restart_run();
    after_fork(true);
    /* A recursive lock knows its owner, who now has another thread number. */
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

__attribute__((constructor(102))) static void watch_forks(void) {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
