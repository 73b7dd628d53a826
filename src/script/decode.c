/* Writes the way from values to flat outputs, as codec_collapse goes it. */
#include "optics/codec_values.h"
#include "optics/isos.h"
#include "script/columns.h"

#include <float.h>
#include <stdlib.h>

/* Whether training ever saw this output. */
static bool is_known(const struct writer *writer, const struct number *number) {
    double *const *statistics = writer->codec->sides[SIDE_OUT].statistics;
    size_t first = number->coding->first + number->element * number->coding->width;
    return number->coding->width > 0 && statistics[LOW][first] <= statistics[HIGH][first];
}

static void write_angles(const struct writer *writer) {
    const struct numbers *outputs = &writer->sides[SIDE_OUT];
    double *const *statistics = writer->codec->sides[SIDE_OUT].statistics;
    struct step angles = {0};
    struct list cosines = {0};
    for (size_t i = 0; i < outputs->count; i++) {
        const struct number *number = &outputs->items[i];
        double period = isos_period(number->variable);
        if (period > 0 && is_known(writer, number)) {
            size_t sine = number->feature;
            step_add(&angles, i, period, statistics[LOW][sine] / 2 + statistics[HIGH][sine] / 2);
            list_add_index(&cosines, sine + 1);
        }
    }
    if (angles.columns.count > 0) {
        script_indices(writer->script, "cosines", &cosines);
    }
    script_drop(writer->script, &cosines);
    script_step(writer->script, &angles, "y", outputs->count,
                "self.unwind(torch.atan2(s, values.index_select(1, cosines)), a, b)");
}

/* Each list is filled up with its first, which argmax prefers. */
static void write_categories(const struct writer *writer) {
    const struct numbers *outputs = &writer->sides[SIDE_OUT];
    struct script *script = writer->script;
    size_t most = 0;
    for (size_t i = 0; i < outputs->count; i++) {
        const struct coding *coding = outputs->items[i].coding;
        most = coding->categories && coding->width > most ? coding->width : most;
    }
    if (most == 0) {
        return;
    }
    struct step chosen = {0};
    struct list votes = {0};
    struct list choices = {0};
    for (size_t i = 0; i < outputs->count; i++) {
        const struct number *number = &outputs->items[i];
        const struct coding *coding = number->coding;
        if (!coding->categories || coding->width == 0) {
            continue;
        }
        step_add(&chosen, i, number->variable->low, number->variable->high);
        for (size_t k = 0; k < most; k++) {
            size_t choice = k < coding->width ? k : 0;
            list_add_index(&votes, number->feature + choice);
            list_add(&choices, (double)coding->categories[choice]);
        }
    }
    script_indices(script, "sources", &votes);
    script_table(script, "choices", &choices, PHASM_DOUBLE, most);
    SCRIPT_LINE(script, "votes = values.index_select(1, sources).reshape([x.size(0), %zu, %zu])",
                chosen.columns.count, most);
    SCRIPT_LINE(script, "best = choices.t().gather(0, votes.argmax(2))");
    SCRIPT_LINE(script, "best = best.masked_fill(~torch.isfinite(votes).all(2), float('nan'))");
    script_step(script, &chosen, "y", outputs->count, "self.only(best, a, b)");
}

/* Gives an angle or a category one column again. */
static void write_narrowing(const struct writer *writer) {
    const struct numbers *outputs = &writer->sides[SIDE_OUT];
    struct list sources = {0};
    bool same = true;
    for (size_t i = 0; i < outputs->count; i++) {
        const struct number *number = &outputs->items[i];
        list_add_index(&sources, number->coding->width > 0 ? number->feature : 0);
        same &= number->coding->width == type_parts(number->variable->type);
    }
    if (!same) {
        script_indices(writer->script, "sources", &sources);
    }
    script_drop(writer->script, &sources);
    SCRIPT_LINE(writer->script, "y = values%s", same ? "" : ".index_select(1, sources)");
    write_angles(writer);
    write_categories(writer);
}

/* Sets `origins` to what the changes at this position measure from: the inputs, as `starts`,
 * through the isos of the outputs, as `changes`. */
static void write_origins(const struct writer *writer, const struct numbers *changes,
                          const struct numbers *starts) {
    struct script *script = writer->script;
    struct list sources = {0};
    struct step fixed = {0};
    for (size_t i = 0; i < starts->count; i++) {
        const struct number *start = &starts->items[i];
        const phasm_variable *input = start->variable;
        if (input->is_fixed) {
            step_add(&fixed, i,
                     row_value(writer->constants, input, SIDE_IN, start->element, start->part), 0);
        }
        list_add_index(
            &sources,
            input->is_fixed ? 0 : column_of(writer, input, SIDE_IN, start->element, start->part));
    }
    script_indices(script, "sources", &sources);
    SCRIPT_LINE(script, "origins = x.index_select(1, sources)");
    script_step(script, &fixed, "origins", starts->count, "a.expand_as(s)");
    write_isos(script, changes, "origins");
    write_presence(writer, starts);
    write_masking(script, starts, "origins");
}

void write_changes(const struct writer *writer, size_t position, const char *formula) {
    const struct numbers *outputs = &writer->sides[SIDE_OUT];
    struct number *room = calloc(2 * outputs->count, sizeof *room);
    writer->script->failed |= !room;
    if (!room) {
        return;
    }
    struct numbers changes = {room, 0, SIDE_OUT};
    struct numbers starts = {room + outputs->count, 0, SIDE_IN};
    struct step step = {0};
    for (size_t i = 0; i < outputs->count; i++) {
        const struct number *number = &outputs->items[i];
        const struct iso *iso = &number->variable->isos[position];
        if (position < number->variable->iso_count && iso->kind == ISO_CHANGE) {
            changes.items[changes.count++] = *number;
            starts.items[starts.count++] =
                (struct number){iso->input, number->element, number->part, NULL, 0};
            step_add(&step, i, 0, 0);
        }
    }
    if (changes.count > 0) {
        write_origins(writer, &changes, &starts);
    }
    script_step(writer->script, &step, "y", outputs->count, formula);
    free(room);
}

/* Whatever phasm would not write becomes a NaN. */
static void write_fitting(const struct writer *writer) {
    const struct numbers *outputs = &writer->sides[SIDE_OUT];
    struct step bounds = {0};
    struct casts casts = {0};
    struct step limits = {0};
    for (size_t i = 0; i < outputs->count; i++) {
        const struct number *number = &outputs->items[i];
        const phasm_variable *variable = number->variable;
        double low;
        double high;
        variable_limits(variable, &low, &high);
        if (!number->coding->categories && (isfinite(low) || isfinite(high))) {
            step_add(&bounds, i, low, high);
        }
        casts_add(&casts, i, type_of_part(variable->type));
        low = is_known(writer, number) ? -DBL_MAX : DBL_MAX;
        high = -low;
        narrow_to_lengths(writer, variable, SIDE_OUT, &low, &high);
        if (high < DBL_MAX) {
            step_add(&limits, i, low, high);
        }
    }
    script_step(writer->script, &bounds, "y", outputs->count, "self.bound(s, a, b)");
    write_casts(writer->script, &casts, "y", outputs->count);
    script_step(writer->script, &limits, "y", outputs->count, "self.only(s, a, b)");
}

void write_decode(const struct writer *writer) {
    const struct numbers *outputs = &writer->sides[SIDE_OUT];
    struct script *script = writer->script;
    script_method(script, "decode(self, x, values, fault)");
    SCRIPT_LINE(script, "values = values.masked_fill(values.isinf(), float('nan'))");
    write_narrowing(writer);
    for (size_t position = BINDING_MAX_ISOS; position-- > 0;) {
        write_changes(writer, position, "s + origins");
        write_iso(script, outputs, "y", position, WAY_BACKWARD);
    }
    SCRIPT_LINE(script, "finite = torch.isfinite(y)");
    write_fitting(writer);
    write_presence(writer, outputs);
    write_masking(script, outputs, "y");
    write_check(script, "finite", FAULT_OUTPUT_NOT_FINITE);
    write_laws(writer);
    write_check(script, "torch.isfinite(y)", FAULT_OUTPUT_UNFIT);
    SCRIPT_LINE(script, "return y, present, fault");
}
