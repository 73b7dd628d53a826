/* Training from the API and at the end of a run, and answering through libtorch. */
#include "runtime/fixture.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define BRIEFLY "PHASM_TRAIN_STEPS=600 "

static phasm_surrogate *surrogate;

static void calls(int count) {
    surrogate = surrogate ? surrogate : phasm_finish(plane_builder());
    for (int i = 0; i < count; i++) {
        plane(surrogate, uniform(0, 1), uniform(0, 1));
    }
}

static void release(void) {
    phasm_free(surrogate);
    surrogate = NULL;
}

static bool torch_is_loaded(void) {
    char command[64];
    snprintf(command, sizeof command, "grep -q libtorch /proc/%d/maps", (int)getpid());
    return system(command) == 0;
}

TEST(the_api_trains_in_a_child_and_the_new_model_takes_over) {
    phasm_configure("PHASM_TRAIN_STEPS", "600");
    phasm_configure("PHASM_CALL_MODE", "train");
    calls(3000);
    assert_int_equal(phasm_train(surrogate), PHASM_OK);
    assert_int_equal(sandbox_log_count("trained model 1"), 1);
    phasm_set_mode(surrogate, PHASM_MODE_INFER);
    assert_answered(surrogate, assert_near(plane(surrogate, 0.5, 0.5), 1.5, 0.02));

    phasm_set_mode(surrogate, PHASM_MODE_TRAIN);
    for (int i = 0; i < 3000; i++) {
        plane(surrogate, uniform(1, 2), uniform(0, 1));
    }
    assert_int_equal(phasm_train(surrogate), PHASM_OK);
    phasm_set_mode(surrogate, PHASM_MODE_INFER);
    assert_answered(surrogate, assert_near(plane(surrogate, 1.5, 0.5), 4.5, 0.04));
    phasm_set_mode(surrogate, PHASM_MODE_TRAIN);
    release();
    assert_int_equal(sandbox_log_count("trained model"), 2); /* nothing new was left to train on */
    assert_false(torch_is_loaded());
}

static const char *count_load(void *context) {
    ++*(int *)context;
    return NULL;
}

static int answer_seven(__attribute__((unused)) void *context, size_t rows,
                        __attribute__((unused)) const double *inputs, double *outputs,
                        __attribute__((unused)) double *doubts) {
    for (size_t i = 0; i < rows; i++) {
        outputs[i] = 7;
    }
    return 1;
}

TEST(training_neither_replaces_a_model_in_c_nor_loads_it_again) {
    phasm_configure("PHASM_TRAIN_STEPS", "600");
    phasm_configure("PHASM_CALL_MODE", "capture");
    int loads = 0;
    phasm_builder *builder = plane_builder();
    phasm_set_model(builder, &(phasm_model){2, 1, 0, &loads, count_load, .run = answer_seven});
    surrogate = phasm_finish(builder);
    calls(3000);
    phasm_set_mode(surrogate, PHASM_MODE_INFER);
    assert_near(plane(surrogate, 0.5, 0.5), 7, 0);
    assert_int_equal(phasm_train(surrogate), PHASM_OK);
    assert_near(plane(surrogate, 0.5, 0.5), 7, 0);
    assert_int_equal(loads, 1);
    release();
}

TEST(a_failure_reaches_the_caller_even_if_children_are_ignored) {
    phasm_configure("PHASM_CALL_MODE", "capture");
    calls(3);
    signal(SIGCHLD, SIG_IGN);
    assert_int_equal(phasm_train(surrogate), PHASM_ERROR_TRAINING);
    signal(SIGCHLD, SIG_DFL);
    assert_contains(phasm_last_error(), "3 ");
    release();
}

static int ends_with_status_3(void) {
    calls(3000);
    printf("results\n");
    return 3;
}

TEST(a_run_in_train_mode_keeps_its_output_and_status) {
    struct outcome outcome = scenario_run(BRIEFLY "PHASM_CALL_MODE=train", "ends_with_status_3");
    assert_int_equal(outcome.status, 3);
    assert_string_equal(outcome.out, "results\n");
    assert_contains(outcome.err, "trained model 1");
    outcome =
        scenario_run(BRIEFLY "PHASM_CALL_MODE=train PHASM_DEVICE=cuda:99", "ends_with_status_3");
    assert_int_equal(outcome.status, 3);
    assert_contains(outcome.err, "No new model will answer.");
}

static void answer_late(void) {
    printf("%.4f\n", plane(surrogate, 0.5, 0.25));
}

static int answers_until_the_end(void) {
    atexit(answer_late);
    calls(100);
    answer_late();
    return !torch_is_loaded() || original_runs != 0;
}

TEST(libtorch_gives_the_same_answers_and_exit_handlers_may_still_call) {
    phasm_free(plane_with_model(plane_builder()));
    struct outcome outcome =
        scenario_run("PHASM_CALL_MODE=infer PHASM_ENGINE=torch", "answers_until_the_end");
    assert_int_equal(outcome.status, 0);
    assert_string_equal(outcome.out, "2.0000\n2.0000\n");
    assert_contains(outcome.err, "101 answered");
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {SCENARIO(ends_with_status_3),
                                         SCENARIO(answers_until_the_end)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_api_trains_in_a_child_and_the_new_model_takes_over),
        SANDBOXED(training_neither_replaces_a_model_in_c_nor_loads_it_again),
        SANDBOXED(a_failure_reaches_the_caller_even_if_children_are_ignored),
        SANDBOXED(a_run_in_train_mode_keeps_its_output_and_status),
        SANDBOXED(libtorch_gives_the_same_answers_and_exit_handlers_may_still_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
