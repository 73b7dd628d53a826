/* The guard's score, audits, and the modes that only watch. */
#include "runtime/fixture.h"

#include "store/folder.h"
#include "store/shard.h"
#include "store/summary.h"

#include <pthread.h>
#include <unistd.h>

static _Thread_local double hidden_offset; /* read by the original, and not bound */

static double shifted_plane(phasm_surrogate *surrogate, double x, double y) {
    double z = 0;
    PHASM_CALL(surrogate, (original_runs++, z = 3 * x - 2 * y + 1 + hidden_offset), &x, &y, &z);
    return z;
}

static phasm_surrogate *audited(const char *share) {
    phasm_configure("PHASM_AUDIT", share);
    hidden_offset = 0;
    return plane_with_model(plane_builder());
}

/* Its score is (2x)^2 + (x + y - 1)^2. With an iso it has no short cut. */
static phasm_surrogate *guarded(bool with_iso) {
    phasm_builder *b = plane_builder();
    if (with_iso) {
        phasm_as_affine(phasm_find_variable(b, "x"), 1, 0);
    }
    phasm_surrogate *surrogate = phasm_finish(b);
    phasm_layer layer = {2, 1, PHASM_LINEAR, (float[]){3, -2}, (float[]){1}};
    phasm_layer guard = {2, 2, PHASM_LINEAR, (float[]){2, 0, 1, 1}, (float[]){0, -1}};
    store_guarded_test_model(surrogate, &(phasm_network){1, &layer}, &guard, 0, 1);
    phasm_set_mode(surrogate, PHASM_MODE_INFER);
    return surrogate;
}

TEST(a_score_over_one_goes_to_the_original_and_can_be_read) {
    for (int with_iso = 0; with_iso < 2; with_iso++) {
        phasm_surrogate *s = guarded(with_iso);
        assert_true(isinf(phasm_last_score(s)));
        assert_answered(s, plane(s, 0.25, 0.25));
        assert_near(phasm_last_score(s), 0.5, 1e-6);
        assert_answered(s, plane(s, 0.5, 0.5));
        assert_counted(s, PHASM_FALLBACK_UNCERTAIN, assert_near(plane(s, 0.5, 0.6), 1.3, 1e-15));
        assert_near(phasm_last_score(s), 1.01, 1e-6);
        assert_counted(s, PHASM_FALLBACK_RANGE, plane(s, 2, 0));
        assert_true(isinf(phasm_last_score(s)));
        phasm_free(s);
    }
}

TEST(audits_take_their_share_and_are_the_same_on_every_run) {
    enum {
        CALLS = 20000
    };
    static bool chosen[CALLS];
    for (int run = 0; run < 2; run++) {
        phasm_surrogate *s = audited("5%");
        for (int i = 0; i < CALLS; i++) {
            size_t before = original_runs;
            plane(s, (double)(i % 20) / 20, 0.5);
            assert_true(run == 0 || chosen[i] == (original_runs > before));
            chosen[i] = original_runs > before;
        }
        assert_in_range(phasm_count(s, PHASM_COUNT_AUDITED), 900, 1100);
        assert_int_equal(phasm_count(s, PHASM_COUNT_AUDITED) + phasm_count(s, PHASM_COUNT_ANSWERED),
                         CALLS);
        assert_int_equal(phasm_count(s, PHASM_COUNT_OUT_OF_TOLERANCE), 0);
        phasm_free(s);
    }
    assert_int_equal(access(sandbox_path("plane/" FOLDER_CAPTURES), F_OK), -1);
}

TEST(a_hidden_change_switches_the_model_off_with_one_message_however_long_it_was_right) {
    phasm_surrogate *s = audited(NULL);
    for (int i = 0; i < 500000; i++) {
        shifted_plane(s, uniform(0, 1), uniform(0, 1));
    }
    assert_int_equal(phasm_count(s, PHASM_COUNT_FALLBACKS), 0);
    hidden_offset = 0.5;
    size_t wrong = 0;
    for (int i = 0; i < 50000; i++) {
        double x = uniform(0, 1);
        wrong += fabs(shifted_plane(s, x, 0) - (3 * x + 1.5)) > TEST_MODEL_TOLERANCE;
    }
    assert_in_range(wrong, 1, 10000);
    assert_int_equal(phasm_count(s, PHASM_COUNT_OUT_OF_TOLERANCE), 4);
    assert_counted(s, PHASM_FALLBACK_SWITCHED_OFF, shifted_plane(s, 0.5, 0.5));
    assert_int_equal(sandbox_log_count("model 1 breaks its promise: 4 of"), 1);
    assert_contains(sandbox_log(), "the last in \"z\" by 50 times");
    phasm_free(s);
}

static bool survives(double wrong_share) {
    phasm_surrogate *s = audited("1");
    for (int i = 0; i < 100000; i++) {
        hidden_offset = uniform(0, 1) < wrong_share;
        shifted_plane(s, uniform(0, 1), uniform(0, 1));
    }
    bool on = phasm_count(s, PHASM_FALLBACK_SWITCHED_OFF) == 0;
    phasm_free(s);
    return on;
}

TEST(the_promised_share_of_failures_is_borne_and_twice_that_is_not) {
    assert_true(survives(0.01));
    assert_false(survives(0.02));
}

TEST(a_small_mesh_that_is_stepped_for_ever_is_audited_too) {
    phasm_surrogate *s = audited(NULL);
    hidden_offset = 1;
    for (int i = 0; i < 20000; i++) {
        shifted_plane(s, (double)(i % 10) / 10, 0.5);
    }
    assert_int_equal(sandbox_log_count("breaks its promise"), 1);
    phasm_free(s);
}

TEST(a_null_pointer_is_no_evidence_but_one_that_the_original_moves_is) {
    phasm_configure("PHASM_AUDIT", "1");
    phasm_builder *b = phasm_builder_new("plane");
    PHASM_LOCAL_ARRAY(b, double, "x", 2, PHASM_IN);
    PHASM_PRIMITIVE(PHASM_DEREF(PHASM_LOCAL(b, double *, "z")), "z", PHASM_OUT);
    phasm_surrogate *s = plane_with_model(b);
    double x[2] = {0.5, 0.5};
    double *z = NULL;
    for (int i = 0; i < 10; i++) {
        assert_counted(s, PHASM_FALLBACK_NULL, PHASM_CALL(s, (void)0, x, &z));
    }
    phasm_set_mode(s, PHASM_MODE_CAPTURE);
    assert_counted(s, PHASM_COUNT_UNRECORDED, PHASM_CALL(s, (void)0, x, &z));
    assert_string_equal(sandbox_log(), "");
    double buffers[2];
    z = buffers;
    phasm_set_mode(s, PHASM_MODE_INFER);
    assert_counted(s, PHASM_COUNT_OUT_OF_TOLERANCE, PHASM_CALL(s, *++z = 1.5, x, &z));
    assert_contains(sandbox_log(), "moved a pointer");
    phasm_free(s);
}

static void *call_wrongly(void *surrogate) {
    hidden_offset = 1;
    for (int i = 0; i < 5000; i++) {
        shifted_plane(surrogate, uniform(0, 1), uniform(0, 1));
    }
    return NULL;
}

TEST(threads_switch_a_model_off_once) {
    phasm_surrogate *s = audited("10%");
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_create(&threads[i], NULL, call_wrongly, s);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
    }
    assert_int_equal(sandbox_log_count("breaks its promise"), 1);
    assert_int_equal(phasm_count(s, PHASM_COUNT_CALLS), 20000);
    phasm_free(s);
}

TEST(validation_returns_the_original_and_records_both) {
    phasm_surrogate *s = guarded(false);
    phasm_set_mode(s, PHASM_MODE_VALIDATE);
    hidden_offset = 1;
    for (int i = 0; i < 50; i++) {
        assert_true(shifted_plane(s, 0.25, i / 64.0) == 2.75 - i / 32.0);
    }
    assert_counted(s, PHASM_FALLBACK_UNCERTAIN, shifted_plane(s, 1, 0));
    assert_counted(s, PHASM_FALLBACK_RANGE, shifted_plane(s, 2, 0));
    phasm_free(s);
    assert_contains(sandbox_log(), "52 calls, 50 checked against the original (50 out of "
                                   "tolerance; worst error 100 tolerances)");

    size_t count = 0;
    struct __attribute__((packed)) {
        struct plane_row call;
        double answer;
        struct shard_verdict verdict;
    } *rows = validated_rows("plane", sizeof *rows, &count);
    assert_int_equal(count, 52);
    assert_true(rows[0].call.z == 2.75 && rows[0].answer == 1.75 && rows[0].verdict.fallback == 0);
    assert_true(rows[50].answer == 4 && rows[50].verdict.score == 4);
    assert_int_equal(rows[51].verdict.fallback, PHASM_FALLBACK_RANGE);
    free(rows);
}

TEST(a_summary_keeps_ranges_and_timings_and_no_rows) {
    phasm_configure("PHASM_CALL_MODE", "DumpInputSummary");
    for (int run = 0; run < 2; run++) {
        phasm_surrogate *s = phasm_finish(plane_builder());
        for (int i = 0; i < 5; i++) {
            double x = run + i, y = i == 2 ? (double)NAN : 1, z = 0;
            PHASM_CALL(s, (usleep(1000), z = -x), &x, &y, &z);
        }
        assert_int_equal(phasm_count(s, PHASM_COUNT_OBSERVED), 5);
        phasm_free(s);
    }
    assert_contains(
        sandbox_log(),
        "plane: in \"y\" from 1 to 1, and not always finite\nplane: out \"z\" from -5 to -1\n");
    struct error error;
    struct summary summary;
    struct binding *binding = folder_binding(sandbox_path("plane"), &error);
    assert_true(summary_read_all(sandbox_path("plane"), binding, &summary, &error));
    assert_true(summary.calls == 10 && summary.timed_calls == 8 && summary.fastest >= 1e-3);
    assert_true(summary.ranges[0].low == 0 && summary.ranges[0].high == 5 &&
                summary.ranges[2].not_finite == 2);
    assert_int_equal(access(sandbox_path("plane/" FOLDER_CAPTURES), F_OK), -1);
    free(summary.ranges);
    binding_free(binding);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_score_over_one_goes_to_the_original_and_can_be_read),
        SANDBOXED(audits_take_their_share_and_are_the_same_on_every_run),
        SANDBOXED(
            a_hidden_change_switches_the_model_off_with_one_message_however_long_it_was_right),
        SANDBOXED(the_promised_share_of_failures_is_borne_and_twice_that_is_not),
        SANDBOXED(a_small_mesh_that_is_stepped_for_ever_is_audited_too),
        SANDBOXED(a_null_pointer_is_no_evidence_but_one_that_the_original_moves_is),
        SANDBOXED(threads_switch_a_model_off_once),
        SANDBOXED(validation_returns_the_original_and_records_both),
        SANDBOXED(a_summary_keeps_ranges_and_timings_and_no_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
