/* What a description comes to: the words for its parts, the shapes of its places, and a verdict. */
#ifndef PHASM_DISCOVER_VERDICT_H
#define PHASM_DISCOVER_VERDICT_H

#include "discover/description.h"

/* The first that applies. */
enum verdict {
    VERDICT_IMPURE,
    VERDICT_INCOMPLETE,
    VERDICT_EMPTY, /* it has no input, or no output */
    VERDICT_CANDIDATE,
    VERDICT_COUNT
};

/* As JSON spells them. */
extern const char *const verdict_names[VERDICT_COUNT];
extern const char *const role_names[ROLE_COUNT];
extern const char *const remark_names[REMARK_KIND_COUNT];

enum verdict description_verdict(const struct description *description);

static inline bool role_is_input(enum role role) {
    return role == ROLE_INPUT || role == ROLE_BOTH;
}

static inline bool role_is_output(enum role role) {
    return role == ROLE_OUTPUT || role == ROLE_BOTH;
}

/* Whether the step adds an axis to the tensor. One element of an array does not. */
bool step_is_axis(const struct step *step);

/* Whether it enters an array whose length is unknown, or only the largest in a trace. */
bool step_lacks_length(const struct step *step);

/* The first step whose fixed length is only the largest in a trace, or null. */
const struct step *place_observed_step(const struct place *place);

/* How many elements on the next one of the place is; at least 1. */
size_t extent_spacing(const struct extent *extent);

/* Null if no parameter has that name. */
const struct value *signature_parameter(const struct signature *signature, const char *name);

/* Parameters in their order, the result, then static storage by name; within each, by address. */
void description_sort(struct description *description);

#endif
