/* Decides which captured rows can be trained on. */
#include "optics/codec_rows.h"

#include <string.h>

/* Each way for buffers to overlap costs an input, so only the commonest are learned. */
enum {
    KEPT_ALIASINGS = 8,
    COUNTED_ALIASINGS = 256
};

static bool succeeded(const struct binding *binding, const char *row) {
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        for (size_t element = 0; variable->is_status && element < variable->count; element++) {
            if (row_has(row, variable, SIDE_OUT, element) &&
                row_integer(row, variable, SIDE_OUT, element) != variable->success) {
                return false;
            }
        }
    }
    return !row_is_unfinished(binding, row);
}

static enum fault check_values(const struct binding *binding, const char *row) {
    for (size_t i = 0; i < SIDE_COUNT * binding->variable_count; i++) {
        struct coding coding = {.variable = binding->variables[i % binding->variable_count],
                                .side = (enum side)(i / binding->variable_count)};
        size_t count = variable_has(coding.variable, coding.side) ? coding.variable->count : 0;
        for (size_t element = 0; element < count; element++) {
            double features[4]; /* two parts of two */
            enum fault fault = row_has(row, coding.variable, coding.side, element)
                                   ? coding_expand(&coding, row, element, features)
                                   : FAULT_NONE;
            if (fault) {
                return fault;
            }
        }
    }
    return FAULT_NONE;
}

static void keep(struct rows *kept, const char *row) {
    memmove(rows_at(kept, kept->count++), row, kept->binding->row_bytes);
}

static void keep_sound(struct rows *rows, struct codec_census *census) {
    struct rows kept = {rows->binding, rows->data, 0};
    for (size_t i = 0; i < rows->count; i++) {
        const char *row = rows_at(rows, i);
        if (!succeeded(rows->binding, row)) {
            census->failed++;
            continue;
        }
        enum fault fault = check_values(rows->binding, row);
        census->not_finite += fault == FAULT_INPUT_NOT_FINITE;
        census->out_of_bounds += fault == FAULT_BOUNDS;
        census->outside_iso += fault == FAULT_RANGE;
        if (!fault) {
            keep(&kept, row);
        }
    }
    *rows = kept;
}

static bool same_fixed(const struct binding *binding, const char *a, const char *b) {
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        size_t offset = variable->offset[SIDE_IN];
        if (variable->is_fixed && memcmp(a + offset, b + offset, variable_bytes(variable)) != 0) {
            return false;
        }
    }
    return true;
}

size_t codec_keep_latest_fixed(const struct binding *binding, void *rows, size_t count) {
    struct rows all = {binding, rows, count};
    struct rows kept = {binding, rows, 0};
    size_t last = count;
    while (last > 0 && !succeeded(binding, rows_at(&all, last - 1))) {
        last--;
    }
    const char *latest = last > 0 ? rows_at(&all, last - 1) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (!latest || same_fixed(binding, rows_at(&all, i), latest)) {
            keep(&kept, rows_at(&all, i));
            latest = i + 1 == last ? rows_at(&kept, kept.count - 1) : latest; /* it has moved */
        }
    }
    return kept.count;
}

struct tally {
    uint32_t codes[COUNTED_ALIASINGS]; /* the commonest first */
    size_t counts[COUNTED_ALIASINGS];
    size_t used;
};

static size_t rank_of(const struct tally *tally, uint32_t code) {
    size_t rank = 0;
    while (rank < tally->used && tally->codes[rank] != code) {
        rank++;
    }
    return rank;
}

static void count_code(struct tally *tally, uint32_t code) {
    size_t rank = rank_of(tally, code);
    size_t count = rank < tally->used ? tally->counts[rank] + 1 : 1;
    if (rank == COUNTED_ALIASINGS) {
        rank--; /* takes the place of the rarest */
    } else if (rank == tally->used) {
        tally->used++;
    }
    for (; rank > 0 && tally->counts[rank - 1] < count; rank--) {
        tally->codes[rank] = tally->codes[rank - 1];
        tally->counts[rank] = tally->counts[rank - 1];
    }
    tally->codes[rank] = code;
    tally->counts[rank] = count;
}

static void keep_common_aliasing(struct rows *rows, struct codec_census *census) {
    struct tally tally = {.used = 0};
    for (size_t i = 0; i < rows->count; i++) {
        count_code(&tally, row_aliasing(rows->binding, rows_at(rows, i)));
    }
    struct rows kept = {rows->binding, rows->data, 0};
    for (size_t i = 0; i < rows->count; i++) {
        if (rank_of(&tally, row_aliasing(rows->binding, rows_at(rows, i))) < KEPT_ALIASINGS) {
            keep(&kept, rows_at(rows, i));
        }
    }
    census->rare_aliasing = rows->count - kept.count;
    *rows = kept;
}

void rows_keep_usable(struct rows *rows, struct codec_census *census) {
    *census = (struct codec_census){0};
    keep_sound(rows, census);
    size_t count = codec_keep_latest_fixed(rows->binding, rows->data, rows->count);
    census->other_fixed = rows->count - count;
    rows->count = count;
    keep_common_aliasing(rows, census);
}
