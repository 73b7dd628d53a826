/* The held-out rows are ones that training has neither seen nor nearly seen. */
#include "learn/split.h"
#include "store/fixture.h"

#include <stdlib.h>

enum {
    MOST_ROWS = 300000
};

static struct binding *plane;
static struct plane_row rows[MOST_ROWS];
static struct error error;

/* Row i is plane row i % period. */
static void fill(size_t count, size_t period) {
    for (size_t i = 0; i < count; i++) {
        rows[i] = plane_row(i % period);
    }
}

static struct split split_of(size_t count, uint64_t seed) {
    struct split split;
    check_done(split_rows(plane, rows, count, seed, &split, &error), &error);
    assert_int_equal(split.training.count + split.held_out.count + split.repeated, count);
    return split;
}

static void assert_no_input_on_both_sides(const struct split *split) {
    static bool held_out[MOST_ROWS];
    memset(held_out, 0, sizeof held_out);
    for (size_t i = 0; i < split->held_out.count; i++) {
        held_out[(size_t)rows[split->held_out.indices[i]].x] = true;
    }
    for (size_t i = 0; i < split->training.count; i++) {
        assert_false(held_out[(size_t)rows[split->training.indices[i]].x]);
    }
}

TEST(a_tenth_is_held_out_in_long_runs_from_every_stage) {
    fill(16000, MOST_ROWS);
    struct split split = split_of(16000, 1);
    assert_int_equal(split.held_out.count, 1600);
    for (size_t i = 0; i < split.held_out.count; i++) {
        assert_int_equal(split.held_out.indices[i] / 1000, i / 100);
        assert_int_equal(split.held_out.indices[i], split.held_out.indices[i - i % 100] + i % 100);
    }
    assert_no_input_on_both_sides(&split);
    split_free(&split);
}

TEST(every_small_count_splits_and_trains_on_both_ends) {
    fill(400, MOST_ROWS);
    for (size_t count = SPLIT_FEWEST_INPUTS; count <= 400; count++) {
        struct split split = split_of(count, count);
        assert_in_range(split.held_out.count, 4, count / 5);
        assert_int_equal(split.training.indices[0], 0);
        assert_int_equal(split.training.indices[split.training.count - 1], count - 1);
        split_free(&split);
    }
}

TEST(the_held_out_rows_have_a_cap_and_follow_the_seed) {
    fill(MOST_ROWS, MOST_ROWS);
    struct split splits[] = {split_of(MOST_ROWS, 7), split_of(MOST_ROWS, 7),
                             split_of(MOST_ROWS, 8)};
    size_t bytes = SPLIT_MOST_HELD_OUT * sizeof(uint32_t);
    assert_int_equal(splits[0].held_out.count, SPLIT_MOST_HELD_OUT);
    assert_memory_equal(splits[0].held_out.indices, splits[1].held_out.indices, bytes);
    assert_memory_not_equal(splits[0].held_out.indices, splits[2].held_out.indices, bytes);
    for (size_t i = 0; i < COUNT_OF(splits); i++) {
        split_free(&splits[i]);
    }
}

TEST(a_run_captured_three_times_counts_once) {
    fill(3000, 1000);
    struct split split = split_of(3000, 1);
    assert_int_equal(split.repeated, 2000);
    assert_int_equal(split.held_out.count, 100);
    assert_int_equal(split.conflicting, 0);
    assert_no_input_on_both_sides(&split);
    split_free(&split);
}

TEST(inputs_with_several_outputs_keep_all_their_rows_on_one_side) {
    fill(3000, 1000);
    for (size_t i = 2000; i < 2500; i++) {
        rows[i].z += 1;
    }
    struct split split = split_of(3000, 1);
    assert_int_equal(split.conflicting, 500);
    assert_int_equal(split.repeated, 1000);
    assert_no_input_on_both_sides(&split);
    split_free(&split);
}

TEST(aliasing_tells_inputs_apart) {
    fill(200, 100);
    for (size_t i = 100; i < 200; i++) {
        rows[i].aliasing = 5;
        rows[i].z = 0;
    }
    struct split split = split_of(200, 1);
    assert_int_equal(split.distinct, 200);
    assert_int_equal(split.conflicting, 0);
    split_free(&split);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tenth_is_held_out_in_long_runs_from_every_stage),
        cmocka_unit_test(every_small_count_splits_and_trains_on_both_ends),
        cmocka_unit_test(the_held_out_rows_have_a_cap_and_follow_the_seed),
        cmocka_unit_test(a_run_captured_three_times_counts_once),
        cmocka_unit_test(inputs_with_several_outputs_keep_all_their_rows_on_one_side),
        cmocka_unit_test(aliasing_tells_inputs_apart),
    };
    plane = plane_binding(0);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    binding_free(plane);
    return failures;
}
