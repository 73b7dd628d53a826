/* Really trained models keep their promise on fresh calls, judged here against the formula. */
#include "runtime/fixture.h"

#include <stdio.h>

#define TOLERANCE 0.004 /* about 0.5% of the standard deviation of each function here */

enum {
    ROWS = 12000
};

typedef double formula(const double *x);
typedef void sampler(double *x);

static phasm_surrogate *s;
static double gain = 1; /* a global that no binding knows of */

static double smooth(const double *x) {
    return gain * sin(2 * x[0]) * x[1] + exp(x[2]) * cos(x[0] * x[1]);
}

static double jump(const double *x) {
    return sin(3 * x[0]) + x[1] * x[2] + (x[0] * x[0] + x[1] > 0.3 + 0.2 * x[2]);
}

static double noise(const double *x) {
    return 0 * x[0] + uniform(0, 3);
}

/* A solver that fails in a pocket in the middle of its range. */
static double pocket(const double *x) {
    return hypot(x[0], x[1]) < 0.3 ? (double)NAN : x[0] + x[1] * x[2];
}

static jmp_buf escape;

static double throwing_pocket(const double *x) {
    if (isnan(pocket(x))) {
        longjmp(escape, 1);
    }
    return pocket(x);
}

static void box(double *x) {
    for (int i = 0; i < 3; i++) {
        x[i] = uniform(-1, 1);
    }
}

static void helix(double *x) {
    x[2] = uniform(-1, 1);
    x[0] = cos(10 * x[2]);
    x[1] = sin(10 * x[2]);
}

static double call_or_throw(formula *function, const double *x) {
    double y = 0;
    PHASM_CALL(s, y = function(x), x, &y);
    return y;
}

static double call(formula *function, const double *x) {
    if (setjmp(escape)) {
        return (double)NAN;
    }
    return call_or_throw(function, x);
}

static phasm_result capture_and_train(phasm_builder *b, formula *function, sampler *draw,
                                      const char *steps) {
    s = capturing(b);
    for (int i = 0; i < ROWS; i++) {
        double x[3];
        draw(x);
        call(function, x);
    }
    phasm_configure("PHASM_TRAIN_STEPS", steps);
    phasm_result result = phasm_train(s);
    phasm_set_mode(s, PHASM_MODE_INFER);
    return result;
}

static phasm_result train(formula *function, sampler *draw, const char *steps, double absolute,
                          double relative) {
    phasm_builder *b = phasm_builder_new("promise");
    PHASM_LOCAL_ARRAY(b, double, "x", 3, PHASM_IN);
    phasm_tolerance(PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_OUT), absolute, relative);
    return capture_and_train(b, function, draw, steps);
}

/* Shares of all calls. */
struct shares {
    double answered;
    double wrong;
};

static struct shares ask(formula *function, sampler *draw, double absolute, double relative) {
    enum {
        CALLS = 40000
    };
    size_t before = phasm_count(s, PHASM_COUNT_ANSWERED);
    double wrong = 0;
    for (int i = 0; i < CALLS; i++) {
        double x[3];
        draw(x);
        double y = call(function, x);
        double truth = function == throwing_pocket ? pocket(x) : function(x);
        wrong += isnan(truth) ? !isnan(y) : fabs(y - truth) > absolute + relative * fabs(truth);
    }
    struct shares shares = {(double)(phasm_count(s, PHASM_COUNT_ANSWERED) - before) / CALLS,
                            wrong / CALLS};
    printf("answered %.2f%% of calls; %.2f%% of calls were wrong\n", 100 * shares.answered,
           100 * shares.wrong);
    return shares;
}

static void assert_promise(formula *function, sampler *draw, double least_answered) {
    struct shares shares = ask(function, draw, TOLERANCE, 0);
    assert_true(shares.answered >= least_answered);
    assert_true(shares.wrong <= 0.01 * shares.answered);
}

TEST(trained_along_a_curve_it_refuses_the_rest_of_the_box) {
    assert_int_equal(train(smooth, helix, "3000", TOLERANCE, 0), PHASM_OK);
    assert_promise(smooth, helix, 0.95);
    /* Validation records what the network says of the calls that the guard refuses, too. */
    phasm_set_mode(s, PHASM_MODE_VALIDATE);
    ask(smooth, box, TOLERANCE, 0);
    phasm_free(s);
    size_t count = 0;
    struct __attribute__((packed)) {
        double x[3], truth;
        uint32_t aliasing;
        double answer;
        float score;
        uint32_t fallback;
    } *rows = validated_rows("promise", sizeof *rows, &count);
    double would_be_wrong = 0;
    double let_through = 0;
    for (size_t i = 0; i < count; i++) {
        bool wrong = isfinite(rows[i].score) && fabs(rows[i].answer - rows[i].truth) > TOLERANCE;
        would_be_wrong += wrong;
        let_through += wrong && !rows[i].fallback;
    }
    printf("of %.0f calls that would have been wrong, %.0f were let through\n", would_be_wrong,
           let_through);
    assert_true(would_be_wrong > 10000 && let_through <= 0.01 * would_be_wrong);
    free(rows);
}

TEST(the_promise_holds_across_a_jump) {
    assert_int_equal(train(jump, box, "3900", TOLERANCE, 0), PHASM_OK);
    assert_promise(jump, box, 0.8);
    phasm_free(s);
}

TEST(an_answer_where_the_original_fails_counts_as_wrong) {
    assert_int_equal(train(pocket, box, "2000", TOLERANCE, 0), PHASM_OK);
    assert_promise(pocket, box, 0.8);
    phasm_free(s);
}

TEST(so_does_an_answer_where_the_original_throws) {
    assert_int_equal(train(throwing_pocket, box, "2000", TOLERANCE, 0), PHASM_OK);
    assert_promise(throwing_pocket, box, 0.8);
    phasm_free(s);
}

TEST(on_noise_nothing_is_answered_and_the_user_is_told_why) {
    assert_int_equal(train(noise, box, "300", TOLERANCE, 0), PHASM_ERROR_TRAINING);
    assert_contains(phasm_last_error(), "no model is good enough, so model 1 will answer nothing");
    assert_contains(phasm_last_error(), "look for noise, or an input that is not bound");
    assert_true(ask(noise, box, HUGE_VAL, 0).answered == 0);
    assert_int_equal(sandbox_log_count("model 1 is not good enough to answer"), 1);
    phasm_free(s);
}

TEST(a_global_changed_after_training_is_caught_by_the_audit) {
    phasm_configure("PHASM_AUDIT", NULL);
    assert_int_equal(train(smooth, box, "1500", TOLERANCE, 0), PHASM_OK);
    assert_promise(smooth, box, 0.9);
    gain = 1.1;
    assert_true(ask(smooth, box, TOLERANCE, 0).answered < 0.25);
    assert_true(ask(smooth, box, TOLERANCE, 0).answered == 0);
    assert_int_equal(sandbox_log_count("breaks its promise"), 1);
    gain = 1;
    phasm_free(s);
}

static void decades(double *x) {
    box(x);
    x[0] = pow(10, 4 * x[0]);
}

static double rate(const double *x) {
    return pow(x[0], 1.5 + 0.2 * x[1]) / (1 + x[0]) * (2 + x[2]);
}

TEST(data_that_spans_decades_gets_log_scales_by_itself) {
    assert_int_equal(train(rate, decades, "2000", 0, 0.02), PHASM_OK);
    struct shares shares = ask(rate, decades, 0, 0.02);
    assert_true(shares.answered > 0.95 && shares.wrong <= 0.01 * shares.answered);
    phasm_free(s);
}

static int levels;

/* The first input is a parameter that each run sets once. */
static void runs(double *x) {
    static int calls;
    box(x);
    int run = calls++ / (ROWS / levels) % levels;
    x[0] = 2.0 * run / (levels - 1) - 1;
}

TEST(a_parameter_with_few_values_is_answered_only_at_them) {
    levels = 8;
    assert_int_equal(train(smooth, runs, "1500", TOLERANCE, 0), PHASM_OK);
    assert_contains(sandbox_log(), "\"x\" takes only 8 values");
    assert_promise(smooth, runs, 0.9);
    assert_true(ask(smooth, box, TOLERANCE, 0).answered == 0);
    phasm_free(s);
}

TEST(between_more_values_the_model_is_tested_on_whole_runs) {
    levels = 40;
    assert_int_equal(train(smooth, runs, "1500", TOLERANCE, 0), PHASM_OK);
    assert_promise(smooth, box, 0.5);
    phasm_free(s);
}

static double pole(const double *x) {
    return (2 + x[1]) / (x[0] * x[0] + 1e-12);
}

static double threshold(const double *x) {
    return fmax(0, x[0]);
}

TEST(a_tolerance_that_does_not_suit_its_output_gets_a_warning) {
    train(threshold, box, "10", 0, 0.01);
    assert_contains(sandbox_log(), "\"y\" is often exactly 0");
    phasm_free(s);
    phasm_builder *b = phasm_builder_new("tails");
    PHASM_LOCAL_ARRAY(b, double, "x", 3, PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_OUT);
    capture_and_train(b, pole, box, "10");
    assert_contains(sandbox_log(), "a few large values set the default tolerance of \"y\"");
    phasm_free(s);
}

TEST(a_loose_tolerance_finds_a_small_network) {
    assert_int_equal(train(smooth, box, "6000", 0.3, 0), PHASM_OK);
    assert_contains(sandbox_log(), "x16) on ");
    phasm_free(s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(trained_along_a_curve_it_refuses_the_rest_of_the_box),
        SANDBOXED(the_promise_holds_across_a_jump),
        SANDBOXED(an_answer_where_the_original_fails_counts_as_wrong),
        SANDBOXED(so_does_an_answer_where_the_original_throws),
        SANDBOXED(on_noise_nothing_is_answered_and_the_user_is_told_why),
        SANDBOXED(a_global_changed_after_training_is_caught_by_the_audit),
        SANDBOXED(data_that_spans_decades_gets_log_scales_by_itself),
        SANDBOXED(a_parameter_with_few_values_is_answered_only_at_them),
        SANDBOXED(between_more_values_the_model_is_tested_on_whole_runs),
        SANDBOXED(a_tolerance_that_does_not_suit_its_output_gets_a_warning),
        SANDBOXED(a_loose_tolerance_finds_a_small_network),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
