/* On every kernel, a row's results depend on nothing else in its block. The other tests of kernels
 * run in blocks too, and cover the sizes of layers. */
#include "engine/block.h"
#include "fenced.h"
#include "kernels.h"
#include "networks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS = ENGINE_BLOCK_ROWS + 1,
    INPUTS = 5,
    HIDDEN = 11,
    OUTPUTS = 3,
    SCORE = OUTPUTS,
    WIDTH = OUTPUTS + 1 + HIDDEN,
};

struct sample {
    phasm_network *network, *guard;
    float *inputs;
    float alone[ROWS][WIDTH]; /* the results of each row in a block of its own */
};

static void run(const struct sample *sample, size_t first, size_t rows, float (*results)[WIDTH]) {
    kernel_run_guarded(sample->network, sample->guard->layers, sample->inputs + first * INPUTS,
                       rows, *results);
}

static void check_sample(phasm_activation activation, void (*check)(const struct sample *sample)) {
    struct sample sample = {.network = NETWORK(activation, INPUTS, 9, HIDDEN, OUTPUTS)};
    sample.guard = random_guard(sample.network);
    sample.inputs = random_inputs(sample.network, ROWS);
    for (size_t row = 0; row < ROWS; row++) {
        float exact[OUTPUTS];
        run(&sample, row, 1, &sample.alone[row]);
        run_exactly(sample.network, sample.inputs + row * INPUTS, 1, exact);
        assert_close(sample.network, sample.alone[row], exact, 1);
    }
    check(&sample);
    free(sample.inputs);
    network_free(sample.guard);
    network_free(sample.network);
}

static void check_every_count(const struct sample *sample) {
    for (size_t rows = 1; rows <= ROWS; rows++) {
        float results[ROWS][WIDTH];
        run(sample, ROWS - rows, rows, results);
        assert_memory_equal(results, sample->alone[ROWS - rows], rows * sizeof *results);
    }
}

TEST(a_row_gets_the_same_bits_at_any_place_in_a_block_of_any_size) {
    for (phasm_activation kind = 0; kind < (int)ACTIVATION_COUNT; kind++) {
        check_sample(kind, check_every_count);
    }
}

static void check_strips(size_t width) {
    enum {
        MOST_ROWS = 3 * 16 + 1 /* the longest strip, and one row more */
    };
    static const size_t counts[] = {5, 9, 13, 17, 25, 33, MOST_ROWS};
    phasm_network *network = NETWORK(PHASM_TANH, INPUTS, width, width);
    phasm_network *guard = random_guard(network);
    float *inputs = random_inputs(network, MOST_ROWS);
    static float alone[MOST_ROWS * (2 * (FEWEST_PAIRED + PAIRED_UNITS) + 1)],
        together[COUNT(alone)];
    size_t results = result_width(network, guard->layers);
    for (size_t row = 0; row < MOST_ROWS; row++) {
        kernel_run_guarded(network, guard->layers, inputs + row * INPUTS, 1, alone + row * results);
    }
    run_exactly(network, inputs, 1, together);
    assert_close(network, alone, together, 1);
    for (size_t i = 0; i < COUNT(counts); i++) {
        kernel_run_guarded(network, guard->layers, inputs, counts[i], together);
        assert_memory_equal(together, alone, counts[i] * results * sizeof(float));
    }
    free(inputs);
    network_free(guard);
    network_free(network);
}

/* Each pairing of a strip's vectors with a last tile's units has code of its own. */
TEST(strips_of_every_length_agree_with_single_rows_at_every_width_of_a_tile) {
    for (size_t width = 1; width <= 2 * 8 + 1; width++) { /* two of the widest tiles, and a unit */
        check_strips(width);
    }
    for (size_t width = FEWEST_PAIRED; width < FEWEST_PAIRED + PAIRED_UNITS; width++) {
        check_strips(width);
    }
}

/* Without biases, a ReLU network's outputs are in proportion to its inputs. */
TEST(rows_far_larger_or_smaller_than_the_weights_keep_their_digits) {
    static const float sizes[] = {1, 1e-25f, 1e-4f, 1e4f, 1e30f};
    phasm_network *network = NETWORK(PHASM_RELU, INPUTS, FEWEST_PAIRED, FEWEST_PAIRED, OUTPUTS);
    for (size_t i = 0; i < network->layer_count; i++) {
        memset(network->layers[i].biases, 0, network->layers[i].outputs * sizeof(float));
    }
    float *inputs = random_inputs(network, COUNT(sizes));
    float exact[COUNT(sizes) * OUTPUTS], found[COUNT(exact)];
    run_exactly(network, inputs, COUNT(sizes), exact);
    for (size_t i = 0; i < COUNT(sizes) * INPUTS; i++) {
        inputs[i] *= sizes[i / INPUTS];
    }
    kernel_run(network, inputs, COUNT(sizes), found);
    for (size_t i = 0; i < COUNT(found); i++) {
        found[i] /= sizes[i / OUTPUTS];
    }
    assert_close(network, found, exact, COUNT(sizes));
    free(inputs);
    network_free(network);
}

static void check_bad_rows(const struct sample *sample) {
    for (size_t bad = 0; bad < ROWS; bad++) {
        float results[ROWS][WIDTH], *input = &sample->inputs[bad * INPUTS + bad % INPUTS];
        float good = *input;
        *input = bad % 2 ? NAN : INFINITY;
        run(sample, 0, ROWS, results);
        *input = good;
        for (size_t i = 0; i <= SCORE; i++) {
            assert_true(isnan(results[bad][i]));
        }
        memcpy(results[bad], sample->alone[bad], sizeof *results);
        assert_memory_equal(results, sample->alone, sizeof results);
    }
}

TEST(a_bad_input_at_any_place_spoils_its_own_outputs_and_score_alone) {
    check_sample(PHASM_TANH, check_bad_rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_gets_the_same_bits_at_any_place_in_a_block_of_any_size),
        cmocka_unit_test(strips_of_every_length_agree_with_single_rows_at_every_width_of_a_tile),
        cmocka_unit_test(rows_far_larger_or_smaller_than_the_weights_keep_their_digits),
        cmocka_unit_test(a_bad_input_at_any_place_spoils_its_own_outputs_and_score_alone),
    };
    return test_every_block_kernel(tests, COUNT(tests));
}
