/* Goes down a type to the numbers and pointers that a word of memory is part of. */
#include "base/order.h"
#include "base/text.h"
#include "discover/trace/tally.h"
#include "optics/types.h"

#include <math.h>
#include <string.h>

enum {
    ALL_BYTES = 0xff,
    BYTE_BITS = 8,
    /* Enough for a cell, its neighbour and that one's neighbour. */
    MOST_OF_ONE_TYPE = 3
};

/* The cell's bytes that lie in an object, as bits. */
static unsigned bytes_within(const struct walk *walk, uint64_t address, uint64_t size) {
    int64_t start = (int64_t)(address - walk->cell.address);
    int64_t end = (int64_t)(address + size - walk->cell.address);
    if (start >= TRACE_WORD || end <= 0) {
        return 0;
    }
    unsigned below_end = end >= TRACE_WORD ? ALL_BYTES : (1U << end) - 1;
    return start <= 0 ? below_end : below_end & (unsigned)ALL_BYTES << start;
}

static unsigned touched_within(const struct walk *walk, uint64_t address, uint64_t size) {
    return bytes_within(walk, address, size) & (walk->cell.read | walk->cell.written);
}

void walk_complain(const struct walk *walk, struct node *node, enum remark_kind kind,
                   const char *text) {
    if (!node->trouble) {
        node->trouble = text;
        node->trouble_kind = kind;
        node->trouble_at = walk->line_of(walk->context, walk->cell.instruction);
    }
}

/* ---- Numbers --------------------------------------------------------------------------------- */

/* Two words as they were read, or as they were left. */
struct contents {
    unsigned char bytes[3 * TRACE_WORD];
    unsigned known;
};

static struct contents contents_of(const struct walk *walk, bool is_written) {
    struct contents contents = {0};
    const struct trace_cell *cells[] = {&walk->cell, walk->next};
    for (size_t i = 0; i < 2 && cells[i]; i++) {
        memcpy(contents.bytes + i * TRACE_WORD, is_written ? cells[i]->after : cells[i]->before,
               TRACE_WORD);
        contents.known |= (unsigned)(is_written ? cells[i]->written : cells[i]->read)
                          << i * TRACE_WORD;
    }
    return contents;
}

/* Null unless the value starts in the cell, and all of it is known. */
static const unsigned char *whole_value(const struct contents *contents, uint64_t start,
                                        size_t size) {
    unsigned wanted = start < TRACE_WORD ? ((1U << size) - 1) << start : ~0U;
    return (contents->known & wanted) == wanted ? contents->bytes + start : NULL;
}

static size_t bit_field_bytes(const struct data_member *member) {
    return (member->bit_offset + member->bit_width + BYTE_BITS - 1) / BYTE_BITS;
}

static double bit_field_value(const struct node *node, const unsigned char *bytes) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, sizeof bits);
    bits >>= node->member->bit_offset;
    double span = ldexp(1, (int)node->member->bit_width);
    double value = node->member->bit_width < 64
                       ? (double)(bits & ((UINT64_C(1) << node->member->bit_width) - 1))
                       : (double)bits;
    bool is_signed = node->type->primitive >= PHASM_INT8 && node->type->primitive <= PHASM_INT64;
    return is_signed && value >= span / 2 ? value - span : value;
}

static bool is_bit_field(const struct node *node) {
    return node->member && node->member->bit_width;
}

static size_t part_bytes(const struct node *node) {
    return is_bit_field(node) ? bit_field_bytes(node->member)
                              : type_value_bytes(type_of_part(node->type->primitive));
}

static void note_values(const struct walk *walk, const struct node *node, uint64_t address,
                        bool is_written, struct value_range *range) {
    struct contents contents = contents_of(walk, is_written);
    phasm_type part = type_of_part(node->type->primitive);
    for (size_t i = 0; i < type_parts(node->type->primitive); i++) {
        const unsigned char *bytes = whole_value(
            &contents, address + i * type_size(part) - walk->cell.address, part_bytes(node));
        double value = !bytes               ? (double)NAN
                       : is_bit_field(node) ? bit_field_value(node, bytes)
                                            : type_load(part, bytes);
        range_widen(range, (struct value_range){isfinite(value), value, value});
    }
}

/* A bit for each byte of the value, without the padding of a long double. */
static uint32_t value_bytes(const struct node *node) {
    if (node->type->kind != DATA_PRIMITIVE) {
        return ALL_BYTES;
    }
    uint32_t part = (1U << part_bytes(node)) - 1;
    return type_parts(node->type->primitive) == 1 ? part : part | part << node->type->size / 2;
}

static struct element *note_access(struct walk *walk, const struct spot *spot, uint64_t address,
                                   unsigned bytes) {
    struct element *element = tally_element(walk->tally, spot);
    struct leaf *leaf = spot->node->leaf;
    if (element && leaf->calls == 0 && !leaf->used.file) {
        leaf->used = walk->line_of(walk->context, walk->cell.instruction);
    }
    if (element && (walk->cell.written & bytes)) {
        uint32_t all = value_bytes(spot->node);
        bool was_full = element->written_bytes == all;
        int64_t start = (int64_t)(address - walk->cell.address);
        uint32_t written = walk->cell.written & bytes;
        element->written_bytes |= all & (start >= 0 ? written >> start : written << -start);
        element->is_written = true;
        element->full_writes += !was_full && element->written_bytes == all;
        leaf->full_writes_in_call += !was_full && element->written_bytes == all;
    }
    return element;
}

static void note_integer(const struct walk *walk, const struct spot *spot, uint64_t address) {
    const struct node *node = spot->node;
    if (!type_is_integer(node->type->primitive) || is_bit_field(node) ||
        node->leaf->element_count != 1) {
        return;
    }
    struct contents contents = contents_of(walk, false);
    const unsigned char *bytes =
        whole_value(&contents, address - walk->cell.address, node->type->size);
    if (bytes) {
        int64_t value = type_load_integer(node->type->primitive, bytes);
        node->leaf->integer_varies |= node->leaf->integer_call && node->leaf->integer != value;
        node->leaf->integer = value;
        node->leaf->integer_call = walk->tally->calls;
    }
}

static void walk_number(struct walk *walk, const struct spot *spot, uint64_t address) {
    const struct node *node = spot->node;
    unsigned bytes = touched_within(
        walk, address, is_bit_field(node) ? part_bytes(node) : type_size(node->type->primitive));
    struct element *element = bytes ? note_access(walk, spot, address, bytes) : NULL;
    if (element && (walk->cell.read & bytes)) {
        element->is_read = true;
        note_values(walk, node, address, false, &element->read);
        note_integer(walk, spot, address);
        if (walk->cell.flags & CELL_SCANNED) {
            walk_complain(
                walk, spot->node, UNKNOWN_EXTENT,
                "is read in whole blocks, as strlen and memcmp do, so less of it may be real");
        }
    }
    if (element && (walk->cell.written & bytes)) {
        note_values(walk, node, address, true, &element->written);
    }
}

/* ---- Pointers -------------------------------------------------------------------------------- */

static const char *without_const(const char *spelling) {
    return spelling + (text_starts_with(spelling, "const ") ? strlen("const ") : 0);
}

bool types_are_spelled_alike(const struct data_type *one, const struct data_type *other) {
    return one->spelling && other->spelling &&
           strcmp(without_const(one->spelling), without_const(other->spelling)) == 0;
}

static bool is_same_struct(const struct data_type *one, const struct data_type *other) {
    return one->kind == DATA_STRUCT && other->kind == DATA_STRUCT && one->size == other->size &&
           (one->members == other->members || types_are_spelled_alike(one, other));
}

static size_t count_above(const struct node *node, const struct data_type *type) {
    size_t count = 0;
    for (; node; node = node->parent) {
        count += node->parent && node->kind != STEP_FIELD && is_same_struct(node->type, type);
    }
    return count;
}

/* An array whose bounds are arguments is taken as flat. */
static const struct data_type *target_of(const struct data_type *pointer) {
    const struct data_type *target = pointer->target;
    while (target->kind == DATA_ARRAY && target->size == 0) {
        target = target->target;
    }
    return target;
}

/* Moves from a pointer to its target. A pointer from a struct to another of its type starts a list,
 * and the same pointer in each further link leads one place along it. */
static void follow(struct walk *walk, struct spot *spot) {
    struct node *node = spot->node;
    const struct data_type *target = target_of(node->type);
    struct node *holder = node->member ? node->parent : NULL;
    bool is_link = holder && holder->parent && is_same_struct(holder->type, target) &&
                   (holder->kind == STEP_DEREF || holder->kind == STEP_LIST);
    if (is_link && holder->kind == STEP_LIST &&
        holder->parent->member->offset == node->member->offset) {
        spot->node = holder;
        spot->index[holder->axis_count - 1]++;
        return;
    }
    if (!node->children[0] && count_above(node, target) >= MOST_OF_ONE_TYPE) {
        walk_complain(walk, node, UNKNOWN_MEMORY,
                      "leads on through a tree or a graph, which no path can describe");
        spot->node = NULL;
        return;
    }
    spot->node =
        tally_child(walk->tally, node, 0,
                    &(struct node){.kind = is_link ? STEP_LIST : STEP_DEREF, .type = target});
    if (spot->node) {
        spot->index[spot->node->axis_count - 1] = 0;
    }
}

static void read_pointer(struct walk *walk, const struct spot *spot, uint64_t value) {
    struct tally *tally = walk->tally;
    struct node *node = spot->node;
    const char *name = node->member ? node->member->name : NULL;
    if (node->type->target->kind == DATA_FUNCTION || (name && text_starts_with(name, "_vptr"))) {
        if (node->function && node->function != value + 1) {
            walk_complain(walk, node, UNKNOWN_FUNCTION_POINTER,
                          "points to different functions in different calls or elements");
        }
        node->function = value + 1;
    }
    if (node->type->target->kind == DATA_FUNCTION) {
        return;
    }
    struct pointer pointer = {*spot, value};
    follow(walk, &pointer.target);
    struct node *target = pointer.target.node;
    if (target && value == 0) {
        target->null_calls += target->last_null_call != tally->calls;
        target->last_null_call = tally->calls;
    } else if (target) {
        target->targets++;
    }
    walk->found = arena_copy(&tally->call_arena, &pointer, 1, sizeof pointer);
}

static void walk_pointer(struct walk *walk, const struct spot *spot, uint64_t address) {
    unsigned bytes = touched_within(walk, address, sizeof(uint64_t));
    if (walk->cell.written & bytes) {
        struct element *element = note_access(walk, spot, address, bytes);
        if (element) {
            element->is_read |= (walk->cell.read & bytes) != 0;
        }
    }
    if (address == walk->cell.address && walk->cell.read == ALL_BYTES) {
        uint64_t value = 0;
        memcpy(&value, walk->cell.before, sizeof value);
        read_pointer(walk, spot, value);
    } else if (walk->cell.read & bytes) {
        walk_complain(walk, spot->node, UNKNOWN_CAST, "is read in parts, so it may be no pointer");
    }
}

/* ---- Aggregates ------------------------------------------------------------------------------ */

/* An old program declares such an array with one element. */
static bool ends_in_open_array(const struct data_type *type) {
    if (type->kind != DATA_STRUCT || type->member_count == 0) {
        return false;
    }
    const struct data_type *last = type->members[type->member_count - 1].type;
    return last->kind == DATA_ARRAY && last->count <= 1;
}

/* The spot's node is that of the elements, of which there are `count`, or any number if 0. */
static void walk_elements(struct walk *walk, struct spot *spot, uint64_t address, size_t count) {
    struct node *node = spot->node;
    int64_t size = (int64_t)node->type->size;
    int64_t start = (int64_t)(walk->cell.address - address);
    int64_t first = floor_divide(start, size);
    int64_t last = floor_divide(start + TRACE_WORD - 1, size);
    first = node->kind == STEP_ELEMENTS && first < 0 ? 0 : first;
    last = count && last >= (int64_t)count ? (int64_t)count - 1 : last;
    for (int64_t index = first; index <= last; index++) {
        uint64_t element = address + (uint64_t)(index * size);
        if (touched_within(walk, element, (uint64_t)size)) {
            node->is_array |= index != 0;
            spot->node = node;
            spot->index[node->axis_count - 1] = index;
            walk_object(walk, spot, element);
        }
    }
}

static void walk_members(struct walk *walk, struct spot *spot, uint64_t address) {
    struct node *node = spot->node;
    const struct data_type *type = node->type;
    size_t met = 0;
    for (size_t i = 0; i < type->member_count; i++) {
        const struct data_member *member = &type->members[i];
        bool is_open =
            i + 1 == type->member_count && ends_in_open_array(type) && node->kind == STEP_DEREF;
        uint64_t size = member->bit_width ? bit_field_bytes(member)
                        : is_open         ? UINT64_C(1) << 40
                                          : member->type->size;
        if (!touched_within(walk, address + member->offset, size) ||
            (member->bit_width && !member->name)) {
            continue;
        }
        met++;
        if (node->parent && node->kind == STEP_DEREF) {
            node->members_met[spot->index[node->axis_count - 1] > 0] |= UINT64_C(1) << i % 64;
        }
        spot->node = tally_child(
            walk->tally, node, i,
            &(struct node){
                .kind = STEP_FIELD, .type = member->type, .member = member, .is_array = is_open});
        if (spot->node) {
            walk_object(walk, spot, address + member->offset);
        }
    }
    if (type->kind == DATA_UNION && met > 1) {
        walk_complain(walk, node, UNKNOWN_CAST,
                      "is a union, and a trace cannot tell which of its members was meant");
    }
}

/* Using one is an impurity of its own, and its fields are the library's business. */
static bool is_library_object(const struct data_type *type) {
    static const char *const names[] = {"FILE", "struct _IO_FILE", "__FILE"};
    if (!type->spelling || (type->kind != DATA_STRUCT && type->kind != DATA_UNION)) {
        return false;
    }
    const char *name = without_const(type->spelling);
    return text_starts_with(name, "pthread_") ||
           span_find(span_of(name), names, COUNT_OF(names)) >= 0;
}

void walk_object(struct walk *walk, struct spot *spot, uint64_t address) {
    struct node *node = spot->node;
    const struct data_type *type = node->type;
    if (type->kind == DATA_PRIMITIVE) {
        walk_number(walk, spot, address);
    } else if (type->kind == DATA_POINTER) {
        walk_pointer(walk, spot, address);
    } else if (is_library_object(type)) {
        walk->is_passed_over = true;
    } else if (type->kind == DATA_STRUCT || type->kind == DATA_UNION) {
        walk_members(walk, spot, address);
    } else if ((type->kind == DATA_ARRAY || type->kind == DATA_VECTOR) && type->target->size) {
        spot->node = tally_child(walk->tally, node, 0,
                                 &(struct node){.kind = STEP_ELEMENTS, .type = type->target});
        bool is_open = node->kind == STEP_FIELD && node->is_array;
        if (spot->node) {
            walk_elements(walk, spot, address, is_open ? 0 : type->count);
        }
    } else {
        walk_complain(walk, node, UNKNOWN_MEMORY,
                      walk->cell.written
                          ? "is written, but the debug information gives it no usable type"
                          : "is read, but the debug information gives it no usable type");
    }
}

void walk_target(struct walk *walk, const struct pointer *pointer) {
    struct spot spot = pointer->target;
    struct node *node = spot.node;
    if (!node) {
        walk->is_passed_over = true;
        return;
    }
    int64_t start = (int64_t)(walk->cell.address - pointer->address);
    if (node->kind == STEP_LIST) {
        int64_t link = spot.index[node->axis_count - 1];
        node->deepest = link > node->deepest ? link : node->deepest;
        if (start <= -TRACE_WORD || start >= (int64_t)node->type->size) {
            walk_complain(walk, node, UNKNOWN_MEMORY, "is used both as an array and as a list");
        }
    }
    if (node->kind == STEP_LIST || node->type->size == 0 ||
        (ends_in_open_array(node->type) && start > -TRACE_WORD)) {
        walk_object(walk, &spot, pointer->address);
    } else {
        walk_elements(walk, &spot, pointer->address, 0);
    }
}
