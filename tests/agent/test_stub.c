/* Each stub that this processor can run keeps all of a caller's registers, on each of its paths. */
#include "careless_caller.h"

#include "agent/protocol.h"
#include "support/test.h"

#include <string.h>

enum path {
    STRAIGHT,
    DECLINED,
    ANSWERED,
    WATCHED,
    PATH_COUNT
};

struct trial {
    struct detour detour;
    const struct stub *stub;
    int bits;
    enum path path;
};

static const struct registers *handle(struct detour *detour, struct registers *registers,
                                      struct registers *spare, unsigned char *stack) {
    const struct trial *trial = (const struct trial *)detour;
    assert_int_not_equal(trial->path, STRAIGHT);
    assert_int_equal((uintptr_t)__builtin_frame_address(0) % 16, 0);
    clobber_registers(trial->bits);
    if (trial->path == ANSWERED) {
        registers->bytes[REGISTERS_INTEGERS]++;
        return registers;
    }
    if (trial->path == WATCHED) {
        trial->stub->run(detour, registers, spare, stack);
        clobber_registers(trial->bits);
        return spare;
    }
    return NULL;
}

/* Above their first 16 bytes the vectors are zero, but for one byte at `lone`. */
static struct registers pattern(size_t lone) {
    struct registers registers;
    for (size_t i = 0; i < REGISTERS_BYTES; i++) {
        bool is_upper = i >= REGISTERS_VECTORS && i % VECTOR_BYTES >= 16;
        registers.bytes[i] = is_upper && i != lone ? 0 : (unsigned char)(i % 199 + 1);
    }
    return registers;
}

static void check_stub(const struct stub *stub, int bits) {
    static uint64_t calls[STRIPES][MOST_FUNCTIONS];
    memset(calls, 0, sizeof calls);
    uint64_t made = 0;
    for (enum path path = STRAIGHT; path < PATH_COUNT; path++) {
        uint32_t gate = path != STRAIGHT;
        struct trial trial = {{.gate = &gate, .calls = calls, .handle = handle}, stub, bits, path};
        void (*original)(void) = add_one_to_rdi;
        memcpy(&trial.detour.resume, &original, sizeof original);
        for (size_t lone = REGISTERS_VECTORS; lone < REGISTERS_BYTES; lone++, made++) {
            struct registers expected = pattern(lone);
            struct registers found = expected;
            call_carelessly(stub, &trial.detour, &found, bits);
            expected.bytes[REGISTERS_INTEGERS]++;
            assert_memory_equal(&found, &expected, sizeof found);
        }
    }
    for (size_t stripe = 0; stripe < STRIPES; stripe++) {
        made -= calls[stripe][0];
    }
    assert_int_equal(made, 0);
}

TEST(registers_survive_and_calls_are_counted) {
    check_stub(&stub_sse, 128);
    if (__builtin_cpu_supports("avx")) {
        check_stub(&stub_avx, 256);
    }
    if (__builtin_cpu_supports("avx512f")) {
        check_stub(&stub_avx512f, 512);
    }
    if (__builtin_cpu_supports("avx512bw")) {
        check_stub(&stub_avx512bw, BITS_WITH_WIDE_MASKS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(registers_survive_and_calls_are_counted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
