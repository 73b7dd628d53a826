/* Lowers a braced initialiser, giving each of its values the part that it is for. */
#include "discover/source/lower.h"

#include <string.h>

static size_t part_count(const struct data_type *type) {
    return type->kind == DATA_ARRAY ? type->count : type->member_count;
}

/* libclang shows `.name = value` and `[index] = value` as an expression of type void. */
static bool is_designated(CXCursor item) {
    return item.kind == CXCursor_UnexposedExpr && clang_getCursorType(item).kind == CXType_Void;
}

/* SIZE_MAX unless there is one designator, and it names a part of this very type. */
static size_t designated_part(struct lowering *lowering, struct cursors words,
                              const struct data_type *type) {
    int64_t index = 0;
    if (words.count != 2) {
        return SIZE_MAX;
    }
    if (words.items[0].kind != CXCursor_MemberRef) {
        return constant_of(words.items[0], &index) ? (size_t)index : SIZE_MAX;
    }
    const char *name = text_of(lowering->program, clang_getCursorSpelling(words.items[0]));
    for (size_t i = 0; i < type->member_count; i++) {
        if (type->members[i].name && strcmp(type->members[i].name, name) == 0) {
            return i;
        }
    }
    return SIZE_MAX;
}

/* Whether the item fills the part, rather than only its start, as when braces are left out. */
static bool fills(struct lowering *lowering, CXCursor item, const struct data_type *part) {
    return item.kind == CXCursor_InitListExpr || item.kind == CXCursor_StringLiteral ||
           (part->kind != DATA_ARRAY && !data_is_record(part)) ||
           data_matches(part, value_type_of(lowering, item));
}

struct expression *lower_list(struct lowering *lowering, CXCursor cursor,
                              const struct data_type *type) {
    struct cursors items = operands_of(lowering, cursor);
    if (type->kind != DATA_ARRAY && !data_is_record(type)) {
        return items.count == 0   ? make_constant(lowering, type, 0)
               : items.count == 1 ? lower_initial(lowering, items.items[0], type, false)
                                  : lower_puzzle(lowering, cursor, UNKNOWN_CPP,
                                                 "initialises a vector or a class from a list");
    }
    bool leaves_defaults =
        items.count < part_count(type) && !clang_isPODType(clang_getCursorType(cursor));
    if (type->is_nontrivial || leaves_defaults) {
        return lower_puzzle(lowering, cursor, UNKNOWN_CPP,
                            "makes an object that has initialisers or a destructor of its own");
    }
    struct expression *list = make(lowering, FORM_LIST, type, NULL, NULL);
    for (size_t i = 0, part = 0; i < items.count; i++, part++) {
        CXCursor item = items.items[i];
        if (is_designated(item)) {
            struct cursors words = children_of(lowering->program, item);
            part = designated_part(lowering, words, type);
            item = words.count > 0 ? words.items[words.count - 1] : item;
        }
        const struct data_type *part_type = part >= part_count(type)   ? NULL
                                            : type->kind == DATA_ARRAY ? type->target
                                                                       : type->members[part].type;
        list->is_unsorted |= !part_type || !fills(lowering, item, part_type);
        struct expression *value = list->is_unsorted
                                       ? lower_value(lowering, item)
                                       : lower_initial(lowering, item, part_type, false);
        struct expression *entry = make(lowering, FORM_SEQUENCE, value->type, value, NULL);
        entry->part = part;
        add_operand(lowering, list, entry);
    }
    return list;
}
