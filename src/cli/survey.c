/* Reads a surrogate's binding, counts its captures, and loads its current model. */
#include "cli/survey.h"

#include "base/text.h"
#include "optics/codec_values.h"
#include "store/folder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_VALIDATION_BYTES ((size_t)64 << 20)

static void refuse_name(const char *directory, const char *name, const struct names *known,
                        struct error *error) {
    enum {
        LIST_BYTES = 300
    };
    struct text list = {0};
    size_t listed = 0;
    for (; listed < known->count && list.length < LIST_BYTES; listed++) {
        text_append(&list, "%s%s", listed > 0 ? ", " : "it has ", known->items[listed]);
    }
    if (listed < known->count) {
        text_append(&list, " and %zu more", known->count - listed);
    } else if (listed == 0) {
        text_append(&list, "run the program with PHASM_CALL_MODE=capture first, or give --dir");
    }
    char *advice = text_take(&list);
    error_set(error, PHASM_ERROR_FILE, "there is no surrogate \"%.100s\" in %s; %s", name,
              directory, advice ? advice : "see phasm info");
    free(advice);
}

char *survey_locate(const char *directory, const char *name, struct error *error) {
    struct names known;
    if (!folder_surrogates(directory, &known, error)) {
        return NULL;
    }
    bool found = false;
    for (size_t i = 0; i < known.count; i++) {
        found = found || strcmp(known.items[i], name) == 0;
    }
    char *folder = found ? text_format("%s/%s", directory, name) : NULL;
    if (!found) {
        refuse_name(directory, name, &known, error);
    } else if (!folder) {
        error_set(error, PHASM_ERROR_MEMORY, "out of memory");
    }
    names_free(&known);
    return folder;
}

static bool count_set_aside(struct survey *survey, struct error *error) {
    struct names *names = &survey->aside_names;
    if (!names_list_in(survey->path, FOLDER_SET_ASIDE, names, error)) {
        return false;
    }
    survey->aside = calloc(names->count + 1, sizeof *survey->aside);
    if (!survey->aside) {
        return FAIL_MEMORY(error);
    }
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        struct error not_a_folder;
        char *name = names->items[i];
        if (text_is_printable(name) &&
            captures_count_set_aside(survey->path, name, &survey->aside[kept], &not_a_folder) &&
            survey->aside[kept].files > 0) {
            names->items[kept++] = name;
        } else {
            free(name);
        }
    }
    names->count = kept;
    return true;
}

static bool judge_validations(struct survey *survey, const struct model *model,
                              struct error *error) {
    const struct binding *binding = model->trained;
    struct captures rows;
    if (!captures_read_of_model(survey->path, binding, SHARD_VALIDATION, model->version,
                                MOST_VALIDATION_BYTES, &rows, error)) {
        return false;
    }
    struct validation *validation = &survey->validation;
    *validation = (struct validation){.totals = rows.totals, .read = rows.count};
    size_t output_bytes = binding->value_bytes - binding->input_bytes;
    char *answer = malloc(binding->row_bytes);
    for (size_t i = 0; answer && i < rows.count; i++) {
        const char *truth = (char *)rows.rows + i * shard_row_bytes(binding, SHARD_VALIDATION);
        struct shard_verdict verdict;
        memcpy(&verdict, truth + binding->row_bytes + output_bytes, sizeof verdict);
        memcpy(answer, truth, binding->row_bytes);
        memcpy(answer + binding->input_bytes, truth + binding->row_bytes, output_bytes);
        validation->answered += !verdict.fallback;
        validation->wrong +=
            !verdict.fallback && codec_error(model->codec, truth, answer, NULL) > 1;
    }
    bool judged = answer || FAIL_MEMORY(error);
    free(answer);
    free(rows.rows);
    return judged;
}

/* Loads it as a program would, for the same verdicts, and then to be described. */
static bool load_current(struct survey *survey, unsigned pin, struct error *error) {
    struct model *fitted = current_load(survey->path, pin, survey->own_binding, &survey->current,
                                        &survey->model_error);
    survey->model_failed = !fitted;
    bool done =
        !fitted || !codec_can_judge(fitted->codec) || judge_validations(survey, fitted, error);
    model_free(fitted);
    struct error noted_above;
    survey->model = model_load_version(survey->path, survey->current.version, NULL, &noted_above);
    return done;
}

bool survey_folder(const char *directory, const char *name, unsigned pin, struct survey *survey,
                   struct error *error) {
    *survey = (struct survey){.name = name, .is_folder = true};
    survey->path = survey_locate(directory, name, error);
    if (!survey->path || !count_set_aside(survey, error) ||
        !model_list(survey->path, &survey->versions, error)) {
        return false;
    }
    /* A folder that was deployed may hold nothing but models. */
    if (survey->versions.count == 0 || name_exists(survey->path, FOLDER_BINDING)) {
        survey->own_binding = folder_binding(survey->path, &survey->binding_error);
        survey->binding_failed = !survey->own_binding;
    }
    if ((survey->versions.count > 0 || pin > 0) && !load_current(survey, pin, error)) {
        return false;
    }
    survey->binding =
        survey->own_binding || !survey->model ? survey->own_binding : survey->model->trained;
    return !survey->binding ||
           (captures_count(survey->path, survey->binding, &survey->captures, error) &&
            summary_read_all(survey->path, survey->binding, &survey->summary, error));
}

static bool has_ending(const char *path, const char *ending) {
    const char *dot = strrchr(path, '.');
    return dot && span_is(span_of(dot), ending);
}

bool survey_is_file(const char *path) {
    return has_ending(path, ".json") || has_ending(path, MODEL_ENDING);
}

bool survey_file(const char *path, struct survey *survey, struct error *error) {
    *survey = (struct survey){.path = strdup(path)};
    if (!survey->path) {
        return FAIL_MEMORY(error);
    }
    if (has_ending(path, MODEL_ENDING)) {
        survey->model = model_load_file(path, NULL, error);
        survey->binding = survey->model ? survey->model->trained : NULL;
    } else {
        survey->binding = survey->own_binding = binding_read(path, error);
    }
    survey->name = survey->binding ? survey->binding->name : path;
    return survey->binding != NULL;
}

void survey_free(struct survey *survey) {
    model_free(survey->model);
    binding_free(survey->own_binding);
    names_free(&survey->aside_names);
    free(survey->aside);
    free(survey->summary.ranges);
    free(survey->versions.numbers);
    free(survey->path);
}

bool survey_range(const struct survey *survey, const phasm_variable *variable, enum side side,
                  double *low, double *high) {
    if (!survey->model || survey->model_failed || !variable_has(variable, side)) {
        return false;
    }
    codec_range(survey->model->codec, survey->model->trained->variables[variable->index], side, low,
                high);
    return *low <= *high;
}

const struct summary_range *survey_observed(const struct survey *survey,
                                            const phasm_variable *variable, enum side side) {
    if (!survey->summary.ranges) {
        return NULL;
    }
    const struct summary_range *range =
        &survey->summary.ranges[variable->index * SIDE_COUNT + side];
    return range->low <= range->high || range->not_finite > 0 ? range : NULL;
}

bool survey_tolerance(const struct survey *survey, const phasm_variable *variable,
                      struct tolerance *tolerance) {
    if (!variable_has(variable, SIDE_OUT) || variable->is_status ||
        variable_is_category(variable)) {
        return false;
    }
    *tolerance = (struct tolerance){variable->absolute, variable->absolute, variable->relative};
    if (variable->has_tolerance || !survey->model || survey->model_failed ||
        survey->model->guard.unmeasured) {
        return variable->has_tolerance;
    }
    const phasm_variable *trained = survey->model->trained->variables[variable->index];
    size_t parts = type_parts(trained->type);
    *tolerance = (struct tolerance){HUGE_VAL, 0, trained->relative};
    for (size_t i = 0; i < trained->count * parts; i++) {
        double absolute = codec_tolerance(survey->model->codec, trained, i / parts, i % parts, 0);
        tolerance->absolute = fmin(tolerance->absolute, absolute);
        tolerance->largest_absolute = fmax(tolerance->largest_absolute, absolute);
    }
    return true;
}

bool survey_is_ready(const struct survey *survey) {
    return survey->model && !survey->model_failed && survey->model->guard.kept;
}
