/* Gives arrays the lengths that no analysis found. */
#include "discover/merge.h"

#include "discover/verdict.h"
#include "optics/binding.h"

#include <stdlib.h>
#include <string.h>

/* For the step into `cell->pts[].x`, that is that path, `cell->pts[]` or `cell->pts`. */
static bool names_array(const struct place *place, size_t index, const char *path) {
    struct arena arena = {0};
    size_t counts[] = {place->step_count, index + 1,
                       index > 0 && place->steps[index - 1].kind == STEP_DEREF ? index - 1 : index};
    bool found = false;
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        struct place outer = {.root = place->root, .steps = place->steps, .step_count = counts[i]};
        found = found || strcmp(place_path(&arena, &outer), path) == 0;
    }
    arena_free(&arena);
    return found;
}

static bool concerns_extent(const struct remark *remark, const struct place *place) {
    for (size_t i = 0; remark->kind == UNKNOWN_EXTENT && remark->path && i < place->step_count;
         i++) {
        if (step_lacks_length(&place->steps[i]) && names_array(place, i, remark->path)) {
            return true;
        }
    }
    return false;
}

void description_settle_extent(struct description *description, const struct place *before,
                               unsigned evidence) {
    size_t kept = 0;
    for (size_t i = 0; i < description->remark_count; i++) {
        const struct remark *remark = &description->remarks[i];
        if ((remark->evidence & ~evidence) || !concerns_extent(remark, before)) {
            description->remarks[kept++] = description->remarks[i];
        }
    }
    description->remark_count = kept;
}

/* A parameter that the function ignores can still hold a length. */
static bool provide_integer(struct description *description, const char *path) {
    for (size_t i = 0; i < description->place_count; i++) {
        const struct place *place = &description->places[i];
        if (strcmp(place_path(&description->arena, place), path) == 0) {
            return place->type && type_is_integer(place->type) && role_is_input(place->role);
        }
    }
    const struct value *value = signature_parameter(&description->signature, path);
    if (!value || !value->primitive || !type_is_integer(value->primitive)) {
        return false;
    }
    description_add_place(description, &(struct place){.root = {.kind = ROOT_PARAMETER,
                                                                .name = value->name,
                                                                .spelling = value->spelling},
                                                       .type = value->primitive,
                                                       .evidence = description->evidence});
    return true;
}

static bool read_length(struct description *description, const char *text, struct extent *given,
                        struct error *error) {
    char *end = NULL;
    long long count = strtoll(text, &end, 10);
    if (end != text && *end == '\0') {
        given->count = (size_t)count;
        return (count >= 1 && count <= BINDING_MAX_VALUES) ||
               FAIL(error, PHASM_ERROR_ARGUMENT, "a length is from 1 to %d", BINDING_MAX_VALUES);
    }
    given->length = arena_string(&description->arena, text);
    return provide_integer(description, text) ||
           FAIL(error, PHASM_ERROR_ARGUMENT,
                "%.100s is neither a number nor the path of an integer input", text);
}

/* The length is the whole array's, of which the place may have a part. */
static bool give_length(struct place *place, struct extent *extent, const struct extent *given,
                        struct error *error) {
    size_t first = extent->first > 0 ? (size_t)extent->first : 0;
    size_t spacing = extent_spacing(extent);
    size_t met = extent->count ? first + (extent->count - 1) * spacing + 1 : first + 1;
    if (given->length && (first > 0 || spacing > 1)) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "only a part of that array is used, so give its length as a number");
    }
    if (given->count && given->count < met) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "the function uses at least %zu elements", met);
    }
    if (given->count && extent->declared && given->count > extent->declared) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "it is declared with %zu", extent->declared);
    }
    size_t count = given->count ? (given->count - first + spacing - 1) / spacing : extent->count;
    if (place->role == ROLE_OUTPUT && (given->length || count != extent->count)) {
        place->role = ROLE_BOTH; /* nothing shows that each of them is written */
    }
    extent->count = count;
    extent->length = given->length;
    extent->is_observed = extent->is_observed && given->length;
    return true;
}

static size_t find_open_array(const struct place *place, const char *array) {
    size_t index = 0;
    while (index < place->step_count &&
           !(step_lacks_length(&place->steps[index]) && names_array(place, index, array))) {
        index++;
    }
    return index;
}

static bool has_undeclared_open_array(const struct place *place) {
    bool found = false;
    for (size_t i = 0; i < place->step_count; i++) {
        found |= step_lacks_length(&place->steps[i]) && !place->steps[i].extent.declared;
    }
    return found;
}

bool description_set_length(struct description *description, const char *array, const char *length,
                            struct error *error) {
    struct extent given = {0};
    if (!read_length(description, length, &given, error)) {
        return false;
    }
    bool found = false;
    for (size_t i = 0; i < description->place_count; i++) {
        struct place *place = &description->places[i];
        size_t index = find_open_array(place, array);
        if (index == place->step_count) {
            continue;
        }
        struct step *steps =
            arena_copy(&description->arena, place->steps, place->step_count, sizeof *steps);
        if (!give_length(place, &steps[index].extent, &given, error)) {
            return false;
        }
        struct place before = *place;
        place->steps = steps;
        if (!has_undeclared_open_array(place)) {
            description_settle_extent(description, &before, description->evidence);
        }
        found = true;
    }
    return found || FAIL(error, PHASM_ERROR_ARGUMENT,
                         "%.100s is no array of unknown length; run without --length to see the "
                         "paths and their shapes",
                         array);
}
