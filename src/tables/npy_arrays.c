/* Reads a .npy file: each field of a structured array, or a plain array as a whole. */
#include "tables/arrays.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define REFUSE(...) FAIL(error, PHASM_ERROR_FORMAT, __VA_ARGS__)

enum {
    MOST_ROW_BYTES = 1 << 27,
    PLAIN_HEADER_BYTES = 1024,
    VERSION_OFFSET = 6,
    LENGTH_OFFSET = 8
};

struct npy_arrays {
    struct arrays arrays;
    int descriptor;
    size_t *offsets; /* of each array, in a row */
    size_t row_bytes;
    size_t data_offset;
    bool by_columns; /* Fortran order */
    char *chunk;
    char *column;
    uint64_t loaded; /* the first row in the chunk */
};

static bool load_columns(struct npy_arrays *file, uint64_t first, size_t count,
                         struct error *error) {
    const struct array *array = file->arrays.items;
    size_t size = file->row_bytes / array->shape[0];
    for (size_t i = 0; i < array->shape[0]; i++) {
        off_t offset = (off_t)(file->data_offset + (i * array->rows + first) * size);
        if (!npy_read_at(file->descriptor, file->column, count * size, offset, error)) {
            return false;
        }
        for (size_t row = 0; row < count; row++) {
            memcpy(file->chunk + row * file->row_bytes + i * size, file->column + row * size, size);
        }
    }
    return true;
}

static bool load(struct arrays *arrays, size_t index, uint64_t first, size_t count,
                 struct slab *slab, struct error *error) {
    struct npy_arrays *file = (struct npy_arrays *)arrays;
    *slab = (struct slab){file->chunk + file->offsets[index], file->row_bytes};
    if (file->loaded == first) {
        return true;
    }
    file->loaded = first;
    return file->by_columns
               ? load_columns(file, first, count, error)
               : npy_read_at(file->descriptor, file->chunk, count * file->row_bytes,
                             (off_t)(file->data_offset + first * file->row_bytes), error);
}

static void release(struct arrays *arrays) {
    struct npy_arrays *file = (struct npy_arrays *)arrays;
    free(arrays->items);
    free(file->offsets);
    free(file->chunk);
    free(file->column);
    free(file);
}

static bool add_field(struct npy_arrays *file, const struct npy_field *field, uint64_t rows,
                      struct error *error) {
    char kind = field->type[1];
    size_t size = strtoul(field->type + 2, NULL, 10) * (kind == 'U' ? sizeof(uint32_t) : 1);
    size_t count = shape_count(field->shape, field->rank);
    if (size == 0 || count == 0) {
        return REFUSE("it holds Python objects or empty rows; save an array of numbers");
    }
    if (count > (MOST_ROW_BYTES - file->row_bytes) / size) {
        return REFUSE("its rows are over the limit of %d MiB each", MOST_ROW_BYTES >> 20);
    }
    bool is_padding = kind == 'V' && !field->name[0];
    if (!is_padding) {
        file->offsets[file->arrays.count] = file->row_bytes;
        struct array *array = &file->arrays.items[file->arrays.count++];
        memcpy(array->name, field->name, sizeof array->name);
        memcpy(array->shape, field->shape, sizeof array->shape);
        array->rank = field->rank;
        array->rows = rows;
        array->is_half = kind == 'f' && size == sizeof(uint16_t);
        array->type = array->is_half ? PHASM_FLOAT : type_of_kind(kind, size);
        array->is_swapped = field->type[0] == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '<' : '>');
    }
    file->row_bytes += count * size;
    return true;
}

static bool adopt(struct npy_arrays *file, const struct npy_header *header, struct error *error) {
    file->data_offset = header->data_offset;
    file->arrays.items = calloc(header->field_count, sizeof *file->arrays.items);
    file->offsets = calloc(header->field_count, sizeof *file->offsets);
    bool valid = (file->arrays.items && file->offsets) || FAIL_MEMORY(error);
    for (size_t i = 0; valid && i < header->field_count; i++) {
        valid = add_field(file, &header->fields[i], header->rows, error);
    }
    if (!valid || file->row_bytes == 0) {
        return false;
    }
    struct stat status;
    if (fstat(file->descriptor, &status) != 0 || (size_t)status.st_size < file->data_offset ||
        ((size_t)status.st_size - file->data_offset) / file->row_bytes < header->rows) {
        return REFUSE("it is cut short; copy or save it again");
    }
    file->arrays.chunk_rows = TABLE_CHUNK_BYTES / file->row_bytes + 1;
    file->chunk = calloc(file->arrays.chunk_rows, file->row_bytes);
    file->column = file->by_columns ? calloc(file->arrays.chunk_rows, file->row_bytes) : NULL;
    return (file->chunk && (file->column || !file->by_columns)) || FAIL_MEMORY(error);
}

/* What follows a key of the header's dictionary; "" if there is no such key. */
static const char *value_of(const char *literal, const char *key) {
    const char *found = strstr(literal, key);
    return found ? found + strlen(key) + strspn(found + strlen(key) + 1, ": ") + 1
                 : literal + strlen(literal);
}

static bool adopt_plain(struct npy_arrays *file, const char *literal, size_t data_offset,
                        struct error *error) {
    struct npy_field field = {.rank = 1};
    struct npy_header header = {.fields = &field, .field_count = 1, .data_offset = data_offset};
    const char *type = value_of(literal, "descr") + 1;
    size_t length = strcspn(type, "'\"");
    memcpy(field.type, type, length < sizeof field.type ? length : 0);
    file->by_columns = *value_of(literal, "fortran_order") == 'T';
    const char *shape = value_of(literal, "shape");
    char *end = NULL;
    header.rows = strtoull(shape + (*shape == '('), &end, 10);
    field.shape[0] = strtoull(end + (*end == ','), &end, 10);
    if (field.shape[0] == 0 || end[strspn(end, ", ")] != ')') {
        return REFUSE("it is a plain array without two axes; save one row per call, with one "
                      "column per value");
    }
    return adopt(file, &header, error);
}

static bool read_header(struct npy_arrays *file, struct error *error) {
    unsigned char preamble[LENGTH_OFFSET + sizeof(uint32_t)];
    if (!npy_read_at(file->descriptor, preamble, sizeof preamble, 0, error)) {
        return false;
    }
    size_t start = preamble[VERSION_OFFSET] == 1 ? LENGTH_OFFSET + 2 : sizeof preamble;
    size_t length = 0;
    for (size_t i = LENGTH_OFFSET; i < start; i++) {
        length |= (size_t)preamble[i] << 8 * (i - LENGTH_OFFSET);
    }
    char literal[PLAIN_HEADER_BYTES + 2] = {0};
    if (length > 0 && length <= PLAIN_HEADER_BYTES &&
        npy_read_at(file->descriptor, literal, length, (off_t)start, error) &&
        literal[length - 1] == '\n' && !strstr(literal, "[(") &&
        strspn(value_of(literal, "descr"), "'\"") == 1) {
        return adopt_plain(file, literal, start + length, error);
    }
    struct npy_header header;
    bool valid = npy_read(file->descriptor, &header, error) && adopt(file, &header, error);
    free(header.fields);
    return valid;
}

struct arrays *npy_arrays_open(int descriptor, struct error *error) {
    struct npy_arrays *file = malloc(sizeof *file);
    if (!file) {
        error_set(error, PHASM_ERROR_MEMORY, "out of memory");
        return NULL;
    }
    *file = (struct npy_arrays){
        .arrays = {.load = load, .close = release}, .descriptor = descriptor, .loaded = UINT64_MAX};
    if (!read_header(file, error)) {
        release(&file->arrays);
        return NULL;
    }
    return &file->arrays;
}
