/* What the files of this folder share. */
#ifndef PHASM_AGENT_INSPECT_PARTS_H
#define PHASM_AGENT_INSPECT_PARTS_H

#include "agent/inspect/inspect.h"
#include "discover/binary/binary.h"
#include "optics/binding.h"

#define REFUSE(error, ...) FAIL(error, PHASM_ERROR_BINDING, __VA_ARGS__)

/* It puts five bytes that do nothing, and that nothing jumps to, at the start of each function. */
#define ROOM_CURE "compile it with -fpatchable-function-entry=5, or replace its caller"

#define POINTER_RESULT_REFUSAL                                                                     \
    "returns a pointer, which a model cannot make; replace its caller, or a function that it "     \
    "calls"

/* The function under inspection. */
struct subject {
    struct arena *arena; /* the replacement's */
    struct binary *binary;
    const struct binary_symbol *symbol;
    const struct replace_request *request;
    const char *name; /* as the user gave it */
};

bool check_program(const char *path, struct error *error);
bool check_architecture(const struct binary_facts *facts, struct error *error);

/* Whether every call of the function reaches its symbol, and no other function's does. */
bool check_whole(const struct subject *subject, struct error *error);

/* Whether the function is called as the signature says. */
bool check_signature(const struct subject *subject, const struct signature *signature,
                     struct error *error);

bool move_prologue(const struct subject *subject, struct patch_site *site, struct error *error);

/* Whether the bytes that the jump takes are reached only by calling the function. */
bool check_branches(const struct subject *subject, const struct patch_site *site,
                    struct error *error);

/* Fills in the signature, the binding, what was assumed, and the globals. */
bool choose_binding(const struct subject *subject, struct replacement *replacement,
                    struct error *error);

/* How many bytes the binding touches from a node's place on, without following a pointer. */
size_t node_reach(const phasm_node *node);

/* `description` is the one that the binding was made from, and may be empty. */
bool locate_globals(const struct subject *subject, const struct binding *binding,
                    const struct description *description, struct replacement *replacement,
                    struct error *error);

/* A binding that is guessed from a prototype alone. */
struct assumption {
    const char *binding; /* JSON */
    const char *lines;   /* that tell the user of it */
    const char *doubt;   /* null, or why it is only a draft, which must not be run */
};

bool assume_binding(const struct subject *subject, const struct prototype *prototype,
                    struct assumption *assumption, struct error *error);

enum saved_state {
    SAVED_UNTOUCHED, /* or there is none */
    SAVED_EDITED,
    SAVED_OUTDATED /* edited, from another assumption than today's */
};

const char *saved_path(struct arena *arena, const char *folder);

/* `assumed` is the binding that would be assumed today, or null if there is no prototype. */
enum saved_state saved_state(struct arena *arena, const char *folder, const char *assumed);

/* Only in the state SAVED_UNTOUCHED. */
bool save_assumed(struct arena *arena, const char *folder, const char *assumed,
                  struct error *error);

#endif
