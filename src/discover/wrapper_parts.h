/* What the parts of a wrapper share while it is written. */
#ifndef PHASM_DISCOVER_WRAPPER_PARTS_H
#define PHASM_DISCOVER_WRAPPER_PARTS_H

#include "discover/bind_tree.h"
#include "discover/c_text.h"
#include "discover/wrapper.h"

struct wrapper {
    const struct description *description;
    struct bind_tree tree;
    struct arena *arena;
    bool is_inside;     /* it is compiled at the end of the function's own file */
    bool has_types;     /* the program's types are declared, so their spellings can be used */
    const char **names; /* that are taken */
    size_t name_count;
    const char **locals; /* in the order that the builder code declares them */
    size_t local_count;
};

/* An identifier like `wanted` that hides nothing. */
const char *wrapper_new_name(struct wrapper *wrapper, const char *wanted);

/* Whether the spelling of the type that a node stands on can be used. */
bool wrapper_can_spell(const struct wrapper *wrapper, const struct bound_node *node);

/* The C type of a primitive. */
const char *wrapper_type_name(phasm_type type);

/* The linker's name for the function. */
const char *wrapper_symbol(const struct wrapper *wrapper);

/* Adds the section and an empty line, unless it is empty, and frees it. */
void wrapper_add_section(struct text *code, struct text *section);

bool wrapper_write_preface(struct wrapper *wrapper, const struct wrapper_options *options,
                           struct text *code, struct error *error);

/* Adds the statements that build the tree, and the declarations of the globals that they name. */
void wrapper_write_builder(struct wrapper *wrapper, const char *builder, struct text *declarations,
                           struct text *statements);

#endif
