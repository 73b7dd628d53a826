/* Exploring keeps what the original does, however bad, away from the program. */
#include "runtime/exploring.h"

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- Originals that misbehave --------------------------------------------------------------- */

static jmp_buf recovery;
static volatile sig_atomic_t signals_heard;

static void hear(int number) {
    (void)number;
    signals_heard++;
}

static void leave_mark(void) {
    close(open("marks", O_WRONLY | O_CREAT, 0600));
}

static void leave_mark_and_go(int number) {
    leave_mark();
    _exit(number);
}

static double treacherous(double x, double y) {
    printf("original\n");
    fflush(NULL);
    fprintf(stderr, "original\n");
    switch ((int)(100 * x)) {
    case 10:
        raise(SIGSEGV);
        break;
    case 20:
    case 21:
        exit(0);
    case 30:
        abort();
    case 40:
        longjmp(recovery, 1);
    case 50:
        pause();
        break;
    default:
        break;
    }
    return 3 * x - 2 * y + 1;
}

__attribute__((noinline)) static double call_treacherous(phasm_surrogate *surrogate, double x,
                                                         double y) {
    double z = 0;
    PHASM_CALL(surrogate, if ((int)(100 * x) == 60) return -1; z = treacherous(x, y), &x, &y, &z);
    return z;
}

static int meets_every_fate(void) {
    atexit(leave_mark);
    signal(SIGSEGV, leave_mark_and_go);
    signal(SIGCHLD, hear);
    FILE *results = fopen("results", "w+");
    fprintf(results, "once\n");
    printf("before\n");
    if (setjmp(recovery) || call_treacherous(phasm_finish(bounded_plane()), 0, 0) != 1) {
        leave_mark();
    }
    fflush(results);
    printf("%d signals, %d children, %ld bytes\n", signals_heard,
           waitpid(-1, NULL, WNOHANG | __WALL) + 1, (long)lseek(fileno(results), 0, SEEK_END));
    fflush(stdout);
    _exit(access("marks", F_OK) == 0);
}

TEST(crashes_exits_jumps_and_hangs_lose_only_their_samples) {
    struct outcome outcome = scenario_run(
        "PHASM_CALL_MODE=explore PHASM_ROUNDS=0 PHASM_SAMPLES=100", "meets_every_fate");
    assert_int_equal(outcome.status, 0);
    assert_string_equal(outcome.out, "before\noriginal\n0 signals, 0 children, 5 bytes\n");
    assert_contains(outcome.err,
                    "crashed (2), exited (2), threw or jumped out (2), hung (1)\noriginal\n");
    assert_ptr_equal(strstr(outcome.err, "phasm: plane: recorded 100 samples"), outcome.err);
    size_t count = 0;
    struct plane_row *rows = captured_rows("plane", sizeof *rows, &count);
    assert_latin(rows, count);
    for (size_t i = 0; i < count; i++) {
        int cell = (int)(100 * rows[i].x);
        bool lost = cell == 21 || (cell % 10 == 0 && cell >= 10 && cell <= 60);
        assert_int_equal(rows[i].aliasing, lost ? 2 : 0);
        assert_near(rows[i].z, lost ? 0 : 3 * rows[i].x - 2 * rows[i].y + 1, 1e-12);
    }
    free(rows);
}

static double stained;

static void plane_with_memory(phasm_surrogate *surrogate) {
    double x = 0;
    double y = 0;
    double z = 0;
    stained = 0;
    PHASM_CALL(surrogate, (z = 3 * x - 2 * y + 1 + stained, stained += x > 0.97), &x, &y, &z);
}

TEST(what_a_sample_leaves_behind_does_not_reach_the_next) {
    phasm_configure("PHASM_WORKERS", "2");
    phasm_surrogate *surrogate = exploring(bounded_plane(), "200");
    plane_with_memory(surrogate);
    assert_near(stained, 0, 0);
    assert_int_equal(
        sandbox_log_count("warning: the original's answer depends on the calls before"), 1);
    assert_contains(sandbox_log(), "each sample gets a fresh worker");
    free(plane_rows(surrogate, 200));
    phasm_configure("PHASM_WORKERS", "0");
    surrogate = exploring(bounded_plane(), "200");
    plane_with_memory(surrogate);
    assert_int_equal(sandbox_log_count("own results may be off"), 1);
    phasm_free(surrogate);
}

TEST(a_worker_that_wears_out_blames_no_sample) {
    phasm_surrogate *surrogate = exploring(bounded_plane(), "100");
    double x = 0;
    double y = 0;
    double z = 0;
    int runs = 0;
    PHASM_CALL(surrogate, z = ++runs > 7 ? raise(SIGKILL) : 3 * x - 2 * y + 1, &x, &y, &z);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_SAMPLES_LOST), 0);
    free(plane_rows(surrogate, 100));
}

TEST(an_original_that_cannot_run_in_a_fork_is_told_the_cure) {
    phasm_configure("PHASM_SAMPLE_SECONDS", "0.1");
    phasm_surrogate *surrogate = exploring(bounded_plane(), "100");
    double x = 0;
    double y = 0;
    double z = 0;
    pid_t own = getpid();
    PHASM_CALL(surrogate, z = getpid() == own ? 1 : pause(), &x, &y, &z);
    assert_refused(surrogate, "hung in a forked worker");
}

TEST(open_files_are_read_from_where_they_were_and_stay_there) {
    int table = open(sandbox_path("table"), O_RDWR | O_CREAT, 0600);
    assert_int_equal(pwrite(table, "\0\1\2", 3, 0), 3);
    lseek(table, 1, SEEK_SET);
    phasm_configure("PHASM_WORKER_SAMPLES", "1");
    phasm_surrogate *surrogate = exploring(bounded_plane(), "10");
    double x = 0;
    double y = 0;
    double z = 0;
    char one = 0;
    PHASM_CALL(surrogate, z = read(table, &one, 1) == 1 ? 3 * x - 2 * y + one : -1, &x, &y, &z);
    assert_near(z, 1, 0);
    close(table);
    free(plane_rows(surrogate, 10));
}

/* A worker opens the pipe and forks, so the reader sees its end only when all of them are gone. */
static int is_killed_while_exploring(void) {
    phasm_surrogate *surrogate = phasm_finish(bounded_plane());
    double x = 0;
    double y = 0;
    double z = 0;
    pid_t host = getpid();
    PHASM_CALL(
        surrogate,
        {
            if (open("pipe", O_WRONLY) >= 0 && fork() > 0) {
                kill(host, SIGKILL);
            }
            pause();
        },
        &x, &y, &z);
    return 0;
}

TEST(no_worker_nor_its_child_outlives_the_program) {
    assert_int_equal(mkfifo(sandbox_path("pipe"), 0600), 0);
    int reader = open(sandbox_path("pipe"), O_RDONLY | O_NONBLOCK);
    assert_int_equal(scenario_run("PHASM_CALL_MODE=explore PHASM_SAMPLE_SECONDS=1000",
                                  "is_killed_while_exploring")
                         .status,
                     128 + SIGKILL);
    fcntl(reader, F_SETFL, 0);
    char byte;
    while (read(reader, &byte, 1) > 0) {
    }
    close(reader);
}

static long readiness_to_be_killed(void) {
    char digits[16] = "";
    int score = open("/proc/self/oom_score_adj", O_RDONLY);
    ssize_t length = read(score, digits, sizeof digits - 1);
    close(score);
    return length > 0 ? strtol(digits, NULL, 10) : -1;
}

TEST(workers_are_killed_first_when_memory_runs_out) {
    long before = readiness_to_be_killed();
    phasm_surrogate *surrogate = exploring(bounded_plane(), "10");
    double x = 0;
    double y = 0;
    double z = 0;
    PHASM_CALL(surrogate, z = 3 * x - 2 * y + (readiness_to_be_killed() == 1000), &x, &y, &z);
    assert_int_equal(readiness_to_be_killed(), before);
    free(plane_rows(surrogate, 10));
}

/* It is wrong if two run at once. */
static double jealous_plane(double x, double y) {
    bool is_alone = mkdir("busy", 0700) == 0;
    usleep(1000);
    return is_alone && rmdir("busy") == 0 ? 3 * x - 2 * y + 1 : 0;
}

static int explores_jealously(void) {
    double x = 0;
    double y = 0;
    double z = 0;
    PHASM_CALL(phasm_finish(bounded_plane()), z = jealous_plane(x, y), &x, &y, &z);
    return 0;
}

TEST(ranks_on_one_host_share_out_its_cores) {
    struct outcome outcome = scenario_run(
        "PHASM_CALL_MODE=explore PHASM_ROUNDS=0 PHASM_SAMPLES=200000 OMPI_COMM_WORLD_RANK=0 "
        "OMPI_COMM_WORLD_SIZE=10000 OMPI_COMM_WORLD_LOCAL_SIZE=10000",
        "explores_jealously");
    assert_null(strstr(outcome.err, "warning"));
    size_t count = 0;
    struct plane_row *rows = captured_rows("plane", sizeof *rows, &count);
    assert_int_equal(count, 20);
    for (size_t i = 0; i < count; i++) {
        assert_near(rows[i].z, 3 * rows[i].x - 2 * rows[i].y + 1, 1e-12);
    }
    free(rows);
}

/* ---- The program's own state ---------------------------------------------------------------- */

TEST(without_workers_the_inputs_errno_and_flags_are_put_back) {
    phasm_configure("PHASM_WORKERS", "0");
    phasm_surrogate *surrogate = exploring(bounded_plane(), "100");
    double x = 2;
    double y = 8;
    double z = -5;
    errno = ENOENT;
    feclearexcept(FE_ALL_EXCEPT);
    PHASM_CALL(
        surrogate,
        if (x != 2) {
            errno = EDOM;
            z = 3 * x - 2 * y + 1;
        },
        &x, &y, &z);
    assert_int_equal(fetestexcept(FE_ALL_EXCEPT), 0);
    assert_int_equal(errno, ENOENT);
    assert_true(x == 2 && y == 8 && z == -5);
    free(plane_rows(surrogate, 100));
}

static atomic_bool is_over;

static void *call_and_allocate(void *surrogate) {
    bool right = true;
    while (!is_over) {
        free(text_format("%5000d", 1));
        right &= plane(surrogate, 2, 1) == 5;
        usleep(100);
    }
    return right ? surrogate : NULL;
}

TEST(one_of_many_threads_explores_and_the_others_go_on) {
    phasm_surrogate *surrogate = exploring(bounded_plane(), "100");
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_create(&threads[i], NULL, call_and_allocate, surrogate);
    }
    while (phasm_count(surrogate, PHASM_COUNT_SAMPLES) == 0 &&
           sandbox_log_count("Calling the original") == 0) {
        usleep(1000);
    }
    is_over = true;
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    free(plane_rows(surrogate, 100));
}

TEST(an_original_may_call_this_surrogate_and_others) {
    phasm_builder *b = phasm_builder_new("inner");
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "z", PHASM_OUT);
    phasm_surrogate *inner = capturing(b);
    phasm_surrogate *surrogate = exploring(bounded_plane(), "30");
    double x = 0;
    double y = 0;
    double z = 0;
    PHASM_CALL(surrogate, z = plane(surrogate, x, 0) + plane(inner, 0, y) - 1, &x, &y, &z);
    free(plane_rows(surrogate, 30));
    phasm_free(inner);
    size_t count = 0;
    free(captured_rows("inner", sizeof(struct plane_row), &count));
    assert_int_equal(count, 1);
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {SCENARIO(meets_every_fate),
                                         SCENARIO(is_killed_while_exploring),
                                         SCENARIO(explores_jealously)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    const struct CMUnitTest tests[] = {
        SANDBOXED(crashes_exits_jumps_and_hangs_lose_only_their_samples),
        SANDBOXED(what_a_sample_leaves_behind_does_not_reach_the_next),
        SANDBOXED(a_worker_that_wears_out_blames_no_sample),
        SANDBOXED(an_original_that_cannot_run_in_a_fork_is_told_the_cure),
        SANDBOXED(open_files_are_read_from_where_they_were_and_stay_there),
        SANDBOXED(no_worker_nor_its_child_outlives_the_program),
        SANDBOXED(workers_are_killed_first_when_memory_runs_out),
        SANDBOXED(ranks_on_one_host_share_out_its_cores),
        SANDBOXED(without_workers_the_inputs_errno_and_flags_are_put_back),
        SANDBOXED(one_of_many_threads_explores_and_the_others_go_on),
        SANDBOXED(an_original_may_call_this_surrogate_and_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
