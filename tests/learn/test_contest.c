/* A new model takes the place of a stored one only if it gains, and loses no region. */
#include "learn/contest.h"
#include "support/assertions.h"

static struct error error;

/* The stored model gets 100 rows right in each of the first six stretches of 125. */
static struct contest with_gain(size_t gain) {
    return (struct contest){
        .rows = 1000, .right = {600, 600 + gain}, .held = {100, 100, 100, 100, 100, 100}};
}

TEST(a_model_must_gain_a_hundredth_of_the_rows) {
    struct contest contest = with_gain(10);
    assert_false(contest_is_won(&contest, 3, &error));
    assert_contains(error.text, "no better than model 3");
    contest = with_gain(11);
    assert_true(contest_is_won(&contest, 3, &error));
}

TEST(wrong_answers_count_against_either) {
    struct contest contest = with_gain(50);
    contest.wrong[1] = 45;
    assert_false(contest_is_won(&contest, 3, &error));
    contest = with_gain(0);
    contest.wrong[0] = 45;
    assert_true(contest_is_won(&contest, 3, &error));
}

TEST(no_gain_makes_up_for_an_old_region) {
    struct contest contest = with_gain(200);
    contest.lost[2] = 51;
    assert_false(contest_is_won(&contest, 3, &error));
    assert_contains(error.text, "a whole region");
    contest.lost[2] = contest.lost[3] = 30;
    assert_true(contest_is_won(&contest, 3, &error));
    contest.lost[4] = 1;
    assert_false(contest_is_won(&contest, 3, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_must_gain_a_hundredth_of_the_rows),
        cmocka_unit_test(wrong_answers_count_against_either),
        cmocka_unit_test(no_gain_makes_up_for_an_old_region),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
