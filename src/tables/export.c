/* Chooses how the output is opened, and which writer fills it. */
#include "tables/export.h"

#include "tables/csv_write.h"
#include "tables/draft.h"
#include "tables/hdf5_plugin.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_file(const struct stream *stream, enum table_format format, const char *path,
                       struct error *error) {
    if (format == FORMAT_HDF5) {
        const struct hdf5_plugin *plugin = hdf5_load(error);
        return plugin && plugin->write(stream, path, error);
    }
    FILE *file = path ? fopen(path, "we") : fdopen(dup(STDOUT_FILENO), "w");
    if (!file) {
        return FAIL_ERRNO(error, "cannot write %s", path ? path : "the rows");
    }
    bool written = csv_write(stream, format == FORMAT_PUBLISHED, file, error);
    return (fclose(file) == 0 || !written || FAIL_ERRNO(error, "cannot write the rows")) && written;
}

static bool is_stdout(const struct stat *status) {
    struct stat own;
    return fstat(STDOUT_FILENO, &own) == 0 && own.st_dev == status->st_dev &&
           own.st_ino == status->st_ino;
}

bool export_rows(const struct stream *stream, enum table_format format, const char *path,
                 struct error *error) {
    struct stat status;
    bool exists = path && stat(path, &status) == 0;
    if (!path || (exists && format != FORMAT_HDF5 && is_stdout(&status))) {
        return write_file(stream, format, NULL, error);
    }
    if (exists && !S_ISREG(status.st_mode)) {
        return format != FORMAT_HDF5
                   ? write_file(stream, format, path, error)
                   : FAIL(error, PHASM_ERROR_FILE, "HDF5 needs a regular file, unlike %s", path);
    }
    char *resolved = realpath(path, NULL); /* so that a symbolic link stays one */
    const char *destination = resolved ? resolved : path;
    struct draft *draft = draft_new(destination, error);
    bool done = draft && write_file(stream, format, draft->path, error) &&
                draft_replace(draft, destination, error);
    draft_free(draft);
    free(resolved);
    return done;
}
