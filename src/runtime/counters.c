/* Adds up the workers' counters, and prints them at the end of a run. */
#include "runtime/counters.h"

#include "base/log.h"
#include "base/text.h"
#include "runtime/host.h"
#include "runtime/process.h"
#include "runtime/worker.h"

#include <math.h>
#include <stdlib.h>

static const char *const reasons[FAULT_END] = {
    [FAULT_NO_MODEL] = "without a model",
    [FAULT_BAD_CALL] = "with the wrong pointers or inside another call",
    [FAULT_BOUNDS] = "outside the bounds",
    [FAULT_RANGE] = "outside the trained range",
    [FAULT_INPUT_NOT_FINITE] = "with an input that is not finite",
    [FAULT_OUTPUT_NOT_FINITE] = "with an answer that is not finite",
    [FAULT_OUTPUT_UNFIT] = "with an answer that does not fit",
    [FAULT_NULL] = "with a null pointer",
    [FAULT_LENGTH] = "with a bad length",
    [FAULT_CATEGORY] = "with an unseen category",
    [FAULT_FIXED] = "with another fixed value",
    [FAULT_UNCERTAIN] = "that the guard was unsure of",
    [FAULT_SWITCHED_OFF] = "after the model was switched off",
    [FAULT_ALIASING] = "with buffers that overlap in an unseen way",
};

static bool ends_a_call(size_t counter) {
    return counter != PHASM_COUNT_OUT_OF_TOLERANCE && counter != PHASM_COUNT_SAMPLES &&
           counter != PHASM_COUNT_SAMPLES_LOST;
}

struct totals counters_add_up(phasm_surrogate *surrogate) {
    WITHOUT_SIGNALS;
    struct totals totals = {.worst_error = 0};
    size_t *of = totals.of;
    size_t lost = surrogate->lost_rows;
    pthread_mutex_lock(&surrogate->lock);
    for (const struct worker *worker = surrogate->workers; worker; worker = worker->next) {
        totals.worst_error = fmax(totals.worst_error, TALLY_LOAD(worker->worst_error));
        for (size_t i = 0; i < FAULT_END; i++) {
            size_t count = atomic_load_explicit(&worker->counts[i], memory_order_relaxed);
            of[i] += count;
            of[PHASM_COUNT_CALLS] += ends_a_call(i) ? count : 0;
            of[PHASM_COUNT_FALLBACKS] += i >= FAULT_FIRST ? count : 0;
        }
    }
    pthread_mutex_unlock(&surrogate->lock);
    lost = lost < of[PHASM_COUNT_CAPTURED] ? lost : of[PHASM_COUNT_CAPTURED];
    of[PHASM_COUNT_CAPTURED] -= lost;
    of[PHASM_COUNT_UNRECORDED] += lost;
    return totals;
}

size_t phasm_count(const phasm_surrogate *surrogate, phasm_counter counter) {
    return surrogate && (unsigned)counter < FAULT_END
               ? counters_add_up((phasm_surrogate *)surrogate).of[counter]
               : 0;
}

static void describe_answers(struct text *line, const struct totals *totals) {
    const size_t *of = totals->of;
    size_t asked = of[PHASM_COUNT_ANSWERED] + of[PHASM_COUNT_AUDITED] + of[PHASM_COUNT_FALLBACKS];
    if (of[PHASM_COUNT_ANSWERED] > 0 || (asked > 0 && of[PHASM_COUNT_AUDITED] == 0)) {
        /* Rounded down, so that 100% means all. */
        size_t tenths = (size_t)(1000.0 * (double)of[PHASM_COUNT_ANSWERED] / (double)asked);
        text_append(line, ", %zu answered by the model (%zu.%zu%%)", of[PHASM_COUNT_ANSWERED],
                    tenths / 10, tenths % 10);
    }
    if (of[PHASM_COUNT_AUDITED] > 0) {
        text_append(line,
                    ", %zu checked against the original (%zu out of tolerance; worst error %.3g "
                    "tolerances)",
                    of[PHASM_COUNT_AUDITED], of[PHASM_COUNT_OUT_OF_TOLERANCE], totals->worst_error);
    }
    const char *lead = "; fallbacks:";
    for (size_t i = FAULT_FIRST; i < FAULT_END; i++) {
        if (of[i] > 0) {
            text_append(line, "%s %zu %s", lead, of[i], reasons[i]);
            lead = ",";
        }
    }
}

void counters_report(phasm_surrogate *surrogate) {
    struct totals totals = counters_add_up(surrogate);
    const size_t *of = totals.of;
    if (of[PHASM_COUNT_CALLS] == 0 &&
        (surrogate->mode == PHASM_MODE_ORIGINAL || process_is_child())) {
        return;
    }
    struct text line = {0};
    text_append(&line, "%zu call%s", of[PHASM_COUNT_CALLS], of[PHASM_COUNT_CALLS] == 1 ? "" : "s");
    if (of[PHASM_COUNT_CAPTURED] > 0) {
        text_append(&line, ", %zu captured in %s", of[PHASM_COUNT_CAPTURED], surrogate->folder);
    }
    if (surrogate->mode == PHASM_MODE_TRAIN && process_is_child()) {
        text_append(&line, " by a forked process, which does not train; run `phasm train`");
    }
    if (of[PHASM_COUNT_THINNED] > 0) {
        text_append(&line, ", %zu thinned out", of[PHASM_COUNT_THINNED]);
    }
    if (of[PHASM_COUNT_UNRECORDED] > 0) {
        text_append(&line, ", %zu that could not be recorded", of[PHASM_COUNT_UNRECORDED]);
    }
    describe_answers(&line, &totals);
    char *text = text_take(&line);
    if (text) {
        log_message(PHASM_LOG_INFO, "%s: %s", surrogate->binding->name, text);
    }
    free(text);
    tallies_report(surrogate);
}
