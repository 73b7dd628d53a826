/* What the two halves of adapt mode share: the callers, which record rows (adapt.c), and the
 * steward, a thread that has them trained on and swaps the result in (steward.c). */
#ifndef PHASM_RUNTIME_ADAPTATION_H
#define PHASM_RUNTIME_ADAPTATION_H

#include "runtime/trainer.h"
#include "store/ledger.h"

#include <semaphore.h>

/* Calls, and the refusals among them that training could cure. */
struct refusals {
    double calls;
    double refused;
};

struct steward {
    struct refusals counted; /* in all, at the last tick */
    struct refusals recent;  /* since the last swap, fading with time */
    double last_tick;
    double next_look; /* at the folder */
    bool has_looked;
    bool knows_switched_off;
    struct ledger ledger;
    struct trainer trainer;
    size_t rounds_at_start; /* of that trainer */
    unsigned deaths;        /* of trainers, in a row */
    double next_start;
};

struct adaptation {
    /* Callers never wait for the steward: they share only these. */
    atomic_bool disabled;     /* for good */
    atomic_bool on_duty;      /* the steward's thread exists */
    atomic_bool wanted;       /* a call has been refused or audited since its last tick */
    atomic_bool content;      /* so few are refused that they are not recorded */
    atomic_size_t recorded;   /* rows, since the last round */
    atomic_size_t quota;      /* the rows that the next one needs */
    atomic_long extra_audits; /* still to be made, of a model that came without its rows */

    sem_t alarm; /* cuts the steward's sleep short */
    /* Held for each tick, and across a fork. Comes after the process's lock, before the
     * surrogate's. */
    pthread_mutex_t lock;
    struct steward steward;
};

/* Whether a better model could answer a call that ended in this counter. */
static inline bool adaptation_could_cure(int counter) {
    return counter >= FAULT_FIRST && counter != FAULT_BAD_CALL && counter != FAULT_BOUNDS &&
           counter != FAULT_INPUT_NOT_FINITE && counter != FAULT_NULL && counter != FAULT_LENGTH;
}

/* Some ten times a second, with the adaptation's lock held. */
void steward_tick(phasm_surrogate *surrogate);

#endif
