/* Follows a plan through many calls whose roots are evenly spaced. */
#ifndef PHASM_OPTICS_SERIES_H
#define PHASM_OPTICS_SERIES_H

#include "optics/plan.h"

/* Where one root lies in each call. An array of these has one for each root of the binding. */
struct series {
    uintptr_t start;
    ptrdiff_t stride;
};

static inline char *series_at(struct series series, size_t call) {
    return (char *)(series.start + call * (uintptr_t)series.stride);
}

/* The place `offset` bytes in, from that call on. */
static inline struct series series_from(struct series series, size_t call, size_t offset) {
    return (struct series){(uintptr_t)series_at(series, call) + offset, series.stride};
}

/* Whether the first `count` calls are sure to be independent: no root is null, and no byte that one
 * writes is reached through another root or by another call. */
bool series_are_apart(const struct plan *plan, const struct series *roots, size_t count);

/* As site_gather of the inputs and site_scatter, for the calls from `first` to before `end`, each
 * with the row of its own number. The series are apart, and the plan has no steps on that side. */
void series_gather(const struct plan *plan, const struct series *roots, size_t first, size_t end,
                   char *rows);
void series_scatter(const struct plan *plan, const struct series *roots, size_t first, size_t end,
                    const char *rows);

/* Copies `count` values of `size` bytes. */
void series_copy(struct series to, struct series from, size_t count, size_t size);

#endif
