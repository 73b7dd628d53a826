/* Follows the steps of a plan through the program's data. */
#include "optics/builder.h"
#include "optics/steps.h"

enum pass {
    READ_INPUTS,
    READ_OUTPUTS,
    PROBE, /* finds whatever would stop WRITE, changing nothing but the copies that views give */
    WRITE,
    FORESEE, /* the part of that which needs no output and no function, and changes nothing */
};

struct walk {
    enum pass pass;
    enum side side;
    char *row;
    char *scratch;
    size_t scratch_bytes;
    uint64_t *targets;       /* null, or a hash of the pointers followed */
    struct visitor *visitor; /* if set, it is shown the leaves, and the walk moves no value */
};

/* A place that is null stays null through every lens, so that only a leaf or an optional below
 * decides what that means. `index` counts the node's entries in row-major order. */
static enum fault visit(const struct walk *walk, const struct step *step, char *place,
                        size_t index);

static enum fault visit_children(const struct walk *walk, const struct step *step, char *place,
                                 size_t index) {
    for (const struct step *child = step + 1; child < step + step->span; child += child->span) {
        enum fault fault = visit(walk, child, place, index);
        if (fault) {
            return fault;
        }
    }
    return FAULT_NONE;
}

static bool may_write(const struct walk *walk, const char *place) {
    return walk->pass == WRITE ||
           (walk->pass == PROBE &&
            (uintptr_t)place - (uintptr_t)walk->scratch < walk->scratch_bytes);
}

/* Inlined with a constant size, this is a loop of plain loads and stores. */
static inline void copy_strided(char *to, size_t to_stride, const char *from, size_t from_stride,
                                size_t count, size_t size) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * to_stride, from + i * from_stride, size);
    }
}

static inline void move_column(bool reading, char *packed, char *place, size_t stride, size_t count,
                               size_t size) {
    if (reading) {
        copy_strided(packed, size, place, stride, count, size);
    } else {
        copy_strided(place, stride, packed, size, count, size);
    }
}

/* The padding of a long double is zero in the row, and is left alone in the program. */
static void move_padded(bool reading, const struct step *leaf, char *packed, char *place) {
    size_t value_bytes = sizeof(long double) - leaf->padding;
    for (size_t part = 0; part < leaf->size; part += sizeof(long double)) {
        move_column(reading, packed + part, place + part, 0, 1, value_bytes);
        if (reading) {
            memset(packed + part + value_bytes, 0, leaf->padding);
        }
    }
}

__attribute__((cold, noinline)) static void show(struct visitor *visitor, const struct step *leaf,
                                                 char *place, size_t stride, size_t first,
                                                 size_t count) {
    size_t part = leaf->padding ? sizeof(long double) : leaf->size;
    for (size_t i = 0; i < count; i++) {
        for (size_t done = 0; done < leaf->size; done += part) {
            visitor->visit(visitor, place + i * stride + done,
                           leaf->row_offset + (first + i) * leaf->size + done,
                           part - leaf->padding);
        }
    }
}

/* Moves `count` elements of a leaf, from element `first`. */
static void move(const struct walk *walk, const struct step *leaf, char *place, size_t stride,
                 size_t first, size_t count) {
    bool reading = walk->pass <= READ_OUTPUTS;
    char *packed = walk->row + leaf->row_offset + first * leaf->size;
    if (__builtin_expect(walk->visitor != NULL, 0)) {
        show(walk->visitor, leaf, place, stride, first, count);
        return;
    }
    if (!reading && !may_write(walk, place)) {
        return;
    }
    if (leaf->padding) {
        for (size_t i = 0; i < count; i++) {
            move_padded(reading, leaf, packed + i * leaf->size, place + i * stride);
        }
    } else if (stride == leaf->size) {
        copy_bytes(reading ? packed : place, reading ? place : packed, count * leaf->size);
    } else if (leaf->size == sizeof(double)) {
        move_column(reading, packed, place, stride, count, sizeof(double));
    } else if (leaf->size == sizeof(float)) {
        move_column(reading, packed, place, stride, count, sizeof(float));
    } else {
        move_column(reading, packed, place, stride, count, leaf->size);
    }
}

enum fault array_extent(const phasm_node *array, const char *row, enum side side, size_t index,
                        size_t *length, size_t *stride) {
    *length = array->count;
    *stride = array->stride;
    if (array->control) {
        *length = (size_t)row_control(row, array->control, side, index, node_entries(array));
        if (*length > array->count) { /* or negative */
            return FAULT_LENGTH;
        }
    }
    if (array->factor && *length > 1) {
        int64_t factor = row_control(row, array->factor, side, index, node_entries(array));
        if (factor < 1 || (size_t)factor > PTRDIFF_MAX / (array->stride * array->count)) {
            return FAULT_LENGTH;
        }
        *stride *= (size_t)factor;
    }
    return FAULT_NONE;
}

static enum fault visit_array(const struct walk *walk, const struct step *step, char *place,
                              size_t index) {
    const phasm_node *node = step->node;
    size_t length;
    size_t stride;
    enum fault fault = array_extent(node, walk->row, walk->side, index, &length, &stride);
    if (fault || length == 0) {
        return fault;
    }
    /* Nothing says that a buffer has room for more than it came with. */
    if (walk->pass == PROBE && node->control && node->control->direction == PHASM_INOUT &&
        (int64_t)length >
            row_control(walk->row, node->control, SIDE_IN, index, node_entries(node))) {
        return FAULT_LENGTH;
    }
    if (step->flat && place) {
        for (const struct step *leaf = step + 1; leaf < step + step->span; leaf++) {
            move(walk, leaf, place + leaf->offset, stride, index * node->count, length);
        }
        return FAULT_NONE;
    }
    for (size_t i = 0; i < length && !fault; i++) {
        fault =
            visit_children(walk, step, place ? place + i * stride : NULL, index * node->count + i);
    }
    return fault;
}

/* Reading the inputs records a presence or length. Later passes must find it unchanged, since the
 * model cannot allocate or free. */
static bool settle_control(const struct walk *walk, const phasm_variable *control, size_t index,
                           size_t found) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): these optics always have a control */
    char *bytes = walk->row + control->offset[SIDE_IN] + index * type_size(control->type);
    if (walk->pass == READ_INPUTS) {
        type_store_integer(control->type, bytes, (int64_t)found);
    }
    return type_load_integer(control->type, bytes) == (int64_t)found;
}

static char *pointer_at(const char *place) {
    char *pointer;
    memcpy(&pointer, place, sizeof pointer);
    return pointer;
}

static char *next_item(const struct walk *walk, const struct step *step, char *place, char *item,
                       size_t position) {
    const phasm_optic *custom = &step->node->custom;
    if (step->optic == OPTIC_LIST) {
        return item ? pointer_at(item + step->node->offset) : place;
    }
    return custom->next(custom->context, place, position, walk->scratch + step->scratch_offset);
}

/* A list or an iteration. A cycle ends as a length over the maximum. */
static enum fault visit_sequence(const struct walk *walk, const struct step *step, char *place,
                                 size_t index) {
    const phasm_node *node = step->node;
    size_t length = 0;
    for (char *item = NULL; place && (item = next_item(walk, step, place, item, length));
         length++) {
        enum fault fault = length == node->count
                               ? FAULT_LENGTH
                               : visit_children(walk, step, item, index * node->count + length);
        if (fault) {
            return fault;
        }
    }
    return settle_control(walk, node->control, index, length) ? FAULT_NONE : FAULT_LENGTH;
}

/* A view is stored back only if the visitor changed it, since the way back may round. */
static enum fault show_view(const struct walk *walk, const struct step *step, char *place,
                            size_t index) {
    const phasm_optic *custom = &step->node->custom;
    char *copy = walk->scratch + step->scratch_offset;
    size_t changes = walk->visitor->changes;
    enum fault fault = custom->get(custom->context, place, copy)
                           ? visit_children(walk, step, copy, index)
                           : FAULT_NULL;
    if (fault || !custom->set || walk->visitor->changes == changes) {
        return fault;
    }
    if (custom->accepts && !custom->accepts(custom->context, place, copy)) {
        return FAULT_OUTPUT_UNFIT;
    }
    custom->set(custom->context, place, copy);
    return FAULT_NONE;
}

static enum fault visit_view(const struct walk *walk, const struct step *step, char *place,
                             size_t index) {
    const phasm_optic *custom = &step->node->custom;
    if (!place) {
        return visit_children(walk, step, NULL, index);
    }
    if (walk->visitor) {
        return show_view(walk, step, place, index);
    }
    char *copy = walk->scratch + step->scratch_offset;
    bool writing = walk->pass >= PROBE;
    bool overwritten = writing && step->node->is_property && step[1].optic == OPTIC_PRIMITIVE;
    if (!overwritten && !custom->get(custom->context, place, copy)) {
        return FAULT_NULL;
    }
    enum fault fault = visit_children(walk, step, copy, index);
    if (fault || !writing || !custom->set) {
        return fault;
    }
    if (walk->pass == PROBE && custom->accepts && !custom->accepts(custom->context, place, copy)) {
        return FAULT_OUTPUT_UNFIT;
    }
    if (may_write(walk, place)) {
        custom->set(custom->context, place, copy);
    }
    return FAULT_NONE;
}

static enum fault visit(const struct walk *walk, const struct step *step, char *place,
                        size_t index) {
    const phasm_node *node = step->node;
    if (walk->pass == FORESEE && (optic_has_functions(step->optic) ||
                                  (node->control && variable_has(node->control, SIDE_OUT)))) {
        return FAULT_NONE;
    }
    place = place ? place + step->offset : NULL;
    switch (step->optic) {
    case OPTIC_PRIMITIVE:
        if (!place) {
            return FAULT_NULL;
        }
        move(walk, step, place, step->size, index, 1);
        return FAULT_NONE;
    case OPTIC_ARRAY:
        return visit_array(walk, step, place, index);
    case OPTIC_LIST:
    case OPTIC_ITERATE:
        return visit_sequence(walk, step, place, index);
    case OPTIC_VIEW:
        return visit_view(walk, step, place, index);
    case OPTIC_OPTIONAL:
        if (!settle_control(walk, node->control, index, place != NULL)) {
            return FAULT_NULL;
        }
        return place ? visit_children(walk, step, place, index) : FAULT_NONE;
    case OPTIC_CASE:
        return row_control(walk->row, node->control, walk->side, index, node->repeats) == node->tag
                   ? visit_children(walk, step, place, index)
                   : FAULT_NONE;
    case OPTIC_ACCESSOR:
        return visit_children(
            walk, step, place ? node->custom.locate(node->custom.context, place) : NULL, index);
    default:
        place = place ? pointer_at(place) : NULL;
        if (walk->targets) {
            *walk->targets = (*walk->targets + (uintptr_t)place) * UINT64_C(0x9e3779b97f4a7c15);
        }
        return visit_children(walk, step, place, index);
    }
}

static inline enum fault run_walk(const struct site *site, struct walk walk) {
    walk.scratch = site->scratch;
    walk.scratch_bytes = site->plan->scratch_bytes;
    const struct plan_side *own = &site->plan->sides[walk.side];
    for (size_t i = 0; i < own->step_count; i += own->steps[i].span) {
        enum fault fault = visit(&walk, &own->steps[i], site->roots[own->steps[i].root], 0);
        if (fault) {
            return fault;
        }
    }
    return FAULT_NONE;
}

static enum fault run_pass(const struct site *site, enum pass pass, char *row, uint64_t *targets) {
    return run_walk(site, (struct walk){pass, pass == READ_INPUTS ? SIDE_IN : SIDE_OUT, row,
                                        .targets = targets});
}

enum fault site_visit(const struct site *site, enum side side, char *row, struct visitor *visitor) {
    const struct plan_side *own = &site->plan->sides[side];
    for (const struct copy *copy = own->copies; copy < own->copies + own->copy_count; copy++) {
        visitor->visit(visitor, site->roots[copy->root] + copy->offset, copy->row_offset,
                       copy->size);
    }
    return run_walk(
        site, (struct walk){side == SIDE_IN ? WRITE : FORESEE, side, row, .visitor = visitor});
}

static void clear_absent(const struct binding *binding, enum side side, char *row) {
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        if (variable->conditional && variable_has(variable, side)) {
            memset(row + variable->offset[side], 0, variable_bytes(variable));
        }
    }
}

enum fault site_walk_gather(struct site *site, enum side side, char *row) {
    const struct plan *plan = site->plan;
    if (plan->has_absent) {
        clear_absent(plan->binding, side, row);
    }
    enum fault fault = run_pass(site, side == SIDE_IN ? READ_INPUTS : READ_OUTPUTS, row, NULL);
    if (!fault && side == SIDE_IN && !plan->extents) {
        row_set_code(plan->binding, row, aliasing_code(site, row));
    }
    return fault;
}

enum fault site_check_outputs(const struct site *site, char *row, uint64_t *targets) {
    *targets = 0;
    return run_pass(site, FORESEE, row, targets);
}

enum fault site_walk_scatter(const struct site *site, char *row) {
    /* Only a plan with extents has had all its roots checked for null. */
    bool probe = site->plan->sides[SIDE_OUT].needs_probe || !site->plan->extents;
    enum fault fault = probe ? run_pass(site, PROBE, row, NULL) : FAULT_NONE;
    return fault ? fault : run_pass(site, WRITE, row, NULL);
}
