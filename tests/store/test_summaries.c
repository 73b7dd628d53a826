/* The summaries of several runs add up, and one that is damaged or foreign adds nothing. */
#include "store/fixture.h"
#include "store/summary.h"

enum {
    X = 0, /* indices of ranges */
    Z = 2 * SIDE_COUNT + SIDE_OUT,
    RANGES = 3 * SIDE_COUNT
};

static struct binding *plane;
static struct error error;

static void write_run(const struct binding *binding, struct summary summary) {
    char *path = NULL;
    check_done(summary_write(sandbox_folder(), binding, &summary, &path, &error), &error);
    free(path);
}

/* A run that saw only x, and one output that was not finite. */
static void write_ranges(double low, double high) {
    struct summary_range ranges[RANGES];
    for (size_t i = 0; i < RANGES; i++) {
        ranges[i] = (struct summary_range){HUGE_VAL, -HUGE_VAL, i == Z};
    }
    ranges[X] = (struct summary_range){low, high, 0};
    write_run(plane, (struct summary){.calls = 1, .ranges = ranges});
}

static struct summary read_all(void) {
    struct summary summary;
    check_done(summary_read_all(sandbox_folder(), plane, &summary, &error), &error);
    return summary;
}

TEST(timings_add_up_over_the_runs_that_have_any) {
    assert_int_equal(read_all().calls, 0);
    write_run(plane, (struct summary){.calls = 5});
    write_run(plane, (struct summary){100, 4, 8, 1, 3, .ranges = NULL});
    write_run(plane, (struct summary){10, 1, 2, 2, 2, .ranges = NULL});
    struct summary summary = read_all();
    assert_int_equal(summary.calls, 115);
    assert_near(summary_seconds_per_call(&summary), 2, 0);
    assert_near(summary.fastest, 1, 0);
    assert_near(summary.slowest, 3, 0);
    assert_null(summary.ranges);
}

TEST(ranges_merge_exactly_and_an_empty_one_stays_empty) {
    write_ranges(0.1, 1e300);
    write_run(plane, (struct summary){.calls = 1});
    write_ranges(-1.0 / 3, 2);
    struct summary summary = read_all();
    assert_near(summary.ranges[X].low, -1.0 / 3, 0);
    assert_near(summary.ranges[X].high, 1e300, 0);
    assert_true(summary.ranges[Z].low > summary.ranges[Z].high);
    assert_int_equal(summary.ranges[Z].not_finite, 2);
    assert_string_equal(sandbox_log(), "");
    free(summary.ranges);
}

TEST(a_run_replaces_its_own_summary) {
    char *path = NULL;
    for (uint64_t calls = 1; calls <= 3; calls++) {
        struct summary summary = {.calls = calls};
        check_done(summary_write(sandbox_folder(), plane, &summary, &path, &error), &error);
    }
    assert_int_equal(read_all().calls, 3);
    free(path);
}

TEST(another_binding_s_summary_is_left_out) {
    struct binding *other = plane_binding(4);
    write_run(other, (struct summary){.calls = 7});
    assert_int_equal(read_all().calls, 0);
    assert_string_equal(sandbox_log(), "");
    binding_free(other);
}

TEST(a_damaged_summary_is_named_and_adds_nothing) {
    static const char *const edits[][2] = {{"{", "["},
                                           {"phasm-summary", "other-summary"},
                                           {"\"low\"", "\"lov\""},
                                           {"\"calls\"", "\"cells\""}};
    write_ranges(0, 1);
    char *path = strdup(entry_path("summaries", 0));
    size_t size = 0;
    char *bytes = read_bytes(path, &size);
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        size_t length = strlen(edits[i][0]);
        char *found = memmem(bytes, size, edits[i][0], length);
        assert_non_null(found);
        memcpy(found, edits[i][1], length);
        write_bytes(path, bytes, size);
        memcpy(found, edits[i][0], length);
        struct summary summary = read_all();
        assert_int_equal(summary.calls, 0);
        assert_null(summary.ranges);
        assert_int_equal(sandbox_log_count(path), i + 1);
    }
    free(bytes);
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(timings_add_up_over_the_runs_that_have_any),
        SANDBOXED(ranges_merge_exactly_and_an_empty_one_stays_empty),
        SANDBOXED(a_run_replaces_its_own_summary),
        SANDBOXED(another_binding_s_summary_is_left_out),
        SANDBOXED(a_damaged_summary_is_named_and_adds_nothing),
    };
    plane = plane_binding(0);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    binding_free(plane);
    return failures;
}
