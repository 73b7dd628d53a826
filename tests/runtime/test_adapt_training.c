/* A program in adapt mode learns as it runs, and survives whatever happens to its trainer. */
#include "runtime/adapting.h"
#include "store/ledger.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define TOLERANCE 0.02

enum {
    STEP_CALLS = 500,
    TEST_CALLS = 5000
};

static double wave_original(double x, double y) {
    return sin(2 * x) * (1 + y);
}

static phasm_surrogate *wave_adapting(void) {
    phasm_configure("PHASM_TRAIN_STEPS", "1200");
    phasm_configure("PHASM_ADAPT_NICE", "0"); /* or a busy machine might never get to it */
    phasm_configure("PHASM_AUDIT", "0.2%");
    phasm_builder *b = phasm_builder_new("wave");
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN);
    phasm_tolerance(PHASM_LOCAL_PRIMITIVE(b, double, "z", PHASM_OUT), TOLERANCE, 0);
    return adapting(phasm_finish(b));
}

struct tally {
    int answered;
    int wrong;
};

/* The region is a unit square that starts at x = `left`. */
static struct tally visit(phasm_surrogate *surrogate, double left, int calls) {
    struct tally tally = {calls, 0};
    for (int i = 0; i < calls; i++) {
        double x = uniform(left, left + 1);
        double y = uniform(0, 1);
        double z = 0;
        PHASM_CALL(surrogate, (tally.answered--, z = wave_original(x, y)), &x, &y, &z);
        tally.wrong += fabs(z - wave_original(x, y)) > TOLERANCE;
    }
    nap();
    return tally;
}

static void stay_until_learned(phasm_surrogate *surrogate, double left) {
    struct tally tally;
    do {
        tally = visit(surrogate, left, STEP_CALLS);
    } while (tally.answered < 0.95 * STEP_CALLS || tally.wrong > 0.05 * STEP_CALLS);
}

static void assert_knows(phasm_surrogate *surrogate, double left) {
    struct tally tally = visit(surrogate, left, TEST_CALLS);
    assert_in_range(tally.answered, 0.9 * TEST_CALLS, TEST_CALLS);
    assert_in_range(tally.wrong, 0, 0.01 * tally.answered);
}

TEST(a_program_learns_a_new_region_and_keeps_the_old) {
    phasm_surrogate *surrogate = wave_adapting();
    stay_until_learned(surrogate, 0);
    assert_knows(surrogate, 0);
    assert_int_equal(visit(surrogate, 2, STEP_CALLS).answered, 0);
    stay_until_learned(surrogate, 2);
    phasm_set_mode(surrogate, PHASM_MODE_INFER);
    assert_knows(surrogate, 2);
    assert_knows(surrogate, 0);
    phasm_free(surrogate);
    assert_int_equal(sandbox_log_count("starting afresh"), 0);
}

TEST(a_model_that_audits_switch_off_is_replaced) {
    phasm_surrogate *surrogate = wave_adapting();
    phasm_layer wrong = {2, 1, PHASM_LINEAR, (float[]){0, 0}, (float[]){5}};
    store_test_model(surrogate, &(phasm_network){1, &wrong}, 0, 1);
    phasm_configure("PHASM_TRAIN_STEPS", "4000"); /* enough to look for a larger network */
    stay_until_learned(surrogate, 0);
    assert_knows(surrogate, 0);
    phasm_free(surrogate);
    assert_contains(sandbox_log(), "model 1 breaks its promise");
}

/* Returns how many of its own trainers got anywhere, or 9 if it never swapped. */
static int run_job(int index) {
    for (int i = 0; i < index * TEST_CALLS * 100; i++) {
        (void)uniform(0, 1); /* so that the jobs make different calls */
    }
    phasm_surrogate *surrogate = wave_adapting();
    while (visit(surrogate, 0, STEP_CALLS).answered == 0) {
    }
    while (lock_holder(sandbox_path("wave/adapt.lock"))) {
        nap();
    }
    phasm_free(surrogate);
    return sandbox_log_count("model 1 answers from here on") == 1
               ? (int)(sandbox_log_count("trained model") + sandbox_log_count("no better"))
               : 9;
}

TEST(jobs_that_share_a_folder_train_once) {
    for (int i = 0; i < 2; i++) {
        if (fork() == 0) {
            _exit(run_job(i));
        }
    }
    int trainings = 0;
    for (int i = 0; i < 2; i++) {
        int status = -1;
        assert_true(wait(&status) > 0 && WIFEXITED(status));
        trainings += WEXITSTATUS(status);
    }
    assert_int_equal(trainings, 1);
}

static pid_t trainer(void) {
    return lock_holder(sandbox_path("wave/adapt.lock"));
}

/* Which would go on for ever. */
static pid_t await_endless_trainer(phasm_surrogate *surrogate) {
    phasm_configure("PHASM_TRAIN_STEPS", "1000000000");
    pid_t process = 0;
    while (!(process = trainer())) {
        assert_int_equal(visit(surrogate, 0, STEP_CALLS).wrong, 0);
    }
    return process;
}

TEST(a_killed_trainer_is_reported_and_replaced) {
    phasm_surrogate *surrogate = wave_adapting();
    pid_t first = await_endless_trainer(surrogate);
    phasm_configure("PHASM_TRAIN_STEPS", "1200");
    assert_int_equal(kill(first, SIGKILL), 0);
    stay_until_learned(surrogate, 0);
    phasm_free(surrogate);
    assert_int_equal(sandbox_log_count("the trainer died"), 1);
}

static void await_no_trainer(void) {
    while (trainer()) {
        nap();
    }
}

TEST(freeing_stops_the_trainer_which_has_low_priority) {
    phasm_surrogate *surrogate = wave_adapting();
    phasm_configure("PHASM_ADAPT_NICE", "1");
    pid_t process = await_endless_trainer(surrogate);
    assert_int_equal(getpriority(PRIO_PROCESS, (id_t)process),
                     (int)fmin(19, getpriority(PRIO_PROCESS, 0) + 1));
    phasm_free(surrogate);
    await_no_trainer();
    assert_contains(sandbox_log(), "its rows are kept");
}

static int exit_while_training(void) {
    phasm_surrogate *surrogate = wave_adapting();
    phasm_configure("PHASM_TRAIN_STEPS", "1000000000");
    while (!lock_holder("wave/adapt.lock")) {
        visit(surrogate, 0, STEP_CALLS);
    }
    return 7;
}

TEST(exiting_stops_the_trainer_and_says_so) {
    struct outcome outcome = scenario_run("", "exit_while_training");
    await_no_trainer();
    assert_int_equal(outcome.status, 7);
    assert_string_equal(outcome.out, "");
    assert_contains(outcome.err, "its rows are kept");
}

/* The host's own forked child lives on until the pipe closes, and must not keep the trainer alive.
 */
TEST(a_trainer_ends_with_a_host_that_is_killed) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t host = fork();
    if (host == 0) {
        close(ends[1]);
        await_endless_trainer(wave_adapting());
        char byte;
        if (fork() == 0) {
            _exit((int)read(ends[0], &byte, 1));
        }
        raise(SIGKILL);
    }
    int status = 0;
    assert_int_equal(waitpid(host, &status, 0), host);
    assert_int_equal(status, SIGKILL);
    await_no_trainer();
    close(ends[0]);
    close(ends[1]);
    assert_int_equal(ledger_read(sandbox_path("wave")).rounds, 0);
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {SCENARIO(exit_while_training)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_program_learns_a_new_region_and_keeps_the_old),
        SANDBOXED(a_model_that_audits_switch_off_is_replaced),
        SANDBOXED(jobs_that_share_a_folder_train_once),
        SANDBOXED(a_killed_trainer_is_reported_and_replaced),
        SANDBOXED(freeing_stops_the_trainer_which_has_low_priority),
        SANDBOXED(exiting_stops_the_trainer_and_says_so),
        SANDBOXED(a_trainer_ends_with_a_host_that_is_killed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
