/* Draws a C type, binds it, and fills memory with a value of it. */
#include "optics/random_tree.h"

#include "base/random.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum kind {
    LEAF,
    STRUCT,   /* members with gaps between */
    ARRAY,    /* elements with gaps between */
    SIZED,    /* struct { int32_t length, step; T *elements; } */
    UNION,    /* struct { int32_t tag; union { ... }; } */
    POINTER,  /* T * */
    NULLABLE, /* T *, or null */
    LIST,     /* struct link { struct link *next; T value; } * */
    ACCESSOR, /* T *, through a function */
    ITERATED, /* T *[], ending with null, through a function */
    VIEW,     /* T, through a copy */
    KIND_COUNT
};

enum {
    MAX_MEMBERS = 3,
    MAX_DEPTH = 4
};

struct layout {
    enum kind kind;
    phasm_type type;
    size_t size;
    size_t count; /* of members, or the most elements */
    size_t stride;
    struct layout *members[MAX_MEMBERS];
    size_t offsets[MAX_MEMBERS];
    size_t variable; /* the first that it declares */
};

static size_t draw(struct tree *tree, size_t limit) {
    return (size_t)random_below(&tree->random, limit);
}

static struct layout *draw_layout(struct tree *tree, int depth) {
    assert_true(tree->layout_count < TREE_MAX_LAYOUTS);
    struct layout *layout = &tree->layouts[tree->layout_count++];
    size_t kinds = tree->with_functions ? KIND_COUNT : ACCESSOR;
    layout->kind = depth == MAX_DEPTH ? LEAF : (enum kind)draw(tree, kinds);
    layout->count = 1 + draw(tree, MAX_MEMBERS);
    if (layout->kind == LEAF) {
        layout->type = (phasm_type)(1 + draw(tree, TYPE_COUNT - 1));
        layout->size = type_size(layout->type);
        return layout;
    }
    bool composite = layout->kind == STRUCT || layout->kind == UNION;
    for (size_t i = 0; i < (composite ? layout->count : 1); i++) {
        layout->members[i] = draw_layout(tree, depth + 1);
        layout->offsets[i] = layout->kind == UNION ? sizeof(int32_t) : layout->size + draw(tree, 3);
        size_t end = layout->offsets[i] + layout->members[i]->size;
        layout->size = end > layout->size ? end : layout->size;
    }
    size_t member_size = layout->members[0]->size;
    layout->stride = member_size + draw(tree, 2) * draw(tree, 5);
    if (!composite) {
        layout->size = layout->kind == ARRAY   ? (layout->count - 1) * layout->stride + member_size
                       : layout->kind == SIZED ? 2 * sizeof(int32_t) + sizeof(void *)
                       : layout->kind == VIEW  ? member_size
                                               : sizeof(void *);
    }
    return layout;
}

static void *follow(void *place) {
    void *target;
    memcpy(&target, place, sizeof target);
    return target;
}

static void *next_in_table(void *context, void *place, size_t index, void *state) {
    (void)context;
    (void)state;
    return follow((char *)follow(place) + index * sizeof(void *));
}

static int copy_out(void *layout, const void *place, void *value) {
    memcpy(value, place, ((struct layout *)layout)->size);
    return 1;
}

static void copy_back(void *layout, void *place, const void *value) {
    memcpy(place, value, ((struct layout *)layout)->size);
}

struct binder {
    struct tree *tree;
    size_t variable_count;
    char name[24];
};

static const char *next_name(struct binder *binder) {
    snprintf(binder->name, sizeof binder->name, "v%zu", binder->variable_count++);
    return binder->name;
}

static phasm_variable *bind_control(struct binder *binder, phasm_node *node, size_t offset) {
    return phasm_primitive(phasm_field(node, "control", offset), PHASM_INT32, next_name(binder),
                           PHASM_IN);
}

/* The node that a layout of one member leads to. */
static phasm_node *enter(struct binder *binder, struct layout *layout, phasm_node *node) {
    phasm_optic optic = {.name = "copy", .context = layout};
    switch (layout->kind) {
    case ARRAY:
        return phasm_array(node, layout->count, layout->stride);
    case SIZED: {
        phasm_variable *length = bind_control(binder, node, 0);
        phasm_variable *step = bind_control(binder, node, sizeof(int32_t));
        node = phasm_deref(phasm_field(node, "elements", 2 * sizeof(int32_t)));
        return phasm_stride(phasm_length(phasm_array(node, layout->count, layout->stride), length),
                            step);
    }
    case NULLABLE:
        return phasm_optional(phasm_deref(node), next_name(binder));
    case LIST:
        node = phasm_list(phasm_deref(node), 0, layout->count, next_name(binder));
        return phasm_field(node, "value", sizeof(void *));
    case ACCESSOR:
        return phasm_accessor(node, "follow", (phasm_function)follow);
    case ITERATED:
        optic.name = next_name(binder);
        optic.next = next_in_table;
        optic.maximum = layout->count;
        return phasm_custom(node, &optic);
    case VIEW:
        optic.get = copy_out;
        optic.set = copy_back;
        optic.size = layout->size;
        return phasm_custom(node, &optic);
    default:
        return phasm_deref(node);
    }
}

static void bind(struct binder *binder, struct layout *layout, phasm_node *node) {
    layout->variable = binder->variable_count;
    if (layout->kind == LEAF) {
        phasm_direction direction = (phasm_direction)(1 + draw(binder->tree, 3));
        phasm_primitive(node, (int)layout->type, next_name(binder), direction);
    } else if (layout->kind == STRUCT || layout->kind == UNION) {
        phasm_variable *tag = layout->kind == UNION ? bind_control(binder, node, 0) : NULL;
        for (size_t i = 0; i < layout->count; i++) {
            phasm_node *member = phasm_field(node, "member", layout->offsets[i]);
            bind(binder, layout->members[i], tag ? phasm_case(member, tag, (long)i) : member);
        }
    } else {
        bind(binder, layout->members[0], enter(binder, layout, node));
    }
}

static char *allocate(struct tree *tree, size_t size) {
    assert_true(tree->block_count < TREE_MAX_ITEMS);
    char *data = size ? malloc(size) : NULL;
    for (size_t i = 0; data && i < size; i++) {
        data[i] = (char)random_next(&tree->random);
    }
    tree->blocks[tree->block_count] = (struct tree_block){data, size};
    tree->block_count += data != NULL;
    return data;
}

static char *point(char *place, char *target) {
    memcpy(place, &target, sizeof target);
    return target;
}

static size_t note(struct tree *tree, size_t variable, size_t element, char *address,
                   size_t value) {
    assert_true(tree->value_count < TREE_MAX_ITEMS);
    tree->values[tree->value_count++] =
        (struct tree_value){variable, element, address, (int32_t)value};
    return value;
}

static size_t put_control(struct tree *tree, size_t variable, size_t element, char *place,
                          size_t value) {
    memcpy(place, &(int32_t){(int32_t)value}, sizeof(int32_t));
    return note(tree, variable, element, place, value);
}

static void fill(struct tree *tree, const struct layout *layout, char *place, size_t index);

static void fill_sequence(struct tree *tree, const struct layout *layout, char *place,
                          size_t index) {
    const struct layout *member = layout->members[0];
    size_t length = layout->kind == ARRAY ? layout->count : draw(tree, layout->count + 1);
    size_t stride = layout->stride;
    if (layout->kind == SIZED) {
        put_control(tree, layout->variable, index, place, length);
        stride *= put_control(tree, layout->variable + 1, index, place + sizeof(int32_t),
                              1 + draw(tree, 2));
        size_t size = length ? (length - 1) * stride + member->size : 0;
        place = point(place + 2 * sizeof(int32_t), allocate(tree, size));
    } else if (layout->kind != ARRAY) {
        note(tree, layout->variable, index, NULL, length);
    }
    if (layout->kind == ITERATED) {
        place = point(place, allocate(tree, (length + 1) * sizeof(void *)));
    }
    for (size_t i = 0; i < length; i++) {
        char *element;
        if (layout->kind == LIST) {
            place = point(place, allocate(tree, sizeof(void *) + member->size));
            element = place + sizeof(void *);
        } else if (layout->kind == ITERATED) {
            element = point(place, allocate(tree, member->size));
            place += sizeof(void *);
        } else {
            element = place + i * stride;
        }
        fill(tree, member, element, index * layout->count + i);
    }
    if (layout->kind == LIST || layout->kind == ITERATED) {
        point(place, NULL);
    }
}

static void fill(struct tree *tree, const struct layout *layout, char *place, size_t index) {
    const struct layout *member = layout->members[0];
    switch (layout->kind) {
    case LEAF:
        note(tree, layout->variable, index, place, 0);
        break;
    case STRUCT:
    case UNION: { /* a tag may also select no member */
        size_t tag = layout->kind == UNION ? put_control(tree, layout->variable, index, place,
                                                         draw(tree, layout->count + 1))
                                           : 0;
        for (size_t i = 0; i < layout->count; i++) {
            if (layout->kind == STRUCT || i == tag) {
                fill(tree, layout->members[i], place + layout->offsets[i], index);
            }
        }
        break;
    }
    case NULLABLE:
    case POINTER:
    case ACCESSOR:
        if (layout->kind == NULLABLE && !note(tree, layout->variable, index, NULL, draw(tree, 2))) {
            point(place, NULL);
        } else {
            fill(tree, member, point(place, allocate(tree, member->size)), index);
        }
        break;
    case VIEW:
        fill(tree, member, place, index);
        break;
    default:
        fill_sequence(tree, layout, place, index);
    }
}

struct tree *tree_new(uint64_t seed, bool with_functions) {
    static struct tree storage;
    static struct layout layouts[TREE_MAX_LAYOUTS];
    struct tree *tree = &storage;
    memset(layouts, 0, sizeof layouts);
    tree->random = seed;
    tree->with_functions = with_functions;
    tree->layouts = layouts;
    tree->layout_count = tree->value_count = tree->block_count = 0;

    /* One INOUT of its own, so that every binding has an input and an output. */
    phasm_builder *builder = phasm_builder_new("random");
    struct binder binder = {.tree = tree};
    phasm_primitive(phasm_local(builder, "r0"), PHASM_DOUBLE, next_name(&binder), PHASM_INOUT);
    char *first = allocate(tree, sizeof(double));
    tree->roots[0] = first;
    note(tree, 0, 0, first, 0);
    for (size_t i = 1; i < TREE_MAX_ROOTS; i++) {
        struct layout *layout = draw_layout(tree, 0);
        bind(&binder, layout, phasm_local(builder, (char[]){'r', (char)('0' + i), '\0'}));
        char *place = allocate(tree, layout->size);
        tree->roots[i] = place;
        fill(tree, layout, place, 0);
    }
    struct error error;
    tree->binding = binding_finish(builder, &error);
    if (!tree->binding) {
        fail_msg("seed %llu: %s", (unsigned long long)seed, error.text);
    }
    return tree;
}

void tree_free(struct tree *tree) {
    for (size_t i = 0; i < tree->block_count; i++) {
        free(tree->blocks[i].data);
    }
    binding_free(tree->binding);
}
