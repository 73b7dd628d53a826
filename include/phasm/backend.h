/* The C interface between phasm and the plugin that holds libtorch. Programs do not need it, so it
 * is not installed, and it may change in any release.
 *
 * A plugin exports one symbol, phasm_backend_entry, which returns a table of functions. A function
 * that can fail returns null or zero and describes the failure in `error`. None throws or writes to
 * stdout, and each leaves thread counts and the floating-point environment as it found them.
 * OpenBLAS has one count for the whole process, so other threads can see it changed during a call.
 *
 * The table grows at its end: check `size` before using a later member. Any other change, here or
 * in a struct below, takes a new PHASM_BACKEND_VERSION. */
#ifndef PHASM_BACKEND_H
#define PHASM_BACKEND_H

#include "phasm.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PHASM_BACKEND_VERSION 1
#define PHASM_BACKEND_ENTRY "phasm_backend_entry"

/* y = activation(weights x + biases) */
typedef struct phasm_layer {
    size_t inputs;
    size_t outputs;
    phasm_activation activation;
    float *weights; /* outputs rows of inputs, as torch.nn.Linear keeps them */
    float *biases;
} phasm_layer;

typedef struct phasm_network {
    size_t layer_count;
    phasm_layer *layers;
} phasm_network;

/* How a PyTorch model takes its inputs. n is the batch axis, if it has one. */
enum {
    PHASM_LAYOUT_OPEN = 0,
    PHASM_LAYOUT_FLAT = 1,     /* one tensor of (n, all values), or of n and a stated shape */
    PHASM_LAYOUT_SEPARATE = 2, /* a tensor per variable, of n and its own shape */
    PHASM_LAYOUT_COLUMNS = 3,  /* a tensor per variable, of (n, its values) */
    PHASM_LAYOUT_CHANNELS = 4  /* a tensor per variable, of (n, 1) and its own shape */
};

enum {
    PHASM_CHOICE_OPEN = 0,
    PHASM_CHOICE_NO = 1,
    PHASM_CHOICE_YES = 2
};

#define PHASM_CONVENTION_MAX_RANK 8

/* What is open is to be found by trying. The members after the first are choices. */
typedef struct phasm_convention {
    int layout;
    int batched;
    int doubles;
    int uncertainty; /* it returns one after its outputs, or under the key "uncertainty" */
    int raw;         /* it sees values as they are captured, whatever isos the binding has */
    size_t rank;     /* of the stated shape; 0 for none */
    size_t shape[PHASM_CONVENTION_MAX_RANK];
} phasm_convention;

typedef struct phasm_backend_error {
    char text[512]; /* cause, then cure */
} phasm_backend_error;

typedef struct phasm_backend_model phasm_backend_model; /* any number of threads may run one */

/* A user's PyTorch model. Any number of threads may run one. */
typedef struct phasm_backend_module phasm_backend_module;

#define PHASM_BACKEND_MAX_RANK 16

/* A tensor that is made of `count` of each row's values, from `first` on. */
typedef struct phasm_backend_argument {
    size_t first;
    size_t count;
    size_t rank; /* without the batch axis */
    size_t shape[PHASM_BACKEND_MAX_RANK];
} phasm_backend_argument;

/* An unpacked AOTInductor package, and what its code was compiled for. */
typedef struct phasm_backend_package {
    char *folder;
    char *library; /* its path */
    const char *device_type;
    int doubles; /* a choice */
    size_t input_count;
    phasm_backend_argument *inputs; /* ranks and shapes, with any batch axis: 0 if it is dynamic */
    size_t least_rows;              /* the limits of the first axes */
    size_t most_rows;
    size_t result_count;
    const char **keys; /* of the results; null unless they are a dict's */
} phasm_backend_package;

typedef struct phasm_backend_source {
    const char *bytes; /* of a TorchScript file */
    size_t size;
    const phasm_backend_package *package; /* null, or instead of those */
    const char *device;
    int threads;
} phasm_backend_source;

#define PHASM_BACKEND_MAX_WIDTHS 6

/* What a file tells of its forward method. It lasts as long as the module. */
typedef struct phasm_backend_signature {
    size_t count; /* of the tensors that it can take */
    size_t required;
    const char *const *names; /* null if they are not known */
    size_t least_rows;        /* of a batch */
    size_t most_rows;
    int doubles;  /* a choice, by the type of its weights; open if they are mixed or absent */
    int branches; /* on the values in a tensor */
    /* Lengths of its weights' axes, which a flat input may have; the likeliest first. */
    size_t widths[PHASM_BACKEND_MAX_WIDTHS];
    size_t width_count;
} phasm_backend_signature;

/* How rows of values become a module's arguments. */
typedef struct phasm_backend_feed {
    size_t width; /* of a row */
    size_t argument_count;
    phasm_backend_argument *arguments;
    int batched;
    int doubles;
    size_t least_rows; /* in a piece; a shorter one is filled up with copies of its last row */
    size_t most_rows;  /* not counting such copies; 1 unless it is batched */
} phasm_backend_feed;

/* A tensor that a module gave, contiguous and in host memory. Anything else has null data. */
typedef struct phasm_backend_result {
    const char *key; /* in a dict or a named tuple; else null */
    int unordered;   /* it is in a dict */
    int doubles;     /* or else floats */
    int was_complex; /* its last axis holds the two parts */
    size_t rank;
    const int64_t *shape;
    const void *data;
} phasm_backend_result;

/* The results for some rows, with tuples and lists spread out. They last until `take` returns. */
typedef struct phasm_backend_piece {
    size_t first;
    size_t rows; /* not counting those that filled it up */
    size_t result_count;
    const phasm_backend_result *results;
} phasm_backend_piece;

typedef struct phasm_backend_call {
    const phasm_backend_feed *feed;
    const double *inputs;
    size_t rows;
    /* Gets the pieces in order, on the calling thread. Returning zero ends the call early. */
    int (*take)(void *context, const phasm_backend_piece *piece);
    void *context;
} phasm_backend_call;

/* A trainer takes single steps, for one thread at a time. Its caller chooses each step's rows and
 * rate, so budgets, sampling, searches and data larger than memory need nothing from the plugin. */
typedef struct phasm_backend_trainer phasm_backend_trainer;

/* Rows in host memory. Their loss is a sum over the target values: of s = weight * error^2 or, with
 * a reach, of what has the slope (1 + stress u) / (1 + u)^2 in s, where u = s / reach^2. That
 * presses harder on errors as they near the reach, and lets go of those far beyond it. */
typedef struct phasm_backend_rows {
    size_t count;
    const float *inputs;
    const float *targets;
    const float *weights; /* null for ones, or one per target value */
    double reach;         /* 0 for none */
    double stress;
    const float *factors; /* null for ones, or one per row, on its loss */
    /* Null, or gets each row's sum of squared half slopes of the loss, without its factor. */
    float *pulls;
} phasm_backend_rows;

typedef struct phasm_backend_training {
    const char *device;
    int threads;
    /* SOAP rotates each side of a weight matrix up to this long. With 0 the optimiser is plain
     * Adam, which has no use for basis_decay, knee, fresh_share, observe or refresh. */
    size_t rotation_limit;
    double square_decay;    /* per step, of the running mean of the gradients' squares */
    double basis_decay;     /* per observed step, of the covariances that give the rotations */
    double last_layer_rate; /* as a multiple of the other layers' */
    /* 0 for none. Where a mean square is over this many times the geometric mean of its matrix's,
     * the gradient is divided by it, as in Newton's method, rather than by its root. */
    double knee;
} phasm_backend_training;

typedef struct phasm_backend_step {
    double rate;
    double momentum_decay; /* of the running mean of steps */
    double fresh_share;    /* of the step that bypasses that mean, as in Nesterov's method */
    double penalty; /* times the sum of the network's squared weights, is added to the loss */
    int refresh; /* nonzero to compute new rotations and knees, which costs several steps' time */
    int observe; /* nonzero to add the gradient to the covariances, as a refresh also does */
} phasm_backend_step;

/* Makes a trainer one of several, in processes that take every step together, each on rows of its
 * own. One of them keeps the optimiser of each layer, and moves its weights for all. Both functions
 * get every layer's weights and biases in host memory, ordered by owner, so that each process has
 * one part. A step is taken even if its loss is not finite. */
typedef struct phasm_backend_sharing {
    const size_t *owners; /* of each layer */
    size_t self;
    void *context;
    void (*add_up)(void *context, float *gradients); /* puts the sum of all into this one's part */
    void (*spread)(void *context, float *weights);   /* fills in the parts of the others */
} phasm_backend_sharing;

/* A TorchScript module that phasm writes. Any number of threads may call one; one may tune it. */
typedef struct phasm_backend_script phasm_backend_script;

/* A tensor that the source reads as self.name. */
typedef struct phasm_backend_table {
    char name[32];
    int type; /* PHASM_FLOAT, PHASM_DOUBLE or PHASM_INT64 */
    int is_parameter;
    const double *values;
    size_t count;
    size_t columns; /* of each row; 0 for a tensor of one axis */
} phasm_backend_table;

typedef struct phasm_backend_recipe {
    const char *text;   /* the module's methods */
    const char *method; /* the one that is called or tuned; it returns a matrix */
    const phasm_backend_table *tables;
    size_t table_count;
    /* Null, or a TorchScript file. The source calls it as self.results, with so many tensors, and
     * gets a list in the order of phasm_backend_piece. */
    const char *body;
    size_t body_size;
    size_t body_arguments;
    int saves_body; /* alone */
    /* Null, or a script of the same recipe on any device, whose parameters it starts with. */
    const phasm_backend_script *weights;
    const char *device;
    int threads;
} phasm_backend_recipe;

typedef struct phasm_backend_matrix {
    void *data;
    size_t rows;
    size_t columns;
    int type; /* PHASM_FLOAT, PHASM_DOUBLE or PHASM_UINT8 */
} phasm_backend_matrix;

typedef struct phasm_backend_invocation {
    const phasm_backend_matrix *arguments;
    size_t argument_count;
    int on_device;               /* the arguments lie there, and the method may write to them */
    phasm_backend_matrix result; /* in host memory */
} phasm_backend_invocation;

typedef struct phasm_backend_tuning {
    phasm_backend_training training; /* but for its device and threads, which are the script's */
    size_t inputs;                   /* in a row */
    int freeze;                      /* the body's parameters */
} phasm_backend_tuning;

typedef struct phasm_backend {
    uint32_t version; /* the plugin's PHASM_BACKEND_VERSION; these two members never move */
    uint32_t size;    /* of this table, in bytes */
    const char *name; /* such as "libtorch 2.14.0" */
    int runs_packages;

    /* Copies the network to `device`: "cpu", "cuda" or "cuda:N". `guard` is null, or a
     * lower-triangular layer on the input of the network's last layer. */
    phasm_backend_model *(*model_new)(const phasm_network *network, const phasm_layer *guard,
                                      const char *device, int threads, phasm_backend_error *error);
    /* The arrays are in host memory, row after row. Unless `scores` is null, it gets the sum of the
     * squares of the guard's outputs for each row, or 0 without a guard. */
    int (*model_run)(const phasm_backend_model *model, const float *inputs, size_t rows,
                     float *outputs, float *scores, phasm_backend_error *error);
    void (*model_free)(phasm_backend_model *model);

    /* Its errors read on from the file's name. */
    phasm_backend_module *(*module_load)(const phasm_backend_source *source,
                                         phasm_backend_signature *signature,
                                         phasm_backend_error *error);
    /* For speed, this one leaves errno, cancellation and the floating-point environment to its
     * caller. Its error is libtorch's own last line. */
    int (*module_run)(const phasm_backend_module *module, const phasm_backend_call *call,
                      phasm_backend_error *error);
    /* For a module that is a chain of affine maps and activations, one of those maps, on the CPU
     * and in double. After the first, it takes its inputs as one more argument, of any shape. It
     * gives what enters `*activation`, or, if that is PHASM_LINEAR, the module's results. */
    phasm_backend_module *(*module_cut)(const phasm_backend_module *module, size_t layer,
                                        phasm_activation *activation, phasm_backend_error *error);
    void (*module_free)(phasm_backend_module *module);

    /* Starts from a copy of the network, whose last layer is linear. */
    phasm_backend_trainer *(*trainer_new)(const phasm_network *network,
                                          const phasm_backend_training *training,
                                          phasm_backend_error *error);
    /* Gives the loss of the rows, then steps down it unless it is not finite. With a null `step`
     * it only measures. Memory grows with the count of rows, and a new count allocates. */
    int (*trainer_step)(phasm_backend_trainer *trainer, const phasm_backend_rows *rows,
                        const phasm_backend_step *step, double *loss, phasm_backend_error *error);
    /* Copies the current weights into a network of the same shape. */
    int (*trainer_read)(const phasm_backend_trainer *trainer, phasm_network *network,
                        phasm_backend_error *error);
    void (*trainer_free)(phasm_backend_trainer *trainer);

    /* Copies what it needs of the recipe. */
    phasm_backend_script *(*script_new)(const phasm_backend_recipe *recipe,
                                        phasm_backend_error *error);
    /* Returns once the device has done all the work. */
    int (*script_call)(const phasm_backend_script *script,
                       const phasm_backend_invocation *invocation, phasm_backend_error *error);
    /* Starts an optimiser afresh, from the parameters as they were last kept. Only the first call
     * reads `tuning`. */
    int (*script_tune)(phasm_backend_script *script, const phasm_backend_tuning *tuning,
                       phasm_backend_error *error);
    /* As trainer_step. The rate is a share of the size that each tensor's values began with. */
    int (*script_step)(phasm_backend_script *script, const phasm_backend_rows *rows,
                       const phasm_backend_step *step, double *loss, phasm_backend_error *error);
    int (*script_keep)(phasm_backend_script *script, phasm_backend_error *error);
    /* A file's bytes, from malloc. `extras` has the name and then the text of each extra file, and
     * ends with null. */
    char *(*script_save)(const phasm_backend_script *script, const char *const *extras,
                         size_t *size, phasm_backend_error *error);
    void (*script_free)(phasm_backend_script *script);

    /* As trainer_new; with null `sharing` it is the same. */
    phasm_backend_trainer *(*trainer_new_shared)(const phasm_network *network,
                                                 const phasm_backend_training *training,
                                                 const phasm_backend_sharing *sharing,
                                                 phasm_backend_error *error);
} phasm_backend;

/* The table lasts as long as the process. */
PHASM_API const phasm_backend *phasm_backend_entry(void);

#ifdef __cplusplus
}
#endif

#endif
