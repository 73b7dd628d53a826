/* CRC-32, as zlib computes it. */
#ifndef PHASM_STORE_CHECKSUM_H
#define PHASM_STORE_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

uint32_t checksum_crc32(const void *data, size_t size);

#endif
