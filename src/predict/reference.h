/* Calibrates the native engine, on networks that have nothing to do with any surrogate. */
#ifndef PHASM_PREDICT_REFERENCE_H
#define PHASM_PREDICT_REFERENCE_H

#include "predict/machine.h"

#include <phasm/backend.h>

enum {
    REFERENCE_INPUTS = 6,
    REFERENCE_OUTPUTS = 2,
    YARDSTICK_VALUES = 8
};

struct references;

/* Notes the kernel and its lanes in the machine. Null on failure. */
struct references *references_new(const char *kernel, struct machine *machine, struct error *error);
void references_free(struct references *references);

/* Samples each for a share of the time, and gives the mean times so far. */
void references_time(struct references *references, double seconds, struct engine_costs *costs);

/* Work for a stopwatch, with a null context: takes YARDSTICK_VALUES numbers as a binding would. All
 * scalar work is counted in such values, so that it carries over from one machine to another. */
void yardstick_work(void *context, size_t repeats);

/* With weights as at the start of training. Null when out of memory. */
phasm_network *random_network(const size_t *widths, size_t layer_count);

#endif
