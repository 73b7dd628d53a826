/* Finds a binding's shards, checks their fields against it, and gathers their rows. */
#include "store/captures.h"

#include "base/descriptors.h"
#include "base/files.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "store/folder.h"
#include "store/shard_format.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 1 << 20,
    MOST_EXPENDABLE_FILES = 256,
    MOST_FILES_NAMED = 20 /* so that a folder of foreign files does not flood the log */
};

struct source_file {
    const char *name;
    uint64_t time;
    uint64_t bytes;
    uint64_t rows;         /* that are whole */
    uint64_t claimed_rows; /* by the header */
    size_t row_bytes;
    size_t data_offset;
};

struct reader {
    const struct binding *binding; /* null accepts any shard, and must be quiet */
    enum shard_kind kind;
    bool quiet;
    bool only_expendable;
    struct npy_header expected; /* with the aliasing field, which a file may lack */
    char *folder;
    struct names names;
    struct source_file *files;
    struct capture_totals totals;
};

/* ---- Checking one file ---------------------------------------------------------------------- */

static bool same_field(const struct npy_field *a, const struct npy_field *b) {
    return strcmp(a->name, b->name) == 0 && strcmp(a->type, b->type) == 0 && a->rank == b->rank &&
           memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

static bool check_fields(const struct npy_header *found, const struct reader *reader,
                         struct error *error) {
    const struct npy_header *expected = &reader->expected;
    size_t required = expected->field_count - (reader->kind == SHARD_ALIASED);
    for (size_t i = 0; i < found->field_count; i++) {
        if (i < expected->field_count && same_field(&found->fields[i], &expected->fields[i])) {
            continue;
        }
        struct npy_field_text field = npy_field_text(&found->fields[i]);
        return i < required
                   ? FAIL(error, PHASM_ERROR_FORMAT, "it has the field %s where the binding has %s",
                          field.text, npy_field_text(&expected->fields[i]).text)
                   : FAIL(error, PHASM_ERROR_FORMAT,
                          "it has the field %s, which neither the binding nor this phasm knows; if "
                          "a later phasm wrote it, upgrade",
                          field.text);
    }
    return found->field_count >= required ||
           FAIL(error, PHASM_ERROR_FORMAT, "it lacks the field %s",
                npy_field_text(&expected->fields[found->field_count]).text);
}

static bool check_name(const struct reader *reader, const char *name, struct error *error) {
    uint64_t fingerprint = 0;
    if (!name_ends_with(name, SHARD_ENDING)) {
        return FAIL(error, PHASM_ERROR_FORMAT, "it is not a " SHARD_ENDING " file");
    }
    if (!reader->binding) {
        return true;
    }
    if (!shard_name_fingerprint(name, &fingerprint)) {
        return FAIL(
            error, PHASM_ERROR_FORMAT,
            "its name has no fingerprint; if its rows are this binding's, start it with %s-",
            fingerprint_text(reader->binding->fingerprint).digits);
    }
    return fingerprint == reader->binding->fingerprint ||
           FAIL(error, PHASM_ERROR_FORMAT, "it was captured under another binding");
}

static bool examine(const struct reader *reader, int descriptor, struct source_file *file,
                    struct error *error) {
    struct npy_header header;
    if (!npy_read(descriptor, &header, error)) {
        return false;
    }
    bool fits = !reader->binding || check_fields(&header, reader, error);
    free(header.fields);
    /* The size is taken after the count, so that a growing file does not seem cut short. */
    struct stat status;
    if (!fits || (fstat(descriptor, &status) != 0 && !FAIL_ERRNO(error, "it cannot be read"))) {
        return false;
    }
    file->bytes = (uint64_t)status.st_size;
    file->row_bytes = header.row_bytes;
    file->data_offset = header.data_offset;
    file->claimed_rows = header.rows;
    uint64_t whole = file->bytes > header.data_offset
                         ? (file->bytes - header.data_offset) / header.row_bytes
                         : 0;
    file->rows = whole < header.rows ? whole : header.rows;
    if (!shard_name_time(file->name, &file->time)) {
        file->time =
            (uint64_t)status.st_mtim.tv_sec * 1000000 + (uint64_t)status.st_mtim.tv_nsec / 1000;
    }
    return true;
}

/* Fills in the rest of `file` from its name. Negative on failure. */
static int open_shard(const struct reader *reader, struct source_file *file, struct error *error) {
    if (!check_name(reader, file->name, error)) {
        return -1;
    }
    char *path = text_format("%s/%s", reader->folder, file->name);
    int descriptor = path ? descriptor_open(path, O_RDONLY | O_NONBLOCK) : -1;
    if (descriptor < 0) {
        error_set_errno(error, "it cannot be opened");
    } else if (!examine(reader, descriptor, file, error)) {
        close(descriptor);
        descriptor = -1;
    }
    free(path);
    return descriptor;
}

/* ---- Surveying the folder ------------------------------------------------------------------- */

/* Fails instead if the fault is not the file's. */
static bool pass_over(struct reader *reader, const char *name, const struct error *cause,
                      struct error *error) {
    if (file_error_is_shortage(cause)) {
        return FAIL(error, cause->result, "%s/%s: %s", reader->folder, name, cause->text);
    }
    if (++reader->totals.passed_over <= MOST_FILES_NAMED && !reader->quiet) {
        log_message(PHASM_LOG_ERROR, "%s: passing over %s/%s: %s", reader->binding->name,
                    reader->folder, name, cause->text);
    }
    return true;
}

static bool consider(struct reader *reader, const char *name, struct error *error) {
    struct source_file file = {.name = name};
    struct error cause;
    int descriptor = open_shard(reader, &file, &cause);
    if (descriptor < 0) {
        return pass_over(reader, name, &cause, error);
    }
    close(descriptor);
    if (file.rows < file.claimed_rows && !reader->quiet) {
        log_message(PHASM_LOG_INFO,
                    "%s: %s/%s is cut short; using the first %" PRIu64 " of its %" PRIu64 " rows",
                    reader->binding->name, reader->folder, name, file.rows, file.claimed_rows);
    }
    reader->files[reader->totals.files++] = file;
    reader->totals.rows += file.rows;
    reader->totals.bytes += file.bytes;
    return true;
}

static int compare_age(const void *left, const void *right) {
    const struct source_file *a = left;
    const struct source_file *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : strverscmp(a->name, b->name);
}

static bool survey(struct reader *reader, struct error *error) {
    if (!reader->folder) {
        return FAIL_MEMORY(error);
    }
    if ((reader->binding &&
         !shard_header(reader->binding, reader->kind, &reader->expected, error)) ||
        !names_list(reader->folder, &reader->names, error)) {
        return false;
    }
    reader->files = calloc(reader->names.count + 1, sizeof *reader->files);
    if (!reader->files) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < reader->names.count; i++) {
        const char *name = reader->names.items[i];
        /* Shards that are set aside have their binding beside them. */
        bool is_wanted = reader->only_expendable ? name_ends_with(name, SHARD_EXPENDABLE_ENDING)
                                                 : strcmp(name, FOLDER_BINDING) != 0;
        if (is_wanted && !consider(reader, name, error)) {
            return false;
        }
    }
    if (reader->totals.passed_over > MOST_FILES_NAMED && !reader->quiet) {
        log_message(PHASM_LOG_ERROR, "%s: passing over %zu more files in %s", reader->binding->name,
                    reader->totals.passed_over - MOST_FILES_NAMED, reader->folder);
    }
    qsort(reader->files, reader->totals.files, sizeof *reader->files, compare_age);
    return true;
}

static void release(struct reader *reader) {
    free(reader->expected.fields);
    free(reader->folder);
    free(reader->files);
    names_free(&reader->names);
}

static bool count(struct reader reader, struct capture_totals *totals, struct error *error) {
    bool counted = survey(&reader, error);
    *totals = reader.totals;
    release(&reader);
    return counted;
}

static struct reader reader_of(const char *folder, const struct binding *binding,
                               enum shard_kind kind, unsigned version) {
    return (struct reader){
        .binding = binding, .kind = kind, .folder = shard_folder(folder, kind, version)};
}

bool captures_count(const char *folder, const struct binding *binding,
                    struct capture_totals *totals, struct error *error) {
    return count(reader_of(folder, binding, SHARD_ALIASED, 0), totals, error);
}

size_t captures_count_quietly(const char *folder, const struct binding *binding) {
    struct reader reader = reader_of(folder, binding, SHARD_ALIASED, 0);
    reader.quiet = true;
    struct capture_totals totals;
    struct error unused;
    return count(reader, &totals, &unused) ? (size_t)totals.rows : 0;
}

bool captures_count_set_aside(const char *folder, const char *fingerprint,
                              struct capture_totals *totals, struct error *error) {
    char *aside = text_format("%s/" FOLDER_SET_ASIDE "/%s", folder, fingerprint);
    return count((struct reader){.quiet = true, .folder = aside}, totals, error);
}

/* ---- Gathering rows ------------------------------------------------------------------------- */

uint64_t captures_sample(uint64_t index, uint64_t kept, uint64_t total) {
    if (kept >= total) {
        return index;
    }
    uint64_t first = index * (total / kept) + index * (total % kept) / kept;
    uint64_t end = (index + 1) * (total / kept) + (index + 1) * (total % kept) / kept;
    return first + random_mix(index) % (end - first);
}

struct gathering {
    struct captures *captures;
    size_t row_bytes;
    struct capture_stripes stripes; /* of the wanted rows */
    uint64_t total;
    uint64_t next;      /* of the reader's rows */
    uint64_t first_row; /* of the current file, among all rows */
    char *chunk;
    size_t chunk_rows;
};

/* Where a wanted row lies, counted from the start of the current file. */
static uint64_t place_of(const struct gathering *gathering, uint64_t wanted) {
    return wanted < gathering->stripes.rows
               ? captures_sample(wanted, gathering->stripes.rows, gathering->total) -
                     gathering->first_row
               : UINT64_MAX;
}

static uint64_t next_row(const struct gathering *gathering) {
    return place_of(gathering, captures_striped(&gathering->stripes, gathering->next));
}

/* Where the next reader's stripe starts. */
static uint64_t end_of_stripe(const struct gathering *gathering) {
    const struct capture_stripes *stripes = &gathering->stripes;
    return place_of(gathering, (captures_striped(stripes, gathering->next) / stripes->length + 1) *
                                   stripes->length);
}

static bool gather_file(struct gathering *gathering, int descriptor, const struct source_file *file,
                        uint64_t rows, struct error *error) {
    struct captures *captures = gathering->captures;
    for (uint64_t row = next_row(gathering); row < rows;) {
        uint64_t first = row;
        uint64_t end = rows - first < gathering->chunk_rows ? rows : first + gathering->chunk_rows;
        end = end < end_of_stripe(gathering) ? end : end_of_stripe(gathering);
        if (!npy_read_at(descriptor, gathering->chunk, (end - first) * file->row_bytes,
                         (off_t)(file->data_offset + first * file->row_bytes), error)) {
            return false;
        }
        while (row < end) {
            memcpy((char *)captures->rows + captures->count++ * gathering->row_bytes,
                   gathering->chunk + (row - first) * file->row_bytes, file->row_bytes);
            gathering->next++;
            row = next_row(gathering);
        }
    }
    return true;
}

/* A file is checked again, since it may have been moved or saved anew after the survey. With
 * `needs_all` a file that has lost rows is a failure; without, it is passed over. */
static bool gather_files(struct reader *reader, struct gathering *gathering, bool needs_all,
                         struct error *error) {
    for (size_t i = 0; i < reader->totals.files; i++) {
        struct source_file file = reader->files[i];
        uint64_t surveyed = file.rows;
        if (next_row(gathering) >= surveyed) {
            gathering->first_row += surveyed;
            continue;
        }
        struct error cause = {PHASM_ERROR_FORMAT, "it has become shorter"};
        int descriptor = open_shard(reader, &file, &cause);
        bool read =
            descriptor >= 0 && gather_file(gathering, descriptor, &file,
                                           file.rows < surveyed ? file.rows : surveyed, &cause);
        if (descriptor >= 0) {
            close(descriptor);
        }
        if (needs_all && (!read || file.rows < surveyed)) {
            return FAIL(error, cause.result, "%s/%s: %s", reader->folder, file.name, cause.text);
        }
        if (!read && !pass_over(reader, file.name, &cause, error)) {
            return false;
        }
        while (next_row(gathering) < surveyed) {
            gathering->next++;
        }
        gathering->first_row += surveyed;
    }
    return true;
}

static bool gather(struct reader *reader, struct capture_stripes stripes, bool needs_all,
                   struct captures *captures, struct error *error) {
    size_t row_bytes = shard_row_bytes(reader->binding, reader->kind);
    struct gathering gathering = {.captures = captures,
                                  .row_bytes = row_bytes,
                                  .stripes = stripes,
                                  .total = reader->totals.rows,
                                  .chunk_rows = CHUNK_BYTES / row_bytes + 1};
    uint64_t most = stripes.rows / stripes.readers + (stripes.readers > 1 ? stripes.length : 0);
    /* Zeroed, which is the aliasing code of a row from a file that has none. */
    captures->rows = calloc(most + 1, row_bytes);
    gathering.chunk = calloc(gathering.chunk_rows, row_bytes);
    bool gathered = ((captures->rows && gathering.chunk) || FAIL_MEMORY(error)) &&
                    gather_files(reader, &gathering, needs_all, error);
    if (!gathered) {
        free(captures->rows);
        *captures = (struct captures){0};
    }
    free(gathering.chunk);
    return gathered;
}

static struct capture_stripes one_stripe(const struct reader *reader, size_t memory_limit) {
    uint64_t rows = memory_limit / shard_row_bytes(reader->binding, reader->kind);
    rows = rows < UINT32_MAX ? rows : UINT32_MAX;
    return (struct capture_stripes){reader->totals.rows < rows ? reader->totals.rows : rows,
                                    UINT32_MAX, 1, 0};
}

bool captures_read(const char *folder, const struct binding *binding, size_t memory_limit,
                   struct captures *captures, struct error *error) {
    return captures_read_of_model(folder, binding, SHARD_ALIASED, 0, memory_limit, captures, error);
}

bool captures_read_of_model(const char *folder, const struct binding *binding, enum shard_kind kind,
                            unsigned version, size_t memory_limit, struct captures *captures,
                            struct error *error) {
    *captures = (struct captures){0};
    struct reader reader = reader_of(folder, binding, kind, version);
    bool read = survey(&reader, error) &&
                gather(&reader, one_stripe(&reader, memory_limit), false, captures, error);
    captures->totals = reader.totals;
    release(&reader);
    return read;
}

/* ---- Sharing out the reading ---------------------------------------------------------------- */

struct listed_shard *captures_list(const char *folder, const struct binding *binding,
                                   struct capture_totals *totals, struct error *error) {
    struct reader reader = reader_of(folder, binding, SHARD_ALIASED, 0);
    struct listed_shard *files = NULL;
    if (survey(&reader, error) && !(files = calloc(reader.totals.files + 1, sizeof *files))) {
        error_set(error, PHASM_ERROR_MEMORY, "out of memory");
    }
    for (size_t i = 0; files && i < reader.totals.files; i++) {
        snprintf(files[i].name, sizeof files[i].name, "%s", reader.files[i].name);
        files[i].rows = reader.files[i].rows;
    }
    *totals = reader.totals;
    release(&reader);
    return files;
}

bool captures_read_stripes(const char *folder, const struct binding *binding,
                           const struct listed_shard *files, size_t file_count,
                           const struct capture_stripes *stripes, struct captures *captures,
                           struct error *error) {
    *captures = (struct captures){0};
    struct reader reader = reader_of(folder, binding, SHARD_ALIASED, 0);
    reader.files = calloc(file_count + 1, sizeof *reader.files);
    for (size_t i = 0; reader.files && i < file_count; i++) {
        reader.files[reader.totals.files++] =
            (struct source_file){.name = files[i].name, .rows = files[i].rows};
        reader.totals.rows += files[i].rows;
    }
    bool read = ((reader.folder && reader.files) || FAIL_MEMORY(error)) &&
                shard_header(binding, reader.kind, &reader.expected, error) &&
                gather(&reader, *stripes, true, captures, error);
    captures->totals = reader.totals;
    release(&reader);
    return read;
}

/* ---- Condensing ----------------------------------------------------------------------------- */

/* A writer whose file has gone starts another, and loses only the rows since the survey. */
static bool replace_files(const char *folder, struct reader *reader, size_t bytes,
                          struct error *error) {
    struct captures sample = {0};
    struct shard *shard = gather(reader, one_stripe(reader, bytes), false, &sample, error)
                              ? shard_new(folder, reader->binding, SHARD_ALIASED, 0, error)
                              : NULL;
    if (shard) {
        shard_make_expendable(shard);
    }
    bool replaced = shard && shard_append(shard, sample.rows, sample.count, error);
    for (size_t i = 0; replaced && i < reader->totals.files; i++) {
        name_remove(reader->folder, reader->files[i].name);
    }
    shard_free(shard);
    free(sample.rows);
    return replaced;
}

bool captures_condense(const char *folder, const struct binding *binding, uint64_t limit,
                       size_t memory_limit, struct error *error) {
    struct reader reader = reader_of(folder, binding, SHARD_ALIASED, 0);
    reader.quiet = reader.only_expendable = true;
    size_t bytes = limit / 2 < memory_limit ? (size_t)(limit / 2) : memory_limit;
    bool done = survey(&reader, error) &&
                ((reader.totals.bytes <= limit && reader.totals.files <= MOST_EXPENDABLE_FILES) ||
                 replace_files(folder, &reader, bytes, error));
    release(&reader);
    return done;
}
