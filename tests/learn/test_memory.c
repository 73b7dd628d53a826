/* Training on more rows than fit stays within its memory limit, as the kernel counts it. */
#include "backend/backend.h"
#include "base/random.h"
#include "learn/train.h"
#include "store/fixture.h"

#include <sys/resource.h>

enum {
    LIMIT_BYTES = 16 << 20,
    SHARD_ROWS = 4000,
    TIMES_THE_LIMIT = 4
};

static size_t peak_bytes(void) {
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return (size_t)usage.ru_maxrss * 1024;
}

/* Along a curve, so that training makes decoys too. */
static void capture(const struct binding *plane, size_t shards, uint64_t seed) {
    static struct plane_row rows[SHARD_ROWS];
    for (size_t shard = 0; shard < shards; shard++) {
        for (size_t i = 0; i < SHARD_ROWS; i++) {
            double x = random_uniform(&seed, -1, 1);
            rows[i] = (struct plane_row){x, x * x, sin(x), 0};
        }
        capture_rows(plane, rows, SHARD_ROWS);
    }
}

static void train(void) {
    struct train_options options = train_default_options();
    options.fit.steps = 200;
    options.tolerance = 0.2;
    options.memory_limit = LIMIT_BYTES;
    struct trained trained;
    struct error error;
    check_done(train_folder(sandbox_folder(), &options, &trained, &error), &error);
    free(trained.report);
}

TEST(the_peak_is_within_the_limit_of_what_libtorch_takes_for_a_few_rows) {
    struct binding *plane = plane_binding(0);
    capture(plane, 1, 1);
    train();
    size_t before = peak_bytes();
    capture(plane, TIMES_THE_LIMIT * (LIMIT_BYTES / plane->row_bytes) / SHARD_ROWS, 2);
    train();
    print_message("the peak grew by %.1f MiB\n", (double)(peak_bytes() - before) / (1 << 20));
    assert_in_range(peak_bytes() - before, LIMIT_BYTES / 8, LIMIT_BYTES);
    binding_free(plane);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_peak_is_within_the_limit_of_what_libtorch_takes_for_a_few_rows)};
    backend_prepare_process();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
