/* Finds, starts and waits for the user's program. */
#include "agent/supervisor/program.h"

#include "base/descriptors.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/installation.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define AGENT_FILE "libphasm_agent.so"
#define SPECIAL_TO_LOADER " :$"

enum {
    LONGEST_TMPDIR = 60, /* the path of a socket in the folder must fit 108 bytes */
    SIGNALLED_STATUS = 128
};

static bool is_runnable(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
        return false;
    }
    return eaccess(path, X_OK) == 0;
}

static bool find(struct program *program, struct error *error) {
    const char *name = program->words[0];
    if (strchr(name, '/')) {
        return (is_runnable(name) || FAIL_ERRNO(error, "cannot run %s", name)) &&
               ((program->path = strdup(name)) || FAIL_MEMORY(error));
    }
    const char *folders = environment_value("PATH");
    for (const char *folder = folders ? folders : _PATH_DEFPATH; folder;) {
        int length = (int)strcspn(folder, ":");
        char *path = text_format("%.*s/%s", length ? length : 1, length ? folder : ".", name);
        if (!path || is_runnable(path)) {
            return (program->path = path) || FAIL_MEMORY(error);
        }
        free(path);
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return FAIL(error, PHASM_ERROR_FILE, "there is no program \"%.200s\" on PATH; %s", name,
                is_runnable(name) ? "put ./ before its name" : "give its path");
}

static bool make_folder(struct program *program, struct error *error) {
    const char *wanted = environment_value("TMPDIR");
    bool suits = wanted && wanted[0] == '/' && strlen(wanted) <= LONGEST_TMPDIR &&
                 !strpbrk(wanted, SPECIAL_TO_LOADER) && eaccess(wanted, W_OK | X_OK) == 0;
    const char *parent = suits ? wanted : "/tmp";
    char *folder = text_format("%s/phasm-XXXXXX", parent);
    if (!folder) {
        return FAIL_MEMORY(error);
    }
    if (!mkdtemp(folder)) {
        error_set_errno(error, "needs a TMPDIR to write in, but cannot make a folder in %s",
                        parent);
        free(folder);
        return false;
    }
    program->folder = folder;
    return true;
}

bool program_open(struct program *program, char **words, struct error *error) {
    *program = (struct program){.words = words};
    return find(program, error) && make_folder(program, error);
}

bool program_set(struct program *program, const char *name, const char *value,
                 struct error *error) {
    char **more = realloc(program->variables, (program->variable_count + 1) * sizeof *more);
    if (!more) {
        return FAIL_MEMORY(error);
    }
    program->variables = more;
    return (more[program->variable_count++] = text_format("%s=%s", name, value)) ||
           FAIL_MEMORY(error);
}

static bool append_to_list(struct program *program, const char *name, const char *item,
                           struct error *error) {
    const char *before = environment_value(name);
    char *list = before ? text_format("%s:%s", before, item) : strdup(item);
    bool set = (list || FAIL_MEMORY(error)) && program_set(program, name, list, error);
    free(list);
    return set;
}

/* LD_PRELOAD has no quoting. The link is to the folder, since the agent finds libphasm above it. */
static char *plain_path(const struct program *program, const char *folder, const char *file,
                        struct error *error) {
    bool is_plain = !strpbrk(folder, SPECIAL_TO_LOADER);
    char *plain = is_plain ? strdup(folder) : text_format("%s/plugins", program->folder);
    char *path = plain ? text_format("%s/%s", plain, file) : NULL;
    bool made =
        (path || FAIL_MEMORY(error)) &&
        (is_plain || symlink(folder, plain) == 0 ||
         FAIL_ERRNO(error, "cannot make the link %s", plain)) &&
        (access(path, R_OK) == 0 ||
         FAIL(error, PHASM_ERROR_FILE, "%s/%s is missing; install phasm again", folder, file));
    free(plain);
    if (!made) {
        free(path);
    }
    return made ? path : NULL;
}

bool program_preload(struct program *program, const char *file, struct error *error) {
    char *roundabout = installation_path(INSTALLED_PLUGINS, ".");
    char *folder = roundabout ? realpath(roundabout, NULL) : NULL;
    char *agent = folder || FAIL_ERRNO(error, "install phasm again: cannot find its plugins")
                      ? plain_path(program, folder, file, error)
                      : NULL;
    /* AddressSanitizer stops a program whose first library is another. Ours do no harm there: the
     * agent stands in for no function of libc, and the sampler passes its two on. */
    bool set = agent && append_to_list(program, "LD_PRELOAD", agent, error) &&
               append_to_list(program, "ASAN_OPTIONS", "verify_asan_link_order=0", error);
    free(agent);
    free(folder);
    free(roundabout);
    return set;
}

bool program_preload_agent(struct program *program, struct error *error) {
    return program_preload(program, AGENT_FILE, error);
}

/* Returns only on failure. */
static void become(const struct program *program, pid_t command) {
    /* SIGKILL is the one signal that cannot be passed on. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != command) {
        return;
    }
    for (size_t i = 0; i < program->variable_count; i++) {
        if (putenv(program->variables[i]) != 0) {
            return;
        }
    }
    if (program->diverts_output) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    signals_restore(&program->relay);
    execvp(program->path, program->words); /* unlike execv, it takes a script with no #! line */
}

bool program_start(struct program *program, struct error *error) {
    int failures[2];
    fflush(NULL);
    if (!signals_open(&program->relay, folder_remove, program->folder, error) ||
        !(pipe2(failures, O_CLOEXEC) == 0 || FAIL_ERRNO(error, "cannot run %s", program->path))) {
        return false;
    }
    pid_t command = getpid();
    program->process = fork();
    if (program->process == 0) {
        become(program, command);
        (void)!write(failures[1], &errno, sizeof errno);
        _exit(EXIT_FAILURE);
    }
    int failure = program->process < 0 ? errno : 0;
    close(failures[1]);
    if (read(failures[0], &failure, sizeof failure) > 0) {
        waitpid(program->process, NULL, 0);
    }
    close(failures[0]);
    errno = failure;
    return failure == 0 || FAIL_ERRNO(error, "cannot run %s%s", program->path,
                                      failure == ENOENT ? ", for want of its interpreter" : "");
}

void program_give_streams(void) {
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    descriptors_reserve_standard();
}

bool program_poll(struct program *program, struct pollfd *watched, size_t count, int milliseconds) {
    struct pollfd own = {.fd = program->relay.descriptor, .events = POLLIN};
    struct pollfd *all = calloc(count + 1, sizeof *all);
    for (size_t i = 0; all && i <= count; i++) {
        all[i] = i < count ? (struct pollfd){watched[i].fd, watched[i].events, 0} : own;
    }
    poll(all ? all : &own, all ? count + 1 : 1, milliseconds);
    for (size_t i = 0; i < count; i++) {
        watched[i].revents = (short)(all ? all[i].revents : 0);
    }
    free(all);
    return signals_relay(&program->relay, program->process, &program->wait_status);
}

void program_close(struct program *program) {
    if (program->folder) {
        folder_remove(program->folder);
    }
    signals_close(&program->relay);
    for (size_t i = 0; i < program->variable_count; i++) {
        free(program->variables[i]);
    }
    free(program->variables);
    free(program->folder);
    free(program->path);
    *program = (struct program){.wait_status = program->wait_status};
}

int program_pass_on(int wait_status) {
    if (!WIFSIGNALED(wait_status)) {
        return WEXITSTATUS(wait_status);
    }
    int signal_number = WTERMSIG(wait_status);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* a core of the command would take the place of the program's */
    sigaction(signal_number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    raise(signal_number);
    return SIGNALLED_STATUS + signal_number;
}
