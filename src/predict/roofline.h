/* Measures this machine. */
#ifndef PHASM_PREDICT_ROOFLINE_H
#define PHASM_PREDICT_ROOFLINE_H

#include "backend/backend.h"
#include "predict/machine.h"

struct roofline_options {
    double seconds; /* for all the measurements of the processor together */
    size_t most_cores;
    const char *kernel; /* of the engine; null for the best */
};

/* All but the GPU. Warns if other programs were in the way. */
bool roofline_measure(const struct roofline_options *options, struct machine *machine,
                      struct error *error);

/* Times networks in libtorch, on any device. `width` sizes the largest, which has four square
 * layers; a GPU needs GPU_FULL_WIDTH to be kept busy. */
enum {
    GPU_FULL_WIDTH = 4096
};
bool roofline_measure_gpu(const struct backend_place *place, size_t width, struct gpu *gpu,
                          struct error *error);

#endif
