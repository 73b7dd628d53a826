/* A model's test vectors hold the kernels of batches to account, as they do that of single calls.
 */
#include "engine/engine.h"
#include "support/assertions.h"
#include "support/models.h"
#include "support/sandbox.h"

enum {
    ROWS = 200
};

static size_t spoilt_row = ENGINE_BLOCK_ROWS;

struct block_results real_run(const struct block_engine *engine, size_t rows,
                              void *scratch) __asm__("__real_block_engine_run");
struct block_results spoilt_run(const struct block_engine *engine, size_t rows,
                                void *scratch) __asm__("__wrap_block_engine_run");

struct block_results spoilt_run(const struct block_engine *engine, size_t rows, void *scratch) {
    struct block_results results = real_run(engine, rows, scratch);
    if (spoilt_row < rows) {
        ((float *)results.outputs)[spoilt_row] += 0.25F;
    }
    return results;
}

/* Returns how many rows the model answered. */
static size_t check_batch(void) {
    phasm_builder *b = phasm_builder_new("line");
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_OUT);
    phasm_surrogate *line = phasm_finish(b);
    phasm_layer layer = {1, 1, PHASM_LINEAR, (float[]){3}, (float[]){1}};
    store_test_model(line, &(phasm_network){1, &layer}, 0, 1);
    phasm_set_mode(line, PHASM_MODE_INFER);
    double x[ROWS] = {0};
    double y[ROWS] = {0};
    PHASM_CALL_BATCH(line, i, ROWS, y[i] = 3 * x[i] + 1, &x[i], &y[i]);
    for (size_t i = 0; i < ROWS; i++) {
        assert_near(y[i], 1, 1e-6);
    }
    size_t answered = phasm_count(line, PHASM_COUNT_ANSWERED);
    phasm_free(line);
    return answered;
}

TEST(a_kernel_that_is_wrong_in_any_lane_never_answers) {
    assert_int_equal(check_batch(), ROWS);
    for (spoilt_row = 0; spoilt_row < ENGINE_BLOCK_ROWS; spoilt_row += 19) {
        assert_int_equal(check_batch(), 0);
    }
    assert_contains(sandbox_log(), "gives wrong answers to its own test vectors");
}

int main(void) {
    const struct CMUnitTest tests[] = {SANDBOXED(a_kernel_that_is_wrong_in_any_lane_never_answers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
