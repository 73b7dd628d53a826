/* A large network's weights are rounded to 16 bits only where its answers hardly move. */
#include "base/network.h"
#include "engine/shorts.h"
#include "learn/shorten.h"
#include "store/fixture.h"

enum {
    ROWS = 100
};

/* Larger last weights make the same rounding move the answers by more of their tolerance. */
static bool is_shortened(size_t width, float gain, size_t count) {
    struct plane_model model = plane_model(2, width, PHASM_TANH);
    for (size_t i = 0; i < width; i++) {
        model.network->layers[2].weights[i] *= gain;
    }
    struct plane_row rows[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        rows[i] = plane_row(i);
    }
    struct row_list list = {(const char *)rows, sizeof *rows, NULL, count};
    struct error error;
    check_done(shorten_if_harmless(model.binding, model.codec, &list, &model.network, &error),
               &error);
    bool shortened = shorts_hold(&model.network->layers[1]);
    plane_model_free(&model);
    return shortened;
}

TEST(the_tolerance_decides) {
    assert_true(is_shortened(128, 1, ROWS));
    assert_false(is_shortened(128, 30, ROWS));
}

TEST(a_small_network_or_one_that_no_row_tests_keeps_its_weights) {
    assert_false(is_shortened(64, 1, ROWS));
    assert_false(is_shortened(128, 1, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tolerance_decides),
        cmocka_unit_test(a_small_network_or_one_that_no_row_tests_keeps_its_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
