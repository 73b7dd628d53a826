/* What the name of a function, and of its file, tell of it. */
#ifndef PHASM_PREDICT_PROFILE_NAMES_H
#define PHASM_PREDICT_PROFILE_NAMES_H

#include "predict/profile/profile.h"

bool span_ends_with(struct span span, const char *end);

/* Without an offset, a symbol version, or the mark of a clone. Never empty. */
struct span name_without_suffix(struct span name);

struct span library_without_folder(struct span library);

/* With a question mark for each byte that a terminal or a page could not show. */
const char *name_printable(struct arena *arena, struct span name);

enum function_kind function_kind_of(const char *name, const char *library);

/* Whether a user who types `wanted` may mean this function: its C++ parameters and scope, and the
 * module, underscore and letter case of Fortran, may be left out. */
bool name_matches(const char *name, const char *wanted);

#endif
