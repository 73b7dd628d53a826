/* All that is known about one surrogate, gathered from its folder or from a single file. */
#ifndef PHASM_CLI_SURVEY_H
#define PHASM_CLI_SURVEY_H

#include "store/captures.h"
#include "store/current.h"
#include "store/names.h"
#include "store/summary.h"

/* What the shards of validate mode hold. The last three describe an even sample, if there are many.
 */
struct validation {
    struct capture_totals totals;
    size_t read;
    size_t answered; /* or would have been */
    size_t wrong;    /* of those */
};

struct survey {
    const char *name;
    char *path;
    bool is_folder;

    /* That of the folder or the file, or else the model's. Null if there is neither. */
    const struct binding *binding;
    struct binding *own_binding;
    bool binding_failed;
    struct error binding_error;

    struct capture_totals captures;
    struct names aside_names; /* fingerprints */
    struct capture_totals *aside;
    struct summary summary; /* of every run that watched the original */

    struct model_versions versions;
    struct current current;
    struct model *model; /* that one, if it can be read; its codec stands on its own binding */
    bool model_failed;   /* it cannot be read, or does not fit */
    struct error model_error;
    struct validation validation; /* of that model */
};

/* The folder of a surrogate, for the caller to free. The error for an unknown name lists those that
 * exist. */
char *survey_locate(const char *directory, const char *name, struct error *error);

/* A binding or model that cannot be used is noted, and is no failure. Free it in any case. */
bool survey_folder(const char *directory, const char *name, unsigned pin, struct survey *survey,
                   struct error *error);

/* For a binding's .json file or a model's .safetensors file. */
bool survey_is_file(const char *path);
bool survey_file(const char *path, struct survey *survey, struct error *error);

void survey_free(struct survey *survey);

/* The trained range of a variable of survey->binding, if a model that fits has one. */
bool survey_range(const struct survey *survey, const phasm_variable *variable, enum side side,
                  double *low, double *high);

/* What the summaries have seen of a variable; null if nothing. */
const struct summary_range *survey_observed(const struct survey *survey,
                                            const phasm_variable *variable, enum side side);

/* Where elements have tolerances of their own, `absolute` and `largest_absolute` span them. */
struct tolerance {
    double absolute;
    double largest_absolute;
    double relative;
};

/* As declared, or else as a model that fits has it. False if neither says, or it must be exact. */
bool survey_tolerance(const struct survey *survey, const phasm_variable *variable,
                      struct tolerance *tolerance);

/* Whether a program would let the current model answer. */
bool survey_is_ready(const struct survey *survey);

#endif
