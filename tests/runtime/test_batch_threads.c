/* PHASM_THREADS: phasm's own threads, beside the program's. ThreadSanitizer runs these too. */
#include "base/network.h"
#include "runtime/fixture.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROWS = 1500,
    MOST_ROWS = 30000, /* several pieces */
    HOST_THREADS = 5,
    PATIENCE_SECONDS = 60, /* after which a process that hangs is killed */
};

/* Its sums round, so that another kernel would show. */
static void store_rough_model(void) {
    phasm_network *network = network_new((size_t[]){2, 20, 12, 1}, 3, PHASM_TANH);
    for (phasm_layer *layer = network->layers; layer < network->layers + 3; layer++) {
        for (size_t i = 0; i < layer->inputs * layer->outputs; i++) {
            layer->weights[i] = (float)uniform(-0.3, 0.3);
        }
    }
    phasm_surrogate *surrogate = phasm_finish(plane_builder());
    store_test_model(surrogate, network, -9, 9);
    phasm_free(surrogate);
    network_free(network);
}

static phasm_surrogate *with_threads(const char *threads) {
    phasm_configure("PHASM_THREADS", threads);
    phasm_surrogate *surrogate = phasm_finish(plane_builder());
    phasm_set_mode(surrogate, PHASM_MODE_INFER);
    return surrogate;
}

/* A hash of the answers. If `chained`, every row's y is the answer to a row long before. */
static uint64_t answers(phasm_surrogate *surrogate, size_t rows, bool chained) {
    const size_t lag = rows / 7;
    double x[MOST_ROWS];
    double y[2 * MOST_ROWS];
    double *z = y + (chained ? lag : rows);
    memset(y, 0, 2 * rows * sizeof *y);
    for (size_t i = 0; i < rows; i++) {
        x[i] = i % 1201 == 1200 ? 10 : (double)i / (double)rows;
    }
    PHASM_CALL_BATCH(surrogate, i, rows, z[i] = 1, &x[i], &y[i], &z[i]);
    uint64_t hash = 0;
    for (size_t i = 0; i < rows; i++) {
        uint64_t bits;
        memcpy(&bits, &z[i], sizeof bits);
        hash = hash * 31 + (bits ^ bits >> 32);
    }
    return hash;
}

static uint64_t answers_with(const char *threads, size_t rows, bool chained) {
    phasm_surrogate *surrogate = with_threads(threads);
    uint64_t hash = answers(surrogate, rows, chained);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_FALLBACKS), rows / 1201);
    phasm_free(surrogate);
    return hash;
}

TEST(every_number_of_threads_gives_the_same_bits) {
    store_rough_model();
    for (int chained = 0; chained < 2; chained++) {
        uint64_t alone = answers_with("1", MOST_ROWS, chained);
        assert_int_equal(answers_with("2", MOST_ROWS, chained), alone);
        assert_int_equal(answers_with("7", MOST_ROWS, chained), alone);
    }
}

static phasm_surrogate *shared;
static uint64_t expected;
static atomic_int wrong;

static void prepare_shared(void) {
    shared = with_threads("3");
    expected = answers(shared, ROWS, false);
}

static void check_answers(void) {
    wrong += answers(shared, ROWS, false) != expected;
}

static void *check_many(void *nothing) {
    for (int i = 0; i < 20; i++) {
        check_answers();
    }
    return nothing;
}

TEST(many_of_the_programs_threads_run_batches_at_once) {
    store_rough_model();
    expected = answers_with("1", ROWS, false);
    shared = with_threads("3");
    pthread_t threads[HOST_THREADS];
    for (size_t i = 0; i < HOST_THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, check_many, NULL), 0);
    }
    for (size_t i = 0; i < HOST_THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    assert_int_equal(wrong, 0);
    assert_int_equal(phasm_count(shared, PHASM_COUNT_CALLS), HOST_THREADS * 20 * ROWS);
    phasm_free(shared);
}

/* ---- Whole processes ------------------------------------------------------------------------ */

static int thread_count(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && (task = readdir(tasks));) {
        count += task->d_name[0] != '.';
    }
    return tasks && closedir(tasks) == 0 ? count : -1;
}

static void assert_succeeds(const char *scenario) {
    store_rough_model();
    assert_int_equal(scenario_run("PHASM_AUDIT=0", scenario).status, 0);
}

/* A signal that the program blocks later must stay pending, and not kill it through another thread.
 */
static int waits_for_a_signal(void) {
    prepare_shared();
    bool started = thread_count() >= 3;
    sigset_t wanted;
    sigset_t before;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &wanted, &before);
    kill(getpid(), SIGTERM);
    check_many(NULL);
    int number = 0;
    return !started || sigismember(&before, SIGTERM) || sigwait(&wanted, &number) != 0 || wrong;
}

TEST(the_threads_take_no_signal) {
    assert_succeeds("waits_for_a_signal");
}

static void check_at_exit(void) {
    check_answers();
    if (wrong) {
        _exit(1);
    }
}

static void *check_for_ever(void *nothing) {
    for (;;) {
        check_answers();
    }
    return nothing;
}

static int exits_amid_batches(void) {
    prepare_shared();
    pthread_t thread;
    return atexit(check_at_exit) || pthread_create(&thread, NULL, check_for_ever, NULL) ||
           pthread_detach(thread) || check_many(NULL);
}

TEST(the_program_may_end_amid_batches_and_run_one_as_it_ends) {
    assert_succeeds("exits_amid_batches");
}

/* ThreadSanitizer has a thread of its own, and allows none to start after a fork. */
#ifndef UNDER_THREAD_SANITIZER
static int forks_amid_batches(void) {
    prepare_shared();
    pthread_t thread;
    int status = pthread_create(&thread, NULL, check_for_ever, NULL);
    for (int i = 0; i < 20 && status == 0; i++) {
        check_answers();
        pid_t child = fork();
        if (child == 0) {
            alarm(PATIENCE_SECONDS);
            check_answers();
            _exit(wrong || thread_count() != 3);
        }
        waitpid(child, &status, 0);
    }
    return status != 0 || wrong;
}

TEST(the_child_of_a_fork_starts_its_own_threads) {
    assert_succeeds("forks_amid_batches");
}

static int ends_its_last_thread(void) {
    prepare_shared();
    pthread_exit(NULL);
}

TEST(idle_threads_do_not_keep_a_program_alive) {
    assert_succeeds("ends_its_last_thread");
}

static int has_no_room_for_threads(void) {
    pthread_attr_t huge;
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, (size_t)1 << 60);
    pthread_setattr_default_np(&huge);
    expected = answers(with_threads("1"), ROWS, false);
    shared = with_threads("3");
    check_many(NULL);
    return wrong;
}

TEST(a_thread_that_cannot_start_is_reported_once) {
    store_rough_model();
    struct outcome outcome = scenario_run("PHASM_AUDIT=0", "has_no_room_for_threads");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, "PHASM_THREADS asks for more");
    assert_null(strstr(strstr(outcome.err, "PHASM_THREADS") + 1, "PHASM_THREADS"));
}
#endif

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {
        SCENARIO(waits_for_a_signal),      SCENARIO(exits_amid_batches),
#ifndef UNDER_THREAD_SANITIZER
        SCENARIO(forks_amid_batches),      SCENARIO(ends_its_last_thread),
        SCENARIO(has_no_room_for_threads),
#endif
    };
    alarm(argc > 1 ? PATIENCE_SECONDS : 0);
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    const struct CMUnitTest tests[] = {
        SANDBOXED(every_number_of_threads_gives_the_same_bits),
        SANDBOXED(many_of_the_programs_threads_run_batches_at_once),
        SANDBOXED(the_threads_take_no_signal),
        SANDBOXED(the_program_may_end_amid_batches_and_run_one_as_it_ends),
#ifndef UNDER_THREAD_SANITIZER
        SANDBOXED(the_child_of_a_fork_starts_its_own_threads),
        SANDBOXED(idle_threads_do_not_keep_a_program_alive),
        SANDBOXED(a_thread_that_cannot_start_is_reported_once),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
