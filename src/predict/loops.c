/* Multiply-adds in registers and reads in order, for each width of vectors. The compiler fuses a
 * product with its sum wherever the instruction set can. */
#include "predict/loops.h"

#include <stdint.h>

enum {
    STEPS = 1000,
    READ_BYTES = 256 << 10, /* at least, going round a smaller buffer */
};

#define UNROLLED _Pragma("GCC unroll 24")
#define VECTOR(type, bytes) type __attribute__((vector_size(bytes)))

/* `count` sums hide the latency of every unit, and still fit the registers. They start from and end
 * in volatile memory, so that the compiler can neither merge nor drop one. */
#define DEFINE_ARITHMETIC(name, attributes, type, bytes, count)                                    \
    attributes static double name(const char *data, size_t size) {                                 \
        (void)data;                                                                                \
        (void)size;                                                                                \
        volatile VECTOR(type, bytes) unknown = {0};                                                \
        VECTOR(type, bytes) sums[count];                                                           \
        VECTOR(type, bytes) factor = unknown + (type)0.5;                                          \
        UNROLLED for (int i = 0; i < (count); i++) {                                               \
            sums[i] = unknown;                                                                     \
        }                                                                                          \
        for (int step = 0; step < STEPS; step++) {                                                 \
            UNROLLED for (int i = 0; i < (count); i++) {                                           \
                sums[i] = sums[i] * factor + factor;                                               \
            }                                                                                      \
        }                                                                                          \
        UNROLLED for (int i = 0; i < (count); i++) {                                               \
            unknown = sums[i];                                                                     \
        }                                                                                          \
        return 2.0 * STEPS * (count) * (bytes) / sizeof(type);                                     \
    }

#define DEFINE_READ(name, attributes, bytes)                                                       \
    attributes static double name(const char *data, size_t size) {                                 \
        typedef VECTOR(uint64_t, bytes) words;                                                     \
        size_t done = 0;                                                                           \
        for (; done < READ_BYTES; done += size) {                                                  \
            for (const char *next = data; next < data + size; next += LOOP_STRIDE / 4) {           \
                UNROLLED for (size_t i = 0; i < LOOP_STRIDE / 4 / (bytes); i++) {                  \
                    (void)((const volatile words *)(const void *)next)[i];                         \
                }                                                                                  \
            }                                                                                      \
        }                                                                                          \
        return (double)done;                                                                       \
    }

#define DEFINE_SET(name, attributes, bytes, count)                                                 \
    DEFINE_ARITHMETIC(name##_floats, attributes, float, bytes, count)                              \
    DEFINE_ARITHMETIC(name##_doubles, attributes, double, bytes, count)                            \
    DEFINE_READ(name##_read, attributes, bytes)                                                    \
    static const struct loop_set name = {name##_floats, name##_doubles, name##_read};

#if defined(__x86_64__)
DEFINE_SET(avx512, __attribute__((target("avx512f"))), 64, 24)
DEFINE_SET(avx2, __attribute__((target("avx2,fma"))), 32, 12)
DEFINE_SET(baseline, , 16, 12)
#else
DEFINE_SET(baseline, , 16, 24)
#endif

size_t loops_available(struct loop_set sets[MOST_LOOP_SETS]) {
    size_t count = 0;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f")) {
        sets[count++] = avx512;
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        sets[count++] = avx2;
    }
#endif
    if (count == 0) {
        sets[count++] = baseline;
    }
    return count;
}

/* A chain of additions, each of which takes one cycle on any processor. */
double loop_cycles(const char *data, size_t bytes) {
    enum {
        CHAIN = 24
    };
    (void)data;
    size_t sum = 0;
    for (int step = 0; step < STEPS; step++) {
        UNROLLED for (int i = 0; i < CHAIN; i++) {
            sum += bytes;
            __asm__ volatile("" : "+r"(sum), "+r"(bytes));
        }
    }
    return STEPS * CHAIN;
}
