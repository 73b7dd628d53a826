/* A roll lets the ranks of a job find out which of them is the last to be done with a surrogate. It
 * is a folder of empty files under $PHASM_DIR/.jobs, which docs/formats.md describes. It takes no
 * lock and holds no claim, so what a crashed job leaves behind stops no later one. */
#ifndef PHASM_STORE_ROLL_H
#define PHASM_STORE_ROLL_H

#include "base/error.h"
#include "base/launch.h"

struct roll {
    const char *root; /* PHASM_DIR */
    struct launch job;
    const char *surrogate;
    size_t instance; /* tells apart this process's surrogates of one name */
};

struct roll_call {
    bool taken;      /* by another rank, since this one signed out */
    bool due;        /* some rank has left work to do, or died */
    size_t running;  /* have signed in, and are not known to be dead */
    size_t finished; /* have signed out */
    size_t dead;
    size_t unheard; /* have neither signed in nor ended */
};

bool roll_sign_in(const struct roll *roll, struct error *error);

/* Needs no signing in. The rank's rows are on disk by now. */
bool roll_sign_out(const struct roll *roll, bool due, struct error *error);

/* After signing out. */
bool roll_call(const struct roll *roll, struct roll_call *call, struct error *error);

/* True for only one rank, which is then to do the work. A rank that comes later starts a new roll.
 */
bool roll_take(const struct roll *roll);

/* These two concern all of a job's rolls, and need no surrogate. The first says that this rank has
 * signed out of all that it ever will. The second removes the job's files once none is needed. */
void rolls_end_rank(const struct roll *roll);
void rolls_tidy(const struct roll *roll);

#endif
