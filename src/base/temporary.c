/* A name is the prefix, the machine, the process and a serial number. */
#include "base/temporary.h"

#include "base/descriptors.h"
#include "base/machine.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Far more than any write takes, and than the clocks of a cluster differ. */
    STALE_SECONDS = 24 * 60 * 60,
    FOLDERS_REMEMBERED = 16,
};

static bool writer_has_gone(const char *name) {
    char *end = NULL;
    uint64_t machine = strtoull(name + strlen(TEMPORARY_PREFIX), &end, 16);
    long process = *end == '-' ? strtol(end + 1, NULL, 10) : 0;
    return process > 0 && process <= INT32_MAX && machine == machine_identity() &&
           kill((pid_t)process, 0) != 0 && errno == ESRCH;
}

static bool is_stale(int folder, const char *name) {
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status.st_mtime < time(NULL) - STALE_SECONDS;
}

void temporaries_sweep(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (text_starts_with(name, TEMPORARY_PREFIX) &&
            (writer_has_gone(name) || is_stale(dirfd(listing), name))) {
            unlinkat(dirfd(listing), name, 0);
        }
    }
    closedir(listing);
}

/* Listing a folder that thousands of writers share is too slow to do for each file. */
static void sweep_once(const char *folder) {
    static _Atomic uint64_t swept[FOLDERS_REMEMBERED];
    uint64_t hash = text_hash(0, folder);
    if (atomic_exchange(&swept[hash % FOLDERS_REMEMBERED], hash) != hash) {
        temporaries_sweep(folder);
    }
}

/* A name may be taken by what an earlier process of this number left. */
int temporary_create(const char *path, char **temporary) {
    static atomic_uint serial;
    const char *slash = strrchr(path, '/');
    char *folder = slash ? strndup(path, (size_t)(slash + 1 - path)) : strdup("./");
    if (!folder) {
        return -1;
    }
    sweep_once(folder);
    int descriptor = -1;
    do {
        free(*temporary);
        *temporary = text_format("%s" TEMPORARY_PREFIX "%016" PRIx64 "-%ld-%u", folder,
                                 machine_identity(), (long)getpid(), atomic_fetch_add(&serial, 1));
        errno = ENOMEM;
        descriptor = *temporary ? descriptor_open(*temporary, O_WRONLY | O_CREAT | O_EXCL) : -1;
    } while (descriptor < 0 && errno == EEXIST);
    int cause = errno;
    free(folder);
    errno = cause;
    return descriptor;
}
