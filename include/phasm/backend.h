/* The C interface between phasm and the plugin that holds libtorch. Programs do not need it.
 *
 * A plugin exports one symbol, phasm_backend_entry, which returns a table of functions. A function
 * that can fail returns null or zero and describes the failure in `error`. None throws or writes to
 * stdout, and each leaves thread counts and the floating-point environment as it found them.
 *
 * The table grows at its end: check `size` before using a later member. Any other change, here or
 * in a struct below, takes a new PHASM_BACKEND_VERSION. */
#ifndef PHASM_BACKEND_H
#define PHASM_BACKEND_H

#include "phasm.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PHASM_BACKEND_VERSION 1
#define PHASM_BACKEND_ENTRY "phasm_backend_entry"

/* y = activation(weights x + biases) */
typedef struct phasm_layer {
    size_t inputs;
    size_t outputs;
    phasm_activation activation;
    float *weights; /* outputs rows of inputs, as torch.nn.Linear keeps them */
    float *biases;
} phasm_layer;

typedef struct phasm_network {
    size_t layer_count;
    phasm_layer *layers;
} phasm_network;

typedef struct phasm_backend_error {
    char text[512]; /* cause, then cure */
} phasm_backend_error;

typedef struct phasm_backend_model phasm_backend_model; /* any number of threads may run one */

typedef struct phasm_backend {
    uint32_t version; /* the plugin's PHASM_BACKEND_VERSION; these two members never move */
    uint32_t size;    /* of this table, in bytes */
    const char *name; /* such as "libtorch 2.14.0" */

    /* Copies the network to `device`: "cpu", "cuda" or "cuda:N". */
    phasm_backend_model *(*model_new)(const phasm_network *network, const char *device,
                                      phasm_backend_error *error);
    /* Both arrays are in host memory, row after row. */
    int (*model_run)(const phasm_backend_model *model, const float *inputs, size_t rows,
                     float *outputs, phasm_backend_error *error);
    void (*model_free)(phasm_backend_model *model);
} phasm_backend;

/* The table lasts as long as the process. */
PHASM_API const phasm_backend *phasm_backend_entry(void);

#ifdef __cplusplus
}
#endif

#endif
