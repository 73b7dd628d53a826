/* Spells out the steps that lead to a box, with the extent of each array on the way. */
#include "discover/source/paths.h"

#include <stdlib.h>
#include <string.h>

struct route {
    struct analysis *analysis;
    struct arena *arena;
    const struct box *box;
    const struct formula *const *most;
    struct step *steps;
    size_t count;
    size_t axis;
    struct step hidden; /* what anonymous records add to the next field */
    const char *doubt;
};

size_t axis_declared(const struct view *view, size_t axis) {
    const struct node *node = view_axis(view, axis);
    if (view->factor && (axis == view->factor_axis || axis == view->factor_axis + 1)) {
        return 0;
    }
    if (node->kind != NODE_TARGET || !data_matches(node->parent->type->target, node->type)) {
        return node->declared;
    }
    /* Old code writes x[1] for a parameter of any length. */
    return node->parent->type->count > 1 ? node->parent->type->count : 0;
}

static const struct formula *count_of(struct algebra *algebra, const struct range *range) {
    const struct formula *span = formula_add(algebra, range->high, -1, range->low);
    return formula_shift(algebra, formula_divide(algebra, span, range->step), 1);
}

bool range_is_bindable(struct algebra *algebra, const struct range *range, bool is_declared) {
    const struct formula *count = count_of(algebra, range);
    if (!formula_is_constant(range->low) || !formula_is_fixed(count) || count->count == 0) {
        return formula_is_constant(range->low) && formula_is_constant(count);
    }
    const struct term *term = &count->terms[0];
    return count->count == 1 && count->constant == 0 && term->factor > 0 &&
           !term->symbol->is_presence &&
           ((term->factor == 1 && !term->partner) || (range->step == 1 && !is_declared));
}

static const char *symbol_path(struct analysis *analysis, const struct symbol *symbol) {
    return symbol ? address_path(analysis, symbol->origin) : NULL;
}

static const char *formula_text(struct analysis *analysis, const struct formula *formula) {
    struct arena *arena = analysis->algebra.arena;
    const char *text = "";
    for (size_t i = 0; i <= formula->count; i++) {
        const struct term term =
            i < formula->count ? formula->terms[i] : (struct term){.factor = formula->constant};
        if (term.factor == 0 && i > 0) {
            break;
        }
        if (i > 0) {
            text = arena_format(arena, "%s %c ", text, term.factor < 0 ? '-' : '+');
        } else if (term.factor < 0) {
            text = "-";
        }
        if (!term.symbol || llabs(term.factor) != 1) {
            text =
                arena_format(arena, "%s%lld%s", text, llabs(term.factor), term.symbol ? " * " : "");
        }
        if (term.symbol) {
            text = arena_format(arena, "%s%s%s%s", text, symbol_path(analysis, term.symbol),
                                term.partner ? " * " : "",
                                term.partner ? symbol_path(analysis, term.partner) : "");
        }
    }
    return text;
}

static void add_step(struct route *route, struct step step) {
    ARENA_APPEND(route->arena, route->steps, route->count, step);
}

static void add_elements(struct route *route, const struct node *node, struct extent extent) {
    add_step(route, (struct step){
                        .kind = STEP_ELEMENTS, .spelling = node->type->spelling, .extent = extent});
}

/* The parameter that counts a row of `double a[n][m]`, which libclang shows only in the spelling.
 * A callee's names are not the function's. */
static const char *row_length(const struct route *route, const struct node *node) {
    const struct data_type *row = node->type;
    if (node->parent->parent || node->parent->type->target != row) {
        return NULL;
    }
    const struct prototype *prototype = &route->analysis->frame->function->body->prototype;
    const char *bracket =
        row->spelling && row->kind == DATA_ARRAY ? strchr(row->spelling, '[') : NULL;
    for (size_t i = 0; bracket && row->target->size > 0 && i < prototype->parameter_count; i++) {
        const char *name = prototype->parameters[i].name;
        if (strncmp(bracket + 1, name, strlen(name)) == 0 && bracket[1 + strlen(name)] == ']') {
            return name;
        }
    }
    return NULL;
}

static void note_doubt(struct route *route, const struct range *range) {
    route->doubt = "uses a number of elements that the source does not show";
    if (formula_is_fixed(range->low) && formula_is_fixed(range->high)) {
        const char *low = formula_text(route->analysis, range->low);
        const char *high = formula_text(route->analysis, range->high);
        route->doubt = arena_format(route->arena,
                                    "uses elements %s to %s, which is no plain length", low, high);
    }
}

/* A count such as 3 * n, or m * n, becomes an axis for each of its factors. */
static void add_counted(struct route *route, const struct node *node, struct extent extent,
                        const struct term *count) {
    struct extent inner = {.stride = extent.stride, .element_size = extent.element_size};
    const char *partner = symbol_path(route->analysis, count->partner);
    extent.length = symbol_path(route->analysis, count->symbol);
    extent.stride *= (size_t)count->factor;
    extent.stride_factor = partner ? partner : extent.stride_factor;
    extent.count = partner ? 0 : extent.count / (size_t)count->factor;
    add_elements(route, node, extent);
    if (partner) {
        add_elements(route, node,
                     (struct extent){.length = partner,
                                     .stride = extent.stride,
                                     .element_size = extent.element_size});
    }
    if (count->factor > 1) {
        inner.count = (size_t)count->factor;
        add_elements(route, node, inner);
    }
}

static void add_range(struct route *route, const struct node *node, const char *factor) {
    struct algebra *algebra = &route->analysis->algebra;
    const size_t axis = route->axis++;
    const struct range *range = &route->box->ranges[axis];
    struct extent extent = {.declared = axis_declared(&route->box->view, axis),
                            .element_size = node->type->size,
                            .stride_factor = factor};
    if (extent.element_size == 0 && !factor) {
        extent.stride_factor = row_length(route, node);
        extent.element_size = extent.stride_factor ? node->type->target->size : 0;
    }
    extent.stride = extent.element_size;
    const struct formula *count = count_of(algebra, range);
    if (!range_is_bindable(algebra, range, extent.declared > 0) || extent.element_size == 0 ||
        (extent.stride_factor &&
         (range->low->constant != 0 || (count->count > 0 && count->terms[0].partner)))) {
        note_doubt(route, range);
        add_elements(route, node, extent);
        return;
    }
    extent.first = range->low->constant;
    extent.stride *= formula_is(count, 1) ? 1 : (size_t)range->step;
    if (count->count == 0) {
        extent.count = (size_t)count->constant;
        extent.declared = range->high->constant < (int64_t)extent.declared ? extent.declared : 0;
        add_elements(route, node, extent);
        return;
    }
    const struct formula *most = route->most ? route->most[axis] : NULL;
    extent.count = most && most->constant >= extent.first
                       ? (size_t)((most->constant - extent.first) / range->step + 1)
                       : 0;
    add_counted(route, node, extent, &count->terms[0]);
}

static bool is_first_only(const struct range *range) {
    return formula_is(range->low, 0) && formula_is(range->high, 0);
}

static void add_axis(struct route *route, const struct node *node) {
    const struct view *view = &route->box->view;
    if (node->kind != NODE_ELEMENTS) {
        add_step(route, (struct step){.kind = STEP_DEREF,
                                      .spelling = node->type->spelling,
                                      .is_optional =
                                          node->kind == NODE_TARGET && node->parent->is_optional});
    }
    bool is_split = view->factor && view->factor_axis == route->axis;
    if (is_split) {
        add_range(route, node, symbol_path(route->analysis, view->factor));
    }
    if (node->kind == NODE_LIST) {
        add_step(route, (struct step){.kind = STEP_LIST,
                                      .spelling = node->type->spelling,
                                      .name = node->member->name,
                                      .offset = node->member->offset});
        route->axis++;
    } else if (is_first_only(&route->box->ranges[route->axis]) &&
               (is_split || (node->kind == NODE_TARGET && !node->is_array))) {
        route->axis++;
    } else {
        add_range(route, node, NULL);
    }
}

static void add_field(struct route *route, const struct node *node) {
    const struct data_member *member = node->member;
    struct step *step = &route->hidden;
    step->offset += member->offset;
    step->in_union |= node->parent->type->kind == DATA_UNION;
    if (!member->name) {
        return;
    }
    bool is_tagged = step->in_union && route->box->tag.symbol;
    for (size_t i = 0; i < route->count; i++) {
        is_tagged &= !route->steps[i].tag;
    }
    add_step(route,
             (struct step){
                 .kind = STEP_FIELD,
                 .spelling = node->type->spelling,
                 .name = member->name,
                 .offset = step->offset,
                 .bit_offset = member->bit_offset,
                 .bit_width = member->bit_width,
                 .in_union = step->in_union,
                 .tag = is_tagged ? symbol_path(route->analysis, route->box->tag.symbol) : NULL,
                 .tag_value = is_tagged ? route->box->tag.value : 0,
             });
    *step = (struct step){0};
}

static void add_steps(struct route *route, const struct node *node) {
    if (node->parent) {
        add_steps(route, node->parent);
        if (node_is_axis(node)) {
            add_axis(route, node);
        } else {
            add_field(route, node);
        }
    }
}

struct place box_place(struct analysis *analysis, const struct box *box,
                       const struct formula *const *most, const char **doubt) {
    struct route route = {
        .analysis = analysis, .arena = analysis->algebra.arena, .box = box, .most = most};
    const struct node *node = box->view.node;
    const struct variable *variable = node->root->variable;
    add_steps(&route, node);
    *doubt = route.doubt;
    return (struct place){
        .root = {.kind = variable->kind,
                 .name = variable->name,
                 .spelling = variable->type->spelling,
                 .is_thread_local = variable->is_thread_local,
                 .symbol = variable->symbol,
                 .declared = variable->declared},
        .steps = route.steps,
        .step_count = route.count,
        .type = node->type->kind == DATA_PRIMITIVE ? node->type->primitive : 0,
        .is_enum = node->type->is_enum,
        .evidence = FROM_SOURCE,
    };
}

const char *address_path(struct analysis *analysis, const struct address *address) {
    struct box box = {.view.node = address->node};
    for (size_t i = 0; i < address->node->rank; i++) {
        const struct formula *index =
            formula_is_constant(address->indices[i]) ? address->indices[i] : NULL;
        box.ranges[i] = (struct range){index, index, 1};
    }
    const char *doubt = NULL;
    const struct place place = box_place(analysis, &box, NULL, &doubt);
    return place_path(analysis->algebra.arena, &place);
}
