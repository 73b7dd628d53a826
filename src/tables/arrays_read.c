/* Takes rows from the arrays of a binary file. */
#include "tables/readers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REFUSE(...) FAIL(error, PHASM_ERROR_FORMAT, __VA_ARGS__)

struct reader {
    struct arrays *arrays;
    struct intake *intake;
    bool is_plain;      /* the columns are those of the one array */
    struct slab *slabs; /* by array */
    size_t row;         /* in the slabs */
};

static float half_value(const char *bytes) {
    enum {
        FRACTION_BITS = 10,
        LAST_EXPONENT = 31,
        BIAS = 15
    };
    int bits = (int)type_load_integer(PHASM_UINT16, bytes);
    int exponent = bits >> FRACTION_BITS & LAST_EXPONENT;
    int fraction = bits % (1 << FRACTION_BITS);
    float size = exponent == LAST_EXPONENT ? (fraction ? NAN : INFINITY)
                 : exponent == 0           ? ldexpf((float)fraction, 1 - BIAS - FRACTION_BITS)
                                           : ldexpf((float)(fraction + (1 << FRACTION_BITS)),
                                                    exponent - BIAS - FRACTION_BITS);
    return bits > INT16_MAX ? -size : size;
}

static bool take_value(void *context, size_t column, size_t index, struct target target,
                       struct error *error) {
    const struct reader *reader = context;
    size_t which = reader->is_plain ? 0 : column;
    const struct array *array = &reader->arrays->items[which];
    size_t size = array->is_half ? sizeof(uint16_t) : type_size(array->type);
    size_t part = size / type_parts(array->type);
    const char *stored = reader->slabs[which].data + reader->row * reader->slabs[which].stride +
                         (reader->is_plain ? column : index) * size;
    char bytes[2 * sizeof(long double)];
    for (size_t i = 0; array->is_swapped && i < size; i++) {
        bytes[i] = stored[i - i % part + part - 1 - i % part];
    }
    stored = array->is_swapped ? bytes : stored;
    return array->is_half ? value_cast(target, PHASM_FLOAT, &(float){half_value(stored)}, error)
                          : value_cast(target, array->type, stored, error);
}

static bool name_columns(const struct reader *reader, struct error *error) {
    const struct arrays *arrays = reader->arrays;
    struct intake *intake = reader->intake;
    bool is_table = arrays->count == 1 && arrays->items[0].rank == 1;
    if (is_table && !arrays->items[0].type) {
        return REFUSE("it does not hold numbers");
    }
    if (reader->is_plain) {
        return (is_table ||
                REFUSE("--columns is for one plain array of two axes; rename with --map")) &&
               columns_add_list(&intake->columns, intake->layout, intake->options->columns,
                                error) &&
               (intake->columns.count == arrays->items[0].shape[0] ||
                REFUSE("it has %zu columns, but --columns names %zu", arrays->items[0].shape[0],
                       intake->columns.count));
    }
    bool named = !is_table || REFUSE("it is a plain array, whose columns have no names; give them "
                                     "in order, as in --columns x,y,z");
    for (size_t i = 0; named && i < arrays->count; i++) {
        named = columns_add(&intake->columns, arrays->items[i].name, &arrays->items[i], error);
    }
    return named;
}

static bool is_used(const struct reader *reader, size_t array) {
    return reader->is_plain || reader->intake->columns.items[array].field;
}

static bool count_rows(const struct reader *reader, uint64_t *rows, struct error *error) {
    const struct array *first = NULL;
    for (size_t i = 0; i < reader->arrays->count; i++) {
        const struct array *array = &reader->arrays->items[i];
        if (!is_used(reader, i)) {
            continue;
        }
        first = first ? first : array;
        *rows = first->rows;
        if (array->rows != first->rows) {
            return REFUSE("\"%s\" has %" PRIu64 " rows, but \"%s\" has %" PRIu64, first->name,
                          first->rows, array->name, array->rows);
        }
    }
    return true;
}

static bool read_chunk(struct reader *reader, uint64_t first, size_t count, struct error *error) {
    struct arrays *arrays = reader->arrays;
    bool done = true;
    for (size_t i = 0; done && i < arrays->count; i++) {
        done =
            !is_used(reader, i) || arrays->load(arrays, i, first, count, &reader->slabs[i], error);
    }
    for (reader->row = 0; done && reader->row < count; reader->row++) {
        done = intake_add(reader->intake, take_value, reader, error) ||
               FAIL_WITHIN(error, "row index %" PRIu64 ": ", first + reader->row);
    }
    return done;
}

bool arrays_read(struct arrays *arrays, struct intake *intake, struct error *error) {
    struct reader reader = {.arrays = arrays,
                            .intake = intake,
                            .is_plain = intake->options->columns != NULL,
                            .slabs = calloc(arrays->count + 1, sizeof *reader.slabs)};
    uint64_t rows = 0;
    bool done = (reader.slabs || FAIL_MEMORY(error)) && name_columns(&reader, error) &&
                columns_match(&intake->columns, intake->layout, intake->options, error) &&
                count_rows(&reader, &rows, error) && intake_begin(intake, error);
    size_t chunk = TABLE_CHUNK_BYTES / (intake->columns.count + intake->layout->row_bytes) + 1;
    chunk = chunk < arrays->chunk_rows ? chunk : arrays->chunk_rows;
    for (uint64_t first = 0; done && first < rows; first += chunk) {
        done = read_chunk(&reader, first, rows - first < chunk ? rows - first : chunk, error);
    }
    free(reader.slabs);
    return done;
}
