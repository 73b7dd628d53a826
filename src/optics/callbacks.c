/* The builder's optics that are made of the program's functions. The plain forms are closures over
 * phasm_custom. */
#include "base/reserved.h"
#include "optics/builder.h"

#include <stdlib.h>
#include <string.h>

static bool choose_optic(const phasm_node *parent, const phasm_optic *optic, enum optic *kind) {
    phasm_builder *builder = parent->builder;
    *kind = optic->locate ? OPTIC_ACCESSOR : optic->next ? OPTIC_ITERATE : OPTIC_VIEW;
    if (!RESERVED_IS_ZERO(optic)) {
        builder_fail(builder, parent, RESERVED_IS_SET, "phasm_optic");
    } else if ((optic->locate != NULL) + (optic->next != NULL) + (optic->get != NULL) != 1) {
        builder_fail(builder, parent, "an optic needs exactly one of locate, next and get");
    } else if (optic->size > BINDING_MAX_VIEW_BYTES || (*kind == OPTIC_VIEW && optic->size == 0)) {
        builder_fail(builder, parent, "a size of %zu is not from 1 to %d bytes", optic->size,
                     BINDING_MAX_VIEW_BYTES);
    }
    return builder_check_name(builder, parent, *kind == OPTIC_ITERATE ? "length" : "function",
                              optic->name);
}

phasm_node *phasm_custom(phasm_node *node, const phasm_optic *optic) {
    static const phasm_optic empty;
    optic = optic ? optic : &empty;
    enum optic kind = OPTIC_VIEW;
    phasm_node *child = NULL;
    if (node && choose_optic(node, optic, &kind)) {
        child =
            builder_add_node(node->builder, node, kind, kind == OPTIC_ITERATE ? NULL : optic->name);
    }
    if (!child) {
        if (optic->release) {
            optic->release(optic->context);
        }
        return NULL;
    }
    child->custom = *optic;
    child->custom.name = NULL;
    child->writable = optic->set != NULL;
    if (kind != OPTIC_ITERATE) {
        return child;
    }
    return builder_add_axis(child, optic->maximum) ? builder_add_control(child, optic->name) : NULL;
}

struct closure {
    phasm_function forward;
    phasm_function backward;
    phasm_type type;
};

static phasm_node *add_closure(phasm_node *node, phasm_optic optic, struct closure closure) {
    if (!node) {
        return NULL;
    }
    if (!closure.forward) {
        builder_fail(node->builder, node, "the optic's function is null");
        return NULL;
    }
    optic.context = malloc(sizeof closure);
    if (!optic.context) {
        builder_fail_memory(node->builder);
        return NULL;
    }
    memcpy(optic.context, &closure, sizeof closure);
    optic.release = free;
    return phasm_custom(node, &optic);
}

static void *locate(void *context, void *place) {
    const struct closure *closure = context;
    return ((void *(*)(void *))closure->forward)(place);
}

phasm_node *phasm_accessor(phasm_node *node, const char *name, phasm_function function) {
    return add_closure(node, (phasm_optic){.name = name, .locate = locate},
                       (struct closure){.forward = function});
}

static void *advance(void *context, void *place, size_t index, void *state) {
    const struct closure *closure = context;
    void **item = state;
    *item = ((void *(*)(void *, void *))closure->forward)(place, index ? *item : NULL);
    return *item;
}

phasm_node *phasm_iterate(phasm_node *node, phasm_function next, size_t maximum,
                          const char *length_name) {
    phasm_optic optic = {
        .name = length_name, .next = advance, .maximum = maximum, .size = sizeof(void *)};
    return add_closure(node, optic, (struct closure){.forward = next});
}

static int iso_to(void *context, const void *place, void *value) {
    const struct closure *closure = context;
    ((void (*)(const void *, void *))closure->forward)(place, value);
    return 1;
}

static void iso_from(void *context, void *place, const void *value) {
    const struct closure *closure = context;
    ((void (*)(const void *, void *))closure->backward)(value, place);
}

phasm_node *phasm_iso(phasm_node *node, const char *name, size_t size, phasm_function to,
                      phasm_function from) {
    phasm_optic optic = {.name = name, .get = iso_to, .set = from ? iso_from : NULL, .size = size};
    return add_closure(node, optic, (struct closure){.forward = to, .backward = from});
}

#define REAL_TYPES(X)                                                                              \
    X(PHASM_BOOL, bool)                                                                            \
    X(PHASM_INT8, int8_t)                                                                          \
    X(PHASM_INT16, int16_t)                                                                        \
    X(PHASM_INT32, int32_t)                                                                        \
    X(PHASM_INT64, int64_t)                                                                        \
    X(PHASM_UINT8, uint8_t)                                                                        \
    X(PHASM_UINT16, uint16_t)                                                                      \
    X(PHASM_UINT32, uint32_t)                                                                      \
    X(PHASM_UINT64, uint64_t)                                                                      \
    X(PHASM_FLOAT, float)                                                                          \
    X(PHASM_DOUBLE, double)                                                                        \
    X(PHASM_LONG_DOUBLE, long double)

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define CALL_GETTER(code, T)                                                                       \
    case code:                                                                                     \
        *(T *)value = ((T(*)(const void *))closure->forward)(place);                               \
        break;
#define CALL_SETTER(code, T)                                                                       \
    case code:                                                                                     \
        ((void (*)(void *, T))closure->backward)(place, *(const T *)value);                        \
        break;
/* NOLINTEND(bugprone-macro-parentheses) */

static int property_get(void *context, const void *place, void *value) {
    const struct closure *closure = context;
    switch (closure->type) {
        REAL_TYPES(CALL_GETTER)
    default:
        break;
    }
    return 1;
}

static void property_set(void *context, void *place, const void *value) {
    const struct closure *closure = context;
    switch (closure->type) {
        REAL_TYPES(CALL_SETTER)
    default:
        break;
    }
}

phasm_node *phasm_property(phasm_node *node, const char *name, int type, phasm_function getter,
                           phasm_function setter) {
    if (node && (!type_is_valid(type) || type_parts((phasm_type)type) != 1)) {
        builder_fail(node->builder, node, "a property needs an integer or real type; use an iso");
    }
    if (!node || node->builder->failed) {
        return NULL;
    }
    phasm_optic optic = {.name = name,
                         .get = property_get,
                         .set = setter ? property_set : NULL,
                         .size = type_size((phasm_type)type)};
    phasm_node *view = add_closure(node, optic, (struct closure){getter, setter, (phasm_type)type});
    if (view) {
        view->is_property = true;
    }
    return view;
}
