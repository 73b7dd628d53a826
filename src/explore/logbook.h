/* Takes the results of samples to shards, and keeps count of them. */
#ifndef PHASM_EXPLORE_LOGBOOK_H
#define PHASM_EXPLORE_LOGBOOK_H

#include "explore/sample.h"
#include "store/shard.h"
#include "store/summary.h"

#include <time.h>

/* Set the first two members, and zero the rest. */
struct logbook {
    const struct binding *binding;
    const char *folder;

    size_t fates[FATE_COUNT];
    size_t written; /* rows, */
    size_t lost;    /* and how many of them are unfinished */
    struct summary timings;

    struct shard *shard;
    char *buffer;
    size_t capacity; /* in rows */
    size_t used;
    time_t last_write;
};

bool logbook_open(struct logbook *logbook, struct error *error);

bool logbook_add(struct logbook *logbook, const struct result *result, bool is_guided,
                 struct error *error);
bool logbook_flush(struct logbook *logbook, struct error *error);

/* Stores the original's timings, by which training weighs a larger network. */
bool logbook_write_timings(const struct logbook *logbook, struct error *error);

/* Logs how many samples were recorded, and what became of the others. */
void logbook_announce(const struct logbook *logbook);

void logbook_release(struct logbook *logbook);

#endif
