/* The evenness that defines each design. */
#include "explore/design.h"
#include "explore/sobol.h"
#include "support/assertions.h"

#include <stdlib.h>

enum {
    AXES = 12,
    BITS = 10,
    POINTS = 1 << BITS
};

static double points[POINTS][AXES];

static void draw(enum design_kind kind, uint64_t count, uint64_t seed) {
    struct error error;
    struct design design = {kind, AXES, count, .seed = seed};
    assert_true(design_prepare(&design, NULL, &error));
    for (uint64_t i = 0; i < count; i++) {
        design_point(&design, i, points[i]);
    }
    design_release(&design);
}

/* Whether each of `across` by `down` cells holds as many of the first `count` points. */
static bool is_even(size_t count, size_t a, size_t across, size_t b, size_t down) {
    size_t cells[POINTS] = {0};
    bool even = true;
    for (size_t i = 0; i < count; i++) {
        size_t cell =
            (size_t)(points[i][a] * (double)across) * down + (size_t)(points[i][b] * (double)down);
        even &= ++cells[cell] <= count / (across * down);
    }
    return even;
}

TEST(a_latin_hypercube_of_any_size_has_one_point_in_each_slice) {
    for (size_t count = 1; count <= POINTS; count += 1 + count / 3) {
        draw(DESIGN_LATIN, count, count);
        for (size_t axis = 0; axis < AXES; axis++) {
            assert_true(is_even(count, axis, count, 0, 1));
        }
    }
}

TEST(no_axis_follows_another_or_the_order) {
    const enum design_kind kinds[] = {DESIGN_LATIN, DESIGN_RANDOM};
    for (size_t k = 0; k < 2; k++) {
        draw(kinds[k], POINTS, 1);
        for (size_t a = 0; a < AXES; a++) {
            for (size_t b = 0; b <= a; b++) {
                double correlation = 0;
                for (size_t i = 0; i < POINTS; i++) {
                    double other = b < a ? points[i][b] : (double)i / POINTS;
                    correlation += 12 * (points[i][a] - 0.5) * (other - 0.5) / POINTS;
                }
                assert_near(correlation, 0, 4 / sqrt(POINTS));
            }
        }
    }
}

/* Sobol's theorem: with polynomials of degrees d and e, 2^m points lie evenly in any boxes of area
 * 2^(t - m), where t = d + e - 2. */
TEST(sobol_points_form_nets) {
    const int degrees[AXES] = {1, 1, 2, 3, 3, 4, 4, 5, 5, 5, 5, 5};
    draw(DESIGN_SOBOL, POINTS, 7);
    for (size_t a = 0; a < AXES; a++) {
        assert_true(is_even(POINTS, a, POINTS, 0, 1) && is_even(64, a, 64, 0, 1));
        for (size_t b = 0; b < a; b++) {
            int bits = BITS - (degrees[a] + degrees[b] - 2);
            for (int across = 0; across <= bits; across++) {
                assert_true(
                    is_even(POINTS, a, (size_t)1 << across, b, (size_t)1 << (bits - across)));
            }
        }
    }
    double first = points[0][0];
    draw(DESIGN_SOBOL, 1, 8);
    assert_true(points[0][0] != first);
}

TEST(too_many_axes_are_refused) {
    struct error error;
    struct design grid = {DESIGN_GRID, 70, .count = 1000000};
    assert_false(design_prepare(&grid, NULL, &error));
    assert_contains(error.text, "at least 2^70 samples");
    design_release(&grid);
    assert_false(design_prepare(&(struct design){DESIGN_SOBOL, SOBOL_MOST_AXES + 1, .count = 10},
                                NULL, &error));
    assert_contains(error.text, "PHASM_DESIGN=latin");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_latin_hypercube_of_any_size_has_one_point_in_each_slice),
        cmocka_unit_test(no_axis_follows_another_or_the_order),
        cmocka_unit_test(sobol_points_form_nets),
        cmocka_unit_test(too_many_axes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
