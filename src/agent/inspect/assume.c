/* Guesses what a function reads and writes. Values and const pointers go in, other pointers and the
 * result come out, and a pointer leads to as much as is declared, unless the function's own code
 * shows otherwise. Where a guess would most likely be wrong, the binding is only a draft. */
#include "agent/inspect/parts.h"

#include "agent/inspect/effects.h"
#include "discover/bind.h"
#include "discover/verdict.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_STEPS = BINDING_MAX_DEPTH / 2,
    MOST_SHOWN = 24, /* lines of places, or names in a line */
    MOST_DOUBTS = 3  /* in one error */
};

struct guess {
    struct arena *arena;
    const struct prototype *prototype;
    struct usage usage;
    struct names global_outputs;
    bool distrusts_const;
    struct description description;
    struct step steps[MOST_STEPS];
    struct place place;    /* the one being walked to */
    size_t parameter;      /* that it lies behind, if it starts with STEP_DEREF */
    bool is_guessed;       /* whether that is read or written is anyone's guess */
    const char *ignored;   /* paths, with commas between; each list is null while it is empty */
    const char *single;    /* pointers that may lead to more than the one thing that is bound */
    const char *passed_on; /* pointers without const that are bound as inputs, unseen */
    const char *left;      /* outputs that some path does not write */
    struct names doubts;
};

static void list_add(struct guess *guess, const char **list, const char *item) {
    *list = *list ? arena_format(guess->arena, "%s, %s", *list, item) : item;
}

/* Null if there are none. */
static const char *joined(struct arena *arena, struct names names, const char *between,
                          size_t most) {
    const char *list = NULL;
    for (size_t i = 0; i < names.count && i < most; i++) {
        list = list ? arena_format(arena, "%s%s%s", list, between, names.items[i]) : names.items[i];
    }
    return names.count > most ? arena_format(arena, "%s, and %zu more", list, names.count - most)
                              : list;
}

/* A function's static keeps its dot, before which clang has the function's name. */
static const char *symbols_joined(struct arena *arena, struct names symbols, size_t most) {
    struct names shown = {0};
    for (size_t i = 0; i < symbols.count; i++) {
        const char *symbol = symbols.items[i];
        names_add(arena, &shown, strchr(symbol, '.') ? symbol : symbol_display_name(arena, symbol));
    }
    return joined(arena, shown, ", ", most);
}

static const char *here(struct guess *guess) {
    return place_path(guess->arena, &guess->place);
}

/* One doubt must not hide another, since a corrected draft is taken as it is. */
static void doubt(struct guess *guess, const char *what) {
    names_add(guess->arena, &guess->doubts,
              arena_format(guess->arena, "%s %.60s", what, here(guess)));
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
        if (!use.is_read && use.may_be_left) {
            list_add(guess, &guess->left, here(guess));
        }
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

/* No type tells what lies there, so that only the code can show an output. */
static void pass_over(struct guess *guess) {
    struct use use = usage_of_parameter(&guess->usage, guess->parameter);
    if (use.is_written) {
        doubt(guess, "what it writes behind");
    }
    list_add(
        guess, &guess->ignored,
        arena_format(guess->arena, "%s%s", here(guess), use.is_read ? " (which it reads)" : ""));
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
        if (guess->place.role == ROLE_INPUT && !is_const(type->target) &&
            !usage_is_complete(&guess->usage, guess->parameter)) {
            list_add(guess, &guess->passed_on, parameter->name);
        }
        walk_target(guess, type);
    } else if (type->kind == DATA_POINTER) {
        pass_over(guess);
    } else {
        walk(guess, type);
    }
}

static void walk_prototype(struct guess *guess) {
    const struct prototype *prototype = guess->prototype;
    guess->description.place_count = 0;
    guess->description.places = NULL;
    guess->ignored = guess->single = guess->passed_on = guess->left = NULL;
    guess->doubts = (struct names){0};
    const char *globals = symbols_joined(guess->arena, guess->global_outputs, MOST_DOUBTS);
    if (globals) {
        names_add(guess->arena, &guess->doubts,
                  arena_format(guess->arena, "that it writes %.100s", globals));
    }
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

static const char *add_caveat(struct arena *arena, const char *lines, const char *caveat,
                              const char *list) {
    return list ? arena_format(arena, "%s  %s: %s\n", lines, caveat, list) : lines;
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
    lines = add_caveat(arena, lines, "taken for one number, not an array", guess->single);
    lines = add_caveat(arena, lines, "passed on, and taken to be only read", guess->passed_on);
    lines = add_caveat(arena, lines, "not always written, so make it inout if its old value counts",
                       guess->left);
    lines = add_caveat(arena, lines, "a model leaves out its writes to",
                       symbols_joined(arena, guess->usage.written_globals, MOST_SHOWN));
    lines =
        add_caveat(arena, lines, "a model leaves out its calls of",
                   symbols_joined(arena, effects_impure_calls(arena, &guess->usage), MOST_SHOWN));
    const char *globals = symbols_joined(arena, guess->usage.globals, MOST_SHOWN);
    return arena_format(arena, "%s  taken not to matter: %s%sglobal variables%s%s\n", lines,
                        guess->ignored ? guess->ignored : "", guess->ignored ? ", " : "",
                        globals ? ", though it uses " : "", globals ? globals : "");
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
        guess.global_outputs =
            effects_add_callees(&description->arena, subject->binary, &guess.usage);
        find_places(&guess);
        binding = description_to_binding(description, &(struct bind_options){0}, &cause);
    }
    const char *doubts = joined(subject->arena, guess.doubts, ", nor ", MOST_DOUBTS);
    if (binding) {
        *assumption = (struct assumption){arena_format(subject->arena, "%s\n", binding),
                                          tell(&guess), doubts};
    } else {
        error_set(error, PHASM_ERROR_BINDING,
                  "the prototype of %s %s %s; describe the function with `phasm discover` or "
                  "`phasm trace`, and give that with --binding",
                  subject->name,
                  doubts ? "does not tell" : "gives no binding:", doubts ? doubts : cause.text);
    }
    free(binding);
    description_free(description);
    return assumption->binding != NULL;
}
