/* Weights in 24 bits are as close as promised, and used only where that is close enough. */
#include "base/random.h"
#include "engine/compact.h"
#include "networks.h"
#include "support/test.h"

#include <math.h>

enum {
    WIDTH = 128
};

TEST(every_weight_is_within_a_rounding_of_its_rows_largest) {
    enum {
        GROUP = COMPACT_WORDS + 1
    };
    uint64_t seed = 1;
    for (int trial = 0; trial < 100000; trial++) {
        float row[GROUP];
        float largest = (float)exp2(random_uniform(&seed, -30, 30));
        for (size_t i = 0; i < GROUP; i++) {
            row[i] = largest * (float)fmin(fmax(random_uniform(&seed, -1.5, 1.5), -1), 1);
        }
        row[trial % GROUP] = trial % 3 ? largest : -largest;
        double scale = (double)compact_scale(&(phasm_layer){GROUP, 1, PHASM_LINEAR, row, NULL}, 0);
        double scaled[GROUP];
        for (size_t i = 0; i < GROUP; i++) {
            scaled[i] = (double)row[i] / scale;
        }
        uint32_t words[GROUP];
        compact_encode(scaled, words);
        words[COMPACT_WORDS] = COMPACT_FOURTH(words);
        for (size_t i = 0; i < GROUP; i++) {
            double error = (int32_t)words[i] * scale - (double)row[i];
            assert_true(fabs(error) <= 0x1.0001p-24 * (double)largest);
        }
    }
}

/* Multiplies `count` weights, `stride` apart. */
static bool suits_when_scaled(float factor, size_t count, size_t stride) {
    phasm_network *network = NETWORK(PHASM_LINEAR, WIDTH, WIDTH);
    for (size_t i = 0; i < count; i++) {
        network->layers->weights[i * stride] *= factor;
    }
    bool suits = compact_suits(network->layers);
    network_free(network);
    return suits;
}

TEST(rows_may_differ_in_size) {
    assert_true(suits_when_scaled(1e6f, WIDTH, 1));
}

TEST(an_outlier_a_faint_column_or_a_vanishing_row_keeps_floats) {
    assert_false(suits_when_scaled(1e4f, 1, 1));
    assert_false(suits_when_scaled(1e-2f, WIDTH, WIDTH));
    assert_false(suits_when_scaled(1e-33f, WIDTH, 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_weight_is_within_a_rounding_of_its_rows_largest),
        cmocka_unit_test(rows_may_differ_in_size),
        cmocka_unit_test(an_outlier_a_faint_column_or_a_vanishing_row_keeps_floats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
