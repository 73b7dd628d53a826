/* Training a folder gives a model that is as good as its report says, or one that answers nothing.
 */
#include "backend/backend.h"
#include "base/files.h"
#include "base/network.h"
#include "base/random.h"
#include "engine/shorts.h"
#include "learn/round.h"
#include "store/current.h"
#include "store/fixture.h"
#include "store/names.h"
#include "store/source.h"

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

/* A negative count of layers leaves the choice to training, and a tolerance of 0 is none. */
static void capture(formula *function, int layers, double tolerance) {
    phasm_builder *builder = phasm_builder_new("plane");
    if (layers >= 0) {
        phasm_set_mlp(builder, layers, 12);
        phasm_set_activation(builder, PHASM_TANH);
    }
    add_local(builder, PHASM_DOUBLE, "x", 0, PHASM_IN);
    add_local(builder, PHASM_DOUBLE, "y", 0, PHASM_IN);
    phasm_variable *z = add_local(builder, PHASM_DOUBLE, "z", 0, PHASM_OUT);
    if (tolerance > 0) {
        phasm_tolerance(z, tolerance, 0);
    }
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

static struct model *train_to(bool kept) {
    struct trained trained;
    bool done = train_folder(sandbox_folder(), &options, &trained, &error);
    check_done(kept ? done : trained.version > 0, &error);
    assert_int_equal(done, kept);
    struct error unreadable;
    struct model *model = model_load_current(sandbox_folder(), NULL, &unreadable);
    check_done(model != NULL, &unreadable);
    assert_int_equal(model->guard.kept, kept);
    assert_int_equal(model->version, trained.version);
    assert_string_equal(model->report, trained.report);
    free(trained.report);
    return model;
}

static struct model *train(void) {
    return train_to(true);
}

/* Of the key's first use. */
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
        float score = 0;
        if (answer_and_score(model, &row, &score) == FAULT_NONE && score <= 1) {
            squares += pow(row.z - wave(row.x, row.y), 2);
            answered++;
        }
    }
    double rmse = sqrt(squares / answered);
    assert_in_range(answered, 475, 500);
    assert_near(rmse, 0, 0.005);
    assert_near(log(reported(model, "\"rmse\":") / rmse), 0, log(2));
    assert_near(reported(model, "\"standard_deviation\":"), sqrt((0.5 - sin(4) / 8) / 3), 0.02);
    assert_true(reported(model, "\"within_tolerance\":") > 0.98);
    assert_int_equal(network_parameters(model->network), 3 * 32 + 2 * 33 * 32 + 33);
    assert_int_equal(model->network->layers[0].activation, PHASM_SILU);
    assert_contains(sandbox_log(), "plane: trained model 1 (3x32) on 1134 rows in ");
    assert_int_equal(sandbox_log_count("\n"), 1);
    model_free(model);
}

TEST(the_binding_chooses_the_network_unless_an_option_does) {
    capture(wave, 0, 10);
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

TEST(a_large_network_is_stored_with_weights_that_16_bits_hold) {
    capture(wave, 2, 10);
    options.fit.steps = 5;
    options.width = 112;
    struct model *model = train();
    assert_true(shorts_hold(&model->network->layers[1]));
    model_free(model);
}

TEST(noise_is_named_and_answers_nothing) {
    capture(noise, 2, 0.01);
    model_free(train_to(false));
    assert_contains(error.text, "model 1 will answer nothing: its error in \"z\"");
    assert_contains(error.text, "look for noise, or an input that is not bound");
    assert_int_equal(sandbox_log_count("different outputs"), 0);
    capture(wave, 2, 0.01);
    model_free(train_to(false));
    assert_contains(sandbox_log(), "distinct inputs gave different outputs");
}

TEST(a_tolerance_that_is_missed_comes_with_one_that_is_kept) {
    capture(wave, 2, 1e-9);
    model_free(train_to(false));
    const char *advice = strstr(error.text, "most of all in \"z\", are too large; allow ");
    assert_non_null(advice);
    double factor = advice ? strtod(strstr(advice, "allow ") + strlen("allow "), NULL) : 0;
    capture(wave, 2, factor * 1e-9);
    model_free(train());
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
    options.memory_limit = (size_t)1200 * 128;
    struct model *model = train();
    assert_int_equal(reported(model, "\"captured\":"), ROWS);
    assert_int_equal(reported(model, "\"read\":"), 1200);
    assert_true(reported(model, "\"rmse\":") < 0.1);
    assert_contains(sandbox_log(), "rows do not fit in PHASM_TRAIN_MEMORY; using an even sample");
    model_free(model);
}

TEST(features_past_the_memory_limit_are_sampled) {
    phasm_builder *builder = phasm_builder_new("table");
    phasm_as_category(add_local(builder, PHASM_UINT8, "key", 0, PHASM_IN));
    add_local(builder, PHASM_UINT8, "value", 0, PHASM_OUT);
    add_local(builder, PHASM_UINT8, "serial", 0, PHASM_IN);
    struct binding *binding = finish(builder);
    static uint8_t rows[ROWS][3 + ROW_ALIASING_BYTES];
    for (size_t i = 0; i < ROWS; i++) {
        rows[i][0] = rows[i][2] = (uint8_t)(i % 199);
        rows[i][1] = (uint8_t)(i / 199);
    }
    capture_rows(binding, rows, ROWS);
    options = train_default_options();
    options.fit.steps = 5;
    options.memory_limit = (size_t)1 << 20;
    struct model *model = train_to(false);
    assert_int_equal(reported(model, "\"read\":"), ROWS);
    size_t feature_bytes = network_inputs(model->network) * sizeof(float);
    assert_in_range(reported(model, "\"training\":"), 100,
                    options.memory_limit / 4 / feature_bytes);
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
    capture(wave, 1, 0.01);
    options.fit.progress = stop_at_once;
    struct trained trained;
    assert_false(train_folder(sandbox_folder(), &options, &trained, &error));
    assert_contains(error.text, "none was saved");
    assert_int_equal(entry_count("models"), 0);
}

/* One step leaves a network as good as it was. */
TEST(a_version_is_the_same_function_under_new_scaling_and_wider) {
    capture(wave, -1, 0.02);
    options.fit.steps = 600;
    struct model *parent = train();
    static struct plane_row rows[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        double x = epoch + random_uniform(&random_state, 0.7, 1);
        double y = random_uniform(&random_state, 0.5, 1);
        rows[i] = (struct plane_row){x, y, wave(x, y), 0};
    }
    capture_rows(parent->trained, rows, ROWS);
    options.fit.steps = 1;
    options.source_version = 1;
    options.width = 48;
    struct model *model = train();
    assert_int_equal(reported(model, "\"parent\":"), 1);
    assert_contains(model->report, "\"inherited\":true");
    assert_int_equal(model->network->layers[1].outputs, 48);
    assert_near(reported(model, "\"rmse\":"), 0, 2 * reported(parent, "\"rmse\":"));
    model_free(model);
    model_free(parent);
}

TEST(a_version_with_other_layers_is_started_afresh) {
    capture(wave, 1, 10);
    options.fit.steps = 5;
    model_free(train());
    options.source_version = 1;
    options.layers = 2;
    struct model *model = train();
    assert_contains(sandbox_log(), "starting afresh, since model 1 has other layers");
    assert_contains(model->report, "\"inherited\":false");
    model_free(model);
}

static bool adapt(const struct settings *settings, unsigned distrusted) {
    struct trained trained;
    bool stored = round_run(sandbox_folder(), options,
                            &(struct round_request){settings, false, distrusted}, &trained, &error);
    free(trained.report);
    return stored;
}

TEST(a_round_stores_no_worse_model_and_keeps_the_folder_small) {
    capture(wave, 1, 10);
    options.fit.steps = 5;
    struct model *first = train();
    struct settings settings = {.capture_limit = 1 << 20, .adapt_keep = 1};
    assert_false(adapt(&settings, 0));
    assert_contains(error.text, "no better than model 1, and was not stored");
    assert_int_equal(entry_count("models"), 1);

    struct shard *shard = shard_new(sandbox_folder(), first->trained, SHARD_ALIASED, 0, &error);
    shard_make_expendable(shard);
    for (size_t i = 0; i < 100; i++) {
        struct plane_row row = draw_row(wave);
        check_done(shard_append(shard, &row, 1, &error), &error);
    }
    shard_free(shard);
    settings.capture_limit = 20 * sizeof(struct plane_row);
    check_done(adapt(&settings, 1) && adapt(&settings, 2), &error);
    assert_int_equal(captures_count_quietly(sandbox_folder(), first->trained), ROWS + 10);
    assert_true(name_exists(sandbox_folder(), "models/1" MODEL_ENDING));
    assert_false(name_exists(sandbox_folder(), "models/2" MODEL_ENDING));
    assert_false(name_exists(sandbox_folder(), "held-out/2"));
    assert_true(name_exists(sandbox_folder(), "models/3" MODEL_ENDING));
    model_free(first);
}

static const struct settings roomy = {.capture_limit = 1 << 20, .adapt_keep = 1};

TEST(a_round_asks_no_less_than_the_current_model_was_trained_to) {
    capture(wave, 1, 0);
    options.fit.steps = 5;
    options.tolerance = 20;
    options.promise = 0.98;
    struct model *first = train();
    options.tolerance = 200;
    options.promise = 0.9;
    check_done(adapt(&roomy, 1), &error);
    struct model *second = model_load_version(sandbox_folder(), 2, NULL, &error);
    assert_near(second->guard.promise, 0.98, 0);
    assert_near(codec_tolerance(second->codec, second->trained->variables[2], 0, 0, 0),
                20 * sqrt((0.5 - sin(4) / 8) / 3), 1);
    model_free(first);
    model_free(second);
}

TEST(a_round_says_when_new_rows_widen_a_default_tolerance) {
    capture(wave, 1, 0);
    options.fit.steps = 5;
    options.tolerance = 20;
    struct model *first = train();
    static struct plane_row rows[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        rows[i] = draw_row(wave);
        rows[i].x += 2;
        rows[i].z += 10;
    }
    capture_rows(first->trained, rows, ROWS);
    check_done(adapt(&roomy, 0), &error);
    assert_contains(sandbox_log(), "new rows widen the default tolerance of \"z\" from ");
    model_free(first);
}

static bool roll_back(void *context, const struct fit_progress *progress) {
    (void)context;
    (void)progress;
    return current_choose(sandbox_folder(), 1, NULL, &error);
}

TEST(a_round_does_not_undo_a_rollback_that_came_meanwhile) {
    capture(wave, 1, 10);
    options.fit.steps = 5;
    model_free(train());
    model_free(train());
    options.fit.progress = roll_back;
    assert_false(adapt(&roomy, 2));
    assert_contains(error.text, "the current version changed during the round");
    assert_false(name_exists(sandbox_folder(), "models/3" MODEL_ENDING));
}

TEST(a_round_never_removes_a_pulled_version) {
    capture(wave, 1, 10);
    options.fit.steps = 5;
    check_done(adapt(&roomy, 0), &error);
    size_t size = 0;
    char *bytes = model_read_bytes(sandbox_folder(), 1, &size, &error);
    struct sha256 digest = checksum_sha256(bytes, size);
    free(bytes);
    struct model_source source = {"https://mlflow.example", "plane", 7, NULL};
    check_done(source_write(sandbox_folder(), 1, &digest, &source, &error) && adapt(&roomy, 1),
               &error);
    assert_true(name_exists(sandbox_folder(), "models/1" MODEL_ENDING));

    static const char later[] = "{\"format\": \"phasm-source\", \"version\": 99}";
    check_done(file_replace(sandbox_path("models/1.source.json"), later, strlen(later), &error) &&
                   adapt(&roomy, 2),
               &error);
    assert_true(name_exists(sandbox_folder(), "models/1" MODEL_ENDING));
    assert_false(name_exists(sandbox_folder(), "models/2" MODEL_ENDING));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_reported_error_is_that_of_fresh_calls),
        SANDBOXED(the_binding_chooses_the_network_unless_an_option_does),
        SANDBOXED(a_large_network_is_stored_with_weights_that_16_bits_hold),
        SANDBOXED(noise_is_named_and_answers_nothing),
        SANDBOXED(a_tolerance_that_is_missed_comes_with_one_that_is_kept),
        SANDBOXED(a_constant_output_is_answered_exactly),
        SANDBOXED(rows_past_the_memory_limit_are_sampled),
        SANDBOXED(features_past_the_memory_limit_are_sampled),
        SANDBOXED(a_stop_before_any_learning_stores_nothing),
        SANDBOXED(a_version_is_the_same_function_under_new_scaling_and_wider),
        SANDBOXED(a_version_with_other_layers_is_started_afresh),
        SANDBOXED(a_round_stores_no_worse_model_and_keeps_the_folder_small),
        SANDBOXED(a_round_asks_no_less_than_the_current_model_was_trained_to),
        SANDBOXED(a_round_says_when_new_rows_widen_a_default_tolerance),
        SANDBOXED(a_round_does_not_undo_a_rollback_that_came_meanwhile),
        SANDBOXED(a_round_never_removes_a_pulled_version),
    };
    backend_prepare_process();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
