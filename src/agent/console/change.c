/* The commands that change a surrogate's mode, terms and model, or make a new one. */
#include "agent/console/session.h"

#include "agent/replace.h"
#include "base/modes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static phasm_surrogate *namesake_after(const phasm_surrogate *surrogate) {
    return surrogate_named(surrogate->next, surrogate->binding->name);
}

/* A call that found no model would report it, and under PHASM_STRICT end the program. */
bool change_mode(struct session *session, phasm_surrogate *surrogate) {
    const char *name = surrogate->binding->name;
    phasm_mode mode = session->statement.mode;
    bool needs_model = mode == PHASM_MODE_INFER || mode == PHASM_MODE_VALIDATE;
    for (phasm_surrogate *each = surrogate; needs_model && each; each = namesake_after(each)) {
        if (!session_model(session, each).codec) {
            return FAIL_WITHIN(&session->error, "%s stays in %s mode: ", name,
                               mode_name(each->mode));
        }
    }
    for (phasm_surrogate *each = surrogate; each; each = namesake_after(each)) {
        session->control->set_mode(each, mode);
    }
    json_add_string(&session->writer, session->reply, "mode", mode_name(mode));
    SAY(session, "%s is in %s mode", name, mode_name(mode));
    return true;
}

static bool read_amendment(struct session *session, const phasm_surrogate *surrogate,
                           struct amendment *amendment) {
    const struct statement *statement = &session->statement;
    *amendment =
        (struct amendment){AMEND_NETWORK, 0, {statement->numbers[0], statement->numbers[1]}};
    if (statement->verb == VERB_NETWORK) {
        return true;
    }
    const phasm_variable *variable = session_variable(session, surrogate);
    if (!variable) {
        return false;
    }
    amendment->kind = statement->verb == VERB_BOUNDS ? AMEND_BOUNDS : AMEND_TOLERANCE;
    amendment->variable = variable->index;
    return amendment->kind == AMEND_BOUNDS || variable_has(variable, SIDE_OUT) ||
           REFUSE("\"%s\" is no output, so takes no tolerance", variable->name);
}

static void tell_of_amendment(struct session *session, const struct amendment *amendment) {
    const char *name = session->statement.name;
    const double *values = amendment->values;
    if (amendment->kind == AMEND_BOUNDS) {
        SAY(session, "%s is bounded from %g to %g", name, values[0], values[1]);
    } else if (amendment->kind == AMEND_TOLERANCE) {
        SAY(session, "%s may be off by %g plus %g of its value", name, values[0], values[1]);
    } else if (values[1] > 0) {
        SAY(session, "the next network has %g hidden layers of %g", values[0], values[1]);
    } else {
        SAY(session, "training chooses the size of the next network");
    }
}

bool change_terms(struct session *session, phasm_surrogate *surrogate) {
    struct amendment amendment;
    if (!read_amendment(session, surrogate, &amendment)) {
        return false;
    }
    bool has_lost_model = false;
    for (phasm_surrogate *each = surrogate; each; each = namesake_after(each)) {
        enum amended outcome = session->control->amend(each, &amendment, &session->error);
        if (outcome == AMENDMENT_REFUSED) {
            return false;
        }
        has_lost_model |= outcome == AMENDED_WITHOUT_MODEL;
    }
    tell_of_amendment(session, &amendment);
    json_add_bool(&session->writer, session->reply, "model_withdrawn", has_lost_model);
    if (has_lost_model) {
        SAY(session, "the original answers until you `train`: %s", session->error.text);
    }
    return true;
}

static bool swap_in(struct session *session, phasm_surrogate *surrogate, unsigned version) {
    const char *name = surrogate->binding->name;
    for (phasm_surrogate *each = surrogate; each; each = namesake_after(each)) {
        if (!session->control->load(each, version, &session->error)) {
            return FAIL_WITHIN(&session->error, "%s: ", name);
        }
    }
    struct model_in_use model = session->control->model(surrogate);
    phasm_mode mode = surrogate->mode;
    json_add_integer(&session->writer, session->reply, "model", model.version);
    SAY(session, "%s has %s%s", name, model.name ? model.name : "a model",
        mode == PHASM_MODE_INFER || mode == PHASM_MODE_ADAPT ? ", which answers from here on"
                                                             : "; `mode infer` lets it answer");
    return true;
}

bool change_model(struct session *session, phasm_surrogate *surrogate) {
    return swap_in(session, surrogate, (unsigned)session->statement.count);
}

bool change_model_back(struct session *session, phasm_surrogate *surrogate) {
    const struct control *control = session->control;
    const char *name = surrogate->binding->name;
    unsigned in_force = control->model(surrogate).version;
    if (in_force == 0) {
        return REFUSE("%s has loaded no stored model; `use VERSION` swaps one in", name);
    }
    for (unsigned version = control->earlier_version(surrogate, in_force); version > 0;
         version = control->earlier_version(surrogate, version)) {
        if (swap_in(session, surrogate, version)) {
            return true;
        }
    }
    return REFUSE("%s has no model before %u that is fit to answer; `mode original` does without",
                  name, in_force);
}

static void add_training_settings(struct session *session) {
    struct settings settings = session->control->settings();
    struct json_writer *writer = &session->writer;
    cJSON *values = json_add_object(writer, session->reply, "settings");
    const struct {
        const char *name;
        double value;
    } numbers[] = {
        {"PHASM_TRAIN_SECONDS", settings.train_seconds},
        {"PHASM_TRAIN_STEPS", (double)settings.train_steps},
        {"PHASM_TRAIN_MEMORY", (double)settings.train_memory},
        {"PHASM_SEED", (double)settings.seed},
        {"PHASM_TOLERANCE", settings.tolerance},
        {"PHASM_PROMISE", settings.promise},
        {"PHASM_THREADS", settings.threads},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        json_add_string(writer, values, numbers[i].name, number_text(numbers[i].value).digits);
    }
    json_add_string(writer, values, "PHASM_DEVICE", settings.device);
    if (settings.plugin_path) {
        json_add_string(writer, values, "PHASM_PLUGIN_PATH", settings.plugin_path);
    }
}

/* The console trains, so that the program has no child. */
bool change_prepare_training(struct session *session, phasm_surrogate *surrogate) {
    bool flushed = session->control->flush(surrogate, &session->error);
    for (phasm_surrogate *each = surrogate; flushed && (each = namesake_after(each));) {
        flushed = session->control->flush(each, &session->error);
    }
    if (!flushed) {
        return false;
    }
    struct summary summary = session->control->summary(surrogate);
    free(summary.ranges);
    json_add_string(&session->writer, session->reply, "directory", surrogate->root);
    json_add_number(&session->writer, session->reply, "original_seconds",
                    summary_seconds_per_call(&summary));
    add_training_settings(session);
    return true;
}

/* False when out of memory. */
static bool resolve(const char *folder, const char *path, char **absolute) {
    *absolute =
        path ? text_format("%s%s%s", *path == '/' ? "" : folder, *path == '/' ? "" : "/", path)
             : NULL;
    return !path || *absolute;
}

static void select_latest(struct session *session) {
    const phasm_surrogate *latest = session->control->lock();
    while (latest && latest->next) {
        latest = latest->next;
    }
    if (latest) {
        snprintf(session->selected, sizeof session->selected, "%s", latest->binding->name);
        json_add_string(&session->writer, session->reply, "surrogate", session->selected);
        SAY(session, "%s is replaced and selected, in %s mode", session->selected,
            mode_name(latest->mode));
    }
    session->control->unlock();
}

bool change_replace(struct session *session) {
    const struct statement *statement = &session->statement;
    char *binding = NULL;
    char *header = NULL;
    char *notes = NULL;
    bool replaced = ((resolve(session->folder, statement->binding, &binding) &&
                      resolve(session->folder, statement->header, &header)) ||
                     FAIL_MEMORY(&session->error)) &&
                    replace_further(&(struct replace_wish){statement->name, binding, header},
                                    &notes, &session->error);
    if (notes) {
        struct span lines = span_trimmed(notes, strlen(notes));
        SAY(session, "%.*s", (int)lines.length, lines.start);
    }
    if (replaced) {
        select_latest(session);
    }
    free(notes);
    free(header);
    free(binding);
    return replaced;
}
