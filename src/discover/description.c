/* Filling in a description, and spelling its paths. */
#include "discover/description.h"

#include <string.h>

static bool is_whole(const struct extent *extent) {
    return extent->first == 0 && (extent->length || extent->count == extent->declared ||
                                  (extent->count != 1 && extent->declared == 0) ||
                                  extent->count == 0 || extent->stride != extent->element_size);
}

static const char *subscript(struct arena *arena, const struct extent *extent) {
    if (is_whole(extent)) {
        return "[]";
    }
    if (extent->count == 0 || extent->length || extent->stride != extent->element_size) {
        return arena_format(arena, "[%td..]", extent->first);
    }
    return extent->count == 1 ? arena_format(arena, "[%td]", extent->first)
                              : arena_format(arena, "[%td..%td]", extent->first,
                                             extent->first + (ptrdiff_t)extent->count - 1);
}

const char *place_path(struct arena *arena, const struct place *place) {
    const char *path = place->root.name;
    bool at_target = false; /* `path` still spells the pointer */
    for (size_t i = 0; i < place->step_count; i++) {
        const struct step *step = &place->steps[i];
        if (step->kind == STEP_DEREF) {
            path = at_target ? arena_format(arena, "*%s", path) : path;
            at_target = true;
            continue;
        }
        path = path[0] == '*' ? arena_format(arena, "(%s)", path) : path;
        if (step->kind == STEP_FIELD) {
            path = arena_format(arena, "%s%s%s", path, at_target ? "->" : ".", step->name);
        } else if (step->kind == STEP_LIST) {
            path = arena_format(arena, "%s{%s}", path, step->name);
        } else {
            path = arena_format(arena, "%s%s", path, subscript(arena, &step->extent));
        }
        at_target = step->kind == STEP_LIST;
    }
    return at_target ? arena_format(arena, "*%s", path) : path;
}

static void keep(struct arena *arena, const char **string) {
    *string = arena_string(arena, *string);
}

void description_add_place(struct description *description, const struct place *place) {
    struct arena *arena = &description->arena;
    struct place copy = *place;
    keep(arena, &copy.root.name);
    keep(arena, &copy.root.spelling);
    keep(arena, &copy.root.symbol);
    keep(arena, &copy.root.declared.file);
    keep(arena, &copy.used.file);
    struct step *steps = arena_copy(arena, place->steps, place->step_count, sizeof *steps);
    for (size_t i = 0; i < place->step_count; i++) {
        keep(arena, &steps[i].spelling);
        keep(arena, &steps[i].name);
        keep(arena, &steps[i].tag);
        keep(arena, &steps[i].extent.length);
        keep(arena, &steps[i].extent.stride_factor);
    }
    copy.steps = steps;
    ARENA_APPEND(arena, description->places, description->place_count, copy);
}

static bool same_text(const char *one, const char *other) {
    return one && other ? strcmp(one, other) == 0 : one == other;
}

void description_add_remark(struct description *description, const struct remark *remark) {
    for (size_t i = 0; i < description->remark_count; i++) {
        struct remark *known = &description->remarks[i];
        if (known->kind == remark->kind && known->at.line == remark->at.line &&
            same_text(known->at.file, remark->at.file) && same_text(known->text, remark->text) &&
            same_text(known->path, remark->path)) {
            known->evidence |= remark->evidence;
            return;
        }
    }
    struct arena *arena = &description->arena;
    struct remark copy = *remark;
    keep(arena, &copy.text);
    keep(arena, &copy.path);
    keep(arena, &copy.at.file);
    struct chain_link *chain =
        arena_copy(arena, remark->chain, remark->chain_length, sizeof *chain);
    for (size_t i = 0; i < remark->chain_length; i++) {
        keep(arena, &chain[i].function);
        keep(arena, &chain[i].at.file);
    }
    copy.chain = chain;
    ARENA_APPEND(arena, description->remarks, description->remark_count, copy);
}

void description_free(struct description *description) {
    arena_free(&description->arena);
    *description = (struct description){0};
}
