/* Forks a copy of the program that the program itself never hears of: it gets no SIGCHLD, and its
 * calls of wait find nothing. The copy is killed if the thread that made it ends. */
#ifndef PHASM_EXPLORE_DETACH_H
#define PHASM_EXPLORE_DETACH_H

#include "base/error.h"

struct detached;

enum detach_side {
    DETACH_FAILED,
    DETACH_IN_HOST,
    DETACH_IN_COPY /* with every signal blocked */
};

/* Returns twice, as fork does, and runs the program's fork handlers. */
enum detach_side detach(struct detached **detached, struct error *error);

/* For the host. With `wait` it waits for that, and frees `detached`. */
bool detached_has_ended(struct detached *detached, bool wait);

#endif
