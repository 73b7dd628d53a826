/* A program that has its own OpenMP and its own BLAS. */
#include "host/own_blas.h"
#include "subject.h"

#include "base/text.h"

/* As omp.h has them, which not every compiler that reads this file can find. */
int omp_get_max_threads(void);
int omp_get_thread_num(void);
void omp_set_num_threads(int count);

enum {
    HOST_THREADS = 3,
    ROWS = 3000
};

static void assert_right_on_every_thread(const char *name, int libtorch_threads) {
    struct subject *subject =
        subject_open(name, (struct subject_options){.threads = libtorch_threads});
    assert_near(subject_worst_error(subject, ROWS), 0, 2e-5);
    int right = 0;
#pragma omp parallel reduction(+ : right)
    {
        int own = 5 + omp_get_thread_num();
        omp_set_num_threads(own);
        right += subject_worst_error(subject, 1) < 2e-5 &&
                 subject_worst_error(subject, ROWS) < 2e-5 && omp_get_max_threads() == own;
    }
    assert_int_equal(right, HOST_THREADS);
    subject_free(subject);
}

TEST(answers_are_right_and_neither_library_notices) {
    omp_set_num_threads(HOST_THREADS);
    openblas_set_num_threads(HOST_THREADS);
    host_blas_calls = 0;
    const char *const names[] = {"residual.pt", "convolutional.pt", "unbatched.pt", "float64.pt"};
    for (size_t i = 0; i < 2 * COUNT_OF(names); i++) {
        assert_right_on_every_thread(names[i / 2], 1 + (int)(i % 2));
    }
    assert_int_equal(omp_get_max_threads(), HOST_THREADS);
    assert_int_equal(openblas_get_num_threads(), HOST_THREADS);
    assert_int_equal(host_blas_calls, 0);
}

TEST(the_host_still_reaches_its_own_blas) {
    host_blas_calls = 0;
    sgemm_("N", "N", &(int64_t){0});
    assert_int_equal(host_blas_calls, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(answers_are_right_and_neither_library_notices),
        cmocka_unit_test(the_host_still_reaches_its_own_blas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
