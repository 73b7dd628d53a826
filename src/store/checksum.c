/* CRC-32, a byte at a time. The table takes microseconds to make, so no call shares it. */
#include "store/checksum.h"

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
