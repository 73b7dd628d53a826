/* Each thread credits its work to the short stretches of time in which it did it. Work counts
 * together only if it was done at once, and the best stretch is one that nothing else disturbed. */
#include "predict/race.h"

#include "base/clock.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define STRETCH_SECONDS 5e-4 /* well within what a scheduler grants at a time */

enum {
    CHUNK_BYTES = 256 << 10 /* read between two looks at the clock */
};

struct track {
    const struct race *race;
    size_t stretches;
    atomic_size_t ready;
    _Atomic double start; /* 0 until every thread is ready */
};

struct runner {
    struct track *track;
    size_t index;
    pthread_t thread;
    double *work; /* by stretch; null if memory ran out */
    double share_run;
};

/* Times are in stretches since the start. */
static void credit(const struct runner *runner, double work, double from, double to) {
    for (size_t i = (size_t)from; i < runner->track->stretches && (double)i < to; i++) {
        runner->work[i] += work * (fmin(to, (double)i + 1) - fmax(from, (double)i)) / (to - from);
    }
}

static void run_laps(struct runner *runner, const char *data, size_t bytes) {
    const struct track *track = runner->track;
    double start = track->start;
    double used = clock_thread_seconds();
    double now = (clock_seconds() - start) / STRETCH_SECONDS;
    for (size_t offset = 0; now < (double)track->stretches;) {
        size_t chunk = bytes - offset < CHUNK_BYTES ? bytes - offset : CHUNK_BYTES;
        double before = now;
        double work = track->race->loop(data + offset, chunk);
        now = (clock_seconds() - start) / STRETCH_SECONDS;
        if (now > before) {
            credit(runner, work, before, now);
        }
        offset = (offset + chunk) % bytes;
    }
    runner->share_run = (clock_thread_seconds() - used) / (now * STRETCH_SECONDS);
}

static void *run(void *context) {
    struct runner *runner = context;
    struct track *track = runner->track;
    const struct race *race = track->race;
    if (race->processors) {
        cpu_set_t own;
        CPU_ZERO(&own);
        CPU_SET((size_t)race->processors[runner->index], &own);
        sched_setaffinity(0, sizeof own, &own);
    }
    /* A short last chunk would be read again and again from a nearer cache. */
    size_t unit = race->bytes > CHUNK_BYTES ? CHUNK_BYTES : LOOP_STRIDE;
    size_t bytes = race->bytes > unit ? race->bytes / unit * unit : unit;
    char *data = aligned_alloc(LOOP_STRIDE, bytes);
    runner->work = data ? calloc(track->stretches, sizeof *runner->work) : NULL;
    if (runner->work) {
        memset(data, 1, bytes); /* so that the pages are distinct, and near this processor */
    }
    track->ready++;
    while (track->start == 0) {
        clock_sleep(STRETCH_SECONDS);
    }
    if (runner->work) {
        run_laps(runner, data, bytes);
    }
    free(data);
    return NULL;
}

static bool judge(const struct track *track, const struct runner *runners,
                  struct race_result *result) {
    size_t threads = track->race->threads;
    *result = (struct race_result){0};
    for (size_t i = 0; i < threads; i++) {
        if (!runners[i].work) {
            return false;
        }
        result->share_run += runners[i].share_run / (double)threads;
    }
    for (size_t stretch = 0; stretch < track->stretches; stretch++) {
        double work = 0;
        for (size_t i = 0; i < threads; i++) {
            work += runners[i].work[stretch];
        }
        result->rate = fmax(result->rate, work / STRETCH_SECONDS);
    }
    return true;
}

bool race_run(const struct race *race, struct race_result *result, struct error *error) {
    struct track track = {.race = race, .stretches = (size_t)(race->seconds / STRETCH_SECONDS) + 1};
    struct runner *runners = calloc(race->threads, sizeof *runners);
    if (!runners) {
        return FAIL_MEMORY(error);
    }
    size_t started = 0;
    int refusal = 0;
    while (started < race->threads && !refusal) {
        runners[started] = (struct runner){.track = &track, .index = started};
        refusal = pthread_create(&runners[started].thread, NULL, run, &runners[started]);
        started += !refusal;
    }
    while (track.ready < started) {
        clock_sleep(STRETCH_SECONDS);
    }
    track.start = clock_seconds();
    for (size_t i = 0; i < started; i++) {
        pthread_join(runners[i].thread, NULL);
    }
    errno = refusal;
    bool done = refusal ? FAIL_ERRNO(error, "cannot start %zu threads; give fewer with --cores",
                                     race->threads)
                        : judge(&track, runners, result) || FAIL_MEMORY(error);
    for (size_t i = 0; i < started; i++) {
        free(runners[i].work);
    }
    free(runners);
    return done;
}
