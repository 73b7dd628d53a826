/* SiLU for training on the CPU. libtorch takes the exponential once in each direction, and with
 * vectors no wider than its build allows. */
#ifndef PHASM_SHIM_SILU_H
#define PHASM_SHIM_SILU_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Puts the SiLU of each value into `results`, and replaces the value by the slope there. */
void silu_with_slopes(float *values, float *results, size_t count);

#ifdef __cplusplus
}
#endif

#endif
