/* Opening a file while the standard descriptors are closed. */
#include "base/clock.h"
#include "base/descriptors.h"
#include "support/assertions.h"
#include "support/sandbox.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

struct opening {
    const char *path;
    int descriptor;
};

static void *open_to_read(void *argument) {
    struct opening *opening = argument;
    opening->descriptor = descriptor_open(opening->path, O_RDONLY);
    return NULL;
}

/* A named pipe keeps the opening under way until it has a writer, as a slow file system would. */
TEST(a_stream_that_the_program_reopens_meanwhile_stays_open) {
    struct opening opening = {sandbox_path("pipe"), -1};
    assert_int_equal(mkfifo(opening.path, 0600), 0);
    int replacement = open("/dev/null", O_RDONLY);
    assert_true(replacement > STDERR_FILENO);
    close(STDIN_FILENO);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, open_to_read, &opening), 0);
    while (fcntl(STDIN_FILENO, F_GETFD) < 0) {
        clock_sleep(1e-3);
    }
    assert_int_equal(dup2(replacement, STDIN_FILENO), STDIN_FILENO);
    int writer = open(opening.path, O_WRONLY);
    pthread_join(thread, NULL);
    assert_true(opening.descriptor > STDERR_FILENO);
    assert_true(fcntl(STDIN_FILENO, F_GETFD) >= 0);
    close(opening.descriptor);
    close(writer);
    close(replacement);
}

TEST(a_closed_stream_is_closed_afterwards_too) {
    close(STDIN_FILENO);
    int descriptor = descriptor_open("/dev/null", O_RDONLY);
    assert_true(descriptor > STDERR_FILENO);
    assert_true(fcntl(STDIN_FILENO, F_GETFD) < 0);
    assert_int_equal(dup2(descriptor, STDIN_FILENO), STDIN_FILENO);
    close(descriptor);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_closed_stream_is_closed_afterwards_too),
        SANDBOXED(a_stream_that_the_program_reopens_meanwhile_stays_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
