/* Input for each reader, of any size. */
#ifndef PHASM_BENCH_READERS_INPUTS_H
#define PHASM_BENCH_READERS_INPUTS_H

#include "fuzz/readers.h"

/* `sizes` has the dimensions that main.c names for it, in that order. The first is also the
 * number of variables in the input's binding, where that matters. Ends the program on failure. */
typedef void input_writer(const struct input *input, const size_t *sizes);
input_writer write_model, write_shards, write_binding, write_csv, write_trace, write_folded,
    write_perf_script, write_script;

#endif
