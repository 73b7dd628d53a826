/* Writes a TorchScript module, as source and the tables that it reads, and has the plugin compile,
 * run and save it. Nothing of a user's enters the source. */
#ifndef PHASM_SCRIPT_SCRIPT_H
#define PHASM_SCRIPT_SCRIPT_H

#include "backend/backend.h"
#include "base/text.h"

/* Start from {0}. A failed allocation sticks, and passes to the script that takes the list. */
struct list {
    double *values;
    size_t count;
    size_t capacity;
    bool failed;
};

void list_add(struct list *list, double value);
void list_add_index(struct list *list, size_t index);

/* Start from {0}, and free it in any case. A failure sticks until it is compiled. */
struct script {
    struct text source;
    phasm_backend_table *tables;
    size_t table_count;
    const char *method; /* the one that is called or tuned */
    struct span body;   /* the bytes of a user's module, if it has one, */
    size_t body_arguments;
    bool saves_body; /* which may be all that is saved */
    bool failed;
};

void script_free(struct script *script);

/* Begins a method with this signature. */
void script_method(struct script *script, const char *signature);

/* Adds a line to the method. */
#define SCRIPT_LINE(script, ...)                                                                   \
    (text_append(&(script)->source, "    " __VA_ARGS__), text_append(&(script)->source, "\n"))

/* Empties the list into a tensor of the module, and adds a line that calls it `local`. It has rows
 * of `columns`, or one axis if that is 0. */
void script_table(struct script *script, const char *local, struct list *list, phasm_type type,
                  size_t columns);

/* Empties a list that is not needed after all. */
void script_drop(struct script *script, struct list *list);

/* As script_table, for one axis. */
void script_numbers(struct script *script, const char *local, struct list *list);
void script_indices(struct script *script, const char *local, struct list *list);

/* Sets `weight` and `bias` to those of the layer. */
void script_layer(struct script *script, const phasm_layer *layer, phasm_type type,
                  bool as_parameters);

/* A change to some columns of a matrix, with up to two numbers for each. Start from {0}. */
struct step {
    struct list columns; /* ascending */
    struct list a;
    struct list b;
    bool as_floats;
};

void step_add(struct step *step, size_t column, double a, double b);

/* Sets those of the matrix's `width` columns to `formula`, where they are called s and their
 * numbers a and b. Empties the step, and writes nothing for one without columns. */
void script_step(struct script *script, struct step *step, const char *matrix, size_t width,
                 const char *formula);

/* A script in the plugin. Start from {0}. */
struct compiled {
    const phasm_backend *backend;
    phasm_backend_script *script;
};

/* `weights` is null, or the same script on any device, whose parameters are copied. */
bool script_compile(const struct script *script, struct backend_place place,
                    const struct compiled *weights, struct compiled *compiled, struct error *error);

bool compiled_call(const struct compiled *compiled, const phasm_backend_invocation *invocation,
                   struct error *error);

/* The bytes of a TorchScript file for the CPU, for the caller to free. `weights` is as for
 * script_compile. `extras` has the name and then the text of each extra file, and ends with null.
 */
char *script_save(const struct script *script, const char *plugin_path,
                  const struct compiled *weights, const char *const *extras, size_t *size,
                  struct error *error);

/* Not while the process exits, when libtorch may be gone already. */
void compiled_free(struct compiled *compiled);

#endif
