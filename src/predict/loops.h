/* The loops whose speeds are a machine's roofs. */
#ifndef PHASM_PREDICT_LOOPS_H
#define PHASM_PREDICT_LOOPS_H

#include <stddef.h>

enum {
    LOOP_STRIDE = 1024, /* bytes; what is read is aligned to it, and a multiple of it */
    MOST_LOOP_SETS = 3
};

/* Works for some microseconds, and returns the FLOPs, bytes or cycles of that. */
typedef double roof_loop(const char *data, size_t bytes);

/* For one width of vectors. Only `read` looks at its arguments. */
struct loop_set {
    roof_loop *floats;
    roof_loop *doubles;
    roof_loop *read;
};

/* Those that this processor can run, the widest first. */
size_t loops_available(struct loop_set sets[MOST_LOOP_SETS]);

roof_loop loop_cycles;

#endif
