/* Made-up rows obey no function. They only have to take the paths that real ones would. */
#include "predict/sample.h"

#include "base/random.h"
#include "store/captures.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_ROWS = 2048, /* more than a branch predictor can learn */
    FEWEST_ROWS = 4,
    MOST_BYTES = 4 << 20,
    MOST_CATEGORIES = 16, /* a range does not say which of its values occur */
};

static double draw(const phasm_variable *variable, struct summary_range range, uint64_t *random) {
    if (variable->is_status) {
        return (double)variable->success;
    }
    if (!(range.low <= range.high)) {
        return 0;
    }
    double along = variable->is_fixed ? 0 : random_uniform(random, 0, 1);
    double high = variable_is_category(variable) ? fmin(range.high, range.low + MOST_CATEGORIES - 1)
                                                 : range.high;
    return fmin(fmax((1 - along) * range.low + along * high, range.low), high);
}

static void draw_row(const struct binding *binding, const struct summary_range *ranges, char *row,
                     uint64_t *random) {
    for (size_t i = 0; i < SIDE_COUNT * binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i / SIDE_COUNT];
        enum side side = (enum side)(i % SIDE_COUNT);
        phasm_type part = type_of_part(variable->type);
        for (size_t k = 0; variable_has(variable, side) && k < variable_numbers(variable); k++) {
            type_store(part, row + variable->offset[side] + k * type_size(part),
                       draw(variable, ranges[i], random));
        }
    }
}

static bool find_rows(const char *folder, const struct summary *summary, struct sample *sample,
                      struct error *error) {
    const struct binding *binding = sample->binding;
    size_t most =
        (size_t)fmin(MOST_ROWS, fmax(FEWEST_ROWS, MOST_BYTES / (double)binding->row_bytes));
    struct captures captures;
    if (!captures_read(folder, binding, most * binding->row_bytes, &captures, error)) {
        return false;
    }
    sample->rows = captures.rows;
    sample->count = captures.count;
    if (captures.count > 0) {
        return true;
    }
    if (!summary->ranges) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "there are neither captures nor ranges of its variables; run the program with "
                    "PHASM_CALL_MODE=summary");
    }
    free(sample->rows);
    sample->rows = calloc(most, binding->row_bytes);
    uint64_t random = 1;
    for (; sample->rows && sample->count < most; sample->count++) {
        draw_row(binding, summary->ranges, sample->rows + sample->count * binding->row_bytes,
                 &random);
    }
    return sample->rows || FAIL_MEMORY(error);
}

bool sample_make(const char *folder, const struct binding *binding, const struct summary *summary,
                 struct sample *sample, struct error *error) {
    *sample = (struct sample){.binding = binding};
    if (!find_rows(folder, summary, sample, error)) {
        return false;
    }
    struct codec_census census;
    struct codec_options options = {.default_share = 0.01}; /* any would do */
    sample->codec = codec_fit(binding, sample->rows, &sample->count, options, &census, error);
    return sample->codec || FAIL_WITHIN(error, "no model could be made of these calls: ");
}

void sample_free(struct sample *sample) {
    codec_free(sample->codec);
    free(sample->rows);
}
