/* The commands that set the model beside the original, on calls that the program has made. */
#include "agent/console/session.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MODEL_TIMING_SECONDS 0.02
/* The time of a watched call includes a reading of the clock, and the stub's keeping of registers.
 */
#define TELLING_SECONDS 1e-6

enum {
    ELEMENTS_SHOWN = 12,
    ELEMENTS_SHOWN_BY_NAME = 10000,
    USUAL_TIMED_CALLS = 100,
    MOST_SAMPLE_BYTES = 256 << 20,
    FEWEST_ROUNDS = 3,
    ANSWERS_PER_ROUND = 100, /* at least, so that the clock's own cost is small */
};

/* Three digits say all that there is to say of an error or a time. */
static double rounded(double value) {
    char *text = text_format("%.3g", value);
    if (text) {
        number_parse(text, &value);
    }
    free(text);
    return value;
}

struct comparison {
    struct session *session;
    cJSON *rows;
    const char *truth;
    const char *answer; /* null if the model gave none */
    const struct codec *codec;
};

struct place {
    const phasm_variable *variable;
    enum side side;
    size_t element;
    size_t part;
};

/* Such as x, x[2][0] or z.im, for the caller to free. */
static char *name_of(const struct place *place) {
    const phasm_variable *variable = place->variable;
    struct text name = {0};
    text_append(&name, "%s", variable->name);
    size_t inner = variable->count;
    for (size_t axis = 0; axis < variable->rank; axis++) {
        inner /= variable->shape[axis];
        text_append(&name, "[%zu]", place->element / inner % variable->shape[axis]);
    }
    if (type_parts(variable->type) > 1) {
        text_append(&name, place->part ? ".im" : ".re");
    }
    return text_take(&name);
}

static void add_value(struct session *session, cJSON *object, const char *key, const char *row,
                      const struct place *place) {
    const struct control *control = session->control;
    const phasm_variable *variable = place->variable;
    if (!type_is_integer(variable->type)) {
        json_add_number(
            &session->writer, object, key,
            control->row_value(row, variable, place->side, place->element, place->part));
        return;
    }
    /* A double would round the larger ones. */
    size_t offset =
        variable->offset[place->side] + place->element * control->type_size(variable->type);
    int64_t value = control->type_load_integer(variable->type, row + offset);
    if (variable->type == PHASM_UINT64 && value < 0) {
        char digits[sizeof "18446744073709551615"];
        snprintf(digits, sizeof digits, "%" PRIu64, (uint64_t)value);
        json_add_string(&session->writer, object, key, digits);
    } else {
        json_add_integer(&session->writer, object, key, value);
    }
}

static void add_place(const struct comparison *comparison, const struct place *place) {
    struct session *session = comparison->session;
    const struct control *control = session->control;
    struct json_writer *writer = &session->writer;
    const phasm_variable *variable = place->variable;
    cJSON *object = json_add_object(writer, comparison->rows, NULL);
    char *name = name_of(place);
    json_add_string(writer, object, "variable", name ? name : variable->name);
    free(name);
    json_add_string(writer, object, "side", place->side == SIDE_IN ? "in" : "out");
    add_value(session, object, "original", comparison->truth, place);
    if (place->side == SIDE_IN || !comparison->answer ||
        !control->row_has(comparison->answer, variable, SIDE_OUT, place->element)) {
        return;
    }
    add_value(session, object, "model", comparison->answer, place);
    double truth =
        control->row_value(comparison->truth, variable, SIDE_OUT, place->element, place->part);
    double error = control->codec_difference(variable, place->element, place->part,
                                             comparison->truth, comparison->answer);
    double tolerance =
        control->codec_tolerance(comparison->codec, variable, place->element, place->part, truth);
    json_add_number(writer, object, "error", rounded(error));
    json_add_number(writer, object, "tolerances",
                    fabs(error) > 0 ? rounded(fabs(error) / tolerance) : 0);
}

static void add_variable(const struct comparison *comparison, const phasm_variable *variable,
                         enum side side) {
    struct session *session = comparison->session;
    size_t most = session->statement.name ? ELEMENTS_SHOWN_BY_NAME : ELEMENTS_SHOWN;
    size_t present = 0;
    for (size_t element = 0; element < variable->count; element++) {
        bool is_shown = session->control->row_has(comparison->truth, variable, side, element) &&
                        present++ < most;
        for (size_t part = 0; is_shown && part < type_parts(variable->type); part++) {
            add_place(comparison, &(struct place){variable, side, element, part});
        }
    }
    if (present > most && session->statement.name) {
        SAY(session, "these are the first %zu of %zu elements", most, present);
    } else if (present > most) {
        SAY(session, "%s has %zu elements; `print %s` shows more", variable->name, present,
            variable->name);
    }
}

/* Has the model answer the comparison's call, and says what it would make of it. */
static void consult(struct comparison *comparison, phasm_surrogate *surrogate, char *answer) {
    struct session *session = comparison->session;
    struct model_in_use model = session_model(session, surrogate);
    if (!model.codec) {
        SAY(session, "only the original answers %s: %s", surrogate->binding->name,
            session->error.text);
        return;
    }
    double score = 0;
    enum fault fault = session->control->answer(surrogate, comparison->truth, answer, &score);
    comparison->codec = model.codec;
    comparison->answer = !fault || fault == FAULT_UNCERTAIN ? answer : NULL;
    json_add_integer(&session->writer, session->reply, "model", model.version);
    json_add_bool(&session->writer, session->reply, "answers", !fault);
    if (fault) {
        json_add_string(&session->writer, session->reply, "reason", show_counter_name((int)fault));
        SAY(session, "%s would leave this call to the original: %s", model.name,
            show_counter_name((int)fault));
    } else {
        SAY(session, "%s would answer this call", model.name);
    }
    if (comparison->answer) {
        json_add_number(&session->writer, session->reply, "score", rounded(score));
        text_append(&session->message, "; its guard's score is %.3g, and the limit 1", score);
    }
}

static bool check_samples(struct session *session, const phasm_surrogate *surrogate) {
    const struct samples *samples = gate_samples();
    return (strcmp(samples->surrogate, surrogate->binding->name) == 0 &&
            samples->fingerprint == surrogate->binding->fingerprint) ||
           REFUSE("the last call was not of %s; `pause` goes on to one that is",
                  surrogate->binding->name);
}

bool examine_print(struct session *session, phasm_surrogate *surrogate) {
    const struct binding *terms = surrogate_terms(surrogate);
    const phasm_variable *only = NULL;
    if (gate_state() != GATE_PAUSED) {
        return REFUSE("the program is running; `pause` stops it at the next call");
    }
    if (!check_samples(session, surrogate) ||
        (session->statement.name && !(only = session_variable(session, surrogate)))) {
        return false;
    }
    char *answer = malloc(terms->row_bytes);
    if (!answer) {
        return FAIL_MEMORY(&session->error);
    }
    const struct samples *samples = gate_samples();
    struct comparison comparison = {
        session, json_add_array(&session->writer, session->reply, "values"),
        .truth = samples->rows + (samples->count - 1) * samples->row_bytes};
    bool has_outputs = !row_is_unfinished(terms, comparison.truth);
    if (has_outputs) {
        consult(&comparison, surrogate, answer);
    } else {
        SAY(session, "the outputs cannot be read: the call left a bad length or moved a pointer");
    }
    for (enum side side = 0; side < (has_outputs ? SIDE_COUNT : SIDE_OUT); side++) {
        for (size_t i = 0; i < terms->variable_count; i++) {
            const phasm_variable *variable = terms->variables[i];
            if (variable_has(variable, side) && (!only || variable == only)) {
                add_variable(&comparison, variable, side);
            }
        }
    }
    free(answer);
    return true;
}

/* ---- Timing --------------------------------------------------------------------------------- */

struct trial {
    size_t answered;
    size_t out_of_tolerance;
    double worst_error;
    double original_seconds; /* of all the calls, as are the next two */
    double fallback_seconds;
    double model_seconds;
};

static void judge(const struct control *control, phasm_surrogate *surrogate,
                  const struct codec *codec, char *answer, struct trial *trial) {
    const struct samples *samples = gate_samples();
    for (size_t i = 0; i < samples->count; i++) {
        const char *row = samples->rows + i * samples->row_bytes;
        double seconds = 1e-9 * (double)samples->nanoseconds[i];
        double score = 0;
        trial->original_seconds += seconds;
        if (control->answer(surrogate, row, answer, &score)) {
            trial->fallback_seconds += seconds;
        } else {
            double error = control->codec_error(codec, row, answer, NULL);
            trial->answered++;
            trial->out_of_tolerance += error > 1;
            trial->worst_error = fmax(trial->worst_error, error);
        }
    }
}

/* The best round, since this thread competes with the program's. */
static double time_model(const struct control *control, phasm_surrogate *surrogate, char *answer) {
    const struct samples *samples = gate_samples();
    size_t repeats = (ANSWERS_PER_ROUND + samples->count - 1) / samples->count;
    double best = HUGE_VAL;
    double end = clock_seconds() + MODEL_TIMING_SECONDS;
    for (int round = 0; round < FEWEST_ROUNDS || clock_seconds() < end; round++) {
        double start = clock_seconds();
        for (size_t i = 0; i < repeats * samples->count; i++) {
            double score = 0;
            control->answer(surrogate, samples->rows + i % samples->count * samples->row_bytes,
                            answer, &score);
        }
        best = fmin(best, clock_seconds() - start);
    }
    return best / (double)repeats;
}

static void say_time(struct session *session, const char *whose, double seconds) {
    static const char *const units[] = {"s", "ms", "µs", "ns"};
    size_t unit = 0;
    for (seconds = rounded(seconds); seconds < 1 && unit + 1 < COUNT_OF(units); unit++) {
        seconds *= 1000;
    }
    SAY(session, "%s takes %g %s a call", whose, seconds, units[unit]);
}

static void report_trial(struct session *session, const struct model_in_use *model,
                         const struct trial *trial) {
    struct json_writer *writer = &session->writer;
    size_t calls = gate_samples()->count;
    double original = trial->original_seconds / (double)calls;
    double speedup = trial->original_seconds / (trial->model_seconds + trial->fallback_seconds);
    json_add_string(writer, session->reply, "surrogate", gate_samples()->surrogate);
    json_add_integer(writer, session->reply, "model", model->version);
    json_add_integer(writer, session->reply, "calls", (int64_t)calls);
    json_add_integer(writer, session->reply, "answered", (int64_t)trial->answered);
    json_add_integer(writer, session->reply, "out_of_tolerance", (int64_t)trial->out_of_tolerance);
    json_add_number(writer, session->reply, "worst_error", trial->worst_error);
    json_add_number(writer, session->reply, "original_seconds", original);
    json_add_number(writer, session->reply, "model_seconds", trial->model_seconds / (double)calls);
    json_add_number(writer, session->reply, "speedup", speedup);
    say_time(session, "the original", original);
    say_time(session, model->name, trial->model_seconds / (double)calls);
    SAY(session,
        "it would answer %zu of these %zu calls (%zu out of tolerance; worst error %.3g "
        "tolerances)",
        trial->answered, calls, trial->out_of_tolerance, trial->worst_error);
    SAY(session, "with the original for the rest, they would be %g times as fast",
        rounded(speedup));
    if (original < TELLING_SECONDS) {
        SAY(session,
            "watching slows so quick an original, which flatters the model; time whole runs");
    }
}

static bool compare_times(struct session *session, phasm_surrogate *surrogate) {
    struct model_in_use model = session_model(session, surrogate);
    char *answer = model.codec ? malloc(surrogate->binding->row_bytes) : NULL;
    if (!answer) {
        return model.codec && FAIL_MEMORY(&session->error);
    }
    struct trial trial = {0};
    judge(session->control, surrogate, model.codec, answer, &trial);
    trial.model_seconds = time_model(session->control, surrogate, answer);
    free(answer);
    report_trial(session, &model, &trial);
    return true;
}

bool examine_time(struct session *session) {
    phasm_surrogate *surrogate = session_lock_subject(session);
    if (!surrogate) {
        return false;
    }
    char name[BINDING_MAX_NAME + 1];
    snprintf(name, sizeof name, "%s", surrogate->binding->name);
    size_t most = MOST_SAMPLE_BYTES / surrogate->binding->row_bytes;
    bool has_model = session_model(session, surrogate).codec != NULL;
    session->control->unlock();
    size_t calls = session->statement.count ? session->statement.count : USUAL_TIMED_CALLS;
    struct order order = {name, .sampled = calls < most ? calls : most,
                          .pauses = gate_state() != GATE_OPEN};
    if (!has_model) {
        return FAIL_WITHIN(&session->error, "%s: ", name);
    }
    if (!steer_await(session, &order)) {
        return false;
    }
    surrogate = surrogate_named(session->control->lock(), name);
    bool compared = (surrogate || REFUSE("the program has freed %s", name)) &&
                    check_samples(session, surrogate) && compare_times(session, surrogate);
    session->control->unlock();
    return compared;
}
