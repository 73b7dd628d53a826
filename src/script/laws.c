/* Writes the projection of codec_conserve, on z: the outputs that are in some law. */
#include "script/columns.h"

/* Gauss-Jordan on each call's products, with its residuals as a last column. */
static const char solver[] =
    "def solve(self, system, dependent: float):\n"
    "    diagonal = system.diagonal(0, 1, 2)\n"
    "    for k in range(system.size(1)):\n"
    "        pivot = system[:, k, k]\n"
    "        idle = ~(pivot > dependent * diagonal[:, k])\n"
    "        row = system[:, k] / pivot.masked_fill(idle, 1.).unsqueeze(1)\n"
    "        row = row.masked_fill(idle.unsqueeze(1), 0.).unsqueeze(1)\n"
    "        system = system - system[:, :, k].unsqueeze(2) * row\n"
    "        system = torch.cat([system[:, :k], row, system[:, k + 1:]], 1)\n"
    "    return system[:, :, system.size(1)]\n";

void write_solver(const struct writer *writer) {
    text_append(&writer->script->source, "%s", writer->codec->binding->law_count ? solver : "");
}

/* Gives the number's weight in each law, and returns whether it is in any. */
static bool find_weights(const struct binding *binding, const phasm_variable *variable,
                         size_t element, double *weights) {
    bool any = false;
    for (size_t k = 0; k < binding->law_count; k++) {
        const struct law_term *term = law_term_of(&binding->laws[k], variable);
        weights[k] = term ? law_weight(term, element) : 0;
        any |= term != NULL;
    }
    return any;
}

/* Sets `weights` to a row of them for each of the side's `members`. */
static void write_members(const struct writer *writer, enum side side) {
    const struct binding *binding = writer->codec->binding;
    struct list members = {0};
    struct list rows = {0};
    for (size_t i = 0; i < writer->sides[side].count; i++) {
        const struct number *number = &writer->sides[side].items[i];
        double weights[BINDING_MAX_LAWS];
        if (find_weights(binding, number->variable, number->element, weights)) {
            list_add_index(&members, i);
            for (size_t k = 0; k < binding->law_count; k++) {
                list_add(&rows, weights[k]);
            }
        }
    }
    script_indices(writer->script, "members", &members);
    script_table(writer->script, "weights", &rows, PHASM_DOUBLE, binding->law_count);
}

/* Sets `due` to what each law's outputs must add up to, and `size` to its terms' sizes so far. */
static void write_totals(const struct writer *writer) {
    const struct binding *binding = writer->codec->binding;
    struct script *script = writer->script;
    struct list totals = {0};
    struct list sizes = {0};
    struct list slacks = {0};
    for (const struct law *law = binding->laws; law < binding->laws + binding->law_count; law++) {
        double size;
        list_add(&totals, -law_residual(law, writer->constants, &size));
        list_add(&sizes, size);
        list_add(&slacks, law_slack(law));
    }
    script_numbers(script, "due", &totals);
    script_numbers(script, "size", &sizes);
    script_numbers(script, "slack", &slacks);
    write_members(writer, SIDE_IN);
    SCRIPT_LINE(script, "due = due + x.index_select(1, members).mm(weights)");
    SCRIPT_LINE(script, "size = size + x.index_select(1, members).abs().mm(weights.abs())");
}

static void write_rooms(const struct writer *writer) {
    static const char *const names[] = {"absolute", "relative", "roomiest",
                                        "low",      "high",     "narrow"};
    const struct codec *codec = writer->codec;
    struct list lists[COUNT_OF(names)] = {0};
    for (size_t i = 0; i < writer->sides[SIDE_OUT].count; i++) {
        const struct number *number = &writer->sides[SIDE_OUT].items[i];
        double weights[BINDING_MAX_LAWS];
        if (!find_weights(codec->binding, number->variable, number->element, weights)) {
            continue;
        }
        size_t index = value_index(codec, number->variable, number->element, 0);
        double low;
        double high;
        variable_limits(number->variable, &low, &high);
        double row[COUNT_OF(names)] = {
            ((const double *)codec->arrays[ARRAY_ABSOLUTE])[index],
            ((const double *)codec->arrays[ARRAY_RELATIVE])[index],
            ((const double *)codec->arrays[ARRAY_SPREADS])[index] * CONSERVE_ROOM_SHARE,
            low,
            high,
            number->variable->type == PHASM_FLOAT,
        };
        for (size_t k = 0; k < COUNT_OF(names); k++) {
            list_add(&lists[k], row[k]);
        }
    }
    for (size_t k = 0; k < COUNT_OF(names); k++) {
        script_numbers(writer->script, names[k], &lists[k]);
    }
}

void write_laws(const struct writer *writer) {
    struct script *script = writer->script;
    if (writer->codec->binding->law_count == 0) {
        return;
    }
    write_totals(writer);
    write_members(writer, SIDE_OUT);
    write_rooms(writer);
    text_append(&script->source,
                "    z = y.index_select(1, members)\n"
                "    stuck = ~present.index_select(1, members)\n"
                "    for turn in range(%d + 1):\n"
                "        residuals = z.mm(weights) - due\n"
                "        off = (residuals.abs() > slack * (size + "
                "z.abs().mm(weights.abs()))).any(1, True)\n"
                "        if not bool(off.any()):\n"
                "            break\n"
                "        room = torch.minimum(absolute + relative * z.abs(), roomiest)\n"
                "        room = room.masked_fill(stuck, 0.)\n"
                "        pulls = room.unsqueeze(2) * weights\n"
                "        system = torch.cat([pulls.transpose(1, 2).bmm(pulls), "
                "residuals.unsqueeze(2)], 2)\n"
                "        moves = room * (pulls * self.solve(system, %g).unsqueeze(1)).sum(2)\n"
                "        moved = self.bound(z - moves, low, high)\n"
                "        moved = torch.where(narrow > 0, moved.float().double(), moved)\n"
                "        z = torch.where(off & ~stuck, moved, z)\n"
                "        if turn == %d:\n"
                "            z = z.masked_fill(off, float('nan'))\n"
                "        stuck = stuck | (z <= low) | (z >= high)\n"
                "    y = y.index_copy(1, members, z)\n",
                CONSERVE_MAX_ROUNDS, CONSERVE_DEPENDENT, CONSERVE_MAX_ROUNDS);
}
