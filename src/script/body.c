/* Writes what module_run does: from values to a module's arguments, and from its results to values.
 * For a plain module the lines are straight and linear, so that it can still be lowered. */
#include "script/body.h"

#include "backend/module_parts.h"

static const char *cast_of(const phasm_backend_feed *feed) {
    return feed->doubles ? "double" : "float";
}

/* Copies, since a module may write to its arguments. */
static void write_arguments(struct text *source, const phasm_backend_feed *feed) {
    text_append(source, "    given = self.results(");
    for (size_t i = 0; i < feed->argument_count; i++) {
        const phasm_backend_argument *argument = &feed->arguments[i];
        text_append(source, "%sx.narrow(1, %zu, %zu).clone().reshape([%s", i > 0 ? ", " : "",
                    argument->first, argument->count, feed->batched ? "-1" : "");
        for (size_t axis = 0; axis < argument->rank; axis++) {
            text_append(source, "%s%zu", axis > 0 || feed->batched ? ", " : "",
                        argument->shape[axis]);
        }
        text_append(source, "])");
    }
    text_append(source, ")\n");
}

/* The result that starts at this value; null past the last. */
static const struct slot *slot_at(const struct reading *reading, size_t first) {
    for (const struct slot *slot = reading->slots; slot < reading->slots + reading->slot_count;
         slot++) {
        if (slot->count > 0 && slot->first == first) {
            return slot;
        }
    }
    return NULL;
}

static void write_results(struct text *source, const struct module *module) {
    const struct reading *reading = &module->reading;
    text_append(source, "    return torch.cat([");
    for (const struct slot *slot = slot_at(reading, 0); slot;
         slot = slot_at(reading, slot->first + slot->count)) {
        text_append(source, "%s%s(given[%td]).reshape([-1, %zu]).%s()", slot->first > 0 ? ", " : "",
                    slot->is_complex ? "torch.view_as_real" : "", slot - reading->slots,
                    slot->count, cast_of(&module->feed));
    }
    text_append(source, "], 1)\n");
}

/* A piece that is too short is filled up with copies of its last row. */
static void write_pieces(struct script *script, const struct module *module) {
    const phasm_backend_feed *feed = &module->feed;
    bool whole = feed->most_rows == SIZE_MAX;
    if (whole && feed->least_rows <= 1) {
        SCRIPT_LINE(script, "return self.piece(x)");
        return;
    }
    text_append(&script->source,
                "    parts = [x.new_zeros([0, %zu])]\n"
                "    most = %s%zu\n"
                "    for i in range((x.size(0) + most - 1) // most):\n"
                "        part = x[i * most:(i + 1) * most]\n"
                "        filling = part[-1:].expand([max(%zu - part.size(0), 0), -1])\n"
                "        parts.append(self.piece(torch.cat([part, filling]))[:part.size(0)])\n"
                "    return torch.cat(parts)\n",
                module->reading.width + module->reading.doubts, whole ? "x.size(0) + " : "",
                whole ? 1 : feed->most_rows, feed->least_rows);
}

bool body_check_kind(const struct torch_file *file, struct error *error) {
    return file->kind == TORCH_SCRIPT ||
           FAIL(error, PHASM_ERROR_ARGUMENT,
                "is an AOTInductor package, whose code is compiled and closed; export the "
                "model with torch.jit.script or torch.jit.trace");
}

void body_write(struct script *script, const struct torch_file *file, const struct module *module) {
    script->body = (struct span){file->bytes, file->size};
    script->body_arguments = module->feed.argument_count;
    script_method(script, "piece(self, x)");
    write_arguments(&script->source, &module->feed);
    write_results(&script->source, module);
    script_method(script, "through_body(self, values)");
    SCRIPT_LINE(script, "x = values.%s()", cast_of(&module->feed));
    write_pieces(script, module);
}
