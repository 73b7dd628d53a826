/* Claims a name by a hard link, or under a marker file where the file system has no links. */
#include "store/claim.h"

#include "base/descriptors.h"
#include "base/temporary.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static enum claim failed(const char *path, struct error *error) {
    error_set_errno(error, "cannot create %s", path);
    return CLAIM_FAILED;
}

/* A marker left by a crash costs one name, and blocks nobody. */
static enum claim claim_by_marker(const char *temporary, const char *path, const char *marker,
                                  struct error *error) {
    int descriptor = descriptor_open(marker, O_WRONLY | O_CREAT | O_EXCL);
    if (descriptor < 0) {
        return errno == EEXIST ? CLAIM_TAKEN : failed(path, error);
    }
    close(descriptor);
    struct stat status;
    enum claim claim = CLAIM_TAKEN;
    if (lstat(path, &status) != 0) {
        claim = errno == ENOENT && rename(temporary, path) == 0 ? CLAIM_WON : failed(path, error);
    }
    unlink(marker);
    return claim;
}

static enum claim claim_path(const char *temporary, const char *path, const char *marker,
                             struct error *error) {
    if (link(temporary, path) != 0) {
        if (errno != EEXIST) {
            return claim_by_marker(temporary, path, marker, error);
        }
        /* NFS says EEXIST when it repeats a request that had succeeded. */
        struct stat status;
        if (stat(temporary, &status) != 0 || status.st_nlink < 2) {
            return CLAIM_TAKEN;
        }
    }
    unlink(temporary);
    return CLAIM_WON;
}

enum claim claim_name(const char *temporary, const char *folder, const char *name,
                      struct error *error) {
    char *path = text_format("%s/%s", folder, name);
    char *marker = text_format("%s/" TEMPORARY_PREFIX "name-%s", folder, name);
    enum claim claim = CLAIM_FAILED;
    if ((path && marker) || FAIL_MEMORY(error)) {
        claim = claim_path(temporary, path, marker, error);
    }
    free(path);
    free(marker);
    return claim;
}
