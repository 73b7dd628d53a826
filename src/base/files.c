/* Whole files and folders. */
#include "base/files.h"

#include "base/descriptors.h"
#include "base/temporary.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char *read_open_file(int descriptor, const char *path, size_t limit, size_t *size,
                            struct error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        error_set(error, PHASM_ERROR_FILE, "%s is not a regular file", path);
        return NULL;
    }
    size_t expected = (size_t)status.st_size;
    if (expected > limit) {
        error_set(error, PHASM_ERROR_FORMAT, "%s has %zu bytes, over the limit of %zu", path,
                  expected, limit);
        return NULL;
    }
    char *data = malloc(expected + 1);
    ssize_t got = data ? 1 : -1;
    for (*size = 0; got > 0 && *size<expected; *size += got> 0 ? (size_t)got : 0) {
        got = TEMP_FAILURE_RETRY(read(descriptor, data + *size, expected - *size));
    }
    if (got < 0) {
        error_set_errno(error, "cannot read %s", path);
        free(data);
        return NULL;
    }
    data[*size] = '\0';
    return data;
}

char *file_read(const char *path, size_t limit, size_t *size, struct error *error) {
    /* O_NONBLOCK, lest opening a pipe wait for a writer. */
    int descriptor = descriptor_open(path, O_RDONLY | O_NONBLOCK);
    if (descriptor < 0) {
        error_set_errno(error, "cannot open %s", path);
        return NULL;
    }
    char *data = read_open_file(descriptor, path, limit, size, error);
    close(descriptor);
    return data;
}

bool file_write_at(int descriptor, const char *path, const void *data, size_t size, off_t offset,
                   struct error *error) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)offset + size > limit.rlim_cur) {
        return FAIL(error, PHASM_ERROR_FILE, "%s would pass the file size limit; raise ulimit -f",
                    path);
    }
    for (size_t done = 0; done < size;) {
        ssize_t put = TEMP_FAILURE_RETRY(
            pwrite(descriptor, (const char *)data + done, size - done, offset + (off_t)done));
        if (put <= 0) {
            return FAIL_ERRNO(error, "cannot write %s", path);
        }
        done += (size_t)put;
    }
    return true;
}

void file_explain_denial(struct error *error) {
    if (errno == EACCES || errno == EPERM || errno == EROFS) {
        struct error cause = *error;
        error_set(error, cause.result, "%s; make the folder writable, or choose another",
                  cause.text);
    }
}

bool file_error_is_shortage(const struct error *error) {
    return error->result == PHASM_ERROR_MEMORY ||
           (error->result == PHASM_ERROR_FILE &&
            (strstr(error->text, strerror(EMFILE)) || strstr(error->text, strerror(ENFILE))));
}

char *file_write_temporary(const char *path, const void *data, size_t size, struct error *error) {
    char *temporary = NULL;
    int descriptor = temporary_create(path, &temporary);
    if (descriptor < 0) {
        (void)FAIL_WRITE(error, "cannot write %s", path);
        free(temporary);
        return NULL;
    }
    bool written = file_write_at(descriptor, path, data, size, 0, error);
    if (written && fsync(descriptor) != 0 && errno != EINVAL) {
        written = FAIL_ERRNO(error, "cannot write %s", path);
    }
    if (close(descriptor) != 0 && written) {
        written = FAIL_ERRNO(error, "cannot write %s", path);
    }
    if (!written) {
        unlink(temporary);
        free(temporary);
        return NULL;
    }
    return temporary;
}

bool file_replace(const char *path, const void *data, size_t size, struct error *error) {
    char *temporary = file_write_temporary(path, data, size, error);
    bool replaced = temporary && rename(temporary, path) == 0;
    if (temporary && !replaced) {
        error_set_errno(error, "cannot replace %s", path);
        unlink(temporary);
    }
    free(temporary);
    return replaced;
}

bool folder_make(const char *path, struct error *error) {
    char *part = strdup(path);
    if (!part) {
        return FAIL_MEMORY(error);
    }
    bool made = true;
    for (size_t end = 1; made && path[end - 1]; end++) {
        if (path[end] == '/' || path[end] == '\0') {
            part[end] = '\0';
            struct stat status;
            made = (stat(part, &status) == 0 && S_ISDIR(status.st_mode)) ||
                   mkdir(part, 0777) == 0 ||
                   (errno == EEXIST && stat(part, &status) == 0 && S_ISDIR(status.st_mode)) ||
                   FAIL_WRITE(error, "cannot make the folder %s", part);
            part[end] = path[end];
        }
    }
    free(part);
    return made;
}

bool file_is_same(const char *one, const char *other) {
    struct stat first;
    struct stat second;
    return one && other &&
           (strcmp(one, other) == 0 ||
            (stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
             first.st_ino == second.st_ino));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path) {
    enum {
        OPEN_FOLDERS = 8
    }; /* deeper ones only take longer */
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

ino_t socket_identity(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}
