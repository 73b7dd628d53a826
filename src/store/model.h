/* Model files: models/<version>.safetensors, each written once and never changed. */
#ifndef PHASM_STORE_MODEL_H
#define PHASM_STORE_MODEL_H

#include "optics/codec.h"

#include <phasm/backend.h>

#define MODEL_ENDING ".safetensors"

/* What decides whether a model answers. */
struct model_guard {
    /* Null, or a lower-triangular layer on the input of the network's last layer. A call's score is
     * the sum of the squares of its results, and the model answers at 1 or less. */
    phasm_layer *layer;
    double promise; /* the share of answered calls that are to be within tolerance */
    bool kept;      /* whether calibration bore that out; if not, the model answers nothing */
};

struct model {
    unsigned version;        /* 0 for a file that is not named by one */
    struct binding *trained; /* the binding that it was trained under */
    struct codec *codec;
    phasm_network *network;
    struct model_guard guard;
    phasm_network *guard_storage;
    char *report; /* JSON: measured errors and provenance */

    /* Features, and the network's answers to them in double precision, rounded. */
    size_t test_count;
    float *test_inputs;
    float *test_outputs;
    float *test_margins; /* how far rounding may move each output */
};

/* Loads the highest version in a surrogate's folder, and checks that it fits `binding`, on which
 * its codec then stands. With a null binding the codec stands on `trained`. Null on failure. */
struct model *model_load_newest(const char *folder, const struct binding *binding,
                                struct error *error);

/* The same for one version, and for any file. */
struct model *model_load_version(const char *folder, unsigned version,
                                 const struct binding *binding, struct error *error);
struct model *model_load_file(const char *path, const struct binding *binding, struct error *error);

/* The versions in a surrogate's folder, in rising order. The caller frees `numbers`. */
struct model_versions {
    unsigned *numbers;
    size_t count;
};
bool model_list(const char *folder, struct model_versions *versions, struct error *error);

/* Whether `outputs` are the answer to test vector `index`, within the rounding of float. */
bool model_passes_test(const struct model *model, size_t index, const float *outputs);

/* Accepts null. */
void model_free(struct model *model);

/* Whether a network of so many parameters could be saved here, to be asked before training it. */
bool model_prepare(const char *folder, uint64_t parameters, struct error *error);

struct model_parts {
    const struct binding *binding;
    const struct codec *codec;
    const phasm_network *network;
    struct model_guard guard;
    const char *report; /* a JSON object */
};

/* Stores the next version, and returns its number; 0 on failure. */
unsigned model_save(const char *folder, const struct model_parts *parts, struct error *error);

#endif
