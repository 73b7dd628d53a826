/* One console's dealings with the program, and the commands that the server carries out for it. */
#ifndef PHASM_AGENT_CONSOLE_SESSION_H
#define PHASM_AGENT_CONSOLE_SESSION_H

#include "agent/console/gate.h"
#include "agent/console/line.h"
#include "base/json.h"

#define REFUSE(...) FAIL(&session->error, PHASM_ERROR_ARGUMENT, __VA_ARGS__)

struct session {
    const struct control *control;
    bool has_begun; /* a console that only heard the greeting has changed nothing */
    char selected[BINDING_MAX_NAME + 1];
    struct packet packet;

    /* Of the command under way. */
    struct statement statement;
    char folder[PATH_MAX]; /* the console's own */
    struct json_writer writer;
    cJSON *reply;
    struct text message;
    struct error error;
    bool opens_gate; /* once the reply is sent, since the program may then end at once */
};

/* Carries out the command in the session's packet, and replies. */
void session_serve(struct session *session);

/* The console is gone. */
void session_end(struct session *session);

/* The surrogate that a command is about, with the process's lock held. Null on failure, without. */
phasm_surrogate *session_lock_subject(struct session *session);

/* The first of that name from `first` on, or null. A program may make several of one binding. */
phasm_surrogate *surrogate_named(phasm_surrogate *first, const char *name);

/* The statement's variable, among the surrogate's terms. Null on failure. */
const phasm_variable *session_variable(struct session *session, const phasm_surrogate *surrogate);

/* The model in force, or else the current one, which is then put in force. If its codec is null,
 * the session's error says why. */
struct model_in_use session_model(struct session *session, phasm_surrogate *surrogate);

/* Adds a line to the reply's message. */
#define SAY(session, ...)                                                                          \
    (text_append(&(session)->message, "%s", (session)->message.length ? "\n" : ""),                \
     text_append(&(session)->message, __VA_ARGS__))

/* Gives the gate an order, unless it is null, and waits until that is carried out. The caller holds
 * no lock. */
bool steer_await(struct session *session, const struct order *order);

/* That of a phasm_counter, as replies spell it. */
const char *show_counter_name(int counter);

/* Commands that take the locks they need. */
bool show_list(struct session *session);
bool steer_select(struct session *session);
bool steer_pause(struct session *session);
bool steer_step(struct session *session);
bool steer_resume(struct session *session);
bool steer_wait(struct session *session);
bool change_replace(struct session *session);
bool examine_time(struct session *session);

/* Commands about one surrogate, under the process's lock. */
bool examine_print(struct session *session, phasm_surrogate *surrogate);
bool show_ranges(struct session *session, phasm_surrogate *surrogate);
bool show_counters(struct session *session, phasm_surrogate *surrogate);
bool change_mode(struct session *session, phasm_surrogate *surrogate);
bool change_terms(struct session *session, phasm_surrogate *surrogate);
bool change_model(struct session *session, phasm_surrogate *surrogate);
bool change_model_back(struct session *session, phasm_surrogate *surrogate);
bool change_prepare_training(struct session *session, phasm_surrogate *surrogate);

#endif
