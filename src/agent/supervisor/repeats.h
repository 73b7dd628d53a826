/* Checks captures for the sign that a binding leaves out an input: equal inputs, unequal outputs.
 */
#ifndef PHASM_AGENT_SUPERVISOR_REPEATS_H
#define PHASM_AGENT_SUPERVISOR_REPEATS_H

#include "optics/binding.h"

/* Says what it found in the folder's captures, if there are any. */
void repeats_check(const char *folder, const struct binding *binding);

#endif
