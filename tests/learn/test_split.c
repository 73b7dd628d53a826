/* The held-out rows are ones that training has neither seen nor nearly seen. */
#include "base/files.h"
#include "learn/split.h"
#include "store/fixture.h"

#include <stdlib.h>

enum {
    MOST_ROWS = 450000
};

static struct binding *plane;
static struct plane_row rows[MOST_ROWS];
static struct error error;

/* Row i is plane row i % period, but with a y that has no levels. */
static void fill(size_t count, size_t period) {
    for (size_t i = 0; i < count; i++) {
        rows[i] = plane_row(i % period);
        rows[i].y = -rows[i].x;
    }
}

static struct split split_for(double promise, size_t count, uint64_t seed) {
    struct split split;
    check_done(split_rows(plane, rows, count, promise, seed, &split, &error), &error);
    assert_int_equal(split.training.count + split.tuning.count + split.calibration.count +
                         split.repeated,
                     count);
    return split;
}

static struct split split_of(size_t count, uint64_t seed) {
    return split_for(0.99, count, seed);
}

static void assert_no_input_in_two_lists(const struct split *split) {
    static unsigned char owners[MOST_ROWS];
    memset(owners, 0, sizeof owners);
    const struct row_list *lists[] = {&split->training, &split->tuning, &split->calibration};
    for (size_t owner = 1; owner <= 3; owner++) {
        const struct row_list *list = lists[owner - 1];
        for (size_t i = 0; i < list->count; i++) {
            size_t input = (size_t)rows[list->indices[i]].x;
            assert_true(owners[input] == 0 || owners[input] == owner);
            owners[input] = (unsigned char)owner;
        }
    }
}

static void assert_one_run_in_each_stage(const struct row_list *list, size_t run, size_t stage) {
    assert_int_equal(list->count, SPLIT_BLOCKS * run);
    for (size_t i = 0; i < list->count; i++) {
        assert_int_equal(list->indices[i] / stage, i / run);
        assert_int_equal(list->indices[i], list->indices[i - i % run] + i % run);
    }
}

TEST(a_tenth_tunes_and_a_fifth_calibrates_in_long_runs_from_every_stage) {
    size_t count = (size_t)SPLIT_BLOCKS * 1000;
    fill(count, MOST_ROWS);
    struct split split = split_of(count, 1);
    assert_one_run_in_each_stage(&split.tuning, 100, 1000);
    assert_one_run_in_each_stage(&split.calibration, 200, 1000);
    assert_no_input_in_two_lists(&split);
    split_free(&split);
}

TEST(every_count_that_is_accepted_can_prove_the_promise_and_trains_on_both_ends) {
    static const struct {
        double promise;
        size_t fewest;
    } cases[] = {{0.5, 384}, {0.9, 384}, {0.99, 996}};
    fill(2000, MOST_ROWS);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double promise = cases[i].promise;
        struct split split;
        assert_false(split_rows(plane, rows, cases[i].fewest - 1, promise, 1, &split, &error));
        split_free(&split);
        for (size_t count = cases[i].fewest; count < cases[i].fewest + 400; count++) {
            split = split_for(promise, count, count);
            assert_int_equal(split.tuning.count, count / 10);
            assert_in_range(split.calibration.count, count / 5, count / 3);
            assert_true(pow(promise, (double)split.calibration.count) < 0.05);
            assert_int_equal(split.training.indices[0], 0);
            assert_int_equal(split.training.indices[split.training.count - 1], count - 1);
            split_free(&split);
        }
    }
}

TEST(the_held_out_rows_have_a_cap_and_follow_the_seed) {
    fill(MOST_ROWS, MOST_ROWS);
    struct split splits[] = {split_of(MOST_ROWS, 7), split_of(MOST_ROWS, 7),
                             split_of(MOST_ROWS, 8)};
    size_t bytes = SPLIT_MOST_HELD_OUT * sizeof(uint32_t);
    assert_int_equal(splits[0].calibration.count, SPLIT_MOST_HELD_OUT);
    assert_int_equal(splits[0].tuning.count, SPLIT_MOST_HELD_OUT);
    assert_memory_equal(splits[0].calibration.indices, splits[1].calibration.indices, bytes);
    assert_memory_not_equal(splits[0].calibration.indices, splits[2].calibration.indices, bytes);
    for (size_t i = 0; i < COUNT_OF(splits); i++) {
        split_free(&splits[i]);
    }
}

TEST(guided_rows_only_train_and_move_no_other_row) {
    fill(5000, 3000);
    struct split before = split_of(3000, 1);
    for (size_t i = 3000; i < 5000; i++) {
        row_set_code(plane, &rows[i], i % 2 ? 0 : 0x12345);
        row_mark_guided(plane, &rows[i]);
        assert_int_equal(row_aliasing(plane, &rows[i]), i % 2 ? 0 : 0x12345);
    }
    struct split after = split_of(5000, 1);
    assert_int_equal(after.training.count, before.training.count + 2000);
    assert_memory_equal(after.calibration.indices, before.calibration.indices,
                        before.calibration.count * sizeof(uint32_t));
    split_free(&before);
    split_free(&after);
}

TEST(a_run_captured_three_times_counts_once) {
    fill(3000, 1000);
    struct split split = split_of(3000, 1);
    assert_int_equal(split.repeated, 2000);
    assert_int_equal(split.tuning.count, 100);
    assert_int_equal(split.conflicting, 0);
    assert_no_input_in_two_lists(&split);
    split_free(&split);
}

TEST(inputs_with_several_outputs_keep_all_their_rows_on_one_side) {
    fill(3000, 1000);
    for (size_t i = 2000; i < 2500; i++) {
        rows[i].z += 1;
    }
    struct split split = split_of(3000, 1);
    assert_int_equal(split.conflicting, 500);
    size_t calibrating = 0;
    for (size_t i = 0; i < split.calibration.count; i++) {
        calibrating += split.calibration.indices[i] < 500;
    }
    assert_int_equal(split.repeated, 1000 + 2 * calibrating);
    assert_no_input_in_two_lists(&split);
    split_free(&split);
}

TEST(an_input_calibrates_once_however_often_its_output_wavers) {
    fill(20000, 1000);
    for (size_t i = 0; i < 20000; i++) {
        rows[i].z += 1e-12 * (double)i;
    }
    struct split split = split_of(20000, 1);
    assert_int_equal(split.conflicting, 1000);
    assert_int_equal(split.calibration.count, 333);
    split_free(&split);
}

TEST(aliasing_tells_inputs_apart) {
    fill(1000, 500);
    for (size_t i = 500; i < 1000; i++) {
        rows[i].aliasing = 5;
        rows[i].z = 0;
    }
    struct split split = split_of(1000, 1);
    assert_int_equal(split.distinct, 1000);
    assert_int_equal(split.conflicting, 0);
    split_free(&split);
}

TEST(whole_runs_are_held_out_where_each_sets_a_parameter) {
    enum {
        RUNS = 64,
        CALLS = 500
    };
    fill(RUNS * CALLS, MOST_ROWS);
    for (size_t i = 0; i < RUNS * CALLS; i++) {
        size_t run = i / CALLS;
        rows[i].y = (double)(run * 37 % RUNS);
    }
    struct split split = split_of(RUNS * CALLS, 1);
    bool trained[RUNS] = {false};
    size_t untrained = RUNS;
    for (size_t i = 0; i < split.training.count; i++) {
        bool *seen = &trained[(size_t)rows[split.training.indices[i]].y];
        untrained -= !*seen;
        *seen = true;
    }
    assert_int_equal(untrained, RUNS * 3 / 16);
    assert_true(trained[0] && trained[RUNS - 1]);
    split_free(&split);
}

TEST(rows_keep_their_roles_for_a_model_that_goes_on_from_another) {
    enum {
        OLD = 5000,
        ALL = 12000
    };
    fill(ALL, ALL);
    struct split old = split_of(OLD, 1);
    check_done(folder_make(sandbox_path("held-out/1"), &error) &&
                   split_roles_save(&old, plane, sandbox_folder(), 1, &error),
               &error);
    struct split_roles roles;
    check_done(split_roles_load(sandbox_folder(), 1, &roles, &error), &error);
    struct split new;
    check_done(split_rows_after(&roles, plane, rows, ALL, 0.99, 2, &new, &error), &error);
    assert_int_equal(new.recent.count, (ALL - OLD) / 5);
    assert_true(new.recent.indices[0] >= OLD);
    assert_int_equal(new.calibration.count, old.calibration.count + new.recent.count);
    assert_memory_equal(new.calibration.indices, old.calibration.indices,
                        old.calibration.count * sizeof(uint32_t));
    assert_memory_equal(new.tuning.indices, old.tuning.indices,
                        old.tuning.count * sizeof(uint32_t));
    free(roles.words);
    split_free(&new);
    split_free(&old);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tenth_tunes_and_a_fifth_calibrates_in_long_runs_from_every_stage),
        cmocka_unit_test(
            every_count_that_is_accepted_can_prove_the_promise_and_trains_on_both_ends),
        cmocka_unit_test(the_held_out_rows_have_a_cap_and_follow_the_seed),
        cmocka_unit_test(guided_rows_only_train_and_move_no_other_row),
        cmocka_unit_test(a_run_captured_three_times_counts_once),
        cmocka_unit_test(inputs_with_several_outputs_keep_all_their_rows_on_one_side),
        cmocka_unit_test(an_input_calibrates_once_however_often_its_output_wavers),
        cmocka_unit_test(aliasing_tells_inputs_apart),
        cmocka_unit_test(whole_runs_are_held_out_where_each_sets_a_parameter),
        SANDBOXED(rows_keep_their_roles_for_a_model_that_goes_on_from_another),
    };
    plane = plane_binding(0);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    binding_free(plane);
    return failures;
}
