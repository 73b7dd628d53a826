/* Every call is recorded exactly, however the program makes it and however it ends. */
#include "runtime/fixture.h"

#include "support/complex_numbers.h"

#include <float.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* Checks every row of "plane", and returns their number and the sum of their x. */
static size_t plane_rows(double *sum) {
    size_t count = 0;
    struct plane_row *rows = captured_rows("plane", sizeof *rows, &count);
    *sum = 0;
    for (size_t i = 0; i < count; i++) {
        assert_near(rows[i].z, rows[i].aliasing == 2 ? 0 : 3 * rows[i].x - 2 * rows[i].y + 1, 1e-9);
        *sum += rows[i].x;
    }
    free(rows);
    return count;
}

TEST(values_keep_their_type_bit_for_bit) {
    enum colour {
        RED = -1,
        GREEN = 70000
    };
    struct __attribute__((packed)) expected {
        bool flag;
        signed char small;
        unsigned short medium;
        enum colour colour;
        unsigned long long large;
        float single;
        double complex pair;
        long long before, after;
        double result;
        uint32_t aliasing;
    } expected = {true,
                  -128,
                  65535,
                  GREEN,
                  ULLONG_MAX - 1,
                  -FLT_TRUE_MIN,
                  CMPLX(-0.0, DBL_MAX),
                  LLONG_MIN,
                  LLONG_MIN + 1,
                  __builtin_nan("0x123"),
                  0};
    struct values {
        bool flag;
        signed char small;
        unsigned short medium;
        enum colour colour;
        unsigned long long large;
        float single;
        double complex pair;
        long long counter;
        double result;
    } v = {true, -128, 65535, GREEN, ULLONG_MAX - 1, -FLT_TRUE_MIN, expected.pair, LLONG_MIN, 0};
    phasm_builder *b = phasm_builder_new("types");
    PHASM_CURSOR(struct values) c = PHASM_LOCAL(b, struct values, "v");
#define BIND(member, direction) PHASM_PRIMITIVE(PHASM_FIELD(c, member), #member, direction)
    BIND(flag, PHASM_IN), BIND(small, PHASM_IN), BIND(medium, PHASM_IN), BIND(colour, PHASM_IN);
    BIND(large, PHASM_IN), BIND(single, PHASM_IN), BIND(pair, PHASM_IN);
    BIND(counter, PHASM_INOUT), BIND(result, PHASM_OUT);
    phasm_surrogate *surrogate = capturing(b);
    PHASM_CALL(surrogate, (v.counter++, v.result = expected.result), &v);
    phasm_free(surrogate);
    size_t count = 0;
    void *rows = captured_rows("types", sizeof expected, &count);
    assert_int_equal(count, 1);
    assert_memory_equal(rows, &expected, sizeof expected);
    free(rows);
}

static phasm_surrogate *recursive;
static jmp_buf escape;

/* The plane again, through `depth` nested calls with two branches each. */
static double nested(double x, double y, int depth) {
    double z = 0;
    PHASM_CALL(
        recursive,
        {
            if (depth < 0) {
                longjmp(escape, 1);
            }
            z = depth == 0 ? 3 * x - 2 * y + 1
                           : (nested(x - 1, y, depth - 1) + nested(x + 1, y, depth - 1)) / 2;
        },
        &x, &y, &z);
    return z;
}

TEST(recursive_calls_are_each_recorded) {
    recursive = capturing(plane_builder());
    assert_near(nested(1, 1, 9), 2, 0);
    phasm_free(recursive);
    double sum = 0;
    assert_int_equal(plane_rows(&sum), 1023);
    assert_near(sum, 1023, 0);
}

static void call_and_escape(void) {
    if (!setjmp(escape)) {
        nested(-1000, 0, -1);
    }
}

TEST(a_call_left_by_longjmp_keeps_its_inputs_and_costs_no_other) {
    recursive = capturing(plane_builder());
    for (int i = 0; i < 100; i++) {
        call_and_escape();
        double x = 1, y = i, z = 0;
        PHASM_CALL(recursive, (call_and_escape(), z = nested(x, y, 0)), &x, &y, &z);
    }
    assert_int_equal(phasm_count(recursive, PHASM_COUNT_UNRECORDED), 200);
    phasm_free(recursive);
    double sum = 0;
    assert_int_equal(plane_rows(&sum), 400);
    assert_near(sum, 200 - 200 * 1000, 0);
}

static phasm_surrogate *lasting;

static void calls(int count, double x) {
    lasting = lasting ? lasting : phasm_finish(plane_builder());
    for (int i = 0; i < count; i++) {
        plane(lasting, x, i);
    }
}

static int killed(void) {
    calls(100, 1);
    usleep(1100000);
    calls(1, 1);
    return raise(SIGKILL);
}

TEST(a_killed_program_keeps_all_but_its_last_second) {
    assert_int_equal(scenario_run("PHASM_CALL_MODE=capture", "killed").status, 128 + SIGKILL);
    double sum = 0;
    assert_int_equal(plane_rows(&sum), 101);
}

static int outgrows_the_file_limit(void) {
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){400000, 400000});
    calls(100000, 1);
    return phasm_flush(lasting) == PHASM_ERROR_FILE ? 0 : 1;
}

TEST(a_file_that_cannot_grow_stops_the_capture_and_not_the_program) {
    struct outcome outcome = scenario_run("PHASM_CALL_MODE=capture", "outgrows_the_file_limit");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, "raise ulimit -f. Capturing no more.");
    double sum = 0;
    size_t count = plane_rows(&sum);
    char *summary = text_format("100000 calls, %zu captured", count);
    assert_in_range(count, 5000, 400000 / 24);
    assert_contains(outcome.err, summary);
    free(summary);
}

TEST(past_the_limit_rows_are_thinned_and_the_end_of_the_run_is_still_there) {
    enum {
        LIMIT_ROWS = 4096,
        CALLS = 1 << 20
    };
    phasm_configure("PHASM_CAPTURE_LIMIT", "96K");
    phasm_surrogate *surrogate = capturing(plane_builder());
    for (int i = 0; i < CALLS; i++) {
        plane(surrogate, i, i % 16);
    }
    size_t thinned = phasm_count(surrogate, PHASM_COUNT_THINNED);
    phasm_free(surrogate);
    assert_int_equal(sandbox_log_count("PHASM_CAPTURE_LIMIT"), 1);
    size_t count = 0;
    struct plane_row *rows = captured_rows("plane", sizeof *rows, &count);
    assert_int_equal(count + thinned, CALLS);
    assert_in_range(count, LIMIT_ROWS, LIMIT_ROWS * 8 / 5); /* eight doublings of a 16th each */
    assert_near(rows[LIMIT_ROWS - 1].x, LIMIT_ROWS - 1, 0);
    size_t late = 0;
    unsigned phases = 0;
    for (size_t i = 0; i < count; i++) {
        late += rows[i].x > CALLS * 0.5;
        phases |= rows[i].x > CALLS * 0.5 ? 1U << (int)rows[i].y : 0;
    }
    assert_in_range(late, LIMIT_ROWS / 32, LIMIT_ROWS / 8);
    assert_int_equal(phases, 0xffff);
    free(rows);
}

TEST(wrong_pointers_are_reported_once_and_never_followed) {
    phasm_surrogate *surrogate = capturing(plane_builder());
    double x = 1, z = 0;
    float y = 1;
    for (int mode = PHASM_MODE_CAPTURE; mode <= PHASM_MODE_INFER; mode += 2) {
        phasm_counter counter =
            mode == PHASM_MODE_INFER ? PHASM_FALLBACK_BAD_CALL : PHASM_COUNT_UNRECORDED;
        phasm_set_mode(surrogate, (phasm_mode)mode);
        assert_counted(surrogate, counter, PHASM_CALL(surrogate, z++, &x, &y, &z));
        assert_counted(surrogate, counter, PHASM_CALL(surrogate, z++, &x, &z));
        assert_counted(surrogate, counter, PHASM_CALL(surrogate, z++, &x, &x, &x, &z));
        assert_counted(surrogate, counter, PHASM_CALL(surrogate, z++));
    }
    assert_near(z, 8, 0);
    assert_int_equal(sandbox_log_count("Calling the original"), 1);
    assert_contains(sandbox_log(),
                    "pointer 2 of a call points to float, but the local \"y\" starts with double");
    phasm_free(surrogate);
}

TEST(a_pointer_passed_for_its_address_is_caught) {
    phasm_builder *b = phasm_builder_new("indirect");
    PHASM_PRIMITIVE(PHASM_DEREF(PHASM_LOCAL(b, double *, "p")), "x", PHASM_INOUT);
    phasm_surrogate *surrogate = capturing(b);
    double x = 1;
    double *p = &x;
    assert_counted(surrogate, PHASM_COUNT_UNRECORDED, PHASM_CALL(surrogate, ++*p, p));
    assert_counted(surrogate, PHASM_COUNT_CAPTURED, PHASM_CALL(surrogate, ++*p, &p));
    phasm_free(surrogate);
}

TEST(the_address_of_a_pointer_is_not_taken_for_its_target) {
    phasm_surrogate *surrogate = capturing(plane_builder());
    double x = 1;
    double *z = &x;
    assert_counted(surrogate, PHASM_COUNT_UNRECORDED, PHASM_CALL(surrogate, ++*z, &x, &x, &z));
    assert_contains(sandbox_log(), "pointer 3 of a call points to a pointer (drop the &)");
    assert_counted(surrogate, PHASM_COUNT_CAPTURED,
                   PHASM_CALL(
                       surrogate, if (x > 0) { break; }, &x, &x, z));
    phasm_free(surrogate);
}

TEST(a_failed_call_is_kept_though_it_left_its_length_unset) {
    phasm_builder *b = phasm_builder_new("roots");
    PHASM_LOCAL_PRIMITIVE(b, int, "degree", PHASM_IN);
    phasm_variable *count = PHASM_LOCAL_PRIMITIVE(b, int, "count", PHASM_OUT);
    PHASM_PRIMITIVE(PHASM_LENGTH(PHASM_ARRAY(PHASM_LOCAL(b, int, "roots"), 2), count), "roots",
                    PHASM_OUT);
    phasm_status(PHASM_LOCAL_PRIMITIVE(b, int, "status", PHASM_OUT), 0);
    phasm_surrogate *surrogate = capturing(b);
    int degree = 3, found = -99, roots[2] = {7, 7}, status = 0;
    assert_counted(surrogate, PHASM_COUNT_CAPTURED,
                   PHASM_CALL(surrogate, status = 5, &degree, &found, roots, &status));
    assert_counted(surrogate, PHASM_COUNT_UNRECORDED,
                   PHASM_CALL(surrogate, status = 0, &degree, &found, roots, &status));
    phasm_free(surrogate);
    size_t rows = 0;
    int *row = captured_rows("roots", 6 * sizeof(int), &rows);
    assert_memory_equal(row, ((int[]){3, 0, 0, 0, 5}), 5 * sizeof(int));
    free(row);
}

static void exit_now(int number) {
    exit(number == SIGXCPU ? 7 : 1); /* NOLINT(bugprone-signal-handler): as batch jobs do */
}

/* The logger runs while the rows are being written, under a lock. */
static void signal_while_writing(void *context, phasm_log_level level, const char *message) {
    if (!context && level == PHASM_LOG_INFO && strstr(message, "PHASM_CAPTURE_LIMIT")) {
        raise(SIGXCPU);
    }
}

static int exits_from_a_handler(void) {
    alarm(20);
    signal(SIGXCPU, exit_now);
    phasm_set_logger(signal_while_writing, NULL);
    calls(100000, 1);
    return 0;
}

TEST(a_signal_handler_may_exit_at_any_moment) {
    assert_int_equal(
        scenario_run("PHASM_CALL_MODE=capture PHASM_CAPTURE_LIMIT=10K", "exits_from_a_handler")
            .status,
        7);
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {SCENARIO(killed), SCENARIO(exits_from_a_handler),
                                         SCENARIO(outgrows_the_file_limit)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    const struct CMUnitTest tests[] = {
        SANDBOXED(values_keep_their_type_bit_for_bit),
        SANDBOXED(recursive_calls_are_each_recorded),
        SANDBOXED(a_call_left_by_longjmp_keeps_its_inputs_and_costs_no_other),
        SANDBOXED(a_killed_program_keeps_all_but_its_last_second),
        SANDBOXED(a_file_that_cannot_grow_stops_the_capture_and_not_the_program),
        SANDBOXED(past_the_limit_rows_are_thinned_and_the_end_of_the_run_is_still_there),
        SANDBOXED(wrong_pointers_are_reported_once_and_never_followed),
        SANDBOXED(a_pointer_passed_for_its_address_is_caught),
        SANDBOXED(the_address_of_a_pointer_is_not_taken_for_its_target),
        SANDBOXED(a_failed_call_is_kept_though_it_left_its_length_unset),
        SANDBOXED(a_signal_handler_may_exit_at_any_moment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
