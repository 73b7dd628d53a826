/* Exploring inputs that cannot be written, or that the original does not read. */
#include "runtime/exploring.h"

#include <sys/mman.h>

static double get_half(const double *whole) {
    return *whole / 2;
}

static void set_half(double *whole, double half) {
    *whole = 2 * half;
}

static phasm_surrogate *explore_through(bool has_setter) {
    phasm_builder *b = phasm_builder_new("plane");
    PHASM_CURSOR(double) whole = PHASM_LOCAL(b, double, "whole");
    PHASM_CURSOR(double)
    half = has_setter ? PHASM_PROPERTY(whole, get_half, set_half) : PHASM_GETTER(whole, get_half);
    phasm_bounds(PHASM_PRIMITIVE(half, "x", PHASM_IN), 0, 1);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN), -4, 4);
    PHASM_LOCAL_PRIMITIVE(b, double, "z", PHASM_OUT);
    phasm_surrogate *surrogate = exploring(b, "40");
    double twice = 1;
    double y = 0;
    double z = 0;
    PHASM_CALL(surrogate, z = 1.5 * twice - 2 * y + 1, &twice, &y, &z);
    assert_near(z, 2.5, 0);
    return surrogate;
}

TEST(an_input_is_written_through_its_setter_and_needs_one) {
    struct plane_row *rows = plane_rows(explore_through(true), 40);
    assert_latin(rows, 40);
    free(rows);
    assert_refused(explore_through(false),
                   "\"x\" cannot be written, since get_half() has no way back");
    phasm_configure("PHASM_WORKERS", "0");
    assert_refused(explore_through(true), "may not put it back bit for bit");
}

static void plane_at(phasm_surrogate *surrogate, const double *x, double *z) {
    double y = 0;
    PHASM_CALL(surrogate, *z = 3 * *x - 2 * y + 1, x, &y, z);
    assert_near(*z, 2.5, 0);
}

TEST(constants_and_shared_memory_are_not_written) {
    static const double constant = 0.5;
    double z = 0;
    double *shared =
        mmap(NULL, sizeof z, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    phasm_surrogate *surrogate = exploring(bounded_plane(), "10");
    plane_at(surrogate, &(double){0.5}, shared);
    assert_refused(surrogate, "\"z\" cannot be written");
    munmap(shared, sizeof z);
    phasm_configure("PHASM_WORKERS", "0");
    surrogate = exploring(bounded_plane(), "10");
    plane_at(surrogate, &constant, &z);
    assert_refused(surrogate, "\"x\" cannot be written");
}

TEST(a_statement_that_reads_a_copy_is_noticed) {
    phasm_surrogate *surrogate = exploring(bounded_plane(), "10");
    double x = 0;
    double y = 0;
    double z = 0;
    double copy = x;
    PHASM_CALL(surrogate, z = copy, &x, &y, &z);
    assert_refused(surrogate, "changing the inputs changes no output");
    surrogate = exploring(bounded_plane(), "10");
    PHASM_CALL(surrogate, z = copy + y, &x, &y, &z);
    assert_int_equal(sandbox_log_count("warning: changing \"x\" changed no output"), 1);
    assert_int_equal(sandbox_log_count("warning"), 1);
    phasm_free(surrogate);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(an_input_is_written_through_its_setter_and_needs_one),
        SANDBOXED(constants_and_shared_memory_are_not_written),
        SANDBOXED(a_statement_that_reads_a_copy_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
