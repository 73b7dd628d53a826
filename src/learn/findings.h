/* What a training run found, as JSON for the model file and as messages for the user. */
#ifndef PHASM_LEARN_FINDINGS_H
#define PHASM_LEARN_FINDINGS_H

#include "learn/accuracy.h"
#include "learn/calibrate.h"
#include "learn/search.h"
#include "store/captures.h"

#define FINDINGS_GROSS_ERROR 10 /* in tolerances */

struct findings {
    const struct binding *binding;
    struct captures captures; /* `count` is the number read, before any were left out */
    struct codec_census census;
    struct split split;
    size_t trained_rows;
    bool beyond_split; /* ranks trained on more rows than were split */
    size_t ranks;      /* that shared them; 0 for a lone process */
    const struct fit_options *options;
    const char *backend;
    double original_seconds;           /* per call; 0 if no run timed it */
    struct search_result search;       /* for a module, no trials but the figures of the first */
    const struct model_module *module; /* null unless the model is a user's PyTorch file */
    bool fine_tuned;
    bool adapted;
    unsigned parent; /* the version that it started from, or 0 */

    double default_tolerance; /* as a share of an output's standard deviation */
    double promise;
    bool kept;
    bool is_draft;
    struct outcome outcome; /* on the calibration rows */
    double gross_share;   /* of all captured calls, those that it would answer with a gross error */
    double typical_error; /* the median on the tuning rows, in tolerances */
    double decoys_answered;   /* as a share; 0 if the calls fill their ranges */
    struct accuracy accuracy; /* there too; of all calls in range if the promise is not kept */
    double needed_tolerance; /* in present tolerances, for the promise to hold on the tuning rows */
};

/* For the caller to free; null if memory ran out. docs/formats.md lists the keys. */
char *findings_json(const struct findings *findings);

/* Such as "12 with a NaN or infinity, 3 outside the declared bounds"; empty if there were none. */
struct finding_text {
    char text[400];
};
struct finding_text findings_census(const struct codec_census *census);

/* Why the promise is not kept or few calls are answered, and what would help; else empty. */
struct finding_text findings_advice(const struct findings *findings);

/* Logs the summary of a saved model, and any warnings. */
void findings_announce(const struct findings *findings, unsigned version);

#endif
