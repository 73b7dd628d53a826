/* phasm_call_on_device as a program sees it, on the CPU. test_export.py compares its answers. */
#include "base/network.h"
#include "runtime/fixture.h"

#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>

enum {
    ROWS = 4,
    THREADS = 3
};

struct table {
    double inputs[ROWS][2];
    double outputs[ROWS];
    unsigned char refusals[ROWS];
};

static struct table sample(void) {
    return (struct table){
        {{0.5, 0.25}, {7, 0.5}, {0.5, NAN}, {0.25, 0.5}}, {-1, -1, -1, -1}, {9, 9, 9, 9}};
}

static phasm_device_rows rows_of(struct table *table) {
    return (phasm_device_rows){
        ROWS, PHASM_DOUBLE, table->inputs, 2, table->outputs, 1, .refusals = table->refusals};
}

static void assert_left_alone(phasm_surrogate *surrogate, const phasm_device_rows *rows,
                              phasm_counter counter) {
    size_t before = phasm_count(surrogate, counter);
    assert_int_equal(phasm_call_on_device(surrogate, rows), 0);
    assert_int_equal(phasm_count(surrogate, counter), before + ROWS);
}

TEST(refused_rows_keep_their_outputs_and_get_a_reason) {
    phasm_surrogate *surrogate = plane_with_model(plane_builder());
    struct table table = sample();
    phasm_device_rows rows = rows_of(&table);
    feclearexcept(FE_ALL_EXCEPT);
    errno = EDOM;
    assert_int_equal(phasm_call_on_device(surrogate, &rows), 2);
    assert_int_equal(errno, EDOM);
    assert_int_equal(fetestexcept(FE_ALL_EXCEPT), 0);
    const unsigned char reasons[ROWS] = {0, PHASM_FALLBACK_RANGE, PHASM_FALLBACK_INPUT_NOT_FINITE,
                                         0};
    const double outputs[ROWS] = {2, -1, -1, 0.75};
    assert_memory_equal(table.refusals, reasons, sizeof reasons);
    for (size_t i = 0; i < ROWS; i++) {
        assert_near(table.outputs[i], outputs[i], 1e-5);
    }
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_ANSWERED), 2);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_FALLBACKS), 2);
    rows.count = 0;
    assert_int_equal(phasm_call_on_device(surrogate, &rows), 0);
    phasm_free(surrogate);
}

TEST(a_long_call_is_cut_into_pieces) {
    enum {
        WIDTH = 4096, /* of a hidden layer, which makes the pieces this long */
        MANY = WIDTH + 5
    };
    phasm_surrogate *surrogate = phasm_finish(plane_builder());
    phasm_network *network = network_new((size_t[]){2, WIDTH, 1}, 2, PHASM_RELU);
    network->layers[0].weights[0] = network->layers[1].weights[0] = 1; /* z = x */
    store_test_model(surrogate, network, 0, MANY);
    network_free(network);
    phasm_set_mode(surrogate, PHASM_MODE_INFER);
    static float inputs[MANY][2];
    static float outputs[MANY];
    static unsigned char refusals[MANY];
    for (size_t i = 0; i < MANY; i++) {
        inputs[i][0] = (float)i;
    }
    inputs[MANY - 1][1] = -1;
    phasm_device_rows rows = {MANY, PHASM_FLOAT, inputs, 2, outputs, 1, .refusals = refusals};
    assert_int_equal(phasm_call_on_device(surrogate, &rows), MANY - 1);
    for (size_t i = 0; i < MANY - 1; i++) {
        assert_true(outputs[i] == (float)i && refusals[i] == 0);
    }
    assert_int_equal(refusals[MANY - 1], PHASM_FALLBACK_RANGE);
    phasm_free(surrogate);
}

TEST(only_infer_mode_with_a_model_answers) {
    struct table table = sample();
    phasm_device_rows rows = rows_of(&table);
    phasm_surrogate *surrogate = phasm_finish(plane_builder());
    assert_int_equal(phasm_call_on_device(NULL, &rows), 0);
    assert_int_equal(phasm_call_on_device(surrogate, &rows), 0);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_CALLS), 0);
    phasm_set_mode(surrogate, PHASM_MODE_CAPTURE);
    assert_left_alone(surrogate, &rows, PHASM_COUNT_UNRECORDED);
    phasm_set_mode(surrogate, PHASM_MODE_INFER);
    assert_left_alone(surrogate, &rows, PHASM_FALLBACK_NO_MODEL);
    assert_int_equal(phasm_call_on_device(surrogate, NULL), 0);
    assert_true(table.outputs[0] == -1 && table.refusals[0] == 9);
    phasm_free(surrogate);
}

TEST(a_wrong_description_is_reported_once) {
    phasm_surrogate *surrogate = plane_with_model(plane_builder());
    struct table table = sample();
    phasm_device_rows wrong[] = {rows_of(&table), rows_of(&table), rows_of(&table), rows_of(&table),
                                 rows_of(&table)};
    const char *causes[] = {"but the binding has 2 and 1", "PHASM_FLOAT or PHASM_DOUBLE",
                            "not null", "do not overlap", "reserved members"};
    wrong[0].input_width = 3;
    wrong[1].type = PHASM_INT32;
    wrong[2].refusals = NULL;
    wrong[3].outputs = table.inputs[1];
    wrong[4].reserved[0] = &table;
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_left_alone(surrogate, &wrong[i], PHASM_FALLBACK_BAD_CALL);
        assert_non_null(strstr(phasm_last_error(), causes[i]));
    }
    assert_int_equal(sandbox_log_count("device"), 1);
    phasm_free(surrogate);
}

TEST(a_fixed_variable_is_not_taken_on_trust) {
    phasm_builder *builder = plane_builder();
    phasm_fixed(phasm_find_variable(builder, "y"));
    phasm_surrogate *surrogate = capturing(builder);
    for (int i = 0; i < 100; i++) {
        plane(surrogate, uniform(0, 1), 0.5);
    }
    learn_linear(surrogate);
    struct table table = sample();
    phasm_device_rows rows = rows_of(&table);
    rows.input_width = 1;
    assert_left_alone(surrogate, &rows, PHASM_FALLBACK_NO_MODEL);
    assert_int_equal(sandbox_log_count("the fixed variable \"y\""), 1);
    phasm_free(surrogate);
}

TEST(a_missing_gpu_is_not_replaced_by_the_cpu) {
    phasm_configure("PHASM_DEVICE", "cuda:99");
    phasm_surrogate *surrogate = plane_with_model(plane_builder());
    struct table table = sample();
    phasm_device_rows rows = rows_of(&table);
    assert_left_alone(surrogate, &rows, PHASM_FALLBACK_NO_MODEL);
    assert_int_equal(sandbox_log_count("no GPU"), 1);
    phasm_free(surrogate);
}

static void *call_often(void *surrogate) {
    for (int i = 0; i < 20; i++) {
        struct table table = sample();
        phasm_device_rows rows = rows_of(&table);
        if (phasm_call_on_device(surrogate, &rows) != 2 || fabs(table.outputs[0] - 2) > 1e-5) {
            return NULL;
        }
    }
    return surrogate;
}

TEST(threads_share_one_model) {
    phasm_surrogate *surrogate = plane_with_model(plane_builder());
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, call_often, surrogate), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_ANSWERED), THREADS * 20 * 2);
    phasm_free(surrogate);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(refused_rows_keep_their_outputs_and_get_a_reason),
        SANDBOXED(a_long_call_is_cut_into_pieces),
        SANDBOXED(only_infer_mode_with_a_model_answers),
        SANDBOXED(a_wrong_description_is_reported_once),
        SANDBOXED(a_fixed_variable_is_not_taken_on_trust),
        SANDBOXED(a_missing_gpu_is_not_replaced_by_the_cpu),
        SANDBOXED(threads_share_one_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
