/* The commands that list surrogates, ranges and counters. */
#include "agent/console/session.h"

#include "base/modes.h"

#include <math.h>
#include <stdlib.h>

static const char *const counter_names[FAULT_END] = {
    [PHASM_COUNT_CALLS] = "calls",
    [PHASM_COUNT_ANSWERED] = "answered",
    [PHASM_COUNT_FALLBACKS] = "fallbacks",
    [PHASM_COUNT_CAPTURED] = "captured",
    [PHASM_COUNT_THINNED] = "thinned",
    [PHASM_COUNT_UNRECORDED] = "unrecorded",
    [PHASM_COUNT_AUDITED] = "audited",
    [PHASM_COUNT_OUT_OF_TOLERANCE] = "out_of_tolerance",
    [PHASM_COUNT_OBSERVED] = "observed",
    [PHASM_COUNT_SAMPLES] = "samples",
    [PHASM_COUNT_SAMPLES_LOST] = "samples_lost",
    [FAULT_NO_MODEL] = "fallback_no_model",
    [FAULT_BAD_CALL] = "fallback_bad_call",
    [FAULT_BOUNDS] = "fallback_bounds",
    [FAULT_RANGE] = "fallback_range",
    [FAULT_INPUT_NOT_FINITE] = "fallback_input_not_finite",
    [FAULT_OUTPUT_NOT_FINITE] = "fallback_output_not_finite",
    [FAULT_OUTPUT_UNFIT] = "fallback_output_unfit",
    [FAULT_NULL] = "fallback_null",
    [FAULT_LENGTH] = "fallback_length",
    [FAULT_CATEGORY] = "fallback_category",
    [FAULT_FIXED] = "fallback_fixed",
    [FAULT_ALIASING] = "fallback_aliasing",
    [FAULT_UNCERTAIN] = "fallback_uncertain",
    [FAULT_SWITCHED_OFF] = "fallback_switched_off",
};

const char *show_counter_name(int counter) {
    return counter_names[counter];
}

static void add_surrogate(struct session *session, cJSON *rows, phasm_surrogate *surrogate) {
    struct json_writer *writer = &session->writer;
    struct totals totals = session->control->counters(surrogate);
    struct model_in_use model = session->control->model(surrogate);
    cJSON *row = json_add_object(writer, rows, NULL);
    json_add_string(writer, row, "surrogate", surrogate->binding->name);
    json_add_string(writer, row, "mode", mode_name(surrogate->mode));
    for (int i = PHASM_COUNT_CALLS; i <= PHASM_COUNT_CAPTURED; i++) {
        json_add_integer(writer, row, counter_names[i], (int64_t)totals.of[i]);
    }
    if (model.codec) {
        json_add_integer(writer, row, "model", model.version);
    }
    if (model.switched_off) {
        SAY(session, "audits have switched off the model of %s", surrogate->binding->name);
    }
}

bool show_list(struct session *session) {
    cJSON *rows = json_add_array(&session->writer, session->reply, "surrogates");
    phasm_surrogate *first = session->control->lock();
    for (phasm_surrogate *surrogate = first; surrogate; surrogate = surrogate->next) {
        add_surrogate(session, rows, surrogate);
    }
    session->control->unlock();
    bool is_paused = gate_state() == GATE_PAUSED;
    json_add_bool(&session->writer, session->reply, "paused", is_paused);
    if (is_paused) {
        SAY(session, "paused at a call of %s", gate_samples()->surrogate);
    } else if (!first) {
        SAY(session, "the program has no surrogate yet");
    }
    return true;
}

bool show_counters(struct session *session, phasm_surrogate *surrogate) {
    struct json_writer *writer = &session->writer;
    struct totals totals = session->control->counters(surrogate);
    cJSON *counters = json_add_object(writer, session->reply, "counters");
    for (size_t i = 0; i < FAULT_END; i++) {
        if (counter_names[i]) {
            json_add_integer(writer, counters, counter_names[i], (int64_t)totals.of[i]);
        }
    }
    if (totals.of[PHASM_COUNT_AUDITED] > 0) {
        json_add_number(writer, session->reply, "worst_error", totals.worst_error);
        SAY(session, "the worst audited error was %.3g tolerances", totals.worst_error);
    } else if (surrogate->mode == PHASM_MODE_ORIGINAL) {
        SAY(session, "calls in original mode are not counted");
    }
    return true;
}

/* Nothing for an empty range. */
static void add_pair(struct json_writer *writer, cJSON *row, const char *key, double low,
                     double high) {
    if (low <= high) {
        cJSON *pair = json_add_array(writer, row, key);
        json_add_number(writer, pair, NULL, low);
        json_add_number(writer, pair, NULL, high);
    }
}

struct sources {
    const struct summary_range *seen; /* these two may be null */
    const struct codec *codec;
};

static void add_range(struct session *session, cJSON *rows, const struct sources *sources,
                      const phasm_variable *variable, enum side side) {
    struct json_writer *writer = &session->writer;
    cJSON *row = json_add_object(writer, rows, NULL);
    json_add_string(writer, row, "variable", variable->name);
    json_add_string(writer, row, "side", side == SIDE_IN ? "in" : "out");
    if (sources->seen) {
        const struct summary_range *seen = &sources->seen[variable->index * SIDE_COUNT + side];
        add_pair(writer, row, "seen", seen->low, seen->high);
    }
    if (sources->codec) {
        double low = 0;
        double high = 0;
        session->control->codec_range(sources->codec, variable, side, &low, &high);
        add_pair(writer, row, "trained", low, high);
    }
    if (isfinite(variable->low) || isfinite(variable->high)) {
        add_pair(writer, row, "bounds", variable->low, variable->high);
    }
    if (side == SIDE_OUT && variable->has_tolerance) {
        json_add_number(writer, row, "absolute", variable->absolute);
        json_add_number(writer, row, "relative", variable->relative);
    }
}

bool show_ranges(struct session *session, phasm_surrogate *surrogate) {
    const struct binding *terms = surrogate_terms(surrogate);
    struct summary summary = session->control->summary(surrogate);
    struct sources sources = {summary.ranges, session->control->model(surrogate).codec};
    cJSON *rows = json_add_array(&session->writer, session->reply, "ranges");
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < terms->variable_count; i++) {
            if (variable_has(terms->variables[i], side)) {
                add_range(session, rows, &sources, terms->variables[i], side);
            }
        }
    }
    if (!summary.ranges) {
        SAY(session, "`mode summary` gathers the ranges that the program's calls have");
    }
    free(summary.ranges);
    return true;
}
