/* The functions that the host wraps. Each call has a serial number, which its inputs give away. */
#ifndef PHASM_TESTS_SUBJECTS_H
#define PHASM_TESTS_SUBJECTS_H

#include <phasm/phasm.h>

#include <stdint.h>

#define SUBJECT_TOLERANCE 0.05

enum {
    MOST_BATCH_ROWS = 200
};

/* z = 3x - 2y + 1, for x and y in [0, 1). `model` is null, or a PyTorch file. */
phasm_surrogate *plane_new(const char *model);

/* Each returns the worst error. The second makes `count` calls in one batch. */
double plane_call(phasm_surrogate *plane, uint64_t serial);
double plane_batch(phasm_surrogate *plane, uint64_t first_serial, size_t count);

/* A struct with a pointer, a length, a category and a conservation law. */
phasm_surrogate *cell_new(void);
double cell_call(phasm_surrogate *surrogate, uint64_t serial);

#endif
