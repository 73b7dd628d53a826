/* Training that cannot work says why before it needs libtorch, and stores nothing. */
#include "learn/train.h"
#include "store/fixture.h"

static struct binding *plane;
static struct plane_row rows[1000];
static struct train_options options;

static void capture(size_t count, size_t period, size_t not_finite) {
    for (size_t i = 0; i < count; i++) {
        rows[i] = plane_row(i % period);
        rows[i].y = -rows[i].x; /* which has no levels to hold out */
        rows[i].z = i < not_finite ? (double)NAN : rows[i].z;
    }
    capture_rows(plane, rows, count);
}

static void assert_refused(const char *cause) {
    struct error error;
    struct trained trained;
    assert_false(train_folder(sandbox_folder(), &options, &trained, &error));
    assert_contains(error.text, cause);
    assert_null(trained.report);
    options = train_default_options();
}

TEST(a_folder_without_rows) {
    assert_refused("there is no binding.json in");
    capture(0, 1, 0);
    assert_refused("there are no captured rows in");
    write_bytes(sandbox_path("captures/rows.csv"), "", 0);
    assert_refused("there are no captured rows that fit the binding");
    assert_int_equal(entry_count("models"), 0);
}

TEST(too_few_rows_for_the_promise) {
    capture(500, 500, 0);
    assert_refused("only 500 rows were captured, and a promise of 99% needs at least 996");
    options.promise = 0.999;
    assert_refused("a promise of 99.9% needs at least 9983");
}

TEST(too_few_rows_once_the_unusable_are_left_out) {
    capture(1000, 1000, 990);
    assert_refused("training rows are usable, too few to bear out a promise of 99%");
    assert_contains(sandbox_log(), "of 567 training rows: ");
    assert_contains(sandbox_log(), " with a NaN or infinity");
}

TEST(no_usable_row) {
    capture(1000, 1000, 1000);
    assert_refused("none of the 567 training rows is usable (567 with a NaN or infinity)");
}

TEST(the_same_few_calls_over_and_over) {
    capture(1000, 3, 0);
    assert_refused("the 1000 rows have only 3 distinct inputs");
}

TEST(a_network_past_the_limits) {
    capture(1000, 1000, 0);
    options.layers = 65;
    assert_refused("0 to 64 hidden layers");
    options.layers = 64;
    options.width = 4096;
    assert_refused("use fewer or narrower layers");
}

TEST(nowhere_to_store_the_model) {
    capture(1000, 1000, 0);
    write_bytes(sandbox_path("models"), "", 0);
    assert_refused("cannot make the folder");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_folder_without_rows),
        SANDBOXED(too_few_rows_for_the_promise),
        SANDBOXED(too_few_rows_once_the_unusable_are_left_out),
        SANDBOXED(no_usable_row),
        SANDBOXED(the_same_few_calls_over_and_over),
        SANDBOXED(a_network_past_the_limits),
        SANDBOXED(nowhere_to_store_the_model),
    };
    plane = plane_binding(0);
    options = train_default_options();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    binding_free(plane);
    return failures;
}
