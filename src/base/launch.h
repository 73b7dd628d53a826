/* A process's place in a parallel job, as its launcher's variables tell it. */
#ifndef PHASM_BASE_LAUNCH_H
#define PHASM_BASE_LAUNCH_H

#include <stdbool.h>
#include <stdint.h>

enum launcher {
    LAUNCHER_NONE,
    LAUNCHER_OPEN_MPI,
    LAUNCHER_PMI, /* MPICH's Hydra, Intel MPI, MVAPICH, `srun --mpi=pmi2` */
    LAUNCHER_SLURM,
    LAUNCHER_PMIX, /* and nothing else: it does not tell the size, so this is rank 0 of 1 */
    LAUNCHER_USER, /* PHASM_RANK */
};

enum {
    LAUNCH_MOST_RANKS = 1 << 24
};

struct launch {
    enum launcher launcher;
    uint32_t rank;       /* below `ranks` */
    uint32_t ranks;      /* 1 for a lone process */
    uint32_t ranks_here; /* on this host; 0 if the launcher does not tell */
    /* The same on all ranks of one job, and another for the next job. 0 for a lone process, and
     * where the launcher gives the job no name. */
    uint64_t identity;
    bool has_pmix; /* through which Open MPI finds the other ranks */
};

/* `variable` gives the value of an environment variable, or null. */
struct launch launch_find(const char *(*variable)(const char *name));

/* Reads "3/8" as rank 3 of 8. */
bool launch_parse(const char *value, struct launch *launch);

/* Makes a name part of the job's identity. */
void launch_add_name(struct launch *launch, const char *name);

#endif
