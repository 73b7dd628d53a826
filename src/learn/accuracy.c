/* Answers the held-out rows with the native engine, and compares. Sums of squares are long doubles,
 * whose range holds the square of any double. */
#include "learn/accuracy.h"

#include "engine/engine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct tally {
    long double squares;
    size_t values;
    size_t calls_within;
};

struct examiner {
    struct engine *engine;
    void *scratch;
    float *features;
    char *answer;          /* a row */
    struct tally *tallies; /* one per output */
};

static const char *row_at(const struct measured_rows *data, size_t index) {
    return (const char *)data->rows + index * data->binding->row_bytes;
}

/* The period in the variable's own units, or 0 if it has none in them. */
static double period_of(const phasm_variable *variable) {
    double period = 0;
    double scale = 1;
    for (size_t i = 0; i < variable->iso_count; i++) {
        const struct iso *iso = &variable->isos[i];
        if (iso->kind == ISO_LOG || iso->kind == ISO_SIGNED_LOG) {
            return 0;
        }
        scale *= iso->kind == ISO_AFFINE ? iso->scale : 1;
        period = iso->kind == ISO_ANGLE ? iso->scale / fabs(scale) : period;
    }
    return period;
}

static double difference(double value, double from, double period) {
    return period > 0 ? remainder(value - from, period) : value - from;
}

static void compare(const char *truth, const char *answer, struct output_accuracy *output,
                    struct tally *tally) {
    const phasm_variable *variable = output->variable;
    bool present = false;
    bool within = true;
    for (size_t element = 0; element < variable->count; element++) {
        if (!row_has(truth, variable, SIDE_OUT, element)) {
            continue;
        }
        double distance = 0;
        double magnitude = 0;
        for (size_t part = 0; part < type_parts(variable->type); part++) {
            double wanted = row_value(truth, variable, SIDE_OUT, element, part);
            double given = row_value(answer, variable, SIDE_OUT, element, part);
            distance = hypot(distance, difference(given, wanted, period_of(variable)));
            magnitude = hypot(magnitude, wanted);
        }
        present = true;
        within = within && distance <= variable->absolute + variable->relative * magnitude;
        output->worst = fmax(output->worst, distance);
        tally->squares += (long double)distance * (long double)distance;
        tally->values++;
    }
    output->calls += present;
    tally->calls_within += present && within;
}

static void examine(const struct measured_rows *data, const struct examiner *examiner,
                    const char *row, struct accuracy *accuracy) {
    const struct binding *binding = data->binding;
    memcpy(examiner->answer, row, binding->row_bytes);
    memset(examiner->answer + binding->input_bytes, 0, binding->value_bytes - binding->input_bytes);
    if (codec_encode(data->codec, examiner->answer, examiner->features) != FAULT_NONE ||
        codec_decode(data->codec,
                     engine_run(examiner->engine, examiner->features, examiner->scratch),
                     examiner->answer) != FAULT_NONE) {
        accuracy->unanswered++;
        return;
    }
    for (size_t i = 0; i < accuracy->output_count; i++) {
        compare(row, examiner->answer, &accuracy->outputs[i], &examiner->tallies[i]);
    }
}

/* Welford's running sums for one real number of a variable, measured from its first value so that
 * angles on both sides of a full turn lie together. */
struct moments {
    double first;
    long double mean;
    long double squares;
    size_t count;
};

static void add_moments(const char *row, const phasm_variable *variable, struct moments *moments) {
    size_t parts = type_parts(variable->type);
    for (size_t i = 0; i < variable->count * parts; i++) {
        if (row_has(row, variable, SIDE_OUT, i / parts)) {
            double number = row_value(row, variable, SIDE_OUT, i / parts, i % parts);
            moments[i].first = moments[i].count == 0 ? number : moments[i].first;
            long double value =
                (long double)difference(number, moments[i].first, period_of(variable));
            long double step = value - moments[i].mean;
            moments[i].mean += step / (long double)++moments[i].count;
            moments[i].squares += step * (value - moments[i].mean);
        }
    }
}

static bool measure_deviation(const struct measured_rows *data, struct output_accuracy *output) {
    size_t parts = type_parts(output->variable->type);
    size_t numbers = output->variable->count * parts;
    struct moments *moments = calloc(numbers, sizeof *moments);
    if (!moments) {
        return false;
    }
    const struct row_list lists[] = {data->split->training, data->split->held_out};
    for (size_t side = 0; side < sizeof lists / sizeof *lists; side++) {
        for (size_t i = 0; i < lists[side].count; i++) {
            add_moments(row_at(data, lists[side].indices[i]), output->variable, moments);
        }
    }
    long double squares = 0;
    size_t count = 0;
    for (size_t i = 0; i < numbers; i++) {
        squares += moments[i].squares;
        count += moments[i].count;
    }
    free(moments);
    output->deviation =
        count > 0 ? (double)sqrtl(squares * (long double)parts / (long double)count) : 0;
    return true;
}

static bool measure(const struct measured_rows *data, const struct examiner *examiner,
                    struct accuracy *accuracy) {
    size_t count = 0;
    for (size_t i = 0; i < data->binding->variable_count; i++) {
        const phasm_variable *variable = data->binding->variables[i];
        if (variable_has(variable, SIDE_OUT) && !variable->is_status) {
            accuracy->outputs[count++].variable = variable;
        }
    }
    accuracy->output_count = count;
    const struct row_list *held_out = &data->split->held_out;
    for (size_t i = 0; i < held_out->count; i++) {
        examine(data, examiner, row_at(data, held_out->indices[i]), accuracy);
    }
    for (size_t i = 0; i < accuracy->output_count; i++) {
        struct output_accuracy *output = &accuracy->outputs[i];
        const struct tally *tally = &examiner->tallies[i];
        if (output->calls > 0) {
            output->rmse = (double)sqrtl(tally->squares / (long double)tally->values);
            output->within = (double)tally->calls_within / (double)output->calls;
        }
        if (!measure_deviation(data, output)) {
            return false;
        }
    }
    return true;
}

bool accuracy_measure(const struct measured_rows *data, const phasm_network *network,
                      struct accuracy *accuracy, struct error *error) {
    *accuracy = (struct accuracy){0};
    struct examiner examiner = {.engine = engine_new(network, NULL, error)};
    if (!examiner.engine) {
        return false;
    }
    size_t scratch_bytes = engine_scratch_bytes(examiner.engine);
    examiner.scratch = aligned_alloc(ENGINE_ALIGNMENT, scratch_bytes);
    examiner.features = calloc(codec_features(data->codec, SIDE_IN), sizeof(float));
    examiner.answer = malloc(data->binding->row_bytes);
    examiner.tallies = calloc(data->binding->variable_count, sizeof *examiner.tallies);
    accuracy->outputs = calloc(data->binding->variable_count, sizeof *accuracy->outputs);
    bool measured = examiner.scratch && examiner.features && examiner.answer && examiner.tallies &&
                    accuracy->outputs;
    if (measured) {
        memset(examiner.scratch, 0, scratch_bytes);
        measured = measure(data, &examiner, accuracy);
    }
    engine_free(examiner.engine);
    free(examiner.scratch);
    free(examiner.features);
    free(examiner.answer);
    free(examiner.tallies);
    return measured || FAIL_MEMORY(error);
}
