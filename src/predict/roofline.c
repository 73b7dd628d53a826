/* Races each loop on one core and on all, in several rounds, so that a spell of other work or of a
 * lower clock spoils no figure. */
#include "predict/roofline.h"

#include "base/log.h"
#include "predict/race.h"
#include "predict/reference.h"
#include "predict/topology.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum {
    ROUNDS = 4,
    MOST_ATTEMPTS = 12, /* at a race that is so short that its threads may never get to run */
    /* A buffer this many times the size of a cache is not served from it. */
    BEYOND_A_CACHE = 8,
    LEAST_MEMORY_BYTES = 128 << 20,
};

#define ENGINE_SHARE 0.3 /* of the time */
#define QUIET_SHARE 0.8  /* of a processor, which a thread gets unless others want it */

struct session {
    struct topology topology;
    double race_seconds;
    double share_run; /* summed over the races */
    size_t races;
    struct error *error;
};

static bool improve(struct session *session, struct race race, double *best) {
    struct race_result result = {0};
    race.seconds = session->race_seconds;
    for (int attempt = 0; attempt < MOST_ATTEMPTS && result.rate == 0; attempt++) {
        if (!race_run(&race, &result, session->error)) {
            return false;
        }
        race.seconds *= 2;
    }
    *best = fmax(*best, result.rate);
    session->share_run += result.share_run;
    session->races++;
    return *best > 0 || FAIL(session->error, PHASM_ERROR_ARGUMENT,
                             "this machine is too busy to measure; try again when it is quieter");
}

/* `alone` and `each` are the bytes of a thread's buffer on one core and on all. */
static bool improve_both(struct session *session, roof_loop *loop, size_t alone, size_t each,
                         struct rate *rate) {
    const struct topology *topology = &session->topology;
    struct race one = {.loop = loop, .bytes = alone, .threads = 1};
    struct race all = {loop, each, topology->cores, topology->processors, 0};
    bool done = improve(session, one, &rate->one_core) &&
                (topology->cores == 1 || improve(session, all, &rate->all_cores));
    rate->all_cores = fmax(rate->all_cores, rate->one_core);
    rate->one_core = fmax(rate->one_core, rate->all_cores / (double)topology->cores);
    return done;
}

/* Well within the level, and well beyond the nearer one. */
static size_t buffer_bytes(const struct topology *topology, size_t level, size_t threads) {
    const struct cache *caches = topology->caches;
    double nearer = level > 0 ? (double)caches[level - 1].bytes : 0;
    nearer /= level > 0 && threads > 1 ? (double)caches[level - 1].sharers : 1;
    if (level == topology->cache_count) {
        double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
        double wanted = fmax(BEYOND_A_CACHE * nearer, LEAST_MEMORY_BYTES / (double)threads);
        return (size_t)fmin(wanted, installed / 8 / (double)threads);
    }
    double own = (double)caches[level].bytes / (threads > 1 ? (double)caches[level].sharers : 1);
    return (size_t)(level == 0 ? own / 2
                               : fmax(2 * nearer, fmin(own / 2, BEYOND_A_CACHE * nearer)));
}

static bool measure_round(struct session *session, struct machine *machine, int round) {
    const struct topology *topology = &session->topology;
    struct loop_set sets[MOST_LOOP_SETS];
    /* The widest vectors are not the quickest on every processor, so they take turns. */
    size_t count = loops_available(sets);
    const struct loop_set *set = &sets[(size_t)round % count];
    bool done =
        improve(session, (struct race){.loop = loop_cycles, .threads = 1}, &machine->hertz) &&
        improve_both(session, set->floats, 0, 0, &machine->float_flops) &&
        improve_both(session, set->doubles, 0, 0, &machine->double_flops);
    /* To fill the buffers for memory takes longer than to race over them. */
    size_t levels = machine->level_count - (round > 0 && round < ROUNDS - 1);
    for (size_t i = 0; done && i < levels; i++) {
        done =
            improve_both(session, set->read, buffer_bytes(topology, i, 1),
                         buffer_bytes(topology, i, topology->cores), &machine->levels[i].bandwidth);
    }
    return done;
}

static void warn(const struct session *session) {
    double share = session->share_run / (double)session->races;
    if (share < QUIET_SHARE) {
        log_message(
            PHASM_LOG_INFO,
            "other programs had the processors for %.0f%% of the time; the figures are from "
            "the quietest moments, and those for all cores may be low",
            100 * (1 - share));
    }
    if (session->topology.caches_are_guessed) {
        log_message(PHASM_LOG_INFO, "the system does not tell the sizes of its caches, so usual "
                                    "ones stand in; correct them in the machine file");
    }
}

bool roofline_measure(const struct roofline_options *options, struct machine *machine,
                      struct error *error) {
    struct session session = {.error = error};
    const struct topology *topology = &session.topology;
    if (!topology_find(options->most_cores, &session.topology, error)) {
        return false;
    }
    *machine = (struct machine){.cores = topology->cores};
    snprintf(machine->name, sizeof machine->name, "%s", topology->name);
    for (size_t i = 0; i < topology->cache_count; i++) {
        machine_add_level(machine, (double)topology->caches[i].bytes);
    }
    machine_add_level(machine, HUGE_VAL);
    size_t races = 1 + (2 + machine->level_count) * (topology->cores > 1 ? 2 : 1);
    session.race_seconds = (1 - ENGINE_SHARE) * options->seconds / ROUNDS / (double)races;
    struct references *references = references_new(options->kernel, machine, error);
    bool done = references != NULL;
    for (int round = 0; done && round < ROUNDS; round++) {
        done = measure_round(&session, machine, round);
        references_time(references, ENGINE_SHARE * options->seconds / ROUNDS, &machine->engine);
    }
    references_free(references);
    if (done) {
        warn(&session);
    }
    return done;
}
