/* Spells out gfortran's descriptor of an allocatable, pointer or assumed-shape array as a struct,
 * so that paths can lead through it. */
#include "base/text.h"
#include "discover/trace/tally.h"

#define INTEGER(bits, c_type)                                                                      \
    {                                                                                              \
        .kind = DATA_PRIMITIVE, .spelling = (c_type), .size = (bits) / 8, .alignment = (bits) / 8, \
        .primitive = PHASM_INT##bits                                                               \
    }

static const struct data_type wide = INTEGER(64, "long");
static const struct data_type narrow = INTEGER(32, "int");

static const struct data_member head[] = {
    {.name = "data", .offset = 0},
    {.name = "offset", .type = &wide, .offset = 8},
    {.name = "element_size", .type = &wide, .offset = 16},
    {.name = "version", .type = &narrow, .offset = 24},
    {.name = "rank_and_type", .type = &narrow, .offset = 28},
    {.name = "span", .type = &wide, .offset = 32},
};

static const char *const axis_parts[] = {"stride", "lower", "upper"};

const struct node *descriptor_stride(const struct node *target) {
    const struct node *data = target->parent;
    const struct node *whole = data->parent;
    bool is_descriptor = data->member && data->member->name == head[0].name;
    const struct node *stride = is_descriptor ? whole->children[COUNT_OF(head)] : NULL;
    return stride && stride->leaf ? stride : NULL;
}

const struct data_type *descriptor_spelled_out(struct arena *arena, const struct data_type *type) {
    if (type->descriptor_rank == 0) {
        return type;
    }
    struct data_member *members = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(head); i++) {
        ARENA_APPEND(arena, members, count, head[i]);
    }
    for (size_t i = 0; i < type->descriptor_rank * COUNT_OF(axis_parts); i++) {
        const char *name = arena_format(arena, "%s%zu", axis_parts[i % COUNT_OF(axis_parts)],
                                        i / COUNT_OF(axis_parts) + 1);
        ARENA_APPEND(arena, members, count,
                     (struct data_member){.name = name,
                                          .type = &wide,
                                          .offset = DESCRIPTOR_HEAD_BYTES + i * wide.size});
    }
    struct data_type data = {.kind = DATA_POINTER,
                             .size = wide.size,
                             .alignment = wide.size,
                             .target = type->target,
                             .is_open_array = true};
    members[0].type = arena_copy(arena, &data, 1, sizeof data);
    struct data_type whole = {.kind = DATA_STRUCT,
                              .size = type->size,
                              .alignment = wide.size,
                              .members = members,
                              .member_count = count};
    return arena_copy(arena, &whole, 1, sizeof whole);
}
