/* Writes the way from flat inputs to values, with the checks of codec_encode. */
#include "optics/codec_values.h"
#include "optics/isos.h"
#include "script/columns.h"

#include <float.h>

/* libtorch may round a log or a sine otherwise than libm did when the range was measured. */
#define RANGE_MARGIN 1e-13

static void write_range_check(struct script *script, const char *matrix, struct list *lows,
                              struct list *highs, enum fault fault) {
    script_numbers(script, "low", lows);
    script_numbers(script, "high", highs);
    SCRIPT_LINE(script, "inside = self.within(%s, low, high)", matrix);
    write_check(script, "inside", fault);
}

static void write_bounds(const struct writer *writer) {
    const struct numbers *inputs = &writer->sides[SIDE_IN];
    struct list lows = {0};
    struct list highs = {0};
    bool any = false;
    for (size_t i = 0; i < inputs->count; i++) {
        const phasm_variable *variable = inputs->items[i].variable;
        list_add(&lows, variable->low);
        list_add(&highs, variable->high);
        any |= isfinite(variable->low) || isfinite(variable->high);
    }
    if (any) {
        write_range_check(writer->script, "x", &lows, &highs, FAULT_BOUNDS);
    }
    script_drop(writer->script, &lows);
    script_drop(writer->script, &highs);
}

/* Categories are levels that must be met exactly. */
static struct codec_levels choices_of(const struct writer *writer, const struct number *number,
                                      bool categories, double *room) {
    const struct coding *coding = number->coding;
    if (!categories) {
        size_t index = number->element * type_parts(number->variable->type) + number->part;
        return codec_levels(writer->codec, number->variable, index);
    }
    size_t count = coding->categories ? coding->width : 0;
    for (size_t i = 0; i < count; i++) {
        room[i] = (double)coding->categories[i];
    }
    room[count] = (double)NAN; /* so that even a variable without any is checked */
    return (struct codec_levels){room, coding->categories ? count + 1 : 0, 0};
}

static void write_choices(const struct writer *writer, bool categories) {
    const struct numbers *inputs = &writer->sides[SIDE_IN];
    struct script *script = writer->script;
    double room[CODEC_MAX_CATEGORIES + 1];
    size_t most = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        size_t count = choices_of(writer, &inputs->items[i], categories, room).count;
        most = count > most ? count : most;
    }
    if (most == 0) {
        return;
    }
    struct list columns = {0};
    struct list choices = {0};
    struct list margins = {0};
    for (size_t i = 0; i < inputs->count; i++) {
        struct codec_levels own = choices_of(writer, &inputs->items[i], categories, room);
        if (own.count > 0) {
            list_add_index(&columns, i);
            list_add(&margins, own.near);
        }
        for (size_t k = 0; own.count > 0 && k < most; k++) {
            list_add(&choices, own.values[k < own.count ? k : 0]);
        }
    }
    script_indices(script, "columns", &columns);
    script_table(script, "choices", &choices, PHASM_DOUBLE, most);
    script_table(script, "near", &margins, PHASM_DOUBLE, 1);
    SCRIPT_LINE(script, "met = (x.index_select(1, columns).unsqueeze(2) - choices).abs() <= near");
    SCRIPT_LINE(script,
                "fault = self.note(fault, present.index_select(1, columns) & ~met.any(2), %d)",
                categories ? FAULT_CATEGORY : FAULT_RANGE);
}

/* Gives an angle its two columns, and a category its one for each. */
static void write_widening(const struct writer *writer) {
    const struct numbers *inputs = &writer->sides[SIDE_IN];
    struct script *script = writer->script;
    struct list sources = {0};
    struct step waves[2] = {0};
    struct step matches = {0};
    bool same = true;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct number *number = &inputs->items[i];
        size_t width = number->coding->width / type_parts(number->variable->type);
        double period = isos_period(number->variable);
        same &= width == 1;
        for (size_t k = 0; k < width; k++) {
            list_add_index(&sources, i);
            if (number->coding->categories) {
                step_add(&matches, number->feature + k, (double)number->coding->categories[k], 0);
            } else if (period > 0) {
                step_add(&waves[k], number->feature + k, period, 2 * M_PI / period);
            }
        }
    }
    size_t width = sources.count;
    if (!same) {
        script_indices(script, "sources", &sources);
        SCRIPT_LINE(script, "values = values.index_select(1, sources)");
        SCRIPT_LINE(script, "present = present.index_select(1, sources)");
    }
    script_drop(script, &sources);
    script_step(script, &waves[0], "values", width, "torch.sin(torch.fmod(s, a) * b)");
    script_step(script, &waves[1], "values", width, "torch.cos(torch.fmod(s, a) * b)");
    script_step(script, &matches, "values", width, "(s == a).double()");
}

static void write_ranges(const struct writer *writer) {
    const struct codec_side *own = &writer->codec->sides[SIDE_IN];
    struct list lows = {0};
    struct list highs = {0};
    for (const struct coding *coding = own->codings; coding < own->codings + own->coding_count;
         coding++) {
        const phasm_variable *variable = coding->variable;
        double least = -DBL_MAX;
        double most = DBL_MAX;
        if (variable->iso_count == 0) {
            narrow_to_lengths(writer, variable, SIDE_IN, &least, &most);
        }
        for (size_t i = 0; i < variable->count * coding->width; i++) {
            double low = own->statistics[LOW][coding->first + i];
            double high = own->statistics[HIGH][coding->first + i];
            double size = isos_period(variable) > 0 ? 1 : fmax(fabs(low), fabs(high));
            double margin = variable->iso_count > 0 && low <= high ? RANGE_MARGIN * size : 0;
            list_add(&lows, fmax(low - margin, least));
            list_add(&highs, fmin(high + margin, most));
        }
    }
    write_range_check(writer->script, "values", &lows, &highs, FAULT_RANGE);
}

void write_encode(const struct writer *writer) {
    struct script *script = writer->script;
    script_method(script, "encode(self, x)");
    write_presence(writer, &writer->sides[SIDE_IN]);
    write_masking(script, &writer->sides[SIDE_IN], "x");
    SCRIPT_LINE(script, "fault = x.new_zeros([x.size(0)]).long()");
    write_check(script, "torch.isfinite(x)", FAULT_INPUT_NOT_FINITE);
    write_bounds(writer);
    write_choices(writer, true);
    write_choices(writer, false);
    SCRIPT_LINE(script, "values = x");
    write_isos(script, &writer->sides[SIDE_IN], "values");
    write_widening(writer);
    write_ranges(writer);
    write_masking(script, &writer->sides[SIDE_IN], "values");
    SCRIPT_LINE(script, "return x, values, present, fault");
}
