/* What becomes of one run of the original on made-up inputs. */
#ifndef PHASM_EXPLORE_SAMPLE_H
#define PHASM_EXPLORE_SAMPLE_H

#include <stdbool.h>
#include <stddef.h>

enum fate {
    FATE_REFUSED, /* the program's data would not take the inputs, so there is no row */
    FATE_FINISHED,

    /* The row has the inputs, and is marked as unfinished. */
    FATE_UNREADABLE, /* the original did what no model can, such as moving a bound pointer */
    FATE_CRASHED,
    FATE_EXITED,
    FATE_ESCAPED, /* from the call's loop, as by an exception or longjmp */
    FATE_HUNG,
    FATE_COUNT
};

/* As in "the original crashed". */
static inline const char *fate_name(enum fate fate) {
    static const char *const names[FATE_COUNT] = {"could not be given its inputs",
                                                  "finished",
                                                  "left a bad length or moved a pointer",
                                                  "crashed",
                                                  "exited",
                                                  "threw or jumped out",
                                                  "hung"};
    return names[fate];
}

/* Rows of binding->row_bytes whose inputs are to be run. */
struct samples {
    char *rows;
    size_t count;
};

struct result {
    enum fate fate;
    const char *row; /* with the inputs as the program's data held them */
    double seconds;  /* that a finished one took */
};

#endif
