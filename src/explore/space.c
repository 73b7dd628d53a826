/* Finds the axes from declared bounds and captured rows, and puts points into rows. */
#include "explore/space.h"

#include "optics/builder.h"
#include "optics/codec.h"
#include "optics/isos.h"
#include "optics/levels.h"
#include "store/captures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* More captures than this are sampled, which narrows their ranges by next to nothing. */
#define MOST_CAPTURED_BYTES ((size_t)128 << 20)

enum role {
    ROLE_VALUE,
    ROLE_LENGTH, /* never above the live call's, since nothing else tells a buffer's room */
    ROLE_TAG,    /* of a union of plain values */
    ROLE_KEPT,   /* as the live call has it */
};

struct finder {
    struct space *space;
    const struct space_source *source;
    struct captures captures;
    enum role *roles; /* by variable */
    struct error *error;
};

struct range {
    double low;
    double high; /* below `low` if it is empty */
};

/* ---- What may vary -------------------------------------------------------------------------- */

static bool is_plain_below(const phasm_node *node) {
    bool plain = !optic_leaves_place(node->optic) && node->optic != OPTIC_VIEW;
    for (const phasm_node *child = node->children; child && plain; child = child->sibling) {
        plain = is_plain_below(child);
    }
    return plain;
}

static void restrict_role(struct finder *finder, const phasm_variable *variable, enum role role) {
    if (variable && finder->roles[variable->index] < role) {
        finder->roles[variable->index] = role;
    }
}

/* Exploring cannot allocate, so lists, optional places and strides stay. Another case of a union
 * would overwrite bytes that no row holds. */
static void find_roles(struct finder *finder) {
    const struct binding *binding = finder->source->binding;
    for (size_t i = 0; i < binding->node_count; i++) {
        const phasm_node *node = binding->nodes[i];
        bool may_switch =
            node->optic == OPTIC_CASE && !finder->source->restorable && is_plain_below(node);
        restrict_role(finder, node->control,
                      node->optic == OPTIC_ARRAY ? ROLE_LENGTH
                      : may_switch               ? ROLE_TAG
                                                 : ROLE_KEPT);
        restrict_role(finder, node->factor, ROLE_KEPT);
        if (node->variable &&
            (node->variable->is_fixed || !variable_has(node->variable, SIDE_IN))) {
            restrict_role(finder, node->variable, ROLE_KEPT);
        }
    }
}

static bool axis_varies(const struct space *space, const phasm_variable *variable) {
    for (size_t i = 0; i < space->axis_count; i++) {
        if (space->axes[i].variable == variable) {
            return true;
        }
    }
    return false;
}

/* What governs a variable is declared before it, so its axes are known by now. */
static bool is_in_switching_case(const struct finder *finder, const phasm_variable *variable) {
    for (const phasm_node *node = variable->node->parent; node; node = node->parent) {
        if (node->optic == OPTIC_CASE &&
            space_changes(finder->space, finder->source->live, node->control)) {
            return true;
        }
    }
    return false;
}

static bool check_writable(const struct finder *finder, const phasm_variable *variable) {
    bool moved = false;
    for (const phasm_node *node = variable->node->parent; node; node = node->parent) {
        if (node->optic == OPTIC_VIEW && !moved && !node->writable) {
            return FAIL(
                finder->error, PHASM_ERROR_BINDING,
                "\"%s\" cannot be written, since %s() has no way back; give it a setter, or "
                "declare the variable with phasm_fixed",
                variable->name, node->name);
        }
        if (node->optic == OPTIC_VIEW && finder->source->restorable) {
            return FAIL(finder->error, PHASM_ERROR_BINDING,
                        "\"%s\" lies behind %s(), which may not put it back bit for bit; explore "
                        "with PHASM_WORKERS above 0",
                        variable->name, node->name);
        }
        moved |= optic_leaves_place(node->optic);
    }
    return true;
}

/* ---- Over what ------------------------------------------------------------------------------ */

static double seen(const phasm_variable *variable, double value) {
    return isos_forward(&(struct value_place){.variable = variable, .side = SIDE_IN}, value);
}

static const char *captured_row(const struct finder *finder, size_t index) {
    return (const char *)finder->captures.rows + index * finder->source->binding->row_bytes;
}

static bool read_captured(const struct finder *finder, size_t index, struct input_number input,
                          double *value) {
    return input_number_read(input, captured_row(finder, index), value) &&
           *value >= input.variable->low && *value <= input.variable->high &&
           isfinite(seen(input.variable, *value));
}

static struct range widened(const struct finder *finder, struct range range,
                            struct input_number input) {
    for (size_t i = 0; i < finder->captures.count; i++) {
        double value;
        if (read_captured(finder, i, input, &value)) {
            range = (struct range){fmin(range.low, value), fmax(range.high, value)};
        }
    }
    return range;
}

/* Inwards to the nearest value of the type. */
static double representable(phasm_type type, double value, float towards) {
    if (type_is_integer(type)) {
        return towards > 0 ? ceil(value) : floor(value);
    }
    float near = (float)value;
    bool outside = towards > 0 ? (double)near < value : (double)near > value;
    return type != PHASM_FLOAT ? value : (double)(outside ? nextafterf(near, towards) : near);
}

static bool is_usable(const phasm_variable *variable, struct range range) {
    char bytes[sizeof(long double)];
    phasm_type type = type_of_part(variable->type);
    return range.low <= range.high &&
           isfinite(seen(variable, range.high) - seen(variable, range.low)) &&
           type_store(type, bytes, range.low) && type_store(type, bytes, range.high);
}

static struct range declared_range(const phasm_variable *variable) {
    phasm_type type = type_of_part(variable->type);
    struct range range = {representable(type, variable->low, HUGE_VALF),
                          representable(type, variable->high, -HUGE_VALF)};
    return type == PHASM_BOOL && isfinite(range.low + range.high)
               ? (struct range){fmax(range.low, 0), fmin(range.high, 1)}
               : range;
}

static bool refuse_range(const struct finder *finder, const phasm_variable *variable) {
    if (isfinite(variable->low) && isfinite(variable->high)) {
        return FAIL(finder->error, PHASM_ERROR_BINDING,
                    "the bounds of \"%s\", %g to %g, do not suit its type or its log scale; narrow "
                    "them, or capture some calls first",
                    variable->name, variable->low, variable->high);
    }
    return FAIL(
        finder->error, PHASM_ERROR_BINDING,
        "\"%s\" has no range to explore; give it finite bounds with phasm_bounds, declare it "
        "with phasm_fixed, or capture some calls first",
        variable->name);
}

/* A category takes only the values that were captured. False if memory ran out. */
static bool list_categories(const struct finder *finder, struct input_number input,
                            struct axis *axis) {
    axis->categories = calloc(CODEC_MAX_CATEGORIES, sizeof *axis->categories);
    for (size_t i = 0; axis->categories && i < finder->captures.count; i++) {
        double rounded;
        int64_t value =
            type_load_integer(input.variable->type, captured_row(finder, i) + axis->offset);
        size_t place = 0;
        while (place < axis->category_count && axis->categories[place] < value) {
            place++;
        }
        int64_t *slot = axis->categories + place;
        if (read_captured(finder, i, input, &rounded) &&
            axis->category_count < CODEC_MAX_CATEGORIES &&
            (place == axis->category_count || *slot != value)) {
            memmove(slot + 1, slot, (axis->category_count++ - place) * sizeof *slot);
            *slot = value;
        }
    }
    return axis->categories != NULL;
}

/* The range is empty if the number is to stay as the live call has it. */
static bool find_range(const struct finder *finder, struct input_number input, struct axis *axis,
                       struct range *range) {
    const phasm_variable *variable = input.variable;
    enum role role = finder->roles[variable->index];
    *range = declared_range(variable);
    if (!is_usable(variable, *range)) {
        *range = widened(finder, (struct range){HUGE_VAL, -HUGE_VAL}, input);
        if (range->low <= range->high && role != ROLE_LENGTH && variable_is_category(variable) &&
            !list_categories(finder, input, axis)) {
            return FAIL_MEMORY(finder->error);
        }
    }
    if (role == ROLE_LENGTH) {
        range->low = fmax(range->low, 0);
        range->high =
            fmin(range->high, type_load(variable->type, finder->source->live + axis->offset));
    }
    if (range->low <= range->high || role != ROLE_VALUE) {
        return true;
    }
    if (variable->type == PHASM_BOOL) {
        *range = (struct range){fmax(variable->low, 0), fmin(variable->high, 1)};
    }
    /* An element that no captured call had is taken to be like the others. */
    for (input.number = 0;
         !variable_is_category(variable) && input.number < variable_numbers(variable);
         input.number++) {
        *range = widened(finder, *range, input);
    }
    return is_usable(variable, *range) || refuse_range(finder, variable);
}

static bool add_number(struct finder *finder, struct input_number input) {
    struct space *space = finder->space;
    const phasm_variable *variable = input.variable;
    phasm_type type = type_of_part(variable->type);
    struct axis axis = {variable,
                        .offset = variable->offset[SIDE_IN] + input.number * type_size(type)};
    struct range range;
    if (!find_range(finder, input, &axis, &range)) {
        free(axis.categories);
        return false;
    }
    double step = type_is_integer(type) ? 0.5 : 0; /* so that the ends get a whole share */
    axis.low = range.low;
    axis.high = range.high;
    axis.from = seen(variable, range.low - step);
    axis.to = seen(variable, range.high + step);
    if (!isfinite(axis.to - axis.from)) {
        axis.from = seen(variable, range.low);
        axis.to = seen(variable, range.high);
    }
    if (range.low < range.high || axis.category_count > 1) {
        space->most_levels[space->axis_count] = axis.category_count ? (double)axis.category_count
                                                : step > 0          ? range.high - range.low + 1
                                                                    : HUGE_VAL;
        space->axes[space->axis_count++] = axis;
        return true;
    }
    if (range.low == range.high) {
        space_set(&axis, 0, space->base);
    }
    free(axis.categories);
    return true;
}

static bool add_variable(struct finder *finder, const phasm_variable *variable) {
    const char *live = finder->source->live;
    bool all = is_in_switching_case(finder, variable);
    size_t numbers = finder->roles[variable->index] == ROLE_KEPT ? 0 : variable_numbers(variable);
    for (size_t number = 0; number < numbers; number++) {
        if ((all || row_has(live, variable, SIDE_IN, number / type_parts(variable->type))) &&
            !add_number(finder, (struct input_number){variable, number})) {
            return false;
        }
    }
    bool is_written = variable->direction == PHASM_INOUT ||
                      (numbers > 0 && space_changes(finder->space, live, variable));
    return !is_written || check_writable(finder, variable);
}

bool space_find(struct space *space, const struct space_source *source, struct error *error) {
    const struct binding *binding = source->binding;
    size_t numbers = 1;
    for (size_t i = 0; i < binding->variable_count; i++) {
        numbers += variable_has(binding->variables[i], SIDE_IN)
                       ? variable_numbers(binding->variables[i])
                       : 0;
    }
    *space =
        (struct space){binding, malloc(binding->row_bytes), calloc(numbers, sizeof(struct axis)),
                       .most_levels = calloc(numbers, sizeof(double))};
    struct finder finder = {space, source,
                            .roles = calloc(binding->variable_count + 1, sizeof(enum role)),
                            .error = error};
    bool found =
        space->base && space->axes && space->most_levels && finder.roles
            ? captures_read(source->folder, binding, MOST_CAPTURED_BYTES, &finder.captures, error)
            : FAIL_MEMORY(error);
    if (found) {
        memcpy(space->base, source->live, binding->row_bytes);
        space->captured_rows = finder.captures.totals.rows;
        find_roles(&finder);
    }
    for (size_t i = 0; found && i < binding->variable_count; i++) {
        found = add_variable(&finder, binding->variables[i]);
    }
    free(finder.roles);
    free(finder.captures.rows);
    return found && (space->axis_count > 0 ||
                     FAIL(error, PHASM_ERROR_BINDING,
                          "no input has more than one value to explore; give some of them bounds "
                          "with phasm_bounds"));
}

void space_release(struct space *space) {
    for (size_t i = 0; i < space->axis_count; i++) {
        free(space->axes[i].categories);
    }
    free(space->base);
    free(space->axes);
    free(space->most_levels);
}

/* ---- Points --------------------------------------------------------------------------------- */

void space_set(const struct axis *axis, double coordinate, char *row) {
    phasm_type type = type_of_part(axis->variable->type);
    if (axis->category_count > 0) {
        double count = (double)axis->category_count;
        type_store_integer(type, row + axis->offset,
                           axis->categories[(size_t)fmin(coordinate * count, count - 1)]);
        return;
    }
    double value = isos_backward(&(struct value_place){.variable = axis->variable, .side = SIDE_IN},
                                 axis->from + coordinate * (axis->to - axis->from));
    value = coordinate <= 0 ? axis->low : coordinate >= 1 ? axis->high : value;
    type_store(type, row + axis->offset, fmin(fmax(value, axis->low), axis->high));
}

void space_fill(const struct space *space, const double *point, char *row) {
    memcpy(row, space->base, space->binding->row_bytes);
    for (size_t i = 0; i < space->axis_count; i++) {
        space_set(&space->axes[i], point[i], row);
    }
}

bool space_changes(const struct space *space, const char *live, const phasm_variable *variable) {
    size_t offset = variable->offset[SIDE_IN];
    return variable_has(variable, SIDE_IN) &&
           (axis_varies(space, variable) ||
            memcmp(space->base + offset, live + offset, variable_bytes(variable)) != 0);
}
