/* What the files that write a codec as TorchScript share. A matrix has a row for each call. The
 * columns of x and y are the flat inputs and outputs: the real numbers of the variables in order,
 * without fixed variables and statuses. */
#ifndef PHASM_SCRIPT_COLUMNS_H
#define PHASM_SCRIPT_COLUMNS_H

#include "optics/codec_parts.h"
#include "script/flat.h"

/* One real number of a row. */
struct number {
    const phasm_variable *variable;
    size_t element;
    size_t part;
    const struct coding *coding; /* null for one that is no column */
    size_t feature;              /* its first */
};

/* The columns of a matrix. */
struct numbers {
    struct number *items;
    size_t count;
    enum side side;
};

struct writer {
    struct script *script;
    const struct codec *codec;
    struct numbers sides[SIDE_COUNT];
    size_t *first_columns[SIDE_COUNT]; /* by variable */
    char *constants;                   /* a row that holds the fixed variables and statuses */
};

/* Release it in any case. Fails for a model that flat values cannot serve. */
bool writer_open(struct writer *writer, struct script *script, const struct codec *codec,
                 struct error *error);
void writer_release(struct writer *writer);

/* For a variable that is flat. */
static inline size_t column_of(const struct writer *writer, const phasm_variable *variable,
                               enum side side, size_t element, size_t part) {
    return writer->first_columns[side][variable->index] + element * type_parts(variable->type) +
           part;
}

/* Narrows the range to what the variable may be as the length of any array. */
void narrow_to_lengths(const struct writer *writer, const phasm_variable *variable, enum side side,
                       double *low, double *high);

/* The small methods that the rest call. */
void write_helpers(struct script *script);

/* Sets `present` to which of the numbers each call has, going by x and, for outputs, y. */
void write_presence(const struct writer *writer, const struct numbers *numbers);

/* Sets the matrix to 0 where it is not `present`, if any of the numbers can be absent. */
void write_masking(struct script *script, const struct numbers *numbers, const char *matrix);

/* Notes the fault for calls without one, where `holds` fails in a column that `present` has. */
void write_check(struct script *script, const char *holds, enum fault fault);

/* Applies each number's isos that come before any change. */
void write_isos(struct script *script, const struct numbers *numbers, const char *matrix);

/* Applies or undoes the isos at one position, other than changes. */
enum way {
    WAY_BEFORE_CHANGE,
    WAY_FORWARD,
    WAY_BACKWARD
};
void write_iso(struct script *script, const struct numbers *numbers, const char *matrix,
               size_t position, enum way way);

/* Sets the outputs s that have a change at this position to a formula of s and their `origins`. */
void write_changes(const struct writer *writer, size_t position, const char *formula);

/* Gathers columns to be rounded to their types, and made NaN where those cannot hold them. */
struct casts {
    struct step wholes;
    struct step floats;
};
void casts_add(struct casts *casts, size_t column, phasm_type type);
void write_casts(struct script *script, struct casts *casts, const char *matrix, size_t width);

/* encode(x) gives x with absent numbers at 0, its values, which of them are there, and faults. */
void write_encode(const struct writer *writer);

/* decode(x, values, fault) gives y, which of it is there, and faults. */
void write_decode(const struct writer *writer);

/* doubt(x, y, present, doubts) gives each call's largest uncertainty, in tolerances. */
void write_doubt(const struct writer *writer);

/* A method, and lines that use it to move y until it obeys the laws. */
void write_solver(const struct writer *writer);
void write_laws(const struct writer *writer);

#endif
