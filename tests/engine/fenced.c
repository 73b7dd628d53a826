/* Puts an engine's inputs and scratch at the very end of their mappings. */
#include "fenced.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct fenced {
    char *mapping;
    size_t mapped;
    void *bytes; /* zeroed; null on failure */
};

static struct fenced fence(size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), usable = (size + page - 1) / page * page;
    struct fenced fenced = {.mapped = usable + page};
    fenced.mapping = mmap(NULL, fenced.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fenced.mapping != MAP_FAILED &&
        mprotect(fenced.mapping, usable, PROT_READ | PROT_WRITE) == 0) {
        fenced.bytes = fenced.mapping + usable - size;
    }
    return fenced;
}

bool run_fenced(struct engine *engine, const phasm_network *network, const phasm_layer *guard,
                const float *inputs, size_t rows, float *results) {
    if (!engine) {
        return false;
    }
    size_t input_count = network_inputs(network), output_count = network_outputs(network);
    struct fenced row = fence(input_count * sizeof(float));
    struct fenced scratch = fence(engine_scratch_bytes(engine));
    bool ready = row.bytes && scratch.bytes;
    for (size_t i = 0; ready && i < rows; i++, results += result_width(network, guard)) {
        memcpy(row.bytes, inputs + i * input_count, input_count * sizeof(float));
        memcpy(results, engine_run(engine, row.bytes, scratch.bytes), output_count * sizeof(float));
        if (guard) {
            const float *hidden = engine_hidden(engine, scratch.bytes);
            results[output_count] = engine_score(engine, scratch.bytes);
            memcpy(results + output_count + 1, hidden ? hidden : row.bytes,
                   guard->inputs * sizeof(float));
        }
    }
    munmap(row.mapping, row.mapped);
    munmap(scratch.mapping, scratch.mapped);
    engine_free(engine);
    return ready;
}
