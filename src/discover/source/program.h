/* The user's source files, parsed as they are needed, and the functions and variables in them. */
#ifndef PHASM_DISCOVER_SOURCE_PROGRAM_H
#define PHASM_DISCOVER_SOURCE_PROGRAM_H

#include "discover/memo.h"
#include "discover/source/source.h"

#include <clang-c/Index.h>

/* A source file with its flags. */
struct unit {
    const char *path;   /* absolute */
    const char *folder; /* that it is compiled in */
    struct word_list flags;
    bool is_named; /* by the user, rather than by the build folder */
    bool is_tried;
    bool is_surveyed;
    CXTranslationUnit parsed; /* null until it is tried, or if libclang gave up */
    const char *text;         /* once it has been searched */
    struct function **functions;
    size_t function_count;
    struct variable **variables; /* that it defines outside functions */
    size_t variable_count;
};

/* Where the program speaks of a function or of static storage. */
struct mention {
    const struct function *within; /* null in an initialiser */
    const struct expression *expression;
    bool is_reached; /* by the analysis; noted for variables only */
    const struct mention *next;
};

struct function {
    const char *name;
    const char *qualified_name;
    CXCursor cursor;   /* the definition, if there is one */
    struct unit *unit; /* null while no definition is known */
    struct location defined;
    struct function *rival; /* another definition that the linker would know by this name */
    bool is_system;         /* declared by a system header or by the compiler */
    bool is_sought;
    bool is_visited; /* by the analysis */
    bool never_returns;
    const struct mention *mentions;
    const struct body *body; /* once it is lowered */
    struct node *node;
    bool is_self_contained; /* a call of it was seen to concern no one but its caller */
};

struct variable {
    const char *name;
    const struct data_type *type;
    enum root_kind kind;
    bool is_static;
    bool is_reference;
    bool is_thread_local;
    bool is_volatile;
    bool has_hidden_use; /* in code that is not lowered, such as a template or a lambda */
    size_t slot;         /* of a local, in its function's frame */
    const char *symbol;
    struct location declared;
    CXCursor definition;
    struct unit *unit; /* null while no definition is known */
    const struct expression *initialiser;
    const struct mention *mentions;
    struct node *node;
};

/* Start from {.arena = ...}. */
struct program {
    struct arena *arena;
    CXIndex index;
    const char *folder; /* the current one */
    bool is_whole;      /* a build folder lists its files */
    bool has_main;      /* in a file that the user named */
    struct unit *units;
    size_t unit_count;
    struct memo names;
    struct memo types;
    struct memo files;
    struct memo lowered; /* the expressions that name static storage, once they have a mention */
    struct function **functions; /* that are not the system's */
    size_t function_count;
    struct remark *errors; /* of parsing */
    size_t error_count;
};

/* ---- commands.c ------------------------------------------------------------------------------ */

/* Lists the units. Call program_close even after a failure. */
bool program_open(struct program *program, const struct source_request *request,
                  struct error *error);

/* ---- units.c --------------------------------------------------------------------------------- */

void program_parse(struct program *program, struct unit *unit);
void program_close(struct program *program);

/* The one record of what a cursor in this unit declares. */
struct function *program_function(struct program *program, struct unit *unit, CXCursor cursor);
struct variable *program_static(struct program *program, struct unit *unit, CXCursor cursor);

/* ---- headers.c ------------------------------------------------------------------------------- */

/* Once the places are known: lists what the unit includes, and its own file if that declares one of
 * their types. Takes the spelling off each type that the unit does not have. */
void describe_headers(struct program *program, const struct unit *unit,
                      struct description *description);

/* ---- search.c -------------------------------------------------------------------------------- */

/* The definition that the user means by `name`, as in a source_request. Null on failure. */
struct function *program_find(struct program *program, const char *name, struct error *error);

/* Parses files until the definition turns up. Only a `thorough` search goes through files that do
 * not hold the name, where a macro might make it. */
void program_seek(struct program *program, struct function *function, bool thorough);

/* ---- cursors.c ------------------------------------------------------------------------------- */

struct cursors {
    CXCursor *items;
    size_t count;
};

struct cursors children_of(struct program *program, CXCursor cursor);

/* Disposes of the string. */
const char *text_of(struct program *program, CXString string);

/* Where a macro was used, for what it expands to. Files under the current folder are relative. */
struct location location_at(struct program *program, CXSourceLocation place);
struct location location_of(struct program *program, CXCursor cursor);

static inline bool is_in_system_header(CXCursor cursor) {
    return clang_Location_isInSystemHeader(clang_getCursorLocation(cursor));
}

/* With its namespaces and classes. */
const char *qualified_name_of(struct program *program, CXCursor cursor);

bool is_function_cursor(CXCursor cursor);

/* Whether functions and variables may be declared directly in it. */
bool is_scope_cursor(CXCursor cursor);

/* ---- types.c --------------------------------------------------------------------------------- */

const struct data_type *type_of(struct program *program, CXType written);
const struct data_type *pointer_to(struct program *program, const struct data_type *target);

bool is_reference_type(CXType type);

struct prototype prototype_of(struct program *program, CXCursor function);

static inline bool data_is_integer(const struct data_type *type) {
    return type->kind == DATA_PRIMITIVE && type->primitive <= PHASM_UINT64;
}

static inline bool data_is_integer_or_pointer(const struct data_type *type) {
    return data_is_integer(type) || type->kind == DATA_POINTER;
}

static inline bool data_is_record(const struct data_type *type) {
    return type->kind == DATA_STRUCT || type->kind == DATA_UNION;
}

bool data_is_signed(const struct data_type *type);

/* Whether it is or holds a value that the analysis follows: a pointer, or also an integer. */
bool data_holds_pointer(const struct data_type *type);
bool data_is_followed(const struct data_type *type);

/* Whether the two lie alike in memory, though different units may have declared them. */
bool data_matches(const struct data_type *one, const struct data_type *other);

#endif
