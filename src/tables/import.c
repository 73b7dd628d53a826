/* Tells each file's format, reads them all into drafts, and only then makes those captures. */
#include "tables/import.h"

#include "base/files.h"
#include "base/text.h"
#include "store/folder.h"
#include "tables/hdf5_plugin.h"
#include "tables/readers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HDF5_SIGNATURE "\x89HDF\r\n\x1a\n"

enum {
    SMALLEST_USER_BLOCK = 512
};

static bool starts_with(const struct records *records, const char *signature) {
    return records->start_count >= strlen(signature) &&
           memcmp(records->start, signature, strlen(signature)) == 0;
}

/* The signature may follow a block of the writer's own, whose size is a power of two. */
static bool is_hdf5(const struct records *records) {
    char found[sizeof HDF5_SIGNATURE] = {0};
    for (off_t offset = SMALLEST_USER_BLOCK;
         offset <= INT32_MAX && pread(fileno(records->file), found, sizeof found - 1, offset) > 0;
         offset *= 2) {
        if (strcmp(found, HDF5_SIGNATURE) == 0) {
            return true;
        }
    }
    return starts_with(records, HDF5_SIGNATURE);
}

static bool check_not_packed(const struct records *records, struct error *error) {
    static const char *const known[][2] = {
        {"PK\x03\x04", "a workbook, .npz or zip archive; save it as CSV or .npy"},
        {"\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV"},
        {"\x1f\x8b", "compressed with gzip; unpack it first"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (starts_with(records, known[i][0])) {
            return FAIL(error, PHASM_ERROR_FORMAT, "it is %s", known[i][1]);
        }
    }
    return true;
}

static bool read_contents(struct records *records, struct intake *intake, struct error *error) {
    bool is_npy = starts_with(records, "\x93NUMPY");
    if (!is_npy && !is_hdf5(records)) {
        return check_not_packed(records, error) && csv_read(records, intake, error);
    }
    int descriptor = fileno(records->file);
    if (lseek(descriptor, 0, SEEK_CUR) < 0) {
        return FAIL(error, PHASM_ERROR_FILE, "only CSV can come through a pipe; give a file");
    }
    const struct hdf5_plugin *plugin = is_npy ? NULL : hdf5_load(error);
    struct arrays *arrays = is_npy   ? npy_arrays_open(descriptor, error)
                            : plugin ? plugin->open(intake->path, intake->options->group, error)
                                     : NULL;
    if (!arrays) {
        return false;
    }
    bool done = arrays_read(arrays, intake, error);
    arrays->close(arrays);
    return done;
}

static bool read_file(struct intake *intake, struct error *error) {
    FILE *file = fopen(intake->path, "re");
    if (!file) {
        return FAIL_ERRNO(error, "cannot open %s", intake->path);
    }
    struct records records;
    records_open(&records, file);
    bool done = (!ferror(file) || FAIL_ERRNO(error, "it cannot be read")) &&
                read_contents(&records, intake, error) && intake_end(intake, error);
    records_free(&records);
    fclose(file);
    return done || FAIL_WITHIN(error, "%s: ", intake->path);
}

static bool accept_all(struct intake *intakes, struct import_file *files, size_t count,
                       struct error *error) {
    size_t accepted = 0;
    while (accepted < count && intake_accept(&intakes[accepted], &files[accepted].added, error)) {
        files[accepted].rows = intakes[accepted].rows;
        accepted++;
    }
    for (size_t i = 0; accepted < count && i < accepted; i++) {
        if (files[i].added) {
            intake_withdraw(&intakes[i]);
        }
    }
    return accepted == count;
}

bool import_files(const char *folder, const struct binding *binding,
                  const struct import_options *options, struct import_file *files, size_t count,
                  struct error *error) {
    bool is_new = !name_exists(folder, ".");
    struct layout layout;
    char *captures = shard_folder(folder, SHARD_PLAIN, 0);
    struct intake *intakes = calloc(count, sizeof *intakes);
    bool done = layout_make(&layout, binding, SHARD_ALIASED, error) &&
                ((captures && intakes) || FAIL_MEMORY(error)) && folder_make(captures, error);
    for (size_t i = 0; done && i < count; i++) {
        intakes[i] = (struct intake){
            .layout = &layout, .options = options, .path = files[i].path, .captures = captures};
        done = read_file(&intakes[i], error);
    }
    done = done && folder_introduce(folder, binding, error) &&
           accept_all(intakes, files, count, error);
    for (size_t i = 0; intakes && i < count; i++) {
        intake_free(&intakes[i]);
    }
    if (!done && is_new && captures && rmdir(captures) == 0) {
        rmdir(folder);
    }
    free(intakes);
    free(captures);
    layout_free(&layout);
    return done;
}
