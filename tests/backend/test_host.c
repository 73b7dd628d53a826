/* What the program that loads libtorch can count on. */
#include "samples.h"

#include "base/installation.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    HOST_THREADS = 3
};

/* Trains on one thread and on two, runs a model, and fails once. */
static void use_plugin(phasm_network *network, const struct sample *sample) {
    struct fit_options options = options_for_steps(20);
    for (options.threads = 1; options.threads <= 2; options.threads++) {
        fit_or_fail(network, &sample->rows, &sample->rows, &options);
    }
    struct error error;
    struct backend_model *model = backend_model_new(network, NULL, ON("cpu"), &error);
    float outputs[SAMPLE_OUTPUTS];
    assert_true(
        backend_model_run(model, (float[]){INFINITY, -INFINITY, 0}, 1, outputs, NULL, &error));
    backend_model_free(model);
    assert_null(backend_model_new(network, NULL, ON("cuda:99"), &error));
}

static void *use_plugin_afresh(void *unused) {
    phasm_network *network = sample_network(8, PHASM_SILU);
    struct sample sample = sample_new(50, 1);
    use_plugin(network, &sample);
    sample_free(&sample);
    network_free(network);
    return unused;
}

TEST(nothing_is_written_to_stdout_and_rand_is_left_alone) {
    FILE *file = tmpfile();
    fflush(stdout);
    int saved = dup(STDOUT_FILENO);
    dup2(fileno(file), STDOUT_FILENO);
    srand(5);
    int expected = rand();
    srand(5);
    use_plugin_afresh(NULL);
    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    assert_int_equal(rand(), expected);
    assert_int_equal(lseek(fileno(file), 0, SEEK_END), 0);
    fclose(file);
}

TEST(traps_flags_rounding_denormals_and_errno_are_left_alone) {
    phasm_network *network = sample_network(8, PHASM_SILU);
    struct sample sample = sample_new(50, 1);
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_TOWARDZERO);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    int traps = fegetexcept();
    errno = EDOM;
    use_plugin(network, &sample);
    assert_int_equal(errno, EDOM);
    assert_int_equal(fetestexcept(FE_ALL_EXCEPT), 0);
    assert_int_equal(fegetexcept(), traps);
    assert_int_equal(fegetround(), FE_TOWARDZERO);
    volatile float smallest = FLT_MIN;
    assert_true(smallest / 4 > 0);
    fesetenv(FE_DFL_ENV);
    sample_free(&sample);
    network_free(network);
}

struct thread_count {
    const char *get_name;
    const char *set_name;
    int (*get)(void);
    int expected;
    int found;
};

static struct thread_count counts[] = {
    {.get_name = "omp_get_max_threads", .set_name = "omp_set_num_threads"},
    {.get_name = "openblas_get_num_threads", .set_name = "openblas_set_num_threads"},
    {.get_name = "MKL_Get_Max_Threads", .set_name = "MKL_Set_Num_Threads"},
};
enum {
    LIBRARIES = sizeof counts / sizeof *counts
};

/* On a new thread, since libtorch sets OpenMP's count the first time that it meets each. */
static void *set_counts_and_use_plugin(void *plugin) {
    for (size_t i = 0; i < LIBRARIES; i++) {
        void *symbols[] = {dlsym(plugin, counts[i].get_name), dlsym(plugin, counts[i].set_name)};
        void (*set)(int) = NULL;
        memcpy(&counts[i].get, &symbols[0], sizeof counts[i].get);
        memcpy(&set, &symbols[1], sizeof set);
        if (set) {
            set(HOST_THREADS);
            counts[i].expected = counts[i].get();
        }
    }
    use_plugin_afresh(NULL);
    for (size_t i = 0; i < LIBRARIES; i++) {
        counts[i].found = counts[i].get ? counts[i].get() : 0;
    }
    return NULL;
}

TEST(thread_counts_are_left_alone) {
    load_plugin();
    char *path = installation_path(INSTALLED_PLUGINS, BACKEND_PLUGIN_FILE);
    void *plugin = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    free(path);
    assert_non_null(plugin);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, set_counts_and_use_plugin, plugin), 0);
    pthread_join(thread, NULL);
    assert_int_equal(counts[0].found, HOST_THREADS);
    for (size_t i = 1; i < LIBRARIES; i++) {
        assert_int_equal(counts[i].found, counts[i].expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_written_to_stdout_and_rand_is_left_alone),
        cmocka_unit_test(traps_flags_rounding_denormals_and_errno_are_left_alone),
        cmocka_unit_test(thread_counts_are_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
