/* Lists a folder's shards, and reads them through. */
#include "tables/stream.h"

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "store/names.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct stream_file {
    char *path;
    uint64_t time;
    uint64_t rows;
    size_t row_bytes;
    size_t data_offset;
};

static bool fields_agree(const struct layout *layout, const struct npy_header *found) {
    bool may_lack_aliasing = layout->aliasing + 1 == layout->field_count;
    bool agree = found->field_count == layout->field_count ||
                 (may_lack_aliasing && found->field_count == layout->aliasing);
    for (size_t i = 0; agree && i < found->field_count; i++) {
        agree = strcmp(npy_field_text(&found->fields[i]).text,
                       npy_field_text(layout->fields[i].stored).text) == 0;
    }
    return agree;
}

static bool measure(const struct layout *layout, int descriptor, struct stream_file *file,
                    struct error *error) {
    struct npy_header header;
    if (!npy_read(descriptor, &header, error)) {
        return false;
    }
    bool agree = fields_agree(layout, &header);
    free(header.fields);
    struct stat status;
    if (!agree || fstat(descriptor, &status) != 0) {
        return FAIL(error, PHASM_ERROR_FORMAT, "its fields are not the binding's");
    }
    file->time = (uint64_t)status.st_mtime * 1000000 + (uint64_t)status.st_mtim.tv_nsec / 1000;
    file->row_bytes = header.row_bytes;
    file->data_offset = header.data_offset;
    file->rows = ((uint64_t)status.st_size - header.data_offset) / header.row_bytes;
    if (file->rows < header.rows) {
        log_message(PHASM_LOG_ERROR, "%s: %s is cut short after %" PRIu64 " rows",
                    layout->binding->name, file->path, file->rows);
    } else {
        file->rows = header.rows;
    }
    return true;
}

static bool admit(const struct layout *layout, const char *name, struct stream_file *file,
                  struct error *error) {
    uint64_t fingerprint = 0;
    if (!shard_name_fingerprint(name, &fingerprint) ||
        fingerprint != layout->binding->fingerprint) {
        return FAIL(error, PHASM_ERROR_FORMAT, "it is not named as a shard of this binding");
    }
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return FAIL_ERRNO(error, "it cannot be opened");
    }
    bool measured = measure(layout, descriptor, file, error);
    close(descriptor);
    shard_name_time(name, &file->time);
    return measured;
}

static int compare_files(const void *left, const void *right) {
    const struct stream_file *first = left;
    const struct stream_file *second = right;
    if (first->time == second->time) {
        return strverscmp(first->path, second->path);
    }
    return first->time < second->time ? -1 : 1;
}

static bool list_files(struct stream *stream, const char *folder, struct error *error) {
    struct names names;
    if (!names_list(folder, &names, error)) {
        return false;
    }
    stream->files = calloc(names.count + 1, sizeof *stream->files);
    bool listed = stream->files || FAIL_MEMORY(error);
    for (size_t i = 0; listed && i < names.count; i++) {
        struct stream_file file = {.path = text_format("%s/%s", folder, names.items[i])};
        struct error cause;
        listed = file.path || FAIL_MEMORY(error);
        if (listed && admit(&stream->layout, names.items[i], &file, &cause)) {
            stream->files[stream->file_count++] = file;
            stream->rows += file.rows;
        } else if (listed && file_error_is_shortage(&cause)) {
            listed = FAIL(error, cause.result, "%s: %s", file.path, cause.text);
            free(file.path);
        } else if (listed) {
            log_message(PHASM_LOG_ERROR, "%s: passing over %s: %s", stream->layout.binding->name,
                        file.path, cause.text);
            free(file.path);
        }
    }
    names_free(&names);
    if (listed) {
        qsort(stream->files, stream->file_count, sizeof *stream->files, compare_files);
    }
    return listed;
}

/* Gives each row of a file without aliasing codes the code zero. */
static void widen(char *rows, size_t count, size_t narrow, size_t wide) {
    for (size_t i = count; narrow < wide && i-- > 0;) {
        memmove(rows + i * wide, rows + i * narrow, narrow);
        memset(rows + i * wide + narrow, 0, wide - narrow);
    }
}

static bool visit_file(const struct stream *stream, const struct stream_file *file,
                       stream_visitor *visit, void *context, struct error *error) {
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return FAIL_ERRNO(error, "cannot open %s", file->path);
    }
    char *chunk = malloc(stream->chunk_rows * stream->layout.row_bytes);
    bool done = chunk || FAIL_MEMORY(error);
    for (uint64_t first = 0; done && first < file->rows; first += stream->chunk_rows) {
        uint64_t left = file->rows - first;
        size_t count = left < stream->chunk_rows ? left : stream->chunk_rows;
        done = npy_read_at(descriptor, chunk, count * file->row_bytes,
                           (off_t)(file->data_offset + first * file->row_bytes), error) ||
               FAIL_WITHIN(error, "%s: ", file->path);
        if (done) {
            widen(chunk, count, file->row_bytes, stream->layout.row_bytes);
            done = visit(context, chunk, count, error);
        }
    }
    free(chunk);
    close(descriptor);
    return done;
}

bool stream_visit(const struct stream *stream, stream_visitor *visit, void *context,
                  struct error *error) {
    bool done = true;
    for (size_t i = 0; done && i < stream->file_count; i++) {
        done = visit_file(stream, &stream->files[i], visit, context, error);
    }
    return done;
}

static bool note_aliasing(void *context, const char *rows, size_t count, struct error *error) {
    (void)error;
    struct stream *stream = context;
    for (size_t i = 0; i < count; i++) {
        stream->has_aliasing |=
            row_code(stream->layout.binding, rows + i * stream->layout.row_bytes) != 0;
    }
    return true;
}

bool stream_open(struct stream *stream, const char *folder, const struct binding *binding,
                 enum shard_kind kind, unsigned version, struct error *error) {
    *stream = (struct stream){.chunk_rows = TABLE_CHUNK_BYTES / shard_row_bytes(binding, kind) + 1};
    char *shards = shard_folder(folder, kind, version);
    bool opened = (shards || FAIL_MEMORY(error)) &&
                  layout_make(&stream->layout, binding, kind, error) &&
                  list_files(stream, shards, error);
    free(shards);
    for (size_t i = 0; opened && i < stream->file_count && !stream->has_aliasing; i++) {
        opened = stream->files[i].row_bytes == binding->value_bytes ||
                 visit_file(stream, &stream->files[i], note_aliasing, stream, error);
    }
    return opened;
}

void stream_close(struct stream *stream) {
    for (size_t i = 0; i < stream->file_count; i++) {
        free(stream->files[i].path);
    }
    free(stream->files);
    layout_free(&stream->layout);
}
