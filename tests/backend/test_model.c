/* Running dense networks through the plugin. */
#include "samples.h"

#include <pthread.h>

TEST(every_activation_follows_its_formula) {
    for (int activation = 0; activation < ACTIVATION_COUNT; activation++) {
        phasm_network *network = sample_network(19, (phasm_activation)activation);
        assert_runs_as_the_formula(network, "cpu", 1);
        assert_runs_as_the_formula(network, NULL, 100);
        network_free(network);
    }
}

TEST(a_long_batch_is_run_in_pieces) {
    phasm_network *network = sample_network(4, PHASM_TANH);
    assert_runs_as_the_formula(network, "cpu", 2 * 4096 + 1);
    network_free(network);
}

TEST(the_guard_scores_each_row_as_the_native_engine_does) {
    assert_scores_as_the_engine("cpu", 5);
    assert_scores_as_the_engine("cpu", 4 * 4096 + 1);
}

enum {
    THREADS = 3,
    ROWS = 200
};

struct job {
    const struct backend_model *model;
    struct sample sample;
    bool failed;
};

static void *run_row_by_row(void *argument) {
    struct job *job = argument;
    struct error error;
    job->failed = !backend_model_run(job->model, NULL, 0, NULL, NULL, &error);
    for (size_t row = 0; row < ROWS; row++) {
        job->failed |= !backend_model_run(job->model, job->sample.inputs + row * SAMPLE_INPUTS, 1,
                                          job->sample.targets + row * SAMPLE_OUTPUTS, NULL, &error);
    }
    return NULL;
}

TEST(threads_share_a_model_that_outlives_its_network) {
    phasm_network *network = sample_network(8, PHASM_SILU);
    phasm_network *lent = network_copy(network);
    struct error error;
    struct backend_model *model = backend_model_new(lent, NULL, ON("cpu"), &error);
    assert_non_null(model);
    lent->layers[0].weights[0] = lent->layers[0].biases[0] = NAN;
    network_free(lent);

    struct job jobs[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        jobs[i] = (struct job){model, sample_new(ROWS, i), false};
        assert_int_equal(pthread_create(&threads[i], NULL, run_row_by_row, &jobs[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_false(jobs[i].failed);
        assert_near(sqrt(reference_loss(network, &jobs[i].sample.rows)), 0, 2e-6);
        sample_free(&jobs[i].sample);
    }
    backend_model_free(model);
    network_free(network);
}

static void assert_refused(const phasm_network *network, const char *device, const char *phrase) {
    struct error error;
    assert_null(backend_model_new(network, NULL, ON(device), &error));
    assert_int_equal(error.result, PHASM_ERROR_BACKEND);
    assert_contains(error.text, phrase);
}

TEST(a_device_that_is_not_there_is_never_replaced_by_the_cpu) {
    phasm_network *network = sample_network(4, PHASM_SILU);
    assert_refused(network, "cuda:256", "no GPU for device \"cuda:256\"");
    const char *const names[] = {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        assert_refused(network, names[i], "is not a device; use cpu, cuda or cuda:N");
    }
    network_free(network);
}

TEST(a_malformed_network_is_refused) {
    phasm_network *network = sample_network(4, PHASM_SILU);
    network->layers[2].inputs = 3;
    assert_refused(network, "cpu", "layer 2 of the network does not take");
    network->layers[1].activation = (phasm_activation)ACTIVATION_COUNT;
    assert_refused(network, "cpu", "layer 1 of the network has an unknown activation");
    network->layers[0].inputs = 0;
    assert_refused(network, "cpu", "layer 0 of the network has no inputs");
    assert_refused(&(phasm_network){0}, "cpu", "no layers");
    network_free(network);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_activation_follows_its_formula),
        cmocka_unit_test(a_long_batch_is_run_in_pieces),
        cmocka_unit_test(the_guard_scores_each_row_as_the_native_engine_does),
        cmocka_unit_test(threads_share_a_model_that_outlives_its_network),
        cmocka_unit_test(a_device_that_is_not_there_is_never_replaced_by_the_cpu),
        cmocka_unit_test(a_malformed_network_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
