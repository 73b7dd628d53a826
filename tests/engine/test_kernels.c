/* Every kernel computes what double precision does, and hides no NaN or overflow. */
#include "engine/shorts.h"
#include "kernels.h"
#include "networks.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void check_against_double(const phasm_network *network) {
    assert_same_results(network, kernel_run, run_exactly);
}

TEST(matches_double_precision_around_every_tile_edge) {
    for_tile_edges(check_against_double);
}

TEST(matches_double_precision_when_very_wide_or_deep) {
    for_extreme_shapes(check_against_double);
}

/* Rescaling a ReLU unit and its outgoing weights in opposite ways leaves the function as it was. */
TEST(keeps_small_weights_that_meet_large_values) {
    phasm_network *network = NETWORK(PHASM_RELU, 6, 128, 128, 3);
    phasm_layer *first = &network->layers[0], *second = &network->layers[1];
    memset(first->weights, 0, first->inputs * sizeof(float));
    first->biases[0] = 1e6f;
    for (size_t row = 0; row < second->outputs; row++) {
        second->weights[row * second->inputs] *= 1e-6f;
    }
    check_against_double(network);
    network_free(network);
}

/* Each weight shares its word with one of the other sign, of the same sign, or with a zero. */
TEST(weights_at_the_ends_of_16_bits_do_not_spill_into_each_other) {
    phasm_network *network = NETWORK(PHASM_TANH, 6, 128, 128, 3);
    phasm_layer *layer = &network->layers[1];
    for (size_t i = 0; i < layer->inputs * layer->outputs; i++) {
        layer->weights[i] = roundf(layer->weights[i] * 9) * INT16_MAX * 0x1p-18f;
    }
    assert_true(shorts_hold(layer));
    check_against_double(network);
    network_free(network);
}

/* Six roundings of the result, and the effect of two on the argument. A tail may be cut off. */
static double allowed_error(phasm_activation activation, double x) {
    const double epsilon = (double)FLT_EPSILON;
    double exact = exact_activation(activation, x);
    double shift = exact_activation(activation, x * (1 + epsilon)) - exact;
    return 3 * epsilon * fabs(exact) + fabs(shift) + (x < -8 ? 0x1p-58 : (double)FLT_MIN);
}

TEST(activations_are_accurate_over_the_whole_range) {
    enum {
        EVEN = 20000,
        GEOMETRIC = 5000,
        POINTS = EVEN + GEOMETRIC,
        UNITS = 5 /* in a block, each of a group of four and one left over may have its own way */
    };
    static float inputs[POINTS], outputs[POINTS * UNITS];
    for (int i = 0; i < EVEN; i++) {
        double position = 2.0 * i / EVEN - 1;
        inputs[i] = (float)(100 * position * fabs(position));
    }
    for (int i = 0; i < GEOMETRIC; i++) {
        inputs[EVEN + i] =
            (float)(exp2(-276.0 * i / GEOMETRIC) * (double)(i % 2 ? FLT_MAX : -FLT_MAX));
    }
    phasm_layer layer = {1, UNITS, PHASM_LINEAR, (float[UNITS]){1, 1, 1, 1, 1}, (float[UNITS]){0}};
    for (; layer.activation < (int)ACTIVATION_COUNT; layer.activation++) {
        kernel_run(&(phasm_network){1, &layer}, inputs, POINTS, outputs);
        for (size_t i = 0; i < COUNT(outputs); i++) {
            size_t point = i / UNITS;
            double x = (double)inputs[point], exact = exact_activation(layer.activation, x);
            if (!(fabs((double)outputs[i] - exact) <= allowed_error(layer.activation, x))) {
                fail_msg("%s(%.9g) is %.9g, not %.9g", activation_names[layer.activation], x,
                         (double)outputs[i], exact);
            }
        }
    }
}

enum {
    OUTPUTS = 3
};

/* Between them these reach every layout. */
static void for_each_path(void (*check)(phasm_network *network)) {
    static const size_t shapes[][5] = {
        {6, 13, OUTPUTS}, {6, 16, 16, OUTPUTS}, {35, 70, 21, OUTPUTS}, {6, 130, 99, OUTPUTS}};
    for (phasm_activation kind = 0; kind < (int)ACTIVATION_COUNT; kind++) {
        for (size_t i = 0; i < COUNT(shapes); i++) {
            phasm_network *network = random_network(shapes[i], kind);
            phasm_network *rounded = network_copy(network);
            check(network);
            if (shorts_round(rounded)) {
                check(rounded);
            }
            network_free(rounded);
            network_free(network);
        }
    }
}

static void assert_none_finite(const float outputs[OUTPUTS]) {
    for (size_t i = 0; i < OUTPUTS; i++) {
        assert_true(!isfinite(outputs[i]));
    }
}

static void check_bad_inputs(phasm_network *network) {
    const float bad[] = {NAN, INFINITY, -INFINITY};
    size_t count = network_inputs(network);
    float *inputs = random_inputs(network, 3), outputs[3][OUTPUTS];
    memcpy(inputs + 2 * count, inputs, count * sizeof(float));
    for (size_t i = 0; i < COUNT(bad); i++) {
        inputs[2 * count - 1] = bad[i];
        kernel_run(network, inputs, 3, outputs[0]);
        assert_none_finite(outputs[1]);
        assert_memory_equal(outputs[2], outputs[0], sizeof outputs[0]);
    }
    free(inputs);
}

TEST(a_bad_input_spoils_its_own_row_and_no_other) {
    for_each_path(check_bad_inputs);
}

static void assert_spoiled(const phasm_network *network) {
    float *inputs = random_inputs(network, 1), outputs[OUTPUTS];
    inputs[0] = 2;
    kernel_run(network, inputs, 1, outputs);
    assert_none_finite(outputs);
    free(inputs);
}

static void check_overflow(phasm_network *network) {
    const phasm_layer *layer = network->layers;
    for (size_t unit = 0; unit < layer->outputs; unit += layer->outputs / 4) {
        float *weight = &layer->weights[unit * layer->inputs], good = *weight;
        for (int sign = -1; sign <= 1; sign += 2) {
            *weight = (float)sign * FLT_MAX;
            assert_spoiled(network);
        }
        *weight = good;
    }
}

TEST(an_overflow_in_one_unit_reaches_the_outputs) {
    for_each_path(check_overflow);
}

static void check_bad_weights(phasm_network *network) {
    phasm_layer *layer = &network->layers[network->layer_count - 2];
    layer->weights[layer->inputs * layer->outputs - 1] = NAN;
    assert_spoiled(network);
    layer->weights[layer->inputs * layer->outputs - 1] = -INFINITY;
    assert_spoiled(network);
}

TEST(a_bad_weight_reaches_the_outputs) {
    for_each_path(check_bad_weights);
}

static void check_denormal_weights(phasm_network *network) {
    for (size_t i = 0; i < network->layer_count; i++) {
        phasm_layer *layer = &network->layers[i];
        for (size_t k = 0; k < layer->inputs * layer->outputs; k += 3) {
            layer->weights[k] *= FLT_MIN;
        }
    }
    check_against_double(network);
}

TEST(denormal_weights_leave_the_results_right) {
    for_each_path(check_denormal_weights);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_double_precision_around_every_tile_edge),
        cmocka_unit_test(matches_double_precision_when_very_wide_or_deep),
        cmocka_unit_test(keeps_small_weights_that_meet_large_values),
        cmocka_unit_test(weights_at_the_ends_of_16_bits_do_not_spill_into_each_other),
        cmocka_unit_test(activations_are_accurate_over_the_whole_range),
        cmocka_unit_test(a_bad_input_spoils_its_own_row_and_no_other),
        cmocka_unit_test(an_overflow_in_one_unit_reaches_the_outputs),
        cmocka_unit_test(a_bad_weight_reaches_the_outputs),
        cmocka_unit_test(denormal_weights_leave_the_results_right),
    };
    return test_every_kernel(tests, COUNT(tests));
}
