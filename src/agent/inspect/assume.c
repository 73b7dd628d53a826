/* Guesses what a function reads and writes. Values and const pointers go in, other pointers and the
 * result come out, and a pointer leads to as much as is declared, unless the function's own code
 * shows otherwise. Where a guess would most likely be wrong, the binding is only a draft. */
#include "agent/inspect/parts.h"

#include "agent/inspect/usage.h"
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
    struct usage usage;
    bool distrusts_const;
    struct description description;
    struct step steps[MOST_STEPS];
    struct place place;  /* the one being walked to */
    size_t parameter;    /* that it lies behind, if it starts with STEP_DEREF */
    bool is_guessed;     /* whether that is read or written is anyone's guess */
    const char *ignored; /* paths, with commas between; each list is null while it is empty */
    const char *single;  /* pointers that may lead to more than the one thing that is bound */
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

static struct use use_here(const struct guess *guess, size_t size) {
    return usage_of_place(&guess->usage, guess->parameter, &guess->place, size);
}

static bool is_untouched(struct use use) {
    return use.is_all && !use.is_read && !use.is_written;
}

static void add_place(struct guess *guess, const struct data_type *type) {
    struct use use = use_here(guess, type->size);
    struct place place = guess->place;
    place.type = type->primitive;
    place.is_enum = type->is_enum;
    if (use.is_written) {
        place.role = use.is_read ? ROLE_BOTH : ROLE_OUTPUT;
    } else if (use.is_all || (type->is_const && place.root.kind != ROOT_RESULT)) {
        place.role = ROLE_INPUT;
    } else if (use.is_read && place.role == ROLE_OUTPUT) {
        place.role = ROLE_BOTH;
    } else if (guess->is_guessed) {
        doubt(guess, "whether it reads or writes");
    }
    description_add_place(&guess->description, &place);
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

/* For a draft: the path of the first integer parameter, or null. */
static const char *likely_length(const struct guess *guess) {
    for (size_t i = 0; i < guess->prototype->parameter_count; i++) {
        const struct prototype_parameter *parameter = &guess->prototype->parameters[i];
        const struct data_type *type = parameter->type;
        bool is_reference = guess->prototype->language == LANGUAGE_FORTRAN &&
                            type->kind == DATA_POINTER && type->count == 0 && !type->is_open_array;
        type = is_reference ? type->target : type;
        if (type->kind == DATA_PRIMITIVE && type_is_integer(type->primitive) &&
            type->size >= sizeof(int)) {
            return arena_format(guess->arena, "%s%s", is_reference ? "*" : "", parameter->name);
        }
    }
    return NULL;
}

static void walk_elements(struct guess *guess, const struct data_type *element, size_t count) {
    struct extent extent = {
        .count = count, .declared = count, .stride = element->size, .element_size = element->size};
    if (count == 0 || element->size == 0) {
        doubt(guess, "the length of");
        extent.count = DEFAULT_MAX_LENGTH;
        extent.length = likely_length(guess);
    }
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
    bool is_result = guess->place.root.kind == ROOT_RESULT;
    if (type->size > 0 && is_untouched(use_here(guess, type->size))) {
        return;
    }
    switch (type->kind) {
    case DATA_PRIMITIVE:
        add_place(guess, type);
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
    bool is_complete = usage_is_complete(&guess->usage, guess->parameter);
    size_t count = pointer->count > 0
                       ? pointer->count
                       : usage_count_reached(&guess->usage, guess->parameter, target);
    /* Debug information has `double m[2][3]` as a pointer to rows of three. */
    bool is_array =
        count != 1 || pointer->count > 0 || pointer->is_open_array || target->kind == DATA_ARRAY;
    if (!is_array && !is_complete && guess->prototype->language != LANGUAGE_FORTRAN &&
        target->kind == DATA_PRIMITIVE) {
        list_add(guess, &guess->single, guess->place.root.name);
    }
    guess->steps[guess->place.step_count++] =
        (struct step){.kind = STEP_DEREF, .spelling = target->spelling};
    if (is_array) {
        walk_elements(guess, target, pointer->count > 0 || is_complete ? count : 0);
    } else {
        walk(guess, target);
    }
}

static bool is_const(const struct data_type *type) {
    return type->is_const || (type->kind == DATA_ARRAY && is_const(type->target));
}

/* Only in C and C++ does a missing const say anything, and not of a method's object. */
static void choose_role(struct guess *guess, const struct prototype_parameter *parameter) {
    const struct prototype *prototype = guess->prototype;
    bool is_telling = prototype->language != LANGUAGE_FORTRAN && !guess->distrusts_const &&
                      strcmp(parameter->name, "this") != 0;
    bool is_function = prototype->result->kind != DATA_VOID;
    guess->place.role = is_const(parameter->type->target) ? ROLE_INPUT
                        : is_telling                      ? ROLE_OUTPUT
                        : is_function                     ? ROLE_INPUT
                                                          : ROLE_BOTH;
    guess->is_guessed = guess->place.role == ROLE_BOTH;
}

static void walk_parameter(struct guess *guess, const struct prototype_parameter *parameter) {
    const struct data_type *type = parameter->type;
    guess->place = (struct place){
        .root = {.kind = ROOT_PARAMETER, .name = parameter->name, .spelling = type->spelling},
        .steps = guess->steps,
        .role = ROLE_INPUT,
        .evidence = FROM_PROTOTYPE};
    guess->is_guessed = false;
    /* To the debug information a Fortran array of assumed shape is opaque. */
    bool is_descriptor = guess->prototype->language == LANGUAGE_FORTRAN &&
                         type->kind == DATA_POINTER && type->target->kind == DATA_OPAQUE;
    if (type->is_nontrivial) {
        walk_target(guess, &(struct data_type){.kind = DATA_POINTER, .target = type});
    } else if (type->kind == DATA_POINTER && (is_descriptor || !leads_to_no_data(type))) {
        choose_role(guess, parameter);
        walk_target(guess, type);
    } else {
        walk(guess, type);
    }
}

static void walk_prototype(struct guess *guess) {
    const struct prototype *prototype = guess->prototype;
    guess->description.place_count = 0;
    guess->description.places = NULL;
    guess->ignored = guess->single = guess->doubt = NULL;
    for (guess->parameter = 0; guess->parameter < prototype->parameter_count; guess->parameter++) {
        walk_parameter(guess, &prototype->parameters[guess->parameter]);
    }
    guess->place = (struct place){
        .root = {.kind = ROOT_RESULT, .name = RESULT_NAME, .spelling = prototype->result->spelling},
        .steps = guess->steps,
        .role = ROLE_OUTPUT,
        .evidence = FROM_PROTOTYPE};
    guess->is_guessed = false;
    if (prototype->result->kind != DATA_VOID) {
        walk(guess, prototype->result);
    }
}

/* Where the rule leaves no input, the author did not use const. */
static void find_places(struct guess *guess) {
    walk_prototype(guess);
    for (size_t i = 0; i < guess->description.place_count; i++) {
        if (role_is_input(guess->description.places[i].role)) {
            return;
        }
    }
    guess->distrusts_const = true;
    walk_prototype(guess);
}

static const char *place_line(struct arena *arena, const struct place *place) {
    const char *shape = "";
    for (size_t i = 0; i < place->step_count; i++) {
        if (place->steps[i].kind == STEP_ELEMENTS) {
            shape = arena_format(arena, "%s[%zu]", shape, place->steps[i].extent.count);
        }
    }
    const char *direction = place->role == ROLE_BOTH    ? "inout"
                            : place->role == ROLE_INPUT ? "in"
                                                        : "out";
    return arena_format(arena, "  %-5s  %s: %s%s\n", direction, place_path(arena, place),
                        type_names[place->type], shape);
}

static const char *tell(const struct guess *guess) {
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
        lines = arena_format(arena, "%s  taken for one number, not an array: %s\n", lines,
                             guess->single);
    }
    const char *globals = "";
    for (size_t i = 0; i < guess->usage.global_count && i < MOST_SHOWN; i++) {
        globals = arena_format(arena, "%s%s%s", globals, i == 0 ? ", though it uses " : ", ",
                               symbol_display_name(arena, guess->usage.globals[i]));
    }
    return arena_format(arena, "%s  taken not to matter: %s%sglobal variables%s\n", lines,
                        guess->ignored ? guess->ignored : "", guess->ignored ? ", " : "", globals);
}

bool assume_binding(const struct subject *subject, const struct prototype *prototype,
                    struct assumption *assumption, struct error *error) {
    if (prototype->result->kind == DATA_POINTER) {
        return REFUSE(error, "%s " POINTER_RESULT_REFUSAL, subject->name);
    }
    struct guess guess = {.arena = subject->arena, .prototype = prototype};
    struct description *description = &guess.description;
    struct error cause;
    char *binding = NULL;
    if (signature_of(&description->arena, prototype, &description->signature, &cause)) {
        guess.usage = usage_of(&description->arena, subject->binary, subject->symbol,
                               &description->signature);
        find_places(&guess);
        binding = description_to_binding(description, &(struct bind_options){0}, &cause);
    }
    if (binding) {
        *assumption = (struct assumption){arena_format(subject->arena, "%s\n", binding),
                                          tell(&guess), guess.doubt};
    } else {
        error_set(error, PHASM_ERROR_BINDING,
                  "the prototype of %s %s %s; describe the function with `phasm discover` or "
                  "`phasm trace`, and give that with --binding",
                  subject->name, guess.doubt ? "does not tell" : "gives no binding:",
                  guess.doubt ? guess.doubt : cause.text);
    }
    free(binding);
    description_free(description);
    return assumption->binding != NULL;
}
