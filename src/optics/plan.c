/* Compiles a binding into a plan, and makes each thread's site for it. */
#include "optics/builder.h"
#include "optics/steps.h"

#include <stdlib.h>

enum {
    SCRATCH_ALIGNMENT = 64, /* enough for any type that a view may give */
    NO_STAGE = 0,
    MOST_PAIRED_ROOTS = 64,
};

/* A variable can be read only after the lengths, strides and tags above it, so the steps come in
 * stages: each holds the part of the tree that leads to its variables. Outputs are written in one
 * stage, were it not that the same steps read them for a capture. */
struct compiler {
    struct plan *plan;
    struct plan_side *own;
    size_t *stages; /* by variable, from 1; NO_STAGE if it is a copy or not on this side */
    size_t stage;
    enum side side;
    size_t capacity;
    size_t root;
};

static size_t padding_of(phasm_type type) {
    return type_size(type_of_part(type)) - type_value_bytes(type_of_part(type));
}

/* Goes on from the last one, since variables mostly come in the order of their roots. */
static size_t index_of_root(struct compiler *compiler, const phasm_node *root) {
    const struct binding *binding = compiler->plan->binding;
    while (binding->roots[compiler->root] != root) {
        compiler->root = compiler->root + 1 < binding->root_count ? compiler->root + 1 : 0;
    }
    return compiler->root;
}

static bool make_copy(struct compiler *compiler, const phasm_variable *variable,
                      struct copy *copy) {
    const phasm_node *node = variable->node;
    size_t size = type_size(variable->type);
    size_t offset = 0;
    if (node->optic != OPTIC_PRIMITIVE || padding_of(variable->type)) {
        return false;
    }
    for (node = node->parent; node->parent; node = node->parent) {
        if (node->optic == OPTIC_FIELD) {
            offset += node->offset;
        } else if (node->optic == OPTIC_ARRAY && !node->control && !node->factor &&
                   node->stride == size) {
            size *= node->count;
        } else {
            return false;
        }
    }
    *copy = (struct copy){(uint32_t)index_of_root(compiler, node), (uint32_t)size, offset,
                          variable->offset[compiler->side]};
    return true;
}

static size_t stage_of(const struct compiler *compiler, const phasm_variable *variable) {
    size_t stage = 1;
    for (const phasm_node *node = variable->node->parent; node; node = node->parent) {
        const phasm_variable *needed[] = {node->variable ? NULL : node->control, node->factor};
        for (size_t i = 0; i < 2; i++) {
            if (needed[i] && compiler->stages[needed[i]->index] >= stage) {
                stage = compiler->stages[needed[i]->index] + 1;
            }
        }
    }
    return stage;
}

static struct step *add_step(struct compiler *compiler, const phasm_node *node, size_t offset) {
    struct plan_side *own = compiler->own;
    if (own->step_count == compiler->capacity) {
        compiler->capacity = 2 * compiler->capacity + 8;
        struct step *steps = realloc(own->steps, compiler->capacity * sizeof *steps);
        if (!steps) {
            return NULL;
        }
        own->steps = steps;
    }
    struct step *step = &own->steps[own->step_count++];
    *step =
        (struct step){.optic = node->optic, .root = compiler->root, .offset = offset, .node = node};
    if (node->optic == OPTIC_PRIMITIVE) {
        step->size = type_size(node->variable->type);
        step->padding = padding_of(node->variable->type);
        step->row_offset = node->variable->offset[compiler->side];
    }
    return step;
}

/* Once its children are in. A step that leads to nothing of this stage is taken back. */
static void close_step(const struct compiler *compiler, size_t position) {
    struct plan_side *own = compiler->own;
    struct step *step = &own->steps[position];
    const phasm_node *node = step->node;
    step->span = own->step_count - position;
    if (step->span == 1 &&
        !(node->variable && compiler->stages[node->variable->index] == compiler->stage)) {
        own->step_count--;
        return;
    }
    step->flat = step->optic == OPTIC_ARRAY;
    for (size_t i = 1; i < step->span; i++) {
        step->flat &= step[i].optic == OPTIC_PRIMITIVE;
    }
    step->scratch_offset = compiler->plan->scratch_bytes;
    compiler->plan->scratch_bytes +=
        (node->custom.size + SCRATCH_ALIGNMENT - 1) / SCRATCH_ALIGNMENT * SCRATCH_ALIGNMENT;
    own->needs_probe |= node->control || node->factor ||
                        (node->optic != OPTIC_ARRAY && node->optic != OPTIC_PRIMITIVE);
}

static bool compile_node(struct compiler *compiler, const phasm_node *node, size_t offset) {
    bool folded = !node->parent || node->optic == OPTIC_FIELD;
    size_t position = compiler->own->step_count;
    if (!folded && !add_step(compiler, node, offset)) {
        return false;
    }
    for (const phasm_node *child = node->children; child; child = child->sibling) {
        if (!compile_node(compiler, child, folded ? offset + node->offset : 0)) {
            return false;
        }
    }
    if (!folded) {
        close_step(compiler, position);
    }
    return true;
}

static bool compile_side(struct plan *plan, enum side side) {
    const struct binding *binding = plan->binding;
    struct plan_side *own = &plan->sides[side];
    struct compiler compiler = {.plan = plan, .own = own, .side = side};
    compiler.stages = calloc(binding->variable_count, sizeof *compiler.stages);
    own->copies = calloc(binding->variable_count, sizeof *own->copies);
    bool compiled = compiler.stages && own->copies;
    size_t last_stage = NO_STAGE;
    for (size_t i = 0; compiled && i < binding->variable_count; i++) {
        if (!variable_has(binding->variables[i], side)) {
            continue;
        }
        if (make_copy(&compiler, binding->variables[i], &own->copies[own->copy_count])) {
            own->copy_count++;
        } else {
            compiler.stages[i] = stage_of(&compiler, binding->variables[i]);
            last_stage = compiler.stages[i] > last_stage ? compiler.stages[i] : last_stage;
        }
    }
    for (compiler.stage = 1; compiler.stage <= last_stage; compiler.stage++) {
        for (compiler.root = 0; compiled && compiler.root < binding->root_count; compiler.root++) {
            compiled = compile_node(&compiler, binding->roots[compiler.root], 0);
        }
    }
    free(compiler.stages);
    return compiled;
}

static bool list_pairs(struct plan *plan) {
    uint32_t count = (uint32_t)plan->binding->root_count;
    plan->pairs = calloc(count * count / 2 + 1, sizeof *plan->pairs);
    for (uint32_t a = 0; plan->pairs && a < count; a++) {
        for (uint32_t b = 0; b < a; b++) {
            const struct region *x = &plan->extents[a];
            const struct region *y = &plan->extents[b];
            if (x->written || y->written) {
                plan->pairs[plan->pair_count++] = (struct root_pair){
                    a, b, x->end - y->start - 1, x->end - x->start + y->end - y->start - 1};
            }
        }
    }
    return plan->pairs != NULL;
}

static bool survey(struct plan *plan) {
    const struct binding *binding = plan->binding;
    bool rigid = true;
    for (size_t i = 0; i < binding->node_count; i++) {
        const phasm_node *node = binding->nodes[i];
        plan->has_absent |= node->control != NULL;
        plan->calls_functions |= optic_has_functions(node->optic);
        plan->region_capacity += !node->parent || optic_leaves_place(node->optic);
        rigid &= !node->control && !node->factor && !optic_leaves_place(node->optic);
    }
    if (rigid) {
        plan->extents = calloc(binding->root_count, sizeof *plan->extents);
        if (!plan->extents) {
            return false;
        }
        aliasing_extents(binding, plan->extents);
    }
    return !rigid || binding->root_count > MOST_PAIRED_ROOTS || list_pairs(plan);
}

struct plan *plan_compile(const struct binding *binding, struct error *error) {
    struct plan *plan = calloc(1, sizeof *plan);
    if (plan) {
        plan->binding = binding;
    }
    if (!plan || !survey(plan) || !compile_side(plan, SIDE_IN) || !compile_side(plan, SIDE_OUT)) {
        (void)FAIL_MEMORY(error);
        plan_discard(plan);
        return NULL;
    }
    return plan;
}

void plan_discard(struct plan *plan) {
    if (!plan) {
        return;
    }
    for (int side = 0; side < SIDE_COUNT; side++) {
        free(plan->sides[side].copies);
        free(plan->sides[side].steps);
    }
    free(plan->extents);
    free(plan->pairs);
    free(plan);
}

bool site_init(struct site *site, const struct plan *plan) {
    *site = (struct site){
        .plan = plan,
        .local_count = plan->binding->local_count,
        .roots = calloc(plan->binding->root_count, sizeof *site->roots),
        .regions = calloc(plan->region_capacity, sizeof *site->regions),
        .scratch = aligned_alloc(SCRATCH_ALIGNMENT, plan->scratch_bytes + SCRATCH_ALIGNMENT),
    };
    if (!site->roots || !site->regions || !site->scratch) {
        site_release(site);
        return false;
    }
    memset(site->scratch, 0, plan->scratch_bytes);
    site_enter_thread(site);
    return true;
}

void site_release(struct site *site) {
    free(site->roots);
    free(site->regions);
    free(site->scratch);
    *site = (struct site){0};
}

void site_enter_thread(struct site *site) {
    const struct binding *binding = site->plan->binding;
    for (size_t i = binding->local_count; i < binding->root_count; i++) {
        const phasm_node *root = binding->roots[i];
        site->roots[i] = root->optic == OPTIC_GLOBAL ? (char *)root->address
                                                     : thread_local_address(&root->thread_place);
    }
    site->checked = false;
}

enum fault site_check(struct site *site) {
    const struct plan *plan = site->plan;
    site->checked = false;
    bool any_null = false;
    for (size_t i = 0; i < plan->binding->local_count; i++) {
        any_null |= !site->roots[i];
    }
    /* A step looks for null as it goes, but one of several leaves might be written first. */
    if (any_null && plan->extents) {
        return FAULT_NULL;
    }
    for (int side = 0; any_null && side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < plan->sides[side].copy_count; i++) {
            if (!site->roots[plan->sides[side].copies[i].root]) {
                return FAULT_NULL;
            }
        }
    }
    site->aliasing = plan->extents ? aliasing_code(site, NULL) : 0;
    site->checked = true;
    return FAULT_NONE;
}
