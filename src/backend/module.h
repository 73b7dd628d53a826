/* A module is a user's PyTorch model, loaded into the plugin. It maps a codec's input values to its
 * output values. Errors read on from the file's name: "takes 3 inputs, ...". */
#ifndef PHASM_BACKEND_MODULE_H
#define PHASM_BACKEND_MODULE_H

#include "backend/backend.h"
#include "optics/codec.h"
#include "store/torch_file.h"

struct module_request {
    /* Its convention is what is known; the rest is found by trying. */
    const struct torch_file *file;
    const struct codec *codec;
    /* At least three distinct rows of input values that the model ought to take. */
    const double *probes;
    size_t probe_count;
    struct backend_place place;
};

struct module;

/* Loads, finds the convention, checks that answers repeat, and warms up. The result needs nothing
 * of the request. Null on failure; a PHASM_ERROR_BINDING if only the shapes are at fault. */
struct module *module_open(const struct module_request *request, struct error *error);

/* For a module that module_open found not to fit, to be put between adapters: its outputs are all
 * that it gives. `takes_inputs` says whether its inputs are the codec's. `error` comes in as
 * module_open left it. */
struct module *module_open_unfitted(const struct module_request *request, bool *takes_inputs,
                                    struct error *error);

/* The values in a row of that side. */
size_t module_width(const struct module *module, enum side side);

/* If not, it is called for a row at a time. */
bool module_takes_batches(const struct module *module);

/* With nothing left open but `raw`, which is as the request had it. */
const phasm_convention *module_convention(const struct module *module);

/* For any number of rows, from any number of threads. If the convention has an uncertainty,
 * `doubts` gets one for each output value; otherwise it is not used. The caller keeps errno,
 * cancellation and the floating-point environment from the host, here and in the other calls. */
bool module_run(const struct module *module, size_t rows, const double *inputs, double *outputs,
                double *doubts, struct error *error);

/* The same function as a dense network on the codec's features, having checked on the probes that
 * the native engine agrees with libtorch. The codec has no logs of its own choosing. Null, with the
 * reason in `why_not`, for a module that is anything else, or is float64, or has an uncertainty. */
phasm_network *module_lower(const struct module *module, const struct module_request *request,
                            struct error *why_not);

/* Whether two tables of answers differ by no more than rounding in float32 can explain. */
bool answers_agree(const double *expected, const double *found, size_t rows, size_t width);

/* Accepts null. Do not call it while the process exits, when libtorch may be gone already. */
void module_free(struct module *module);

#endif
