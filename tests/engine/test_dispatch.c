/* One x86 binary picks a kernel that works on each CPU that QEMU plays. */
#include "networks.h"
#include "remote.h"
#include "support/test.h"

#define SSE4 "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt"

static struct remote remote;

static void run_remotely(const phasm_network *network, const float *inputs, size_t rows,
                         float *outputs) {
    remote_run(&remote, network, NULL, inputs, rows, outputs);
}

static void assert_chooses(const char *cpu, const char *kernel) {
    phasm_network *network = NETWORK(PHASM_SILU, 6, 40, 40, 3);
    remote_start(&remote, QEMU_X86_64, cpu, RUNNER_X86_64);
    assert_same_results(network, run_remotely, run_exactly);
    remote_stop(&remote);
    assert_string_equal(remote.kernel, kernel);
    network_free(network);
}

TEST(the_oldest_cpu_gets_the_portable_kernel) {
    assert_chooses("qemu64", "portable");
}

TEST(a_cpu_without_avx512_gets_avx2) {
    assert_chooses(SSE4 ",+xsave,+avx,+avx2,+fma", "avx2");
}

TEST(avx2_needs_fma_too) {
    assert_chooses(SSE4 ",+xsave,+avx,+avx2", "portable");
}

TEST(avx2_needs_a_system_that_saves_its_registers) {
    assert_chooses(SSE4 ",+avx,+avx2,+fma", "portable");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_oldest_cpu_gets_the_portable_kernel),
        cmocka_unit_test(a_cpu_without_avx512_gets_avx2),
        cmocka_unit_test(avx2_needs_fma_too),
        cmocka_unit_test(avx2_needs_a_system_that_saves_its_registers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
