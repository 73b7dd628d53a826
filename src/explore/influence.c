/* A trial is a random point, and then that point with one variable drawn anew, for each that has
 * not yet changed an output. */
#include "explore/influence.h"

#include "base/log.h"
#include "base/random.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_TRIALS = 24,
    FEWEST_SILENCES = 8, /* to speak of an input without effect */
};

#define CURE                                                                                       \
    "pass the address of the variable that the statement reads, not of a copy or a constant"

struct evidence {
    bool varies;
    bool has_effect;
    unsigned silences; /* it changed, and no output did */
};

struct influence {
    const struct space *space;
    uint64_t random;
    unsigned trials;
    size_t next; /* the variable that the next result is about, plus one; 0 for the point itself */
    bool has_point;
    char *point;
    struct evidence evidence[]; /* by variable */
};

struct influence *influence_new(const struct space *space, uint64_t seed) {
    size_t variables = space->binding->variable_count;
    struct influence *influence = calloc(
        1, sizeof *influence + variables * sizeof(struct evidence) + space->binding->row_bytes);
    if (influence) {
        influence->space = space;
        influence->random = seed;
        influence->point = (char *)(influence->evidence + variables);
        for (size_t i = 0; i < space->axis_count; i++) {
            influence->evidence[space->axes[i].variable->index].varies = true;
        }
    }
    return influence;
}

static bool is_in_doubt(const struct evidence *evidence) {
    return evidence->varies && !evidence->has_effect;
}

/* All variables if `variable` is null. */
static void draw(struct influence *influence, const phasm_variable *variable, char *row) {
    const struct space *space = influence->space;
    for (const struct axis *axis = space->axes; axis < space->axes + space->axis_count; axis++) {
        if (!variable || axis->variable == variable) {
            space_set(axis, random_uniform(&influence->random, 0, 1), row);
        }
    }
}

size_t influence_plan(struct influence *influence, char *rows) {
    const struct binding *binding = influence->space->binding;
    memcpy(rows, influence->space->base, binding->row_bytes);
    draw(influence, NULL, rows);
    size_t count = 1;
    for (size_t i = 0; i < binding->variable_count; i++) {
        if (is_in_doubt(&influence->evidence[i])) {
            char *row = rows + count++ * binding->row_bytes;
            draw(influence, binding->variables[i], memcpy(row, rows, binding->row_bytes));
        }
    }
    influence->next = 0;
    return count > 1 && influence->trials++ < MOST_TRIALS ? count : 0;
}

void influence_take(struct influence *influence, const struct result *result) {
    const struct binding *binding = influence->space->binding;
    if (influence->next == 0) {
        influence->has_point = result->fate == FATE_FINISHED;
        memcpy(influence->point, result->row, binding->row_bytes);
    } else if (influence->has_point && result->fate != FATE_REFUSED &&
               memcmp(influence->point, result->row, binding->input_bytes) != 0) {
        struct evidence *evidence = &influence->evidence[influence->next - 1];
        evidence->has_effect =
            memcmp(influence->point + binding->input_bytes, result->row + binding->input_bytes,
                   binding->value_bytes - binding->input_bytes) != 0;
        evidence->silences += !evidence->has_effect;
    }
    do {
        influence->next++;
    } while (influence->next <= binding->variable_count &&
             !is_in_doubt(&influence->evidence[influence->next - 1]));
}

static bool is_silent(const struct evidence *evidence) {
    return is_in_doubt(evidence) && evidence->silences >= FEWEST_SILENCES;
}

bool influence_judge(const struct influence *influence, struct error *error) {
    const struct binding *binding = influence->space->binding;
    bool all_silent = true;
    for (size_t i = 0; i < binding->variable_count; i++) {
        all_silent &= !influence->evidence[i].varies || is_silent(&influence->evidence[i]);
    }
    for (size_t i = 0; i < binding->variable_count && !all_silent; i++) {
        if (is_silent(&influence->evidence[i])) {
            log_message(
                PHASM_LOG_ERROR,
                "%s: warning: changing \"%s\" changed no output in %u tries; if it should, " CURE,
                binding->name, binding->variables[i]->name, influence->evidence[i].silences);
        }
    }
    return !all_silent ||
           FAIL(error, PHASM_ERROR_BINDING, "changing the inputs changes no output; " CURE);
}
