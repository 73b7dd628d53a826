/* Reads a surrogate's binding, counts its captures, and loads its newest model. */
#include "cli/survey.h"

#include "base/text.h"
#include "store/folder.h"

#include <stdlib.h>
#include <string.h>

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

/* Loads it as a program would, for the same verdict, and then to be described. */
static void load_newest(struct survey *survey) {
    unsigned newest = survey->versions.numbers[survey->versions.count - 1];
    struct model *fitted =
        model_load_version(survey->path, newest, survey->own_binding, &survey->model_error);
    survey->model_failed = !fitted;
    model_free(fitted);
    struct error noted_above;
    survey->model = model_load_version(survey->path, newest, NULL, &noted_above);
}

bool survey_folder(const char *directory, const char *name, struct survey *survey,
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
    if (survey->versions.count > 0) {
        load_newest(survey);
    }
    survey->binding =
        survey->own_binding || !survey->model ? survey->own_binding : survey->model->trained;
    return !survey->binding ||
           captures_count(survey->path, survey->binding, &survey->captures, error);
}

bool survey_is_file(const char *path) {
    return name_ends_with(path, ".json") || name_ends_with(path, MODEL_ENDING);
}

bool survey_file(const char *path, struct survey *survey, struct error *error) {
    *survey = (struct survey){.path = strdup(path)};
    if (!survey->path) {
        return FAIL_MEMORY(error);
    }
    if (name_ends_with(path, MODEL_ENDING)) {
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
