/* Adapt mode records, swaps and paces itself. The tests store the models, so none needs libtorch.
 */
#include "runtime/adapting.h"
#include "store/ledger.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

enum {
    THREADS = 8,
    VERSIONS = 10,
    BATCH_ROWS = 50,
};

/* Version n is this far off for each n past 1, which tells it from the others, within tolerance. */
#define STEP 0.0005

static void store_version(phasm_surrogate *surrogate, int version) {
    phasm_layer layer = {2, 1, PHASM_LINEAR, (float[]){3, -2},
                         (float[]){(float)(1 + STEP * (version - 1))}};
    store_test_model(surrogate, &(phasm_network){1, &layer}, 0, 1);
}

static int version_of(double x, double y, double z) {
    return 1 + (int)lround((z - (3 * x - 2 * y + 1)) / STEP);
}

/* As another job's trainer would. This kind of lock also holds against the same process. */
static int keep_trainers_away(void) {
    int descriptor = open(sandbox_path("plane/adapt.lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    assert_int_equal(fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}), 0);
    return descriptor;
}

static size_t rows_on_disk(phasm_surrogate *surrogate) {
    size_t count = 0;
    assert_int_equal(phasm_flush(surrogate), PHASM_OK);
    free(captured_rows("plane", sizeof(struct plane_row), &count));
    return count;
}

TEST(refused_calls_are_recorded_and_counted_once) {
    phasm_builder *b = phasm_builder_new("plane");
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN), 0, 100);
    PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "z", PHASM_OUT);
    phasm_surrogate *surrogate = adapting(plane_with_model(b));
    assert_answered(surrogate, plane(surrogate, 0.5, 0.5));
    assert_counted(surrogate, PHASM_FALLBACK_BOUNDS, plane(surrogate, -1, 0.5));
    assert_counted(surrogate, PHASM_FALLBACK_RANGE, plane(surrogate, 2, 0.5));
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_CALLS), 3);
    phasm_free(surrogate);
    size_t count = 0;
    struct plane_row *rows = captured_rows("plane", sizeof *rows, &count);
    assert_int_equal(count, 1);
    assert_near(rows[0].z, 6, 0);
    free(rows);
}

static void plane_batch(phasm_surrogate *surrogate, const double *x, const double *y, double *z) {
    const void *pointers[] = {x, y, z};
    const ptrdiff_t strides[] = {sizeof *x, sizeof *y, sizeof *z};
    phasm_batch batch;
    phasm_batch_begin(&batch, surrogate, pointers, strides, 3, NULL, BATCH_ROWS);
    while (phasm_batch_next(&batch)) {
        for (size_t i = batch.first; i < batch.end; i++) {
            z[i] = 3 * x[i] - 2 * y[i] + 1;
        }
    }
}

/* The guard refuses y over a half, and the range x over 1. */
TEST(a_batch_records_the_rows_that_it_refuses) {
    phasm_surrogate *surrogate = adapting(phasm_finish(plane_builder()));
    phasm_layer layer = {2, 1, PHASM_LINEAR, (float[]){3, -2}, (float[]){1}};
    phasm_layer guard = {2, 2, PHASM_LINEAR, (float[]){0, 0, 0, 2}, (float[]){0, 0}};
    store_guarded_test_model(surrogate, &(phasm_network){1, &layer}, &guard, 0, 1);
    double x[BATCH_ROWS] = {[7] = 2};
    double y[BATCH_ROWS] = {[30] = 0.75};
    double z[BATCH_ROWS];
    plane_batch(surrogate, x, y, z);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_ANSWERED), BATCH_ROWS - 2);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_CALLS), BATCH_ROWS);
    phasm_free(surrogate);
    size_t count = 0;
    struct plane_row *rows = captured_rows("plane", sizeof *rows, &count);
    assert_int_equal(count, 2);
    assert_near(rows[0].z, 7, 0);
    assert_near(rows[1].z, -0.5, 0);
    free(rows);
}

TEST(rows_are_thinned_while_no_round_takes_them) {
    phasm_surrogate *surrogate = adapting(plane_with_model(plane_builder()));
    int lock = keep_trainers_away();
    for (int i = 0; i < 128 * LEDGER_FEWEST_ROWS; i++) {
        plane(surrogate, uniform(2, 3), 0);
    }
    /* Two quotas in full, and one more each time that the calls double. */
    assert_in_range(rows_on_disk(surrogate), 7 * LEDGER_FEWEST_ROWS, 9 * LEDGER_FEWEST_ROWS);
    phasm_free(surrogate);
    close(lock);
}

struct caller {
    pthread_t thread;
    phasm_surrogate *surrogate;
    bool in_batches;
    atomic_int latest; /* version that has answered it */
    int setbacks;      /* answers of an earlier version than that, or of none */
};

static atomic_bool stopping;

/* Version 1 cannot be told from an audit. A tenth of the calls are refused. */
static void *keep_calling(void *context) {
    struct caller *caller = context;
    while (!stopping) {
        double x[BATCH_ROWS];
        double y[BATCH_ROWS];
        double z[BATCH_ROWS];
        for (int i = 0; i < BATCH_ROWS; i++) {
            x[i] = uniform(0, 1.1);
            y[i] = uniform(0, 1);
            z[i] = caller->in_batches ? 0 : plane(caller->surrogate, x[i], y[i]);
        }
        if (caller->in_batches) {
            plane_batch(caller->surrogate, x, y, z);
        }
        for (int i = 0; i < BATCH_ROWS; i++) {
            int version = version_of(x[i], y[i], z[i]);
            caller->setbacks += version != 1 && (version < caller->latest || version > VERSIONS);
            caller->latest = version > caller->latest ? version : caller->latest;
        }
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
    return NULL;
}

TEST(versions_are_swapped_in_under_eight_threads) {
    phasm_configure("PHASM_AUDIT", "1%");
    phasm_surrogate *surrogate = adapting(plane_with_model(plane_builder()));
    int lock = keep_trainers_away();
    struct caller callers[THREADS] = {0};
    for (int i = 0; i < THREADS; i++) {
        callers[i].surrogate = surrogate;
        callers[i].in_batches = i % 2;
        assert_int_equal(pthread_create(&callers[i].thread, NULL, keep_calling, &callers[i]), 0);
    }
    for (int version = 2; version <= VERSIONS; version++) {
        store_version(surrogate, version);
        for (int i = 0; i < THREADS; i++) {
            while (callers[i].latest < version) {
                nap();
            }
        }
    }
    stopping = true;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(callers[i].thread, NULL);
        assert_int_equal(callers[i].setbacks, 0);
    }
    assert_int_equal(phasm_count(surrogate, PHASM_FALLBACK_NO_MODEL), 0);
    phasm_free(surrogate);
    close(lock);
    assert_contains(sandbox_log(), "plane: model 10 answers from here on");
}

/* Enough to keep the steward eager. */
static void refuse_a_few(phasm_surrogate *surrogate) {
    for (int i = 0; i < 100; i++) {
        plane(surrogate, 2 + below(10), 0);
    }
    nap();
}

static size_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

TEST(earlier_models_are_freed) {
    enum {
        WIDTH = 512
    };
    static float zeros[WIDTH * WIDTH];
    phasm_layer layers[] = {{2, WIDTH, PHASM_RELU, zeros, zeros},
                            {WIDTH, WIDTH, PHASM_RELU, zeros, zeros},
                            {WIDTH, 1, PHASM_LINEAR, zeros, zeros}};
    phasm_surrogate *surrogate = adapting(plane_with_model(plane_builder()));
    int lock = keep_trainers_away();
    refuse_a_few(surrogate);
    size_t before = heap_bytes();
    for (size_t swaps = 1; swaps <= 6; swaps++) {
        store_test_model(surrogate, &(phasm_network){3, layers}, 0, 1);
        while (sandbox_log_count("answers from here on") < swaps) {
            refuse_a_few(surrogate);
        }
    }
    /* Each is there twice, as it was stored and as the engine has packed it. */
    assert_true(heap_bytes() < before + 3 * 2 * sizeof zeros);
    phasm_free(surrogate);
    close(lock);
}

TEST(a_pinned_run_stays_as_it_is) {
    phasm_configure("PHASM_MODEL_VERSION", "1");
    phasm_surrogate *surrogate = adapting(plane_with_model(plane_builder()));
    store_version(surrogate, 2);
    refuse_a_few(surrogate);
    assert_answered(surrogate, assert_near(plane(surrogate, 0, 0), 1, STEP / 10));
    phasm_free(surrogate);
    assert_int_equal(sandbox_log_count("not adapting, since PHASM_MODEL_VERSION pins its model"),
                     1);
    assert_int_not_equal(access(sandbox_path("plane/captures"), F_OK), 0);
}

static atomic_int child_signals;

static void count_child_signal(int number) {
    (void)number;
    child_signals++;
}

/* Ten distinct inputs are too few to train on. */
TEST(fruitless_rounds_back_off_unseen_by_the_host) {
    phasm_configure("PHASM_ADAPT_NICE", "0");
    signal(SIGCHLD, count_child_signal);
    phasm_surrogate *surrogate = adapting(phasm_finish(plane_builder()));
    while (sandbox_log_count("adapting will try again later: the ") < 2) {
        refuse_a_few(surrogate);
        assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
        assert_int_equal(errno, ECHILD);
    }
    phasm_free(surrogate);
    signal(SIGCHLD, SIG_DFL);
    assert_int_equal(child_signals, 0);
    assert_int_equal(sandbox_log_count("Calling the original"), 0);
    struct ledger ledger = ledger_read(sandbox_path("plane"));
    assert_int_equal(ledger.setbacks, ledger.rounds);
    assert_true(ledger.rounds >= 2 && ledger.rest >= 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(refused_calls_are_recorded_and_counted_once),
        SANDBOXED(a_batch_records_the_rows_that_it_refuses),
        SANDBOXED(rows_are_thinned_while_no_round_takes_them),
        SANDBOXED(versions_are_swapped_in_under_eight_threads),
        SANDBOXED(earlier_models_are_freed),
        SANDBOXED(a_pinned_run_stays_as_it_is),
        SANDBOXED(fruitless_rounds_back_off_unseen_by_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
