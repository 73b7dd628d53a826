/* In infer mode a doubtful call goes to the original, untouched, and a counter says why. */
#include "runtime/fixture.h"

#include <float.h>

TEST(the_model_answers_inside_its_range_without_the_original) {
    phasm_surrogate *surrogate = plane_with_model(plane_builder());
    original_runs = 0;
    assert_near(plane(surrogate, 0.1, 0.7), -0.1, 1e-6);
    assert_near(plane(surrogate, 0, 1), -1, 1e-6);
    assert_int_equal(original_runs, 0);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_ANSWERED), 2);
    assert_int_equal(phasm_count(surrogate, (phasm_counter)999), 0);
    phasm_free(surrogate);
}

TEST(each_bad_input_has_its_counter) {
    phasm_builder *b = plane_builder();
    phasm_bounds(phasm_find_variable(b, "y"), 0.25, 2);
    phasm_surrogate *s = plane_with_model(b);
    original_runs = 0;
    assert_counted(s, PHASM_FALLBACK_RANGE, plane(s, 1 + DBL_EPSILON, 0.5));
    assert_counted(s, PHASM_FALLBACK_RANGE, plane(s, -DBL_TRUE_MIN, 0.5));
    assert_counted(s, PHASM_FALLBACK_RANGE, plane(s, 0.5, 1.5));
    assert_counted(s, PHASM_FALLBACK_BOUNDS, plane(s, 0.5, 0.2));
    assert_counted(s, PHASM_FALLBACK_INPUT_NOT_FINITE, assert_true(isnan(plane(s, NAN, 0.5))));
    assert_counted(s, PHASM_FALLBACK_INPUT_NOT_FINITE, plane(s, 0.5, -HUGE_VAL));
    double x = 0.5;
    assert_counted(s, PHASM_FALLBACK_NULL, PHASM_CALL(s, original_runs++, &x, &x, NULL));
    assert_answered(s, plane(s, 0.5, 0.5));
    assert_counted(s, PHASM_FALLBACK_ALIASING, PHASM_CALL(s, original_runs++, &x, &x, &x));
    assert_int_equal(original_runs, 8);
    assert_int_equal(phasm_count(s, PHASM_COUNT_FALLBACKS), 8);
    phasm_free(s);
}

/* A surrogate of x to a double and a value of `type`, whose model answers x and gain * x. */
static phasm_surrogate *amplifier(phasm_type type, float gain, double low, double high) {
    phasm_builder *b = phasm_builder_new("amplifier");
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "echo", PHASM_OUT);
    phasm_bounds(phasm_primitive(phasm_local(b, "y"), (int)type, "y", PHASM_OUT), low, high);
    phasm_surrogate *surrogate = phasm_finish(b);
    phasm_layer layer = {1, 2, PHASM_LINEAR, (float[]){1, gain}, (float[]){0, 0}};
    store_test_model(surrogate, &(phasm_network){1, &layer}, -1e30, 1e30);
    phasm_set_mode(surrogate, PHASM_MODE_INFER);
    return surrogate;
}

/* Whether the model answered. If not, no output has been written. */
static bool amplify(phasm_surrogate *surrogate, double x, void *y) {
    double echo = -7;
    bool answered = true;
    PHASM_CALL(surrogate, answered = false, &x, &echo, y);
    assert_true(answered || echo == -7);
    return answered;
}

TEST(an_integer_is_rounded_and_must_fit_its_type) {
    static const struct {
        phasm_type type;
        double fits, beyond;
        int64_t bits;
    } cases[] = {
        {PHASM_BOOL, 0.6, 1.6, 1},
        {PHASM_INT8, -128.4, -128.6, 0x80},
        {PHASM_UINT8, 255.4, 255.6, 255},
        {PHASM_UINT8, -0.4, -0.6, 0},
        {PHASM_INT16, 32767, 32768, 32767},
        {PHASM_UINT16, 65535, 65536, 65535},
        {PHASM_INT32, 0x1p31 - 128, 0x1p31, 0x7fffff80},
        {PHASM_UINT32, 0x1p31, 0x1p32, 0x80000000},
        {PHASM_INT64, -0x1p63, 0x1p63, INT64_MIN},
        {PHASM_UINT64, 0x1p63, 0x1p64, INT64_MIN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        phasm_surrogate *s = amplifier(cases[i].type, 1, -HUGE_VAL, HUGE_VAL);
        int64_t y = 0;
        assert_true(amplify(s, cases[i].fits, &y));
        assert_counted(s, PHASM_FALLBACK_OUTPUT_UNFIT, amplify(s, cases[i].beyond, &y));
        assert_int_equal(y, cases[i].bits);
        phasm_free(s);
    }
}

TEST(an_answer_that_overflows_is_never_written_nor_clamped) {
    static const phasm_type types[] = {PHASM_FLOAT, PHASM_DOUBLE, PHASM_LONG_DOUBLE, PHASM_INT32};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        phasm_surrogate *s = amplifier(types[i], 1e20F, 0, 1);
        long double y = 0;
        assert_counted(s, PHASM_FALLBACK_OUTPUT_NOT_FINITE, amplify(s, 1e30, &y));
        phasm_free(s);
    }
}

TEST(an_output_stays_inside_its_bounds_after_rounding) {
    phasm_surrogate *s = amplifier(PHASM_FLOAT, 1, 0, 0.1);
    float y = 1;
    assert_true(amplify(s, -3, &y) && y == 0);
    assert_true(amplify(s, 3, &y) && (double)y <= 0.1 && y > 0.0999F);
    phasm_free(s);
    s = amplifier(PHASM_INT32, 1, 0.5, 2.5);
    int n = 0;
    assert_true(amplify(s, 3, &n) && n == 2);
    phasm_free(s);
}

TEST(a_model_of_another_binding_is_refused_with_the_difference) {
    phasm_free(plane_with_model(plane_builder()));
    phasm_builder *b = plane_builder();
    phasm_as_log(phasm_find_variable(b, "y"));
    phasm_surrogate *s = phasm_finish(b);
    phasm_set_mode(s, PHASM_MODE_INFER);
    assert_counted(s, PHASM_FALLBACK_NO_MODEL, plane(s, 0.5, 0.5));
    assert_counted(s, PHASM_FALLBACK_NO_MODEL, plane(s, 0.5, 0.5));
    assert_int_equal(sandbox_log_count("plane: model 1 expects \"y\" through other isos"), 1);
    phasm_free(s);
}

TEST(scaling_in_double_resolves_a_julian_date_and_constants_are_exact) {
    phasm_builder *b = phasm_builder_new("dates");
    PHASM_LOCAL_ARRAY(b, double, "in", 2, PHASM_IN);
    PHASM_LOCAL_ARRAY(b, double, "out", 2, PHASM_OUT);
    phasm_surrogate *s = capturing(b);
    double in[2] = {0, 0.3};
    double out[2];
#define CALL(date)                                                                                 \
    do {                                                                                           \
        in[0] = date;                                                                              \
        PHASM_CALL(s, (out[0] = in[0] + 1e-3, out[1] = M_PI), in, out);                            \
    } while (0)
    for (int i = 0; i <= 100; i++) {
        CALL(2460000.5 + i / 100.0);
    }
    learn_linear(s);
    out[1] = 0;
    assert_answered(s, CALL(2460000.51234));
    assert_near(out[0], 2460000.51334, 1e-6);
    assert_true(out[1] == M_PI);
    in[1] = 0.3000001;
    assert_counted(s, PHASM_FALLBACK_RANGE, CALL(2460001));
    phasm_free(s);
}

/* Plain doubles in locals go in pairs, a global by the short cut, and an iso through a row. */
TEST(the_three_ways_to_the_network_give_the_same_answers) {
    static double global[3];
    double answers[3][100][4] = {{{0}}};
    for (int way = 0; way < 3; way++) {
        phasm_builder *b = phasm_builder_new("ways");
        PHASM_CURSOR(double)
        first = way == 1 ? PHASM_GLOBAL(b, double, "x", global) : PHASM_LOCAL(b, double, "x");
        phasm_variable *x = PHASM_PRIMITIVE(PHASM_ARRAY(first, 3), "x", PHASM_IN);
        phasm_bounds(PHASM_LOCAL_ARRAY(b, double, "y", 3, PHASM_OUT), -1, 2);
        if (way == 2) {
            phasm_as_affine(x, 1, 0);
        }
        phasm_surrogate *s = phasm_finish(b);
        phasm_layer layer = {3, 3, PHASM_LINEAR, (float[]){1, 2, 3, -3, 1, 0, 0.5F, 0, -1},
                             (float[]){0, 1, 0}};
        store_test_model(s, &(phasm_network){1, &layer}, 0, 1);
        phasm_set_mode(s, PHASM_MODE_INFER);
        for (int i = 0; i < 100; i++) {
            memcpy(global, (double[]){i / 99.0, (i % 7) / 7.0, (i % 11) / 9.0}, sizeof global);
            if (way == 1) {
                PHASM_CALL(s, answers[way][i][0] = 9, answers[way][i]);
            } else {
                PHASM_CALL(s, answers[way][i][0] = 9, global, answers[way][i]);
            }
        }
        assert_int_equal(phasm_count(s, PHASM_COUNT_ANSWERED), 91);
        phasm_free(s);
    }
    assert_memory_equal(answers[0], answers[2], sizeof answers[0]);
    assert_memory_equal(answers[1], answers[2], sizeof answers[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_model_answers_inside_its_range_without_the_original),
        SANDBOXED(each_bad_input_has_its_counter),
        SANDBOXED(the_three_ways_to_the_network_give_the_same_answers),
        SANDBOXED(an_integer_is_rounded_and_must_fit_its_type),
        SANDBOXED(an_answer_that_overflows_is_never_written_nor_clamped),
        SANDBOXED(an_output_stays_inside_its_bounds_after_rounding),
        SANDBOXED(a_model_of_another_binding_is_refused_with_the_difference),
        SANDBOXED(scaling_in_double_resolves_a_julian_date_and_constants_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
