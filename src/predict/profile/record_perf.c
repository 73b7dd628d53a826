/* Samples with perf. It is attached to the command itself, whose children inherit its counters. So
 * the program is the command's own child, with its own environment, signals and exit status, it
 * outlives a perf that fails, and a refusal is known before it starts. */
#include "predict/profile/names.h"
#include "predict/profile/read.h"
#include "predict/profile/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define FREQUENCY "--freq=199"               /* a prime, to be out of step with the program */
#define UNWINDING "--call-graph=dwarf,16384" /* bytes of stack in each sample */

enum {
    NOT_FOUND = 127, /* as a shell has it */
    START_MILLISECONDS = 30000
};

/* perf inherits `passed`. The terminal's signals are for the program alone. */
static pid_t spawn(const char *const *words, int output, int messages, int passed) {
    pid_t child = fork();
    if (child == 0) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        unsetenv("DEBUGINFOD_URLS"); /* it is not to ask the network for symbols */
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(messages, STDERR_FILENO);
        fcntl(passed, F_SETFD, 0);
        execvp(words[0], (char *const *)words);
        _exit(NOT_FOUND);
    }
    return child;
}

static int wait_for(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

/* With the first line of perf's messages that says something. */
static bool fail_as_perf(const struct samples_file *file, const char *what, struct error *error) {
    char messages[1024] = "";
    (void)!pread(file->messages, messages, sizeof messages - 1, 0);
    char *rest = messages;
    const char *line = "";
    while (rest && (!*line || strcmp(line, "Error:") == 0 || text_starts_with(line, "Events "))) {
        line = strsep(&rest, "\n");
    }
    return FAIL(error, PHASM_ERROR_BACKEND, "%s (%.200s)", what,
                *line ? line : "it gives no cause");
}

static bool is_acknowledged(int control) {
    char answer[8] = "";
    return send(control, "enable\n", strlen("enable\n"), MSG_NOSIGNAL) > 0 &&
           poll(&(struct pollfd){control, POLLIN, 0}, 1, START_MILLISECONDS) > 0 &&
           read(control, answer, sizeof answer - 1) > 0 && text_starts_with(answer, "ack");
}

static pid_t spawn_recorder(const char *path, int control, int messages) {
    char process[32];
    char descriptors[64];
    snprintf(process, sizeof process, "%d", (int)getpid());
    snprintf(descriptors, sizeof descriptors, "fd:%d,%d", control, control);
    const char *const words[] = {"perf",
                                 "record",
                                 "--event=cpu-clock",
                                 FREQUENCY,
                                 UNWINDING,
                                 "--no-buildid",
                                 "--no-buildid-cache",
                                 "--no-bpf-event",
                                 "--delay=-1",
                                 "--control",
                                 descriptors,
                                 "--pid",
                                 process,
                                 "--output",
                                 path,
                                 NULL};
    return spawn(words, messages, messages, control);
}

static bool attach(const char *path, struct samples_file *file, struct error *error) {
    int ends[2];
    if ((file->messages = memfd_create("messages", MFD_CLOEXEC)) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return FAIL_ERRNO(error, "perf cannot be started");
    }
    pid_t perf = spawn_recorder(path, ends[1], file->messages);
    close(ends[1]);
    file->control = ends[0];
    if (perf < 0) {
        return FAIL_ERRNO(error, "perf cannot be started");
    }
    if (is_acknowledged(file->control) &&
        (file->descriptor = open(path, O_RDONLY | O_CLOEXEC)) >= 0) {
        file->writer = perf;
        return true;
    }
    kill(perf, SIGKILL);
    int status = wait_for(perf);
    return WIFEXITED(status) && WEXITSTATUS(status) == NOT_FOUND
               ? FAIL(error, PHASM_ERROR_BACKEND, "perf, of the package linux-perf, is not on PATH")
               : fail_as_perf(file, "perf is refused or does not work", error);
}

bool perf_start(const struct program *program, struct samples_file *file, struct error *error) {
    char *path = text_format("%s/perf.data", program->folder);
    bool is_attached = (path || FAIL_MEMORY(error)) && attach(path, file, error);
    free(path);
    return is_attached;
}

bool perf_stop(struct samples_file *file, struct error *error) {
    int status = 0;
    bool was_running = waitpid(file->writer, &status, WNOHANG) == 0;
    if (was_running) {
        kill(file->writer, SIGINT);
        status = wait_for(file->writer);
    }
    return (was_running && (status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT))) ||
           fail_as_perf(file, "perf ended early; make room in TMPDIR, or give --sampler own",
                        error);
}

bool perf_read(const struct samples_file *file, struct profile *profile, double *seconds,
               struct error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || ftruncate(file->messages, 0) != 0 ||
        lseek(file->messages, 0, SEEK_SET) != 0) {
        return FAIL_ERRNO(error, "cannot run perf script");
    }
    const char *const words[] = {
        "perf",
        "script",
        "--no-inline",
        "--max-stack=1024",
        "--fields=time,period,event,ip,sym,dso",
        arena_format(&profile->arena, "--input=/proc/self/fd/%d", file->descriptor),
        NULL};
    pid_t perf = spawn(words, ends[1], file->messages, file->descriptor);
    close(ends[1]);
    bool is_read = (perf > 0 || FAIL_ERRNO(error, "cannot run perf script")) &&
                   (profile_read_descriptor(profile, ends[0], error) ||
                    FAIL_WITHIN(error, "give --sampler own, since perf's output is odd: "));
    close(ends[0]);
    int status = perf > 0 ? wait_for(perf) : 0;
    *seconds = 1e-9 * profile->weight; /* the periods of cpu-clock */
    return is_read &&
           (status == 0 || fail_as_perf(file, "perf script failed; give --sampler own", error));
}
