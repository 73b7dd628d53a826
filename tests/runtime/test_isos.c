/* Isos and roles, from capture to answer. Each original is linear only through its isos. */
#include "runtime/fixture.h"

#include "support/complex_numbers.h"

#define REPEAT for (int repeat = 0; repeat < 400; repeat++)

static phasm_surrogate *s;
static phasm_variable *in;
static phasm_variable *out;

static phasm_builder *pair(void) {
    phasm_builder *b = phasm_builder_new("pair");
    in = PHASM_LOCAL_PRIMITIVE(b, double, "in", PHASM_IN);
    out = PHASM_LOCAL_PRIMITIVE(b, double, "out", PHASM_OUT);
    return b;
}

static double apply(double (*function)(double), double x) {
    double y = 0;
    PHASM_CALL(s, y = function(x), &x, &y);
    return y;
}

static void learn(phasm_builder *b, double (*function)(double), double low, double high) {
    s = capturing(b);
    for (int i = 0; i <= 400; i++) {
        apply(function, low + (high - low) * i / 400);
    }
    learn_linear(s);
}

#define assert_learned(function, x, tolerance)                                                     \
    assert_answered(s, assert_near(apply(function, x), function(x), tolerance))

static double power_law(double x) {
    return 1 - 1e-20 * pow(x - 5, -3);
}

static double cube(double x) {
    return x * x * x;
}

TEST(a_log_straightens_a_power_law_and_refuses_what_it_cannot_take) {
    phasm_builder *b = pair();
    phasm_as_log(phasm_as_affine(in, 1, -5));
    phasm_as_log(phasm_as_affine(out, -1, 1));
    learn(b, power_law, 5 + 1e-7, 5 + 1e-6);
    assert_learned(power_law, 5 + 2e-7, 1e-4);
    assert_counted(s, PHASM_FALLBACK_RANGE, apply(power_law, 4));
    phasm_free(s);
}

static double signed_square(double x) {
    return copysign(3 * (pow(1 + fabs(x) / 0.5, 2) - 1), x);
}

TEST(a_signed_log_covers_both_signs) {
    phasm_builder *b = pair();
    phasm_as_signed_log(in, 0.5);
    phasm_as_signed_log(out, 3);
    learn(b, signed_square, -1000, 1000);
    assert_learned(signed_square, -0.01, 1e-4);
    assert_learned(signed_square, 700, 100);
    phasm_free(s);
}

static double turn(double degrees) {
    return fmod(fmod(degrees + 100, 360) + 360, 360);
}

TEST(an_angle_has_no_seam_and_comes_back_in_the_range_that_it_was_seen_in) {
    phasm_builder *b = pair();
    phasm_as_angle(in, 360);
    phasm_as_angle(out, 360);
    learn(b, turn, 0, 360);
    assert_learned(turn, 258, 1e-3);
    assert_learned(turn, 262, 1e-3);
    assert_learned(turn, -36010, 1e-3);
    phasm_free(s);
}

static double creep(double x) {
    return x * (1 + 1e-9);
}

TEST(a_change_keeps_digits_that_a_float_cannot) {
    phasm_builder *b = pair();
    phasm_as_change(out, in);
    learn(b, creep, 1, 2);
    assert_learned(creep, 1.2345678912345, 1e-14);
    phasm_free(s);
}

TEST(a_change_after_a_log_is_a_ratio) {
    phasm_builder *b = pair();
    phasm_as_change(phasm_as_log(out), phasm_as_log(in));
    learn(b, cube, 0.01, 100);
    assert_learned(cube, 0.02, 1e-9);
    phasm_free(s);
}

static double next_whole(double x) {
    return round(x) + 1;
}

TEST(a_change_of_type_rounds_both_ways) {
    phasm_builder *b = pair();
    phasm_as_type(in, PHASM_INT16);
    phasm_as_type(out, PHASM_INT16);
    learn(b, next_whole, 0, 50);
    assert_learned(next_whole, 7.4, 0);
    assert_counted(s, PHASM_FALLBACK_RANGE, apply(next_whole, 1e6));
    phasm_free(s);
}

#define ROTATE(T, name)                                                                            \
    do {                                                                                           \
        phasm_builder *b = phasm_builder_new(name);                                                \
        PHASM_LOCAL_PRIMITIVE(b, T, "z", PHASM_INOUT);                                             \
        s = capturing(b);                                                                          \
        T z;                                                                                       \
        REPEAT {                                                                                   \
            z = (T)CMPLX(uniform(-1, 1), uniform(-1, 1));                                          \
            PHASM_CALL(s, z *= (T)CMPLX(0, 2), &z);                                                \
        }                                                                                          \
        learn_linear(s);                                                                           \
        z = (T)CMPLX(0.5, 0.25);                                                                   \
        PHASM_CALL(s, fail(), &z);                                                                 \
        assert_near(cabs((double complex)z - CMPLX(-0.5, 1)), 0, 1e-5);                            \
        phasm_free(s);                                                                             \
    } while (0)

TEST(a_complex_number_is_two_features) {
    ROTATE(float complex, "single");
    ROTATE(double complex, "double");
    ROTATE(long double complex, "extended");
}

static uint64_t lookup(uint64_t flags) {
    uint64_t code = 0;
    PHASM_CALL(s, code = flags == 1 ? UINT64_MAX : flags == 6 ? UINT64_MAX - 1 : 5, &flags, &code);
    return code;
}

TEST(categories_are_exact_and_an_unseen_one_falls_back) {
    phasm_builder *b = phasm_builder_new("lookup");
    phasm_as_category(PHASM_LOCAL_PRIMITIVE(b, uint64_t, "flags", PHASM_IN));
    phasm_as_category(PHASM_LOCAL_PRIMITIVE(b, uint64_t, "code", PHASM_OUT));
    s = capturing(b);
    REPEAT {
        lookup((uint64_t[]){1, 6, 4, UINT64_C(1) << 63}[below(4)]);
    }
    learn_linear(s);
    assert_answered(s, assert_int_equal(lookup(6), UINT64_MAX - 1));
    assert_answered(s, assert_int_equal(lookup(1), UINT64_MAX));
    assert_answered(s, assert_int_equal(lookup(UINT64_C(1) << 63), 5));
    assert_counted(s, PHASM_FALLBACK_CATEGORY, lookup(2));
    assert_counted(s, PHASM_FALLBACK_CATEGORY, lookup((UINT64_C(1) << 63) + 1));
    phasm_free(s);
}

static int solve(double x, double gain, double *y) {
    int status = -1;
    PHASM_CALL(s, (status = x > 1 ? 2 : 7, *y = x > 1 ? 1e9 : gain * x), &x, y, &gain, &status);
    return status;
}

TEST(failed_calls_and_old_fixed_values_are_not_learned) {
    phasm_builder *b = pair();
    phasm_fixed(PHASM_LOCAL_PRIMITIVE(b, double, "gain", PHASM_IN));
    phasm_status(PHASM_LOCAL_PRIMITIVE(b, int, "status", PHASM_OUT), 7);
    s = capturing(b);
    double y = 0;
    REPEAT {
        solve(uniform(0, 2), repeat < 300 ? 5 : 3, &y);
    }
    learn_linear(s);
    assert_answered(s, assert_int_equal(solve(0.5, 3, &y), 7));
    assert_near(y, 1.5, 1e-5);
    assert_counted(s, PHASM_FALLBACK_RANGE, assert_int_equal(solve(1.5, 3, &y), 2));
    assert_counted(s, PHASM_FALLBACK_FIXED, solve(0.5, 5, &y));
    phasm_free(s);
}

static void tick(int64_t *time) {
    PHASM_CALL(s, *time += 1, time);
}

TEST(an_integer_output_that_a_double_cannot_hold_is_not_learned) {
    phasm_builder *b = phasm_builder_new("clock");
    phasm_variable *time = PHASM_LOCAL_PRIMITIVE(b, int64_t, "time", PHASM_INOUT);
    phasm_as_change(time, time);
    s = capturing(b);
    REPEAT {
        tick(&(int64_t){repeat + (repeat % 2 ? INT64_C(1) << 60 : 0)});
    }
    learn_linear(s);
    assert_answered(s, tick(&(int64_t){100}));
    assert_counted(s, PHASM_FALLBACK_RANGE, tick(&(int64_t){(INT64_C(1) << 60) + 1}));
    phasm_free(s);
}

struct cartesian {
    double x, y;
};

struct polar {
    double radius, angle;
};

static void to_polar(const struct cartesian *from, struct polar *to) {
    *to = (struct polar){hypot(from->x, from->y), atan2(from->y, from->x)};
}

static void from_polar(const struct polar *from, struct cartesian *to) {
    *to = (struct cartesian){from->radius * cos(from->angle), from->radius * sin(from->angle)};
}

static void push_out(struct cartesian *point) {
    double factor = 1 + 1 / hypot(point->x, point->y);
    PHASM_CALL(s, (point->x *= factor, point->y *= factor), point);
}

TEST(a_pair_of_functions_is_an_iso_and_keeps_what_is_not_bound) {
    phasm_builder *b = phasm_builder_new("polar");
    PHASM_CURSOR(struct polar)
    polar =
        PHASM_ISO(PHASM_LOCAL(b, struct cartesian, "point"), struct polar, to_polar, from_polar);
    PHASM_PRIMITIVE(PHASM_FIELD(polar, radius), "radius", PHASM_INOUT);
    s = capturing(b);
    REPEAT {
        push_out(&(struct cartesian){uniform(-9, 9), uniform(-9, 9)});
    }
    learn_linear(s);
    struct cartesian point = {-3, 4};
    assert_answered(s, push_out(&point));
    assert_near(point.x, -3.6, 1e-4);
    assert_near(point.y, 4.8, 1e-4);
    phasm_free(s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_log_straightens_a_power_law_and_refuses_what_it_cannot_take),
        SANDBOXED(a_signed_log_covers_both_signs),
        SANDBOXED(an_angle_has_no_seam_and_comes_back_in_the_range_that_it_was_seen_in),
        SANDBOXED(a_change_keeps_digits_that_a_float_cannot),
        SANDBOXED(a_change_after_a_log_is_a_ratio),
        SANDBOXED(a_change_of_type_rounds_both_ways),
        SANDBOXED(a_complex_number_is_two_features),
        SANDBOXED(categories_are_exact_and_an_unseen_one_falls_back),
        SANDBOXED(failed_calls_and_old_fixed_values_are_not_learned),
        SANDBOXED(an_integer_output_that_a_double_cannot_hold_is_not_learned),
        SANDBOXED(a_pair_of_functions_is_an_iso_and_keeps_what_is_not_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
