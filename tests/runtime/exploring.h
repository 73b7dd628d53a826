/* What the tests of explore mode share. None of them trains. */
#ifndef PHASM_TESTS_EXPLORING_H
#define PHASM_TESTS_EXPLORING_H

#include "runtime/fixture.h"

static inline phasm_surrogate *exploring(phasm_builder *builder, const char *samples) {
    phasm_configure("PHASM_ROUNDS", "0");
    phasm_configure("PHASM_SAMPLES", samples);
    phasm_surrogate *surrogate = capturing(builder);
    assert_int_equal(phasm_set_mode(surrogate, PHASM_MODE_EXPLORE), PHASM_OK);
    return surrogate;
}

static inline phasm_builder *bounded_plane(void) {
    phasm_builder *b = plane_builder();
    phasm_bounds(phasm_find_variable(b, "x"), 0, 1);
    phasm_bounds(phasm_find_variable(b, "y"), -4, 4);
    return b;
}

/* Frees the surrogate. The rows that finished must be the plane's. */
static inline struct plane_row *plane_rows(phasm_surrogate *surrogate, size_t expected) {
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_SAMPLES), expected);
    phasm_free(surrogate);
    size_t count = 0;
    struct plane_row *rows = captured_rows("plane", sizeof *rows, &count);
    for (size_t i = count - expected; i < count; i++) {
        assert_near(rows[i].z, rows[i].aliasing ? 0 : 3 * rows[i].x - 2 * rows[i].y + 1, 1e-12);
    }
    return rows;
}

static inline void assert_latin(const struct plane_row *rows, size_t count) {
    unsigned char seen[1000] = {0};
    for (size_t i = 0; i < count; i++) {
        seen[(size_t)(rows[i].x * (double)count)] |= 1;
        seen[(size_t)((rows[i].y + 4) / 8 * (double)count)] |= 2;
    }
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(seen[i], 3);
    }
}

static inline void assert_refused(phasm_surrogate *surrogate, const char *phrase) {
    assert_contains(sandbox_log(), phrase);
    assert_contains(phasm_last_error(), phrase);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_SAMPLES), 0);
    phasm_free(surrogate);
}

#endif
