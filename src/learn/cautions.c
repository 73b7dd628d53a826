/* Looks for broken laws, inputs with few levels, and tolerances that do not suit their outputs. */
#include "learn/cautions.h"

#include "base/log.h"
#include "optics/levels.h"
#include "store/captures.h"

#include <math.h>

enum {
    MOST_NAMED = 4, /* variables, for each kind of caution */
    SAMPLED_VALUES = 100000,
    NOTABLE_WIDENING = 2, /* of a tolerance; another sample of the same calls gives far less */
};

/* A captured row breaks a law if it is off by more than this share of the terms' sizes. */
#define LAW_SLACK 1e-4

static void check_law(const struct binding *binding, const struct law *law,
                      const struct row_list *rows) {
    size_t broken = 0;
    for (size_t i = 0; i < rows->count; i++) {
        double magnitude = 0;
        double residual = law_residual(law, row_list_at(rows, i), &magnitude);
        broken += fabs(residual) > LAW_SLACK * magnitude;
    }
    if (broken > 0) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: the original itself breaks the law \"%s\" in %zu of %zu rows; "
                    "check its weights and total",
                    binding->name, law->name, broken, rows->count);
    }
}

static bool check_levels(const struct binding *binding, const struct codec *codec,
                         const phasm_variable *variable) {
    size_t count = codec_level_count(codec, variable);
    if (count > 0) {
        log_message(PHASM_LOG_INFO,
                    "%s: \"%s\" takes only %zu values, so the model will answer only at those; to "
                    "have it answer between them, capture more than %d",
                    binding->name, variable->name, count, LEVELS_MOST_EXACT);
    }
    return count > 0;
}

static bool check_tolerance(const struct binding *binding, const struct codec *codec,
                            const phasm_variable *variable, const struct row_list *rows) {
    size_t parts = type_parts(variable->type);
    size_t numbers = variable->count * parts;
    size_t sampled =
        SAMPLED_VALUES / numbers < rows->count ? SAMPLED_VALUES / numbers + 1 : rows->count;
    size_t values = 0;
    size_t swamped = 0; /* not zero, but smaller than their tolerance */
    size_t strict = 0;  /* with no tolerance at all */
    for (size_t i = 0; i < sampled * numbers; i++) {
        const char *row = row_list_at(rows, captures_sample(i / numbers, sampled, rows->count));
        size_t element = i % numbers / parts;
        if (row_has(row, variable, SIDE_OUT, element)) {
            double value = row_value(row, variable, SIDE_OUT, element, i % parts);
            double tolerance = codec_tolerance(codec, variable, element, i % parts, value);
            values++;
            swamped += value != 0 && fabs(value) < tolerance;
            strict += tolerance == 0;
        }
    }
    if (!variable->has_tolerance && 4 * swamped > values) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: a few large values set the default tolerance of \"%s\", which is "
                    "larger than %zu%% of its values; give it a relative one with phasm_tolerance",
                    binding->name, variable->name, 100 * swamped / values);
    } else if (variable->relative > 0 && 200 * strict > values) {
        log_message(PHASM_LOG_ERROR,
                    "%s: warning: \"%s\" is often exactly 0, where a relative tolerance allows no "
                    "error; give it an absolute one too",
                    binding->name, variable->name);
    } else {
        return false;
    }
    return true;
}

void cautions_log(const struct binding *binding, const struct codec *codec,
                  const struct row_list *rows) {
    for (size_t i = 0; i < binding->law_count; i++) {
        check_law(binding, &binding->laws[i], rows);
    }
    size_t levels = 0;
    size_t tolerances = 0;
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        levels += levels < MOST_NAMED && check_levels(binding, codec, variable);
        tolerances += tolerances < MOST_NAMED && variable_has(variable, SIDE_OUT) &&
                      check_tolerance(binding, codec, variable, rows);
    }
}

static bool check_widening(const struct binding *binding, const struct model *earlier,
                           const struct codec *codec, const phasm_variable *variable) {
    size_t parts = type_parts(variable->type);
    for (size_t i = 0; i < variable->count * parts; i++) {
        double before = codec_tolerance(earlier->codec, variable, i / parts, i % parts, 0);
        double now = codec_tolerance(codec, variable, i / parts, i % parts, 0);
        if (now / NOTABLE_WIDENING > before) {
            log_message(
                PHASM_LOG_ERROR,
                "%s: warning: new rows widen the default tolerance of \"%s\" from %.3g in "
                "model %u to %.3g, in the old regions too; declare one with phasm_tolerance",
                binding->name, variable->name, before, earlier->version, now);
            return true;
        }
    }
    return false;
}

void cautions_log_widening(const struct binding *binding, const struct model *earlier,
                           const struct codec *codec) {
    size_t named = 0;
    for (size_t i = 0; i < binding->variable_count && named < MOST_NAMED; i++) {
        const phasm_variable *variable = binding->variables[i];
        named += variable_has(variable, SIDE_OUT) && !variable->has_tolerance &&
                 check_widening(binding, earlier, codec, variable);
    }
}
