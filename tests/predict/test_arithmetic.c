/* A prediction agrees with sums worked on paper, for a machine of round numbers. */
#include "predict/prediction.h"
#include "predict/reference.h"
#include "support/assertions.h"

#define NANO 1e-9

/* A linear map of 99 inputs to 10 outputs is 1,000 multiply-adds: 200 ns, and 24 cycles more. With
 * 68 values of the binding and 8 of the call, an answer takes 300 ns. */
static struct scenario plain_scenario(void) {
    struct scenario scenario = {
        .machine = {.cores = 4,
                    .lanes = 8,
                    .hertz = GIGA,
                    .float_flops = {10 * GIGA, 30 * GIGA},
                    .double_flops = {5 * GIGA, 15 * GIGA},
                    .gpu = {.flops = 1000 * GIGA, 1000 * GIGA, 10 * GIGA, 5e-6, 20e-6}},
        .program =
            {.call_seconds = 10e-6, .calls = 9e6, .threads = 1, .seconds = 100, .events = 90},
        .binding = {.single = 68, .batched = 10, .by_rows = 20, .value_seconds = NANO},
        .shape = {.widths = {99, 10}},
        .batch = 1,
        .threads = 1,
        .training_seconds = 97};
    machine_add_level(&scenario.machine, 32 << 10)->bandwidth.one_core = 100 * GIGA;
    machine_add_level(&scenario.machine, 1 << 20)->bandwidth.one_core = 10 * GIGA;
    machine_add_level(&scenario.machine, HUGE_VAL)->bandwidth.one_core = GIGA;
    return scenario;
}

TEST(the_laws_of_amdahl_and_gustafson) {
    struct scenario scenario = plain_scenario();
    struct prediction prediction = scenario_predict(&scenario);
    assert_near(prediction.outcome.model_seconds, 300 * NANO, 1e-15);
    assert_near(prediction.outcome.speedup, 1 / (0.1 + 0.9 * 0.03), 1e-3);
    assert_near(prediction.max_speedup, 10, 1e-9);
    assert_near(prediction.scaled_speedup, 0.1 + 0.9 / 0.03, 1e-9);
    assert_near(prediction.repaying_calls, 1e7, 100); /* but for loading */
    assert_near(prediction.event_seconds[1], 12.7 / 90, 1e-5);
    assert_near(prediction.events_per_second[1], 90 / 12.7, 1e-3);
    assert_int_equal(prediction.limit, LIMIT_REST);
    assert_int_equal(prediction.break_even_batch, 1);
}

TEST(threads_repay_training_by_the_clock_and_share_a_single_event) {
    struct scenario scenario = plain_scenario();
    scenario.program.threads = 4;
    scenario.program.calls *= 4;
    scenario.program.events = 1;
    struct prediction prediction = scenario_predict(&scenario);
    assert_near(prediction.repaying_calls / scenario.program.calls, 97 / (100 - 12.7), 1e-4);
    assert_near(prediction.event_seconds[0], 100, 1e-9);
    assert_near(prediction.event_seconds[1], 12.7, 1e-3);
}

TEST(runs_that_loading_makes_longer_never_repay_training) {
    struct scenario scenario = plain_scenario();
    scenario.program = (struct program){
        .call_seconds = 10e-6, .calls = 10, .threads = 1, .seconds = 100e-6, .events = 10};
    struct prediction prediction = scenario_predict(&scenario);
    assert_true(prediction.outcome.speedup < 1 && isinf(prediction.repaying_calls));
}

TEST(fallbacks_and_audits_pay_for_both) {
    struct scenario scenario = plain_scenario();
    scenario.fallback_share = 0.2;
    scenario.audit_share = 0.5;
    struct prediction prediction = scenario_predict(&scenario);
    assert_near(prediction.outcome.call_seconds, 300 * NANO + 0.6 * 10e-6, 1e-15);
    assert_int_equal(prediction.limit, LIMIT_ORIGINAL);
}

TEST(a_gain_that_rests_on_a_few_nanoseconds_is_marginal) {
    struct scenario scenario = plain_scenario();
    const struct {
        double nanoseconds;
        enum prediction_verdict verdict;
    } cases[] = {
        {325, VERDICT_NO}, {335, VERDICT_MARGINAL}, {495, VERDICT_MARGINAL}, {505, VERDICT_GO}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        scenario.program.doubt_seconds = 50 * NANO;
        scenario.program.call_seconds = cases[i].nanoseconds * NANO;
        scenario.program.seconds = scenario.program.calls * scenario.program.call_seconds;
        assert_int_equal(scenario_predict(&scenario).verdict, cases[i].verdict);
    }
}

TEST(a_model_that_answers_nothing_is_never_run_or_repaid) {
    struct scenario scenario = plain_scenario();
    scenario.answers_nothing = true;
    scenario.fallback_share = 1;
    struct prediction prediction = scenario_predict(&scenario);
    assert_near(prediction.outcome.speedup, 1, 1e-3);
    assert_int_equal(prediction.verdict, VERDICT_NO);
    assert_true(isinf(prediction.repaying_calls));
}

TEST(a_batch_fills_whole_vectors_and_its_events_wait_for_it) {
    struct scenario scenario = plain_scenario();
    scenario.batch = 10;
    scenario.program.events = scenario.program.calls / 2;
    struct prediction prediction = scenario_predict(&scenario);
    assert_near(prediction.outcome.model_seconds, (200 * 1.6 + 10 + 6) * NANO, 1e-15);
    assert_near(prediction.event_seconds[1] * prediction.events_per_second[1], 5, 1e-9);
}

TEST(threads_share_blocks_up_to_the_peak_of_all_cores) {
    struct scenario scenario = plain_scenario();
    const struct {
        size_t rows;
        size_t threads;
        double gain;
    } cases[] = {{96, 4, 1}, {192, 4, 2}, {960, 2, 2}, {960, 64, 3}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct network_cost cost = network_cost_on_cpu(&scenario.machine, &scenario.shape,
                                                       cases[i].rows, cases[i].threads);
        assert_near(cost.seconds, 200 * NANO / cases[i].gain, 1e-15);
    }
}

TEST(a_gpu_breaks_even_once_a_batch_hides_its_launches) {
    struct scenario scenario = plain_scenario();
    scenario.on_gpu = true;
    scenario.program.call_seconds = 1e-6;
    /* A row costs about 44 ns to copy, 56 ns of loading libtorch and 22 ns besides, and a batch 25
     * us. */
    assert_int_equal(scenario_predict(&scenario).break_even_batch, 29);
    assert_string_equal(scenario_predict(&scenario).bottleneck, "overhead");
    scenario.batch = 10000;
    assert_string_equal(scenario_predict(&scenario).bottleneck, "transfer");
}

TEST(the_bottleneck_moves_out_with_the_weights_and_back_with_a_batch) {
    struct scenario scenario = plain_scenario();
    const struct {
        size_t width;
        size_t batch;
        const char *bottleneck;
    } cases[] = {{1, 1, "overhead"},
                 {32, 1, "compute"},
                 {256, 1, "L2"},
                 {1024, 1, "memory"},
                 {256, 96, "compute"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        scenario.shape = shape_uniform(4, 2, cases[i].width, 1, PHASM_RELU);
        scenario.batch = cases[i].batch;
        scenario.binding.single = 200;
        assert_string_equal(scenario_predict(&scenario).bottleneck, cases[i].bottleneck);
    }
}

static double seconds_of(const struct machine *machine, size_t depth, size_t width, size_t rows) {
    struct network_shape shape =
        shape_uniform(REFERENCE_INPUTS, depth, width, REFERENCE_OUTPUTS, PHASM_SILU);
    return network_cost_on_cpu(machine, &shape, rows, 1).seconds;
}

TEST(a_measured_machine_gives_back_its_references_and_passes_between_them) {
    struct machine machine = plain_scenario().machine;
    struct machine sheet = machine;
    strcpy(machine.engine.kernel, "avx2");
    for (size_t depth = 0; depth < REFERENCE_DEPTHS; depth++) {
        for (size_t i = 0; i < REFERENCE_WIDTHS; i++) {
            size_t width = reference_widths[i];
            machine.engine.single[depth][i] = (double)(depth * width + i + 1);
            machine.engine.batched[depth][i] =
                (double)(2 + i) * seconds_of(&sheet, depth + 1, width, 96);
        }
    }
    for (size_t depth = 0; depth < REFERENCE_DEPTHS; depth++) {
        for (size_t i = 0; i < REFERENCE_WIDTHS; i++) {
            assert_near(seconds_of(&machine, depth + 1, reference_widths[i], 1),
                        machine.engine.single[depth][i], 1e-9);
        }
    }
    assert_near(seconds_of(&machine, 3, 23, 96) / seconds_of(&sheet, 3, 23, 96), 2.5, 0.05);
    assert_near(seconds_of(&machine, 9, 2048, 96) / seconds_of(&sheet, 9, 2048, 96), 10, 1e-9);
}

TEST(only_a_single_call_on_avx512_loads_a_large_network_in_fewer_bytes) {
    struct machine machine = plain_scenario().machine;
    struct network_shape shape = shape_uniform(3, 2, 128, 1, PHASM_SILU);
    const double own = 4 * 128 + 129 * 128 + 129;
    const double rest = 4 * (128 * 131 / 2.0 + 3 + 1 + 1); /* the guard and the row */
    machine.lanes = 16;
    assert_near(network_cost_on_cpu(&machine, &shape, 1, 1).bytes, 2 * own + rest, 0);
    double batched = network_cost_on_cpu(&machine, &shape, 96, 1).bytes;
    shape.has_shorts = false;
    assert_near(network_cost_on_cpu(&machine, &shape, 1, 1).bytes, 3 * own + rest, 0);
    assert_near(network_cost_on_cpu(&machine, &shape, 96, 1).bytes, batched, 0);
    machine.lanes = 8;
    assert_near(network_cost_on_cpu(&machine, &shape, 1, 1).bytes, 4 * own + rest, 0);
}

TEST(the_guard_is_a_triangle_of_weights) {
    struct network_shape shape = shape_uniform(3, 2, 4, 1, PHASM_SILU);
    assert_near(shape_weights(&shape), 16 + 20 + 5 + (10 + 4), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_laws_of_amdahl_and_gustafson),
        cmocka_unit_test(threads_repay_training_by_the_clock_and_share_a_single_event),
        cmocka_unit_test(runs_that_loading_makes_longer_never_repay_training),
        cmocka_unit_test(fallbacks_and_audits_pay_for_both),
        cmocka_unit_test(a_gain_that_rests_on_a_few_nanoseconds_is_marginal),
        cmocka_unit_test(a_model_that_answers_nothing_is_never_run_or_repaid),
        cmocka_unit_test(a_batch_fills_whole_vectors_and_its_events_wait_for_it),
        cmocka_unit_test(threads_share_blocks_up_to_the_peak_of_all_cores),
        cmocka_unit_test(a_gpu_breaks_even_once_a_batch_hides_its_launches),
        cmocka_unit_test(the_bottleneck_moves_out_with_the_weights_and_back_with_a_batch),
        cmocka_unit_test(a_measured_machine_gives_back_its_references_and_passes_between_them),
        cmocka_unit_test(only_a_single_call_on_avx512_loads_a_large_network_in_fewer_bytes),
        cmocka_unit_test(the_guard_is_a_triangle_of_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
