/* Runs a function on symbols instead of values, down both sides of each branch and into each call,
 * and logs what it does to the memory that outlives it. Integers and pointers are followed, since
 * they say where it reads and writes; other values are not. */
#ifndef PHASM_DISCOVER_SOURCE_ANALYSIS_H
#define PHASM_DISCOVER_SOURCE_ANALYSIS_H

#include "discover/source/box.h"
#include "discover/source/pointer.h"

/* A value: an integer, a pointer, or the address of a record. {0} is any unknown one. */
struct datum {
    const struct formula *number;
    const struct pointer *pointer;
};

/* What has been stored at an address. Its indices are constants or unknown. */
struct cell {
    struct address address;
    struct datum datum;
};

struct cells {
    const struct cell *cell;
    const struct cells *next;
};

/* Static storage whose old value a function has used, other than in a condition. */
struct consumed {
    const struct node *node;
    const struct frame *frame;
    const struct consumed *next;
};

/* All that is known at one point, over the paths that reach it. Its lists are never changed, so a
 * copy is cheap. {0} is a point that no path reaches. */
struct state {
    bool is_live;
    const struct cells *cells;
    const struct fact *facts;
    const struct boxes *written; /* outside memory, on every path */
    const struct consumed *consumed;
};

enum event_kind {
    EVENT_READ, /* of a value that the call may not have written itself */
    EVENT_WRITE,
    EVENT_NULL_TEST, /* of the pointer that is the box's node */
    EVENT_REMARK
};

struct event {
    enum event_kind kind;
    struct location at;
    const struct box *box;
    const struct range *limits; /* constant bounds on the box's ranges, if some are not constant */
    bool is_in_condition;
    bool follows_use; /* a write of static storage whose old value the same function has used */
    const struct remark *remark;
    const struct event *next; /* an earlier one */
};

/* One function, called from one place in one frame. It is kept, so that each round of a loop meets
 * the same locals. */
struct frame {
    struct function *function;
    struct frame *caller;
    struct location call; /* where the caller is */
    size_t depth;
    struct memo inner;   /* by expression: the frames of its calls, and its allocations */
    struct frame *rival; /* of another function, called by the same expression */
    struct node **locals;
    struct state *pending; /* for each label, what has jumped to it */
    /* Of a recursive function: */
    struct state entry;
    struct state recursion;       /* as it calls itself */
    const struct cells *returned; /* as it last returned */
    bool is_recursive;
};

/* Start from {.program = ..., .algebra.arena = ...}. */
struct analysis {
    struct program *program;
    struct algebra algebra;
    struct frame *frame;
    struct location at;
    const struct event *log;
    const struct pointer *library; /* leads to memory that is no one's concern */
    uint64_t steps;
    uint64_t outside_uses;
    uint64_t input_tests;         /* comparisons of inputs that could go either way */
    const struct formula *margin; /* between the sides of the latest comparison */
    unsigned condition_depth;
    unsigned nesting;
    bool has_given_up;
};

struct branches {
    struct state yes;
    struct state no;
};

/* ---- state.c --------------------------------------------------------------------------------- */

/* The integer or pointer at an address. These log nothing. */
struct datum state_peek(struct analysis *analysis, const struct state *state,
                        const struct address *address);
void state_put(struct analysis *analysis, struct state *state, const struct address *address,
               struct datum datum, bool is_certain);

/* Replaces one cell, whatever others overlap it. */
void state_set(struct analysis *analysis, struct state *state, const struct cell *cell);

void state_forget_root(struct analysis *analysis, struct state *state, struct node *root);
void state_drop_frames(struct analysis *analysis, struct state *state, size_t first_depth);

bool cells_hold(struct analysis *analysis, const struct cells *cells, const struct cell *cell);
bool cell_is_at(const struct cell *cell, const struct address *address);

/* Ends the path if the formula must be negative, and else notes that it is not. */
void state_assume(struct analysis *analysis, struct state *state, const struct formula *formula);

struct state state_join(struct analysis *analysis, struct state one, struct state other);
struct datum datum_join(struct analysis *analysis, struct datum one, const struct state *first,
                        struct datum other, const struct state *second);

/* A new symbol. A bound may be null. */
const struct formula *number_between(struct analysis *analysis, const struct formula *low,
                                     const struct formula *high);

/* ---- access.c -------------------------------------------------------------------------------- */

enum touch {
    TOUCH_READ,
    TOUCH_WRITE,
    TOUCH_MAYBE_WRITE
};

/* Logs a use of `count` objects of the type; of an unknown number if that is null. It changes no
 * cell. */
void touch(struct analysis *analysis, struct state *state, const struct pointer *pointer,
           const struct data_type *type, const struct formula *count, enum touch how);

void log_null_test(struct analysis *analysis, struct node *pointer);

/* With the present place and chain of calls. `path` may be null. */
void log_remark(struct analysis *analysis, enum remark_kind kind, const char *text,
                const char *path);

/* ---- reach.c --------------------------------------------------------------------------------- */

struct reach {
    struct box box;             /* of inputs and constants */
    const struct range *limits; /* as an event has them */
    bool overruns;              /* an array that is a member, into those beside it */
};

struct reach reach_of(struct analysis *analysis, const struct state *state, const struct box *use,
                      bool is_flat);

/* ---- memory.c -------------------------------------------------------------------------------- */

/* The value of a record is its address, and is read when it is stored. */
struct datum load(struct analysis *analysis, struct state *state, const struct pointer *pointer,
                  const struct data_type *type);
void store(struct analysis *analysis, struct state *state, const struct pointer *pointer,
           const struct data_type *type, struct datum datum);

/* Gives the integers and pointers in an object those of another, or of `fill` if `from` is null.
 * It logs no use. */
void transfer(struct analysis *analysis, struct state *state, const struct pointer *to,
              const struct data_type *type, const struct pointer *from, struct datum fill);

struct datum zero_datum(struct analysis *analysis);

/* Code that cannot be followed has been given the pointer. */
void lose_track(struct analysis *analysis, struct state *state, const struct pointer *pointer);

struct node *node_of(struct analysis *analysis, struct frame *frame, struct variable *variable);

/* ---- evaluate.c, arithmetic.c, condition.c --------------------------------------------------- */

struct datum evaluate(struct analysis *analysis, struct state *state,
                      const struct expression *expression);

/* Counts a step, and ends the path if the analysis has run too long. */
bool proceed(struct analysis *analysis, struct state *state);

const struct formula *calculate(struct analysis *analysis, const struct state *state,
                                enum operation operation, const struct formula *left,
                                const struct formula *right);
const struct formula *convert(struct analysis *analysis, const struct state *state,
                              const struct formula *number, const struct data_type *type);

struct branches branch(struct analysis *analysis, struct state state,
                       const struct expression *condition);
struct branches branch_on_equal(struct analysis *analysis, struct state state,
                                const struct formula *difference);

/* ---- execute.c, repeat.c --------------------------------------------------------------------- */

void execute(struct analysis *analysis, struct state *state, const struct statement *statement);

struct round {
    struct state back; /* on to the next round */
    struct state exit;
};

typedef struct round round_function(struct analysis *analysis, const void *context,
                                    struct state head);

enum repetition {
    REPEAT_LOOP,     /* it is left from its last round */
    REPEAT_RECURSION /* from its first */
};

/* Runs one round that stands for all of them. Gives the state in which it is left. */
struct state repeat(struct analysis *analysis, enum repetition repetition, struct state entry,
                    round_function *run, const void *context);

/* ---- call.c, library.c ----------------------------------------------------------------------- */

struct call {
    const struct expression *expression;
    struct function *function;
    const struct datum *arguments;
    size_t count;
};

struct datum evaluate_call(struct analysis *analysis, struct state *state,
                           const struct expression *expression);

/* False if the function is none that is known. */
bool call_library(struct analysis *analysis, struct state *state, const struct call *call,
                  struct datum *result);

/* The whole analysis. Gives the state as the function returns. */
struct state analyse(struct analysis *analysis, struct function *function);

/* ---- survey.c, statics.c, initial.c ---------------------------------------------------------- */

/* Finds every mention of static storage. False if some may lie in files that were not given, or in
 * code that is not modelled. */
bool survey(struct program *program, struct variable *variable);

/* Finds every mention in one file. */
void survey_unit(struct program *program, struct unit *unit);

/* Whether static storage is known to keep the value that it starts with. */
bool static_is_frozen(struct program *program, struct variable *variable);

bool variable_escapes(const struct variable *variable);

/* What the log says of one primitive node of static storage. */
struct static_use {
    const struct node *node;
    bool is_written;
    bool is_always_written;
    bool is_tested;   /* its old value is read in a condition */
    bool is_consumed; /* or elsewhere */
    bool is_updated;  /* it is written after that */
    enum role role;   /* ROLE_INPUT, unless it is judged constant, scratch or a cache */
};

void statics_judge(struct program *program, const struct function *root, struct static_use *uses,
                   size_t count);

/* The integer or pointer that frozen storage holds. False if it is not worth finding. */
bool initial_datum(struct analysis *analysis, const struct address *address, struct datum *datum);

/* ---- paths.c, places.c ----------------------------------------------------------------------- */

/* Of a node that lies outside, for a message or as a length. */
const char *address_path(struct analysis *analysis, const struct address *address);

void describe_places(struct analysis *analysis, const struct state *end,
                     const struct function *function, struct description *description);

#endif
