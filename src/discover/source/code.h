/* A function's body in the few forms that the analysis needs. Every read and write of memory is
 * explicit, and the value of a struct is its address. */
#ifndef PHASM_DISCOVER_SOURCE_CODE_H
#define PHASM_DISCOVER_SOURCE_CODE_H

#include "discover/source/program.h"

enum form {
    FORM_OPAQUE,   /* a value that is not followed, made from the operands */
    FORM_PUZZLE,   /* as FORM_OPAQUE, with a remark */
    FORM_CONSTANT, /* an integer, or zero of any type */
    FORM_LITERAL,  /* the address of a string */
    FORM_VARIABLE, /* its address */
    FORM_FUNCTION,
    FORM_MEMBER, /* the address of a member, from that of its record */
    FORM_DECAY,  /* the address of the first element, from that of the array */
    FORM_OFFSET, /* a pointer and a number of elements */
    FORM_FLAT,   /* the address of an element, through which other rows may be reached */
    FORM_LOAD,
    FORM_ASSIGN, /* an address and a value */
    FORM_UPDATE, /* likewise, with an operation */
    FORM_BINARY,
    FORM_NOT,
    FORM_AND,
    FORM_OR,
    FORM_CHOICE, /* a condition and two values */
    FORM_SEQUENCE,
    FORM_CAST,
    FORM_CALL,      /* a function and its arguments */
    FORM_LIST,      /* initialises the parts of a record or an array, and zeroes the rest */
    FORM_STATEMENT, /* and then the operand, if there is one */
};

enum operation {
    OPERATION_OTHER,
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_DIVIDE,
    OPERATION_REMAINDER,
    OPERATION_SHIFT_LEFT,
    OPERATION_SHIFT_RIGHT,
    OPERATION_BIT_AND,
    OPERATION_BIT_OR,
    OPERATION_LESS, /* comparisons from here on */
    OPERATION_AT_MOST,
    OPERATION_GREATER,
    OPERATION_AT_LEAST,
    OPERATION_EQUAL,
    OPERATION_UNEQUAL
};

/* What the expression around a variable does with it. */
enum use {
    USE_ESCAPE, /* passes its address on */
    USE_READ,   /* or passes it on as const */
    USE_WRITE
};

struct expression {
    enum form form;
    enum operation operation;
    const struct data_type *type; /* of its value */
    struct location at;
    struct expression **operands;
    size_t operand_count;
    int64_t constant;
    size_t part;      /* a member's index; in a list, which member or element an operand is for */
    bool is_postfix;  /* an update that gives the old value */
    bool is_unsorted; /* a list whose operands could not be given their parts */
    struct variable *variable;
    struct mention *mention; /* of the variable or function */
    enum use use;
    struct function *function;
    const struct statement *statement;
    enum remark_kind remark;
    const char *text;
};

enum statement_kind {
    STATEMENT_BLOCK,
    STATEMENT_EXPRESSION,
    STATEMENT_IF,     /* with two children */
    STATEMENT_LOOP,   /* tests first, and repeats its one child */
    STATEMENT_SWITCH, /* jumps to one of its children's labels, or else to its own */
    STATEMENT_LABEL,  /* always directly in a block */
    STATEMENT_JUMP    /* also break, continue and return */
};

enum {
    RETURN_LABEL = 0
};

struct statement {
    enum statement_kind kind;
    struct expression *expression; /* null for a loop without a condition */
    const struct statement **children;
    size_t child_count;
    size_t label;
    int64_t low, high; /* the values of a case */
    bool has_label;    /* so that control may enter it in the middle */
};

struct body {
    const struct statement *statement;
    struct prototype prototype;
    struct variable **locals; /* the parameters, the result, and then the others */
    size_t local_count;
    size_t label_count;
    const bool *is_loop_head; /* for each label: whether a later jump leads to it */
};

/* The function must have a definition. */
const struct body *lower_function(struct program *program, struct function *function);

/* Null if static storage starts as zero, or is defined nowhere. */
const struct expression *lower_initialiser(struct program *program, struct variable *variable);

#endif
