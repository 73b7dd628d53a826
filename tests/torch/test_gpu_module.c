/* Modules on a CUDA device. Without one, the program says why and ctest reports it skipped. */
#include "subject.h"

#include "base/text.h"

#include <stdio.h>

static const struct subject_options on_gpu = {.device = "cuda"};

TEST(models_that_were_saved_on_the_cpu_give_its_answers_on_the_gpu) {
    const char *const names[] = {"mlp_traced.pt",    "scaled.pt",        "residual.pt",
                                 "convolutional.pt", "dict.pt",          "float64.pt",
                                 "per_variable.pt",  "uncertain_dict.pt"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct subject *subject = subject_open(names[i], on_gpu);
        assert_answers_as_python(subject, 5e-5);
        /* More of a GPU's long pieces than it has lanes. */
        assert_near(subject_worst_error(subject, 200000), 0, 5e-5);
        subject_free(subject);
    }
}

int main(void) {
    struct subject *subject = subject_try("mlp.pt", on_gpu);
    bool missing = !subject->module && strstr(subject->error.text, "no GPU");
    if (missing) {
        printf("Skipped: %s\n", strstr(subject->error.text, "no GPU"));
    }
    subject_free(subject);
    if (missing) {
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_that_were_saved_on_the_cpu_give_its_answers_on_the_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
