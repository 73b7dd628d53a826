/* The records of a zip archive, with the 64-bit extensions that PyTorch writes. */
#include "store/zip.h"

#include "store/checksum.h"

#include <stdlib.h>
#include <string.h>

#define END_MAGIC "PK\5\6"
#define LOCATOR_MAGIC "PK\6\7"
#define END_64_MAGIC "PK\6\6"
#define ENTRY_MAGIC "PK\1\2"
#define CURE "; copy or save it again"

/* The sizes of the records' fixed parts, and where their fields lie. */
enum {
    MAGIC_BYTES = 4,
    END_BYTES = 22,
    END_COUNT = 10,
    END_DIRECTORY = 16,
    END_COMMENT_LENGTH = 20,
    LOCATOR_BYTES = 20,
    LOCATOR_END = 8,
    END_64_BYTES = 56,
    END_64_COUNT = 32,
    END_64_DIRECTORY = 48,
    ENTRY_BYTES = 46,
    ENTRY_METHOD = 10,
    ENTRY_CHECKSUM = 16,
    ENTRY_PACKED_SIZE = 20,
    ENTRY_SIZE = 24,
    ENTRY_LENGTHS = 28, /* of the name, the extra fields and the comment */
    ENTRY_HEADER = 42,
    HEADER_BYTES = 30,
    HEADER_LENGTHS = 26, /* of the name and the extra fields */
    EXTRA_BYTES = 4,
    EXTRA_64 = 1,
};

static uint64_t number(const char *bytes, size_t count) {
    uint64_t value = 0;
    while (count-- > 0) {
        value = value << 8 | (unsigned char)bytes[count];
    }
    return value;
}

static bool holds(struct span file, uint64_t offset, uint64_t length) {
    return offset <= file.length && length <= file.length - offset;
}

/* Null unless such a record lies there, whole. */
static const char *record(struct span file, uint64_t offset, size_t length, const char *magic) {
    bool found = holds(file, offset, length) && !memcmp(file.start + offset, magic, MAGIC_BYTES);
    return found ? file.start + offset : NULL;
}

static bool find_directory(struct span file, uint64_t *offset, uint64_t *count) {
    for (size_t comment = 0; comment <= UINT16_MAX && END_BYTES + comment <= file.length;
         comment++) {
        size_t place = file.length - END_BYTES - comment;
        const char *end = record(file, place, END_BYTES, END_MAGIC);
        if (end && number(end + END_COMMENT_LENGTH, 2) <= comment) {
            const char *locator = record(file, place - LOCATOR_BYTES, LOCATOR_BYTES, LOCATOR_MAGIC);
            const char *end_64 =
                locator ? record(file, number(locator + LOCATOR_END, 8), END_64_BYTES, END_64_MAGIC)
                        : NULL;
            *offset =
                end_64 ? number(end_64 + END_64_DIRECTORY, 8) : number(end + END_DIRECTORY, 4);
            *count = end_64 ? number(end_64 + END_64_COUNT, 8) : number(end + END_COUNT, 2);
            return true;
        }
    }
    return false;
}

/* A 32-bit field that is all ones has its value among the extra fields. */
static void widen(struct span extra, uint64_t *const fields[3]) {
    for (size_t at = 0; holds(extra, at, EXTRA_BYTES);) {
        bool wide = number(extra.start + at, 2) == EXTRA_64;
        size_t next = at + EXTRA_BYTES + number(extra.start + at + 2, 2);
        at += EXTRA_BYTES;
        for (size_t i = 0; wide && i < 3; i++) {
            if (*fields[i] == UINT32_MAX && holds(extra, at, 8)) {
                *fields[i] = number(extra.start + at, 8);
                at += 8;
            }
        }
        at = next;
    }
}

static bool read_entry(struct span file, uint64_t *offset, struct zip_entry *entry) {
    const char *fixed = record(file, *offset, ENTRY_BYTES, ENTRY_MAGIC);
    if (!fixed) {
        return false;
    }
    struct span name = {fixed + ENTRY_BYTES, number(fixed + ENTRY_LENGTHS, 2)};
    size_t extra_length = number(fixed + ENTRY_LENGTHS + 2, 2);
    *offset += ENTRY_BYTES + name.length + extra_length + number(fixed + ENTRY_LENGTHS + 4, 2);
    if (*offset > file.length) {
        return false;
    }
    uint64_t size = number(fixed + ENTRY_SIZE, 4);
    uint64_t packed = number(fixed + ENTRY_PACKED_SIZE, 4);
    uint64_t start = number(fixed + ENTRY_HEADER, 4);
    widen((struct span){name.start + name.length, extra_length},
          (uint64_t *[]){&size, &packed, &start});
    const char *header = record(file, start, HEADER_BYTES, ZIP_MAGIC);
    if (!header) {
        return false;
    }
    start += HEADER_BYTES + number(header + HEADER_LENGTHS, 2);
    start += number(header + HEADER_LENGTHS + 2, 2);
    if (!holds(file, start, packed)) {
        return false;
    }
    const char *slash = memchr(name.start, '/', name.length);
    size_t folder = slash ? (size_t)(slash - name.start) + 1 : 0;
    *entry = (struct zip_entry){
        .name = {name.start + folder, name.length - folder},
        .data = {file.start + start, packed},
        .compressed = number(fixed + ENTRY_METHOD, 2) != 0,
        .checksum = (uint32_t)number(fixed + ENTRY_CHECKSUM, 4),
    };
    return entry->compressed || size == packed;
}

bool zip_read(const char *bytes, size_t size, struct zip *zip, struct error *error) {
    struct span file = {bytes, size};
    *zip = (struct zip){0};
    uint64_t offset = 0;
    uint64_t count = 0;
    if (!find_directory(file, &offset, &count)) {
        return FAIL(
            error, PHASM_ERROR_FORMAT,
            "is a truncated zip archive: it ends after %zu bytes, before its directory" CURE, size);
    }
    bool sound = count <= size / ENTRY_BYTES;
    if (sound && !(zip->entries = calloc(count + 1, sizeof *zip->entries))) {
        return FAIL_MEMORY(error);
    }
    /* Entries that share their bytes would have them verified again and again. */
    for (size_t total = 0; sound && zip->count < count; zip->count++) {
        sound = read_entry(file, &offset, &zip->entries[zip->count]);
        total += zip->entries[zip->count].data.length;
        sound = sound && total <= size;
    }
    return sound || FAIL(error, PHASM_ERROR_FORMAT,
                         "is a damaged zip archive: its directory does not fit its contents" CURE);
}

bool zip_verify(const struct zip *zip, struct error *error) {
    for (const struct zip_entry *entry = zip->entries; entry < zip->entries + zip->count; entry++) {
        /* PyTorch can be told to write 0 instead of computing a checksum. */
        if (!entry->compressed && entry->checksum != 0 &&
            entry->checksum != checksum_crc32(entry->data.start, entry->data.length)) {
            return FAIL(error, PHASM_ERROR_FORMAT,
                        "is a damaged zip archive: entry %zu of %zu fails its checksum" CURE,
                        (size_t)(entry - zip->entries) + 1, zip->count);
        }
    }
    return true;
}

bool zip_matches(const struct zip_entry *entry, const char *pattern) {
    struct span name = entry->name;
    size_t head = strcspn(pattern, "*");
    size_t tail = pattern[head] ? strlen(pattern + head + 1) : 0;
    return (pattern[head] ? name.length >= head + tail : name.length == head) &&
           !memcmp(name.start, pattern, head) &&
           !memcmp(name.start + name.length - tail, pattern + head + 1, tail);
}

const struct zip_entry *zip_find(const struct zip *zip, const char *pattern) {
    for (size_t i = 0; i < zip->count; i++) {
        if (zip_matches(&zip->entries[i], pattern)) {
            return &zip->entries[i];
        }
    }
    return NULL;
}
