/* Walks the stack of an interrupted thread by the tables in .eh_frame, so without frame pointers.
 *
 * libgcc's unwinder may take a lock, and follows a wrong table, such as handwritten assembly often
 * has, into a crash. This one takes no lock and reads no address outside the thread's stack. */
#ifndef PHASM_AGENT_SAMPLER_UNWIND_H
#define PHASM_AGENT_SAMPLER_UNWIND_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

enum {
    MOST_FRAMES = 1024
};

struct address_range {
    uintptr_t low;
    uintptr_t high; /* just past it */
};

struct call_stack {
    struct stack_frame {
        const struct link_map *map; /* null for code that is in no file */
        uintptr_t function;         /* or the instruction, if there is no table for it */
    } frames[MOST_FRAMES];          /* the innermost first */
    size_t depth;
    bool is_whole;
};

/* Safe in a signal handler, but may change errno. `bounds` are those of the thread's stack. */
void unwind(const ucontext_t *context, struct address_range bounds, struct call_stack *stack);

#endif
