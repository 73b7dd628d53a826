/* Structs to JSON and back, from one table of their members, so that the two cannot disagree. */
#ifndef PHASM_DISCOVER_RECORD_JSON_H
#define PHASM_DISCOVER_RECORD_JSON_H

#include "base/json.h"
#include "base/text.h"
#include "discover/arena.h"

enum slot_kind {
    SLOT_TEXT,     /* const char * */
    SLOT_FLAG,     /* bool */
    SLOT_UNSIGNED, /* unsigned */
    SLOT_SIZE,     /* size_t or uint64_t */
    SLOT_INTEGER,  /* ptrdiff_t or int64_t */
    SLOT_NUMBER,   /* double */
    SLOT_CHOICE,   /* an enum, as one of the words */
    SLOT_PAIR,     /* two of those, as a list */
    SLOT_BITS,     /* unsigned, as a list of the words */
    SLOT_RECORD,   /* a struct */
    SLOT_LIST,     /* a pointer to structs, or to strings if there are no slots, and a count */
    SLOT_APART     /* a key that the caller writes or reads */
};

/* A table ends with a null key. A member that is zero is left out unless it is required. */
struct slot {
    const char *key;
    size_t offset;
    enum slot_kind kind;
    bool is_required;
    const char *const *words;
    size_t word_count;
    const struct slot *slots; /* of a record, or of a list's items */
    size_t item_size;
    size_t count_offset;
};

#define SLOT(type, member, name, how) .key = (name), .kind = (how), .offset = offsetof(type, member)
#define SLOT_WORDS(list) .words = (list), .word_count = COUNT_OF(list)
#define SLOT_ITEMS(type, count, item)                                                              \
    .item_size = sizeof(item), .count_offset = offsetof(type, count)

/* Adds the members to an object. */
void record_to_json(struct json_writer *writer, cJSON *object, const struct slot *slots,
                    const void *record);

/* Into a record that is {0}, which then points only into the arena. */
bool record_from_json(struct arena *arena, const struct json *object, const struct slot *slots,
                      void *record, struct error *error);

#endif
