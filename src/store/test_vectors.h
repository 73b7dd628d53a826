/* A few questions with their answers, by which a loaded model can check whatever runs it. */
#ifndef PHASM_STORE_TEST_VECTORS_H
#define PHASM_STORE_TEST_VECTORS_H

#include <phasm/backend.h>

#include <stdbool.h>

enum {
    TEST_VECTOR_COUNT = 4
};

/* Each array has TEST_VECTOR_COUNT rows. The answers are computed in double precision, and a margin
 * is well above what rounding in float does to that answer. False if memory ran out. */
bool test_vectors_make(const phasm_network *network, float *inputs, float *outputs, float *margins);

#endif
