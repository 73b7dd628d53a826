/* Writes and reads the members that a table lists. */
#include "discover/record_json.h"

#include <limits.h>
#include <string.h>

enum {
    MOST_SLOTS = 32
};

_Static_assert(sizeof(size_t) == sizeof(int64_t), "sizes and offsets are stored as 64 bits");

static int64_t load_whole(const struct slot *slot, const char *member) {
    int64_t wide = 0;
    unsigned narrow = 0;
    if (slot->kind == SLOT_SIZE || slot->kind == SLOT_INTEGER) {
        memcpy(&wide, member, sizeof wide);
        return wide;
    }
    memcpy(&narrow, member, sizeof narrow);
    return narrow;
}

static size_t list_count(const struct slot *slot, const char *record) {
    return *(const size_t *)(record + slot->count_offset);
}

static bool is_zero(const struct slot *slot, const char *record) {
    const char *member = record + slot->offset;
    switch (slot->kind) {
    case SLOT_TEXT:
        return !*(const char *const *)member;
    case SLOT_FLAG:
        return !*(const bool *)member;
    case SLOT_NUMBER:
        return *(const double *)member == 0;
    case SLOT_LIST:
        return list_count(slot, record) == 0;
    case SLOT_RECORD:
        for (const struct slot *inner = slot->slots; inner->key; inner++) {
            if (!is_zero(inner, member)) {
                return false;
            }
        }
        return true;
    case SLOT_APART:
        return true;
    default:
        return load_whole(slot, member) == 0;
    }
}

static void write_list(struct json_writer *writer, cJSON *list, const struct slot *slot,
                       const char *record) {
    const char *items = *(const char *const *)(record + slot->offset);
    for (size_t i = 0; i < list_count(slot, record); i++) {
        const char *item = items + i * slot->item_size;
        if (slot->slots) {
            record_to_json(writer, json_add_object(writer, list, NULL), slot->slots, item);
        } else {
            json_add_string(writer, list, NULL, *(const char *const *)item);
        }
    }
}

static void write_words(struct json_writer *writer, cJSON *list, const struct slot *slot,
                        const char *member) {
    for (size_t i = 0; slot->kind == SLOT_PAIR && i < 2; i++) {
        json_add_string(writer, list, NULL,
                        slot->words[load_whole(slot, member + i * sizeof(unsigned))]);
    }
    for (size_t bit = 0; slot->kind == SLOT_BITS && bit < slot->word_count; bit++) {
        if (load_whole(slot, member) >> bit & 1) {
            json_add_string(writer, list, NULL, slot->words[bit]);
        }
    }
}

static void write_slot(struct json_writer *writer, cJSON *object, const struct slot *slot,
                       const char *record) {
    const char *member = record + slot->offset;
    const char *key = slot->key;
    switch (slot->kind) {
    case SLOT_TEXT: {
        const char *text = *(const char *const *)member;
        json_add_string(writer, object, key, text ? text : "");
        break;
    }
    case SLOT_FLAG:
        json_add_bool(writer, object, key, *(const bool *)member);
        break;
    case SLOT_NUMBER:
        json_add_number(writer, object, key, *(const double *)member);
        break;
    case SLOT_CHOICE:
        json_add_string(writer, object, key, slot->words[load_whole(slot, member)]);
        break;
    case SLOT_PAIR:
    case SLOT_BITS:
        write_words(writer, json_add_array(writer, object, key), slot, member);
        break;
    case SLOT_RECORD:
        record_to_json(writer, json_add_object(writer, object, key), slot->slots, member);
        break;
    case SLOT_LIST:
        write_list(writer, json_add_array(writer, object, key), slot, record);
        break;
    default:
        json_add_integer(writer, object, key, load_whole(slot, member));
    }
}

void record_to_json(struct json_writer *writer, cJSON *object, const struct slot *slots,
                    const void *record) {
    for (const struct slot *slot = slots; slot->key; slot++) {
        if (slot->is_required || !is_zero(slot, record)) {
            write_slot(writer, object, slot, record);
        }
    }
}

static bool read_text(struct arena *arena, const struct json *at, char *member,
                      struct error *error) {
    const char *text = NULL;
    bool done = json_string(*at, &text, error);
    *(const char **)member = arena_string(arena, text);
    return done;
}

static bool read_list(struct arena *arena, const struct json *at, const struct slot *slot,
                      char *record, struct error *error) {
    if (!json_check_array(at, error)) {
        return false;
    }
    size_t count = (size_t)cJSON_GetArraySize(at->value);
    char *items = arena_allocate(arena, count, slot->item_size);
    *(char **)(record + slot->offset) = items;
    *(size_t *)(record + slot->count_offset) = count;
    for (struct json item = json_first(at); item.value; json_advance(&item)) {
        char *into = items + item.index * slot->item_size;
        if (!(slot->slots ? record_from_json(arena, &item, slot->slots, into, error)
                          : read_text(arena, &item, into, error))) {
            return false;
        }
    }
    return true;
}

static bool read_words(const struct json *at, const struct slot *slot, unsigned *member,
                       struct error *error) {
    if (!json_check_array(at, error)) {
        return false;
    }
    for (struct json item = json_first(at); item.value; json_advance(&item)) {
        int index = 0;
        if (!json_choice(item, slot->words, slot->word_count, &index, error)) {
            return false;
        }
        if (slot->kind == SLOT_BITS) {
            *member |= 1U << index;
        } else if (item.index < 2) {
            member[item.index] = (unsigned)index;
        } else {
            return FAIL_JSON(at, error, "must have at most two items");
        }
    }
    return true;
}

static bool read_slot(struct arena *arena, const struct json *at, const struct slot *slot,
                      char *record, struct error *error) {
    void *member = record + slot->offset;
    size_t size = 0;
    switch (slot->kind) {
    case SLOT_TEXT:
        return read_text(arena, at, member, error);
    case SLOT_FLAG:
        return json_bool(*at, member, error);
    case SLOT_UNSIGNED:
        if (!json_size(*at, &size, error)) {
            return false;
        }
        *(unsigned *)member = (unsigned)size;
        return size <= UINT_MAX || FAIL_JSON(at, error, "is too large");
    case SLOT_SIZE:
        return json_size(*at, member, error);
    case SLOT_INTEGER:
        return json_integer(*at, member, error);
    case SLOT_NUMBER:
        return json_number(*at, member, error);
    case SLOT_CHOICE:
        return json_choice(*at, slot->words, slot->word_count, member, error);
    case SLOT_PAIR:
    case SLOT_BITS:
        return read_words(at, slot, member, error);
    case SLOT_RECORD:
        return record_from_json(arena, at, slot->slots, member, error);
    case SLOT_LIST:
        return read_list(arena, at, slot, record, error);
    default:
        return true;
    }
}

bool record_from_json(struct arena *arena, const struct json *object, const struct slot *slots,
                      void *record, struct error *error) {
    const char *keys[MOST_SLOTS + 1] = {0};
    for (size_t i = 0; i < MOST_SLOTS && slots[i].key; i++) {
        keys[i] = slots[i].key;
    }
    if (!json_check_object(object, keys, error)) {
        return false;
    }
    for (const struct slot *slot = slots; slot->key; slot++) {
        struct json at = json_member(object, slot->key);
        if ((at.value || slot->is_required) && !read_slot(arena, &at, slot, record, error)) {
            return false;
        }
    }
    return true;
}
