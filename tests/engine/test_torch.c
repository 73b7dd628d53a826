/* Every kernel computes what libtorch does. */
#include "backend/backend.h"
#include "kernels.h"
#include "networks.h"

static void run_in_libtorch(const phasm_network *network, const float *inputs, size_t rows,
                            float *outputs) {
    struct error error;
    struct backend_model *model =
        backend_model_new(network, NULL, &(struct backend_place){0}, &error);
    if (!model || !backend_model_run(model, inputs, rows, outputs, NULL, &error)) {
        fail_msg("%s", error.text);
    }
    backend_model_free(model);
}

static void check_against_libtorch(const phasm_network *network) {
    assert_same_results(network, kernel_run, run_in_libtorch);
}

TEST(matches_libtorch_around_every_tile_edge) {
    for_tile_edges(check_against_libtorch);
}

TEST(matches_libtorch_when_very_wide_or_deep) {
    for_extreme_shapes(check_against_libtorch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_libtorch_around_every_tile_edge),
        cmocka_unit_test(matches_libtorch_when_very_wide_or_deep),
    };
    return test_every_kernel(tests, COUNT(tests));
}
