/* The calls by which phasm opens and changes files. The C library's own, as under fwrite, cannot be
 * reached from here. */
#include "faults/interposer.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SECTOR_BYTES = 512, /* a write within one is never torn */
    SHORT_WRITE_BYTES = 7,
};

static bool concerns_descriptor(int descriptor) {
    char name[32];
    char path[PATH_MAX] = "";
    snprintf(name, sizeof name, "/proc/self/fd/%d", descriptor);
    int saved_errno = errno;
    bool concerns = readlink(name, path, sizeof path - 1) > 0 && fault_concerns(path) &&
                    (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
    errno = saved_errno;
    return concerns;
}

static bool refuses(enum fault_kind kind, int cause) {
    bool struck = fault_strikes(kind);
    errno = struck ? cause : errno;
    return struck;
}

static void may_die(bool concerned) {
    if (concerned && fault_strikes(KILL)) {
        raise(SIGKILL);
    }
}

static bool lacks_space(bool concerned) {
    may_die(concerned);
    return concerned && refuses(DISK, ENOSPC);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    bool concerned = fault_concerns(path);
    if (lacks_space(concerned && flags & O_CREAT && access(path, F_OK) != 0) ||
        (concerned && refuses(DESCRIPTOR, EMFILE))) {
        return -1;
    }
    int descriptor = openat(AT_FDCWD, path, flags, mode);
    if (concerned && descriptor >= 0 && fault_strikes(CHATTER)) {
        for (int standard = 0; standard <= STDERR_FILENO; standard++) {
            dprintf(standard, "%1000s", "the program's own output");
        }
    }
    return descriptor;
}

DIR *opendir(const char *path) {
    DIR *(*real)(const char *) = __extension__(DIR * (*)(const char *)) dlsym(RTLD_NEXT, "opendir");
    return fault_concerns(path) && refuses(DESCRIPTOR, EMFILE) ? NULL : real(path);
}

ssize_t pwrite(int descriptor, const void *data, size_t size, off_t offset) {
    static _Thread_local bool has_filled_disk __attribute__((tls_model("initial-exec")));
    if (!concerns_descriptor(descriptor)) {
        return syscall(SYS_pwrite64, descriptor, data, size, offset);
    }
    size_t part = (size_t)offset % SECTOR_BYTES + size > SECTOR_BYTES ? size / 2 | 1 : 0;
    if (fault_strikes(KILL)) {
        syscall(SYS_pwrite64, descriptor, data, part, offset);
        raise(SIGKILL);
    }
    if (has_filled_disk || fault_strikes(DISK)) {
        has_filled_disk = !has_filled_disk && part > 0 && part < size;
        errno = ENOSPC;
        return has_filled_disk ? syscall(SYS_pwrite64, descriptor, data, part, offset) : -1;
    }
    size = fault_strikes(SHORT) && size > SHORT_WRITE_BYTES ? SHORT_WRITE_BYTES : size;
    return syscall(SYS_pwrite64, descriptor, data, size, offset);
}

/* Nothing here outlasts the machine, so no time is spent on waiting for the disk. */
int fsync(int descriptor) {
    return lacks_space(concerns_descriptor(descriptor)) ? -1 : 0;
}

/* A network file system reports a full quota here. */
int close(int descriptor) {
    bool concerned = concerns_descriptor(descriptor);
    int result = (int)syscall(SYS_close, descriptor);
    return lacks_space(concerned) ? -1 : result;
}

int mkdir(const char *path, mode_t mode) {
    return lacks_space(fault_concerns(path)) ? -1 : mkdirat(AT_FDCWD, path, mode);
}

int link(const char *from, const char *to) {
    return lacks_space(fault_concerns(to)) ? -1 : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int rename(const char *from, const char *to) {
    return lacks_space(fault_concerns(to)) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char *path) {
    may_die(fault_concerns(path));
    return unlinkat(AT_FDCWD, path, 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
