/* The words of a calling convention. */
#include "base/convention.h"
#include "base/text.h"
#include "support/assertions.h"

static phasm_convention parsed(const char *words) {
    phasm_convention convention;
    struct error error;
    if (!convention_parse(words, &convention, &error)) {
        fail_msg("%s", error.text);
    }
    return convention;
}

TEST(words_are_read_in_any_order_case_and_spacing) {
    const char *const cases[][2] = {
        {NULL, ""},
        {" ,\r\n", ""},
        {"Float64,FLAT\tbatched\r\n", "flat batched float64"},
        {"raw uncertainty unbatched separate separate", "separate unbatched uncertainty raw"},
        {"SHAPE=3X8x8, float32", "float32 shape=3x8x8"},
        {"shape=5", "shape=5"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        phasm_convention convention = parsed(cases[i][0]);
        assert_string_equal(convention_text(&convention).words, cases[i][1]);
    }
}

TEST(a_mistake_is_named) {
    const char *const cases[][2] = {
        {"flat float16", "\"float16\" is no word"},
        {"batched unbatched", "both batched and unbatched"},
        {"separate shape=2x2", "goes with flat"},
        {"shape=", "one shape"},
        {"shape=3x", "one shape"},
        {"shape=0x4", "one shape"},
        {"shape=-1", "one shape"},
        {"shape=2 shape=2", "one shape"},
        {"shape=99999999999999999999", "one shape"},
        {"shape=1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1", "one shape"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        phasm_convention convention;
        struct error error;
        assert_false(convention_parse(cases[i][0], &convention, &error));
        assert_contains(error.text, cases[i][1]);
    }
}

TEST(what_is_stated_outranks_the_defaults) {
    phasm_convention defaults = parsed("flat batched float32 shape=2x3");
    phasm_convention stated = parsed("float64");
    convention_complete(&stated, &defaults);
    assert_string_equal(convention_text(&stated).words, "flat batched float64 shape=2x3");
    stated = parsed("separate");
    convention_complete(&stated, &defaults);
    assert_string_equal(convention_text(&stated).words, "separate batched float32");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_read_in_any_order_case_and_spacing),
        cmocka_unit_test(a_mistake_is_named),
        cmocka_unit_test(what_is_stated_outranks_the_defaults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
