/* Moves plain columns between many rows and a model's values, a column at a time. */
#include "optics/codec_values.h"
#include "optics/column_loops.h"

enum {
    ROWS_AT_ONCE = 64 /* so that they stay in the nearest cache from one column to the next */
};

struct stretch {
    size_t count;     /* of rows */
    size_t row_bytes; /* from one row to the next */
    size_t width;     /* values, likewise */
};

static struct stretch stretch_of(const struct codec *codec, enum side side, size_t rows_left) {
    return (struct stretch){rows_left < ROWS_AT_ONCE ? rows_left : ROWS_AT_ONCE,
                            codec->binding->row_bytes, codec->sides[side].column_count};
}

/* These two are compiled for each constant `is_float`. */
static inline bool expand_column(struct column column, bool is_float, struct stretch stretch,
                                 const char *rows, double *values) {
#pragma GCC unroll 4
    for (size_t i = 0; i < stretch.count; i++) {
        double value = column_load(rows + i * stretch.row_bytes + column.offset, is_float);
        if (!(value >= column.low && value <= column.high)) {
            return false;
        }
        values[i * stretch.width + column.feature] = value;
    }
    return true;
}

static inline bool collapse_column(struct column column, bool is_float, struct stretch stretch,
                                   const double *values, char *rows) {
#pragma GCC unroll 4
    for (size_t i = 0; i < stretch.count; i++) {
        double value = values[i * stretch.width + column.feature];
        char *place = rows + i * stretch.row_bytes + column.offset;
        if (!(value > column.low && value < column.high) ||
            (is_float && fabs(value) > (double)FLT_MAX)) {
            return false;
        }
        if (is_float) {
            memcpy(place, &(float){(float)value}, sizeof(float));
        } else {
            memcpy(place, &value, sizeof value);
        }
    }
    return true;
}

static bool all_alias_as_known(const struct codec *codec, struct stretch stretch,
                               const char *rows) {
    bool known = true;
    for (size_t i = 0; i < stretch.count; i++) {
        known &= codec->aliasing[0] == row_aliasing(codec->binding, rows + i * stretch.row_bytes);
    }
    return known;
}

bool codec_expand_all(const struct codec *codec, const char *rows, size_t count, double *values) {
    const struct codec_side *own = &codec->sides[SIDE_IN];
    bool sure =
        own->other_count == 0 && codec->counts[ARRAY_LEVELS] == 0 && codec->aliasing_count == 1;
    for (size_t done = 0; sure && done < count; done += ROWS_AT_ONCE) {
        struct stretch stretch = stretch_of(codec, SIDE_IN, count - done);
        const char *from = rows + done * stretch.row_bytes;
        double *to = values + done * stretch.width;
        sure = all_alias_as_known(codec, stretch, from);
        for (size_t i = 0; sure && i < own->column_count; i++) {
            sure = i < own->doubles ? expand_column(own->columns[i], false, stretch, from, to)
                                    : expand_column(own->columns[i], true, stretch, from, to);
        }
    }
    return sure;
}

bool codec_collapse_all(const struct codec *codec, const double *values, char *rows, size_t count) {
    const struct codec_side *own = &codec->sides[SIDE_OUT];
    bool sure = own->other_count == 0 && codec->binding->law_count == 0;
    for (size_t done = 0; sure && done < count; done += ROWS_AT_ONCE) {
        struct stretch stretch = stretch_of(codec, SIDE_OUT, count - done);
        const double *from = values + done * stretch.width;
        char *to = rows + done * stretch.row_bytes;
        for (size_t i = 0; sure && i < own->column_count; i++) {
            sure = i < own->doubles ? collapse_column(own->columns[i], false, stretch, from, to)
                                    : collapse_column(own->columns[i], true, stretch, from, to);
        }
    }
    return sure;
}
