/* Fine-tunes a user's TorchScript model, behind adapter layers where its shapes do not fit. */
#ifndef PHASM_LEARN_TUNE_H
#define PHASM_LEARN_TUNE_H

#include "backend/module.h"
#include "learn/fit.h"

/* A row's inputs are its values less their centers, over their scales, or over 1 for a constant.
 * These are the codec's features, but for an absent element, whose value is 0. */
struct tune_request {
    const struct module_request *module; /* its codec has no logs of its own choosing */
    const struct fit_rows *training;     /* that codec's targets, and its inputs as below */
    const struct fit_rows *held_out;
    const struct fit_options *options;
    bool freeze; /* the body keeps its weights, and an adapter on each side is trained */
};

struct tuned {
    char *bytes; /* a TorchScript file that states its convention, for the caller to free */
    size_t size;
    struct fit_result fit;
    bool adapted[SIDE_COUNT];
};

/* The result maps input values to output values, and is no worse on the held-out rows than what
 * training began with. Errors read on from the file's name. */
bool tune_module(const struct tune_request *request, struct tuned *tuned, struct error *error);

#endif
