/* Writes how a module's own uncertainties become a score, as codec_doubt has it. */
#include "optics/codec_values.h"
#include "optics/isos.h"
#include "script/columns.h"

/* What coding_tolerance needs of each output, as a table each. */
enum {
    ABSOLUTE,
    RELATIVE,
    ROUNDED,
    FACTOR,
    SETTLED, /* the tolerance, if it is the same for every call; else 0 */
    TABLE_COUNT
};

static void write_tables(const struct writer *writer) {
    static const char *const names[] = {"absolute", "relative", "rounded", "factor", "settled"};
    const struct numbers *outputs = &writer->sides[SIDE_OUT];
    const struct codec *codec = writer->codec;
    struct list lists[TABLE_COUNT] = {0};
    struct list sources = {0};
    for (size_t i = 0; i < outputs->count; i++) {
        const struct number *number = &outputs->items[i];
        const phasm_variable *variable = number->variable;
        size_t index = value_index(codec, variable, number->element, number->part);
        double period = isos_period(variable);
        bool judged = codec_tolerance(codec, variable, 0, 0, 0) < CODEC_NO_TOLERANCE;
        list_add(&lists[ABSOLUTE], ((const double *)codec->arrays[ARRAY_ABSOLUTE])[index]);
        list_add(&lists[RELATIVE], ((const double *)codec->arrays[ARRAY_RELATIVE])[index]);
        list_add(&lists[ROUNDED], variable_is_rounded(variable));
        list_add(&lists[FACTOR], period > 0 ? 2 * M_PI / period : 1);
        list_add(&lists[SETTLED], !judged                      ? 1
                                  : number->coding->categories ? CATEGORY_TOLERANCE
                                                               : 0);
        for (size_t k = 0; k < number->coding->width / type_parts(variable->type); k++) {
            list_add_index(&sources, i);
        }
    }
    for (int k = 0; k < TABLE_COUNT; k++) {
        script_numbers(writer->script, names[k], &lists[k]);
    }
    script_indices(writer->script, "sources", &sources);
}

void write_doubt(const struct writer *writer) {
    struct script *script = writer->script;
    script_method(script, "transform(self, x, y)");
    for (size_t position = 0; position < BINDING_MAX_ISOS; position++) {
        write_iso(script, &writer->sides[SIDE_OUT], "y", position, WAY_FORWARD);
        write_changes(writer, position, "s - origins");
    }
    SCRIPT_LINE(script, "return y");
    script_method(script, "doubt(self, x, y, present, doubts)");
    write_tables(writer);
    text_append(
        &script->source, "%s",
        "    step = absolute + relative * y.abs()\n"
        "    step = torch.where(rounded > 0, step.floor() + 1, step)\n"
        "    share = torch.where(rounded > 0, (step - 0.5) / step, rounded + 1)\n"
        "    here = self.transform(x, y)\n"
        "    above = (self.transform(x, y + step) - here).abs()\n"
        "    below = (self.transform(x, y - step) - here).abs()\n"
        "    room = torch.where(settled > 0, settled, share * factor * torch.fmin(above, below))\n"
        "    s = doubts.abs() / room.index_select(1, sources)\n"
        "    s = s.masked_fill((doubts == 0) | ~present.index_select(1, sources), 0.)\n"
        "    return s.masked_fill(s.isnan(), float('inf')).amax([1])\n");
}
