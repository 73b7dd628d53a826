/* Explore mode with training: guided rounds, and the promise that comes out of them. */
#include "runtime/fixture.h"

#include "store/captures.h"
#include "store/model.h"

#include <signal.h>
#include <unistd.h>

#define TOLERANCE 0.02

static pid_t program;

static double hill(double x, double y) {
    return x + exp(-60 * (pow(x - 0.3, 2) + pow(y - 0.3, 2)));
}

static bool is_forbidden(double x, double y) {
    return x + y > 1.6 || x - y > 0.75 || y - x > 0.95;
}

/* In the program itself it is spared, so that the model can be asked about every point. */
static double fragile_hill(double x, double y) {
    if (getpid() != program && is_forbidden(x, y)) {
        if (x + y > 1.6) {
            raise(SIGSEGV);
        } else if (x > y) {
            exit(1);
        }
        pause();
    }
    return hill(x, y);
}

static double call(phasm_surrogate *surrogate, double (*original)(double, double), double x,
                   double y) {
    double z = 0;
    PHASM_CALL(surrogate, z = original(x, y), &x, &y, &z);
    return z;
}

static phasm_surrogate *bounded(void) {
    phasm_builder *b = plane_builder();
    phasm_bounds(phasm_find_variable(b, "x"), 0, 1);
    phasm_bounds(phasm_find_variable(b, "y"), 0, 1);
    phasm_tolerance(phasm_find_variable(b, "z"), TOLERANCE, 0);
    return phasm_finish(b);
}

static void assert_held_out_are_unguided_and_the_same(unsigned last) {
    struct error error;
    struct captures rows[2];
    for (int i = 0; i < 2; i++) {
        struct model *model = model_load_version(sandbox_path("plane"), i ? last : 1, NULL, &error);
        assert_non_null(model);
        assert_int_equal(model->guard.kept, i);
        assert_true(captures_read_of_model(sandbox_path("plane"), model->trained, SHARD_HELD_OUT,
                                           model->version, SIZE_MAX, &rows[i], &error));
        model_free(model);
    }
    assert_true(rows[0].count > 300);
    assert_int_equal(rows[0].count, rows[1].count);
    assert_memory_equal(rows[0].rows, rows[1].rows, rows[0].count * sizeof(struct plane_row));
    free(rows[0].rows);
    free(rows[1].rows);
}

TEST(the_model_keeps_its_promise_and_avoids_where_the_original_fails) {
    program = getpid();
    phasm_configure("PHASM_CALL_MODE", "explore");
    phasm_configure("PHASM_TRAIN_STEPS", "3000");
    phasm_configure("PHASM_SAMPLES", "4000");
    phasm_configure("PHASM_ROUNDS", "3");
    phasm_configure("PHASM_WORKERS", "4");
    phasm_surrogate *surrogate = bounded();
    assert_near(call(surrogate, fragile_hill, 0.5, 0.5), hill(0.5, 0.5), 0);
    assert_contains(sandbox_log(), "trained model");
    assert_contains(sandbox_log(), "hung (");
    phasm_set_mode(surrogate, PHASM_MODE_INFER);
    size_t answered[2] = {0};
    size_t wrong = 0;
    for (int i = 0; i < 20000; i++) {
        double x = uniform(0, 1);
        double y = uniform(0, 1);
        wrong += fabs(call(surrogate, hill, x, y) - hill(x, y)) > TOLERANCE;
        answered[is_forbidden(x, y)] += phasm_last_score(surrogate) <= 1;
    }
    print_message("%s%zu answered, %zu forbidden, %zu wrong\n", sandbox_log(), answered[0],
                  answered[1], wrong);
    assert_true(answered[0] > 14000);
    assert_true(answered[1] + wrong < answered[0] / 100);
    for (int i = 0; i < 64; i++) {
        double step = i / 64.0;
        assert_counted(surrogate, PHASM_COUNT_FALLBACKS,
                       call(surrogate, hill, 0.85 + 0.14 * step, 0.85));
        assert_counted(surrogate, PHASM_COUNT_FALLBACKS,
                       call(surrogate, hill, 0.85 + 0.14 * step, 0.02));
    }
    assert_counted(surrogate, PHASM_COUNT_FALLBACKS, call(surrogate, hill, 0.01, 0.99));
    phasm_free(surrogate);
    assert_held_out_are_unguided_and_the_same(1 + (unsigned)sandbox_log_count("hard samples"));
}

static double ramp(double x, double y) {
    return x + y;
}

TEST(exploring_stops_once_the_tolerance_is_met) {
    phasm_configure("PHASM_CALL_MODE", "explore");
    phasm_configure("PHASM_TRAIN_STEPS", "1500");
    phasm_configure("PHASM_SAMPLES", "6000");
    phasm_surrogate *surrogate = bounded();
    call(surrogate, ramp, 0, 0);
    assert_in_range(phasm_count(surrogate, PHASM_COUNT_SAMPLES), 2100, 4000);
    for (int i = 0; i < 2000; i++) {
        double x = uniform(0, 1);
        assert_near(call(surrogate, ramp, x, 0.5), x + 0.5, 0);
    }
    assert_in_range(phasm_count(surrogate, PHASM_COUNT_AUDITED), 500, 1000);
    phasm_set_mode(surrogate, PHASM_MODE_INFER);
    assert_answered(surrogate, assert_near(call(surrogate, ramp, 0.5, 0.25), 0.75, TOLERANCE));
    phasm_free(surrogate);
}

/* Capturing would learn this, but a sample leaves `twice` as it is. */
static void call_with_derived_value(phasm_surrogate *surrogate, double x, double y) {
    double twice = 2 * x;
    double z = 0;
    PHASM_CALL(surrogate, z = twice - x + y, &x, &y, &z);
    assert_near(z, x + y, 1e-12);
}

TEST(later_calls_show_what_the_samples_missed) {
    phasm_configure("PHASM_CALL_MODE", "explore");
    phasm_configure("PHASM_TRAIN_STEPS", "400");
    phasm_configure("PHASM_SAMPLES", "2000");
    phasm_surrogate *surrogate = bounded();
    for (int i = 0; i < 50; i++) {
        call_with_derived_value(surrogate, uniform(0, 1), uniform(0, 1));
    }
    assert_contains(sandbox_log(), "breaks its promise");
    phasm_set_mode(surrogate, PHASM_MODE_INFER);
    assert_counted(surrogate, PHASM_COUNT_FALLBACKS, call_with_derived_value(surrogate, 0.5, 0.5));
    phasm_free(surrogate);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_model_keeps_its_promise_and_avoids_where_the_original_fails),
        SANDBOXED(exploring_stops_once_the_tolerance_is_met),
        SANDBOXED(later_calls_show_what_the_samples_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
