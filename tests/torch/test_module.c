/* Models from Python give Python's answers, however they want to be called. */
#include "subject.h"

#include "base/text.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define USUAL "flat batched float32 no-uncertainty"
#define ROUNDING 2e-5

static const struct subject_options plainly;

/* Also with the convention stated that was found, as when a stored model is loaded. */
static void assert_found(const char *name, const char *words) {
    print_message("%s\n", name);
    struct subject *found = subject_open(name, plainly);
    assert_string_equal(convention_text(module_convention(found->module)).words, words);
    assert_answers_as_python(found, ROUNDING);
    struct subject *stated = subject_open(name, (struct subject_options){.words = words});
    assert_near(subject_worst_error(stated, stated->rows), 0, ROUNDING);
    subject_free(found);
    subject_free(stated);
}

TEST(networks_answer_in_evaluation_mode_however_they_were_saved) {
    const char *const names[] = {"mlp.pt",    "mlp_traced.pt", "mlp_frozen.pt",
                                 "scaled.pt", "residual.pt",   "dropout.pt"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_found(names[i], USUAL);
    }
}

TEST(results_come_in_tuples_lists_and_dicts) {
    assert_found("tuple.pt", USUAL);
    assert_found("list.pt", USUAL);
    assert_found("dict.pt", USUAL);
    assert_found("named_tuple.pt", USUAL);
}

TEST(a_model_may_take_a_tensor_for_each_variable) {
    assert_found("per_variable.pt", "separate batched float32 no-uncertainty");
    assert_found("columns.pt", "columns batched float32 no-uncertainty");
    assert_found("by_name.pt", "separate batched float32 no-uncertainty");
    assert_found("unbatched.pt", "separate unbatched float32 no-uncertainty");
    assert_found("convolutional.pt", "channels batched float32 no-uncertainty");
}

TEST(a_stated_shape_is_given_to_the_flat_values) {
    struct subject *s =
        subject_open("convolutional.pt", (struct subject_options){.words = "shape=1x6x6"});
    assert_int_equal(module_convention(s->module)->layout, PHASM_LAYOUT_FLAT);
    assert_near(subject_worst_error(s, s->rows), 0, ROUNDING);
    subject_free(s);
}

TEST(float64_is_never_rounded_to_float32_on_the_way) {
    struct subject *subject = subject_open("float64.pt", plainly);
    assert_answers_as_python(subject, 1e-14);
    subject_free(subject);
    assert_found("dated.pt", "flat batched float64 no-uncertainty");
}

TEST(an_uncertainty_comes_after_the_outputs_or_under_its_key) {
    assert_found("uncertain.pt", "flat batched float32 uncertainty");
    assert_found("uncertain_dict.pt", "flat batched float32 uncertainty");
    assert_found("uncertain_joined.pt", "flat batched float32 uncertainty");
}

TEST(an_uncertainty_can_be_ignored) {
    struct subject *s =
        subject_open("uncertain.pt", (struct subject_options){.words = "no-uncertainty"});
    memset(s->doubts, 0, s->rows * OUTPUTS * sizeof *s->doubts);
    assert_near(subject_worst_error(s, s->rows), 0, ROUNDING);
    subject_free(s);
}

TEST(models_that_are_particular_about_batches_get_those_that_they_can_take) {
    assert_found("squeezing.pt", USUAL);
    assert_found("batch_of_one.pt", USUAL);
    assert_found("mixing_stated.pt", USUAL);
}

TEST(a_row_never_takes_the_branch_of_another) {
    struct subject *s = subject_open("branching.pt", plainly);
    s->inputs[INPUTS - 1] = 6;
    memset(s->outputs, 0, OUTPUTS * sizeof *s->outputs);
    assert_near(subject_worst_error(s, s->rows), 0, ROUNDING);
    subject_free(s);
}

TEST(a_failed_call_says_why_and_the_next_one_works) {
    struct subject *s = subject_open("fussy.pt", plainly);
    double outputs[OUTPUTS];
    assert_false(module_run(s->module, 1, (double[]){0, 0, 0, 6}, outputs, NULL, &s->error));
    assert_contains(s->error.text, "t is too large");
    assert_false(module_run(s->module, 1, (double[]){0, 0, 0, -6}, outputs, NULL, &s->error));
    assert_contains(s->error.text, "results of other shapes");
    assert_true(module_run(s->module, 1, s->inputs, outputs, NULL, &s->error));
    assert_true(module_run(s->module, 0, NULL, NULL, NULL, &s->error));
    subject_free(s);
}

TEST(what_a_model_prints_or_warns_of_goes_nowhere) {
    FILE *file = tmpfile();
    fflush(NULL);
    int saved[] = {dup(STDOUT_FILENO), dup(STDERR_FILENO)};
    dup2(fileno(file), STDOUT_FILENO);
    dup2(fileno(file), STDERR_FILENO);
    struct subject *subject = subject_try("fussy.pt", plainly);
    fflush(NULL);
    for (int i = 0; i < 2; i++) {
        dup2(saved[i], STDOUT_FILENO + i);
        close(saved[i]);
    }
    assert_non_null(subject->module);
    assert_int_equal(lseek(fileno(file), 0, SEEK_END), 0);
    fclose(file);
    subject_free(subject);
}

struct job {
    const struct subject *subject;
    double worst;
};

static void *run_batches(void *argument) {
    struct job *job = argument;
    for (size_t rows = 1; rows < 20000; rows += rows < 100 ? 1 : 5000) {
        job->worst = fmax(job->worst, subject_worst_error(job->subject, rows));
    }
    return NULL;
}

TEST(threads_share_a_module) {
    struct subject *subject = subject_open("dropout.pt", (struct subject_options){.threads = 2});
    struct job jobs[] = {{subject, 0}, {subject, 0}, {subject, 0}};
    pthread_t threads[COUNT_OF(jobs)];
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, run_batches, &jobs[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        pthread_join(threads[i], NULL);
        assert_near(jobs[i].worst, 0, ROUNDING);
    }
    subject_free(subject);
}

TEST(a_gpu_that_is_not_there_is_never_replaced_by_the_cpu) {
    struct subject *subject = subject_try("mlp.pt", (struct subject_options){.device = "cuda:99"});
    assert_null(subject->module);
    assert_contains(subject->error.text, "no GPU for device \"cuda:99\"");
    subject_free(subject);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(networks_answer_in_evaluation_mode_however_they_were_saved),
        cmocka_unit_test(results_come_in_tuples_lists_and_dicts),
        cmocka_unit_test(a_model_may_take_a_tensor_for_each_variable),
        cmocka_unit_test(a_stated_shape_is_given_to_the_flat_values),
        cmocka_unit_test(float64_is_never_rounded_to_float32_on_the_way),
        cmocka_unit_test(an_uncertainty_comes_after_the_outputs_or_under_its_key),
        cmocka_unit_test(an_uncertainty_can_be_ignored),
        cmocka_unit_test(models_that_are_particular_about_batches_get_those_that_they_can_take),
        cmocka_unit_test(a_row_never_takes_the_branch_of_another),
        cmocka_unit_test(a_failed_call_says_why_and_the_next_one_works),
        cmocka_unit_test(what_a_model_prints_or_warns_of_goes_nowhere),
        cmocka_unit_test(threads_share_a_module),
        cmocka_unit_test(a_gpu_that_is_not_there_is_never_replaced_by_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
