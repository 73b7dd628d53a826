/* A short cut for the commonest binding: floats and doubles at fixed places, without isos or laws,
 * beside any fixed variables and statuses. It goes between the program's data and the features with
 * no row between. On any doubt it changes nothing and says no, and the plan and the codec then do
 * the same work and name the reason. */
#ifndef PHASM_OPTICS_DIRECT_H
#define PHASM_OPTICS_DIRECT_H

#include "optics/codec_parts.h"
#include "optics/plan.h"

struct direct_column {
    double low; /* inclusive for an input; for an output, what lies strictly inside needs no care */
    double high;
    double log;
    double center;
    double factor;
    size_t offset;
    /* A feature strictly between these is sure to pass, which is quicker to check. */
    float sure_low;
    float sure_high;
    uint32_t root;
    bool is_float;
    bool is_plain; /* a double without a log */
};

/* A fixed variable to compare, or a status to write. */
struct direct_constant {
    size_t root;
    size_t offset;
    size_t size;
    const void *fixed;
    int64_t success; /* in its first `size` bytes */
};

enum {
    DIRECT_MAX_CONSTANTS = 8
}; /* on each side */

struct direct {
    size_t inputs;
    size_t outputs;
    size_t constant_counts[SIDE_COUNT];
    struct direct_constant constants[SIDE_COUNT][DIRECT_MAX_CONSTANTS];
    struct direct_column columns[]; /* one per feature: the inputs, then the outputs */
};

static inline float direct_feature(const struct direct_column *input, double value) {
    return (float)((compressed(value, input->log) - input->center) * input->factor);
}

static inline double direct_value(const struct direct_column *output, float feature) {
    return expanded(output->center + output->factor * (double)feature, output->log);
}

/* For the caller to free. Null if the binding is not of this kind, or memory ran out. */
struct direct *direct_compile(const struct plan *plan, const struct codec *codec);

/* The site is aimed, and its buffers are apart. */
static inline bool direct_read(const struct direct *direct, const struct site *site,
                               float *features) {
    char *const *roots = site->roots;
    for (const struct direct_column *column = direct->columns, *end = column + direct->inputs;
         column < end; column++) {
        const char *place = roots[column->root] + column->offset;
        double value;
        double seen;
        if (__builtin_expect(column->is_plain, 1)) {
            memcpy(&value, place, sizeof value);
            seen = value;
        } else {
            value = column->is_float ? (double)*(float *)memcpy(&(float){0}, place, sizeof(float))
                                     : *(double *)memcpy(&(double){0}, place, sizeof(double));
            seen = compressed(value, column->log);
        }
        if (__builtin_expect(!(value >= column->low && value <= column->high), 0)) {
            return false;
        }
        *features++ = (float)((seen - column->center) * column->factor);
    }
    for (size_t i = 0; __builtin_expect(i < direct->constant_counts[SIDE_IN], 0); i++) {
        const struct direct_constant *constant = &direct->constants[SIDE_IN][i];
        const char *place = roots[constant->root] + constant->offset;
        if (constant->size == sizeof(double)
                ? memcmp(place, constant->fixed, sizeof(double)) != 0
                : memcmp(place, constant->fixed, constant->size) != 0) {
            return false;
        }
    }
    return true;
}

/* `values` has room for a double per output. */
static inline bool direct_write(const struct direct *direct, const struct site *site,
                                const float *features, double *values) {
    const struct direct_column *columns = direct->columns + direct->inputs;
    size_t count = direct->outputs;
    for (size_t i = 0; i < count; i++) {
        double value = columns[i].center + columns[i].factor * (double)features[i];
        value = __builtin_expect(columns[i].is_plain, 1) ? value : expanded(value, columns[i].log);
        if (__builtin_expect(!(value > columns[i].low && value < columns[i].high), 0)) {
            return false;
        }
        values[i] = value;
    }
    char *const *roots = site->roots;
    for (size_t i = 0; i < count; i++) {
        char *place = roots[columns[i].root] + columns[i].offset;
        if (__builtin_expect(columns[i].is_float, 0)) {
            memcpy(place, &(float){(float)values[i]}, sizeof(float));
        } else {
            memcpy(place, &values[i], sizeof(double));
        }
    }
    for (size_t i = 0; __builtin_expect(i < direct->constant_counts[SIDE_OUT], 0); i++) {
        const struct direct_constant *constant = &direct->constants[SIDE_OUT][i];
        copy_bytes(roots[constant->root] + constant->offset, &constant->success, constant->size);
    }
    return true;
}

#endif
