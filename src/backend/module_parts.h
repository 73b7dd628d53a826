/* What the files that make up a module share. */
#ifndef PHASM_BACKEND_MODULE_PARTS_H
#define PHASM_BACKEND_MODULE_PARTS_H

#include "backend/module.h"
#include "base/text.h"
#include "optics/codec_values.h"

/* Where one of a module's results goes, in a row of output values followed by their doubts. */
struct slot {
    char *key; /* null for a result that has none */
    size_t first;
    size_t count; /* for each row; 0 for a result that is passed over */
    bool is_complex;
};

struct reading {
    struct slot *slots;
    size_t slot_count;
    size_t width;  /* output values */
    size_t doubts; /* that the module gives for a row: none, one for all, or `width` */
};

struct module {
    const phasm_backend *backend;
    phasm_backend_module *loaded;
    phasm_convention convention;
    phasm_backend_feed feed;
    struct reading reading;
};

/* One side of a codec. Outputs without tensors stand for whatever a module gives. */
struct tensors {
    struct codec_tensor *each;
    size_t count;
    size_t width; /* values in all */
};

/* Sets the convention, feed and reading of a module that has only been loaded. */
bool module_find_convention(struct module *module, const phasm_backend_signature *signature,
                            const struct module_request *request, struct error *error);

/* The same for these inputs, of which the request has probes, and whatever outputs it gives. */
bool module_take_inputs(struct module *module, const phasm_backend_signature *signature,
                        const struct module_request *request, const struct tensors *inputs,
                        struct error *error);

/* The same for whatever it takes and gives, as module_open_unfitted. */
bool module_find_any_convention(struct module *module, const phasm_backend_signature *signature,
                                const struct module_request *request, bool *takes_inputs,
                                struct error *error);

/* Frees the feed and the reading. */
void module_forget_convention(struct module *module);

/* Runs one row, and sets the module's reading, and its convention's uncertainty, by the results. */
bool module_plan_reading(struct module *module, const struct tensors *outputs, const double *row,
                         bool *ran, struct error *error);

/* Runs one row, and counts the values that its first result has for that row. */
bool module_count_values(const struct module *module, const double *row, size_t *count,
                         struct error *error);

#endif
