/* Makes and reads the names of shards, and lists their fields. */
#include "store/shard_format.h"

#include "base/text.h"
#include "store/folder.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define ANSWER_PREFIX RESERVED_PREFIX "model."

enum {
    HOST_BYTES = 32,
    TIME_DIGITS = 16 /* of microseconds, until the year 2286 */
};

struct fingerprint_text fingerprint_text(uint64_t fingerprint) {
    struct fingerprint_text text;
    snprintf(text.digits, sizeof text.digits, "%016" PRIx64, fingerprint);
    return text;
}

static bool is_letter_or_digit(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

struct shard_name shard_name_new(uint64_t fingerprint, bool expendable) {
    static atomic_uint serial;
    struct utsname system = {0};
    uname(&system);
    char host[HOST_BYTES + 1] = "_";
    for (size_t i = 0; i < HOST_BYTES && system.nodename[i] && system.nodename[i] != '.'; i++) {
        host[i] = (char)(is_letter_or_digit(system.nodename[i]) ? system.nodename[i] : '_');
    }
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct shard_name name;
    snprintf(name.text, sizeof name.text, "%s-%s-%ld-%0*" PRIu64 "-%u%s",
             fingerprint_text(fingerprint).digits, host, (long)getpid(), TIME_DIGITS,
             (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000,
             atomic_fetch_add(&serial, 1), expendable ? SHARD_EXPENDABLE_ENDING : SHARD_ENDING);
    return name;
}

bool shard_name_fingerprint(const char *name, uint64_t *fingerprint) {
    if (strspn(name, "0123456789abcdef") != FINGERPRINT_DIGITS ||
        !name_ends_with(name, SHARD_ENDING)) {
        return false;
    }
    char digits[FINGERPRINT_DIGITS + 1] = {0};
    memcpy(digits, name, FINGERPRINT_DIGITS);
    *fingerprint = strtoull(digits, NULL, 16);
    return true;
}

bool shard_name_time(const char *name, uint64_t *time) {
    const char *part = name;
    for (int dashes = 0; part && dashes < 3; dashes++) {
        part = strchr(part, '-');
        part = part ? part + 1 : NULL;
    }
    if (!part || strspn(part, "0123456789") != TIME_DIGITS) {
        return false;
    }
    *time = strtoull(part, NULL, 10);
    return true;
}

static void set_type(struct npy_field *field, phasm_type type) {
    const char *kind = type == PHASM_BOOL      ? "b"
                       : type <= PHASM_INT64   ? "i"
                       : type_is_integer(type) ? "u"
                       : type_parts(type) == 1 ? "f"
                                               : "c";
    unsigned char size = (unsigned char)type_size(type);
    const char *order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "<" : ">";
    snprintf(field->type, sizeof field->type, "%s%s%u", size == 1 ? "|" : order, kind, size);
}

static void describe(struct npy_field *field, const phasm_variable *variable, enum side side) {
    bool second = side == SIDE_OUT && variable_has(variable, SIDE_IN);
    snprintf(field->name, sizeof field->name, "%s%s", variable->name, second ? INOUT_SUFFIX : "");
    set_type(field, variable->type);
    field->rank = variable->rank;
    memcpy(field->shape, variable->shape, variable->rank * sizeof *field->shape);
}

static void add_own_field(struct npy_header *header, const char *name, phasm_type type) {
    struct npy_field *field = &header->fields[header->field_count++];
    snprintf(field->name, sizeof field->name, RESERVED_PREFIX "%s", name);
    set_type(field, type);
}

bool shard_header(const struct binding *binding, enum shard_kind kind, struct npy_header *header,
                  struct error *error) {
    *header = (struct npy_header){0};
    header->fields = calloc(3 * binding->variable_count + 3, sizeof *header->fields);
    if (!header->fields) {
        return FAIL_MEMORY(error);
    }
    for (enum side side = SIDE_IN; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < binding->variable_count; i++) {
            if (variable_has(binding->variables[i], side)) {
                describe(&header->fields[header->field_count++], binding->variables[i], side);
            }
        }
    }
    if (kind != SHARD_PLAIN) {
        add_own_field(header, "aliasing", PHASM_UINT32);
    }
    if (kind != SHARD_VALIDATION) {
        return true;
    }
    for (size_t i = 0; i < binding->variable_count; i++) {
        if (variable_has(binding->variables[i], SIDE_OUT)) {
            struct npy_field *field = &header->fields[header->field_count++];
            describe(field, binding->variables[i], SIDE_OUT);
            snprintf(field->name, sizeof field->name, ANSWER_PREFIX "%s",
                     binding->variables[i]->name);
        }
    }
    add_own_field(header, "score", PHASM_FLOAT);
    add_own_field(header, "fallback", PHASM_UINT32);
    return true;
}

size_t shard_row_bytes(const struct binding *binding, enum shard_kind kind) {
    size_t verdict = binding->value_bytes - binding->input_bytes + sizeof(struct shard_verdict);
    return kind == SHARD_PLAIN ? binding->value_bytes
                               : binding->row_bytes + (kind == SHARD_VALIDATION ? verdict : 0);
}

char *shard_folder(const char *folder, enum shard_kind kind, unsigned version) {
    return kind <= SHARD_ALIASED
               ? text_format("%s/" FOLDER_CAPTURES, folder)
               : text_format("%s/%s/%u", folder,
                             kind == SHARD_HELD_OUT ? FOLDER_HELD_OUT : FOLDER_VALIDATIONS,
                             version);
}
