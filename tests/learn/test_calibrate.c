/* Calibration is as sure as it says, on verdicts drawn from a known law. */
#include "base/random.h"
#include "learn/calibrate.h"
#include "support/assertions.h"

enum {
    ROWS = 4000
};

static uint64_t random_state;

TEST(the_bound_is_that_of_clopper_and_pearson) {
    assert_near(upper_bound(0, 299), 1 - pow(0.05, 1.0 / 299), 1e-9);
    assert_int_equal(calls_to_prove(0.99), 299);
    static const int cases[][2] = {{1, 10}, {5, 1000}, {380, 40000}, {900, 1000}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int n = cases[i][1];
        double p = upper_bound(cases[i][0], n);
        double chance = 0;
        for (int k = 0; k <= cases[i][0]; k++) {
            chance += exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(p) +
                          (n - k) * log1p(-p));
        }
        assert_near(chance, 0.05, 1e-6);
    }
    assert_true(upper_bound(3, 3) == 1 && upper_bound(0, 0) == 1);
}

/* Scores are even on (0, 1), and a call is wrong with the chance base + slope * score. Each verdict
 * lasts for `run` calls, as in a program whose calls resemble their neighbours. */
struct law_of_errors {
    double base;
    double slope;
    size_t run;
};

static struct verdicts draw(struct verdict *each, size_t count, struct law_of_errors law) {
    for (size_t i = 0; i < count; i++) {
        double score = random_uniform(&random_state, 0, 1);
        bool wrong = random_uniform(&random_state, 0, 1) < law.base + law.slope * score;
        each[i] = (struct verdict){FAULT_NONE, (float)score, wrong ? 2 : 0.1F};
        each[i].error = i % law.run ? each[i - 1].error : each[i].error;
    }
    return (struct verdicts){each, count};
}

/* Over many calibrations. */
struct record {
    double kept;
    double broken; /* kept, though the true share of wrong answers is over 1% */
    double threshold;
};

static struct record repeat(struct law_of_errors law) {
    enum {
        TRIALS = 200
    };
    static struct verdict memory[2][ROWS];
    struct record record = {0, 0, 0};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct calibration_rows rows = {.tuning = draw(memory[0], ROWS / 2, law),
                                        .calibration = draw(memory[1], ROWS, law)};
        struct outcome outcome;
        bool kept = false;
        assert_true(calibrate(&rows, 0.99, &outcome, &kept));
        record.kept += kept / (double)TRIALS;
        record.broken +=
            (kept && law.base + law.slope * outcome.threshold / 2 > 0.01) / (double)TRIALS;
        record.threshold += kept * outcome.threshold / TRIALS;
    }
    return record;
}

TEST(a_good_model_answers_nearly_everything) {
    struct record record = repeat((struct law_of_errors){0.002, 0, 1});
    assert_true(record.kept > 0.97 && record.threshold > 0.95);
}

TEST(a_model_just_short_of_the_promise_passes_at_most_one_time_in_twenty) {
    assert_true(repeat((struct law_of_errors){0.0101, 0, 1}).broken <= 0.05);
}

TEST(the_threshold_stops_short_of_where_errors_add_up) {
    struct record record = repeat((struct law_of_errors){0, 0.03, 1}); /* the limit is 2/3 */
    assert_true(record.broken <= 0.05 && record.kept > 0.5);
}

TEST(failures_that_come_in_runs_count_as_less_evidence) {
    /* Taken as independent, these would pass about one time in five. */
    assert_true(repeat((struct law_of_errors){0.012, 0, 10}).broken <= 0.08);
}

TEST(a_wrong_answer_to_an_often_repeated_call_is_a_veto) {
    static struct verdict memory[3][ROWS];
    struct law_of_errors perfect = {0, 0, 1};
    struct calibration_rows rows = {.tuning = draw(memory[0], ROWS, perfect),
                                    .calibration = draw(memory[1], ROWS, perfect),
                                    .calls = draw(memory[2], ROWS, perfect)};
    for (size_t i = 0; i < ROWS / 10; i++) {
        memory[2][i] = (struct verdict){FAULT_NONE, 0.01F, 5};
    }
    struct outcome outcome;
    bool kept = true;
    assert_true(calibrate(&rows, 0.99, &outcome, &kept) && !kept);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bound_is_that_of_clopper_and_pearson),
        cmocka_unit_test(a_good_model_answers_nearly_everything),
        cmocka_unit_test(a_model_just_short_of_the_promise_passes_at_most_one_time_in_twenty),
        cmocka_unit_test(the_threshold_stops_short_of_where_errors_add_up),
        cmocka_unit_test(failures_that_come_in_runs_count_as_less_evidence),
        cmocka_unit_test(a_wrong_answer_to_an_often_repeated_call_is_a_veto),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
