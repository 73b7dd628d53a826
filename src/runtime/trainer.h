/* A trainer that works beside the program. The two share a socket: messages come back through it,
 * and the trainer ends when it closes, as it does however the program ends. */
#ifndef PHASM_RUNTIME_TRAINER_H
#define PHASM_RUNTIME_TRAINER_H

#include "runtime/surrogate.h"

#include <sys/types.h>

/* All zero while there is none. */
struct trainer {
    bool running;
    int descriptor;
    ino_t inode; /* tells if the program has closed the descriptor, and reused its number */
    bool finished;
    struct error failure; /* PHASM_OK unless it has reported one */
    size_t used;
    char lines[2048];
};

/* `distrusted` is 0, or a version that audits switched off. The caller holds off signals and forks.
 */
bool trainer_start(struct trainer *trainer, phasm_surrogate *surrogate, unsigned distrusted,
                   struct error *error);

enum trainer_news {
    TRAINER_WORKING,
    TRAINER_FINISHED,
    TRAINER_FAILED, /* to store a model, which is routine */
    TRAINER_DIED,
};

/* Logs what it has said, but for a failure, without waiting. Unless it is working, there is no
 * trainer afterwards. */
enum trainer_news trainer_listen(struct trainer *trainer, struct error *failure);

/* Tells it to end, and waits a moment until it has. */
void trainer_stop(struct trainer *trainer, const char *name);

/* In the child of a fork, which must not keep its parent's trainer alive. */
void trainer_disown(struct trainer *trainer);

#endif
