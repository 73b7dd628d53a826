/* The gate that the program's calls pass while a console counts, samples or pauses them. */
#ifndef PHASM_AGENT_CONSOLE_GATE_H
#define PHASM_AGENT_CONSOLE_GATE_H

#include "runtime/control.h"

/* What is to become of the next calls. */
struct order {
    const char *surrogate; /* the name of those that it is about, or null for all */
    uint64_t passed;       /* so many go by as their mode has it */
    size_t sampled;        /* then the original answers so many, and their rows are kept */
    bool pauses;           /* the last of which waits */
    bool unattended;       /* it stands although no console is there */
};

/* Calls that the original answered. */
struct samples {
    char surrogate[BINDING_MAX_NAME + 1];
    uint64_t fingerprint;
    size_t row_bytes;
    size_t count;
    char *rows;
    uint64_t *nanoseconds;
    pid_t thread; /* of the last */
};

enum gate_state {
    GATE_OPEN,    /* there is no order, or it has been carried out */
    GATE_WAITING, /* for calls */
    GATE_PAUSED,
    GATE_FAILED, /* for want of memory */
};

extern const struct watcher gate_watcher;

/* Before all else, and again in the child of a fork. */
void gate_start(const struct control *given);

/* The calling thread's own calls are to pass unseen. */
void gate_exempt_thread(void);

/* Takes the place of the last order, and lets a paused call go on. The caller blocks signals, here
 * and below. */
void gate_order(const struct order *given);

/* Stops watching, and lets all calls go on. */
void gate_open(void);

/* The same, but it leaves the surrogates watched, and so takes no lock of the runtime's. */
void gate_release(void);

/* A console has come, so the order is to end with it. */
void gate_attend(void);

enum gate_state gate_state(void);

/* Those of the last order. For the thread that gave it, once the gate is not waiting. */
const struct samples *gate_samples(void);

#endif
