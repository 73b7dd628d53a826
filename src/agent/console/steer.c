/* The commands that pause the program, and let it go on. */
#include "agent/console/session.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    /* The program's threads do not wake the server, which would take a descriptor of theirs. */
    LOOK_MILLISECONDS = 2
};

static const char *selection(const struct session *session) {
    return session->selected[0] ? session->selected : NULL;
}

bool steer_select(struct session *session) {
    const char *name = session->statement.name;
    phasm_surrogate *first = session->control->lock();
    bool is_there = !name || surrogate_named(first, name);
    session->control->unlock();
    if (!is_there) {
        return REFUSE("there is no surrogate \"%.100s\"; `list` shows those that the program has "
                      "made so far",
                      name);
    }
    snprintf(session->selected, sizeof session->selected, "%s", name ? name : "");
    return true;
}

/* Their calls go to the exploration, and never come to the gate. */
static bool all_explore(struct session *session, const char *name) {
    phasm_surrogate *first = session->control->lock();
    first = name ? surrogate_named(first, name) : first;
    bool explore = first != NULL;
    for (; first; first = name ? surrogate_named(first->next, name) : first->next) {
        explore &= first->mode == PHASM_MODE_EXPLORE;
    }
    session->control->unlock();
    return explore;
}

bool steer_await(struct session *session, const struct order *order) {
    if (order && all_explore(session, order->surrogate)) {
        return REFUSE("calls in explore mode cannot be watched; change the mode first");
    }
    if (order) {
        gate_order(order);
    }
    enum news news = NEWS_NONE;
    while (gate_state() == GATE_WAITING && news == NEWS_NONE) {
        news = line_listen(LOOK_MILLISECONDS, &session->packet);
    }
    enum gate_state state = gate_state();
    if (state != GATE_PAUSED) {
        gate_open();
    }
    if (news == NEWS_HANG_UP) {
        session_end(session);
    }
    /* A program that ends opens the gate too, as if the calls had gone by. */
    return line_is_shut()          ? REFUSE("the program has ended, or closed its console")
           : state == GATE_WAITING ? REFUSE("stopped waiting; the program is running")
           : state == GATE_FAILED  ? FAIL_MEMORY(&session->error)
                                   : news != NEWS_HANG_UP || REFUSE("the console is gone");
}

static bool tell_of_pause(struct session *session) {
    const struct samples *samples = gate_samples();
    json_add_string(&session->writer, session->reply, "surrogate", samples->surrogate);
    json_add_integer(&session->writer, session->reply, "thread", samples->thread);
    SAY(session, "paused at a call of %s, in thread %d", samples->surrogate, samples->thread);
    return true;
}

bool steer_pause(struct session *session) {
    const char *name = selection(session);
    if (gate_state() == GATE_WAITING && !steer_await(session, NULL)) { /* for PHASM_CONSOLE=pause */
        return false;
    }
    bool is_there =
        gate_state() == GATE_PAUSED && (!name || strcmp(name, gate_samples()->surrogate) == 0);
    return is_there ? tell_of_pause(session) : steer_step(session);
}

bool steer_step(struct session *session) {
    uint64_t calls = session->statement.count ? session->statement.count : 1;
    struct order order = {selection(session), .passed = calls - 1, .sampled = 1, .pauses = true};
    return steer_await(session, &order) && tell_of_pause(session);
}

bool steer_resume(struct session *session) {
    session->opens_gate = true;
    SAY(session, "the program is running");
    return true;
}

bool steer_wait(struct session *session) {
    uint64_t calls = session->statement.count;
    if (!steer_await(session, &(struct order){selection(session), .passed = calls})) {
        return false;
    }
    SAY(session, "%" PRIu64 " call%s went by", calls, calls == 1 ? "" : "s");
    return true;
}
