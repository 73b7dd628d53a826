/* The host's state is as it left it, and phasm's results do not depend on that state. */
#include "runtime/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* An original that does no arithmetic, so that any flag is phasm's. */
static double copy_call(phasm_surrogate *surrogate, double x) {
    double y = 0.5;
    double z = 0;
    PHASM_CALL(surrogate, z = x, &x, &y, &z);
    return z;
}

/* Set-up, capture, answers and fallbacks, each from a clean state. */
static void for_each_kind_of_call(void (*call)(phasm_surrogate *surrogate, double x)) {
    phasm_free(plane_with_model(plane_builder()));
    for (int mode = PHASM_MODE_CAPTURE; mode <= PHASM_MODE_INFER; mode += 2) {
        phasm_surrogate *surrogate = phasm_finish(plane_builder());
        phasm_set_mode(surrogate, (phasm_mode)mode);
        static const double inputs[] = {0.1, 0.1, 1e300, 1e-310, NAN, __builtin_nans("")};
        for (size_t i = 0; i < COUNT_OF(inputs); i++) {
            call(surrogate, inputs[i]);
        }
        assert_int_equal(phasm_count(surrogate, PHASM_COUNT_ANSWERED),
                         mode == PHASM_MODE_INFER ? 3 : 0);
        phasm_free(surrogate);
    }
}

static void call_checking_errno_and_flags(phasm_surrogate *surrogate, double x) {
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_DIVBYZERO);
    errno = EDOM;
    copy_call(surrogate, x);
    int flags = fetestexcept(FE_ALL_EXCEPT);
    assert_int_equal(errno, EDOM);
    assert_int_equal(flags, FE_DIVBYZERO);
}

TEST(errno_and_floating_point_flags_are_untouched) {
    for_each_kind_of_call(call_checking_errno_and_flags);
}

TEST(the_errno_that_the_original_sets_is_kept) {
    phasm_surrogate *surrogate = capturing(plane_builder());
    double x = 0, y = 0, z = 0;
    for (int i = 0; i < 30000; i++) {
        errno = 0;
        PHASM_CALL(surrogate, errno = errno ? 0 : ERANGE, &x, &y, &z);
        assert_int_equal(errno, ERANGE);
    }
    phasm_free(surrogate);
}

static void call_with_traps_and_rounding(phasm_surrogate *surrogate, double x) {
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    feenableexcept(FE_ALL_EXCEPT);
    int traps = fegetexcept();
    double strange = copy_call(surrogate, x);
    bool kept = fegetexcept() == traps && fegetround() == FE_UPWARD;
    fesetenv(FE_DFL_ENV);
    double plain = copy_call(surrogate, x);
    assert_true(kept);
    assert_memory_equal(&strange, &plain, sizeof plain);
    assert_int_equal(phasm_get_mode(surrogate) == PHASM_MODE_INFER && x == 0.1,
                     plain != x && plain > 0.25);
}

TEST(traps_do_not_fire_and_rounding_changes_no_answer) {
    phasm_surrogate *surrogate = plane_with_model(plane_builder());
    call_with_traps_and_rounding(surrogate, 0.1);
    call_with_traps_and_rounding(surrogate, 1e300);
    call_with_traps_and_rounding(surrogate, NAN);
    phasm_set_mode(surrogate, PHASM_MODE_CAPTURE);
    call_with_traps_and_rounding(surrogate, 0.1);
    phasm_free(surrogate);
}

static void just_call(phasm_surrogate *surrogate, double x) {
    copy_call(surrogate, x);
}

TEST(rand_signals_and_descriptors_are_untouched) {
    srand(1);
    int expected = rand();
    srand(1);
    int lowest = open("/dev/null", O_RDONLY);
    close(lowest);
    struct sigaction before[SIGSYS];
    for (int number = 1; number < SIGSYS; number++) {
        sigaction(number, NULL, &before[number]);
    }
    for_each_kind_of_call(just_call);
    phasm_surrogate *surrogate = capturing(plane_builder());
    copy_call(surrogate, 1);
    assert_int_equal(rand(), expected);
    assert_int_equal(fcntl(lowest, F_GETFD), -1);
    for (int number = 1; number < SIGSYS; number++) {
        struct sigaction after;
        sigaction(number, NULL, &after);
        assert_true(after.sa_handler == before[number].sa_handler);
    }
    phasm_free(surrogate);
}

TEST(a_decimal_comma_changes_neither_files_nor_settings) {
    assert_non_null(setlocale(LC_ALL, "de_DE.UTF-8"));
    assert_int_equal(phasm_configure("PHASM_TRAIN_SECONDS", "2.5"), PHASM_OK);
    phasm_builder *b = plane_builder();
    phasm_bounds(phasm_find_variable(b, "x"), 0.25, 0.75);
    phasm_surrogate *surrogate = plane_with_model(b);
    char json[4096];
    phasm_describe(surrogate, PHASM_FORMAT_JSON, json, sizeof json);
    assert_contains(json, "0.25,");
    assert_answered(surrogate, plane(surrogate, 0.5, 0.5));
    assert_string_equal(localeconv()->decimal_point, ",");
    phasm_free(surrogate);
    setlocale(LC_ALL, "C");
}

/* Strict seccomp kills the process at any system call but read, write and exit. */
static int answers_under_seccomp(void) {
    phasm_surrogate *surrogate = phasm_finish(plane_builder());
    plane(surrogate, 0.5, 0.5);
    size_t allocated = mallinfo2().uordblks;
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) {
        return 2;
    }
    for (int i = 0; i < 100000; i++) {
        plane(surrogate, uniform(0, 1), uniform(0, 1));
    }
    return (int)syscall(SYS_exit, original_runs != 0 || mallinfo2().uordblks != allocated);
}

TEST(an_answered_call_makes_no_system_call_and_holds_no_new_memory) {
    phasm_free(plane_with_model(plane_builder()));
    assert_int_equal(
        scenario_run("PHASM_CALL_MODE=infer PHASM_AUDIT=0", "answers_under_seccomp").status, 0);
}

static int logs_to_a_closed_pipe(void) {
    int ends[2];
    if (pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0 || close(ends[0]) != 0) {
        return 2;
    }
    return plane(phasm_finish(plane_builder()), 1, 1) != 2;
}

TEST(a_closed_stderr_does_not_kill_the_program) {
    assert_int_equal(scenario_run("PHASM_CALL_MODE=infer", "logs_to_a_closed_pipe").status, 0);
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {SCENARIO(answers_under_seccomp),
                                         SCENARIO(logs_to_a_closed_pipe)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    const struct CMUnitTest tests[] = {
        SANDBOXED(errno_and_floating_point_flags_are_untouched),
        SANDBOXED(the_errno_that_the_original_sets_is_kept),
        SANDBOXED(traps_do_not_fire_and_rounding_changes_no_answer),
        SANDBOXED(rand_signals_and_descriptors_are_untouched),
        SANDBOXED(a_decimal_comma_changes_neither_files_nor_settings),
        SANDBOXED(an_answered_call_makes_no_system_call_and_holds_no_new_memory),
        SANDBOXED(a_closed_stderr_does_not_kill_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
