/* Many threads share a surrogate. ThreadSanitizer runs these too. */
#include "runtime/fixture.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    THREADS = 6,
    CALLS = 20000
};

static phasm_surrogate *shared;
static atomic_int wrong;
static atomic_int finished;

static void run_threads(void *(*body)(void *), void (*meanwhile)(void)) {
    pthread_t threads[THREADS];
    wrong = finished = 0;
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, body, (void *)i), 0);
    }
    while (meanwhile && finished < THREADS) {
        meanwhile();
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    assert_int_equal(wrong, 0);
}

static void *call_many(void *index) {
    for (int i = 0; i < CALLS; i++) {
        double x = (double)(size_t)index / THREADS;
        double y = (double)i / CALLS;
        wrong += fabs(plane(shared, x, y) - (3 * x - 2 * y + 1)) > 1e-5;
    }
    finished++;
    return NULL;
}

static void flush_and_count(void) {
    wrong += phasm_flush(shared) != PHASM_OK || phasm_count(shared, PHASM_COUNT_UNRECORDED) != 0;
}

TEST(every_row_of_every_thread_arrives_once_while_another_flushes) {
    shared = capturing(plane_builder());
    run_threads(call_many, flush_and_count);
    run_threads(call_many, NULL);
    size_t count = 0;
    struct plane_row *rows = captured_rows("plane", sizeof *rows, &count);
    assert_int_equal(count, 2 * THREADS * CALLS);
    static unsigned char seen[THREADS][CALLS];
    for (size_t i = 0; i < count; i++) {
        assert_near(rows[i].z, 3 * rows[i].x - 2 * rows[i].y + 1, 1e-12);
        assert_true(++seen[lround(rows[i].x * THREADS)][lround(rows[i].y * CALLS)] <= 2);
    }
    free(rows);
    phasm_free(shared);
}

TEST(threads_race_to_load_the_model_and_all_get_answers) {
    shared = plane_with_model(plane_builder());
    run_threads(call_many, NULL);
    assert_int_equal(phasm_count(shared, PHASM_COUNT_ANSWERED), THREADS * CALLS);
    phasm_free(shared);
}

static void change_mode(void) {
    phasm_set_mode(shared, (phasm_mode[]){PHASM_MODE_ORIGINAL, PHASM_MODE_CAPTURE,
                                          PHASM_MODE_INFER}[below(3)]);
}

TEST(the_mode_may_change_under_running_threads) {
    shared = plane_with_model(plane_builder());
    run_threads(call_many, change_mode);
    assert_int_equal(phasm_count(shared, PHASM_COUNT_UNRECORDED) +
                         phasm_count(shared, PHASM_COUNT_FALLBACKS),
                     0);
    phasm_free(shared);
}

static _Thread_local double gain;
static _Thread_local double total;
static atomic_int definitions;

static PHASM_SURROGATE(accumulate, b) {
    definitions++;
    PHASM_THREAD_LOCAL_PRIMITIVE(b, double, "gain", &gain, PHASM_IN);
    PHASM_GLOBAL_PRIMITIVE(b, double, "total", &total, PHASM_INOUT); /* found to be thread-local */
}

static void *use_own_variables(void *index) {
    for (int i = 0; i <= 100; i++) {
        gain = (double)(size_t)index;
        total = i;
        PHASM_CALL(accumulate(), total += 2 * gain);
        wrong += fabs(total - (i + 2 * gain)) > 1e-3;
    }
    return NULL;
}

TEST(each_thread_binds_its_own_thread_locals) {
    phasm_configure("PHASM_CALL_MODE", "capture");
    run_threads(use_own_variables, NULL);
    learn_linear(accumulate());
    run_threads(use_own_variables, NULL);
    assert_int_equal(phasm_count(accumulate(), PHASM_COUNT_ANSWERED), THREADS * 101);
    assert_int_equal(definitions, 1);
    assert_near(total, 0, 0);
}

static void *call_until_cancelled(void *index) {
    pthread_cancel(pthread_self());
    for (int i = 0; i < CALLS; i++) {
        plane(shared, 0, i);
    }
    finished++;
    return index;
}

TEST(a_call_is_no_cancellation_point) {
    shared = capturing(plane_builder());
    run_threads(call_until_cancelled, NULL);
    assert_int_equal(finished, THREADS);
    assert_int_equal(phasm_count(shared, PHASM_COUNT_CAPTURED), THREADS * CALLS);
    phasm_free(shared);
}

static PHASM_SURROGATE(inner, b) {
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_INOUT);
}

static void *use_inner(void *index) {
    wrong += !inner();
    return index;
}

static PHASM_SURROGATE(outer, b) {
    run_threads(use_inner, NULL);
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_INOUT);
}

TEST(a_definition_may_wait_for_threads_that_define_another) {
    assert_non_null(outer());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(every_row_of_every_thread_arrives_once_while_another_flushes),
        SANDBOXED(threads_race_to_load_the_model_and_all_get_answers),
        SANDBOXED(the_mode_may_change_under_running_threads),
        SANDBOXED(each_thread_binds_its_own_thread_locals),
        SANDBOXED(a_call_is_no_cancellation_point),
        SANDBOXED(a_definition_may_wait_for_threads_that_define_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
