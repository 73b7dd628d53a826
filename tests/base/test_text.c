/* Numbers as text, and what counts as a printable name. */
#include "base/random.h"
#include "base/text.h"
#include "support/assertions.h"

TEST(any_double_reads_back_exactly_from_short_digits) {
    assert_string_equal(number_text(0.1).digits, "0.1");
    uint64_t random = 1;
    for (int i = 0; i < 20000; i++) {
        uint64_t bits = random_next(&random);
        double value;
        double back = 0;
        memcpy(&value, &bits, sizeof value);
        assert_non_null(number_parse(number_text(value).digits, &back));
        assert_true(back == value || (isnan(back) && isnan(value)));
    }
}

TEST(only_well_formed_utf8_without_controls_is_printable) {
    static const char *const good[] = {"a b", "\xce\xb8", "\xe2\x82\xac", "\xf0\x9f\x99\x82"};
    static const char *const bad[] = {"\t",   "\x7f",     "\xc2\x9b",     "\xce",
                                      "\x80", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80"};
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(text_is_printable(good[i]));
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_false(text_is_printable(bad[i]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_double_reads_back_exactly_from_short_digits),
        cmocka_unit_test(only_well_formed_utf8_without_controls_is_printable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
