/* Sums up calls by path rather than by address. Paths form a tree, in which all the elements of an
 * array share a node. Any pointer may lead to an array, so a dereference is an axis too. */
#ifndef PHASM_DISCOVER_TRACE_TALLY_H
#define PHASM_DISCOVER_TRACE_TALLY_H

#include "discover/description.h"
#include "discover/tracer/format.h"

enum {
    MOST_AXES = 12,
    MOST_ELEMENTS = 1 << 23,
    MOST_NODES = 1 << 17
};

/* What the calls did to one number. */
struct element {
    uint64_t last_call;
    uint32_t written_bytes; /* a bit for each, in that call */
    uint32_t full_writes;   /* calls that wrote all of it */
    bool is_read;
    bool is_written;
    unsigned char role;
    struct value_range read;
    struct value_range written;
    int64_t index[];
};

/* An integer input that has so far been a linear function of the last index along an axis. */
struct length_guess {
    const struct node *integer;
    int64_t value; /* in the first call */
    int64_t last;
    int64_t slope; /* 0 until the value changes */
};

struct interval {
    int64_t low;
    int64_t high;
};

struct axis {
    struct interval in_call;
    struct interval ever;
    bool varies; /* from call to call */
    bool start_varies;
    struct length_guess *guesses;
    size_t guess_count;
};

struct leaf {
    struct axis *axes;
    struct element **table; /* hashed by index */
    size_t capacity;
    size_t element_count;
    uint64_t calls;
    uint64_t last_call;
    uint64_t full_writes;
    uint64_t full_writes_in_call;
    uint64_t elements_in_call;
    bool is_ragged; /* some call touched more behind one pointer of an array than behind another */
    bool left_gaps; /* some call wrote less than the whole box of its indices */
    struct location used;
    int64_t integer; /* that its first element held, in `integer_call` */
    uint64_t integer_call;
    bool integer_varies;
    uint64_t calls_not_positive;
};

struct node {
    struct node *parent;
    const struct data_type *type;
    struct node **children; /* one for each member; or the elements, or the target */
    struct leaf *leaf;
    size_t axis_count; /* from the root to here */

    struct root root; /* if it has no parent */
    const void *key;
    bool is_constant;

    enum step_kind kind; /* if it has one. STEP_LIST stands for the links after the first. */
    const struct data_member *member;
    bool is_array;    /* an index other than 0 was used */
    int64_t deepest;  /* link of a list */
    uint64_t targets; /* pointers to it that were not null */
    uint64_t null_calls;
    uint64_t last_null_call;
    bool leads_to_leaf;
    uint64_t
        members_met[2]; /* of a struct, as bits: in a pointer's target, and in those after it */
    uint64_t function;  /* that a function pointer held, or a pointer to a vtable */

    const char *trouble; /* why it is not understood */
    enum remark_kind trouble_kind;
    struct location trouble_at;
};

struct spot {
    struct node *node;
    int64_t index[MOST_AXES];
};

/* Start from {0}. */
struct tally {
    struct arena arena;
    uint64_t calls;
    struct node **roots;
    size_t root_count;
    size_t last_root;
    struct node **nodes;
    size_t node_count;
    size_t element_count;
    struct node **touched; /* the leaves of this call */
    size_t touched_count;
    struct arena call_arena;
    bool is_full;
};

/* ---- tally.c --------------------------------------------------------------------------------- */

struct node *tally_root(struct tally *tally, const void *key, const struct root *root,
                        const struct data_type *type);

/* The node's child in a slot, made like `wanted` the first time. Null past the limits. */
struct node *tally_child(struct tally *tally, struct node *parent, size_t slot,
                         const struct node *wanted);

/* Null past the limits. */
struct element *tally_element(struct tally *tally, const struct spot *spot);

void tally_begin_call(struct tally *tally);
void tally_end_call(struct tally *tally);
void tally_free(struct tally *tally);

/* descriptor.c. Gives any other type as it is. */
const struct data_type *descriptor_spelled_out(struct arena *arena, const struct data_type *type);

/* For the target of a descriptor's data: its first stride, if the function read that. Or null. */
const struct node *descriptor_stride(const struct node *target);

void range_widen(struct value_range *range, struct value_range other);

/* ---- walk.c: from a word of memory to the numbers in it -------------------------------------- */

struct pointer {
    struct spot target; /* with no node, if what it leads to is passed over */
    uint64_t address;
};

struct walk {
    struct tally *tally;
    struct trace_cell cell;
    const struct trace_cell *next; /* the word above it, or null */
    struct location (*line_of)(const void *context, uint64_t instruction);
    const void *context;
    const struct pointer *found; /* that the cell held; it lives until the call's end */
    bool is_passed_over;         /* the cell is in an object of the C library's */
};

/* Apart from a const. */
bool types_are_spelled_alike(const struct data_type *one, const struct data_type *other);

/* Tallies the cell as a part of the object at an address, or of what a pointer leads to. */
void walk_object(struct walk *walk, struct spot *spot, uint64_t address);
void walk_target(struct walk *walk, const struct pointer *pointer);

/* The first reason why a node is not understood stands. */
void walk_complain(const struct walk *walk, struct node *node, enum remark_kind kind,
                   const char *text);

/* ---- extents.c: what the calls prove of an axis, and what they leave in doubt ---------------- */

bool node_can_be_length(const struct node *integer);

/* The integer that counts an axis's elements. With `other`, a second one that does so as well. */
const struct length_guess *axis_length(const struct axis *axis, int64_t every,
                                       const struct length_guess *other);

/* For an axis that never varied: an input that may set it, since it did not vary either. */
const struct node *axis_steady_integer(const struct axis *axis);

/* An integer input that had this value in every call, or null. */
const struct node *tally_steady_integer(const struct tally *tally, int64_t value);

/* For a pointer's target: another pointer to its type that was read but not followed, as an end is.
 */
const struct node *tally_end_pointer(const struct tally *tally, const struct node *target);

/* Whether two neighbouring members point to one type, and were read but not followed. This is the
 * second one's target. */
bool node_ends_bare_range(const struct node *target);

/* Whether a pointer's target seems the head of a larger struct, rather than the first of several.
 */
bool node_seems_base(const struct node *target);

/* ---- partition.c and places.c ---------------------------------------------------------------- */

/* Elements with one role. */
struct box {
    struct interval along[MOST_AXES];
    int64_t every[MOST_AXES];
    enum role role;
    bool encloses; /* it may hold elements that were not touched */
    struct value_range read;
    struct value_range written;
};

struct boxes {
    struct box *items;
    size_t count;
};

/* Of elements whose roles are set; it sorts them. With `as_one`, or if they are too scattered, it
 * gives the one box around them all. */
struct boxes partition(struct arena *arena, struct element **elements, size_t count,
                       size_t axis_count, bool as_one);

void tally_describe(struct tally *tally, struct description *description);

#endif
