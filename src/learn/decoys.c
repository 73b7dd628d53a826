/* Mixes the inputs of captured calls, and keeps the mixtures that have no neighbour. */
#include "learn/decoys.h"

#include "base/order.h"
#include "base/random.h"
#include "store/captures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_TESTING = 2000,
    MOST_TRAINING = 6000,
    MOST_MEASURED = 2000, /* tuning rows */
    FEWEST_TESTING = 100,
    TRIES_PER_DECOY = 2,
};

/* Subtractions in all searches for a neighbour together: about half a second. */
#define NEIGHBOUR_WORK 1e9

/* A decoy is this many times as far from the calls as all but one in 200 tuning rows are, which
 * also keeps it out of the longer gaps that calibration leaves. */
#define FAR_QUANTILE 0.995
#define FAR_FACTOR 2.5

/* Of the way to another call, for the decoys that mark the edge of the data. */
#define SMALLEST_MOVE 0.02

/* The flag is 0 for a real call and 1 for a decoy, to these tolerances. */
#define REAL_TOLERANCE 0.02F
#define DECOY_TOLERANCE 0.6F

struct maker {
    const struct decoy_source *source;
    size_t width;
    size_t neighbour_count;
    float *neighbours; /* an even sample of the training features, one feature after another */
    float *distances;
    float *features;
    float far;
    uint64_t random;
};

/* Squared. */
static float distance_to_calls(const struct maker *maker, const float *features) {
    size_t count = maker->neighbour_count;
    float *restrict distances = memset(maker->distances, 0, count * sizeof(float));
    for (size_t k = 0; k < maker->width; k++) {
        const float *restrict column = maker->neighbours + k * count;
        for (size_t i = 0; i < count; i++) {
            distances[i] += (column[i] - features[k]) * (column[i] - features[k]);
        }
    }
    float nearest = HUGE_VALF;
    for (size_t i = 0; i < count; i++) {
        nearest = distances[i] < nearest ? distances[i] : nearest;
    }
    return nearest;
}

static float find_far(const struct maker *maker) {
    const struct fit_rows *tuning = maker->source->tuning_features;
    size_t count = tuning->count < MOST_MEASURED ? tuning->count : MOST_MEASURED;
    float distances[MOST_MEASURED] = {HUGE_VALF};
    for (size_t i = 0; i < count; i++) {
        distances[i] = distance_to_calls(
            maker, tuning->inputs + captures_sample(i, count, tuning->count) * maker->width);
    }
    qsort(distances, count, sizeof *distances, compare_floats);
    return (float)(FAR_FACTOR * FAR_FACTOR) * distances[(size_t)(FAR_QUANTILE * (double)count)];
}

static const char *draw_row(struct maker *maker) {
    const struct row_list *rows = maker->source->training;
    return row_list_at(rows, random_below(&maker->random, rows->count));
}

/* Moves each real input this share of the way to that of some other call. Integers stay, since they
 * may say which values are there. */
static void mix(struct maker *maker, double share, char *row) {
    const struct binding *binding = maker->source->binding;
    memcpy(row, draw_row(maker), binding->row_bytes);
    for (size_t v = 0; v < binding->variable_count; v++) {
        const phasm_variable *variable = binding->variables[v];
        size_t parts = type_parts(variable->type);
        phasm_type type = type_of_part(variable->type);
        bool moves =
            variable_has(variable, SIDE_IN) && !type_is_integer(type) && !variable->is_fixed;
        for (size_t i = 0; moves && i < variable->count * parts; i++) {
            const char *other = draw_row(maker);
            if (row_has(row, variable, SIDE_IN, i / parts) &&
                row_has(other, variable, SIDE_IN, i / parts)) {
                double from = row_value(row, variable, SIDE_IN, i / parts, i % parts);
                double to = row_value(other, variable, SIDE_IN, i / parts, i % parts);
                type_store(type, row + variable->offset[SIDE_IN] + i * type_size(type),
                           from + share * (to - from));
            }
        }
    }
}

static struct row_list collect(struct maker *maker, char *rows, size_t wanted, bool near_too) {
    struct row_list list = {rows, maker->source->binding->row_bytes, NULL, 0};
    for (size_t tried = 0; tried < TRIES_PER_DECOY * wanted && list.count < wanted; tried++) {
        char *row = rows + list.count * list.row_bytes;
        mix(maker,
            near_too && tried % 2 ? pow(SMALLEST_MOVE, random_uniform(&maker->random, 0, 1)) : 1,
            row);
        list.count += !codec_encode(maker->source->codec, row, maker->features) &&
                      distance_to_calls(maker, maker->features) > maker->far;
    }
    return list;
}

/* Adds an even sample of the calls that pass the range check but gave nothing to learn. */
static void add_failures(const struct maker *maker, char *rows, size_t room,
                         struct row_list *list) {
    const struct decoy_source *source = maker->source;
    const struct row_list *captured = source->captured;
    size_t unusable = captured->count - source->training->count;
    size_t looked_at = unusable <= room
                           ? captured->count
                           : (size_t)((double)captured->count * (double)room / (double)unusable);
    float *targets = maker->features + maker->width;
    for (size_t i = 0, end = list->count + room; unusable > 0 && i < looked_at && list->count < end;
         i++) {
        const char *row = row_list_at(captured, captures_sample(i, looked_at, captured->count));
        if (!codec_encode(source->codec, row, maker->features) &&
            !codec_targets(source->codec, row, targets, targets)) {
            memcpy(rows + list->count++ * list->row_bytes, row, list->row_bytes);
        }
    }
}

bool decoys_make(const struct decoy_source *source, struct decoys *decoys) {
    const struct fit_rows *real = source->training_features;
    size_t width = codec_features(source->codec, SIDE_IN);
    size_t testing = source->most / 4 < MOST_TESTING ? source->most / 4 : MOST_TESTING;
    size_t training = (size_t)fmin(fmin(MOST_TRAINING, (double)(source->most - testing) / 2),
                                   (double)real->count / 2);
    double searches = (double)(MOST_MEASURED + TRIES_PER_DECOY * (testing + training));
    size_t count =
        (size_t)fmin((double)real->count, NEIGHBOUR_WORK / searches / (double)(width + 1) + 1);
    float *numbers = calloc((width + 1) * count + width + codec_features(source->codec, SIDE_OUT),
                            sizeof *numbers);
    *decoys =
        (struct decoys){.memory = calloc(testing + 2 * training + 1, source->binding->row_bytes)};
    if (!numbers || !decoys->memory) {
        free(numbers);
        return false;
    }
    struct maker maker = {
        source, width,       count, numbers, numbers + width * count, numbers + (width + 1) * count,
        0,      source->seed};
    for (size_t i = 0; i < count * width; i++) {
        maker.neighbours[i] =
            real->inputs[captures_sample(i % count, count, real->count) * width + i / count];
    }
    maker.far = find_far(&maker);
    struct row_list found = collect(&maker, decoys->memory, testing, false);
    char *rows = decoys->memory + testing * found.row_bytes;
    found.count = found.count >= FEWEST_TESTING ? found.count : 0;
    decoys->testing = found;
    decoys->training = collect(&maker, rows, found.count ? training : 0, true);
    add_failures(&maker, rows, training, &decoys->training);
    free(numbers);
    return true;
}

float *decoys_join(const struct codec *codec, size_t width_out, const struct fit_rows *real,
                   const struct row_list *decoys, struct fit_rows *joined) {
    size_t width_in = codec_features(codec, SIDE_IN);
    size_t count = real->count + decoys->count;
    float *inputs = calloc(count + 1, (width_in + 2 * (width_out + 1)) * sizeof *inputs);
    if (!inputs) {
        return NULL;
    }
    float *targets = inputs + count * width_in;
    float *weights = targets + count * (width_out + 1);
    memcpy(inputs, real->inputs, real->count * width_in * sizeof *inputs);
    for (size_t i = 0; i < count; i++) {
        float *target = targets + i * (width_out + 1);
        float *weight = weights + i * (width_out + 1);
        bool is_real = i < real->count;
        if (!is_real) {
            codec_encode(codec, row_list_at(decoys, i - real->count), inputs + i * width_in);
        } else if (real->weights) {
            memcpy(target, real->targets + i * width_out, width_out * sizeof *target);
            memcpy(weight, real->weights + i * width_out, width_out * sizeof *weight);
        }
        target[width_out] = is_real ? 0 : 1;
        weight[width_out] = powf(is_real ? REAL_TOLERANCE : DECOY_TOLERANCE, -2);
    }
    *joined = (struct fit_rows){count, inputs, targets, weights};
    return inputs;
}
