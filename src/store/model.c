/* Finds, loads and stores the numbered versions of a surrogate's model. */
#include "store/model.h"

#include "base/files.h"
#include "base/network.h"
#include "base/settings.h"
#include "base/temporary.h"
#include "store/choice.h"
#include "store/claim.h"
#include "store/folder.h"
#include "store/model_format.h"
#include "store/notes.h"
#include "store/shard_format.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MODEL_PATH "%s/" FOLDER_MODELS "/%u" MODEL_ENDING

enum {
    MAX_PARAMETERS = 200 * 1000 * 1000, /* which leaves room in the file for the rest */
};

/* 0 if the name is not a version's. */
static unsigned version_of(const char *name) {
    size_t digits = strspn(name, "0123456789");
    bool valid = name[0] != '0' && strcmp(name + digits, MODEL_ENDING) == 0;
    return valid ? settings_parse_version((struct span){name, digits}) : 0;
}

static int compare_versions(const void *left, const void *right) {
    unsigned a = *(const unsigned *)left;
    unsigned b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

bool model_list(const char *folder, struct model_versions *versions, struct error *error) {
    *versions = (struct model_versions){0};
    struct names names;
    if (!names_list_in(folder, FOLDER_MODELS, &names, error)) {
        return false;
    }
    versions->numbers = calloc(names.count + 1, sizeof *versions->numbers);
    if (versions->numbers) {
        for (size_t i = 0; i < names.count; i++) {
            unsigned version = version_of(names.items[i]);
            if (version > 0) {
                versions->numbers[versions->count++] = version;
            }
        }
        qsort(versions->numbers, versions->count, sizeof *versions->numbers, compare_versions);
    }
    names_free(&names);
    return versions->numbers || FAIL_MEMORY(error);
}

/* Raises `last` to the highest version that has rows of one kind. */
static bool pass_rows(const char *folder, const char *kind, unsigned *last, struct error *error) {
    struct names names;
    if (!names_list_in(folder, kind, &names, error)) {
        return false;
    }
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        unsigned version = settings_parse_version(span_of(name));
        *last = version > *last ? version : *last;
    }
    names_free(&names);
    return true;
}

/* Even if the newest files were removed, a new model must outrank a choice, and must not come into
 * their rows. */
bool model_last_number(const char *folder, unsigned *last, struct error *error) {
    struct choice choice;
    struct error reported_at_load;
    (void)choice_read(folder, &choice, &reported_at_load);
    struct model_versions versions;
    bool listed = model_list(folder, &versions, error);
    unsigned newest = versions.count > 0 ? versions.numbers[versions.count - 1] : 0;
    *last = newest > choice.newest ? newest : choice.newest;
    free(versions.numbers);
    return listed && pass_rows(folder, FOLDER_HELD_OUT, last, error) &&
           pass_rows(folder, FOLDER_VALIDATIONS, last, error);
}

/* ---- Loading -------------------------------------------------------------------------------- */

/* Puts the model's name before what is wrong with it, and the cure after. */
static void explain(const char *path, unsigned version, bool too_new, struct error *error) {
    struct error cause = *error;
    if (cause.result == PHASM_ERROR_MEMORY) {
        return;
    }
    const char *cure = too_new ? "upgrade phasm, or train again with this one"
                       : cause.result == PHASM_ERROR_BINDING ? "capture and train again"
                                                             : NULL;
    if (version == 0) {
        error_set(error, cause.result, "%s %s; %s", path, cause.text,
                  cure ? cure : "copy it again, or train again");
    } else if (cure) {
        error_set(error, cause.result, "model %u %s; %s", version, cause.text, cure);
    } else {
        error_set(error, cause.result, "model %u %s; train again, or remove %s", version,
                  cause.text, path);
    }
}

static struct model *parse(char *bytes, size_t size, const struct binding *binding, bool *too_new,
                           struct error *error) {
    errno = 0;
    struct model *model = calloc(1, sizeof *model);
    if (model && model_parse(bytes, size, binding, model, too_new, error)) {
        return model;
    }
    /* Any step words its failure as damage, whose cure is to remove the file. */
    if (errno == ENOMEM) {
        (void)FAIL_MEMORY(error);
    }
    model_free(model);
    return NULL;
}

static struct model *load(const char *path, unsigned version, const struct binding *binding,
                          struct error *error) {
    size_t size = 0;
    char *bytes = file_read(path, MODEL_MAX_FILE_BYTES, &size, error);
    if (!bytes && error->result != PHASM_ERROR_FORMAT) {
        return NULL;
    }
    bool too_new = false;
    struct model *model = NULL;
    if (bytes) {
        model = parse(bytes, size, binding, &too_new, error);
    } else {
        error_set(error, PHASM_ERROR_FORMAT, "is over the limit of %d MiB",
                  MODEL_MAX_FILE_BYTES >> 20);
    }
    free(bytes);
    if (model) {
        model->version = version;
    } else {
        explain(path, version, too_new, error);
    }
    return model;
}

struct model *model_load_file(const char *path, const struct binding *binding,
                              struct error *error) {
    return load(path, version_of(file_name(path)), binding, error);
}

struct model *model_load_version(const char *folder, unsigned version,
                                 const struct binding *binding, struct error *error) {
    char *path = text_format(MODEL_PATH, folder, version);
    struct model *model = NULL;
    if (path && access(path, F_OK) != 0 && errno == ENOENT) {
        error_set(error, PHASM_ERROR_FILE,
                  "there is no model %u in %s; `phasm info` lists the versions", version, folder);
    } else if (path || FAIL_MEMORY(error)) {
        model = load(path, version, binding, error);
    }
    if (model && note_exists(folder, note_refuted(version))) {
        model->guard.kept = false;
    }
    free(path);
    return model;
}

struct model *model_load_bytes(char *bytes, size_t size, const struct binding *binding,
                               struct error *error) {
    bool too_new = false;
    struct model *model = parse(bytes, size, binding, &too_new, error);
    if (!model && error->result != PHASM_ERROR_MEMORY) {
        struct error cause = *error;
        error_set(error, cause.result, "%s; %s", cause.text,
                  too_new ? "upgrade phasm"
                  : cause.result == PHASM_ERROR_BINDING
                      ? "take another version, or replace " FOLDER_BINDING " if it is out of date"
                      : "fetch it again, or take another version");
    }
    return model;
}

char *model_read_bytes(const char *folder, unsigned version, size_t *size, struct error *error) {
    char *path = text_format(MODEL_PATH, folder, version);
    char *bytes =
        path || FAIL_MEMORY(error) ? file_read(path, MODEL_MAX_FILE_BYTES, size, error) : NULL;
    free(path);
    return bytes;
}

cJSON *model_parse_report(const struct model *model) {
    struct error unused;
    return model ? json_parse(model->report, strlen(model->report), &unused) : NULL;
}

bool model_was_adapted(const struct model *model) {
    cJSON *report = model_parse_report(model);
    bool adapted = json_is(json_find(json_find(report, "training"), "adapted"), cJSON_True);
    json_free(report);
    return adapted;
}

struct held_out model_held_out(const cJSON *report) {
    const cJSON *promise = json_find(report, "promise");
    double answered = number_in(promise, "answered");
    return (struct held_out){answered / number_in(promise, "rows"),
                             (answered - number_in(promise, "wrong")) / answered};
}

bool model_passes_test(const struct model *model, size_t index, const float *outputs) {
    size_t count = network_outputs(model->network);
    bool passes = true;
    for (size_t i = 0; passes && i < count; i++) {
        float difference = fabsf(outputs[i] - model->test_outputs[index * count + i]);
        passes = islessequal(difference, model->test_margins[index * count + i]);
    }
    return passes;
}

void model_module_release(struct model_module *module) {
    free((char *)module->file.bytes);
    free(module->probes);
    free(module->answers);
    *module = (struct model_module){0};
}

struct model_parts model_parts_of(const struct model *model, const struct binding *binding) {
    return (struct model_parts){
        binding,      model->codec,  model->network,
        model->guard, model->report, model->module.file.bytes ? &model->module : NULL,
        NULL};
}

void model_free(struct model *model) {
    if (!model) {
        return;
    }
    codec_free(model->codec);
    binding_free(model->trained);
    binding_free(model->without_isos);
    model_module_release(&model->module);
    network_free(model->network);
    network_free(model->guard_storage);
    free(model->report);
    free(model->test_inputs);
    free(model->test_outputs);
    free(model->test_margins);
    free(model);
}

/* ---- Saving --------------------------------------------------------------------------------- */

bool model_prepare(const char *folder, uint64_t parameters, struct error *error) {
    if (parameters > MAX_PARAMETERS) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "the network would have %llu parameters, over the limit of %d; use fewer or "
                    "narrower layers",
                    (unsigned long long)parameters, MAX_PARAMETERS);
    }
    char *models = text_format("%s/" FOLDER_MODELS, folder);
    bool ready =
        models ? folder_make(models, error) &&
                     (access(models, W_OK) == 0 || FAIL_WRITE(error, "cannot write to %s", models))
               : FAIL_MEMORY(error);
    free(models);
    return ready;
}

/* A damaged version is never passed over, so a file that would not load must not become one. */
static bool check_loads(char *bytes, size_t size, const struct binding *binding,
                        struct error *error) {
    if (size > MODEL_MAX_FILE_BYTES) {
        return FAIL(error, PHASM_ERROR_FORMAT,
                    "the new model is over the limit of %d MiB; use fewer or narrower layers",
                    MODEL_MAX_FILE_BYTES >> 20);
    }
    bool too_new = false;
    struct model *model = parse(bytes, size, binding, &too_new, error);
    bool loads = model != NULL;
    model_free(model);
    return loads || FAIL_WITHIN(error, "the new model was not saved%s",
                                error->result == PHASM_ERROR_MEMORY ? ": " : ", since it ");
}

static bool holds(const char *folder, unsigned version, struct span wanted) {
    char *path = text_format(MODEL_PATH, folder, version);
    struct stat status;
    bool same = path && stat(path, &status) == 0 && (size_t)status.st_size == wanted.length;
    free(path);
    struct error unused;
    size_t size = 0;
    char *bytes = same ? model_read_bytes(folder, version, &size, &unused) : NULL;
    same = bytes && size == wanted.length && memcmp(bytes, wanted.start, size) == 0;
    free(bytes);
    return same;
}

struct storing {
    const char *folder;
    struct span bytes;
    unsigned last;  /* the number to follow */
    bool only_once; /* give way to another writer of the same bytes */
    bool gave_way;
};

static unsigned claim_next_version(struct storing *storing, const char *models,
                                   const char *temporary, struct error *error) {
    unsigned version = storing->last;
    enum claim claim = CLAIM_TAKEN;
    while (claim == CLAIM_TAKEN && version < SETTINGS_LAST_VERSION) {
        char name[32];
        snprintf(name, sizeof name, "%u" MODEL_ENDING, ++version);
        claim = claim_name(temporary, models, name, error);
        if (claim == CLAIM_TAKEN && storing->only_once &&
            holds(storing->folder, version, storing->bytes)) {
            storing->gave_way = true;
            unlink(temporary);
            return version;
        }
    }
    if (claim == CLAIM_TAKEN) {
        error_set(error, PHASM_ERROR_FILE, "no version can follow %u; renumber the files in %s",
                  version, models);
    }
    if (claim != CLAIM_WON) {
        unlink(temporary);
        return 0;
    }
    notes_clear(storing->folder, version);
    return version;
}

/* Nothing writes there again, and would come upon what a killed training left. */
static void sweep_held_out(const char *folder, unsigned version) {
    char *held_out = shard_folder(folder, SHARD_HELD_OUT, version);
    if (held_out) {
        temporaries_sweep(held_out);
    }
    free(held_out);
}

static unsigned store(struct storing *storing, struct error *error) {
    const char *folder = storing->folder;
    sweep_held_out(folder, storing->last);
    char *models = text_format("%s/" FOLDER_MODELS, folder);
    char *beside = text_format("%s/" FOLDER_MODELS "/", folder);
    char *temporary =
        (models && beside) || FAIL_MEMORY(error)
            ? file_write_temporary(beside, storing->bytes.start, storing->bytes.length, error)
            : NULL;
    unsigned version = temporary ? claim_next_version(storing, models, temporary, error) : 0;
    free(models);
    free(beside);
    free(temporary);
    return version;
}

unsigned model_save(const char *folder, const struct model_parts *parts, struct error *error) {
    size_t size = 0;
    char *bytes =
        model_prepare(folder, parts->network ? network_parameters(parts->network) : 0, error)
            ? model_print(parts, &size, error)
            : NULL;
    struct storing storing = {folder, .bytes = {bytes, size}};
    unsigned version = bytes && check_loads(bytes, size, parts->binding, error) &&
                               model_last_number(folder, &storing.last, error)
                           ? store(&storing, error)
                           : 0;
    free(bytes);
    return version;
}

/* The last number is read first, so a later version is either listed or collided with. */
unsigned model_save_bytes(const char *folder, struct span bytes, bool *is_new,
                          struct error *error) {
    struct storing storing = {folder, bytes, .only_once = true};
    struct model_versions versions;
    *is_new = false;
    if (!model_last_number(folder, &storing.last, error) || !model_list(folder, &versions, error)) {
        return 0;
    }
    unsigned version = 0;
    for (size_t i = versions.count; version == 0 && i-- > 0;) {
        version = holds(folder, versions.numbers[i], bytes) ? versions.numbers[i] : 0;
    }
    free(versions.numbers);
    if (version == 0 && model_prepare(folder, 0, error)) {
        version = store(&storing, error);
        *is_new = !storing.gave_way;
    }
    return version;
}

/* ---- What lies beside a version ------------------------------------------------------------- */

#define SPLIT_FILE ".split"

bool model_has_held_out_rows(const char *folder, unsigned version) {
    char name[32];
    snprintf(name, sizeof name, FOLDER_HELD_OUT "/%u", version);
    return name_exists(folder, name);
}

char *model_split_path(const char *folder, unsigned version) {
    return text_format("%s/" FOLDER_HELD_OUT "/%u/" SPLIT_FILE, folder, version);
}

void model_remove(const char *folder, unsigned version) {
    char name[32];
    snprintf(name, sizeof name, FOLDER_MODELS "/%u" MODEL_ENDING, version);
    name_remove(folder, name);
    sweep_held_out(folder, version);
    char *held_out = shard_folder(folder, SHARD_HELD_OUT, version);
    struct names files;
    struct error unused;
    if (held_out && names_list(held_out, &files, &unused)) {
        for (size_t i = 0; i < files.count; i++) {
            name_remove(held_out, files.items[i]);
        }
        name_remove(held_out, SPLIT_FILE);
        rmdir(held_out);
        names_free(&files);
    }
    free(held_out);
}
