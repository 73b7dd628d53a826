/* What explore mode samples. */
#include "runtime/exploring.h"

#include <stdio.h>

TEST(one_call_gives_a_latin_hypercube_and_then_its_own_answer) {
    phasm_surrogate *surrogate = exploring(bounded_plane(), "1000");
    original_runs = 0;
    assert_near(plane(surrogate, 7, 1), 20, 0);
    assert_near(plane(surrogate, 1, 1), 2, 0);
    assert_int_equal(original_runs, 2);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_CALLS), 2);
    struct plane_row *rows = plane_rows(surrogate, 1000);
    assert_latin(rows, 1000);
    free(rows);
}

TEST(the_rows_are_the_same_for_any_number_of_workers_and_new_each_time) {
    const char *workers[] = {"0", "1", "5"};
    struct plane_row *rows[COUNT_OF(workers)];
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        sandbox_leave(NULL);
        sandbox_enter(NULL);
        phasm_configure("PHASM_WORKERS", workers[i]);
        phasm_surrogate *surrogate = exploring(bounded_plane(), "300");
        plane(surrogate, 0, 0);
        phasm_set_mode(surrogate, PHASM_MODE_EXPLORE);
        plane(surrogate, 0, 0);
        rows[i] = plane_rows(surrogate, 600);
        assert_memory_equal(rows[i], rows[0], 600 * sizeof **rows);
    }
    assert_true(rows[0][0].x != rows[0][300].x);
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        free(rows[i]);
    }
}

static int calls_once(void) {
    plane(phasm_finish(bounded_plane()), 0.5, 0.5);
    return 0;
}

TEST(ranks_share_out_one_design) {
    for (int rank = 0; rank < 3; rank++) {
        char settings[200];
        snprintf(settings, sizeof settings,
                 "PHASM_CALL_MODE=explore PHASM_ROUNDS=0 PHASM_SAMPLES=100 PHASM_RANK=%d/3", rank);
        assert_contains(scenario_run(settings, "calls_once").err,
                        rank < 2 ? "recorded 33 " : "recorded 34 ");
    }
    size_t count = 0;
    struct plane_row *rows = captured_rows("plane", sizeof *rows, &count);
    assert_int_equal(count, 100);
    assert_latin(rows, count);
    free(rows);
}

TEST(captured_ranges_stand_in_for_bounds) {
    phasm_builder *b = plane_builder();
    phasm_bounds(phasm_find_variable(b, "y"), 11, HUGE_VAL);
    phasm_surrogate *surrogate = exploring(b, "200");
    plane(surrogate, 0, 0);
    assert_contains(sandbox_log(), "\"x\" has no range to explore");
    phasm_set_mode(surrogate, PHASM_MODE_CAPTURE);
    plane(surrogate, 2, 10);
    plane(surrogate, 3, 12);
    plane(surrogate, 2.5, 13);
    phasm_set_mode(surrogate, PHASM_MODE_EXPLORE);
    plane(surrogate, 0, 0);
    struct plane_row *rows = plane_rows(surrogate, 200);
    for (size_t i = 3; i < 203; i++) {
        rows[i].x -= 2;
        rows[i].y = 8 * (rows[i].y - 12) - 4;
    }
    assert_latin(rows + 3, 200);
    free(rows);
}

struct __attribute__((packed)) mixed_row {
    double rate;
    float share;
    int count;
    int kind;
    double gravity;
    double result;
    uint32_t aliasing;
};

static double mixed(phasm_surrogate *surrogate, int kind) {
    static const double gravity = 9.81;
    double rate = 1;
    float share = 0.2F;
    int count = 1;
    double result = 0;
    PHASM_CALL(surrogate, result = rate * (double)share + count * kind * gravity, &rate, &share,
               &count, &kind, &gravity, &result);
    return result;
}

static struct mixed_row *explore_mixed(const char *design, size_t *count) {
    phasm_builder *b = phasm_builder_new("mixed");
    phasm_as_log(phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "rate", PHASM_IN), 1e-3, 1e3));
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, float, "share", PHASM_IN), 0.1, 0.3);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, int, "count", PHASM_IN), 0.5, 4);
    phasm_as_category(PHASM_LOCAL_PRIMITIVE(b, int, "kind", PHASM_IN));
    phasm_fixed(PHASM_LOCAL_PRIMITIVE(b, double, "gravity", PHASM_IN));
    PHASM_LOCAL_PRIMITIVE(b, double, "result", PHASM_OUT);
    phasm_surrogate *surrogate = exploring(b, "600");
    phasm_configure("PHASM_DESIGN", design);
    phasm_set_mode(surrogate, PHASM_MODE_CAPTURE);
    mixed(surrogate, 64);
    mixed(surrogate, 8);
    phasm_set_mode(surrogate, PHASM_MODE_EXPLORE);
    mixed(surrogate, 8);
    phasm_free(surrogate);
    struct mixed_row *rows = captured_rows("mixed", sizeof *rows, count);
    *count -= 2;
    memmove(rows, rows + 2, *count * sizeof *rows);
    for (const struct mixed_row *row = rows; row < rows + *count; row++) {
        assert_true(row->rate >= 1e-3 && row->rate <= 1e3 && (double)row->share >= 0.1 &&
                    (double)row->share <= 0.3);
        assert_true(row->count >= 1 && row->count <= 4 && (row->kind == 8 || row->kind == 64));
        assert_near(row->result, row->rate * (double)row->share + row->count * row->kind * 9.81,
                    1e-9);
    }
    return rows;
}

TEST(log_scales_integers_categories_and_fixed_values_are_respected) {
    size_t count = 0;
    struct mixed_row *rows = explore_mixed("latin", &count);
    size_t lowest_decade = 0;
    size_t ones = 0;
    size_t eights = 0;
    for (size_t i = 0; i < count; i++) {
        lowest_decade += rows[i].rate < 1e-2;
        ones += rows[i].count == 1;
        eights += rows[i].kind == 8;
    }
    assert_int_equal(lowest_decade, 100);
    assert_int_equal(ones, 150);
    assert_int_equal(eights, 300);
    free(rows);
}

TEST(a_grid_has_its_corners_and_no_repeats) {
    size_t count = 0;
    struct mixed_row *rows = explore_mixed("grid", &count);
    assert_int_equal(count, 9 * 8 * 4 * 2);
    size_t at_ends = 0;
    for (size_t i = 0; i < count; i++) {
        at_ends += rows[i].rate == 1e-3 || rows[i].rate == 1e3;
        for (size_t k = 0; k < i; k++) {
            assert_true(memcmp((char *)&rows[i], (char *)&rows[k], sizeof *rows) != 0);
        }
    }
    assert_int_equal(at_ends, 2 * count / 9);
    free(rows);
}

struct shape {
    int count;
    double *sides;
    double *scale;
    int tag;
    union {
        double radius;
        float corner;
    } as;
    double size;
};

TEST(lengths_stay_within_the_live_call_and_absent_places_stay_absent) {
    phasm_builder *b = phasm_builder_new("shape");
    PHASM_CURSOR(struct shape) shape = PHASM_LOCAL(b, struct shape, "shape");
    phasm_variable *count =
        phasm_bounds(PHASM_PRIMITIVE(PHASM_FIELD(shape, count), "count", PHASM_IN), 0, 5);
    phasm_variable *tag =
        phasm_bounds(PHASM_PRIMITIVE(PHASM_FIELD(shape, tag), "tag", PHASM_IN), 0, 1);
    PHASM_CURSOR(double) first = PHASM_DEREF(PHASM_FIELD(shape, sides));
    phasm_bounds(PHASM_PRIMITIVE(PHASM_LENGTH(PHASM_ARRAY(first, 5), count), "sides", PHASM_INOUT),
                 1, 2);
    PHASM_PRIMITIVE(PHASM_OPTIONAL(PHASM_DEREF(PHASM_FIELD(shape, scale)), "scaled"), "scale",
                    PHASM_IN);
    phasm_bounds(
        PHASM_PRIMITIVE(PHASM_CASE(PHASM_FIELD(shape, as.radius), tag, 0), "radius", PHASM_IN), 10,
        20);
    phasm_bounds(
        PHASM_PRIMITIVE(PHASM_CASE(PHASM_FIELD(shape, as.corner), tag, 1), "corner", PHASM_IN), 30,
        40);
    PHASM_PRIMITIVE(PHASM_FIELD(shape, size), "size", PHASM_OUT);
    phasm_surrogate *surrogate = exploring(b, "80");
    double sides[3] = {1, 1, 1};
    struct shape live = {3, sides, NULL, 0, {15}, 0};
    PHASM_CALL(
        surrogate,
        {
            live.size = live.tag ? (double)live.as.corner : live.as.radius;
            for (int i = 0; i < live.count; i++) {
                live.size += sides[i]++;
            }
        },
        &live);
    assert_near(live.size, 18, 0);
    phasm_free(surrogate);
    struct __attribute__((packed)) {
        int count, tag;
        double sides[5];
        bool scaled;
        double scale, radius;
        float corner;
        double after[5], size;
        uint32_t aliasing;
    } * rows;
    size_t total = 0;
    rows = captured_rows("shape", sizeof *rows, &total);
    size_t counts[4] = {0};
    size_t corners = 0;
    for (size_t i = 0; i < total; i++) {
        assert_in_range(rows[i].count, 0, 3);
        counts[rows[i].count]++;
        corners += rows[i].tag && rows[i].corner >= 30 && rows[i].radius == 0;
        double size = (double)rows[i].corner + rows[i].radius;
        for (int k = 0; k < 5; k++) {
            assert_int_equal(rows[i].sides[k] >= 1 && rows[i].sides[k] <= 2, k < rows[i].count);
            size += rows[i].sides[k];
        }
        assert_near(rows[i].size, size, 1e-12);
        assert_false(rows[i].scaled);
    }
    assert_memory_equal(counts, ((size_t[]){20, 20, 20, 20}), sizeof counts);
    assert_int_equal(corners, 40);
    free(rows);
}

TEST(the_first_row_of_a_batch_is_the_template) {
    const char *workers[] = {"auto", "0"};
    for (size_t k = 0; k < COUNT_OF(workers); k++) {
        phasm_configure("PHASM_WORKERS", workers[k]);
        phasm_surrogate *surrogate = exploring(bounded_plane(), "50");
        double x[3] = {5, 6, 7};
        double y = 1;
        double z[3];
        PHASM_CALL_BATCH(surrogate, i, 3, z[i] = 3 * x[i] - 2 * y + 1, &x[i], &y, &z[i]);
        assert_memory_equal(z, ((double[]){14, 17, 20}), sizeof z);
        free(plane_rows(surrogate, 50));
    }
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {SCENARIO(calls_once)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    const struct CMUnitTest tests[] = {
        SANDBOXED(one_call_gives_a_latin_hypercube_and_then_its_own_answer),
        SANDBOXED(the_rows_are_the_same_for_any_number_of_workers_and_new_each_time),
        SANDBOXED(ranks_share_out_one_design),
        SANDBOXED(captured_ranges_stand_in_for_bounds),
        SANDBOXED(log_scales_integers_categories_and_fixed_values_are_respected),
        SANDBOXED(a_grid_has_its_corners_and_no_repeats),
        SANDBOXED(lengths_stay_within_the_live_call_and_absent_places_stay_absent),
        SANDBOXED(the_first_row_of_a_batch_is_the_template),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
