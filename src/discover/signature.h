/* How a function is called: its prototype, and what the System V convention for x86-64 makes of it.
 * A signature stands without the types, so that a file can hold it. */
#ifndef PHASM_DISCOVER_SIGNATURE_H
#define PHASM_DISCOVER_SIGNATURE_H

#include "discover/arena.h"
#include "discover/data_type.h"

/* The name of a function's result, in paths and bindings. No parameter of C can have it. */
#define RESULT_NAME "return"

enum language {
    LANGUAGE_C,
    LANGUAGE_CPP,
    LANGUAGE_FORTRAN
};

struct prototype_parameter {
    const char *name;             /* "arg1" and so on if it has none */
    const struct data_type *type; /* as passed: a Fortran dummy argument is a pointer */
};

/* The parameters include hidden ones: `this`, and the lengths of Fortran's strings. */
struct prototype {
    const char *name;
    const char *symbol;
    enum language language;
    const struct data_type *result;
    const struct prototype_parameter *parameters;
    size_t parameter_count;
    bool is_variadic;
    bool is_old_style; /* a K&R definition, so floats come as doubles and short integers as ints */
};

/* The class of eight bytes of a value. */
enum value_class {
    CLASS_NONE,
    CLASS_INTEGER,
    CLASS_SSE,
    CLASS_SSE_UP, /* the rest of a vector register, however long */
    CLASS_X87,    /* a whole long double; a complex one has two */
    CLASS_MEMORY,
    CLASS_COUNT
};

/* A parameter or a result. A call passes to the binding's local of this name the pointer itself if
 * it is a pointer, and otherwise the value's address. */
struct value {
    const char *name;
    const char *spelling; /* of its type, or null */
    phasm_type primitive; /* or 0 */
    bool is_pointer;      /* also a class that goes by a hidden reference */
    bool is_promoted;     /* a float that comes as a double */
    size_t size;          /* 0 for void */
    size_t alignment;
    enum value_class classes[2];
};

struct signature {
    const char *name;
    const char *symbol;
    enum language language;
    struct value result;
    const struct value *parameters;
    size_t parameter_count;
    bool is_variadic;
};

/* Fails for a value whose type is not known well enough to say how it is passed. */
bool signature_of(struct arena *arena, const struct prototype *prototype,
                  struct signature *signature, struct error *error);

/* Where a value is as the function starts, or for a result as it returns. */
struct seat {
    bool in_memory; /* on the stack; for a result, where the first integer register points */
    size_t offset;  /* from the first byte above the return address */
    /* Otherwise, for each class, the index among rdi, rsi, rdx, rcx, r8 and r9, or among the vector
     * registers. A result's integers are rax and rdx. */
    unsigned registers[2];
};

struct seating {
    struct seat result;
    const struct seat *parameters;
    size_t stack_bytes;
};

struct seating signature_seat(struct arena *arena, const struct signature *signature);

#endif
