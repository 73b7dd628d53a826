/* Finds a command's function and its surrogate, and frames the reply. */
#include "agent/console/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct action {
    bool (*on_program)(struct session *session);
    bool (*on_surrogate)(struct session *session, phasm_surrogate *surrogate);
} actions[VERB_COUNT + 1] = {
    [VERB_LIST] = {.on_program = show_list},
    [VERB_SELECT] = {.on_program = steer_select},
    [VERB_PAUSE] = {.on_program = steer_pause},
    [VERB_STEP] = {.on_program = steer_step},
    [VERB_PRINT] = {.on_surrogate = examine_print},
    [VERB_RESUME] = {.on_program = steer_resume},
    [VERB_WAIT] = {.on_program = steer_wait},
    [VERB_MODE] = {.on_surrogate = change_mode},
    [VERB_REPLACE] = {.on_program = change_replace},
    [VERB_RANGES] = {.on_surrogate = show_ranges},
    [VERB_COUNTERS] = {.on_surrogate = show_counters},
    [VERB_BOUNDS] = {.on_surrogate = change_terms},
    [VERB_TOLERANCE] = {.on_surrogate = change_terms},
    [VERB_NETWORK] = {.on_surrogate = change_terms},
    [VERB_TRAIN] = {.on_surrogate = change_prepare_training},
    [VERB_USE] = {.on_surrogate = change_model},
    [VERB_ROLLBACK] = {.on_surrogate = change_model_back},
    [VERB_TIME] = {.on_program = examine_time},
};

phasm_surrogate *surrogate_named(phasm_surrogate *first, const char *name) {
    while (first && strcmp(first->binding->name, name) != 0) {
        first = first->next;
    }
    return first;
}

static phasm_surrogate *only_surrogate(struct session *session, phasm_surrogate *first) {
    if (!first) {
        (void)REFUSE("the program has no surrogate yet; `pause` waits for a call of one, and "
                     "`replace` makes one");
    }
    for (const phasm_surrogate *other = first; other; other = other->next) {
        if (strcmp(other->binding->name, first->binding->name) != 0) {
            (void)REFUSE("there are several surrogates; choose one, as in `select %s`",
                         first->binding->name);
            return NULL;
        }
    }
    return first;
}

phasm_surrogate *session_lock_subject(struct session *session) {
    const char *name = session->selected[0]          ? session->selected
                       : gate_state() == GATE_PAUSED ? gate_samples()->surrogate
                                                     : NULL;
    phasm_surrogate *first = session->control->lock();
    phasm_surrogate *subject = name ? surrogate_named(first, name) : only_surrogate(session, first);
    if (name && !subject) {
        (void)REFUSE("the program has freed %s", name);
    }
    if (!subject) {
        session->control->unlock();
    }
    return subject;
}

const phasm_variable *session_variable(struct session *session, const phasm_surrogate *surrogate) {
    const struct binding *terms = surrogate_terms(surrogate);
    for (size_t i = 0; i < terms->variable_count; i++) {
        if (strcmp(terms->variables[i]->name, session->statement.name) == 0) {
            return terms->variables[i];
        }
    }
    (void)REFUSE("%s has no variable \"%.100s\"; `ranges` lists them", terms->name,
                 session->statement.name);
    return NULL;
}

struct model_in_use session_model(struct session *session, phasm_surrogate *surrogate) {
    const struct control *control = session->control;
    const struct own_model *own = &surrogate->binding->own;
    struct model_in_use model = control->model(surrogate);
    if (model.switched_off) {
        (void)REFUSE("audits have switched its model off; `train` another, or `use` it anyway");
    } else if (!model.codec && control->load(surrogate, 0, &session->error)) {
        (void)FAIL_MEMORY(&session->error); /* the one reason for which it could still be missing */
        model = control->model(surrogate);
    } else if (!model.codec && !own->path && !own->functions.run &&
               control->earlier_version(surrogate, UINT_MAX) == 0) {
        (void)REFUSE("it has no model yet; `mode capture` records calls, and `train` makes one");
    }
    return model;
}

static bool act(struct session *session) {
    const struct action *action = &actions[session->statement.verb];
    if (!action->on_surrogate) {
        return !action->on_program || action->on_program(session);
    }
    phasm_surrogate *surrogate = session_lock_subject(session);
    if (!surrogate) {
        return false;
    }
    json_add_string(&session->writer, session->reply, "surrogate", surrogate->binding->name);
    bool done = action->on_surrogate(session, surrogate);
    session->control->unlock();
    return done;
}

static bool read_packet(struct session *session) {
    const char *folder = session->packet.bytes + 1;
    size_t length = session->packet.length - 1;
    size_t folder_bytes = strnlen(folder, length) + 1;
    if (folder_bytes > length || folder_bytes > sizeof session->folder) {
        return REFUSE("the request is damaged");
    }
    memcpy(session->folder, folder, folder_bytes);
    return statement_parse((struct span){folder + folder_bytes, length - folder_bytes},
                           &session->statement, &session->error);
}

static void start_reply(struct session *session, bool done) {
    json_free(session->writer.root);
    session->writer = (struct json_writer){0};
    session->reply = json_add_object(&session->writer, NULL, NULL);
    json_add_bool(&session->writer, session->reply, "ok", done);
}

static void send_reply(struct session *session, bool done) {
    char *message = session->message.length ? text_take(&session->message) : NULL;
    session->message = (struct text){0};
    if (!done) {
        start_reply(session, false);
        json_add_string(&session->writer, session->reply, "error", session->error.text);
    } else if (message) {
        json_add_string(&session->writer, session->reply, "message", message);
    }
    free(message);
    char *text = json_finish(&session->writer, false);
    session->writer = (struct json_writer){0};
    line_send(text ? text : "{\"ok\":false,\"error\":\"the program is out of memory\"}");
    free(text);
}

void session_serve(struct session *session) {
    if (session->packet.bytes[0] != PACKET_COMMAND) {
        return;
    }
    session->has_begun = true;
    session->opens_gate = false;
    gate_attend();
    start_reply(session, true);
    send_reply(session, read_packet(session) && act(session));
    if (session->opens_gate) {
        gate_open();
    }
}

void session_end(struct session *session) {
    if (session->has_begun) {
        gate_open();
    }
    session->has_begun = false;
    session->selected[0] = '\0';
}
