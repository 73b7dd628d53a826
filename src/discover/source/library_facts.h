/* What is known of the functions of the C, maths, POSIX and other common libraries. */
#ifndef PHASM_DISCOVER_SOURCE_LIBRARY_FACTS_H
#define PHASM_DISCOVER_SOURCE_LIBRARY_FACTS_H

#include "discover/description.h"

enum library_action {
    LIBRARY_PLAIN,    /* a pointer that it gives leads to memory of the library's own */
    LIBRARY_WITHIN,   /* it gives a pointer into its first argument */
    LIBRARY_IDENTITY, /* it gives its first argument */
    LIBRARY_ABSOLUTE,
    LIBRARY_COPY, /* to, from, bytes */
    LIBRARY_FILL, /* to, value, bytes */
    LIBRARY_ZERO, /* to, bytes */
    LIBRARY_COMPARE,
    LIBRARY_ALLOCATE,
    LIBRARY_ALLOCATE_INTO, /* where its first argument points */
    LIBRARY_ALLOCATE_ON_STACK,
    LIBRARY_REALLOCATE,
    LIBRARY_RELEASE,
    LIBRARY_CHOOSE, /* std::min and its like: one of the references that it was given */
    LIBRARY_END     /* it never returns */
};

/* What a function does with the target of a pointer argument. */
enum {
    USES_NOT = '-',
    USES_NUMBER = 'n', /* it takes no pointer there, so one that does is another function */
    USES_READ = 'r',
    USES_WRITE = 'w',
    USES_UPDATE = 'u',
    USES_READ_MANY = 'R', /* a string or a buffer, to an end that the source does not show */
    USES_WRITE_MANY = 'W'
};

struct library_fact {
    const char *names; /* apart by spaces. A `?` at the end allows f or l there, a `*` anything. */
    const char *uses;  /* for each argument; the last holds for any further ones */
    enum library_action action;
    bool is_impure;
    enum remark_kind impurity;
    bool is_builtin; /* or of C++: a function that the user declares by this name is their own */
};

/* Null for a function that is not known. A builtin goes by the name of the function. */
const struct library_fact *library_fact_of(const char *name);

#endif
