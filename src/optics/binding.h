/* A binding: the optics tree from the callsite to the model's variables, and the row that holds the
 * values of one call. The builder, and JSON through it, are the only ways to make one. */
#ifndef PHASM_OPTICS_BINDING_H
#define PHASM_OPTICS_BINDING_H

#include "base/error.h"
#include "optics/thread_local.h"
#include "optics/types.h"

#include <phasm/backend.h>

enum {
    BINDING_MAX_NAME = 100, /* bytes, of a surrogate, node or variable */
    BINDING_MAX_DEPTH = 64,
    BINDING_MAX_RANK = 16,
    BINDING_MAX_NODES = 16384,
    BINDING_MAX_VARIABLES = 4096,
    BINDING_MAX_VALUES = 1 << 20, /* elements of all variables together */
    BINDING_MAX_ISOS = 8,         /* per variable */
    BINDING_MAX_LAWS = 16,
    BINDING_MAX_VIEW_BYTES = 1 << 24,
    BINDING_MAX_JSON_BYTES = 1 << 24,
};

/* Values before the call, and values after it. */
enum side {
    SIDE_IN,
    SIDE_OUT,
    SIDE_COUNT
};

enum optic {
    OPTIC_LOCAL,
    OPTIC_GLOBAL,
    OPTIC_THREAD_LOCAL,
    OPTIC_FIELD,
    OPTIC_DEREF,
    OPTIC_ARRAY,
    OPTIC_LIST,
    OPTIC_OPTIONAL,
    OPTIC_CASE,
    OPTIC_ACCESSOR,
    OPTIC_ITERATE,
    OPTIC_VIEW,
    OPTIC_PRIMITIVE,
    OPTIC_COUNT
};

enum iso_kind {
    ISO_TYPE,
    ISO_AFFINE,
    ISO_LOG,
    ISO_SIGNED_LOG,
    ISO_CHANGE,
    ISO_ANGLE,
    ISO_CATEGORY,
    ISO_COUNT
};

/* As binding JSON spells them. Directions are indexed by phasm_direction. */
extern const char *const optic_names[OPTIC_COUNT];
extern const char *const iso_names[ISO_COUNT];
extern const char *const direction_names[PHASM_INOUT + 1];

struct iso {
    enum iso_kind kind;
    phasm_type type; /* ISO_TYPE */
    double scale;    /* ISO_AFFINE; the threshold of ISO_SIGNED_LOG; an angle's period */
    double offset;   /* ISO_AFFINE */
    const phasm_variable *input; /* ISO_CHANGE */
};

/* Where the builder was called, for messages. `file` is null if that is not known. */
struct source {
    const char *file;
    int line;
};

struct phasm_node {
    phasm_builder *builder; /* first, for phasm_at; null once finished */
    struct source source;
    enum optic optic;
    char *name; /* null for an optic that has none */
    phasm_node *parent;
    phasm_node *children;
    phasm_node *last_child;
    phasm_node *sibling;
    size_t depth;
    size_t rank;    /* traversals from the root down to this node, inclusive */
    size_t repeats; /* the product of their counts */

    size_t offset;                    /* of a field, or of a list's next pointer */
    size_t count;                     /* of a traversal: its length, or the most that it may be */
    size_t stride;                    /* of an array, in bytes */
    const void *address;              /* of a global */
    struct thread_place thread_place; /* of a thread-local */
    phasm_optic custom;               /* the functions of an accessor, iteration or view */
    bool writable;                    /* a leaf that is not const; a view that can be set */
    bool is_property; /* a view of one value, which need not be read to be written */

    /* What decides which places below exist: a length, a presence or a tag. Its axes are the first
     * axes of this node. A list, an iteration and an optional make their own. */
    phasm_variable *control;
    int64_t tag;            /* the value that selects a case */
    phasm_variable *factor; /* multiplies an array's stride */

    phasm_variable *variable; /* the one that this node fills: a leaf's, or its own control */
    unsigned directions;      /* of all the variables here and below */
};

struct phasm_variable {
    phasm_builder *builder; /* null once finished */
    char *name;
    size_t index; /* in the order declared */
    phasm_type type;
    phasm_direction direction;
    const phasm_node *node; /* the one that fills it */
    size_t rank;
    size_t shape[BINDING_MAX_RANK];
    size_t count;              /* elements, in row-major order */
    size_t offset[SIDE_COUNT]; /* in the row, on the sides that it has */
    bool conditional;          /* some elements may be absent */

    bool has_tolerance;
    double absolute;
    double relative;
    double low; /* the declared bounds; infinite if there are none */
    double high;
    bool is_status;
    int64_t success;
    bool is_fixed;
    size_t iso_count;
    struct iso isos[BINDING_MAX_ISOS];
};

struct law_term {
    const phasm_variable *variable;
    double *weights;
    size_t weight_count; /* 1 for all the elements, or one each */
};

/* The weighted sum of the terms' outputs is that of their inputs, plus the total. */
struct law {
    char *name;
    double total;
    struct law_term *terms;
    size_t term_count;
};

static inline double law_weight(const struct law_term *term, size_t element) {
    return term->weights[term->weight_count == 1 ? 0 : element];
}

/* A row is packed: the inputs in the order declared, then the outputs, in their C types. An absent
 * element is zero bytes. In memory a uint32_t follows, the aliasing code: zero if the call's
 * buffers were apart, else a hash of how they overlapped. */
enum {
    ROW_ALIASING_BYTES = sizeof(uint32_t),
    /* A bit of that code, which no hash has: the original threw, or did what no model can. The
     * row's outputs are zero, and any answer to it is wrong. */
    ROW_UNFINISHED = 2,
    /* A model chose the row's inputs, so it is no fair test of one. Its code is then this in place
     * of zero, or else its hash without the lowest bit, which every hash has. */
    ROW_GUIDED_APART = 4
};

/* A model that the program brings: a PyTorch file, functions, or neither. */
struct own_model {
    char *path; /* absolute */
    phasm_convention convention;
    phasm_model functions;
};

struct binding {
    char *name;
    phasm_node **nodes; /* in the order made, so a parent comes before its children */
    size_t node_count;
    phasm_node **roots; /* the locals in the order declared, then the others */
    size_t root_count;
    size_t local_count;
    phasm_variable **variables;
    size_t variable_count;
    struct law laws[BINDING_MAX_LAWS];
    size_t law_count;

    int layers; /* hidden layers; with `width`, both 0 if training is to choose */
    int width;
    phasm_activation activation;
    struct own_model own;

    size_t input_bytes;
    size_t value_bytes; /* inputs and outputs */
    size_t row_bytes;   /* with the aliasing code */

    /* Equal for two bindings whose rows mean the same: names, types, shapes, directions, conditions
     * and the names of views. Offsets, bounds, tolerances and isos do not count. It is stored in
     * file names, so the way it is computed is part of the format. */
    uint64_t fingerprint;
};

/* Checks the binding and frees the builder, which may be null. Null on failure. */
struct binding *binding_finish(phasm_builder *builder, struct error *error);
void binding_free(struct binding *binding);

/* Whether this can be a surrogate's name, and so a folder's. */
bool binding_check_name(const char *name, struct error *error);

/* Whether a model trained under `trained` can serve `binding`: the same rows, seen the same way. If
 * not, the error reads like: expects "y" of shape (3), but the binding has (4) */
bool binding_fits(const struct binding *trained, const struct binding *binding,
                  struct error *error);

/* The text is for the caller to free; null if memory ran out. */
char *binding_print(const struct binding *binding, phasm_format format);

/* The result describes rows and prints, but has no addresses or functions to be called with. */
struct binding *binding_parse(const char *json, size_t length, struct error *error);
struct binding *binding_read(const char *path, struct error *error);

/* Such a description of the same rows, for a model that sees values as they are captured. */
struct binding *binding_without_isos(const struct binding *binding, struct error *error);

static inline bool variable_has(const phasm_variable *variable, enum side side) {
    return ((unsigned)variable->direction >> side & 1U) != 0;
}

static inline size_t variable_bytes(const phasm_variable *variable) {
    return variable->count * type_size(variable->type);
}

/* Real numbers: a complex element has two. */
static inline size_t variable_numbers(const phasm_variable *variable) {
    return variable->count * type_parts(variable->type);
}

static inline bool variable_is_category(const phasm_variable *variable) {
    return variable->iso_count > 0 && variable->isos[0].kind == ISO_CATEGORY;
}

/* The name of a variable's output, where an input has the plain name: "dist.out". */
#define INOUT_SUFFIX ".out"
/* Names that start so are refused, and free for files to use. */
#define RESERVED_PREFIX "phasm."

/* Such as "()", "(4)" or "(4, 3)". Use it as variable_shape(v).text. */
struct shape_text {
    char text[BINDING_MAX_RANK * 10];
};
struct shape_text variable_shape(const phasm_variable *variable);

/* The aliasing code that follows the values, with its ROW_UNFINISHED bit. */
static inline uint32_t row_code(const struct binding *binding, const void *row) {
    uint32_t code;
    __builtin_memcpy(&code, (const char *)row + binding->value_bytes, sizeof code);
    return code;
}

static inline void row_set_code(const struct binding *binding, void *row, uint32_t code) {
    __builtin_memcpy((char *)row + binding->value_bytes, &code, sizeof code);
}

static inline void row_mark_unfinished(const struct binding *binding, void *row) {
    row_set_code(binding, row, row_code(binding, row) | ROW_UNFINISHED);
    __builtin_memset((char *)row + binding->input_bytes, 0,
                     binding->value_bytes - binding->input_bytes);
}

static inline uint32_t row_aliasing(const struct binding *binding, const void *row) {
    uint32_t code = row_code(binding, row) & ~(uint32_t)ROW_UNFINISHED;
    return code == 0 || code == ROW_GUIDED_APART ? 0 : code | 1U;
}

static inline void row_mark_guided(const struct binding *binding, void *row) {
    uint32_t code = row_code(binding, row);
    row_set_code(binding, row, code & 1U ? code & ~1U : code | ROW_GUIDED_APART);
}

static inline bool row_is_guided(const struct binding *binding, const void *row) {
    uint32_t code = row_code(binding, row) & ~(uint32_t)ROW_UNFINISHED;
    return code != 0 && !(code & 1U);
}

static inline bool row_is_unfinished(const struct binding *binding, const void *row) {
    return (row_code(binding, row) & ROW_UNFINISHED) != 0;
}

/* The parts of the two functions below that are not inline. */
bool row_meets_conditions(const void *row, const phasm_variable *variable, enum side side,
                          size_t element);
double row_converted(const void *row, const phasm_variable *variable, enum side side,
                     size_t number);

/* Whether the call in this row had the element, going by the row's lengths, presences and tags. */
static inline bool row_has(const void *row, const phasm_variable *variable, enum side side,
                           size_t element) {
    return !variable->conditional || row_meets_conditions(row, variable, side, element);
}

/* `part` is 1 for the imaginary part of a complex value, else 0. */
static inline double row_value(const void *row, const phasm_variable *variable, enum side side,
                               size_t element, size_t part) {
    if (variable->type != PHASM_DOUBLE) {
        return row_converted(row, variable, side, element * type_parts(variable->type) + part);
    }
    double value;
    __builtin_memcpy(&value, (const char *)row + variable->offset[side] + element * sizeof value,
                     sizeof value);
    return value;
}

/* How many elements the call had, where those must be the first ones. That is so unless a length,
 * presence or tag lies below a traversal, and the result is then SIZE_MAX. */
size_t row_leading(const void *row, const phasm_variable *variable, enum side side);

/* The value of `control` that governs the `index`th of `repeats` places. An output goes by the
 * control's value after the call, if it has one. */
int64_t row_control(const void *row, const phasm_variable *control, enum side side, size_t index,
                    size_t repeats);

/* By how much the row's outputs exceed what the law allows, and the sum of its terms' sizes. */
double law_residual(const struct law *law, const void *row, double *magnitude);

#endif
