/* Moves values between rows and the program's data, and never writes a place that has the right
 * bytes already: an input that does not vary may be a constant. */
#include "runtime/explore_stage.h"

#include "explore/confine.h"
#include "runtime/observe.h"

#include <stdlib.h>

struct mover {
    struct visitor visitor;
    char *row;
};

static void read_place(struct visitor *visitor, char *place, size_t row_offset, size_t size) {
    memcpy(((struct mover *)visitor)->row + row_offset, place, size);
}

/* Outputs are not compared, since they may never have been set. */
static void write_output(struct visitor *visitor, char *place, size_t row_offset, size_t size) {
    memcpy(place, ((struct mover *)visitor)->row + row_offset, size);
    visitor->changes++;
}

static void write_input(struct visitor *visitor, char *place, size_t row_offset, size_t size) {
    if (memcmp(place, ((struct mover *)visitor)->row + row_offset, size) != 0) {
        write_output(visitor, place, row_offset, size);
    }
}

bool stage_open(struct stage *stage, struct error *error) {
    struct site *site = &stage->worker->site;
    if (!(stage->live = calloc(1, site->plan->binding->row_bytes))) {
        return FAIL_MEMORY(error);
    }
    struct mover reader = {{read_place, 0}, stage->live};
    return (!site_gather(site, SIDE_IN, stage->live) &&
            !site_visit(site, SIDE_OUT, stage->live, &reader.visitor)) ||
           FAIL(
               error, PHASM_ERROR_ARGUMENT,
               "the first call has a null pointer or a bad length, so it cannot be a template; set "
               "explore mode just before a good one, with phasm_set_mode");
}

struct inspector {
    struct visitor visitor;
    const struct space *space;
    const char *live;
    enum side side;
    const phasm_variable *latest; /* that was visited, */
    bool is_written;              /* and whether samples write to it */
    const phasm_variable *culprit;
};

static bool lies_in(const phasm_variable *variable, enum side side, size_t row_offset) {
    return variable && variable_has(variable, side) &&
           row_offset - variable->offset[side] < variable_bytes(variable);
}

static void inspect_place(struct visitor *visitor, char *place, size_t row_offset, size_t size) {
    struct inspector *own = (struct inspector *)visitor;
    const struct binding *binding = own->space->binding;
    for (size_t i = 0; !lies_in(own->latest, own->side, row_offset); i++) {
        own->latest = binding->variables[i];
        own->is_written =
            lies_in(own->latest, own->side, row_offset) &&
            (own->side == SIDE_OUT || space_changes(own->space, own->live, own->latest));
    }
    if (own->is_written && !own->culprit && !memory_is_writable(place, size)) {
        own->culprit = own->latest;
    }
}

bool stage_check(struct stage *stage, const struct space *space, struct error *error) {
    for (enum side side = SIDE_IN; side < SIDE_COUNT; side++) {
        struct inspector inspector = {{inspect_place, 0}, space, stage->live, .side = side};
        site_visit(&stage->worker->site, side, stage->live, &inspector.visitor);
        if (inspector.culprit) {
            return FAIL(
                error, PHASM_ERROR_BINDING,
                "\"%s\" cannot be written, since it is a constant or lies in memory that other "
                "processes share; have the statement use a copy of it%s",
                inspector.culprit->name, side == SIDE_IN ? ", or declare it with phasm_fixed" : "");
        }
    }
    return true;
}

/* The outputs go first, since an input may lie in the same place. */
static bool write_inputs(struct stage *stage, const char *inputs) {
    struct site *site = &stage->worker->site;
    struct mover outputs = {{write_output, 0}, stage->live};
    struct mover writer = {{write_input, 0}, (char *)inputs};
    if (site_aim(site, stage->pointers)) {
        return false;
    }
    site_visit(site, SIDE_OUT, stage->live, &outputs.visitor);
    return !site_visit(site, SIDE_IN, writer.row, &writer.visitor);
}

bool stage_set(struct stage *stage, const char *inputs, char *row) {
    struct site *site = &stage->worker->site;
    memset(row, 0, site->plan->binding->row_bytes);
    return write_inputs(stage, inputs) && !site_gather(site, SIDE_IN, row) &&
           !site_check_outputs(site, row, &stage->targets);
}

enum fate stage_read(struct stage *stage, char *row) {
    return observe_outputs(stage->worker, stage->pointers, stage->targets, row) ? FATE_FINISHED
                                                                                : FATE_UNREADABLE;
}

bool stage_restore(struct stage *stage) {
    return write_inputs(stage, stage->live);
}
