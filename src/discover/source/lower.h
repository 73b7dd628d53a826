/* What the files that turn cursors into code share. */
#ifndef PHASM_DISCOVER_SOURCE_LOWER_H
#define PHASM_DISCOVER_SOURCE_LOWER_H

#include "discover/source/code.h"

struct label {
    const char *name; /* or null */
    bool is_passed;
};

struct lowering {
    struct program *program;
    struct arena *arena;
    struct unit *unit;
    struct function *function; /* null for an initialiser */
    struct body *body;
    struct memo locals;
    struct label *labels;
    bool *is_loop_head;
    size_t break_label;
    size_t continue_label;
    struct statement *selection; /* the innermost switch */
    struct location at;
    unsigned depth;
};

/* ---- lower_parts.c: making expressions ------------------------------------------------------- */

extern const struct data_type void_type;

/* Operands that are null are left out. */
struct expression *make(struct lowering *lowering, enum form form, const struct data_type *type,
                        struct expression *first, struct expression *second);
void add_operand(struct lowering *lowering, struct expression *whole, struct expression *operand);
struct expression *make_constant(struct lowering *lowering, const struct data_type *type,
                                 int64_t value);
struct expression *make_remark(struct lowering *lowering, const struct data_type *type,
                               enum remark_kind kind, const char *text);
struct expression *make_variable(struct lowering *lowering, struct variable *variable);
struct expression *make_function(struct lowering *lowering, CXCursor declaration);

/* The value that lies at an address. That of an array or a function is a pointer. */
struct expression *make_load(struct lowering *lowering, struct expression *address);
struct expression *make_assignment(struct lowering *lowering, struct expression *address,
                                   struct expression *value);
struct expression *make_cast(struct lowering *lowering, const struct data_type *type,
                             struct expression *value);

/* The address of a new local that holds the value. */
struct expression *make_temporary(struct lowering *lowering, struct expression *value);

/* Notes what becomes of the variable that an address lies in, if there is one. */
void note_use(struct expression *address, enum use use);

/* `declaration` may be a null cursor. */
struct variable *add_local(struct lowering *lowering, CXCursor declaration, const char *name,
                           const struct data_type *type);

/* Null if the cursor is a local of some other function. */
struct variable *variable_of(struct lowering *lowering, CXCursor declaration);

/* The children that are expressions. */
struct cursors operands_of(struct lowering *lowering, CXCursor cursor);

/* The type of an expression's value. libclang gives a parameter the array type that it was written
 * with, so only lower_address can tell a real array. */
const struct data_type *value_type_of(struct lowering *lowering, CXCursor cursor);

/* ---- lower_clauses.c ------------------------------------------------------------------------- */

/* Whether it has fewer children than its kind needs, as may follow a parse error. */
bool lacks_parts(CXCursor cursor, size_t count);

/* libclang leaves out the empty clauses of a `for`. Sets those that it has. */
void find_clauses(struct lowering *lowering, CXCursor cursor, bool is_present[3]);

/* Whether a semicolon parts the two, as in C++'s `if (first; next)`. */
bool is_init_statement(struct lowering *lowering, CXCursor first, CXCursor next);

/* Whether a static gets its value from the first call, as C++ allows. */
bool starts_from_local(CXCursor declaration);

/* ---- lower_statement.c ----------------------------------------------------------------------- */

/* A null cursor gives an empty block. */
struct statement *lower_block(struct lowering *lowering, CXCursor cursor);
void add_remark_statement(struct lowering *lowering, struct statement *block, enum remark_kind kind,
                          const char *text);

/* A label that the source does not name has a null name, and is always a new one. */
size_t label_of(struct lowering *lowering, const char *name);

/* ---- The others ------------------------------------------------------------------------------ */

struct expression *lower_value(struct lowering *lowering, CXCursor cursor);

/* A value that lies nowhere is put in a temporary. */
struct expression *lower_address(struct lowering *lowering, CXCursor cursor);

/* Likewise for what is assigned to, where a temporary would hide the write. */
struct expression *lower_target(struct lowering *lowering, CXCursor cursor);

/* What an object of this type starts as, or a parameter gets. A reference gets an address. */
struct expression *lower_initial(struct lowering *lowering, CXCursor cursor,
                                 const struct data_type *type, bool is_reference);

/* An expression that the analysis does not model. Its operands are still evaluated. */
struct expression *lower_puzzle(struct lowering *lowering, CXCursor cursor, enum remark_kind kind,
                                const char *text);

/* If the callee gives a reference, the value is an address, and *gives_address is set. */
struct expression *lower_call(struct lowering *lowering, CXCursor cursor, bool *gives_address);
struct expression *lower_list(struct lowering *lowering, CXCursor cursor,
                              const struct data_type *type);

struct expression *lower_this(struct lowering *lowering);

/* A GNU statement expression. */
struct expression *lower_block_value(struct lowering *lowering, CXCursor cursor,
                                     const struct data_type *type);

bool constant_of(CXCursor cursor, int64_t *value);

#endif
