/* Bounds and conservation laws hold to rounding, even where the model is a poor one: here a linear
 * fit of a reaction that is not linear. */
#include "runtime/fixture.h"

#include <float.h>

enum {
    SPECIES = 4
}; /* A, B, AB and an inert trace */

static const double atoms_a[SPECIES] = {1, 0, 1, 0};
static const double atoms_b[SPECIES] = {0, 1, 1, 0};
static phasm_surrogate *s;

static void react(double amounts[SPECIES]) {
    double extent = fmin(amounts[0], amounts[1]);
    PHASM_CALL(s, (amounts[0] -= extent, amounts[1] -= extent, amounts[2] += extent), amounts);
}

static void draw(double amounts[SPECIES]) {
    for (int i = 0; i < SPECIES; i++) {
        amounts[i] = uniform(0.1, 1) * (i == 3 ? 1e-9 : 1);
    }
}

TEST(several_laws_hold_together_with_bounds) {
    phasm_builder *b = phasm_builder_new("reaction");
    phasm_variable *amounts =
        phasm_bounds(PHASM_LOCAL_ARRAY(b, double, "amounts", SPECIES, PHASM_INOUT), 0, HUGE_VAL);
    phasm_conserve(phasm_conserve(amounts, "A", atoms_a, SPECIES), "B", atoms_b, SPECIES);
    phasm_conserve(amounts, "A and B", (double[]){2, 3, 5, 0},
                   SPECIES); /* follows from the others */
    s = capturing(b);
    double before[SPECIES];
    for (int i = 0; i < 1000; i++) {
        draw(before);
        react(before);
    }
    learn_linear(s);
    size_t on_a_bound = 0;
    for (int i = 0; i < 2000; i++) {
        draw(before);
        double after[SPECIES];
        size_t answered = phasm_count(s, PHASM_COUNT_ANSWERED);
        react(memcpy(after, before, sizeof after));
        assert_true(after[0] >= 0 && after[1] >= 0 && after[2] >= 0);
        assert_near(after[0] + after[2], before[0] + before[2], 16 * DBL_EPSILON);
        assert_near(after[1] + after[2], before[1] + before[2], 16 * DBL_EPSILON);
        assert_near(after[3], before[3], 1e-14);
        on_a_bound += phasm_count(s, PHASM_COUNT_ANSWERED) > answered && after[0] * after[1] == 0;
    }
    assert_in_range(phasm_count(s, PHASM_COUNT_ANSWERED), 1950, 2000);
    assert_in_range(on_a_bound, 100, 1900);
    phasm_free(s);
}

static void split(double total, float parts[2]) {
    PHASM_CALL(s,
               (parts[0] = (float)fmin(total * total, 1),
                parts[1] = (float)(total + 1 - (double)parts[0]) / 2),
               &total, &parts[0], &parts[1]);
}

static phasm_builder *split_builder(double most) {
    phasm_builder *b = phasm_builder_new("split");
    phasm_conserve(PHASM_LOCAL_PRIMITIVE(b, double, "total", PHASM_IN), "sum", NULL, 0);
    phasm_conserve(phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, float, "first", PHASM_OUT), 0, 1), "sum",
                   NULL, 0);
    phasm_conserve(phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, float, "second", PHASM_OUT), 0, most),
                   "sum", &(double){2}, 1);
    phasm_set_total(b, "sum", 1);
    return b;
}

TEST(a_law_spans_variables_and_one_that_cannot_hold_goes_to_the_original) {
    s = capturing(split_builder(9));
    float parts[2];
    for (int i = 0; i <= 300; i++) {
        split(i / 100.0, parts);
    }
    learn_linear(s);
    assert_answered(s, split(2.9, parts));
    assert_near(parts[0] + 2 * parts[1], 3.9, 8 * (double)FLT_EPSILON);
    phasm_free(s);
    s = phasm_finish(split_builder(1));
    phasm_set_mode(s, PHASM_MODE_INFER);
    assert_counted(s, PHASM_FALLBACK_OUTPUT_UNFIT, split(2.9, parts));
    phasm_free(s);
}

TEST(a_bad_law_is_refused_and_a_model_keeps_to_its_own) {
    static const char *const causes[] = {"needs one weight for each element",
                                         "is in that law already", "has no output",
                                         "a whole output"};
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        phasm_builder *b = plane_builder();
        phasm_variable *x =
            phasm_conserve(phasm_find_variable(b, "x"), "law", atoms_a, i == 0 ? 2 : 1);
        if (i % 2) {
            phasm_conserve(i == 1 ? x : PHASM_LOCAL_PRIMITIVE(b, int, "n", PHASM_OUT), "law", NULL,
                           0);
        }
        assert_null(phasm_finish(b));
        assert_contains(phasm_last_error(), causes[i]);
    }
    phasm_free(plane_with_model(plane_builder()));
    phasm_builder *b = plane_builder();
    phasm_conserve(phasm_find_variable(b, "z"), "law", NULL, 0);
    s = phasm_finish(b);
    phasm_set_mode(s, PHASM_MODE_INFER);
    assert_counted(s, PHASM_FALLBACK_NO_MODEL, plane(s, 0.5, 0.5));
    assert_contains(sandbox_log(), "expects other conservation laws");
    phasm_free(s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(several_laws_hold_together_with_bounds),
        SANDBOXED(a_law_spans_variables_and_one_that_cannot_hold_goes_to_the_original),
        SANDBOXED(a_bad_law_is_refused_and_a_model_keeps_to_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
