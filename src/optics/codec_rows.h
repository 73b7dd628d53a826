/* The parts of codec_fit. */
#ifndef PHASM_OPTICS_CODEC_ROWS_H
#define PHASM_OPTICS_CODEC_ROWS_H

#include "optics/codec_parts.h"

struct rows {
    const struct binding *binding;
    char *data;
    size_t count;
};

static inline char *rows_at(const struct rows *rows, size_t index) {
    return rows->data + index * rows->binding->row_bytes;
}

/* Keeps the rows that can be trained on, in their order. */
void rows_keep_usable(struct rows *rows, struct codec_census *census);

/* Fills in a new codec's ranges, scaling and tolerances. */
bool codec_measure(struct codec *codec, const struct rows *rows, struct codec_options options,
                   struct error *error);

bool codec_find_levels(struct codec *codec, const struct rows *rows, struct error *error);

#endif
