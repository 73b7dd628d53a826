/* Every reader behind one signature, for the tests of limits and the benchmark of growth. */
#ifndef PHASM_TESTS_FUZZ_READERS_H
#define PHASM_TESTS_FUZZ_READERS_H

#include "optics/binding.h"

#include <stdio.h>

/* A table or a shard is read as rows of `binding`, and `folder` stands for its surrogate's. */
struct input {
    const char *folder;
    const struct binding *binding;
    char path[4096];
};

/* Its path is that of a shard, whatever it will hold. Makes the folders on the way. */
struct input input_in(const char *folder, const struct binding *binding);

/* Doubles "x0", "x1" and so on, of which the last is the output. */
struct binding *binding_of_doubles(size_t variables);

/* Each reads as the command or the library does, and prepares what it has read for use. */
typedef bool reader(const struct input *input, struct error *error);
reader read_model, read_shards, read_binding, read_table, read_profile, read_script, read_machine,
    read_description, read_summaries, read_torch_file;

/* The trace is of `traced`, in this program. Both exist only where libdw does. */
reader read_trace;
void trace_begin(FILE *file);
double traced(const double *values, int count);

#endif
