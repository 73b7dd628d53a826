/* Proves calls independent from their strides and extents, and moves their values by columns. */
#include "optics/series.h"

enum {
    CALLS_AT_ONCE = 64, /* so that their data is still in the cache for the next column */
    PAIR_BYTES = 2 * sizeof(double),
    FEW_BYTES = 4 * PAIR_BYTES,
};

/* The bytes of one root in all the calls. */
struct sweep {
    uintptr_t first; /* in the first call */
    uintptr_t size;  /* in one call */
    uintptr_t step;  /* without its sign */
    uintptr_t low;
    uintptr_t high;
};

static struct sweep sweep_of(const struct region *extent, struct series series, size_t count) {
    uintptr_t first = series.start + extent->start;
    uintptr_t last = (uintptr_t)series_at(series, count - 1) + extent->start;
    uintptr_t size = extent->end - extent->start;
    return series.stride < 0
               ? (struct sweep){first, size, -(uintptr_t)series.stride, last, first + size}
               : (struct sweep){first, size, (uintptr_t)series.stride, first, last + size};
}

/* Either they lie in different places, or they take turns as the members of an array of structs do.
 */
static bool sweeps_are_apart(struct sweep a, struct sweep b) {
    if (a.high <= b.low || b.high <= a.low) {
        return true;
    }
    if (a.step != b.step || a.step == 0) {
        return false;
    }
    if (a.first > b.first) {
        return sweeps_are_apart(b, a);
    }
    uintptr_t phase = (b.first - a.first) % a.step;
    return phase >= a.size && phase + b.size <= a.step;
}

bool series_are_apart(const struct plan *plan, const struct series *roots, size_t count) {
    size_t root_count = plan->binding->root_count;
    bool apart = plan->extents != NULL;
    for (size_t a = 0; apart && a < root_count; a++) {
        apart = roots[a].start && series_at(roots[a], count - 1);
        if (!apart || !plan->extents[a].written) {
            continue;
        }
        struct sweep written = sweep_of(&plan->extents[a], roots[a], count);
        apart = written.step >= written.size;
        for (size_t b = 0; apart && b < root_count; b++) {
            apart =
                a == b || sweeps_are_apart(written, sweep_of(&plan->extents[b], roots[b], count));
        }
    }
    return apart;
}

/* Inlined with a constant size, this is a loop of plain loads and stores. */
static inline void copy_each(struct series to, struct series from, size_t count, size_t size) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        memcpy(series_at(to, i), series_at(from, i), size);
    }
}

/* For a few doubles, this beats a call of memcpy for each value. The last pair may overlap. */
static void copy_in_pairs(struct series to, struct series from, size_t count, size_t size) {
    for (size_t done = 0; done < size; done += PAIR_BYTES) {
        size_t offset = done + PAIR_BYTES <= size ? done : size - PAIR_BYTES;
        copy_each(series_from(to, 0, offset), series_from(from, 0, offset), count, PAIR_BYTES);
    }
}

void series_copy(struct series to, struct series from, size_t count, size_t size) {
    if ((size_t)to.stride == size && (size_t)from.stride == size) {
        memcpy(series_at(to, 0), series_at(from, 0), count * size);
    } else if (size == sizeof(double)) {
        copy_each(to, from, count, sizeof(double));
    } else if (size == sizeof(float)) {
        copy_each(to, from, count, sizeof(float));
    } else if (size >= PAIR_BYTES && size <= FEW_BYTES) {
        copy_in_pairs(to, from, count, size);
    } else {
        copy_each(to, from, count, size);
    }
}

static void move_side(const struct plan *plan, enum side side, const struct series *roots,
                      size_t first, size_t end, const char *rows) {
    const struct plan_side *own = &plan->sides[side];
    struct series all_rows = {(uintptr_t)rows, (ptrdiff_t)plan->binding->row_bytes};
    for (; first < end; first += CALLS_AT_ONCE) {
        size_t count = end - first < CALLS_AT_ONCE ? end - first : CALLS_AT_ONCE;
        for (const struct copy *copy = own->copies; copy < own->copies + own->copy_count; copy++) {
            struct series place = series_from(roots[copy->root], first, copy->offset);
            struct series packed = series_from(all_rows, first, copy->row_offset);
            series_copy(side == SIDE_IN ? packed : place, side == SIDE_IN ? place : packed, count,
                        copy->size);
        }
    }
}

void series_gather(const struct plan *plan, const struct series *roots, size_t first, size_t end,
                   char *rows) {
    move_side(plan, SIDE_IN, roots, first, end, rows);
    for (size_t i = first; i < end; i++) {
        row_set_code(plan->binding, rows + i * plan->binding->row_bytes, 0);
    }
}

void series_scatter(const struct plan *plan, const struct series *roots, size_t first, size_t end,
                    const char *rows) {
    move_side(plan, SIDE_OUT, roots, first, end, rows);
}
