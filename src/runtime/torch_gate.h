/* Keeps calls out of libtorch where it would crash or hang: on a small stack, once the program or
 * the thread has begun to destroy it, and in the child of a fork that left its locks, threads or
 * GPU behind. A fork waits for the calls under way. */
#ifndef PHASM_RUNTIME_TORCH_GATE_H
#define PHASM_RUNTIME_TORCH_GATE_H

#include "backend/backend.h"

#include <sched.h>

/* Under OMP_PROC_BIND, OpenMP ties a thread to one processor as it loads, or first meets it. */
struct affinity {
    cpu_set_t processors;
    bool is_known;
};

struct affinity torch_gate_note_affinity(void);
void torch_gate_restore_affinity(const struct affinity *affinity);

/* From here to the end of a block that loads or runs a model. */
#define KEEPING_AFFINITY                                                                           \
    struct affinity affinity __attribute__((unused, cleanup(torch_gate_restore_affinity))) =       \
        torch_gate_note_affinity()

/* Around every use of libtorch in a host. Leave only if entering succeeded. */
bool torch_gate_enter(struct error *error);
void torch_gate_leave(void);

/* Call this once a model has been loaded there and has run, and before leaving. */
void torch_gate_note_loaded(struct backend_place place);

/* Lets no more threads in, and waits for those inside. */
void torch_gate_close(void);

bool torch_gate_is_past_exit(void);

void torch_gate_after_fork_in_child(void);

#endif
