/* On every kernel, a guard's score is what double precision gives, and hides no NaN or overflow. */
#include "base/random.h"
#include "fenced.h"
#include "kernels.h"
#include "networks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 2,
    MAX_RESULTS = 1024 /* in a row */
};

static double exact_score(const phasm_layer *guard, const float *hidden) {
    double score = 0;
    for (size_t row = 0; row < guard->outputs; row++) {
        double sum = (double)guard->biases[row];
        for (size_t column = 0; column <= row; column++) {
            sum += (double)guard->weights[row * guard->inputs + column] * (double)hidden[column];
        }
        score += sum * sum;
    }
    return score;
}

static void check_row(const phasm_network *network, const phasm_layer *guard, const float *inputs,
                      const float *results) {
    size_t outputs = network_outputs(network);
    const float *hidden = results + outputs + 1;
    float expected[MAX_RESULTS];
    const phasm_network front = {network->layer_count - 1, network->layers};
    if (front.layer_count > 0) {
        run_exactly(&front, inputs, 1, expected);
        assert_close(&front, hidden, expected, 1);
    }
    double score = (double)results[outputs], exact = exact_score(guard, hidden);
    if (!(fabs(score - exact) <= 0x1p-21 * (1 + exact))) {
        fail_msg("%zu layers, guard of %zu: the score is %.9g, not %.9g", network->layer_count,
                 guard->inputs, score, exact);
    }
}

static void check_against_double(const phasm_network *network) {
    phasm_network *guard = random_guard(network);
    float *inputs = random_inputs(network, ROWS), results[ROWS * MAX_RESULTS];
    kernel_run_guarded(network, guard->layers, inputs, ROWS, results);
    float unguarded[ROWS * MAX_RESULTS];
    kernel_run(network, inputs, ROWS, unguarded);
    for (size_t row = 0, outputs = network_outputs(network); row < ROWS; row++) {
        const float *found = results + row * result_width(network, guard->layers);
        assert_memory_equal(found, unguarded + row * outputs, outputs * sizeof(float));
        check_row(network, guard->layers, inputs + row * network_inputs(network), found);
    }
    free(inputs);
    network_free(guard);
}

TEST(matches_double_precision_and_changes_no_output_around_every_tile_edge) {
    for_tile_edges(check_against_double);
}

/* With one output each. Between them, on every kernel, h is the inputs, is in registers, and is in
 * the scratch after a small network and after one that outgrows the L1 cache. */
static void for_each_path(phasm_activation activation,
                          void (*check)(phasm_network *network, phasm_layer *guard)) {
    static const size_t shapes[][5] = {{5, 1},     {37, 1},       {6, 13, 1},      {6, 32, 32, 1},
                                       {6, 64, 1}, {6, 9, 85, 1}, {6, 128, 128, 1}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        phasm_network *network = random_network(shapes[i], activation);
        phasm_network *guard = random_guard(network);
        check(network, guard->layers);
        network_free(guard);
        network_free(network);
    }
}

/* Sets h, by way of the biases before it or else of the inputs. */
static float score_at(phasm_network *network, const phasm_layer *guard, const float *hidden) {
    float results[MAX_RESULTS];
    if (network->layer_count > 1) {
        phasm_layer *layer = &network->layers[network->layer_count - 2];
        memset(layer->weights, 0, layer->inputs * layer->outputs * sizeof(float));
        memcpy(layer->biases, hidden, layer->outputs * sizeof(float));
    }
    kernel_run_guarded(network, guard, hidden, 1, results);
    return results[1];
}

/* Whole numbers whose sums stay below 2^24, so floats lose nothing in any order. */
static void check_cancellation(phasm_network *network, phasm_layer *guard) {
    uint64_t seed = guard->inputs;
    float hidden[MAX_RESULTS] = {0};
    for (size_t row = 0; row < guard->outputs; row++) {
        hidden[row] = row % 3 ? 1 : -1;
        guard->biases[row] = 1;
        for (size_t column = 0; column <= row; column++) {
            float weight = (float)round(random_uniform(&seed, -1e5, 1e5));
            guard->weights[row * guard->inputs + column] = weight;
            guard->biases[row] -= weight * hidden[column];
        }
    }
    assert_true(score_at(network, guard, hidden) == (float)guard->outputs);
}

TEST(large_weights_cancel_exactly) {
    for_each_path(PHASM_LINEAR, check_cancellation);
}

static void check_bad_units(phasm_network *network, phasm_layer *guard) {
    const float bad[] = {NAN, INFINITY, -INFINITY};
    float hidden[MAX_RESULTS] = {0};
    memset(guard->weights, 0, guard->inputs * guard->outputs * sizeof(float));
    assert_true(isfinite(score_at(network, guard, hidden)));
    for (size_t unit = 0; unit < guard->inputs; unit++) {
        hidden[unit] = bad[unit % COUNT(bad)];
        assert_true(!isfinite(score_at(network, guard, hidden)));
        hidden[unit] = 0;
    }
}

TEST(any_unit_that_is_not_finite_spoils_the_score_even_with_no_weight) {
    for_each_path(PHASM_LINEAR, check_bad_units);
}

static void check_bad_row(phasm_network *network, phasm_layer *guard) {
    size_t count = network_inputs(network), width = result_width(network, guard);
    float *inputs = random_inputs(network, 3), results[3 * MAX_RESULTS];
    memcpy(inputs + 2 * count, inputs, count * sizeof(float));
    inputs[count] = NAN;
    kernel_run_guarded(network, guard, inputs, 3, results);
    assert_true(isfinite(results[1]) && isnan(results[width + 1]));
    assert_memory_equal(results + 2 * width, results, width * sizeof(float));
    free(inputs);
}

TEST(a_bad_input_spoils_its_own_score_and_no_other) {
    for_each_path(PHASM_TANH, check_bad_row);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_double_precision_and_changes_no_output_around_every_tile_edge),
        cmocka_unit_test(large_weights_cancel_exactly),
        cmocka_unit_test(any_unit_that_is_not_finite_spoils_the_score_even_with_no_weight),
        cmocka_unit_test(a_bad_input_spoils_its_own_score_and_no_other),
    };
    return test_every_kernel(tests, COUNT(tests));
}
