/* All that is known about one surrogate, gathered from its folder or from a single file. */
#ifndef PHASM_CLI_SURVEY_H
#define PHASM_CLI_SURVEY_H

#include "store/captures.h"
#include "store/model.h"
#include "store/names.h"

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

    struct model_versions versions;
    struct model *model; /* the newest, if it can be read; its codec stands on its own binding */
    bool model_failed;   /* it cannot be read, or does not fit */
    struct error model_error;
};

/* The folder of a surrogate, for the caller to free. The error for an unknown name lists those that
 * exist. */
char *survey_locate(const char *directory, const char *name, struct error *error);

/* A binding or model that cannot be used is noted, and is no failure. Free it in any case. */
bool survey_folder(const char *directory, const char *name, struct survey *survey,
                   struct error *error);

/* For a binding's .json file or a model's .safetensors file. */
bool survey_is_file(const char *path);
bool survey_file(const char *path, struct survey *survey, struct error *error);

void survey_free(struct survey *survey);

/* The trained range of a variable of survey->binding, if a model that fits has one. */
bool survey_range(const struct survey *survey, const phasm_variable *variable, enum side side,
                  double *low, double *high);

#endif
