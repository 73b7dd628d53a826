/* Signals, shared mappings, descriptors and exit handlers of a forked copy. */
#include "explore/confine.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_COPIED_BYTES = 1 << 20, /* of an open file, for each worker */
    MOST_DESCRIPTORS_TRIED = 1024,
};

/* How C++ registers the destructor of a thread_local. `exit` runs those before any handler. */
int at_thread_end(void (*function)(void *), void *argument,
                  void *library) __asm__("__cxa_thread_atexit_impl");

/* A handler might write a checkpoint, or end the whole job. Batch systems and profilers send some
 * signals as notices, which must not end the exploring. */
static void drop_handlers(void) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
            (action.sa_handler != SIG_IGN || number == SIGCHLD)) {
            bool is_notice = number == SIGUSR1 || number == SIGUSR2 || number == SIGPROF;
            action = (struct sigaction){.sa_handler = is_notice ? SIG_IGN : SIG_DFL};
            sigaction(number, &action, NULL);
        }
    }
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL); /* and its flags */
}

static void protect_shared_memory(void) {
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t capacity = 0;
    while (maps && getline(&line, &capacity, maps) > 0) {
        char *rest = NULL;
        uintptr_t start = strtoul(line, &rest, 16);
        uintptr_t end = strtoul(rest + 1, &rest, 16);
        if (strlen(rest) > 4 && rest[2] == 'w' && rest[4] == 's') {
            mprotect((void *)start, end - start, PROT_READ | (rest[3] == 'x' ? PROT_EXEC : 0));
        }
    }
    free(line);
    if (maps) {
        fclose(maps);
    }
}

/* A sample may allocate without end, and the kernel would otherwise choose by size alone. */
static void yield_to_program(void) {
    static const char first_to_go[] = "1000";
    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (score >= 0) {
        (void)!write(score, first_to_go, sizeof first_to_go - 1);
        close(score);
    }
}

void confine_director(void) {
    drop_handlers();
    protect_shared_memory();
    yield_to_program();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

/* Fortran opens every file for both reading and writing, whether it is a table or a log. A small
 * one is copied, and a large one can only be read. Negative on failure. */
static int reopen(int descriptor, int flags, off_t size) {
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    int own = open(path, O_RDONLY);
    if (own >= 0 && (flags & O_ACCMODE) == O_RDWR && size <= MOST_COPIED_BYTES) {
        int copy = memfd_create("phasm", 0);
        bool copied = copy >= 0 && sendfile(copy, own, NULL, (size_t)size) == size;
        close(copied ? own : copy);
        own = copied ? copy : own;
    }
    if (own >= 0) {
        lseek(own, lseek(descriptor, 0, SEEK_CUR), SEEK_SET);
    }
    return own;
}

static void replace_descriptor(int descriptor, int nothing, int kept) {
    struct stat status;
    int flags = fcntl(descriptor, F_GETFL);
    bool is_standard = descriptor <= STDERR_FILENO;
    if (descriptor == nothing || descriptor == kept || flags < 0 ||
        fstat(descriptor, &status) != 0 || S_ISDIR(status.st_mode) ||
        (S_ISCHR(status.st_mode) && (flags & O_ACCMODE) == O_RDONLY && !is_standard)) {
        return;
    }
    int own = S_ISREG(status.st_mode) && (flags & O_ACCMODE) != O_WRONLY && !is_standard
                  ? reopen(descriptor, flags, status.st_size)
                  : -1;
    if (dup2(own >= 0 ? own : nothing, descriptor) < 0) {
        close(descriptor);
    }
    if (own >= 0) {
        close(own);
    }
}

static void replace_descriptors(int kept) {
    int nothing = open("/dev/null", O_RDWR);
    DIR *listed = opendir("/proc/self/fd");
    for (int descriptor = 0; !listed && descriptor < MOST_DESCRIPTORS_TRIED; descriptor++) {
        replace_descriptor(descriptor, nothing, kept);
    }
    for (const struct dirent *entry; listed && (entry = readdir(listed));) {
        if (entry->d_name[0] != '.') {
            replace_descriptor((int)strtol(entry->d_name, NULL, 10), nothing, kept);
        }
    }
    if (listed) {
        closedir(listed);
    }
}

static void leave(void) {
    _exit(EXIT_FAILURE);
}

static void leave_thread(void *unused) {
    (void)unused;
    leave();
}

/* Neither the death signal nor Ctrl-C reaches a process that the original starts. So the kernel is
 * to kill the whole group when the other end of the pipe closes. Each worker needs its own pipe,
 * since older kernels also signal when another reader goes. */
static void end_group_with(int lifeline) {
    if (fcntl(lifeline, F_SETOWN, -getpid()) == 0 && fcntl(lifeline, F_SETSIG, SIGKILL) == 0) {
        fcntl(lifeline, F_SETFL, O_ASYNC);
    }
}

void confine_worker(pid_t parent, int lifeline) {
    static char in_this_library;
    setpgid(0, 0); /* so that it is ended along with whatever it starts */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
        leave();
    }
    replace_descriptors(lifeline);
    end_group_with(lifeline);
    prctl(PR_SET_DUMPABLE, 0); /* a core that is piped to a program ignores the limit */
    /* The last to be registered is the first to run. */
    atexit(leave);
    at_quick_exit(leave);
    at_thread_end(leave_thread, NULL, &in_this_library);
}

/* Has the kernel add zero to a word of each page. */
bool memory_is_writable(void *place, size_t size) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    uint32_t unwatched = 0;
    for (uintptr_t word = (uintptr_t)place & ~(uintptr_t)3; word < (uintptr_t)place + size;
         word = (word / page + 1) * page) {
        if (syscall(SYS_futex, &unwatched, FUTEX_WAKE_OP_PRIVATE, 0, 0L, word,
                    FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0)) < 0 &&
            errno == EFAULT) {
            return false;
        }
    }
    return true;
}
