/* Weights are rounded to 16 bits as closely as promised, and packed so only if none changes. */
#include "engine/packing.h"
#include "networks.h"
#include "support/test.h"

#include <math.h>

enum {
    WIDTH = 128
};

TEST(rounding_stays_close_to_each_row_and_leaves_small_layers_alone) {
    phasm_network *network = NETWORK(PHASM_SILU, 6, WIDTH, WIDTH, 3);
    phasm_layer *layer = &network->layers[1];
    for (size_t i = 0; i < (size_t)WIDTH * WIDTH; i++) {
        layer->weights[i] *= powf(1.3f, (float)(i / WIDTH) - 64); /* NOLINT(*-integer-division) */
    }
    phasm_network *rounded = network_copy(network);
    assert_true(shorts_round(rounded));
    for (size_t i = 0; i < (size_t)WIDTH * WIDTH; i++) {
        double change = (double)(rounded->layers[1].weights[i] - layer->weights[i]);
        assert_true(fabs(change) <= 0x1.001p-15 * largest_in_row(layer, i / WIDTH));
    }
    for (size_t i = 0; i < network->layer_count; i++) {
        assert_false(shorts_hold(&network->layers[i]));
        assert_int_equal(shorts_hold(&rounded->layers[i]), i == 1);
    }
    network_free(rounded);
    network_free(network);
}

TEST(a_network_that_fits_the_cache_is_not_rounded) {
    phasm_network *network = NETWORK(PHASM_SILU, 6, 64, 64, 64, 3);
    assert_false(shorts_round(network));
    assert_false(shorts_hold(&network->layers[1]));
    network_free(network);
}

static bool holds(float first, float second) {
    return shorts_hold(&(phasm_layer){2, 1, PHASM_LINEAR, (float[]){first, second}, NULL});
}

TEST(sixteen_bits_hold_no_more_than_they_can) {
    assert_true(holds(INT16_MAX, -1) && holds(-INT16_MAX, 1) && holds(0, 0) && holds(0.75f, 8));
    assert_false(holds(INT16_MAX + 1, 1) || holds(INT16_MAX, 0.5f) || holds(0x1p-120f, 0));
    assert_false(holds(1, NAN) || holds(INFINITY, 1));
}

static enum layout middle_layout(const phasm_network *network) {
    const struct kernel kernel = {.lanes = 16, .tile_vectors = 4, .compacts = true};
    struct packing packing;
    assert_true(packing_make(&packing, network, NULL, &kernel));
    enum layout layout = packing.layers[1].layout;
    packing_free(&packing);
    return layout;
}

TEST(one_weight_that_needs_more_bits_keeps_its_layer_out_of_them) {
    phasm_network *network = NETWORK(PHASM_SILU, 6, WIDTH, WIDTH, 3);
    shorts_round(network);
    assert_int_equal(middle_layout(network), LAYOUT_SHORTS);
    float *weight = &network->layers[1].weights[WIDTH * WIDTH - 1];
    *weight = nextafterf(*weight, 1);
    assert_int_equal(middle_layout(network), LAYOUT_COMPACT);
    network_free(network);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounding_stays_close_to_each_row_and_leaves_small_layers_alone),
        cmocka_unit_test(a_network_that_fits_the_cache_is_not_rounded),
        cmocka_unit_test(sixteen_bits_hold_no_more_than_they_can),
        cmocka_unit_test(one_weight_that_needs_more_bits_keeps_its_layer_out_of_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
