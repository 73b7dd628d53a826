/* Writes one dataset for each field, with the rows along its first axis. */
#include "tables/hdf5_common.h"

#include <stdlib.h>
#include <string.h>

#define CANNOT_WRITE "cannot write the HDF5 file"

struct writer {
    const struct stream *stream;
    hid_t *datasets; /* by field; 0 for one that is left out */
    char *column;
    uint64_t written;
};

static bool create_dataset(struct writer *writer, hid_t file, size_t index, struct error *error) {
    const struct field *field = &writer->stream->layout.fields[index];
    hsize_t extent[BINDING_MAX_RANK + 1] = {writer->stream->rows};
    for (size_t axis = 0; axis < field->stored->rank; axis++) {
        extent[axis + 1] = field->stored->shape[axis];
    }
    hid_t space = H5Screate_simple((int)field->stored->rank + 1, extent, NULL);
    hid_t type = hdf5_type(field->type, "r", "i");
    hid_t link = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_char_encoding(link, H5T_CSET_UTF8);
    writer->datasets[index] = H5Dcreate2(file, hdf5_escape(field->stored->name).text, type, space,
                                         link, H5P_DEFAULT, H5P_DEFAULT);
    bool created = writer->datasets[index] >= 0 || hdf5_fail(error, CANNOT_WRITE);
    hdf5_release(link);
    hdf5_release(type);
    hdf5_release(space);
    return created;
}

static bool write_rows(void *context, const char *rows, size_t count, struct error *error) {
    struct writer *writer = context;
    const struct layout *layout = &writer->stream->layout;
    bool done = true;
    for (size_t i = 0; done && i < layout->field_count; i++) {
        if (writer->datasets[i] == 0) {
            continue;
        }
        const struct field *field = &layout->fields[i];
        size_t size = field->count * type_size(field->type);
        for (size_t row = 0; row < count; row++) {
            memcpy(writer->column + row * size, rows + row * layout->row_bytes + field->offset,
                   size);
        }
        hid_t type = H5Dget_type(writer->datasets[i]);
        struct hdf5_rows spaces = hdf5_select(writer->datasets[i], writer->written, count);
        done = H5Dwrite(writer->datasets[i], type, spaces.memory, spaces.file, H5P_DEFAULT,
                        writer->column) >= 0 ||
               hdf5_fail(error, CANNOT_WRITE);
        hdf5_release(spaces.memory);
        hdf5_release(spaces.file);
        hdf5_release(type);
    }
    writer->written += count;
    return done;
}

static bool fill(const struct stream *stream, hid_t file, struct error *error) {
    const struct layout *layout = &stream->layout;
    struct writer writer = {.stream = stream,
                            .datasets = calloc(layout->field_count, sizeof(hid_t)),
                            .column = calloc(stream->chunk_rows, layout->row_bytes)};
    bool done = (writer.datasets && writer.column) || FAIL_MEMORY(error);
    for (size_t i = 0; done && i < layout->field_count; i++) {
        done = (i == layout->aliasing && !stream->has_aliasing) ||
               create_dataset(&writer, file, i, error);
    }
    done = done && stream_visit(stream, write_rows, &writer, error);
    for (size_t i = 0; writer.datasets && i < layout->field_count; i++) {
        if (writer.datasets[i] > 0 && H5Dclose(writer.datasets[i]) < 0 && done) {
            done = hdf5_fail(error, CANNOT_WRITE);
        }
    }
    free(writer.datasets);
    free(writer.column);
    return done;
}

bool hdf5_write(const struct stream *stream, const char *path, struct error *error) {
    hdf5_start();
    hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, creation, H5P_DEFAULT);
    bool done = file >= 0 ? fill(stream, file, error) : hdf5_fail(error, CANNOT_WRITE);
    if (file >= 0 && H5Fclose(file) < 0 && done) {
        done = hdf5_fail(error, CANNOT_WRITE);
    }
    hdf5_release(creation);
    return done;
}
