/* Picks the version in use from the stored ones and the choice of `phasm use`. */
#include "store/current.h"

#include "base/log.h"
#include "store/choice.h"

#include <stdlib.h>

static bool has_version(const struct model_versions *versions, unsigned version) {
    for (size_t i = 0; i < versions->count; i++) {
        if (versions->numbers[i] == version) {
            return true;
        }
    }
    return false;
}

/* Leaves those that may be current, with the first to try at the end. A missing chosen version
 * stays among them, so that it is reported. */
static void keep_candidates(struct model_versions *versions, const struct choice *choice) {
    if (choice->model == 0) {
        return;
    }
    size_t count = 0;
    for (size_t i = 0; i < versions->count; i++) {
        if (versions->numbers[i] > choice->newest) {
            versions->numbers[count++] = versions->numbers[i];
        }
    }
    for (size_t i = count; i > 0; i--) {
        versions->numbers[i] = versions->numbers[i - 1];
    }
    versions->numbers[0] = choice->model;
    versions->count = count + 1;
}

/* The latest of the others that kept its promise. The search ends at one that is damaged or does
 * not fit, since whatever came before that is more out of date still. */
static struct model *find_stand_in(const char *folder, const struct model_versions *candidates,
                                   const struct model *failed, const struct binding *binding) {
    struct error unused;
    for (size_t i = candidates->count - 1; i-- > 0;) {
        unsigned version = candidates->numbers[i];
        struct model *model =
            model_load_version(folder, version, binding ? binding : failed->trained, &unused);
        if (!model || (model->guard.kept && binding)) {
            return model;
        }
        bool kept = model->guard.kept;
        model_free(model);
        if (kept) {
            return model_load_version(folder, version, NULL, &unused);
        }
    }
    return NULL;
}

static struct model *load_best(const char *folder, const struct model_versions *candidates,
                               const struct binding *binding, struct current *current,
                               struct error *error) {
    if (candidates->count == 0) {
        error_set(error, PHASM_ERROR_FILE,
                  "there is no model in %s; run with PHASM_CALL_MODE=train first", folder);
        return NULL;
    }
    current->version = candidates->numbers[candidates->count - 1];
    struct model *model = model_load_version(folder, current->version, binding, error);
    struct model *stand_in =
        model && !model->guard.kept ? find_stand_in(folder, candidates, model, binding) : NULL;
    if (!stand_in) {
        return model;
    }
    current->passed_over = model->version;
    current->version = stand_in->version;
    model_free(model);
    return stand_in;
}

struct model *current_load(const char *folder, unsigned pin, const struct binding *binding,
                           struct current *current, struct error *error) {
    if (pin > 0) {
        *current = (struct current){.version = pin, .reason = CURRENT_PINNED};
        return model_load_version(folder, pin, binding, error);
    }
    *current = (struct current){0};
    struct choice choice;
    struct model_versions versions;
    if (!choice_read(folder, &choice, error) || !model_list(folder, &versions, error)) {
        return NULL;
    }
    bool is_missing = choice.model > 0 && !has_version(&versions, choice.model);
    keep_candidates(&versions, &choice);
    struct model *model = load_best(folder, &versions, binding, current, error);
    free(versions.numbers);
    if (choice.model > 0 && current->version == choice.model) {
        current->reason = CURRENT_CHOSEN;
        if (!model && is_missing) {
            error_set(error, PHASM_ERROR_FILE,
                      "model %u, which `phasm use` chose, is gone from %s; choose another",
                      choice.model, folder);
        }
    }
    return model;
}

struct model *model_load_current(const char *folder, const struct binding *binding,
                                 struct error *error) {
    struct current current;
    return current_load(folder, 0, binding, &current, error);
}

void current_warn(const char *surrogate, const struct current *current) {
    if (current->passed_over > 0) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: model %u did not keep its promise, so model %u is used; "
                    "`phasm use %s %u` accepts that",
                    surrogate, current->passed_over, current->version, surrogate, current->version);
    }
}

bool current_choose(const char *folder, unsigned version, const struct binding *binding,
                    struct error *error) {
    struct model *model = model_load_version(folder, version, binding, error);
    struct choice choice = {.model = version};
    bool done = model &&
                (model->guard.kept ||
                 FAIL(error, PHASM_ERROR_TRAINING,
                      "model %u did not keep its promise, and would answer nothing; choose another",
                      version)) &&
                model_last_number(folder, &choice.newest, error) &&
                choice_write(folder, &choice, error);
    model_free(model);
    return done;
}

struct current_stamp current_stamp(const char *folder) {
    struct error reported_at_load;
    struct choice choice;
    unsigned last = 0;
    (void)choice_read(folder, &choice, &reported_at_load);
    (void)model_last_number(folder, &last, &reported_at_load);
    return (struct current_stamp){last, choice.model, choice.newest};
}
