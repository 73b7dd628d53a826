/* The advice names the cause that the figures of a training run point to. */
#include "learn/findings.h"
#include "support/assertions.h"

/* Of a network that fits well, on 1,000 calibration rows. */
static struct finding_text advice_on(bool kept, size_t answered, double independent) {
    phasm_variable variable = {.name = (char[]){"z"}};
    struct output_accuracy output = {&variable, answered, 0.001, 0.004, 1, 1};
    struct findings findings = {
        .promise = 0.99,
        .kept = kept,
        .outcome = {1, 1000, answered, 0, independent, upper_bound(0, independent)},
        .accuracy = {&output, 1, answered},
        .needed_tolerance = 0.5};
    return findings_advice(&findings);
}

TEST(a_model_that_answers_nearly_everything_needs_none) {
    struct finding_text advice = advice_on(true, 990, 990);
    assert_string_equal(advice.text, "");
}

TEST(too_little_evidence_is_blamed_only_when_the_bound_fails) {
    struct finding_text scarce = advice_on(false, 990, 100);
    assert_contains(scarce.text, "worth only 100 independent ones");
    struct finding_text vetoed = advice_on(false, 990, 990);
    assert_contains(vetoed.text, "inputs that the program repeats very often");
    struct finding_text refused = advice_on(true, 700, 700);
    assert_contains(refused.text, "outside the bounds, or where few were captured");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_that_answers_nearly_everything_needs_none),
        cmocka_unit_test(too_little_evidence_is_blamed_only_when_the_bound_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
