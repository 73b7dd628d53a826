/* Explore mode without training: what is sampled, and what the program sees of it. */
#include "runtime/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static phasm_surrogate *exploring(phasm_builder *builder, const char *samples) {
    phasm_configure("PHASM_ROUNDS", "0");
    phasm_configure("PHASM_SAMPLES", samples);
    phasm_surrogate *surrogate = capturing(builder);
    assert_int_equal(phasm_set_mode(surrogate, PHASM_MODE_EXPLORE), PHASM_OK);
    return surrogate;
}

static phasm_builder *bounded_plane(void) {
    phasm_builder *b = plane_builder();
    phasm_bounds(phasm_find_variable(b, "x"), 0, 1);
    phasm_bounds(phasm_find_variable(b, "y"), -4, 4);
    return b;
}

/* Frees the surrogate. The rows that finished must be the plane's. */
static struct plane_row *plane_rows(phasm_surrogate *surrogate, size_t expected) {
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_SAMPLES), expected);
    phasm_free(surrogate);
    size_t count = 0;
    struct plane_row *rows = captured_rows("plane", sizeof *rows, &count);
    for (size_t i = count - expected; i < count; i++) {
        assert_near(rows[i].z, rows[i].aliasing ? 0 : 3 * rows[i].x - 2 * rows[i].y + 1, 1e-12);
    }
    return rows;
}

static void assert_latin(const struct plane_row *rows, size_t count) {
    unsigned char seen[1000] = {0};
    for (size_t i = 0; i < count; i++) {
        seen[(size_t)(rows[i].x * (double)count)] |= 1;
        seen[(size_t)((rows[i].y + 4) / 8 * (double)count)] |= 2;
    }
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(seen[i], 3);
    }
}

static void assert_refused(phasm_surrogate *surrogate, const char *phrase) {
    assert_contains(sandbox_log(), phrase);
    assert_contains(phasm_last_error(), phrase);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_SAMPLES), 0);
    phasm_free(surrogate);
}

/* ---- What is sampled ------------------------------------------------------------------------ */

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

/* ---- Inputs that cannot be written, or are not read ----------------------------------------- */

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
    const struct scenario scenarios[] = {SCENARIO(calls_once), SCENARIO(meets_every_fate),
                                         SCENARIO(is_killed_while_exploring),
                                         SCENARIO(explores_jealously)};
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
        SANDBOXED(an_input_is_written_through_its_setter_and_needs_one),
        SANDBOXED(constants_and_shared_memory_are_not_written),
        SANDBOXED(a_statement_that_reads_a_copy_is_noticed),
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
