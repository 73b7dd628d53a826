/* Names, orders and judges what a description holds. */
#include "discover/verdict.h"

#include <stdlib.h>
#include <string.h>

const char *const verdict_names[VERDICT_COUNT] = {"impure", "incomplete", "empty", "candidate"};
const char *const role_names[ROLE_COUNT] = {"input",    "output",  "both",
                                            "constant", "scratch", "cache"};
const char *const remark_names[REMARK_KIND_COUNT] = {
    [IMPURE_IO] = "io",
    [IMPURE_RANDOM] = "random",
    [IMPURE_TIME] = "time",
    [IMPURE_ENVIRONMENT] = "environment",
    [IMPURE_ALLOCATION] = "allocation",
    [IMPURE_LOCK] = "lock",
    [IMPURE_EXIT] = "exit",
    [IMPURE_SYSTEM_CALL] = "system_call",
    [UNKNOWN_FUNCTION_POINTER] = "function_pointer",
    [UNKNOWN_MISSING_BODY] = "missing_body",
    [UNKNOWN_ASSEMBLY] = "assembly",
    [UNKNOWN_CAST] = "cast",
    [UNKNOWN_CPP] = "cpp",
    [UNKNOWN_PARSE_ERROR] = "parse_error",
    [UNKNOWN_EXTENT] = "extent",
    [UNKNOWN_MEMORY] = "memory",
    [UNKNOWN_UNREACHED] = "unreached",
    [UNKNOWN_UNBINDABLE] = "unbindable",
    [UNKNOWN_LIMIT] = "limit",
    [UNKNOWN_DISAGREEMENT] = "disagreement",
};

enum verdict description_verdict(const struct description *description) {
    for (size_t i = 0; i < description->remark_count; i++) {
        if (remark_is_impurity(description->remarks[i].kind)) {
            return VERDICT_IMPURE;
        }
    }
    bool has_input = false;
    bool has_output = false;
    for (size_t i = 0; i < description->place_count; i++) {
        has_input |= role_is_input(description->places[i].role);
        has_output |= role_is_output(description->places[i].role);
    }
    return description->remark_count > 0 ? VERDICT_INCOMPLETE
           : has_input && has_output     ? VERDICT_CANDIDATE
                                         : VERDICT_EMPTY;
}

bool step_is_axis(const struct step *step) {
    return step->kind == STEP_LIST ||
           (step->kind == STEP_ELEMENTS && (step->extent.count != 1 || step->extent.length));
}

bool step_lacks_length(const struct step *step) {
    const struct extent *extent = &step->extent;
    return step->kind == STEP_ELEMENTS && !extent->length &&
           (extent->count == 0 || extent->is_observed);
}

const struct step *place_observed_step(const struct place *place) {
    for (size_t i = 0; i < place->step_count; i++) {
        const struct step *step = &place->steps[i];
        if (step_lacks_length(step) && step->extent.count && !step->extent.declared) {
            return step;
        }
    }
    return NULL;
}

size_t extent_spacing(const struct extent *extent) {
    return extent->element_size && extent->stride > extent->element_size
               ? extent->stride / extent->element_size
               : 1;
}

const struct value *signature_parameter(const struct signature *signature, const char *name) {
    for (size_t i = 0; i < signature->parameter_count; i++) {
        if (strcmp(signature->parameters[i].name, name) == 0) {
            return &signature->parameters[i];
        }
    }
    return NULL;
}

static size_t root_rank(const struct signature *signature, const struct root *root) {
    const struct value *parameter =
        root->kind == ROOT_PARAMETER ? signature_parameter(signature, root->name) : NULL;
    return parameter ? (size_t)(parameter - signature->parameters)
                     : signature->parameter_count + (root->kind != ROOT_RESULT);
}

#define ORDER(one, other) (((one) > (other)) - ((one) < (other)))

static int compare_steps(const struct step *one, const struct step *other) {
    int order = ORDER(one->kind, other->kind);
    order = order ? order : ORDER(one->offset, other->offset);
    order = order ? order : ORDER(one->bit_offset, other->bit_offset);
    order = order ? order : ORDER(one->extent.first, other->extent.first);
    return order || !one->name || !other->name ? order : strcmp(one->name, other->name);
}

static int compare_places(const void *first, const void *second, void *signature) {
    const struct place *one = first;
    const struct place *other = second;
    int order = ORDER(root_rank(signature, &one->root), root_rank(signature, &other->root));
    order = order ? order : strcmp(one->root.name, other->root.name);
    for (size_t i = 0; !order && i < one->step_count && i < other->step_count; i++) {
        order = compare_steps(&one->steps[i], &other->steps[i]);
    }
    order = order ? order : ORDER(one->step_count, other->step_count);
    return order ? order : ORDER(one->role, other->role);
}

void description_sort(struct description *description) {
    if (description->place_count > 1) {
        qsort_r(description->places, description->place_count, sizeof *description->places,
                compare_places, &description->signature);
    }
}
