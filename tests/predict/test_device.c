/* The measurement of a GPU, with libtorch's CPU standing in for one. */
#include "predict/roofline.h"
#include "support/assertions.h"

TEST(every_figure_is_one_that_a_machine_file_takes) {
    struct backend_place place = {.device = "cpu", .threads = 1};
    struct gpu gpu = {0};
    struct error error;
    assert_true(roofline_measure_gpu(&place, 128, &gpu, &error));
    const double figures[] = {gpu.flops, gpu.bandwidth, gpu.transfer_rate, 1 / gpu.launch_seconds,
                              1 / gpu.call_seconds};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
        assert_true(figures[i] > 0 && figures[i] < 1e16);
    }
    assert_string_equal(gpu.name, "cpu");
}

int main(void) {
    backend_prepare_process();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_figure_is_one_that_a_machine_file_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
