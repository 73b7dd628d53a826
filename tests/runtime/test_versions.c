/* Which stored version answers a program's calls, and what it is told about that. */
#include "runtime/fixture.h"
#include "store/current.h"

#include <stdio.h>
#include <unistd.h>

#define INFER "PHASM_CALL_MODE=infer PHASM_AUDIT=0 PHASM_LOG=error "
#define ORIGINAL "1.5\n"

static struct error error;

static int one_call(void) {
    printf("%.3g\n", plane(phasm_finish(plane_builder()), 0.5, 0.5));
    return 0;
}

/* Stores a model that gives this answer everywhere. */
static void store_good(float answer) {
    float weights[2] = {0};
    phasm_layer layer = {2, 1, PHASM_LINEAR, weights, &answer};
    phasm_surrogate *surrogate = phasm_finish(plane_builder());
    store_test_model(surrogate, &(phasm_network){1, &layer}, 0, 1);
    phasm_free(surrogate);
}

static void store_failed(void) {
    struct model *model = model_load_version(sandbox_path("plane"), 1, NULL, &error);
    assert_non_null(model);
    struct model_parts parts = model_parts_of(model, model->trained);
    parts.guard.kept = false;
    assert_true(model_save(sandbox_path("plane"), &parts, &error));
    model_free(model);
}

static void choose(unsigned version) {
    assert_true(current_choose(sandbox_path("plane"), version, NULL, &error));
}

/* An empty message stands for none. */
static void assert_run(const char *settings, const char *answer, const char *message) {
    struct outcome outcome = scenario_run(settings, "one_call");
    assert_string_equal(outcome.out, answer);
    if (message[0]) {
        assert_contains(outcome.err, message);
    } else {
        assert_string_equal(outcome.err, "");
    }
}

TEST(a_failed_training_leaves_the_last_good_model_answering_with_a_warning) {
    store_good(10);
    store_good(20);
    store_failed();
    store_failed();
    assert_run(INFER, "20\n", "model 4 did not keep its promise, so model 2 is used");
    choose(2);
    assert_run(INFER, "20\n", "");
}

TEST(the_search_for_a_good_model_ends_at_a_damaged_one) {
    store_good(10);
    store_good(20);
    store_failed();
    assert_int_equal(truncate(sandbox_path("plane/models/2.safetensors"), 100), 0);
    assert_run(INFER, ORIGINAL, "model 3 is not good enough to answer");
}

TEST(a_choice_holds_until_a_later_model_keeps_its_promise) {
    store_good(10);
    store_good(20);
    choose(1);
    assert_run(INFER, "10\n", "");
    store_failed();
    assert_run(INFER, "10\n", "model 3 did not keep its promise, so model 1 is used");
    store_good(40);
    assert_run(INFER, "40\n", "");
}

TEST(a_new_model_outranks_a_choice_after_the_rejected_one_was_removed) {
    store_good(10);
    store_good(20);
    choose(1);
    assert_int_equal(unlink(sandbox_path("plane/models/2.safetensors")), 0);
    store_good(30);
    assert_run(INFER, "30\n", "");
}

TEST(a_chosen_model_that_is_gone_is_not_replaced) {
    store_good(10);
    store_good(20);
    choose(1);
    assert_int_equal(unlink(sandbox_path("plane/models/1.safetensors")), 0);
    assert_run(INFER, ORIGINAL, "model 1, which `phasm use` chose, is gone");
}

TEST(a_pin_outranks_the_newest_and_a_choice) {
    store_good(10);
    store_good(20);
    store_good(30);
    choose(2);
    assert_run(INFER "PHASM_MODEL_VERSION=1", "10\n", "");
    assert_run(INFER "PHASM_MODEL_VERSION=' Plane = 3, 1'", "30\n", "");
    assert_run(INFER "PHASM_MODEL_VERSION=1,plane=current", "20\n", "");
    assert_run(INFER "PHASM_MODEL_VERSION=plain=1 PHASM_LOG=info", "20\n",
               "PHASM_MODEL_VERSION names \"plain\", but this run had only plane");
}

TEST(a_pin_that_cannot_be_honoured_is_never_replaced) {
    store_good(10);
    store_failed();
    assert_run(INFER "PHASM_MODEL_VERSION=7", ORIGINAL, "pins model 7, but there is no model 7");
    assert_run(INFER "PHASM_MODEL_VERSION=2", ORIGINAL, "model 2 is not good enough");
    static const char *const bad[] = {"v1", "0", "-1", "1.0", "1,2", "=1", "plane=", "4294967297"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        char settings[200];
        snprintf(settings, sizeof settings, INFER "PHASM_MODEL_VERSION=%s", bad[i]);
        assert_run(settings, ORIGINAL, "does not say which model to use");
    }
    assert_int_equal(scenario_run(INFER "PHASM_MODEL_VERSION=7 PHASM_STRICT=1", "one_call").status,
                     1);
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {SCENARIO(one_call)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_failed_training_leaves_the_last_good_model_answering_with_a_warning),
        SANDBOXED(the_search_for_a_good_model_ends_at_a_damaged_one),
        SANDBOXED(a_choice_holds_until_a_later_model_keeps_its_promise),
        SANDBOXED(a_new_model_outranks_a_choice_after_the_rejected_one_was_removed),
        SANDBOXED(a_chosen_model_that_is_gone_is_not_replaced),
        SANDBOXED(a_pin_outranks_the_newest_and_a_choice),
        SANDBOXED(a_pin_that_cannot_be_honoured_is_never_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
