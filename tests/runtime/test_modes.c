/* Choosing a mode, and what a program sees when something is set up wrongly. */
#include "runtime/fixture.h"

#include <stdio.h>

static int two_calls(void) {
    phasm_surrogate *surrogate = phasm_finish(plane_builder());
    printf("%g\n", plane(surrogate, 0.5, 0.5));
    printf("%g\n", plane(surrogate, 5, 5));
    return 0;
}

TEST(the_run_ends_with_one_line_of_counters) {
    phasm_free(plane_with_model(plane_builder()));
    struct outcome outcome = scenario_run("PHASM_CALL_MODE=infer", "two_calls");
    assert_string_equal(outcome.out, "1.5\n6\n");
    assert_string_equal(outcome.err, "phasm: plane: 2 calls, 1 answered by the model (50.0%); "
                                     "fallbacks: 1 outside the trained range\n");
    assert_string_equal(scenario_run("PHASM_CALL_MODE=infer PHASM_LOG=off", "two_calls").err, "");
}

TEST(a_misspelt_surrogate_in_the_mode_list_is_pointed_out) {
    assert_string_equal(scenario_run("PHASM_CALL_MODE=plain=infer", "two_calls").err,
                        "phasm: PHASM_CALL_MODE names \"plain\", but this run had only plane\n");
}

TEST(modes_change_while_the_program_runs) {
    phasm_surrogate *surrogate = phasm_finish(plane_builder());
    assert_int_equal(phasm_configure("PHASM_CALL_MODE", "capture, plane = UseModel"), PHASM_OK);
    assert_counted(surrogate, PHASM_FALLBACK_NO_MODEL, plane(surrogate, 0, 0));
    assert_int_equal(phasm_set_mode(surrogate, PHASM_MODE_CAPTURE), PHASM_OK);
    for (int i = 0; i < 20; i++) {
        plane(surrogate, uniform(0, 1), uniform(0, 1));
    }
    assert_int_equal(phasm_configure("PHASM_SEED", "3"), PHASM_OK);
    assert_int_equal(phasm_get_mode(surrogate), PHASM_MODE_CAPTURE);
    learn_linear(surrogate);
    assert_answered(surrogate, assert_near(plane(surrogate, 0.5, 0.5), 1.5, 1e-5));
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_CALLS), 22);
    phasm_set_mode(surrogate, PHASM_MODE_ORIGINAL);
    phasm_configure("PHASM_CALL_MODE", "capture, plane = UseModel");
    assert_int_equal(phasm_get_mode(surrogate), PHASM_MODE_INFER);
    phasm_free(surrogate);
}

TEST(the_environment_wins_over_the_api) {
    setenv("PHASM_CALL_MODE", "capture", 1);
    phasm_surrogate *surrogate = phasm_finish(plane_builder());
    assert_int_equal(phasm_set_mode(surrogate, PHASM_MODE_INFER), PHASM_ERROR_OVERRIDDEN);
    assert_contains(phasm_last_error(), "keeps plane in capture mode");
    assert_int_equal(phasm_configure("PHASM_CALL_MODE", "infer"), PHASM_ERROR_OVERRIDDEN);
    assert_int_equal(phasm_get_mode(surrogate), PHASM_MODE_CAPTURE);
    assert_int_equal(phasm_configure("PHASM_MODE", "infer"), PHASM_ERROR_ARGUMENT);
    phasm_free(surrogate);
}

static int definitions;

static PHASM_SURROGATE(broken, b) {
    definitions++;
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
}

TEST(a_refused_binding_is_reported_once_and_runs_the_original) {
    phasm_configure("PHASM_CALL_MODE", "infer");
    assert_near(plane(broken(), 1, 1) + plane(broken(), 1, 1), 4, 0);
    assert_int_equal(definitions, 1);
    assert_int_equal(sandbox_log_count("has no output"), 1);
    assert_int_equal(phasm_count(broken(), PHASM_COUNT_CALLS), 0);
    assert_int_equal(phasm_flush(broken()), PHASM_ERROR_ARGUMENT);
}

TEST(two_bindings_cannot_share_a_name) {
    phasm_surrogate *first = phasm_finish(plane_builder());
    phasm_surrogate *twin = phasm_finish(plane_builder());
    phasm_builder *other = plane_builder();
    PHASM_LOCAL_PRIMITIVE(other, int, "n", PHASM_IN);
    assert_non_null(twin);
    assert_null(phasm_finish(other));
    assert_contains(phasm_last_error(), "another surrogate has this name");
    phasm_free(first);
    phasm_free(twin);
}

TEST(a_binding_from_json_is_called_like_any_other) {
    static double scale = 2;
    phasm_builder *b = plane_builder();
    PHASM_GLOBAL_PRIMITIVE(b, double, "scale", &scale, PHASM_IN);
    phasm_surrogate *surrogate = capturing(b);
    plane(surrogate, 1, 1);
    char small[8];
    assert_true(phasm_describe(surrogate, PHASM_FORMAT_TEXT, small, sizeof small) > sizeof small);
    assert_string_equal(small, "plane\n ");
    phasm_free(surrogate);

    assert_null(phasm_finish(phasm_builder_load(sandbox_path("plane/binding.json"))));
    assert_contains(phasm_last_error(), "at scale: the global has no address");
    b = phasm_builder_load(sandbox_path("plane/binding.json"));
    phasm_set_address(b, "scale", &scale);
    surrogate = capturing(b);
    assert_counted(surrogate, PHASM_COUNT_CAPTURED, plane(surrogate, 1, 1));
    phasm_free(surrogate);
    size_t count = 0;
    double *rows = captured_rows("plane", 4 * sizeof(double) + 4, &count);
    assert_true(count == 2 && rows[2] == 2);
    free(rows);
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {SCENARIO(two_calls)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_run_ends_with_one_line_of_counters),
        SANDBOXED(a_misspelt_surrogate_in_the_mode_list_is_pointed_out),
        SANDBOXED(modes_change_while_the_program_runs),
        SANDBOXED(the_environment_wins_over_the_api),
        SANDBOXED(a_refused_binding_is_reported_once_and_runs_the_original),
        SANDBOXED(two_bindings_cannot_share_a_name),
        SANDBOXED(a_binding_from_json_is_called_like_any_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
