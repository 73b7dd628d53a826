/* The processors that this process may use, and their caches, as Linux describes them. */
#ifndef PHASM_PREDICT_TOPOLOGY_H
#define PHASM_PREDICT_TOPOLOGY_H

#include "predict/machine.h"

#include <sched.h>

struct cache {
    size_t bytes;
    size_t sharers; /* among the processors below */
};

struct topology {
    char name[128];
    int processors[CPU_SETSIZE]; /* one for each core, however many threads that runs */
    size_t cores;
    struct cache caches[MACHINE_MOST_CACHES]; /* for data, the nearest first */
    size_t cache_count;
    bool caches_are_guessed;
};

/* The processor's, or failing that the architecture's. */
void topology_name(char *name, size_t size);

/* Takes at most `most_cores`. */
bool topology_find(size_t most_cores, struct topology *topology, struct error *error);

#endif
