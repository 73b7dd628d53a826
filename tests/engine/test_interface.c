/* The promises of engine.h: choosing a kernel, refusing bad networks, sharing, leaving no trace. */
#include "engine/engine.h"
#include "fenced.h"
#include "networks.h"
#include "support/test.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

static const char *const best_first[] = {"avx512", "avx2", "neon", "portable"};

TEST(the_default_is_the_best_kernel_that_the_cpu_has) {
    const char *const *best = best_first;
    while (!cpu_has_kernel(*best)) {
        best++;
    }
    phasm_network *network = NETWORK(PHASM_TANH, 2, 2);
    struct error error;
    struct engine *engine = engine_new(network, NULL, &error);
    assert_string_equal(engine_kernel_name(engine), *best);
    assert_int_equal(engine_scratch_bytes(engine) % ENGINE_ALIGNMENT, 0);
    engine_free(engine);
    network_free(network);
}

static void assert_refused(const phasm_network *network, const char *kernel, const char *words) {
    struct error error;
    assert_null(engine_new(network, kernel, &error));
    assert_int_equal(error.result, PHASM_ERROR_ARGUMENT);
    assert_non_null(strstr(error.text, words));
}

TEST(an_unknown_kernel_is_refused_with_the_choices) {
    phasm_network *network = NETWORK(PHASM_TANH, 2, 2);
    assert_refused(network, "altivec", "no kernel \"altivec\"");
    assert_refused(network, "altivec", "portable");
    network_free(network);
}

TEST(a_malformed_network_is_refused_naming_the_layer) {
    phasm_network *network = NETWORK(PHASM_TANH, 2, 5, 1);
    assert_refused(&(phasm_network){0}, NULL, "no layers");
    network->layers[1].activation = (phasm_activation)ACTIVATION_COUNT;
    assert_refused(network, NULL, "layer 1 has an unknown activation");
    network->layers[1].inputs = 4;
    assert_refused(network, NULL, "layer 1 takes 4 values, but is given 5");
    network->layers[0].inputs = 0;
    assert_refused(network, NULL, "layer 0 has no inputs");
    network_free(network);
}

static void assert_guard_refused(const phasm_network *network, phasm_layer guard,
                                 const char *words) {
    struct error error;
    assert_null(engine_new_guarded(network, &guard, NULL, &error));
    assert_int_equal(error.result, PHASM_ERROR_ARGUMENT);
    assert_non_null(strstr(error.text, words));
}

TEST(a_guard_must_be_square_linear_and_lower_triangular) {
    phasm_network *network = NETWORK(PHASM_TANH, 3, 2, 1);
    float weights[] = {1, 0, 1, 1}, biases[] = {0, 0};
    assert_guard_refused(network, (phasm_layer){2, 1, PHASM_LINEAR, weights, biases}, "square");
    assert_guard_refused(network, (phasm_layer){1, 1, PHASM_LINEAR, weights, biases}, "2 inputs");
    assert_guard_refused(network, (phasm_layer){2, 2, PHASM_RELU, weights, biases}, "linear");
    const float strays[] = {FLT_MIN, NAN};
    for (size_t i = 0; i < COUNT(strays); i++) {
        weights[1] = strays[i];
        assert_guard_refused(network, (phasm_layer){2, 2, PHASM_LINEAR, weights, biases},
                             "row 0, column 1");
    }
    network_free(network);
}

static void *new_scratch(const struct engine *engine) {
    size_t bytes = engine_scratch_bytes(engine);
    return memset(aligned_alloc(ENGINE_ALIGNMENT, bytes), 0, bytes);
}

static void check_unguarded(const phasm_network *network) {
    struct error error;
    struct engine *engine = engine_new(network, NULL, &error);
    float *inputs = random_inputs(network, 1), expected[NETWORK_MAX_WIDTH];
    void *scratch = new_scratch(engine);
    engine_run(engine, inputs, scratch);
    assert_true(engine_score(engine, scratch) == 0);
    const float *hidden = engine_hidden(engine, scratch);
    const phasm_network front = {network->layer_count - 1, network->layers};
    if (front.layer_count == 0) {
        assert_null(hidden);
    } else {
        run_exactly(&front, inputs, 1, expected);
        assert_close(&front, hidden, expected, 1);
    }
    free(scratch);
    free(inputs);
    engine_free(engine);
}

TEST(without_a_guard_the_score_is_zero_and_any_hidden_layer_can_be_read) {
    for_tile_edges(check_unguarded);
}

enum {
    THREADS = 4,
    ROWS = 500,
    INPUTS = 6
};

struct worker {
    pthread_t thread;
    const struct engine *engine;
    const float *inputs;
    float outputs[ROWS];
    int error_number;
};

static void *work(void *context) {
    struct worker *worker = context;
    void *scratch = new_scratch(worker->engine);
    errno = EDOM;
    for (size_t i = 0; i < ROWS; i++) {
        worker->outputs[i] = *engine_run(worker->engine, worker->inputs + i * INPUTS, scratch);
    }
    worker->error_number = errno;
    free(scratch);
    return NULL;
}

TEST(threads_share_an_engine_that_has_outlived_its_network) {
    phasm_network *network = NETWORK(PHASM_GELU, INPUTS, 70, 70, 1);
    float *inputs = random_inputs(network, THREADS * ROWS), expected[THREADS][ROWS];
    struct error error;
    assert_true(run_fenced(engine_new(network, NULL, &error), network, NULL, inputs, THREADS * ROWS,
                           (float *)expected));
    struct engine *engine = engine_new(network, NULL, &error);
    network_free(network);

    struct worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.engine = engine, .inputs = inputs + i * ROWS * INPUTS};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        assert_memory_equal(workers[i].outputs, expected[i], sizeof expected[i]);
        assert_int_equal(workers[i].error_number, EDOM);
    }
    engine_free(engine);
    free(inputs);
}

#if defined(__x86_64__)
/* The CPU's flags show whether it took its slow path for a denormal operand or result. */
static float run_without_denormals(const phasm_network *network, const phasm_layer *guard,
                                   const char *kernel, float input) {
    struct error error;
    struct engine *engine = engine_new_guarded(network, guard, kernel, &error);
    float results[3]; /* the output, the score and h */
    unsigned control = _mm_getcsr() & ~(unsigned)_MM_EXCEPT_MASK;
    _mm_setcsr(control);
    assert_true(run_fenced(engine, network, guard, &input, 1, results));
    assert_int_equal(_mm_getcsr() & ~(unsigned)(_MM_EXCEPT_INEXACT | _MM_EXCEPT_OVERFLOW), control);
    return results[0];
}

static void check_denormals(phasm_activation activation, const char *kernel) {
    phasm_network *network = NETWORK(activation, 1, 1, 1);
    *network->layers[0].biases = 0;
    *network->layers[1].weights = 1e-10f;
    for (int quarter = -4 * 149; quarter < 4 * 10; quarter++) {
        float size = exp2f((float)quarter / 4);
        *network->layers[0].weights = 1;
        run_without_denormals(network, NULL, kernel, size);
        run_without_denormals(network, NULL, kernel, -size);
        *network->layers[0].weights = size;
        run_without_denormals(network, NULL, kernel, -1);
    }
    network_free(network);
}

TEST(small_weights_inputs_and_tails_never_meet_a_denormal) {
    for (size_t i = 0; i < COUNT(best_first); i++) {
        for (int kind = 0; kind < ACTIVATION_COUNT && cpu_has_kernel(best_first[i]); kind++) {
            check_denormals((phasm_activation)kind, best_first[i]);
        }
    }
}

TEST(a_denormal_in_the_guard_is_not_met_either) {
    phasm_network *network = NETWORK(PHASM_TANH, 1, 1, 1);
    phasm_layer guard = {1, 1, PHASM_LINEAR, &(float){FLT_MIN / 2}, &(float){1}};
    run_without_denormals(network, &guard, NULL, 1);
    network_free(network);
}

TEST(a_denormal_counts_as_zero_but_a_small_normal_number_is_kept) {
    phasm_layer layer = {1, 1, PHASM_LINEAR, &(float){0x1p100f}, &(float){0}};
    assert_true(run_without_denormals(&(phasm_network){1, &layer}, NULL, NULL, FLT_MIN / 2) == 0);
    assert_true(run_without_denormals(&(phasm_network){1, &layer}, NULL, NULL, FLT_MIN) ==
                0x1p-26f);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_the_best_kernel_that_the_cpu_has),
        cmocka_unit_test(an_unknown_kernel_is_refused_with_the_choices),
        cmocka_unit_test(a_malformed_network_is_refused_naming_the_layer),
        cmocka_unit_test(a_guard_must_be_square_linear_and_lower_triangular),
        cmocka_unit_test(without_a_guard_the_score_is_zero_and_any_hidden_layer_can_be_read),
        cmocka_unit_test(threads_share_an_engine_that_has_outlived_its_network),
#if defined(__x86_64__)
        cmocka_unit_test(small_weights_inputs_and_tails_never_meet_a_denormal),
        cmocka_unit_test(a_denormal_in_the_guard_is_not_met_either),
        cmocka_unit_test(a_denormal_counts_as_zero_but_a_small_normal_number_is_kept),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
