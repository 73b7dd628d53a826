/* Whole fits: what they learn, what they keep, and how they end. */
#include "samples.h"

enum {
    WIDTH = 16,
    ROWS = 1000
};

static struct sample training;
static struct sample held_out;
static phasm_network *network;
static const struct fit_rows no_rows;

static int set_up(__attribute__((unused)) void **state) {
    training = sample_new(ROWS, 1);
    held_out = sample_new(ROWS / 4, 2);
    network = sample_network(WIDTH, PHASM_SILU);
    return 0;
}

static int tear_down(__attribute__((unused)) void **state) {
    sample_free(&training);
    sample_free(&held_out);
    network_free(network);
    return 0;
}

static struct fit_result fit(struct fit_options options) {
    return fit_or_fail(network, &training.rows, &held_out.rows, &options);
}

static struct fit_result fit_tuned(struct fit_options options, const struct fit_tuning *tuning) {
    struct fit_result result;
    struct error error;
    assert_true(fit_network_tuned(network, &training.rows, &held_out.rows, &options, tuning,
                                  &result, &error));
    return result;
}

static void assert_error_below(double limit) {
    struct sample unseen = sample_new(ROWS, 3);
    assert_near(sqrt(reference_loss(network, &unseen.rows)), 0, limit);
    sample_free(&unseen);
}

static void assert_loss_is(double loss, const struct fit_rows *rows) {
    double expected = reference_loss(network, rows);
    assert_near(loss, expected, 1e-2 * expected);
}

TEST(a_smooth_function_is_learned_and_the_losses_are_those_of_the_result) {
    struct fit_result result = fit(options_for_steps(1000));
    assert_error_below(6e-3);
    assert_int_equal(result.steps, 1000);
    assert_false(result.interrupted);
    assert_loss_is(result.training_loss, &training.rows);
    assert_loss_is(result.held_out_loss, &held_out.rows);
}

/* One row in fifty has any weight, so an even batch of 32 often has none. */
TEST(drawing_by_importance_finds_the_few_rows_that_matter) {
    for (size_t i = 0; i < ROWS * SAMPLE_OUTPUTS; i++) {
        training.weights[i] = i < 20 * SAMPLE_OUTPUTS ? 1 : 0;
    }
    training.rows.weights = training.weights;
    held_out.rows.count = 0;
    struct fit_tuning tuning = fit_default_tuning(network);
    tuning.batch = 32;
    double loss = fit_tuned(options_for_steps(600), &tuning).training_loss;
    tuning.by_importance = false;
    double other = fit_tuned(options_for_steps(600), &tuning).training_loss;
    assert_near(loss, 0, other / 10);
}

TEST(a_seed_reproduces_a_fit_exactly) {
    struct fit_options options = options_for_steps(100);
    fit(options);
    double first = reference_loss(network, &held_out.rows);
    fit(options);
    assert_true(reference_loss(network, &held_out.rows) == first);
    options.seed++;
    fit(options);
    assert_true(reference_loss(network, &held_out.rows) != first);
}

TEST(values_without_weight_are_ignored_in_any_unit_of_weight) {
    for (size_t i = 0; i < ROWS * SAMPLE_OUTPUTS; i++) {
        training.weights[i] = i % 3 == 0 ? 0 : 1e-30F;
        training.targets[i] += i % 3 == 0 ? 50 : 0;
    }
    training.rows.weights = training.weights;
    struct fit_result result = fit(options_for_steps(1000));
    assert_error_below(8e-3);
    assert_loss_is(result.training_loss, &training.rows);
}

TEST(targets_that_disagree_give_their_weighted_mean) {
    for (size_t i = 0; i < ROWS * SAMPLE_OUTPUTS; i++) {
        size_t odd_row = i / SAMPLE_OUTPUTS % 2;
        training.targets[i] = (float)odd_row;
        training.weights[i] = odd_row == i % SAMPLE_OUTPUTS ? 1 : 3;
    }
    memset(training.inputs, 0, ROWS * SAMPLE_INPUTS * sizeof(float));
    training.rows.weights = training.weights;
    held_out.rows.count = 0;
    fit(options_for_steps(1500));
    struct fit_rows means = {1, training.inputs, (float[]){0.75F, 0.25F}, NULL};
    assert_near(sqrt(reference_loss(network, &means)), 0, 2e-3);
}

TEST(a_few_rows_stand_in_for_held_out_ones) {
    training.rows.count = 20;
    held_out.rows.count = 0;
    struct fit_result result = fit(options_for_steps(500));
    assert_near(sqrt(reference_loss(network, &training.rows)), 0, 1e-3);
    assert_true(result.held_out_loss == result.training_loss);
}

TEST(a_side_too_long_to_rotate_is_still_learned) {
    struct fit_tuning tuning = fit_default_tuning(network);
    tuning.optimiser.rotation_limit = SAMPLE_INPUTS + 1;
    fit_tuned(options_for_steps(1000), &tuning);
    assert_error_below(3e-2);
}

TEST(weights_that_training_can_only_spoil_are_kept) {
    fit(options_for_steps(300));
    double good = reference_loss(network, &held_out.rows);
    for (size_t i = 0; i < ROWS * SAMPLE_OUTPUTS; i++) {
        training.targets[i] += 1;
    }
    struct fit_options options = options_for_steps(300);
    options.warm_start = true;
    fit(options);
    assert_true(reference_loss(network, &held_out.rows) == good);
}

TEST(a_rate_that_diverges_is_lowered_until_it_works) {
    struct fit_tuning tuning = fit_default_tuning(network);
    tuning.rate = 1e12;
    fit_tuned(options_for_steps(1500), &tuning);
    assert_error_below(0.1);
}

static double ticks;

/* A clock on which a step takes about a millisecond. */
static double tick(void) {
    return ticks++ / 1000;
}

struct watch {
    double stop_at;
    size_t reports;
    struct fit_progress latest;
};

static bool watch_progress(void *context, const struct fit_progress *progress) {
    struct watch *watch = context;
    if (watch->reports++ > 0) {
        assert_true(progress->fraction > watch->latest.fraction);
        assert_true(progress->held_out_loss <= watch->latest.held_out_loss);
    }
    watch->latest = *progress;
    return progress->fraction < watch->stop_at;
}

static struct fit_result fit_for_a_second(struct watch *watch) {
    struct fit_options options = fit_default_options();
    options.seconds = 1;
    options.progress = watch_progress;
    options.context = watch;
    struct fit_tuning tuning = fit_default_tuning(network);
    tuning.clock = tick;
    return fit_tuned(options, &tuning);
}

TEST(a_budget_in_seconds_is_spent_with_a_few_reports) {
    struct watch watch = {.stop_at = 2};
    struct fit_result result = fit_for_a_second(&watch);
    assert_near(result.seconds, 1, 0.01);
    assert_in_range(watch.reports, 4, 8);
    assert_true(watch.latest.fraction == 1);
    assert_error_below(6e-3);
}

TEST(the_callback_stops_a_fit_and_the_best_weights_remain) {
    struct watch watch = {.stop_at = 0.3};
    struct fit_result result = fit_for_a_second(&watch);
    assert_true(result.interrupted);
    assert_int_equal(result.steps, watch.latest.steps);
    assert_in_range(result.steps, 300, 510);
    assert_true(result.held_out_loss <= watch.latest.held_out_loss);
    assert_loss_is(result.held_out_loss, &held_out.rows);
    assert_error_below(0.1);
}

/* Ridge regression of a constant on two twos gives 4 / (2 + penalty * held-out loss). With a
 * penalty of 1/2 and a held-out loss of 4 that is 1, whose training loss is 1. */
TEST(the_penalty_shrinks_weights_as_ridge_regression_does) {
    network_free(network);
    network = network_new((size_t[]){1, 1}, 1, PHASM_LINEAR);
    const float zeros[2] = {0};
    training.rows = (struct fit_rows){2, zeros, (float[]){2, 2}, NULL};
    held_out.rows = (struct fit_rows){2, zeros, (float[]){-1, 3}, NULL};
    struct watch watch = {.stop_at = 2};
    fit_for_a_second(&watch);
    assert_near(watch.latest.held_out_loss, 4, 1e-3);
    assert_near(watch.latest.training_loss, 1, 3e-2);
}

static void assert_fit_fails(struct fit_options options, phasm_result expected,
                             const char *phrase) {
    struct fit_result result;
    struct error error;
    assert_false(fit_network(network, &training.rows, &held_out.rows, &options, &result, &error));
    assert_int_equal(error.result, expected);
    assert_contains(error.text, phrase);
}

TEST(unusable_options_are_refused) {
    struct fit_options options = fit_default_options();
    options.device = "cuda:99";
    assert_fit_fails(options, PHASM_ERROR_BACKEND, "no GPU");
    options.seconds = (double)NAN;
    assert_fit_fails(options, PHASM_ERROR_ARGUMENT, "no budget");
    network->layers[2].activation = PHASM_TANH;
    assert_fit_fails(options_for_steps(1), PHASM_ERROR_BACKEND, "last layer is linear");
}

TEST(unusable_rows_are_refused) {
    struct fit_options options = options_for_steps(1);
    training.targets[0] = 1e30F;
    assert_fit_fails(options, PHASM_ERROR_TRAINING, "scale the rows");
    held_out.inputs[7] = NAN;
    assert_fit_fails(options, PHASM_ERROR_TRAINING,
                     "held-out rows hold a value that is not finite");
    training.weights[5] = -1;
    training.rows.weights = training.weights;
    assert_fit_fails(options, PHASM_ERROR_TRAINING, "training rows hold");
    training.rows = held_out.rows = no_rows;
    assert_fit_fails(options, PHASM_ERROR_TRAINING, "no training row");
}

#define WITH_ROWS(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    backend_prepare_process();
    const struct CMUnitTest tests[] = {
        WITH_ROWS(a_smooth_function_is_learned_and_the_losses_are_those_of_the_result),
        WITH_ROWS(drawing_by_importance_finds_the_few_rows_that_matter),
        WITH_ROWS(a_seed_reproduces_a_fit_exactly),
        WITH_ROWS(values_without_weight_are_ignored_in_any_unit_of_weight),
        WITH_ROWS(targets_that_disagree_give_their_weighted_mean),
        WITH_ROWS(a_few_rows_stand_in_for_held_out_ones),
        WITH_ROWS(a_side_too_long_to_rotate_is_still_learned),
        WITH_ROWS(weights_that_training_can_only_spoil_are_kept),
        WITH_ROWS(a_rate_that_diverges_is_lowered_until_it_works),
        WITH_ROWS(a_budget_in_seconds_is_spent_with_a_few_reports),
        WITH_ROWS(the_callback_stops_a_fit_and_the_best_weights_remain),
        WITH_ROWS(the_penalty_shrinks_weights_as_ridge_regression_does),
        WITH_ROWS(unusable_options_are_refused),
        WITH_ROWS(unusable_rows_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
