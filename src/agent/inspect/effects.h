/* What a function's code does that no prototype shows: the globals that it and its callees use, and
 * the libraries' functions that they call. */
#ifndef PHASM_AGENT_INSPECT_EFFECTS_H
#define PHASM_AGENT_INSPECT_EFFECTS_H

#include "agent/inspect/pointers.h"

/* Tells the follower which globals an instruction names, before it takes that step. */
void effects_note_globals(struct follower *follower, struct binary *binary,
                          const struct instruction *instruction);

/* For a call, or a jump out of the function. `callee` is its name, or null. */
void effects_note_call(struct follower *follower, struct binary *binary,
                       const struct instruction *branch, const char *callee);

/* Adds the globals and the imports of all that it calls in its own file. Returns those of the
 * written globals that are most likely outputs. */
struct names effects_add_callees(struct arena *arena, struct binary *binary, struct usage *usage);

/* Those that do input or output, draw random numbers, or otherwise act on the world. */
struct names effects_impure_calls(struct arena *arena, const struct usage *usage);

#endif
