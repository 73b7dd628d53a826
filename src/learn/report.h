/* What a training run found, as JSON for the model file and as messages for the user. */
#ifndef PHASM_LEARN_REPORT_H
#define PHASM_LEARN_REPORT_H

#include "learn/accuracy.h"
#include "learn/fit.h"
#include "store/captures.h"

struct findings {
    const struct binding *binding;
    struct captures captures; /* `count` is the number read, before any were left out */
    struct codec_census census;
    struct split split;
    const struct fit_options *options;
    const char *backend;
    struct fit_result fit;
    struct accuracy accuracy;
};

/* For the caller to free; null if memory ran out. docs/formats.md lists the keys. */
char *report_json(const struct findings *findings);

/* Such as "12 with a NaN or infinity, 3 outside the declared bounds"; empty if there were none. */
struct census_text {
    char text[400];
};
struct census_text report_census(const struct codec_census *census);

/* Logs the summary of a saved model, and a warning for each sign that it is no good. */
void report_announce(const struct findings *findings, unsigned version);

#endif
