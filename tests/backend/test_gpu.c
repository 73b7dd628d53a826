/* The plugin on a CUDA device. Without one, the program says why and ctest reports it skipped. */
#include "samples.h"

#include <stdio.h>

TEST(a_network_on_the_gpu_follows_its_formula) {
    for (int activation = 0; activation < ACTIVATION_COUNT; activation++) {
        phasm_network *network = sample_network(19, (phasm_activation)activation);
        assert_runs_as_the_formula(network, "cuda:0", 5000);
        network_free(network);
    }
}

TEST(the_guard_scores_rows_that_pass_through_every_lane) {
    assert_scores_as_the_engine("cuda", 200000);
}

TEST(a_network_trained_on_the_gpu_is_as_good_on_the_cpu) {
    struct sample training = sample_new(2000, 1);
    struct sample held_out = sample_new(500, 2);
    phasm_network *network = sample_network(24, PHASM_SILU);
    struct fit_options options = options_for_steps(1000);
    options.device = "cuda";
    fit_or_fail(network, &training.rows, &held_out.rows, &options);
    assert_near(sqrt(reference_loss(network, &held_out.rows)), 0, 6e-3);
    network_free(network);
    sample_free(&training);
    sample_free(&held_out);
}

int main(void) {
    struct error error = {0};
    phasm_network *network = sample_network(1, PHASM_SILU);
    backend_model_free(backend_model_new(network, NULL, ON("cuda"), &error));
    network_free(network);
    if (strstr(error.text, "no GPU") == error.text) {
        printf("Skipped: %s\n", error.text);
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_network_on_the_gpu_follows_its_formula),
        cmocka_unit_test(the_guard_scores_rows_that_pass_through_every_lane),
        cmocka_unit_test(a_network_trained_on_the_gpu_is_as_good_on_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
