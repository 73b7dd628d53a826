/* The ways to reach each kernel from a test. */
#include "kernels.h"

#include "engine/packing.h"
#include "fenced.h"
#include "networks.h"
#include "remote.h"

/* The library's own source files, compiled under these names against emulated/immintrin.h. The
 * paired kernel does all that the other does, in the layers that it does not pair. */
extern const struct kernel emulated_avx512_paired, emulated_avx2;

static const struct subject {
    const char *title;
    const char *native;
    const struct kernel *emulated;
} subjects[] = {
    {"avx512", "avx512", NULL},
    {"avx2", "avx2", NULL},
    {"portable", "portable", NULL},
    {"avx512 through SIMDe", NULL, &emulated_avx512_paired},
    {"avx2 through SIMDe", NULL, &emulated_avx2},
    {"neon under QEMU", NULL, NULL},
};

static const struct subject *subject;
static bool in_blocks;
static struct remote arm;

static bool is_remote(void) {
    return !subject->native && !subject->emulated;
}

void kernel_run_guarded(const phasm_network *network, const phasm_layer *guard, const float *inputs,
                        size_t rows, float *results) {
    if (is_remote()) {
        remote_run(&arm, network, guard, inputs, rows, results);
        assert_string_equal(arm.kernel, "neon");
        return;
    }
    struct error error;
    const struct kernel *kernel =
        subject->native ? engine_find_kernel(subject->native, &error) : subject->emulated;
    fenced_runner *run = in_blocks ? run_fenced_blocks : run_fenced_rows;
    assert_true(run(kernel, network, guard, inputs, rows, results));
}

void kernel_run(const phasm_network *network, const float *inputs, size_t rows, float *outputs) {
    kernel_run_guarded(network, NULL, inputs, rows, outputs);
}

static int start(__attribute__((unused)) void **state) {
    if (is_remote()) {
        remote_start(&arm, QEMU_AARCH64, "cortex-a53", RUNNER_AARCH64);
    }
    return 0;
}

static int stop(__attribute__((unused)) void **state) {
    if (is_remote()) {
        remote_stop(&arm);
    }
    return 0;
}

static int test_subjects(const struct CMUnitTest *tests, size_t count, bool blocks) {
    in_blocks = arm.in_blocks = blocks;
    int failures = 0;
    for (subject = subjects; subject < subjects + COUNT(subjects); subject++) {
        if (!subject->native || cpu_has_kernel(subject->native)) {
            print_message("Kernel: %s%s\n", subject->title, blocks ? ", in blocks" : "");
            failures += _cmocka_run_group_tests(subject->title, tests, count, start, stop);
        }
    }
    return failures;
}

int test_every_block_kernel(const struct CMUnitTest *tests, size_t count) {
    return test_subjects(tests, count, true);
}

int test_every_kernel(const struct CMUnitTest *tests, size_t count) {
    return test_subjects(tests, count, false) + test_every_block_kernel(tests, count);
}
