/* Finding and checking the plugin. The tests that fail to load come first, since a process keeps
 * the first plugin that loads. */
#include "backend/backend.h"
#include "support/assertions.h"

#include <errno.h>
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static struct error refusal(const char *path) {
    struct error error = {0};
    assert_null(backend_load(path, &error));
    assert_int_equal(error.result, PHASM_ERROR_BACKEND);
    return error;
}

TEST(a_missing_plugin_is_reported_with_the_places_searched) {
    struct error error = refusal(NULL);
    assert_contains(error.text, "/phasm/" BACKEND_PLUGIN_FILE);
    assert_contains(error.text, "install libtorch");
    error = refusal(STAND_INS "/absent::" STAND_INS);
    assert_contains(error.text, "or in " STAND_INS "/absent");
}

TEST(an_entry_longer_than_any_path_is_passed_over) {
    char path[9000] = {0};
    memset(path, 'a', sizeof path - 1);
    struct error error = refusal(path);
    assert_contains(error.text, "plugin is not at");
}

TEST(a_file_that_is_no_library_is_refused) {
    assert_int_equal(chdir(STAND_INS), 0);
    struct error error = refusal("../CTestTestfile.cmake");
    assert_contains(error.text, "cannot load the plugin ../CTestTestfile.cmake");
}

TEST(a_library_that_is_no_plugin_is_refused) {
    struct error error = refusal(STAND_INS "/unrelated/" BACKEND_PLUGIN_FILE);
    assert_contains(error.text, "is not a phasm plugin");
}

TEST(another_version_is_refused_even_if_a_good_plugin_follows) {
    struct error error = refusal(STAND_INS "/later:" STAND_INS "/rude");
    assert_contains(error.text, "/later/" BACKEND_PLUGIN_FILE " has interface version");
}

TEST(a_table_that_ends_early_is_refused) {
    struct error error = refusal(STAND_INS "/short");
    assert_contains(error.text, "with a table of");
}

static void on_signal(int number) {
    (void)number;
}

static void *load_in_thread(void *result) {
    struct error error;
    *(const phasm_backend **)result = backend_load(STAND_INS "/rude", &error);
    return NULL;
}

TEST(loading_from_two_threads_undoes_what_a_library_does_to_the_host) {
    struct sigaction action = {.sa_handler = on_signal};
    assert_int_equal(sigaction(SIGINT, &action, NULL), 0);
    assert_int_equal(chdir(STAND_INS), 0);
    const phasm_backend *other = NULL;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, load_in_thread, &other), 0);

    struct error error;
    feclearexcept(FE_ALL_EXCEPT);
    errno = EDOM;
    const phasm_backend *backend = backend_load("absent::rude", &error);
    assert_int_equal(errno, EDOM);
    assert_int_equal(fetestexcept(FE_ALL_EXCEPT), 0);
    assert_int_equal(fegetround(), FE_TONEAREST);
    pthread_join(thread, NULL);

    assert_non_null(backend);
    assert_ptr_equal(other, backend);
    assert_string_equal(backend->name, "stand-in");
    assert_string_equal(setlocale(LC_ALL, NULL), "C");
    sigaction(SIGINT, NULL, &action);
    assert_true(action.sa_handler == on_signal);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGINT));
}

TEST(the_first_plugin_serves_every_later_call) {
    struct error error;
    const phasm_backend *first = backend_load(STAND_INS "/rude", &error);
    assert_non_null(first);
    assert_ptr_equal(backend_load(STAND_INS "/later", &error), first);
}

TEST(preparing_the_process_keeps_the_users_thread_count) {
    unsetenv("OPENBLAS_NUM_THREADS");
    backend_prepare_process();
    assert_contains(getenv("OPENBLAS_NUM_THREADS"), "1");
    setenv("OPENBLAS_NUM_THREADS", "2", 1);
    backend_prepare_process();
    assert_contains(getenv("OPENBLAS_NUM_THREADS"), "2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_plugin_is_reported_with_the_places_searched),
        cmocka_unit_test(an_entry_longer_than_any_path_is_passed_over),
        cmocka_unit_test(a_file_that_is_no_library_is_refused),
        cmocka_unit_test(a_library_that_is_no_plugin_is_refused),
        cmocka_unit_test(another_version_is_refused_even_if_a_good_plugin_follows),
        cmocka_unit_test(a_table_that_ends_early_is_refused),
        cmocka_unit_test(loading_from_two_threads_undoes_what_a_library_does_to_the_host),
        cmocka_unit_test(the_first_plugin_serves_every_later_call),
        cmocka_unit_test(preparing_the_process_keeps_the_users_thread_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
