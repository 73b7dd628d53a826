/* What the drivers share. driver FUNCTION|all CALLS [SEED] calls a function, and prints a digest of
 * all that the calls changed. SEED picks the values. Lengths, tags and null pointers do not depend
 * on it. */
#ifndef DRIVING_H
#define DRIVING_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t value_state, form_state, digest;

static uint32_t draw(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

static double real(void) {
    return (draw(&value_state) + 0.5) / (1U << 29) - 2;
}

static int whole(int count) {
    return (int)(draw(&value_state) % (unsigned)count);
}

static int form(int count) {
    return (int)(draw(&form_state) % (unsigned)count);
}

/* ---- Memory that a call may change. Only changes enter the digest, so addresses do not. -------
 */

static struct region {
    unsigned char *bytes;
    size_t size;
    int is_owned;
    unsigned char before[512];
} regions[32];
static size_t region_count;

static void *watch(void *bytes, size_t size, int is_owned) {
    struct region *region = &regions[region_count++];
    *region = (struct region){bytes, size, is_owned, {0}};
    memcpy(region->before, bytes, size);
    return bytes;
}

/* A block of its own for each argument, as a tracer would meet them. */
static void *block(const void *contents, size_t size) {
    return watch(memcpy(malloc(size), contents, size), size, 1);
}

#define NEW(type, ...) ((type *)block(&(type){__VA_ARGS__}, sizeof(type)))

static void mix(const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        digest = (digest ^ ((const unsigned char *)bytes)[i]) * 1099511628211U;
    }
}

static void keep(double result) {
    mix(&result, sizeof result);
}

static void settle(void) {
    for (; region_count > 0; region_count--) {
        struct region *region = &regions[region_count - 1];
        for (size_t i = 0; i < region->size; i++) {
            region->before[i] ^= region->bytes[i];
        }
        mix(region->before, region->size);
        if (region->is_owned) {
            free(region->bytes);
        }
    }
}

/* ---- Arguments ------------------------------------------------------------------------------- */

static double *reals(int count) {
    double values[64];
    for (int i = 0; i < count; i++) {
        values[i] = real();
    }
    return block(values, (size_t)count * sizeof *values);
}

/* ---- Cases: each gives what takes the result, the function, and its arguments ---------------- */

/* `n` is from 1 to 6. */
#define DEFINE(take, function, ...)                                                                \
    static void call_##function(int n) {                                                           \
        (void)n;                                                                                   \
        take(function(__VA_ARGS__));                                                               \
    }

#define LIST(take, function, ...) {#function, call_##function},

struct driven {
    const char *name;
    void (*call)(int n);
};

/* The cases end in one without a name. */
static int drive(const struct driven *cases, void (*prepare)(void), int count, char **words) {
    int status = 2;
    for (size_t i = 0; count > 2 && cases[i].name; i++) {
        if (strcmp(words[1], "all") != 0 && strcmp(words[1], cases[i].name) != 0) {
            continue;
        }
        value_state = count > 3 ? strtoull(words[3], NULL, 10) : 1;
        form_state = 0;
        digest = 14695981039346656037U;
        for (long call = strtol(words[2], NULL, 10); call > 0; call--) {
            if (prepare) {
                prepare();
            }
            cases[i].call(1 + form(6));
            settle();
        }
        printf("%s %016llx\n", cases[i].name, (unsigned long long)digest);
        status = 0;
    }
    if (status != 0) {
        fprintf(stderr, "usage: driver FUNCTION|all CALLS [SEED]\n");
    }
    return status;
}

#endif
