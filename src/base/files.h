/* Whole files and folders. No descriptor outlives a call, or passes to a child process. */
#ifndef PHASM_BASE_FILES_H
#define PHASM_BASE_FILES_H

#include "base/error.h"

#include <sys/types.h>

/* The contents with a NUL added, for the caller to free. Refuses more than `limit` bytes. */
char *file_read(const char *path, size_t limit, size_t *size, struct error *error);

/* FAIL_ERRNO for a folder that takes no new file, with the cure if that is not allowed. */
#define FAIL_WRITE(error, ...)                                                                     \
    (error_set_errno(error, __VA_ARGS__), file_explain_denial(error), false)
void file_explain_denial(struct error *error);

/* Whether memory or descriptors ran out, which says nothing about the file. */
bool file_error_is_shortage(const struct error *error);

/* Writes all the bytes at `offset`. Refuses to pass RLIMIT_FSIZE, which would kill the host. */
bool file_write_at(int descriptor, const char *path, const void *data, size_t size, off_t offset,
                   struct error *error);

/* Writes a hidden file beside `path` and syncs it. Returns its path, for the caller to rename or
 * link, and to free. */
char *file_write_temporary(const char *path, const void *data, size_t size, struct error *error);

/* A reader sees the old contents or the new, never a part. */
bool file_replace(const char *path, const void *data, size_t size, struct error *error);

/* Whether two paths are equal, or lead to one file. False if either is null. */
bool file_is_same(const char *one, const char *other);

/* What follows the last slash, or all of the path. */
const char *file_name(const char *path);

/* Tells a socket from whatever takes its number once the program closes it. 0 if it is no socket.
 */
ino_t socket_identity(int descriptor);

/* Removes what it can of the folder and all that it holds, following no link. */
void folder_remove(const char *path);

/* Makes the folder and any that are missing above it. */
bool folder_make(const char *path, struct error *error);

#endif
