/* The levels of an input are its distinct values, where those are few: a parameter that each run
 * sets once, or an axis of a grid. However many calls there are, they say little about what lies
 * between. */
#ifndef PHASM_OPTICS_LEVELS_H
#define PHASM_OPTICS_LEVELS_H

#include "optics/binding.h"

enum {
    /* With this many or fewer, a model answers only at the levels. With more, training can hold
     * some out, and so test what lies between. */
    LEVELS_MOST_EXACT = 24,
    LEVELS_FEWEST_REPEATS = 8, /* of each, on average */
};

/* One real number among the inputs: `number` counts the parts of the variable's elements. */
struct input_number {
    const phasm_variable *variable;
    size_t number;
};

/* False if the row lacks it. */
bool input_number_read(struct input_number input, const void *row, double *value);

/* Fills in the levels, ascending, and returns their count. Returns 0 if there are more than `most`,
 * if they hardly repeat, or if nothing can lie between them, as for a constant or a category. */
size_t levels_find(const struct binding *binding, const void *rows, size_t count,
                   struct input_number input, double *levels, size_t most);

/* The index of the first level that is not below `value`. */
size_t levels_place(const double *levels, size_t count, double value);

#endif
