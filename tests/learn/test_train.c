/* Training a folder gives a model that is as good as its report says, or a warning. */
#include "backend/backend.h"
#include "base/network.h"
#include "base/random.h"
#include "learn/train.h"
#include "store/fixture.h"

#include <stdlib.h>

enum {
    ROWS = 2000
};

static struct train_options options;
static struct error error;
static uint64_t random_state;

typedef double formula(double x, double y);

/* x is as large and narrow as a Julian date, which a float cannot resolve. */
static const double epoch = 2460000;

static double wave(double x, double y) {
    return 1e6 + sin(2 * (x - epoch)) * y;
}

static double noise(double x, double y) {
    (void)x;
    (void)y;
    return random_uniform(&random_state, 0, 1);
}

static double constant(double x, double y) {
    (void)x;
    (void)y;
    return 42;
}

static struct plane_row draw_row(formula *function) {
    double x = epoch + random_uniform(&random_state, 0, 1);
    double y = random_uniform(&random_state, -1, 1);
    return (struct plane_row){x, y, function(x, y), 0};
}

/* A negative count of layers leaves the choice to training. */
static void capture(formula *function, int layers, double tolerance) {
    phasm_builder *builder = phasm_builder_new("plane");
    if (layers >= 0) {
        phasm_set_mlp(builder, layers, 12);
        phasm_set_activation(builder, PHASM_TANH);
    }
    add_local(builder, PHASM_DOUBLE, "x", 0, PHASM_IN);
    add_local(builder, PHASM_DOUBLE, "y", 0, PHASM_IN);
    phasm_tolerance(add_local(builder, PHASM_DOUBLE, "z", 0, PHASM_OUT), tolerance, 0);
    struct binding *binding = finish(builder);
    static struct plane_row rows[ROWS];
    random_state = 1;
    for (size_t i = 0; i < ROWS; i++) {
        rows[i] = draw_row(function);
    }
    capture_rows(binding, rows, ROWS);
    binding_free(binding);
    options = train_default_options();
    options.fit.steps = 300;
}

static struct model *train(void) {
    struct trained trained;
    check_done(train_folder(sandbox_folder(), &options, &trained, &error), &error);
    struct model *model = model_load_newest(sandbox_folder(), NULL, &error);
    check_done(model != NULL, &error);
    assert_int_equal(model->version, trained.version);
    assert_string_equal(model->report, trained.report);
    free(trained.report);
    return model;
}

/* For keys that the report has once. */
static double reported(const struct model *model, const char *key) {
    const char *found = strstr(model->report, key);
    assert_non_null(found);
    return found ? strtod(found + strlen(key), NULL) : 0;
}

TEST(the_reported_error_is_that_of_fresh_calls) {
    capture(wave, -1, 0.02);
    options.fit.steps = 1500;
    struct model *model = train();
    double squares = 0;
    int answered = 0;
    for (int i = 0; i < 500; i++) {
        struct plane_row row = draw_row(wave);
        row.z = 0;
        if (answer_row(model, &row) == FAULT_NONE) {
            squares += pow(row.z - wave(row.x, row.y), 2);
            answered++;
        }
    }
    double rmse = sqrt(squares / answered);
    assert_in_range(answered, 490, 500);
    assert_near(rmse, 0, 0.005);
    assert_near(log(reported(model, "\"rmse\":") / rmse), 0, log(2));
    assert_near(reported(model, "\"standard_deviation\":"), sqrt((0.5 - sin(4) / 8) / 3), 0.02);
    assert_true(reported(model, "\"within_tolerance\":") > 0.98);
    assert_int_equal(network_parameters(model->network), 3 * 48 + 2 * 49 * 48 + 49);
    assert_int_equal(model->network->layers[0].activation, PHASM_SILU);
    assert_contains(sandbox_log(), "plane: trained model 1 on 1800 rows in ");
    assert_int_equal(sandbox_log_count("\n"), 1);
    model_free(model);
}

TEST(the_binding_chooses_the_network_unless_an_option_does) {
    capture(wave, 0, 1);
    options.fit.steps = 5;
    struct model *model = train();
    assert_int_equal(model->network->layer_count, 1);
    model_free(model);
    options.layers = 2;
    model = train();
    assert_int_equal(model->network->layer_count, 3);
    assert_int_equal(model->network->layers[1].outputs, 12);
    assert_int_equal(model->network->layers[1].activation, PHASM_TANH);
    model_free(model);
}

TEST(noise_gets_a_plain_warning) {
    capture(noise, 2, 1);
    model_free(train());
    assert_contains(sandbox_log(), "warning: model 1 is no good for \"z\"");
    assert_int_equal(sandbox_log_count("different outputs"), 0);
    capture(wave, 2, 1);
    model_free(train());
    assert_contains(sandbox_log(), "distinct inputs gave different outputs");
}

TEST(a_tolerance_that_is_missed_gets_a_warning) {
    capture(wave, 2, 1e-9);
    model_free(train());
    assert_contains(sandbox_log(), "keeps \"z\" within its tolerance on only 0%");
}

TEST(a_constant_output_is_answered_exactly) {
    capture(constant, 1, 1e-9);
    options.fit.steps = 5;
    struct model *model = train();
    struct plane_row row = {epoch + 0.5, 0, 0, 0};
    assert_int_equal(answer_row(model, &row), FAULT_NONE);
    assert_near(row.z, 42, 0);
    assert_int_equal(sandbox_log_count("warning"), 0);
    model_free(model);
}

TEST(rows_past_the_memory_limit_are_sampled) {
    capture(wave, 2, 1);
    options.memory_limit = 500 * sizeof(struct plane_row);
    struct model *model = train();
    assert_int_equal(reported(model, "\"captured\":"), ROWS);
    assert_int_equal(reported(model, "\"read\":"), 500);
    assert_true(reported(model, "\"rmse\":") < 0.1);
    model_free(model);
}

TEST(features_past_the_memory_limit_are_sampled) {
    phasm_builder *builder = phasm_builder_new("table");
    phasm_as_category(add_local(builder, PHASM_UINT8, "key", 0, PHASM_IN));
    add_local(builder, PHASM_UINT8, "value", 0, PHASM_OUT);
    struct binding *binding = finish(builder);
    uint8_t rows[200][2 + ROW_ALIASING_BYTES] = {{0}};
    for (uint8_t i = 0; i < 200; i++) {
        rows[i][0] = rows[i][1] = i;
    }
    capture_rows(binding, rows, COUNT_OF(rows));
    options = train_default_options();
    options.fit.steps = 5;
    options.memory_limit = 50 * (200 + 2) * sizeof(float);
    struct model *model = train();
    assert_int_equal(reported(model, "\"training\":") + reported(model, "\"held_out\":"), 50);
    assert_int_equal(model->network->layers[0].outputs, 256);
    model_free(model);
    binding_free(binding);
}

static bool stop_at_once(void *context, const struct fit_progress *progress) {
    (void)context;
    (void)progress;
    return false;
}

TEST(a_stop_before_any_learning_stores_nothing) {
    capture(wave, 1, 1);
    options.fit.progress = stop_at_once;
    struct trained trained;
    assert_false(train_folder(sandbox_folder(), &options, &trained, &error));
    assert_contains(error.text, "no model was saved");
    assert_int_equal(entry_count("models"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_reported_error_is_that_of_fresh_calls),
        SANDBOXED(the_binding_chooses_the_network_unless_an_option_does),
        SANDBOXED(noise_gets_a_plain_warning),
        SANDBOXED(a_tolerance_that_is_missed_gets_a_warning),
        SANDBOXED(a_constant_output_is_answered_exactly),
        SANDBOXED(rows_past_the_memory_limit_are_sampled),
        SANDBOXED(features_past_the_memory_limit_are_sampled),
        SANDBOXED(a_stop_before_any_learning_stores_nothing),
    };
    backend_prepare_process();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
