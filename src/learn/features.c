/* Encodes rows for the optimiser. */
#include "learn/features.h"

#include "optics/codec_values.h"
#include "store/captures.h"

#include <math.h>
#include <stdlib.h>

/* A relative tolerance is next to nothing where an output crosses zero, and those few rows would
 * steer every step. So no tolerance counts as less than this share of its feature's typical one. */
#define TIGHTEST_SHARE 0.1

size_t features_bytes_per_row(const struct codec *codec) {
    return (codec_features(codec, SIDE_IN) + 2 * codec_features(codec, SIDE_OUT)) * sizeof(float);
}

/* `values` is room for a row of them. */
static void scale_values(const struct codec *codec, const char *row, double *values,
                         float *inputs) {
    struct codec_scaling scaling = codec_scaling(codec, SIDE_IN);
    codec_expand(codec, row, values);
    for (size_t i = 0; i < codec_value_count(codec, SIDE_IN); i++) {
        double scale = scaling.scales[i] > 0 ? scaling.scales[i] : 1;
        inputs[i] = (float)((values[i] - scaling.centers[i]) / scale);
    }
}

static float *encode(const struct codec *codec, const struct row_list *list, size_t most,
                     double *values, struct fit_rows *features) {
    size_t width_in = codec_features(codec, SIDE_IN);
    size_t width_out = codec_features(codec, SIDE_OUT);
    size_t wanted = list->count < most ? list->count : most;
    float *inputs = calloc(wanted + 1, features_bytes_per_row(codec));
    if (!inputs) {
        return NULL;
    }
    float *targets = inputs + wanted * width_in;
    float *tolerances = targets + wanted * width_out;
    size_t count = 0;
    for (size_t i = 0; i < wanted; i++) {
        const char *row = row_list_at(list, captures_sample(i, wanted, list->count));
        bool usable =
            !codec_encode(codec, row, inputs + count * width_in) &&
            codec_targets(codec, row, targets + count * width_out, tolerances + count * width_out);
        if (usable && values) {
            scale_values(codec, row, values, inputs + count * width_in);
        }
        count += usable;
    }
    *features = (struct fit_rows){count, inputs, targets, tolerances};
    return inputs;
}

float *features_encode(const struct codec *codec, const struct row_list *list, size_t most,
                       struct fit_rows *features) {
    return encode(codec, list, most, NULL, features);
}

float *features_encode_values(const struct codec *codec, const struct row_list *list, size_t most,
                              struct fit_rows *features) {
    double *values = calloc(codec_features(codec, SIDE_IN), sizeof *values);
    float *memory = values ? encode(codec, list, most, values, features) : NULL;
    free(values);
    return memory;
}

static void to_weights(const struct fit_rows *rows, size_t width, size_t feature, float least) {
    float *tolerances = (float *)rows->weights;
    for (size_t i = feature; i < rows->count * width; i += width) {
        float tolerance = fmaxf(tolerances[i], least);
        tolerances[i] = tolerances[i] > 0 ? 1 / (tolerance * tolerance) : 0;
    }
}

bool features_weigh(const struct codec *codec, const struct fit_rows *training,
                    const struct fit_rows *tuning) {
    size_t width = codec_features(codec, SIDE_OUT);
    bool any = false;
    for (size_t feature = 0; feature < width; feature++) {
        double logs = 0;
        double count = 0;
        for (size_t i = feature; i < training->count * width; i += width) {
            logs += training->weights[i] > 0 ? log((double)training->weights[i]) : 0;
            count += training->weights[i] > 0;
        }
        float least = count > 0 ? (float)(TIGHTEST_SHARE * exp(logs / count)) : 0;
        to_weights(training, width, feature, least);
        to_weights(tuning, width, feature, least);
        any |= count > 0;
    }
    return any;
}
