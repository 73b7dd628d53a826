/* The typed cursor and PHASM_CALL, for C11 and C++11 under gcc and clang. phasm.h includes this.
 *
 * A cursor is a phasm_node pointer that carries, in its own C type, the type of the place it stands
 * on, so the compiler rejects a step that the data does not have. Every macro evaluates each
 * argument once. Names that end in an underscore are private. */
#ifndef PHASM_MACROS_H
#define PHASM_MACROS_H

#include "phasm.h"

#include "macros_detail.h"

/* ---- Defining and calling ------------------------------------------------------------------- */

/* Defines `phasm_surrogate *name(void)`, which runs the block that follows on first use. Write
 * `static` in front to keep the function to one file. */
#define PHASM_SURROGATE(name, builder)                                                             \
    phasm_surrogate *name(void);                                                                   \
    static void phasm_define_##name(phasm_builder *);                                              \
    phasm_surrogate *name(void) {                                                                  \
        static phasm_once phasm_once_;                                                             \
        phasm_surrogate *phasm_built_ = __atomic_load_n(&phasm_once_.surrogate, __ATOMIC_ACQUIRE); \
        return phasm_built_ ? phasm_built_                                                         \
                            : phasm_build_once(&phasm_once_, #name, phasm_define_##name);          \
    }                                                                                              \
    static void phasm_define_##name(phasm_builder *builder) /* NOLINT(*-macro-parentheses) */

/* PHASM_CALL(surrogate, statement, pointers...): lets the model answer or runs the statement, as
 * the mode says. The pointers are those of the locals, in the order declared. */
#define PHASM_CALL(surrogate, ...) PHASM_CALL_(__COUNTER__, surrogate, __VA_ARGS__, PHASM_NONE_)

/* PHASM_CALL_BATCH(surrogate, i, rows, statement, pointers...): as PHASM_CALL for each i from 0 to
 * before `rows`. It declares i, with the type of `rows`. The pointers are expressions in i that are
 * evaluated ahead and more than once, so they neither change nor depend on what a row writes. */
#define PHASM_CALL_BATCH(surrogate, i, rows, ...)                                                  \
    PHASM_CALL_BATCH_(PHASM_NAME_(phasm_batch_, __COUNTER__), surrogate, i, rows, __VA_ARGS__,     \
                      PHASM_NONE_)

/* ---- Cursors -------------------------------------------------------------------------------- */

/* The type of a cursor that stands on a T, and its node, for the plain functions. */
#define PHASM_CURSOR(T) __typeof__(__typeof__(T) *(*)[1])
#define PHASM_NODE(c) ((phasm_node *)(void *)(c))

#define PHASM_LOCAL(b, T, name) PHASM_CAST_(T, phasm_local(PHASM_BUILDER_AT_(b), name))
#define PHASM_GLOBAL(b, T, name, address)                                                          \
    PHASM_CAST_(T, phasm_global(PHASM_BUILDER_AT_(b), name, PHASM_ADDRESS_(T, address)))
#define PHASM_THREAD_LOCAL(b, T, name, address)                                                    \
    PHASM_CAST_(T, phasm_thread_local(PHASM_BUILDER_AT_(b), name, PHASM_ADDRESS_(T, address)))

/* Lenses: a member of a struct or union, the target of a pointer, one element of a declared array
 * (or the first of a flexible array member). */
#define PHASM_FIELD(c, member) PHASM_WITH_(c, PHASM_FIELD_, member, #member)
#define PHASM_DEREF(c) PHASM_WITH_(c, PHASM_DEREF_, 0)
#define PHASM_ELEMENT(c, index) PHASM_WITH_(c, PHASM_ELEMENT_, index, "[" #index "]")

/* Traversals: every element of a declared array; this place as the first of `count`; the same,
 * `step` elements apart; a column-major matrix whose columns start `leading` elements apart. */
#define PHASM_EACH(c) PHASM_WITH_(c, PHASM_EACH_, 0)
#define PHASM_ARRAY(c, count) PHASM_WITH_(c, PHASM_STRIDED_, count, 1)
#define PHASM_STRIDED(c, count, step) PHASM_WITH_(c, PHASM_STRIDED_, count, step)
#define PHASM_COLUMN_MAJOR(c, rows, columns, leading)                                              \
    PHASM_STRIDED(PHASM_ARRAY(c, rows), columns, leading)

/* Around one of those: its length, or a factor of its step, is in an integer variable. */
#define PHASM_LENGTH(c, variable) PHASM_WITH_(c, PHASM_SAME_, phasm_length, variable)
#define PHASM_STRIDE(c, variable) PHASM_WITH_(c, PHASM_SAME_, phasm_stride, variable)

/* Every link of the list that starts at this place and continues through the member `next`. */
#define PHASM_LIST(c, next, maximum, length_name)                                                  \
    PHASM_WITH_(c, PHASM_LIST_, next, maximum, length_name)

/* Prisms: a place that may be null; a union member that is active while `tag` equals `value`. */
#define PHASM_OPTIONAL(c, presence_name) PHASM_WITH_(c, PHASM_SAME_, phasm_optional, presence_name)
#define PHASM_CASE(c, tag, value) PHASM_WITH_(c, PHASM_SAME_, phasm_case, tag, value)

/* Optics made of functions; phasm.h gives their signatures. PHASM_GETTER is a property that is only
 * read. The nodes below PHASM_ISO see a U. */
#define PHASM_ACCESSOR(c, function) PHASM_WITH_(c, PHASM_ACCESSOR_, function, #function)
#define PHASM_GETTER(c, getter) PHASM_WITH_(c, PHASM_PROPERTY_, getter, 0, #getter)
#define PHASM_PROPERTY(c, getter, setter) PHASM_WITH_(c, PHASM_PROPERTY_, getter, setter, #getter)
#define PHASM_ISO(c, U, to, from) PHASM_WITH_(c, PHASM_ISO_, U, to, from, #to)
#define PHASM_ITERATE(c, next, maximum, length_name)                                               \
    PHASM_WITH_(c, PHASM_ITERATE_, next, maximum, length_name)

/* ---- Leaves. Each returns its phasm_variable. ----------------------------------------------- */

#define PHASM_PRIMITIVE(c, name, direction) PHASM_WITH_(c, PHASM_PRIMITIVE_, name, direction)

/* A root and its leaf at once, under one name. */
#define PHASM_LOCAL_PRIMITIVE(b, T, name, direction)                                               \
    PHASM_NAMED_(name, PHASM_LOCAL_LEAF_, b, T, direction)
#define PHASM_LOCAL_ARRAY(b, T, name, count, direction)                                            \
    PHASM_NAMED_(name, PHASM_LOCAL_ARRAY_LEAF_, b, T, count, direction)
#define PHASM_GLOBAL_PRIMITIVE(b, T, name, address, direction)                                     \
    PHASM_NAMED_(name, PHASM_ADDRESSED_LEAF_, PHASM_GLOBAL, b, T, address, direction)
#define PHASM_THREAD_LOCAL_PRIMITIVE(b, T, name, address, direction)                               \
    PHASM_NAMED_(name, PHASM_ADDRESSED_LEAF_, PHASM_THREAD_LOCAL, b, T, address, direction)

#endif
