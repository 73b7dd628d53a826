/* It looks only at calls that the program repeated itself, since a further call of the original
 * could change the program's results. */
#include "agent/supervisor/repeats.h"

#include "base/log.h"
#include "base/text.h"
#include "store/captures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of rows; more are sampled. These take about a second to sort. */
#define MEMORY_LIMIT ((size_t)64 << 20)

struct findings {
    size_t repeats;
    size_t conflicts;
    /* The pair of outputs that differ by the largest share. */
    const phasm_variable *variable;
    double share;
    double values[2];
};

/* Calls whose buffers overlapped in different ways are different calls. */
static int compare_inputs(const void *one, const void *other, void *context) {
    const struct binding *binding = context;
    int order = memcmp(one, other, binding->input_bytes);
    uint32_t codes[] = {row_aliasing(binding, one), row_aliasing(binding, other)};
    return order ? order : (codes[0] > codes[1]) - (codes[0] < codes[1]);
}

static bool compare_output(const phasm_variable *variable, const char *one, const char *other,
                           struct findings *findings) {
    size_t parts = type_parts(variable->type);
    bool differs = false;
    for (size_t i = 0; i < variable_numbers(variable); i++) {
        double first = row_value(one, variable, SIDE_OUT, i / parts, i % parts);
        double second = row_value(other, variable, SIDE_OUT, i / parts, i % parts);
        if (first == second || (isnan(first) && isnan(second))) {
            continue;
        }
        double share = fabs(first - second) / fmax(fabs(first), fabs(second));
        share = isnan(share) ? HUGE_VAL : share;
        if (!findings->variable || share > findings->share) {
            *findings = (struct findings){
                findings->repeats, findings->conflicts, variable, share, {first, second}};
        }
        differs = true;
    }
    return differs;
}

static bool has_failed(const struct binding *binding, const char *row) {
    bool failed = false;
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        failed |= variable->is_status && !variable->conditional &&
                  type_load_integer(variable->type, row + variable->offset[SIDE_OUT]) !=
                      variable->success;
    }
    return failed;
}

/* Of a call that failed, only the status means anything. */
static void compare_outputs(const struct binding *binding, const char *one, const char *other,
                            struct findings *findings) {
    bool failed = has_failed(binding, one);
    bool differs = false;
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        if (variable_has(variable, SIDE_OUT) && (variable->is_status || !failed)) {
            differs |= compare_output(variable, one, other, findings);
        }
    }
    findings->repeats++;
    findings->conflicts += differs;
}

static struct findings examine(const struct binding *binding, char *rows, size_t count) {
    qsort_r(rows, count, binding->row_bytes, compare_inputs, (void *)binding);
    struct findings findings = {0};
    const char *first = NULL;
    for (const char *row = rows; row < rows + count * binding->row_bytes;
         row += binding->row_bytes) {
        if (row_is_unfinished(binding, row)) {
            continue;
        }
        if (first && compare_inputs(first, row, (void *)binding) == 0) {
            compare_outputs(binding, first, row, &findings);
        } else {
            first = row;
        }
    }
    return findings;
}

static void report(const char *name, const struct findings *findings, size_t count) {
    if (findings->conflicts > 0) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: equal inputs gave unequal outputs in %zu of %zu repeated calls, "
                    "such as \"%s\" = %s and %s; the function reads something that the binding "
                    "lacks, so make that an input, or make \"%s\" inout, and capture again",
                    name, findings->conflicts, findings->repeats, findings->variable->name,
                    number_text(findings->values[0]).digits,
                    number_text(findings->values[1]).digits, findings->variable->name);
    } else if (findings->repeats > 0) {
        log_message(PHASM_LOG_INFO, "%s: equal inputs gave equal outputs in all %zu repeated calls",
                    name, findings->repeats);
    } else {
        log_message(PHASM_LOG_INFO,
                    "%s: no inputs came twice in %zu captured calls, so phasm could not check that "
                    "they alone decide the outputs",
                    name, count);
    }
}

void repeats_check(const char *folder, const struct binding *binding) {
    struct captures captures = {0};
    struct error error;
    if (!captures_read(folder, binding, MEMORY_LIMIT, &captures, &error)) {
        log_message(PHASM_LOG_ERROR, "%s: warning: cannot check the captures: %s", binding->name,
                    error.text);
    } else if (captures.count > 0) {
        struct findings findings = examine(binding, captures.rows, captures.count);
        report(binding->name, &findings, captures.count);
    }
    free(captures.rows);
}
