/* The counts follow optics/walk.c, optics/aliasing.c and runtime/piece_commit.c. */
#include "predict/walk_cost.h"

#include "optics/steps.h"

#include <stdlib.h>

/* A plain copy is a load and a store, and a visit is a call and a switch besides. */
#define COPY_VISITS 0.25

enum {
    POINTS = 4
};

struct point {
    double x, y, value;
};

struct curve {
    double scale;
    int length;
    struct point *points;
};

struct reference_walk {
    struct binding *binding;
    struct plan *plan;
    struct site site;
    char *row;
    struct curve curve;
    struct point points[POINTS];
};

/* The leaves of a flat array move as columns, so each is entered once for the whole array. */
static double side_visits(const struct plan_side *side) {
    double visits = 0;
    for (size_t i = 0; i < side->step_count; i += side->steps[i].flat ? side->steps[i].span : 1) {
        const struct step *step = &side->steps[i];
        const phasm_node *above = step->node->parent;
        double entries = above ? (double)above->repeats : 1;
        double leaves = step->flat ? (double)step->span - 1 : 0;
        visits += entries * (1 + leaves + leaves * (double)step->node->count * COPY_VISITS);
    }
    return visits;
}

double walk_visits(const struct plan *plan, bool in_batch) {
    const struct plan_side *inputs = &plan->sides[SIDE_IN];
    const struct plan_side *outputs = &plan->sides[SIDE_OUT];
    /* Where places depend on the data, each call looks for overlaps, and a batch reads twice. */
    double survey = plan->extents ? 0 : (double)plan->binding->node_count;
    double reading = side_visits(inputs) + COPY_VISITS * (double)inputs->copy_count + survey;
    return reading * (in_batch && !plan->extents ? 2 : 1) +
           side_visits(outputs) * (outputs->needs_probe ? 2 : 1) +
           COPY_VISITS * (double)outputs->copy_count;
}

static void add_double(phasm_node *node, const char *name, size_t offset,
                       phasm_direction direction) {
    phasm_primitive(phasm_field(node, name, offset), PHASM_DOUBLE, name, direction);
}

static struct binding *bind_curve(struct error *error) {
    phasm_builder *builder = phasm_builder_new("curve");
    phasm_node *curve = phasm_local(builder, "curve");
    add_double(curve, "scale", offsetof(struct curve, scale), PHASM_IN);
    phasm_variable *length = phasm_primitive(
        phasm_field(curve, "length", offsetof(struct curve, length)), PHASM_INT32, "n", PHASM_IN);
    phasm_node *first = phasm_deref(phasm_field(curve, "points", offsetof(struct curve, points)));
    phasm_node *point = phasm_length(phasm_array(first, POINTS, sizeof(struct point)), length);
    add_double(point, "x", offsetof(struct point, x), PHASM_IN);
    add_double(point, "y", offsetof(struct point, y), PHASM_IN);
    add_double(point, "value", offsetof(struct point, value), PHASM_OUT);
    return binding_finish(builder, error);
}

struct reference_walk *reference_walk_new(struct error *error) {
    struct reference_walk *walk = calloc(1, sizeof *walk);
    if (!walk) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    walk->curve = (struct curve){1, POINTS, walk->points};
    walk->binding = bind_curve(error);
    walk->plan = walk->binding ? plan_compile(walk->binding, error) : NULL;
    walk->row = walk->plan ? calloc(1, walk->binding->row_bytes) : NULL;
    if (walk->plan && ((walk->row && site_init(&walk->site, walk->plan)) || FAIL_MEMORY(error))) {
        return walk;
    }
    reference_walk_free(walk);
    return NULL;
}

void reference_walk_free(struct reference_walk *walk) {
    if (walk) {
        site_release(&walk->site);
        free(walk->row);
        plan_discard(walk->plan);
        binding_free(walk->binding);
        free(walk);
    }
}

double reference_walk_visits(const struct reference_walk *walk) {
    return walk_visits(walk->plan, false);
}

void reference_walk_work(void *context, size_t repeats) {
    struct reference_walk *walk = context;
    const void *locals[] = {&walk->curve};
    for (; repeats > 0; repeats--) {
        if (!site_aim(&walk->site, locals) && !site_gather(&walk->site, SIDE_IN, walk->row)) {
            site_scatter(&walk->site, walk->row);
        }
    }
}
