/* Checksums: one against damage, and one that tells files apart. */
#ifndef PHASM_STORE_CHECKSUM_H
#define PHASM_STORE_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

/* As zlib computes it. */
uint32_t checksum_crc32(const void *data, size_t size);

/* As sha256sum prints it. */
struct sha256 {
    char digits[65];
};
struct sha256 checksum_sha256(const void *data, size_t size);

#endif
