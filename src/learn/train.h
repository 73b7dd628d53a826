/* Trains a surrogate from the captures in its folder, and stores the model there. */
#ifndef PHASM_LEARN_TRAIN_H
#define PHASM_LEARN_TRAIN_H

#include "base/settings.h"
#include "learn/fit.h"

enum {
    TRAIN_UNSET = -1
};

struct train_options {
    struct fit_options fit;
    const struct team *team; /* null, or ranks that this one leads; they are in orders_follow */
    /* Each overrides the binding's choice, unless it is TRAIN_UNSET. */
    int layers;
    int width;
    int activation;
    double tolerance; /* of an output that declares none, as a share of its standard deviation */
    double promise;
    /* In bytes, for the rows and all that is made of them. More rows than fit are sampled. */
    size_t memory_limit;
    bool is_draft; /* it is stored as a model that answers nothing, and that is no failure */

    /* What to start from: a user's PyTorch file, or a stored version of either kind. With neither,
     * it is the binding's file, if that names one. */
    const char *source_path;
    unsigned source_version;
    phasm_convention convention; /* what is stated of a file */
    bool freeze;                 /* fine-tuning leaves its body alone */
    bool as_it_is; /* it is not fine-tuned, and is stored only if it is fit to answer */
    bool on_trust; /* nor is it measured */

    /* The model is stored only if it keeps the promise, on the rows that came after its source too,
     * beats version `rival` unless that is 0, and version `incumbent` is still the current one. */
    bool adapting;
    unsigned rival;
    unsigned incumbent;      /* 0 for none */
    double original_seconds; /* per call, for when no finished run has timed it; or 0 */
};

struct train_options train_default_options(void);

/* The same with the settings applied. It points into them. */
struct train_options train_options_of(const struct settings *settings);

struct trained {
    unsigned version;
    char *report; /* JSON, for the caller to free */
};

/* Logs what was left out, the errors of the model and any warnings. If the progress callback stops
 * it, the best model so far is stored if it keeps the promise. Otherwise a model that does not is
 * stored too, to be looked at and to answer nothing; `trained` is then filled in, and the result is
 * false. */
bool train_folder(const char *folder, const struct train_options *options, struct trained *trained,
                  struct error *error);

#endif
