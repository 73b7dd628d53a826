/* Lays out the flat inputs and outputs, and writes which of them a call has. */
#include "script/columns.h"

#include "optics/builder.h"
#include "optics/codec_values.h"

#include <stdlib.h>
#include <string.h>

/* Beyond this, a double cannot tell one whole number from the next. */
#define LARGEST_EXACT (INT64_C(1) << 53)

size_t flat_width(const struct binding *binding, enum side side) {
    size_t width = 0;
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        width += flat_has(variable, side) ? variable_numbers(variable) : 0;
    }
    return width;
}

static bool check_categories(const struct coding *coding, struct error *error) {
    for (size_t i = 0; coding->categories && i < coding->width; i++) {
        int64_t lowest = coding->variable->type == PHASM_UINT64 ? -1 : -LARGEST_EXACT;
        if (coding->categories[i] <= lowest || coding->categories[i] >= LARGEST_EXACT) {
            return FAIL(error, PHASM_ERROR_BINDING,
                        "\"%s\" has a category beyond 2^53, which a float64 cannot hold exactly; "
                        "number the categories from 0",
                        coding->variable->name);
        }
    }
    return true;
}

static void store_constant(const struct writer *writer, const struct coding *coding) {
    const phasm_variable *variable = coding->variable;
    char *bytes = writer->constants + variable->offset[coding->side];
    if (coding->fixed) {
        memcpy(bytes, coding->fixed, variable_bytes(variable));
    }
    for (size_t i = 0; variable->is_status && i < variable->count; i++) {
        type_store_integer(variable->type, bytes + i * type_size(variable->type),
                           variable->success);
    }
}

static bool lay_out(struct writer *writer, enum side side, struct error *error) {
    const struct binding *binding = writer->codec->binding;
    const struct codec_side *own = &writer->codec->sides[side];
    struct numbers *numbers = &writer->sides[side];
    *numbers = (struct numbers){calloc(own->values, sizeof *numbers->items), 0, side};
    writer->first_columns[side] = calloc(binding->variable_count, sizeof(size_t));
    if (!numbers->items || !writer->first_columns[side]) {
        return FAIL_MEMORY(error);
    }
    for (const struct coding *coding = own->codings; coding < own->codings + own->coding_count;
         coding++) {
        const phasm_variable *variable = coding->variable;
        size_t parts = type_parts(variable->type);
        writer->first_columns[side][variable->index] = numbers->count;
        store_constant(writer, coding);
        for (size_t i = 0; flat_has(variable, side) && i < variable_numbers(variable); i++) {
            numbers->items[numbers->count++] = (struct number){
                variable, i / parts, i % parts, coding, coding->first + i * coding->width / parts};
        }
        if (!check_categories(coding, error)) {
            return false;
        }
    }
    return codec_value_count(writer->codec, side) > 0 ||
           FAIL(error, PHASM_ERROR_BINDING, "the model has no %s, so a tensor would be empty",
                side == SIDE_IN ? "inputs but fixed ones" : "outputs but statuses");
}

bool writer_open(struct writer *writer, struct script *script, const struct codec *codec,
                 struct error *error) {
    *writer = (struct writer){script, codec, .constants = calloc(1, codec->binding->row_bytes)};
    bool apart = false;
    for (size_t i = 0; i < codec->aliasing_count; i++) {
        apart |= codec->aliasing[i] == 0;
    }
    return (writer->constants || FAIL_MEMORY(error)) &&
           (apart || FAIL(error, PHASM_ERROR_BINDING,
                          "the model knows only calls whose buffers overlap, which flat values "
                          "cannot express; capture some with separate buffers, and train again")) &&
           lay_out(writer, SIDE_IN, error) && lay_out(writer, SIDE_OUT, error);
}

void writer_release(struct writer *writer) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        free(writer->sides[side].items);
        free(writer->first_columns[side]);
    }
    free(writer->constants);
}

/* A length that training saw belongs to an array that was absent, and so passes. */
void narrow_to_lengths(const struct writer *writer, const phasm_variable *variable, enum side side,
                       double *low, double *high) {
    const struct binding *binding = writer->codec->binding;
    for (size_t i = 0; type_is_integer(variable->type) && i < binding->node_count; i++) {
        const phasm_node *node = binding->nodes[i];
        if (node->control == variable && optic_is_traversal(node->optic)) {
            double least;
            double most;
            codec_range(writer->codec, variable, side, &least, &most);
            *low = fmax(*low, fmin(least, 0));
            *high = fmin(*high, fmax(most, (double)node->count));
        }
    }
}

/* For a number to be there, a column of x and y side by side must lie in a range. */
struct conditions {
    struct list subjects;
    struct list controls;
    struct list lows;
    struct list highs;
};

/* Whether all that the control's presence depends on lies above the node too. */
static bool is_there_for(const phasm_variable *control, const phasm_node *node) {
    const phasm_node *nearest = control->node->parent;
    while (nearest && !nearest->control) {
        nearest = nearest->parent;
    }
    while (node && node != nearest) {
        node = node->parent;
    }
    return node == nearest;
}

/* As row_has. A control that is absent reads as 0, so its own conditions count too; but by the time
 * of the outputs, x has those zeros. */
/* NOLINTNEXTLINE(misc-no-recursion): a control is declared before what it governs. */
static void add_conditions(const struct writer *writer, struct conditions *all, size_t subject,
                           const phasm_variable *variable, enum side side, size_t element) {
    for (const phasm_node *node = variable->node->parent; node; node = node->parent) {
        size_t position = 0;
        if (optic_is_traversal(node->optic)) {
            position = element % node->count;
            element /= node->count;
        }
        const phasm_variable *control = node->control;
        if (!control) {
            continue;
        }
        enum side from = variable_has(control, side) ? side : SIDE_IN;
        size_t index = control->count == 1 ? 0 : element / (node_entries(node) / control->count);
        double low = node->optic == OPTIC_CASE ? (double)node->tag : (double)position + 1;
        double high = node->optic == OPTIC_CASE ? low : HUGE_VAL;
        double constant = row_value(writer->constants, control, from, index, 0);
        bool varies = flat_has(control, from);
        if (varies || constant < low || constant > high) {
            size_t first = from == SIDE_OUT ? writer->sides[SIDE_IN].count : 0;
            list_add_index(&all->subjects, subject);
            list_add_index(&all->controls,
                           varies ? first + column_of(writer, control, from, index, 0) : 0);
            list_add(&all->lows, varies ? low : (double)NAN);
            list_add(&all->highs, high);
        }
        if (from == side && !is_there_for(control, node)) {
            add_conditions(writer, all, subject, control, side, index);
        }
    }
}

void write_presence(const struct writer *writer, const struct numbers *numbers) {
    struct script *script = writer->script;
    struct conditions all = {0};
    for (size_t i = 0; i < numbers->count; i++) {
        const struct number *number = &numbers->items[i];
        add_conditions(writer, &all, i, number->variable, numbers->side, number->element);
    }
    if (all.subjects.count == 0 && !all.subjects.failed) {
        SCRIPT_LINE(script, "present = (x.new_zeros([1, 1]) == 0).expand([x.size(0), %zu])",
                    numbers->count);
        return;
    }
    script_indices(script, "subjects", &all.subjects);
    script_indices(script, "controls", &all.controls);
    script_numbers(script, "low", &all.lows);
    script_numbers(script, "high", &all.highs);
    SCRIPT_LINE(script, "s = %s.index_select(1, controls)",
                numbers->side == SIDE_IN ? "x" : "torch.cat([x, y], 1)");
    SCRIPT_LINE(script, "unmet = (~self.within(s, low, high)).double()");
    SCRIPT_LINE(script,
                "present = x.new_zeros([x.size(0), %zu]).index_add(1, subjects, unmet) == 0",
                numbers->count);
}

void write_masking(struct script *script, const struct numbers *numbers, const char *matrix) {
    bool any = false;
    for (size_t i = 0; i < numbers->count; i++) {
        any |= numbers->items[i].variable->conditional;
    }
    if (any) {
        SCRIPT_LINE(script, "%s = %s.masked_fill(~present, 0.)", matrix, matrix);
    }
}

void write_check(struct script *script, const char *holds, enum fault fault) {
    SCRIPT_LINE(script, "fault = self.note(fault, present & ~(%s), %d)", holds, (int)fault);
}

/* The sign is a constant factor, so that a signed log has its slope at 0 too. Adding the double
 * just short of a half rounds as C does. */
void write_helpers(struct script *script) {
    text_append(&script->source, "%s",
                "def within(self, s, low, high):\n"
                "    return (s >= low) & (s <= high)\n"
                "def note(self, fault, wrong, code: int):\n"
                "    return fault.masked_fill((fault == 0) & wrong.any(1), code)\n"
                "def signs(self, s):\n"
                "    return 1 - 2 * (s < 0).double()\n"
                "def compress(self, s, threshold):\n"
                "    sign = self.signs(s)\n"
                "    return sign * torch.log1p(sign * s / threshold)\n"
                "def decompress(self, s, threshold):\n"
                "    sign = self.signs(s)\n"
                "    return sign * threshold * torch.expm1(sign * s)\n"
                "def whole(self, s):\n"
                "    return torch.trunc(s + self.signs(s) * 0.49999999999999994)\n"
                "def only(self, s, low, high):\n"
                "    return s.masked_fill(~self.within(s, low, high), float('nan'))\n"
                "def bound(self, s, low, high):\n"
                "    return torch.clamp(s, low, high).masked_fill(s.isinf(), float('nan'))\n"
                "def unwind(self, radians, period, middle):\n"
                "    s = radians * (period / 6.283185307179586)\n"
                "    return s - period * torch.round((s - middle) / period)\n");
}
