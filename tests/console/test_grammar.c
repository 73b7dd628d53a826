/* The parser of the console's lines. */
#include "agent/console/grammar.h"
#include "base/random.h"
#include "support/assertions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct statement statement;
static struct error error;

static bool parse(const char *line) {
    return statement_parse((struct span){line, strlen(line)}, &statement, &error);
}

TEST(reads_each_kind_of_argument) {
    assert_true(parse("Step 1e3"));
    assert_int_equal(statement.verb, VERB_STEP);
    assert_int_equal(statement.count, 1000);
    assert_true(parse("\xef\xbb\xbf mode\tINFER # soon\r\n"));
    assert_int_equal(statement.mode, PHASM_MODE_INFER);
    assert_true(parse("bounds \"a #b\" -inf 2.5"));
    assert_string_equal(statement.name, "a #b");
    assert_true(isinf(statement.numbers[0]) && statement.numbers[0] < 0);
    assert_near(statement.numbers[1], 2.5, 0);
    assert_true(parse("tolerance y 0 25%"));
    assert_near(statement.numbers[0], 0, 0);
    assert_near(statement.numbers[1], 0.25, 0);
    assert_true(parse("replace --header=a.h 'n::f(int, char)' --binding b.json"));
    assert_string_equal(statement.name, "n::f(int, char)");
    assert_string_equal(statement.header, "a.h");
    assert_string_equal(statement.binding, "b.json");
    assert_true(parse("help TIME"));
    assert_int_equal(statement.topic, VERB_TIME);
    assert_true(parse("  # nothing"));
    assert_int_equal(statement.verb, VERB_NONE);
}

TEST(refuses_with_the_cause) {
    static const char *const cases[][2] = {
        {"go", "no command \"go\""},
        {"''", "no command \"\""},
        {"list all", "use: list"},
        {"wait", "use: wait CALLS"},
        {"step 1.5", "not a whole number"},
        {"step -1", "not a whole number"},
        {"step 1e30", "not a whole number"},
        {"time 100001", "from 1 to 100000"},
        {"mode fast", "not a mode"},
        {"bounds x 0,5 1", "not a number"},
        {"bounds x nan 1", "not a number"},
        {"bounds x 2 1", "low one first"},
        {"bounds x inf inf", "no number lies within"},
        {"tolerance x -1", "not negative"},
        {"tolerance x 1 nan%", "finite"},
        {"tolerance x 1%", "not a number"},
        {"network 2", "use: network"},
        {"network 2 0", "from 1 to 4096"},
        {"replace f g", "use: replace"},
        {"replace f --header", "use: replace"},
        {"replace --header a.h", "use: replace"},
        {"replace f --bind a", "use: replace"},
        {"select 'x", "not closed"},
        {"list\nlist", "control character"},
        {"train 1 2 3 4 5 6 7 8 9 0 1 2 3 4 5 6 7 8 9 0 1 2 3 4 5 6 7 8 9 0 1 2", "32 words"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (parse(cases[i][0]) || !strstr(error.text, cases[i][1])) {
            fail_msg("%s: %s", cases[i][0], error.text);
        }
    }
}

TEST(takes_a_line_up_to_its_limit) {
    char line[LONGEST_LINE + 1];
    memset(line, 'x', sizeof line);
    memcpy(line, "print", sizeof "print");
    line[strlen("print")] = ' ';
    assert_true(statement_parse((struct span){line, LONGEST_LINE}, &statement, &error));
    assert_int_equal(strlen(statement.name), LONGEST_LINE - strlen("print "));
    assert_false(statement_parse((struct span){line, LONGEST_LINE + 1}, &statement, &error));
}

/* Each line lies in an allocation of its own length, for a sanitizer to guard. */
TEST(keeps_its_limits_on_any_mixture) {
    static const char *const pieces[] = {" ",         " ",          " ",  " 1",  " 0", " x",
                                         "'",         "\"",         "#",  "=",   "%",  "-",
                                         " --header", " --binding", "e9", "\xff"};
    uint64_t random = 1;
    size_t taken = 0;
    for (int round = 0; round < 20000; round++) {
        struct text text = {0};
        text_append(&text, "%s", verbs[round % VERB_COUNT].name);
        for (int i = 0; i < round % 7; i++) {
            text_append(&text, "%s", pieces[random_mix(random++) % COUNT_OF(pieces)]);
        }
        char *line = realloc(text.data, text.length);
        assert_non_null(line);
        if (statement_parse((struct span){line, text.length}, &statement, &error)) {
            const struct verb_entry *verb = &verbs[statement.verb];
            assert_in_range(statement.word_count - 1, verb->fewest, verb->most);
            assert_null(statement.words[statement.word_count]);
            assert_true(statement.verb != VERB_REPLACE || statement.name[0]);
            taken++;
        }
        free(line);
    }
    assert_in_range(taken, 1000, 19000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_each_kind_of_argument),
        cmocka_unit_test(refuses_with_the_cause),
        cmocka_unit_test(takes_a_line_up_to_its_limit),
        cmocka_unit_test(keeps_its_limits_on_any_mixture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
