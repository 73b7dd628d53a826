/* Putting numbers in order. */
#ifndef PHASM_BASE_ORDER_H
#define PHASM_BASE_ORDER_H

#include <stddef.h>
#include <stdint.h>

static inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

/* Rounds down. The divisor is positive. */
static inline int64_t floor_divide(int64_t number, int64_t divisor) {
    return number / divisor - (number % divisor < 0);
}

/* For qsort. */
static inline int compare_floats(const void *left, const void *right) {
    float a = *(const float *)left;
    float b = *(const float *)right;
    return (a > b) - (a < b);
}

#endif
