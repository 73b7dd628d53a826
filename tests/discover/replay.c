/* Stands in for the runtime under generated wrappers, and replays the rows that a real run
 * captured. The bytes of each surrogate's rows are in NAME.rows. REPLAY says how:
 *
 *     answers   the original never runs, and each call gets its row's outputs. The program does
 *               what it did before only if the binding has every output.
 *     inputs    each call, made with other values, gets its row's inputs, and the original runs. It
 *               gives the row's outputs only if the binding has every input.
 *
 * A line on stderr names each surrogate whose call differs from its row. */
#include "base/files.h"
#include "base/text.h"
#include "optics/plan.h"

#include <stdio.h>
#include <stdlib.h>

struct phasm_surrogate {
    struct binding *binding;
    struct site site;
    char *rows;
    size_t bytes_left;
    char *captured; /* the row of this call */
    char *gathered;
};

static void require(bool condition, const char *name, const char *problem) {
    if (!condition) {
        fprintf(stderr, "%s: %s\n", name, problem);
        exit(1);
    }
}

phasm_surrogate *phasm_build_once(phasm_once *once, const char *name,
                                  void (*define)(phasm_builder *builder)) {
    if (once->surrogate) {
        return once->surrogate;
    }
    struct error error = {.text = "out of memory"};
    phasm_surrogate *replay = once->surrogate = calloc(1, sizeof *replay);
    require(replay, name, error.text);
    phasm_builder *builder = phasm_builder_new(name);
    define(builder);
    replay->binding = binding_finish(builder, &error);
    require(replay->binding, name, error.text);
    struct plan *plan = plan_compile(replay->binding, &error);
    require(plan && site_init(&replay->site, plan), name, error.text);
    char *path = text_format("%s.rows", name);
    replay->rows = file_read(path, 1 << 24, &replay->bytes_left, &error);
    free(path);
    replay->captured = calloc(1, replay->binding->row_bytes);
    replay->gathered = calloc(1, replay->binding->row_bytes);
    require(replay->rows && replay->captured && replay->gathered, name, error.text);
    return replay;
}

static void compare(phasm_surrogate *replay, enum side side) {
    const struct binding *binding = replay->binding;
    size_t start = side == SIDE_IN ? 0 : binding->input_bytes;
    size_t end = side == SIDE_IN ? binding->input_bytes : binding->value_bytes;
    if (site_gather(&replay->site, side, replay->gathered) ||
        memcmp(replay->gathered + start, replay->captured + start, end - start) != 0) {
        fprintf(stderr, "%s: other %s\n", binding->name, side == SIDE_IN ? "inputs" : "outputs");
    }
}

struct planter {
    struct visitor visitor;
    const char *row;
};

static void plant(struct visitor *visitor, char *place, size_t row_offset, size_t size) {
    memcpy(place, ((struct planter *)visitor)->row + row_offset, size);
    visitor->changes++;
}

int phasm_call_begin(phasm_call *call, phasm_surrogate *replay, const void *const *pointers,
                     size_t count, const unsigned char *types) {
    (void)types;
    const struct binding *binding = replay->binding;
    const char *mode = getenv("REPLAY");
    bool answers = mode && strcmp(mode, "answers") == 0;
    require(replay->bytes_left >= binding->value_bytes, binding->name, "there are too few rows");
    memcpy(replay->captured, replay->rows, binding->value_bytes);
    replay->rows += binding->value_bytes;
    replay->bytes_left -= binding->value_bytes;
    require(count == binding->local_count && !site_aim(&replay->site, pointers), binding->name,
            "the pointers do not fit");
    struct planter planter = {{plant, 0}, replay->captured};
    require(answers || !site_visit(&replay->site, SIDE_IN, replay->captured, &planter.visitor),
            binding->name, "the inputs cannot be written");
    compare(replay, SIDE_IN);
    require(!answers || !site_scatter(&replay->site, replay->captured), binding->name,
            "the outputs cannot be written");
    call->opaque[0] = replay;
    return answers ? PHASM_DONE : PHASM_RUN;
}

int phasm_call_next(phasm_call *call) {
    compare(call->opaque[0], SIDE_OUT);
    return PHASM_DONE;
}

void phasm_call_abandon(phasm_call *call) {
    (void)call;
}
