/* Rows that pull hard are drawn more often, and yet every row counts the same. */
#include "learn/sampler.h"
#include "support/assertions.h"

#include <math.h>

enum {
    ROWS = 100,
    PASSES = 2000
};

struct tally {
    double visits[ROWS]; /* both per pass */
    double counted[ROWS];
};

static struct tally draw_passes(float (*pull_of)(size_t row, size_t pass), size_t passes) {
    struct sampler sampler;
    assert_true(sampler_init(&sampler, ROWS));
    size_t rows[ROWS];
    float factors[ROWS];
    float pulls[ROWS];
    struct draws draws = {ROWS, rows, factors, pulls};
    struct tally tally = {0};
    uint64_t random = 1;
    for (size_t pass = 0; pass < passes; pass++) {
        sampler_draw(&sampler, &random, &draws);
        for (size_t i = 0; i < ROWS; i++) {
            assert_in_range(rows[i], 0, ROWS - 1);
            tally.visits[rows[i]] += 1 / (double)passes;
            tally.counted[rows[i]] += (double)factors[i] / (double)passes;
            pulls[i] = pull_of(rows[i], pass);
        }
        sampler_note(&sampler, &draws);
    }
    sampler_release(&sampler);
    return tally;
}

/* The first row does not pull at all, and the last 10,000 times as hard as the rest. */
static float uneven(size_t row, __attribute__((unused)) size_t pass) {
    return row == 0 ? 0 : row == ROWS - 1 ? 1e-8F : 1e-12F;
}

TEST(hard_rows_are_drawn_more_often_and_all_count_the_same) {
    struct tally tally = draw_passes(uneven, PASSES);
    double unit = 0.9 * ROWS / (ROWS - 2 + 1000);
    assert_near(tally.visits[0], 0.1, 0.02);
    assert_near(tally.visits[1], 0.1 + unit, 0.03);
    assert_near(tally.visits[ROWS - 1], 0.1 + 1000 * unit, 2);
    for (size_t row = 0; row < ROWS; row++) {
        assert_near(tally.counted[row], 1, 0.2);
    }
}

/* In a pass of rows that repeat, a rounding that went the same way for all would be 50 rows. */
TEST(rows_that_repeat_get_their_share_within_each_pass) {
    struct sampler sampler;
    assert_true(sampler_init(&sampler, ROWS));
    size_t rows[ROWS];
    float factors[ROWS];
    float pulls[ROWS];
    struct draws draws = {ROWS, rows, factors, pulls};
    uint64_t random = 1;
    for (size_t pass = 0; pass < 20; pass++) {
        sampler_draw(&sampler, &random, &draws);
        size_t even = 0;
        for (size_t i = 0; i < ROWS; i++) {
            even += rows[i] % 2 == 0;
            pulls[i] = rows[i] % 2 == 0 ? 1 : 5;
        }
        assert_in_range(even, 10, pass == 0 ? 50 : 40);
        sampler_note(&sampler, &draws);
    }
    sampler_release(&sampler);
}

static float useless(size_t row, size_t pass) {
    const float pulls[] = {0, INFINITY, NAN};
    return row == 7 ? pulls[pass % 3] : 0;
}

TEST(without_a_usable_pull_each_pass_has_every_row_once) {
    struct tally tally = draw_passes(useless, 8);
    for (size_t row = 0; row < ROWS; row++) {
        assert_true(tally.visits[row] == 1 && tally.counted[row] == 1);
    }
}

static float diverging_once(size_t row, size_t pass) {
    return row == 7 && pass == 0 ? 1e37F : 1e-6F;
}

TEST(one_huge_pull_is_soon_forgotten) {
    assert_near(draw_passes(diverging_once, PASSES).visits[7], 1, 0.2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hard_rows_are_drawn_more_often_and_all_count_the_same),
        cmocka_unit_test(rows_that_repeat_get_their_share_within_each_pass),
        cmocka_unit_test(without_a_usable_pull_each_pass_has_every_row_once),
        cmocka_unit_test(one_huge_pull_is_soon_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
