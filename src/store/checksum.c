/* CRC-32 and SHA-256. Their tables take microseconds to make, so no call shares them. */
#include "store/checksum.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define REVERSED_POLYNOMIAL UINT32_C(0xedb88320)

uint32_t checksum_crc32(const void *data, size_t size) {
    uint32_t table[256];
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8; bit++) {
            remainder = remainder >> 1 ^ (remainder & 1 ? REVERSED_POLYNOMIAL : 0);
        }
        table[byte] = remainder;
    }
    const unsigned char *bytes = data;
    uint32_t checksum = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        checksum = checksum >> 8 ^ table[(checksum ^ bytes[i]) & 0xff];
    }
    return ~checksum;
}

/* ---- SHA-256, as FIPS 180-4 defines it ------------------------------------------------------ */

enum {
    BLOCK_BYTES = 64,
    ROUNDS = 64,
    WORDS = 8
};

struct hash {
    uint32_t state[WORDS];
    uint32_t constants[ROUNDS];
};

static uint32_t fraction_bits(double root) {
    return (uint32_t)ldexp(root - floor(root), 32);
}

static bool is_prime(unsigned number) {
    unsigned divisor = 2;
    while (number % divisor != 0) {
        divisor++;
    }
    return divisor == number;
}

/* The standard's tables are the first bits of the roots of the first primes. */
static struct hash start_hash(void) {
    struct hash hash;
    for (unsigned number = 2, count = 0; count < ROUNDS; number++) {
        if (is_prime(number)) {
            if (count < WORDS) {
                hash.state[count] = fraction_bits(sqrt(number));
            }
            hash.constants[count++] = fraction_bits(cbrt(number));
        }
    }
    return hash;
}

static uint32_t rotate(uint32_t word, int bits) {
    return word >> bits | word << (32 - bits);
}

static void add_block(struct hash *hash, const unsigned char *block) {
    uint32_t schedule[ROUNDS];
    memcpy(schedule, block, BLOCK_BYTES);
    for (size_t i = 0; i < 16; i++) {
        schedule[i] = be32toh(schedule[i]);
    }
    for (size_t i = 16; i < ROUNDS; i++) {
        uint32_t far = schedule[i - 15];
        uint32_t near = schedule[i - 2];
        schedule[i] = schedule[i - 16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) +
                      schedule[i - 7] + (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
    }
    uint32_t words[WORDS];
    memcpy(words, hash->state, sizeof words);
    for (size_t i = 0; i < ROUNDS; i++) {
        uint32_t a = words[0];
        uint32_t e = words[4];
        uint32_t first = words[7] + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) +
                         ((e & words[5]) ^ (~e & words[6])) + hash->constants[i] + schedule[i];
        uint32_t second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) +
                          ((a & words[1]) ^ (a & words[2]) ^ (words[1] & words[2]));
        memmove(words + 1, words, sizeof words - sizeof *words);
        words[4] += first;
        words[0] = first + second;
    }
    for (size_t i = 0; i < WORDS; i++) {
        hash->state[i] += words[i];
    }
}

struct sha256 checksum_sha256(const void *data, size_t size) {
    struct hash hash = start_hash();
    const unsigned char *bytes = data;
    size_t rest = size % BLOCK_BYTES;
    for (size_t offset = 0; offset < size - rest; offset += BLOCK_BYTES) {
        add_block(&hash, bytes + offset);
    }
    uint64_t bits = htobe64((uint64_t)size * 8);
    unsigned char tail[2 * BLOCK_BYTES] = {0};
    size_t tail_bytes = rest + sizeof bits < BLOCK_BYTES ? BLOCK_BYTES : sizeof tail;
    memcpy(tail, bytes + size - rest, rest);
    tail[rest] = 0x80;
    memcpy(tail + tail_bytes - sizeof bits, &bits, sizeof bits);
    for (size_t offset = 0; offset < tail_bytes; offset += BLOCK_BYTES) {
        add_block(&hash, tail + offset);
    }
    struct sha256 digest;
    for (size_t i = 0; i < WORDS; i++) {
        snprintf(digest.digits + 8 * i, sizeof digest.digits - 8 * i, "%08" PRIx32, hash.state[i]);
    }
    return digest;
}
