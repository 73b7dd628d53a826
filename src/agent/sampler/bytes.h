/* Reads the numbers of DWARF. Past the end it gives zeros. */
#ifndef PHASM_AGENT_SAMPLER_BYTES_H
#define PHASM_AGENT_SAMPLER_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct bytes {
    const uint8_t *at;
    const uint8_t *end;
};

static inline bool bytes_remain(const struct bytes *bytes) {
    return bytes->at && bytes->at < bytes->end;
}

static inline uint64_t bytes_fixed(struct bytes *bytes, unsigned size) {
    uint64_t value = 0;
    for (unsigned i = 0; i < size && bytes_remain(bytes); i++) {
        value |= (uint64_t)*bytes->at++ << 8 * i;
    }
    return value;
}

/* Signed numbers are kept in two's complement, since all that follows wraps around. */
static inline uint64_t sign_extended(uint64_t value, unsigned bits) {
    uint64_t sign = (uint64_t)1 << (bits - 1 < 63 ? bits - 1 : 63);
    return (value ^ sign) - sign;
}

static inline uint64_t bytes_fixed_signed(struct bytes *bytes, unsigned size) {
    return sign_extended(bytes_fixed(bytes, size), 8 * size);
}

static inline uint64_t bytes_leb128(struct bytes *bytes, bool is_signed) {
    uint64_t value = 0;
    unsigned bits = 0;
    for (uint64_t byte = 0x80; (byte & 0x80) && bits < 64; bits += 7) {
        byte = bytes_fixed(bytes, 1);
        value |= (byte & 0x7f) << bits;
    }
    return is_signed ? sign_extended(value, bits) : value;
}

static inline uint64_t bytes_unsigned(struct bytes *bytes) {
    return bytes_leb128(bytes, false);
}

static inline uint64_t bytes_signed(struct bytes *bytes) {
    return bytes_leb128(bytes, true);
}

/* Takes so many off the front. */
static inline struct bytes bytes_take(struct bytes *bytes, uint64_t size) {
    const uint8_t *start = bytes->at;
    bytes->at = size < (uint64_t)(bytes->end - start) ? start + size : bytes->end;
    return (struct bytes){start, bytes->at};
}

/* Takes a length, and then so many. */
static inline struct bytes bytes_block(struct bytes *bytes) {
    return bytes_take(bytes, bytes_unsigned(bytes));
}

#endif
