/* phasm swaps an expensive function for a neural surrogate.
 *
 *     #include <phasm/phasm.h>
 *
 *     PHASM_SURROGATE(f_model, b) {
 *         PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
 *         PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN);
 *         PHASM_LOCAL_PRIMITIVE(b, double, "z", PHASM_OUT);
 *     }
 *
 *     double f(double x, double y) {
 *         double z;
 *         PHASM_CALL(f_model(), z = f_original(x, y), &x, &y, &z);
 *         return z;
 *     }
 *
 * Run the program once with PHASM_CALL_MODE=train, then with PHASM_CALL_MODE=infer.
 *
 * This header holds the plain functions, and is C89. For C11 and C++ it includes macros.h, which
 * puts a typed cursor and PHASM_CALL on top of them.
 *
 * A program that is built with this header works with every later libphasm. That may add functions,
 * add values to an enum, and give a meaning to `reserved` members, which must be zero until then.
 */
#ifndef PHASM_PHASM_H
#define PHASM_PHASM_H

#include <stddef.h>

#define PHASM_VERSION "0.1.0"
#define PHASM_VERSION_MAJOR 0
#define PHASM_VERSION_MINOR 1
#define PHASM_VERSION_PATCH 0

#if defined(__GNUC__)
#define PHASM_API __attribute__((visibility("default")))
#else
#define PHASM_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Handles and outcomes ------------------------------------------------------------------- */

typedef struct phasm_builder phasm_builder;     /* a binding being described, by one thread */
typedef struct phasm_node phasm_node;           /* a place in the program's data */
typedef struct phasm_variable phasm_variable;   /* a named tensor that the model reads or writes */
typedef struct phasm_surrogate phasm_surrogate; /* a finished binding; any thread may call it */

typedef enum phasm_result {
    PHASM_OK = 0,
    PHASM_ERROR_ARGUMENT = 1,  /* a bad argument or setting */
    PHASM_ERROR_MEMORY = 2,    /* an allocation failed */
    PHASM_ERROR_BINDING = 3,   /* the binding is not valid, or a model does not fit it */
    PHASM_ERROR_FILE = 4,      /* a file is missing, or cannot be read or written */
    PHASM_ERROR_FORMAT = 5,    /* a file is damaged, too large, or from a later phasm */
    PHASM_ERROR_BACKEND = 6,   /* libtorch or the device is missing, or failed */
    PHASM_ERROR_TRAINING = 7,  /* no model could be trained */
    PHASM_ERROR_OVERRIDDEN = 8 /* the environment sets this, and the environment wins */
} phasm_result;

/* The cause of the latest failure of a phasm function on this thread, or "". */
PHASM_API const char *phasm_last_error(void);

/* The library's version, which may be later than PHASM_VERSION. */
PHASM_API const char *phasm_version(void);

/* ---- Building a surrogate ---------------------------------------------------------------------
 *
 * A binding is a tree. Its roots are the callsite variables, each step down is an optic, and each
 * leaf is a model variable. The first mistake sticks to the builder and phasm_finish reports it, so
 * no result needs checking before then: every function here accepts what another returned. */

typedef enum phasm_direction {
    PHASM_IN = 1,
    PHASM_OUT = 2,
    PHASM_INOUT = 3 /* also for an output that the original sometimes leaves as it was */
} phasm_direction;

typedef enum phasm_type {
    PHASM_BOOL = 1,
    PHASM_INT8 = 2,
    PHASM_INT16 = 3,
    PHASM_INT32 = 4,
    PHASM_INT64 = 5,
    PHASM_UINT8 = 6,
    PHASM_UINT16 = 7,
    PHASM_UINT32 = 8,
    PHASM_UINT64 = 9,
    PHASM_FLOAT = 10,
    PHASM_DOUBLE = 11,
    PHASM_LONG_DOUBLE = 12,
    PHASM_COMPLEX_FLOAT = 13,
    PHASM_COMPLEX_DOUBLE = 14,
    PHASM_COMPLEX_LONG_DOUBLE = 15,
    PHASM_CONST = 64 /* added to a type: the place must not be written */
} phasm_type;

typedef enum phasm_activation {
    PHASM_LINEAR = 0,
    PHASM_SILU = 1,
    PHASM_TANH = 2,
    PHASM_RELU = 3,
    PHASM_GELU = 4, /* the exact form, with erf */
    PHASM_SIGMOID = 5
} phasm_activation;

/* Starts a binding. The name is its folder under PHASM_DIR: letters, digits, '_', '-' and '.'. */
PHASM_API phasm_builder *phasm_builder_new(const char *name);

/* Starts from a binding JSON file. Give each global in it an address with phasm_set_address. */
PHASM_API phasm_builder *phasm_builder_load(const char *path);
PHASM_API void phasm_set_address(phasm_builder *builder, const char *global, const void *address);

/* Fixes the network's hidden layers, and their activation (SiLU unless set). */
PHASM_API void phasm_set_mlp(phasm_builder *builder, int layers, int width);
PHASM_API void phasm_set_activation(phasm_builder *builder, phasm_activation activation);

/* Has a TorchScript file or an AOTInductor package answer. Such a file is code: name only one that
 * you trust. It is read on the first call in infer or validate mode, and a relative path starts
 * from where the program was started. `convention` is null, or words such as "flat batched float32"
 * for what is not to be found by trying. A stored model that was imported or fine-tuned from the
 * same file takes its place. */
PHASM_API void phasm_set_torch_model(phasm_builder *builder, const char *path,
                                     const char *convention);

/* A model of the program's own. It sees each side's variables end to end in the order declared,
 * after their isos; a complex element is two values, and an absent one is 0. Zero the struct first.
 * Its functions must return, and must not call phasm. */
typedef struct phasm_model {
    size_t inputs; /* values in a row; they are checked against the binding */
    size_t outputs;
    int has_uncertainty;
    void *context;

    /* If set, runs before the first `run`, and never in a mode that needs no model. Returns null,
     * or why it failed; only then may it run again. */
    const char *(*load)(void *context);

    /* For any number of threads at once. Rows lie one after another. `uncertainties` is null, or
     * takes for each output how far off it may be; the original runs where that is over the
     * tolerance, where an output is a NaN, and for every row if this returns zero. */
    int (*run)(void *context, size_t rows, const double *inputs, double *outputs,
               double *uncertainties);

    void (*release)(void *context); /* if set, runs once when the binding is freed or refused */

    void *reserved[8];
} phasm_model;
PHASM_API void phasm_set_model(phasm_builder *builder, const phasm_model *model);

/* Checks and compiles the binding, and frees the builder, its nodes and its variables. If the
 * binding is not valid, prints why and returns NULL, a surrogate that always runs the original. */
PHASM_API phasm_surrogate *phasm_finish(phasm_builder *builder);

/* Ends a surrogate's run as the end of the program would, and frees it. No call may be under way.
 * Optional, and not for a surrogate that PHASM_SURROGATE defines. */
PHASM_API void phasm_free(phasm_surrogate *surrogate);

/* Roots. A local is reached through a pointer that each call passes, in the order declared. A
 * thread-local is given by its address in this thread; phasm_global recognises one too. */
PHASM_API phasm_node *phasm_local(phasm_builder *builder, const char *name);
PHASM_API phasm_node *phasm_global(phasm_builder *builder, const char *name, const void *address);
PHASM_API phasm_node *phasm_thread_local(phasm_builder *builder, const char *name,
                                         const void *address);

/* Lenses: the member `offset` bytes in, and the target of the pointer that is stored here. */
PHASM_API phasm_node *phasm_field(phasm_node *node, const char *name, size_t offset);
PHASM_API phasm_node *phasm_deref(phasm_node *node);

/* A traversal: this place is the first of `count`, `stride` bytes apart. Adds a tensor axis. */
PHASM_API phasm_node *phasm_array(phasm_node *node, size_t count, size_t stride);

/* Make an array's count a maximum, with its length in an integer variable; and multiply its stride
 * by one. The variable is declared before the leaves below the array. Both return `array`. */
PHASM_API phasm_node *phasm_length(phasm_node *array, phasm_variable *length);
PHASM_API phasm_node *phasm_stride(phasm_node *array, phasm_variable *stride);

/* A traversal: this place is the first link of a list of at most `maximum`, or null. The next
 * pointer is `next_offset` bytes into a link. The length becomes an input named `length_name`. */
PHASM_API phasm_node *phasm_list(phasm_node *node, size_t next_offset, size_t maximum,
                                 const char *length_name);

/* Prisms: this place may be null, and whether it is there becomes an input named `presence_name`;
 * this place holds a value only while the integer variable `tag` equals `value`. */
PHASM_API phasm_node *phasm_optional(phasm_node *node, const char *presence_name);
PHASM_API phasm_node *phasm_case(phasm_node *node, phasm_variable *tag, long value);

/* Optics made of the program's own functions, where T is the type at `node`:
 *   accessor  U *function(T *)                      the address of a part, or null
 *   property  P getter(const T *), void setter(T *, P)        P is the real primitive `type`
 *   iso       void to(const T *, U *), void from(const U *, T *)          U has `size` bytes
 *   iterate   U *next(T *, U *previous)             the first for null; null after the last
 * `setter` and `from` may be null if only inputs lie below. The name of a property or iso stands
 * for what it computes: rename it when its meaning changes, and old captures are set aside. */
typedef void (*phasm_function)(void);
PHASM_API phasm_node *phasm_accessor(phasm_node *node, const char *name, phasm_function function);
PHASM_API phasm_node *phasm_property(phasm_node *node, const char *name, int type,
                                     phasm_function getter, phasm_function setter);
PHASM_API phasm_node *phasm_iso(phasm_node *node, const char *name, size_t size, phasm_function to,
                                phasm_function from);
PHASM_API phasm_node *phasm_iterate(phasm_node *node, phasm_function next, size_t maximum,
                                    const char *length_name);

/* The same with closures, for other languages. Zero the struct, then fill in one group. */
typedef struct phasm_optic {
    const char *name; /* for a traversal, the name of its length variable */
    void *context;
    void (*release)(void *context); /* if set, runs once when the binding is freed or refused */

    /* A lens. */
    void *(*locate)(void *context, void *place);

    /* A traversal of at most `maximum` elements, asked for in order from index 0; null ends it.
     * `state` is `size` bytes that last for one walk. */
    void *(*next)(void *context, void *place, size_t index, void *state);
    size_t maximum;

    /* A view: the nodes below see a copy of `size` bytes, which `get` fills and `set` stores back
     * whole. `accepts`, if set, is asked about every value before any output is written. `get` and
     * `accepts` return zero to hand the call to the original. */
    int (*get)(void *context, const void *place, void *value);
    int (*accepts)(void *context, const void *place, const void *value);
    void (*set)(void *context, void *place, const void *value);
    size_t size;

    void *reserved[8];
} phasm_optic;
PHASM_API phasm_node *phasm_custom(phasm_node *node, const phasm_optic *optic);

/* A leaf: the value here, a phasm_type, is a model variable with an axis per traversal above it. */
PHASM_API phasm_variable *phasm_primitive(phasm_node *node, int type, const char *name,
                                          phasm_direction direction);

/* The variable of this name, such as the length that a list made. */
PHASM_API phasm_variable *phasm_find_variable(phasm_builder *builder, const char *name);

/* ---- Describing a variable. Each function returns its variable. ----------------------------- */

/* An answer is good when |error| <= absolute + relative * |true value|. Without this, it may be off
 * by 1% of the output's standard deviation, or the share that PHASM_TOLERANCE sets. */
PHASM_API phasm_variable *phasm_tolerance(phasm_variable *output, double absolute, double relative);

/* The original runs for an input outside [low, high]; an output is kept inside it. */
PHASM_API phasm_variable *phasm_bounds(phasm_variable *variable, double low, double high);

/* Enters the variable in a conservation law, which every answer then obeys to rounding: the
 * weighted sum of the law's outputs equals that of its inputs, plus a total that is 0 unless set.
 * There are `count` weights: one for each element, one for all, or none for weights of 1. */
PHASM_API phasm_variable *phasm_conserve(phasm_variable *variable, const char *law,
                                         const double *weights, size_t count);
PHASM_API void phasm_set_total(phasm_builder *builder, const char *law, double total);

/* An integer output that says whether the call worked. Only calls that gave `success` are trained
 * on, and the model writes `success`. */
PHASM_API phasm_variable *phasm_status(phasm_variable *output, long success);

/* An input that the model does not see: it answers only for the value that it trained on. */
PHASM_API phasm_variable *phasm_fixed(phasm_variable *input);

/* Isos change how the model sees a value, in the order given. Captures keep the C value. */
PHASM_API phasm_variable *phasm_as_type(phasm_variable *variable, int type);
PHASM_API phasm_variable *phasm_as_affine(phasm_variable *variable, double scale, double offset);
PHASM_API phasm_variable *phasm_as_log(phasm_variable *variable);
/* sign(x) log(1 + |x| / threshold) */
PHASM_API phasm_variable *phasm_as_signed_log(phasm_variable *variable, double threshold);
/* The sine and cosine of an angle whose full turn is `period`. */
PHASM_API phasm_variable *phasm_as_angle(phasm_variable *variable, double period);
/* One-hot, for an enum or a word of flags. The original runs for a value never seen. */
PHASM_API phasm_variable *phasm_as_category(phasm_variable *variable);
/* The output is learned as its change from `input`, which for PHASM_INOUT may be itself. */
PHASM_API phasm_variable *phasm_as_change(phasm_variable *output, phasm_variable *input);

/* ---- Calling ----------------------------------------------------------------------------------
 *
 * PHASM_CALL is this loop, which any language can write:
 *
 *     phasm_call call;
 *     int step = phasm_call_begin(&call, surrogate, pointers, count, NULL);
 *     while (step != PHASM_DONE) {
 *         z = f_original(x, y);
 *         step = step == PHASM_RUN ? phasm_call_next(&call) : PHASM_DONE;
 *     }
 *
 * The original may leave it by longjmp or an exception. */

typedef enum phasm_step {
    PHASM_DONE = 0,    /* the outputs are in place */
    PHASM_RUN = 1,     /* run the original, then ask phasm_call_next */
    PHASM_RUN_LAST = 2 /* run the original; asking phasm_call_next is allowed but not needed */
} phasm_step;

/* One call's state. It stays in place, as does the array of pointers, until the loop ends. */
typedef struct phasm_call {
    void *opaque[16]; /* while the first is null, phasm_call_abandon has nothing to do */
} phasm_call;

#define PHASM_CHECKED_POINTERS 16
#define PHASM_POINTS_TO_POINTER 32

/* `pointers` are those of the locals. `types` is null, or PHASM_CHECKED_POINTERS bytes with the
 * phasm_type that each of the first pointers points to: PHASM_POINTS_TO_POINTER for a pointer, and
 * 0 where unknown. A wrong count or type is reported once, and the original runs. Both functions
 * return a phasm_step. */
PHASM_API int phasm_call_begin(phasm_call *call, phasm_surrogate *surrogate,
                               const void *const *pointers, size_t count,
                               const unsigned char *types);
PHASM_API int phasm_call_next(phasm_call *call);

/* For a loop that is left early, as by an exception; after one that has ended it does nothing. Only
 * explore mode needs it: a forked worker then ends instead of going on with the program. */
PHASM_API void phasm_call_abandon(phasm_call *call);

/* ---- Calling for many rows --------------------------------------------------------------------
 *
 * A batch does what a loop of single calls does, but the model answers many rows at once.
 * PHASM_CALL_BATCH is this loop:
 *
 *     phasm_batch batch;
 *     phasm_batch_begin(&batch, surrogate, pointers, strides, count, NULL, rows);
 *     while (phasm_batch_next(&batch)) {
 *         for (i = batch.first; i < batch.end; i++) {
 *             z[i] = f_original(x[i], y[i]);
 *         }
 *     }
 *
 * When the original runs, every earlier row is done and no later one is written. It may leave the
 * loop by longjmp or an exception. */

/* One batch's state. It stays in place, as do the arrays that it is given, until the loop ends. */
typedef struct phasm_batch {
    size_t first; /* the original is to run on the rows from `first` to before `end` */
    size_t end;
    void *opaque[126];
} phasm_batch;

#define PHASM_BATCH_POINTERS 64 /* the most that a batch can pass */

/* `pointers`, `count` and `types` are those of a single call for row 0. Each pointer moves by its
 * stride, in bytes, from one row to the next. A stride may be negative, or 0 for a shared value.
 * If `strides` is null, `pointers` lists those of every row, one row after another. */
PHASM_API void phasm_batch_begin(phasm_batch *batch, phasm_surrogate *surrogate,
                                 const void *const *pointers, const ptrdiff_t *strides,
                                 size_t count, const unsigned char *types, size_t rows);

/* Returns 0 once every row is done. Otherwise it sets the batch's range, which may be empty. */
PHASM_API int phasm_batch_next(phasm_batch *batch);

/* As phasm_call_abandon. */
PHASM_API void phasm_batch_abandon(phasm_batch *batch);

/* ---- Calling for rows on a GPU ----------------------------------------------------------------
 *
 * The arrays lie on the device that PHASM_DEVICE names, row after row, and do not overlap. A row
 * has the numbers of that side's variables in the order declared: two for a complex element, and
 * none for a status. Zero the struct first. */
typedef struct phasm_device_rows {
    size_t count;
    int type; /* of all the numbers: PHASM_FLOAT or PHASM_DOUBLE */
    const void *inputs;
    size_t input_width; /* numbers in a row; both widths are checked against the binding */
    void *outputs;
    size_t output_width;
    unsigned char *refusals; /* for each row, 0 or the PHASM_FALLBACK_ counter of the reason */
    void *reserved[8];
} phasm_device_rows;

/* Returns how many rows the model answered, once their outputs are in place. The caller runs the
 * original on the others, whose outputs are untouched. After a result of 0, which is all that any
 * mode but infer gives, run it on every row without reading `refusals`. These calls are not
 * captured or audited. */
PHASM_API size_t phasm_call_on_device(phasm_surrogate *surrogate, const phasm_device_rows *rows);

/* ---- Steering and watching ------------------------------------------------------------------ */

typedef enum phasm_mode {
    PHASM_MODE_ORIGINAL = 0,
    PHASM_MODE_CAPTURE = 1,
    PHASM_MODE_TRAIN = 2,
    PHASM_MODE_INFER = 3,
    PHASM_MODE_VALIDATE = 4,
    PHASM_MODE_SUMMARY = 5,
    PHASM_MODE_EXPLORE = 6, /* each time that it is set, the next call is a template for samples */
    PHASM_MODE_ADAPT = 7
} phasm_mode;

/* Sets what an environment variable sets: phasm_configure("PHASM_DIR", "runs/a"). A null value
 * restores the default. A new mode applies at once; a surrogate takes its folder, engine and limits
 * on its first call outside original mode. */
PHASM_API phasm_result phasm_configure(const char *setting, const char *value);

/* One surrogate's mode. It can be changed at any time, unless PHASM_CALL_MODE sets it. */
PHASM_API phasm_result phasm_set_mode(phasm_surrogate *surrogate, phasm_mode mode);
PHASM_API phasm_mode phasm_get_mode(const phasm_surrogate *surrogate);

/* Writes out the rows that any thread has captured so far. */
PHASM_API phasm_result phasm_flush(phasm_surrogate *surrogate);

/* Trains on everything captured, in a child process, and waits for it. The new model answers from
 * then on in infer mode, unless the program has a phasm_model. */
PHASM_API phasm_result phasm_train(phasm_surrogate *surrogate);

/* Nothing is counted in original mode. */
typedef enum phasm_counter {
    PHASM_COUNT_CALLS = 0,
    PHASM_COUNT_ANSWERED = 1,   /* by the model */
    PHASM_COUNT_FALLBACKS = 2,  /* the sum of the PHASM_FALLBACK_ counters */
    PHASM_COUNT_CAPTURED = 3,   /* rows recorded */
    PHASM_COUNT_THINNED = 4,    /* calls left out past PHASM_CAPTURE_LIMIT */
    PHASM_COUNT_UNRECORDED = 5, /* calls that the binding could not read, or no file could take */
    PHASM_COUNT_AUDITED = 6, /* calls that the model could answer, checked against the original */
    PHASM_COUNT_OUT_OF_TOLERANCE = 7, /* those of them that it got wrong */
    PHASM_COUNT_OBSERVED = 8,         /* calls in summary or explore mode */
    PHASM_COUNT_SAMPLES = 9,          /* rows that exploring recorded; these are no calls */
    PHASM_COUNT_SAMPLES_LOST = 10,    /* those of them on which the original did not finish */

    PHASM_FALLBACK_NO_MODEL = 16,          /* none could be loaded or run */
    PHASM_FALLBACK_BAD_CALL = 17,          /* the pointers do not match the binding */
    PHASM_FALLBACK_BOUNDS = 18,            /* an input is outside its declared bounds */
    PHASM_FALLBACK_RANGE = 19,             /* an input is outside the trained range */
    PHASM_FALLBACK_INPUT_NOT_FINITE = 20,  /* a NaN or infinity came in */
    PHASM_FALLBACK_OUTPUT_NOT_FINITE = 21, /* the model gave one */
    PHASM_FALLBACK_OUTPUT_UNFIT = 22,      /* a result does not fit its type, or was not accepted */
    PHASM_FALLBACK_NULL = 23,              /* a place that is not optional is null or unreadable */
    PHASM_FALLBACK_LENGTH = 24,            /* a bad length or stride, or a cyclic list */
    PHASM_FALLBACK_CATEGORY = 25,          /* a category or tag that training never saw */
    PHASM_FALLBACK_FIXED = 26,             /* a fixed variable has another value */
    PHASM_FALLBACK_ALIASING = 27,          /* buffers overlap in a way that training never saw */
    PHASM_FALLBACK_UNCERTAIN = 28,         /* the guard's score is over 1 */
    PHASM_FALLBACK_SWITCHED_OFF = 29       /* audits found the model wrong too often */
} phasm_counter;

/* The total over all threads of this process; 0 for a counter that this library does not know. */
PHASM_API size_t phasm_count(const phasm_surrogate *surrogate, phasm_counter counter);

/* The guard's score of this thread's latest call in infer or validate mode. The model answers at 1
 * or less. Infinite if the call was refused before the network ran, or there has been none. */
PHASM_API double phasm_last_score(const phasm_surrogate *surrogate);

typedef enum phasm_format {
    PHASM_FORMAT_TEXT = 0,
    PHASM_FORMAT_GRAPHVIZ = 1,
    PHASM_FORMAT_JSON = 2
} phasm_format;

/* Prints the binding as snprintf would: returns the full length, or 0 on failure. */
PHASM_API size_t phasm_describe(const phasm_surrogate *surrogate, phasm_format format, char *buffer,
                                size_t size);

typedef enum phasm_log_level {
    PHASM_LOG_ERROR = 1,
    PHASM_LOG_INFO = 2,
    PHASM_LOG_DEBUG = 3
} phasm_log_level;

/* Sends messages to `logger` instead of stderr; null restores stderr. The logger may be called from
 * any thread and while the program exits, and must not call phasm. */
typedef void phasm_logger(void *context, phasm_log_level level, const char *message);
PHASM_API void phasm_set_logger(phasm_logger *logger, void *context);

/* ---- What the macros and other languages stand on ------------------------------------------- */

/* Notes the source line of the next call on a builder or node, for messages. Returns `handle`. */
PHASM_API void *phasm_at(void *handle, const char *file, int line);

/* Builds a surrogate on the first use of `once`, which is static and zeroed. Thread-safe. */
typedef struct phasm_once {
    phasm_surrogate *surrogate; /* null until it is built; other threads need an acquiring load */
    int state;
    void *reserved[2];
} phasm_once;
PHASM_API phasm_surrogate *phasm_build_once(phasm_once *once, const char *name,
                                            void (*define)(phasm_builder *builder));

/* The same without a callback: `while (phasm_build_step(&once, &builder))` runs its body once, in
 * one thread, while others wait. The body sets `builder`, which is then finished and set to null,
 * and must not leave the loop. */
PHASM_API int phasm_build_step(phasm_once *once, phasm_builder **builder);

/* For mistakes that only another language can see. The first becomes the builder's error. The
 * second stands in for phasm_call_begin: a bad call is counted, and the caller runs the original.
 */
PHASM_API void phasm_refuse_binding(phasm_builder *builder, const char *reason);
PHASM_API void phasm_refuse_call(phasm_surrogate *surrogate, const char *reason);

#ifdef __cplusplus
}
#endif

#if defined(__GNUC__) && ((defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L) ||            \
                          (defined(__cplusplus) && __cplusplus >= 201103L))
#include "macros.h"
#endif

#endif
