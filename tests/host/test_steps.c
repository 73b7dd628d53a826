/* Follows calls one instruction at a time, by x86's trap flag. */
#include "runtime/fixture.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    TRAP_FLAG = 0x100,
    LOCK_PREFIX = 0xf0,
    ROWS = 20,
};

/* Each is found at its entry, since it may need no locked instruction or system call this time. */
static const char *const allocators[] = {"malloc",        "calloc",         "realloc", "free",
                                         "aligned_alloc", "posix_memalign", "memalign"};
static const char *const lockers[] = {"pthread_mutex_lock", "pthread_mutex_trylock",
                                      "pthread_rwlock_rdlock", "pthread_once"};
static const void *entries[COUNT_OF(allocators) + COUNT_OF(lockers)];

static volatile struct walk {
    size_t steps, allocations, locks, system_calls;
    bool jumps; /* at each step a copy of the process jumps out, and goes on from there */
    size_t failed_jumps;
} walk;
static sigjmp_buf escape;

/* The C library's starts again whenever the kernel's clock ticks, so a slow walk would never end.
 */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time) {
    return (int)syscall(SYS_clock_gettime, clock, time);
}

static void note_instruction(const unsigned char *code) {
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        *(i < COUNT_OF(allocators) ? &walk.allocations : &walk.locks) += code == entries[i];
    }
    while (*code == 0x66 || *code == 0x64 || (*code & 0xf0) == 0x40) { /* other prefixes */
        code++;
    }
    bool exchanges_with_memory = (*code == 0x86 || *code == 0x87) && code[1] < 0xc0;
    walk.locks += *code == LOCK_PREFIX || exchanges_with_memory;
    walk.system_calls += *code == 0x0f && code[1] == 0x05;
}

/* It forks by the system call, so that no fork handler puts anything in order. */
static void jump_in_copy(void) {
    int status = 1;
    pid_t copy = (pid_t)syscall(SYS_fork);
    if (copy == 0) {
        siglongjmp(escape, 1);
    }
    waitpid(copy, &status, 0);
    walk.failed_jumps += status != 0;
}

/* The program's own handlers do not run while its signals are held, so the walk ends there. */
static void at_step(int number, siginfo_t *info, void *context) {
    (void)info;
    ucontext_t *state = context;
    note_instruction((const unsigned char *)state->uc_mcontext.gregs[REG_RIP]);
    if (sigismember(&state->uc_sigmask, SIGALRM)) {
        state->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    } else if (walk.jumps) {
        jump_in_copy();
    }
    walk.steps += number == SIGTRAP;
}

__attribute__((noinline)) static void set_stepping(bool on) {
    __builtin_ia32_writeeflags_u64((__builtin_ia32_readeflags_u64() & ~(unsigned long)TRAP_FLAG) |
                                   (on ? TRAP_FLAG : 0));
}

static struct walk walk_through(void (*work)(void), bool jumps) {
    for (size_t i = 0; !entries[COUNT_OF(entries) - 1]; i++) {
        entries[i] =
            dlsym(RTLD_DEFAULT,
                  i < COUNT_OF(allocators) ? allocators[i] : lockers[i - COUNT_OF(allocators)]);
    }
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = at_step, .sa_flags = SA_SIGINFO}, NULL);
    walk = (struct walk){.jumps = jumps};
    set_stepping(true);
    work();
    set_stepping(false);
    return walk;
}

static void do_all_that_is_forbidden(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static atomic_int shared;
    void *volatile memory = malloc(8);
    free(memory);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    shared++;
    shared = getppid();
}

TEST(the_walk_sees_what_it_is_to_see) {
    do_all_that_is_forbidden();
    struct walk seen = walk_through(do_all_that_is_forbidden, false);
    assert_int_equal(seen.allocations, 2);
    assert_true(seen.locks >= 3);
    assert_int_equal(seen.system_calls, 1);
}

/* ---- Calls that the native engine answers --------------------------------------------------- */

static phasm_surrogate *surrogate;

static void call_with_doubles(void) {
    plane(surrogate, 0.5, 0.5);
}

static void call_batch(void) {
    static double x[ROWS], y[ROWS], z[ROWS];
    PHASM_CALL_BATCH(surrogate, i, ROWS, original_runs++, &x[i], &y[i], &z[i]);
}

static struct {
    float x;
    int y;
    double *z;
} mixed = {0.5F, 1, &(double){0}};

static void call_with_mixed_types(void) {
    PHASM_CALL(surrogate, original_runs++, &mixed);
}

static phasm_builder *mixed_builder(void) {
    phasm_builder *b = phasm_builder_new("mixed");
    PHASM_CURSOR(__typeof__(mixed)) place = PHASM_LOCAL(b, __typeof__(mixed), "mixed");
    PHASM_PRIMITIVE(PHASM_FIELD(place, x), "x", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_FIELD(place, y), "y", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_DEREF(PHASM_FIELD(place, z)), "z", PHASM_OUT);
    return b;
}

static void call_with_floats(void) {
    float x = 0.5F, y = 0.5F, z = 0;
    PHASM_CALL(surrogate, original_runs++, &x, &y, &z);
}

static phasm_builder *float_builder(void) {
    phasm_builder *b = phasm_builder_new("floats");
    PHASM_LOCAL_PRIMITIVE(b, float, "x", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, float, "y", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, float, "z", PHASM_OUT);
    return b;
}

static void assert_quiet(phasm_builder *builder, void (*call)(void)) {
    surrogate = plane_with_model(builder);
    call();
    const phasm_mode modes[] = {PHASM_MODE_INFER, PHASM_MODE_ADAPT, PHASM_MODE_ORIGINAL};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        phasm_set_mode(surrogate, modes[i]);
        original_runs = 0;
        struct walk seen = walk_through(call, false);
        assert_int_equal(original_runs > 0, modes[i] == PHASM_MODE_ORIGINAL);
        assert_true(seen.steps > 10);
        assert_int_equal(seen.allocations, 0);
        assert_int_equal(seen.locks, 0);
        assert_int_equal(seen.system_calls, 0);
    }
    phasm_free(surrogate);
}

TEST(an_answer_takes_no_lock_allocates_nothing_and_makes_no_system_call) {
    assert_quiet(plane_builder(), call_with_doubles);
    assert_quiet(float_builder(), call_with_floats);
    assert_quiet(mixed_builder(), call_with_mixed_types);
    assert_quiet(plane_builder(), call_batch);
}

/* ---- A signal handler that jumps away ------------------------------------------------------- */

static bool goes_on_capturing(void) {
    enum {
        CALLS = 8
    };
    size_t before = phasm_count(surrogate, PHASM_COUNT_CAPTURED);
    for (int i = 0; i < CALLS; i++) {
        call_with_doubles();
    }
    bool has_all = phasm_count(surrogate, PHASM_COUNT_CAPTURED) == before + CALLS;
    phasm_free(surrogate);
    return has_all;
}

/* Calls from further down the stack than one that was left are taken for a handler's. */
static void call_from_deep_down(void) {
    volatile char depth[1024];
    depth[0] = 0;
    call_with_doubles();
    depth[sizeof depth - 1] = depth[0];
}

/* Under this limit the buffer holds one row, so each call fills it. */
TEST(a_capture_may_be_left_at_any_instruction) {
    phasm_configure("PHASM_CAPTURE_LIMIT", "1000");
    surrogate = capturing(plane_builder());
    for (int i = 0; i < 2; i++) {
        call_with_doubles();
    }
    if (sigsetjmp(escape, 1)) {
        signal(SIGSEGV, SIG_DFL); /* or cmocka would go on testing in the copy */
        _exit(!goes_on_capturing());
    }
    struct walk seen = walk_through(call_from_deep_down, true);
    assert_true(seen.steps > 100);
    assert_int_equal(seen.failed_jumps, 0);
    phasm_free(surrogate);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_walk_sees_what_it_is_to_see),
        SANDBOXED(an_answer_takes_no_lock_allocates_nothing_and_makes_no_system_call),
        SANDBOXED(a_capture_may_be_left_at_any_instruction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
