/* Models come back as they were saved, and a newest one that is wrong is refused with its cure. */
#include "base/files.h"
#include "base/network.h"
#include "store/fixture.h"

#include <stdlib.h>
#include <unistd.h>

#define SECOND "models/2.safetensors"

static struct plane_model plane;
static struct error error;

static struct model *load(const struct binding *binding) {
    struct model *model = model_load_current(sandbox_folder(), binding, &error);
    check_done(model != NULL, &error);
    return model;
}

static void save_two(void) {
    assert_int_equal(save_plane(sandbox_folder(), &plane, "{}"), 1);
    assert_int_equal(save_plane(sandbox_folder(), &plane, "{\"note\":1}"), 2);
}

static void assert_refused(const char *cause, const char *cure) {
    assert_null(model_load_current(sandbox_folder(), plane.binding, &error));
    assert_int_equal(error.result, PHASM_ERROR_FORMAT);
    assert_contains(error.text, cause);
    assert_contains(error.text, cure);
}

/* Saves model 2 afresh, with some text replaced by other text of the same length. */
static void save_edited(const char *from, const char *to, bool resealed) {
    unlink(sandbox_path("models/1.safetensors"));
    unlink(sandbox_path(SECOND));
    save_two();
    size_t size = 0;
    char *bytes = read_bytes(sandbox_path(SECOND), &size);
    char *found = memmem(bytes, size, from, strlen(from));
    assert_non_null(found);
    assert_int_equal(strlen(from), strlen(to));
    for (size_t i = 0; found && to[i]; i++) {
        found[i] = to[i];
    }
    if (resealed) {
        reseal(bytes, size);
    }
    write_bytes(sandbox_path(SECOND), bytes, size);
    free(bytes);
}

TEST(a_model_comes_back_bit_for_bit) {
    save_two();
    struct model *model = load(NULL);
    assert_int_equal(model->version, 2);
    assert_string_equal(model->report, "{\"note\":1}");
    assert_true(model->trained->fingerprint == plane.binding->fingerprint);
    assert_int_equal(model->network->layer_count, plane.network->layer_count);
    for (size_t i = 0; i < plane.network->layer_count; i++) {
        const phasm_layer *saved = &plane.network->layers[i];
        const phasm_layer *loaded = &model->network->layers[i];
        assert_int_equal(loaded->activation, saved->activation);
        assert_memory_equal(loaded->weights, saved->weights, saved->inputs * saved->outputs * 4);
        assert_memory_equal(loaded->biases, saved->biases, saved->outputs * 4);
    }
    struct plane_row before = plane_row(17);
    struct plane_row after = before;
    struct model unsaved = {.codec = plane.codec, .network = plane.network};
    assert_int_equal(answer_row(&unsaved, &before), FAULT_NONE);
    assert_int_equal(answer_row(model, &after), FAULT_NONE);
    assert_memory_equal(&before, &after, sizeof before);
    model_free(model);
}

TEST(test_vectors_pass_the_engine_and_catch_a_small_error) {
    static const size_t sizes[][2] = {{0, 1}, {1, 10}, {3, 48}, {4, 300}, {12, 17}};
    for (phasm_activation activation = PHASM_LINEAR; (int)activation < ACTIVATION_COUNT;
         activation++) {
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            struct plane_model made = plane_model(sizes[i][0], sizes[i][1], activation);
            save_plane(sandbox_folder(), &made, "{}");
            struct model *model = load(made.binding);
            for (size_t test = 0; test < model->test_count; test++) {
                float output = 0;
                run_network(model->network, model->test_inputs + 2 * test, &output);
                assert_true(model_passes_test(model, test, &output));
                assert_near(output, model->test_outputs[test],
                            (double)model->test_margins[test] / 8);
                output += 0.02F * (1 + fabsf(output));
                assert_false(model_passes_test(model, test, &output));
                assert_false(model_passes_test(model, test, &(float){NAN}));
            }
            model_free(model);
            plane_model_free(&made);
        }
    }
}

TEST(versions_go_by_number_and_other_names_do_not_count) {
    for (unsigned version = 1; version <= 10; version++) {
        assert_int_equal(save_plane(sandbox_folder(), &plane, "{}"), version);
    }
    write_bytes(sandbox_path("models/099.safetensors"), "", 0);
    write_bytes(sandbox_path("models/99.safetensors.bak"), "", 0);
    write_bytes(sandbox_path("models/best.safetensors"), "", 0);
    assert_int_equal(unlink(sandbox_path(SECOND)), 0);
    struct model *model = load(plane.binding);
    assert_int_equal(model->version, 10);
    model_free(model);
    assert_int_equal(save_plane(sandbox_folder(), &plane, "{}"), 11);
}

TEST(a_new_model_does_not_come_into_the_rows_of_a_removed_one) {
    const char *const left_behind[] = {"held-out/4", "validations/6"};
    for (size_t i = 0; i < COUNT_OF(left_behind); i++) {
        check_done(folder_make(sandbox_path(left_behind[i]), &error), &error);
        assert_int_equal(save_plane(sandbox_folder(), &plane, "{}"), 5 + 2 * i);
    }
}

TEST(without_a_model_the_folder_and_the_cure_are_named) {
    assert_null(model_load_current(sandbox_path("none"), plane.binding, &error));
    assert_int_equal(error.result, PHASM_ERROR_FILE);
    assert_contains(error.text, sandbox_path("none"));
    assert_contains(error.text, "PHASM_CALL_MODE=train");
}

TEST(a_model_of_another_binding_is_refused_with_the_difference) {
    save_two();
    struct binding *other = plane_binding(4);
    assert_null(model_load_current(sandbox_folder(), other, &error));
    assert_int_equal(error.result, PHASM_ERROR_BINDING);
    assert_string_equal(error.text, "model 2 expects \"y\" of shape (), but the binding has (4); "
                                    "capture and train again");
    binding_free(other);
}

static struct binding *plane_within(double absolute, double relative) {
    phasm_builder *builder = phasm_builder_new("plane");
    add_local(builder, PHASM_DOUBLE, "x", 0, PHASM_IN);
    add_local(builder, PHASM_DOUBLE, "y", 0, PHASM_IN);
    phasm_tolerance(add_local(builder, PHASM_DOUBLE, "z", 0, PHASM_OUT), absolute, relative);
    return finish(builder);
}

TEST(a_tighter_tolerance_is_refused_and_a_looser_one_is_taken) {
    save_two();
    double trained = codec_tolerance(plane.codec, plane.binding->variables[2], 0, 0, 0);
    struct binding *tighter = plane_within(0.99 * trained, 0.5);
    assert_null(model_load_current(sandbox_folder(), tighter, &error));
    assert_int_equal(error.result, PHASM_ERROR_BINDING);
    assert_contains(error.text, "model 2 keeps \"z\" to a tolerance of ");
    assert_contains(error.text, "train again");
    struct binding *looser = plane_within(2 * trained, 0.5);
    struct model *model = load(looser);
    assert_near(codec_tolerance(model->codec, looser->variables[2], 0, 0, -4), 2 * trained + 2, 0);
    model_free(model);
    binding_free(looser);
    binding_free(tighter);
}

TEST(a_promise_that_is_not_plainly_kept_is_not_kept) {
    save_edited("\"promise_kept\":\"true\"", "\"promise_kept\":\"trux\"", true);
    struct model *model = model_load_version(sandbox_folder(), 2, plane.binding, &error);
    check_done(model != NULL, &error);
    assert_false(model->guard.kept);
    model_free(model);
    save_edited("\"promise\":\"0.99\"", "\"promise\":\"1.99\"", true);
    assert_refused("its promise is not a share", "train again");
    save_edited("\"needs\":\"dense\"", "\"needs\":\"guard\"", true);
    assert_refused("lacks the tensor guard.weight", "train again");
}

TEST(a_newest_model_of_the_wrong_length_is_not_replaced_by_an_older_one) {
    save_two();
    size_t size = 0;
    free(read_bytes(sandbox_path(SECOND), &size));
    const struct {
        off_t size;
        const char *cause;
    } cases[] = {{((off_t)1 << 30) + 1, "model 2 is over the limit"},
                 {(off_t)size + 1, "model 2 is damaged"},
                 {(off_t)size - 10, "model 2 is cut short by 10 bytes"},
                 {100, "model 2 is cut short inside its header"},
                 {0, "model 2 is cut short, to 0 bytes"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(truncate(sandbox_path(SECOND), cases[i].size), 0);
        assert_refused(cases[i].cause, sandbox_path(SECOND));
    }
}

TEST(the_checksum_covers_the_metadata) {
    save_edited("note", "nope", false);
    assert_refused("model 2 is damaged: its checksum does not match", "train again");
}

TEST(a_later_format_or_feature_asks_for_an_upgrade) {
    save_edited("\"version\":\"1\"", "\"version\":\"2\"", true);
    assert_refused("model 2 has format version 2", "upgrade phasm");
    save_edited("\"needs\":\"dense\"", "\"needs\":\"later\"", true);
    assert_refused("model 2 needs the feature \"later\"", "upgrade phasm");
}

TEST(parts_that_disagree_are_refused_despite_a_valid_checksum) {
    save_edited("phasm-model", "other-model", true);
    assert_refused("is not a phasm model", "train again");
    save_edited("\"2.bias\"", "\"3.bias\"", true);
    assert_refused("lacks the tensor 2.bias", "train again");
    save_edited("\"shape\":[5,2]", "\"shape\":[2,5]", true);
    assert_refused("0.weight does not fit the architecture", "train again");
    save_edited("{\\\"inputs\\\":2", "{\\\"inputs\\\":3", true);
    assert_refused("its network does not fit its variables", "train again");
}

TEST(a_model_that_would_not_load_is_not_saved) {
    struct plane_model broken = plane_model(1, 4, PHASM_TANH);
    assert_int_equal(model_save(sandbox_folder(),
                                &(struct model_parts){broken.binding,
                                                      broken.codec,
                                                      broken.network,
                                                      {NULL, 0.99, .kept = true},
                                                      .report = "["},
                                &error),
                     0);
    assert_contains(error.text, "report");
    broken.network->layers[1].weights[2] = NAN;
    assert_int_equal(model_save(sandbox_folder(),
                                &(struct model_parts){broken.binding,
                                                      broken.codec,
                                                      broken.network,
                                                      {NULL, 0.99, .kept = true},
                                                      .report = "{}"},
                                &error),
                     0);
    assert_contains(error.text, "2.weight holds a NaN");
    assert_int_equal(rmdir(sandbox_path("models")), 0);
    plane_model_free(&broken);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_model_comes_back_bit_for_bit),
        SANDBOXED(test_vectors_pass_the_engine_and_catch_a_small_error),
        SANDBOXED(versions_go_by_number_and_other_names_do_not_count),
        SANDBOXED(a_new_model_does_not_come_into_the_rows_of_a_removed_one),
        SANDBOXED(without_a_model_the_folder_and_the_cure_are_named),
        SANDBOXED(a_model_of_another_binding_is_refused_with_the_difference),
        SANDBOXED(a_tighter_tolerance_is_refused_and_a_looser_one_is_taken),
        SANDBOXED(a_promise_that_is_not_plainly_kept_is_not_kept),
        SANDBOXED(a_newest_model_of_the_wrong_length_is_not_replaced_by_an_older_one),
        SANDBOXED(the_checksum_covers_the_metadata),
        SANDBOXED(a_later_format_or_feature_asks_for_an_upgrade),
        SANDBOXED(parts_that_disagree_are_refused_despite_a_valid_checksum),
        SANDBOXED(a_model_that_would_not_load_is_not_saved),
    };
    plane = plane_model(2, 5, PHASM_SILU);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    plane_model_free(&plane);
    return failures;
}
