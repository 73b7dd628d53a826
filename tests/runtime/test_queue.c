/* The queue that gathers single calls from many threads. The model counts the rows of each run. */
#include "runtime/fixture.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 8,
    REFUSED_X = 7
};

static atomic_size_t runs_of_size[THREADS + 1];
static atomic_size_t wrong;
static phasm_surrogate *surrogate;

/* A half above the plane, so that an answer shows who gave it. */
static int run(void *context, size_t rows, const double *inputs, double *outputs, double *doubts) {
    runs_of_size[rows]++;
    for (size_t i = 0; i < rows; i++) {
        outputs[i] = 3 * inputs[2 * i] - 2 * inputs[2 * i + 1] + 1.5;
        doubts[i] = inputs[2 * i] == REFUSED_X ? 2 : 0;
    }
    return !context;
}

static void start(const char *rows, const char *wait) {
    phasm_configure("PHASM_QUEUE", rows);
    phasm_configure("PHASM_QUEUE_WAIT", wait);
    phasm_builder *builder = plane_builder();
    phasm_set_model(builder, &(phasm_model){2, 1, .has_uncertainty = 1, .run = run});
    surrogate = phasm_finish(builder);
    phasm_set_mode(surrogate, PHASM_MODE_INFER);
    for (size_t i = 0; i <= THREADS; i++) {
        runs_of_size[i] = 0;
    }
    wrong = 0;
}

struct caller {
    pthread_t thread;
    int x;
    int calls;
};

static void *call_often(void *argument) {
    const struct caller *caller = argument;
    for (int y = 0; y < caller->calls; y++) {
        double expected = 3 * caller->x - 2 * y + (caller->x == REFUSED_X ? 1 : 1.5);
        wrong += plane(surrogate, caller->x, y) != expected;
    }
    return NULL;
}

/* Thread i makes `calls` calls, and `more` for each i. */
static void call_from_threads(int calls, int more) {
    struct caller callers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        callers[i] = (struct caller){.x = i, .calls = calls + more * i};
        assert_int_equal(pthread_create(&callers[i].thread, NULL, call_often, &callers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(callers[i].thread, NULL);
    }
    assert_int_equal(wrong, 0);
}

TEST(full_batches_form_and_each_thread_gets_its_own_answer) {
    start("8", "10s");
    call_from_threads(200, 0);
    assert_int_equal(runs_of_size[THREADS], 200);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_ANSWERED), 7 * 200);
    assert_int_equal(phasm_count(surrogate, PHASM_FALLBACK_UNCERTAIN), 200);
    phasm_free(surrogate);
}

TEST(no_batch_is_over_the_limit_and_no_call_is_lost_as_threads_end) {
    start("3", "200us");
    call_from_threads(100, 100);
    size_t rows = runs_of_size[1] + 2 * runs_of_size[2] + 3 * runs_of_size[3];
    assert_int_equal(rows, 3600);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_CALLS), 3600);
    phasm_free(surrogate);
}

TEST(a_lone_caller_is_answered_and_so_is_a_forked_child) {
    start("8", "1ms");
    call_often(&(struct caller){.x = 1, .calls = 100});
    assert_int_equal(runs_of_size[1], 100);
    pid_t child = fork();
    if (child == 0) {
        call_often(&(struct caller){.x = 2, .calls = 100});
        _exit(wrong > 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_int_equal(wrong, 0);
    phasm_free(surrogate);
}

TEST(calls_are_not_gathered_unless_that_is_asked_for) {
    start(NULL, NULL);
    call_from_threads(100, 0);
    assert_int_equal(runs_of_size[1], 800);
    phasm_free(surrogate);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(full_batches_form_and_each_thread_gets_its_own_answer),
        SANDBOXED(no_batch_is_over_the_limit_and_no_call_is_lost_as_threads_end),
        SANDBOXED(a_lone_caller_is_answered_and_so_is_a_forked_child),
        SANDBOXED(calls_are_not_gathered_unless_that_is_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
