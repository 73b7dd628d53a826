/* Checks a place, step by step, against what optics can express. */
#include "discover/bind_obstacles.h"

#include "base/files.h"
#include "base/text.h"
#include "discover/verdict.h"

#include <string.h>

enum {
    MOST_CONTROL_DEPTH = 8 /* a length of a length of ...; more is a circle */
};

const struct place *grower_find_control(const struct grower *grower, const char *path) {
    for (size_t i = 0; i < grower->description->place_count; i++) {
        const struct place *place = &grower->description->places[i];
        if (strcmp(grower->paths[i], path) == 0) {
            bool is_bits = place->step_count && place->steps[place->step_count - 1].bit_width;
            return place->type && type_is_integer(place->type) && !is_bits ? place : NULL;
        }
    }
    return NULL;
}

/* Of a pointer, only whether it is null. */
static bool is_presence(const struct place *place) {
    const struct step *last = place->step_count ? &place->steps[place->step_count - 1] : NULL;
    return !place->type && place->role == ROLE_INPUT && last &&
           (last->is_optional || last->kind == STEP_LIST);
}

static bool shares_union(const struct grower *grower, const struct place *place, size_t depth) {
    struct arena *arena = &grower->tree->arena;
    struct place outer = {.root = place->root, .steps = place->steps, .step_count = depth};
    const char *path = place_path(arena, &outer);
    for (size_t i = 0; i < grower->description->place_count; i++) {
        outer = grower->description->places[i];
        const struct step *step = depth < outer.step_count ? &outer.steps[depth] : NULL;
        outer.step_count = depth;
        if (step && step->in_union && role_is_output(outer.role) && step->name &&
            step->offset == place->steps[depth].offset &&
            strcmp(step->name, place->steps[depth].name) != 0 &&
            strcmp(place_path(arena, &outer), path) == 0) {
            return true;
        }
    }
    return false;
}

static const char *obstacle(const struct grower *grower, const struct place *place, int depth);

static const char *step_obstacle(const struct grower *grower, const struct place *place,
                                 size_t index, int depth) {
    const struct step *step = &place->steps[index];
    if (step->kind == STEP_ELEMENTS && step->extent.first < 0) {
        return "it lies before the address that is passed";
    }
    if (step->kind == STEP_ELEMENTS && bind_axis_room(step, grower->options) == 0) {
        return "its length is not known; give it with --length, or merge a trace";
    }
    if (step->kind == STEP_FIELD && step->in_union && !step->tag && role_is_output(place->role) &&
        shares_union(grower, place, index)) {
        return "several members of its union are written, and no tag tells which";
    }
    const char *controls[] = {step->tag, step->extent.length, step->extent.stride_factor};
    for (size_t i = 0; i < COUNT_OF(controls); i++) {
        const struct place *control = controls[i] ? grower_find_control(grower, controls[i]) : NULL;
        if (controls[i] &&
            (!control || depth == MOST_CONTROL_DEPTH || obstacle(grower, control, depth + 1))) {
            return arena_format(&grower->tree->arena,
                                "it depends on %s, which is no integer that can be bound",
                                controls[i]);
        }
    }
    return NULL;
}

static const char *name_obstacle(const struct description *description, const struct root *root) {
    if (root->kind == ROOT_FUNCTION_STATIC) {
        return "it is static in a function, where no wrapper can reach it; move it out of there";
    }
    const char *file = description->defined.file;
    bool is_beside = description->signature.language == LANGUAGE_C && file && root->declared.file &&
                     strcmp(file_name(file), file_name(root->declared.file)) == 0;
    return root->kind == ROOT_FILE_STATIC && !is_beside
               ? "it is static, and a wrapper reaches only those in the function's own C file; "
                 "take `static` off it"
               : NULL;
}

static const char *obstacle(const struct grower *grower, const struct place *place, int depth) {
    if (grower->options->is_for_c && name_obstacle(grower->description, &place->root)) {
        return name_obstacle(grower->description, &place->root);
    }
    if (!place->type && !is_presence(place)) {
        return "it is no number, and a model neither sees nor moves a pointer";
    }
    size_t elements = 1;
    for (size_t i = 0; i < place->step_count; i++) {
        const struct step *step = &place->steps[i];
        if (step->kind == STEP_DEREF && place->root.kind == ROOT_RESULT) {
            return "it lies behind a pointer that the function returns, and a model makes none";
        }
        const char *reason = step_obstacle(grower, place, i, depth);
        if (reason) {
            return reason;
        }
        size_t room = step_is_axis(step) ? bind_axis_room(step, grower->options) : 1;
        if (__builtin_mul_overflow(elements, room, &elements) || elements > BINDING_MAX_VALUES) {
            return "it has more elements than a binding can hold";
        }
    }
    return NULL;
}

const char *grower_obstacle(const struct grower *grower, const struct place *place) {
    return obstacle(grower, place, 0);
}
