/* Guesses what a function reads and writes from its prototype: values and const pointers go in,
 * other pointers and the result come out, and a pointer leads to as much as is declared. Where a
 * guess would most likely be wrong, the binding is only a draft. */
#include "agent/inspect/parts.h"

#include "discover/bind.h"
#include "discover/verdict.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_STEPS = BINDING_MAX_DEPTH / 2,
    MOST_SHOWN = 24 /* lines of places */
};

struct guess {
    struct arena *arena;
    const struct prototype *prototype;
    struct description description;
    struct step steps[MOST_STEPS];
    struct place place;  /* the one being walked to */
    const char *ignored; /* paths, with commas between; each list is null while it is empty */
    const char *single;  /* pointers that are taken to lead to one number */
    const char *doubt;
};

static void list_add(struct guess *guess, const char **list, const char *item) {
    *list = *list ? arena_format(guess->arena, "%s, %s", *list, item) : item;
}

static const char *here(struct guess *guess) {
    return place_path(guess->arena, &guess->place);
}

static void doubt(struct guess *guess, const char *what) {
    if (!guess->doubt) {
        guess->doubt = arena_format(guess->arena, "%s %.200s", what, here(guess));
    }
}

static bool is_text(const struct data_type *type) {
    return type->kind == DATA_PRIMITIVE && type->spelling &&
           (strcmp(type->spelling, "char") == 0 || strcmp(type->spelling, "const char") == 0);
}

/* Such a pointer is mostly a callback, its context, a handle or a label. */
static bool leads_to_no_data(const struct data_type *pointer) {
    enum data_kind kind = pointer->target->kind;
    return kind == DATA_VOID || kind == DATA_FUNCTION || kind == DATA_OPAQUE ||
           (is_text(pointer->target) && pointer->count == 0);
}

static void walk(struct guess *guess, const struct data_type *type);

static void walk_into(struct guess *guess, struct step step, const struct data_type *type) {
    if (guess->place.step_count == MOST_STEPS ||
        guess->description.place_count > BINDING_MAX_VARIABLES) {
        doubt(guess, "what matters in");
        return;
    }
    step.spelling = type->spelling;
    guess->steps[guess->place.step_count++] = step;
    walk(guess, type);
    guess->place.step_count--;
}

static void walk_elements(struct guess *guess, const struct data_type *element, size_t count) {
    if (count == 0 || element->size == 0) {
        doubt(guess, "the length of");
        count = 2; /* the least that leaves the draft an array to edit */
    }
    struct extent extent = {
        .count = count, .declared = count, .stride = element->size, .element_size = element->size};
    walk_into(guess, (struct step){.kind = STEP_ELEMENTS, .extent = extent}, element);
}

/* `offset` is that of an anonymous struct or a base class, which a path looks through. */
static void walk_members(struct guess *guess, const struct data_type *type, size_t offset) {
    for (size_t i = 0; i < type->member_count; i++) {
        const struct data_member *member = &type->members[i];
        if (member->name) {
            walk_into(guess,
                      (struct step){.kind = STEP_FIELD,
                                    .name = member->name,
                                    .offset = offset + member->offset,
                                    .bit_offset = member->bit_offset,
                                    .bit_width = member->bit_width},
                      member->type);
        } else if (member->type->kind == DATA_STRUCT) {
            walk_members(guess, member->type, offset + member->offset);
        } else if (member->bit_width == 0) {
            doubt(guess, "which member is used of the union in");
        }
    }
}

static void walk(struct guess *guess, const struct data_type *type) {
    struct place place = guess->place;
    bool is_result = place.root.kind == ROOT_RESULT;
    switch (type->kind) {
    case DATA_PRIMITIVE:
        place.type = type->primitive;
        place.is_enum = type->is_enum;
        place.role = type->is_const && !is_result ? ROLE_INPUT : place.role;
        description_add_place(&guess->description, &place);
        break;
    case DATA_ARRAY:
    case DATA_VECTOR:
        walk_elements(guess, type->target, type->count);
        break;
    case DATA_STRUCT:
        walk_members(guess, type, 0);
        break;
    case DATA_UNION:
        doubt(guess, "which member is used of");
        if (type->member_count > 0) {
            struct data_type first = *type;
            first.member_count = 1;
            walk_members(guess, &first, 0);
        }
        break;
    default:
        if (type->kind == DATA_POINTER && leads_to_no_data(type) && !is_result) {
            list_add(guess, &guess->ignored, here(guess));
        } else {
            doubt(guess, type->kind == DATA_POINTER ? "what lies behind" : "the layout of");
        }
    }
}

static void walk_target(struct guess *guess, const struct data_type *pointer) {
    const struct data_type *target = pointer->target;
    /* Debug information has `double m[2][3]` as a pointer to rows of three. */
    bool is_array = pointer->count > 0 || pointer->is_open_array || target->kind == DATA_ARRAY;
    if (!is_array && target->kind == DATA_PRIMITIVE &&
        guess->prototype->language != LANGUAGE_FORTRAN) {
        list_add(guess, &guess->single, guess->place.root.name);
    }
    guess->steps[guess->place.step_count++] =
        (struct step){.kind = STEP_DEREF, .spelling = target->spelling};
    if (is_array) {
        walk_elements(guess, target, pointer->count);
    } else {
        walk(guess, target);
    }
}

static bool is_const(const struct data_type *type) {
    return type->is_const || (type->kind == DATA_ARRAY && is_const(type->target));
}

static void walk_parameter(struct guess *guess, const struct prototype_parameter *parameter,
                           enum role of_pointers) {
    const struct data_type *type = parameter->type;
    guess->place = (struct place){
        .root = {.kind = ROOT_PARAMETER, .name = parameter->name, .spelling = type->spelling},
        .steps = guess->steps,
        .role = ROLE_INPUT,
        .evidence = FROM_PROTOTYPE};
    if (type->is_nontrivial) {
        walk_target(guess, &(struct data_type){.kind = DATA_POINTER, .target = type});
        return;
    }
    /* To the debug information a Fortran array of assumed shape is opaque. */
    if (type->kind != DATA_POINTER ||
        (leads_to_no_data(type) &&
         !(guess->prototype->language == LANGUAGE_FORTRAN && type->target->kind == DATA_OPAQUE))) {
        walk(guess, type);
        return;
    }
    /* A method is seldom called to overwrite all of its object. */
    bool is_object = strcmp(parameter->name, "this") == 0 && of_pointers == ROLE_OUTPUT;
    guess->place.role = is_const(type->target) || is_object ? ROLE_INPUT : of_pointers;
    walk_target(guess, type);
}

static void walk_prototype(struct guess *guess, enum role of_pointers) {
    const struct prototype *prototype = guess->prototype;
    guess->description.place_count = 0;
    guess->ignored = guess->single = guess->doubt = NULL;
    for (size_t i = 0; i < prototype->parameter_count; i++) {
        walk_parameter(guess, &prototype->parameters[i], of_pointers);
    }
    guess->place = (struct place){
        .root = {.kind = ROOT_RESULT, .name = RESULT_NAME, .spelling = prototype->result->spelling},
        .steps = guess->steps,
        .role = ROLE_OUTPUT,
        .evidence = FROM_PROTOTYPE};
    if (prototype->result->kind != DATA_VOID) {
        walk(guess, prototype->result);
    }
}

/* The hidden length of a Fortran string says nothing of the author's habits. */
static bool has_role(const struct guess *guess, enum role role) {
    for (size_t i = 0; i < guess->description.place_count; i++) {
        const struct place *place = &guess->description.places[i];
        if (place->role == role &&
            !(guess->prototype->language == LANGUAGE_FORTRAN && place->root.name[0] == '_')) {
            return true;
        }
    }
    return false;
}

/* Where nothing is const, as in Fortran 77, the rule leaves no input. A function is then taken to
 * read its arguments, but of a subroutine nothing can be said. */
static void find_places(struct guess *guess) {
    walk_prototype(guess, ROLE_OUTPUT);
    if (has_role(guess, ROLE_INPUT) && has_role(guess, ROLE_OUTPUT)) {
        return;
    }
    bool has_result = guess->prototype->result->kind != DATA_VOID;
    walk_prototype(guess, has_result ? ROLE_INPUT : ROLE_BOTH);
    if (!has_result && !guess->doubt) {
        guess->doubt = "which arguments are read and which are written";
    }
}

static const char *place_line(struct arena *arena, const struct place *place) {
    const char *shape = "";
    for (size_t i = 0; i < place->step_count; i++) {
        if (place->steps[i].kind == STEP_ELEMENTS) {
            shape = arena_format(arena, "%s[%zu]", shape, place->steps[i].extent.count);
        }
    }
    return arena_format(arena, "  %-3s  %s: %s%s\n", place->role == ROLE_INPUT ? "in" : "out",
                        place_path(arena, place), type_names[place->type], shape);
}

static const char *tell(const struct guess *guess, bool is_from_header) {
    struct arena *arena = guess->arena;
    const struct description *description = &guess->description;
    const char *lines = "";
    for (size_t i = 0; i < description->place_count && i < MOST_SHOWN; i++) {
        lines = arena_format(arena, "%s%s", lines, place_line(arena, &description->places[i]));
    }
    if (description->place_count > MOST_SHOWN) {
        lines =
            arena_format(arena, "%s  and %zu more\n", lines, description->place_count - MOST_SHOWN);
    }
    if (guess->single) {
        lines = arena_format(arena, "%s  one number, not an array, lies behind: %s%s\n", lines,
                             guess->single,
                             is_from_header ? "" : " (only a header keeps a declared length)");
    }
    if (guess->ignored) {
        lines = arena_format(arena, "%s  no answer depends on: %s\n", lines, guess->ignored);
    }
    return arena_format(arena, "%s  no global variable matters\n", lines);
}

bool assume_binding(struct arena *arena, const struct prototype *prototype, bool is_from_header,
                    struct assumption *assumption, struct error *error) {
    if (prototype->result->kind == DATA_POINTER) {
        return REFUSE(error, "%s " POINTER_RESULT_REFUSAL, prototype->name);
    }
    struct guess guess = {.arena = arena, .prototype = prototype};
    struct description *description = &guess.description;
    char *binding = NULL;
    if (signature_of(&description->arena, prototype, &description->signature, error)) {
        find_places(&guess);
        binding = description_to_binding(description, &(struct bind_options){0}, error);
    }
    if (binding) {
        *assumption = (struct assumption){arena_format(arena, "%s\n", binding),
                                          tell(&guess, is_from_header), guess.doubt};
    } else {
        struct error cause = *error;
        error_set(error, PHASM_ERROR_BINDING,
                  "the prototype of %s gives no binding: %s; describe the function with `phasm "
                  "discover` or `phasm trace`, and give that with --binding",
                  prototype->name, cause.text);
    }
    free(binding);
    description_free(description);
    return assumption->binding != NULL;
}
