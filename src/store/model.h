/* Model files: models/<version>.safetensors, each written once and never changed. */
#ifndef PHASM_STORE_MODEL_H
#define PHASM_STORE_MODEL_H

#include "base/json.h"
#include "base/text.h"
#include "optics/codec.h"
#include "store/torch_file.h"

#include <phasm/backend.h>

#define MODEL_ENDING ".safetensors"

enum {
    MODEL_MAX_FILE_BYTES = 1 << 30,
    MODULE_PROBES = 8,
};

/* What decides whether a model answers. */
struct model_guard {
    /* Null, or a lower-triangular layer on the input of the network's last layer. A call's score is
     * the sum of the squares of its results, and the model answers at 1 or less. */
    phasm_layer *layer;
    double promise;  /* the share of answered calls that are to be within tolerance */
    bool kept;       /* whether calibration bore that out; if not, the model answers nothing */
    bool unmeasured; /* there was no calibration: it is the user's own, and is taken on trust */
};

/* The file that the user gave, which fine-tuning may since have changed. */
struct module_origin {
    char digest[17]; /* of its bytes; empty if there is none */
    char name[128];
};

/* A user's PyTorch file. It owns its arrays, and is all zero for a model that has none. */
struct model_module {
    struct torch_file file;
    struct module_origin origin;
    /* The model's network is the same function. If not, the file gives the answers, and a network
     * serves only the guard. */
    bool lowered;
    double doubt_scale; /* turns its own uncertainty, in tolerances, into the score */
    double *probes;     /* MODULE_PROBES rows of input values, */
    double *answers;    /* and of its outputs for them */
};

static inline const char *torch_kind_name(enum torch_kind kind) {
    return kind == TORCH_SCRIPT ? "TorchScript" : "AOTInductor";
}

static inline bool model_needs_torch(const struct model_module *module) {
    return module && module->file.bytes && !module->lowered;
}

static inline bool model_module_is_raw(const struct model_module *module) {
    return module && module->file.convention.raw == PHASM_CHOICE_YES;
}

void model_module_release(struct model_module *module);

struct model {
    unsigned version;             /* 0 for a file that is not named by one */
    struct binding *trained;      /* the binding that it was trained under */
    struct binding *without_isos; /* null unless the codec stands on it, for a raw module */
    struct codec *codec;
    phasm_network *network; /* may be null if something else gives the answers */
    struct model_module module;
    struct model_guard guard;
    phasm_network *guard_storage;
    char *report; /* JSON: measured errors and provenance */

    /* Features, and the network's answers to them in double precision, rounded. */
    size_t test_count;
    float *test_inputs;
    float *test_outputs;
    float *test_margins; /* how far rounding may move each output */
};

/* Loads a version in a surrogate's folder, or any file, and checks that it fits `binding`, on which
 * its codec then stands. With a null binding the codec stands on `trained`. Null on failure. */
struct model *model_load_version(const char *folder, unsigned version,
                                 const struct binding *binding, struct error *error);
struct model *model_load_file(const char *path, const struct binding *binding, struct error *error);

/* The same for the bytes of a file from elsewhere, which are left as they were. An error reads on
 * from the model's name. */
struct model *model_load_bytes(char *bytes, size_t size, const struct binding *binding,
                               struct error *error);

/* A version's file, unchecked, for the caller to free. Null on failure. */
char *model_read_bytes(const char *folder, unsigned version, size_t *size, struct error *error);

/* For the caller to delete. Null for a null model, or if its report is not JSON. */
cJSON *model_parse_report(const struct model *model);

/* Whether its report says that adapt mode made it. False for a null model. */
bool model_was_adapted(const struct model *model);

/* The share of the held-out calls that a report says were answered, and of those the share within
 * tolerance. NaN where it does not say. */
struct held_out {
    double answered;
    double within;
};
struct held_out model_held_out(const cJSON *report);

/* The versions in a surrogate's folder, in rising order. The caller frees `numbers`, which has
 * room for one more. */
struct model_versions {
    unsigned *numbers;
    size_t count;
};
bool model_list(const char *folder, struct model_versions *versions, struct error *error);

/* The number that the next version will follow; 0 if there was none yet. */
bool model_last_number(const char *folder, unsigned *last, struct error *error);

/* Whether the version was trained or measured in this folder, which then has its captures too. */
bool model_has_held_out_rows(const char *folder, unsigned version);

/* The file that says how a version's rows were divided, for the caller to free; null if memory ran
 * out. */
char *model_split_path(const char *folder, unsigned version);

/* Removes the version and its held-out rows, as far as it can. */
void model_remove(const char *folder, unsigned version);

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
    const char *report;                /* a JSON object */
    const struct model_module *module; /* null if there is none */
    const struct module *running;      /* that module in libtorch, for whoever is to judge it */
};

/* They point into the model, and stand on this binding. */
struct model_parts model_parts_of(const struct model *model, const struct binding *binding);

/* Stores the next version, and returns its number; 0 on failure. */
unsigned model_save(const char *folder, const struct model_parts *parts, struct error *error);

/* The same for bytes that model_load_bytes took, unless a version has them already or gets them
 * meanwhile. Then it returns that one's number. */
unsigned model_save_bytes(const char *folder, struct span bytes, bool *is_new, struct error *error);

#endif
