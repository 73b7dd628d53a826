/* Works out which of a module's results holds which output, and copies them to their places. */
#include "backend/module_parts.h"

#include <stdlib.h>
#include <string.h>

#define UNCERTAINTY_KEY "uncertainty"
#define RESULTS_CURE "return one tensor with them all, or one for each output"

static size_t value_count(const phasm_backend_result *result) {
    size_t count = 1;
    for (size_t i = 0; i < result->rank; i++) {
        count *= (size_t)result->shape[i];
    }
    return count;
}

/* 0 unless it is a tensor with the batch as its first axis, which a single row may leave out. */
static size_t values_per_row(const phasm_backend_result *result, size_t rows) {
    if (!result->data || (rows > 1 && (result->rank == 0 || (size_t)result->shape[0] != rows))) {
        return 0;
    }
    return rows > 1 ? value_count(result) / rows : value_count(result);
}

static bool call(const struct module *module, const double *inputs, size_t rows,
                 int (*take)(void *, const phasm_backend_piece *), void *context,
                 struct error *error) {
    phasm_backend_error failure;
    phasm_backend_call request = {&module->feed, inputs, rows, take, context};
    return module->backend->module_run(module->loaded, &request, &failure) ||
           FAIL(error, PHASM_ERROR_BACKEND, "fails with \"%s\"", failure.text);
}

/* ---- Planning ------------------------------------------------------------------------------- */

struct planning {
    struct module *module;
    const struct tensors *outputs;
    const phasm_backend_piece *piece;
    size_t rows; /* with those that fill the piece up */
    bool planned;
    struct error *error;
};

/* Axes of length 1 aside, a result is flat, or of the output's own shape. */
static bool has_shape(const phasm_backend_result *result, size_t rows,
                      const struct codec_tensor *output) {
    size_t matched = 0;
    size_t long_axes = 0;
    bool same = true;
    for (size_t axis = rows > 1; axis < result->rank; axis++) {
        while (matched < output->rank && output->shape[matched] == 1) {
            matched++;
        }
        if (result->shape[axis] != 1) {
            long_axes++;
            same &=
                matched < output->rank && output->shape[matched++] == (size_t)result->shape[axis];
        }
    }
    return same || long_axes <= 1 || output->rank <= 1;
}

/* A result holds whole outputs, or a part of one. */
static bool check_slot(const struct planning *p, size_t index) {
    const struct slot *slot = &p->module->reading.slots[index];
    size_t end = slot->first + slot->count;
    size_t first = 0;
    for (size_t i = 0; i < p->outputs->count; first += p->outputs->each[i++].count) {
        const struct codec_tensor *output = &p->outputs->each[i];
        size_t last = first + output->count;
        if ((slot->first < first && first < end && end < last) ||
            (first < slot->first && slot->first < last && last < end)) {
            return FAIL(p->error, PHASM_ERROR_BINDING,
                        "gives %zu values in result %zu, which splits the output \"%s\"; return "
                        "the outputs in the order of the binding, or in a dict",
                        slot->count, index + 1, output->name);
        }
        if (slot->first == first && end == last &&
            !has_shape(&p->piece->results[index], p->rows, output)) {
            return FAIL(p->error, PHASM_ERROR_BINDING,
                        "gives \"%s\" with other axes than the binding has; return it in the "
                        "binding's shape, or flattened",
                        output->name);
        }
    }
    return true;
}

static bool place(const struct planning *p, size_t index, size_t first) {
    struct slot *slot = &p->module->reading.slots[index];
    slot->first = first;
    slot->is_complex = p->piece->results[index].was_complex;
    slot->count = values_per_row(&p->piece->results[index], p->rows);
    if (slot->count == 0) {
        return FAIL(p->error, PHASM_ERROR_BINDING,
                    "gives something other than a tensor of values for each row as result %zu; "
                    "return a tensor, or a tuple, list or dict of tensors",
                    index + 1);
    }
    return check_slot(p, index);
}

static bool is_key_of(const char *key, const char *name) {
    size_t length = strlen(name);
    return key && strncmp(key, name, length) == 0 &&
           (key[length] == '\0' || strcmp(key + length, INOUT_SUFFIX) == 0);
}

/* The count of results if there is none. */
static size_t find_key(const phasm_backend_piece *piece, const char *name) {
    size_t index = 0;
    while (index < piece->result_count && !is_key_of(piece->results[index].key, name)) {
        index++;
    }
    return index;
}

static bool set_doubts(const struct planning *p, size_t count) {
    struct reading *reading = &p->module->reading;
    reading->doubts = count;
    if (count == 0) {
        return p->module->convention.uncertainty != PHASM_CHOICE_YES ||
               FAIL(p->error, PHASM_ERROR_BINDING,
                    "is said to give an uncertainty, but gives none; return it after the outputs, "
                    "or under the key \"" UNCERTAINTY_KEY "\"");
    }
    return count == 1 || count == reading->width ||
           FAIL(p->error, PHASM_ERROR_BINDING,
                "gives %zu values besides the binding's %zu, and an uncertainty has one for each "
                "or one for all; if they are to be ignored, state no-uncertainty",
                count, reading->width);
}

/* The results, end to end. Only a statement lets an uncertainty share a tensor with
 * outputs, since a model with too many outputs looks just the same. */
static bool plan_in_order(const struct planning *p) {
    const struct reading *reading = &p->module->reading;
    int stated = p->module->convention.uncertainty;
    size_t total = 0;
    size_t index = 0;
    for (; index < reading->slot_count && total < reading->width; index++) {
        if (!place(p, index, total)) {
            return false;
        }
        total += reading->slots[index].count;
    }
    if (total < reading->width || (total > reading->width && stated != PHASM_CHOICE_YES)) {
        return FAIL(
            p->error, PHASM_ERROR_BINDING,
            "gives %zu values for a row, but the binding has %zu output values; " RESULTS_CURE,
            total, reading->width);
    }
    for (; index < reading->slot_count && stated != PHASM_CHOICE_NO; index++) {
        if (!place(p, index, total)) {
            return false;
        }
        total += reading->slots[index].count;
    }
    return set_doubts(p, total - reading->width);
}

static bool place_named(const struct planning *p, size_t index, size_t first,
                        const struct codec_tensor *output) {
    if (index == p->piece->result_count) {
        return FAIL(p->error, PHASM_ERROR_BINDING,
                    "gives named results, but none named \"%s\"; name each after its output in the "
                    "binding",
                    output->name);
    }
    size_t count = values_per_row(&p->piece->results[index], p->rows);
    return count == output->count
               ? place(p, index, first)
               : FAIL(p->error, PHASM_ERROR_BINDING,
                      "gives %zu values for \"%s\", but the binding has %zu; make them agree",
                      count, output->name, output->count);
}

static bool plan_named_doubts(const struct planning *p, size_t index) {
    const struct reading *reading = &p->module->reading;
    bool given = index < reading->slot_count && reading->slots[index].count == 0 &&
                 p->module->convention.uncertainty != PHASM_CHOICE_NO;
    return (!given || place(p, index, reading->width)) &&
           set_doubts(p, given ? reading->slots[index].count : 0);
}

static bool plan_by_key(const struct planning *p) {
    size_t first = 0;
    for (size_t i = 0; i < p->outputs->count; first += p->outputs->each[i++].count) {
        const struct codec_tensor *output = &p->outputs->each[i];
        if (!place_named(p, find_key(p->piece, output->name), first, output)) {
            return false;
        }
    }
    return plan_named_doubts(p, find_key(p->piece, UNCERTAINTY_KEY));
}

/* Fails unless the width that was expected is the one that it notes. */
static bool plan_all(const struct planning *p) {
    struct reading *reading = &p->module->reading;
    reading->width = 0;
    for (size_t i = 0; i < reading->slot_count; i++) {
        if (values_per_row(&p->piece->results[i], p->rows) > 0 && place(p, i, reading->width)) {
            reading->width += reading->slots[i].count;
        }
    }
    return reading->width == p->outputs->width ||
           FAIL(p->error, PHASM_ERROR_BINDING,
                "gives no tensor of values for each row; return one");
}

static bool plan(const struct planning *p) {
    if (p->outputs->count == 0) {
        return plan_all(p);
    }
    const phasm_backend_piece *piece = p->piece;
    bool named = false;
    for (size_t i = 0; i < p->outputs->count; i++) {
        named |= find_key(piece, p->outputs->each[i].name) < piece->result_count;
    }
    size_t unordered = 0;
    for (size_t i = 0; i < piece->result_count; i++) {
        unordered += piece->results[i].unordered != 0;
    }
    if (unordered > 0 && unordered < piece->result_count) {
        return FAIL(p->error, PHASM_ERROR_BINDING,
                    "gives a dict beside other results; put them all into the dict");
    }
    /* A dict with one entry besides the uncertainty needs no name to tell which is which. */
    size_t doubts = find_key(piece, UNCERTAINTY_KEY);
    size_t only = doubts == 0;
    if (!named && unordered == 1 + (size_t)(doubts < piece->result_count) &&
        values_per_row(&piece->results[only], p->rows) == p->outputs->width) {
        return place(p, only, 0) && plan_named_doubts(p, doubts);
    }
    return named || unordered > 0 ? plan_by_key(p) : plan_in_order(p);
}

static int take_plan(void *context, const phasm_backend_piece *piece) {
    struct planning *p = context;
    struct reading *reading = &p->module->reading;
    p->piece = piece;
    reading->slots = calloc(piece->result_count + 1, sizeof *reading->slots);
    bool allocated = reading->slots != NULL;
    for (size_t i = 0; allocated && i < piece->result_count; i++) {
        const char *key = piece->results[i].key;
        allocated = !key || (reading->slots[i].key = strdup(key));
        reading->slot_count++;
    }
    p->planned = (allocated || FAIL_MEMORY(p->error)) && plan(p);
    return p->planned;
}

bool module_plan_reading(struct module *module, const struct tensors *outputs, const double *row,
                         bool *ran, struct error *error) {
    struct planning planning = {module, outputs, NULL, module->feed.least_rows, false, error};
    module->reading.width = outputs->width;
    *ran = call(module, row, 1, take_plan, &planning, error);
    module->convention.uncertainty = module->reading.doubts ? PHASM_CHOICE_YES : PHASM_CHOICE_NO;
    return *ran && planning.planned;
}

static int take_count(void *context, const phasm_backend_piece *piece) {
    size_t *rows_then_count = context;
    *rows_then_count = piece->result_count ? values_per_row(piece->results, *rows_then_count) : 0;
    return true;
}

bool module_count_values(const struct module *module, const double *row, size_t *count,
                         struct error *error) {
    *count = module->feed.least_rows;
    return call(module, row, 1, take_count, count, error);
}

/* ---- Running -------------------------------------------------------------------------------- */

struct run {
    const struct module *module;
    double *outputs;
    double *doubts;
    bool misshapen;
};

/* `count` of each row's values, from `skipped` on, to rows of `width`. */
struct transfer {
    size_t rows;
    size_t stride;
    size_t skipped;
    size_t count;
    size_t width;
};

static void copy_values(const phasm_backend_result *result, struct transfer t, double *to) {
    if (t.count == t.stride && t.count == t.width) {
        t = (struct transfer){.rows = 1, .count = t.count * t.rows};
    }
    for (size_t row = 0; row < t.rows; row++, to += t.width) {
        size_t first = row * t.stride + t.skipped;
        if (result->doubles) {
            memcpy(to, (const double *)result->data + first, t.count * sizeof *to);
        } else {
            for (size_t i = 0; i < t.count; i++) {
                to[i] = (double)((const float *)result->data)[first + i];
            }
        }
    }
}

static void copy_result(const struct run *run, const phasm_backend_piece *piece, size_t index) {
    const struct slot *slot = &run->module->reading.slots[index];
    size_t width = run->module->reading.width;
    size_t room = slot->first < width ? width - slot->first : 0;
    size_t outputs = slot->count < room ? slot->count : room;
    size_t start = piece->first * width + slot->first;
    if (outputs > 0) {
        copy_values(&piece->results[index],
                    (struct transfer){piece->rows, slot->count, 0, outputs, width},
                    run->outputs + start);
    }
    if (outputs < slot->count) {
        copy_values(
            &piece->results[index],
            (struct transfer){piece->rows, slot->count, outputs, slot->count - outputs, width},
            run->doubts + (start + outputs - width));
    }
}

static bool fits(const struct slot *slot, const phasm_backend_result *result, size_t rows) {
    return slot->count == 0 || (values_per_row(result, rows) == slot->count &&
                                (!slot->key || (result->key && !strcmp(slot->key, result->key))));
}

static int take_answers(void *context, const phasm_backend_piece *piece) {
    struct run *run = context;
    const struct reading *reading = &run->module->reading;
    size_t least = run->module->feed.least_rows;
    run->misshapen = piece->result_count != reading->slot_count;
    for (size_t i = 0; !run->misshapen && i < reading->slot_count; i++) {
        run->misshapen = !fits(&reading->slots[i], &piece->results[i],
                               piece->rows > least ? piece->rows : least);
        if (!run->misshapen) {
            copy_result(run, piece, i);
        }
    }
    for (size_t row = 0; !run->misshapen && reading->doubts == 1 && row < piece->rows; row++) {
        double *doubts = run->doubts + (piece->first + row) * reading->width;
        for (size_t i = 1; i < reading->width; i++) {
            doubts[i] = doubts[0];
        }
    }
    return !run->misshapen;
}

bool module_run(const struct module *module, size_t rows, const double *inputs, double *outputs,
                double *doubts, struct error *error) {
    struct run run = {.module = module};
    run.outputs = outputs;
    run.doubts = doubts;
    return call(module, inputs, rows, take_answers, &run, error) &&
           (!run.misshapen || FAIL(error, PHASM_ERROR_BACKEND,
                                   "gives results of other shapes for some inputs than for others; "
                                   "make it return the same tensors for all"));
}
