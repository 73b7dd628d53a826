/* Sets up and prints what a process has only one of, and a library must therefore leave alone. */
#include "host.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <link.h>
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DESCRIPTORS = 64,
    PATIENCE_MILLISECONDS = 30000,
};

static pid_t first_process;
static unsigned long first_descriptors;
static const struct lconv *conventions;
static char words[] = "first second";

unsigned long state_of_arithmetic(void) {
    fenv_t state;
    fegetenv(&state);
#if defined(__x86_64__)
    return state.__mxcsr | (unsigned long)state.__control_word << 16 |
           (state.__status_word & 0x3fUL) << 32;
#elif defined(__aarch64__)
    return state.__fpsr | (unsigned long)state.__fpcr << 32;
#else
    return (unsigned long)(fetestexcept(FE_ALL_EXCEPT) << 16 | fegetround());
#endif
}

/* As a program does that was linked with -ffast-math. */
static void flush_denormals(void) {
    fenv_t state;
    fegetenv(&state);
#if defined(__x86_64__)
    state.__mxcsr |= 0x8040;
#elif defined(__aarch64__)
    state.__fpcr |= 1 << 24;
#endif
    fesetenv(&state);
}

static unsigned long open_descriptors(void) {
    unsigned long set = 0;
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++) {
        set |= (unsigned long)(fcntl(descriptor, F_GETFD) >= 0) << descriptor;
    }
    return set;
}

void state_set_up(const char *conditions) {
    feclearexcept(FE_ALL_EXCEPT);
    if (strstr(conditions, "traps")) {
        feenableexcept(FE_ALL_EXCEPT & ~FE_INEXACT);
    }
    if (strstr(conditions, "rounding")) {
        fesetround(FE_UPWARD);
    }
    if (strstr(conditions, "flushing")) {
        flush_denormals();
    }
    REQUIRE(!strstr(conditions, "comma") || setlocale(LC_ALL, "de_DE.UTF-8"));
    conventions = localeconv();
    srand(5);
    srand48(5);
    REQUIRE(strtok(words, " ") == words);
    first_process = getpid();
    first_descriptors = open_descriptors();
}

static void print_signals(void) {
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        if (action.sa_handler != SIG_DFL || sigismember(&mask, number)) {
            printf("signal %d: ignored %d, blocked %d\n", number, action.sa_handler == SIG_IGN,
                   sigismember(&mask, number));
        }
    }
}

/* Another thread may be in the middle of writing rows, or adapt mode may be training. */
static void print_descriptors(void) {
    unsigned long set = open_descriptors();
    for (int i = 0; i < PATIENCE_MILLISECONDS && set != first_descriptors; i++) {
        usleep(1000);
        set = open_descriptors();
    }
    printf("descriptors %lx\n", set);
}

static int is_libtorch(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size;
    (void)unused;
    return strstr(library->dlpi_name, "libtorch") != NULL;
}

/* A library that the host opens later would get any such name instead of its own. */
static void print_global_names(void) {
    static const char *const names[] = {"sgemm_", "omp_get_max_threads", "cJSON_Parse"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        printf("%s is global: %d\n", names[i], dlsym(RTLD_DEFAULT, names[i]) != NULL);
    }
}

void state_print(void) {
    if (getpid() != first_process) {
        return;
    }
    feclearexcept(FE_ALL_EXCEPT);
    printf("arithmetic %lx\n", state_of_arithmetic());
    printf("locale %s, %d, %s, %.1f\n", setlocale(LC_ALL, NULL),
           uselocale((locale_t)0) == LC_GLOBAL_LOCALE, conventions->decimal_point, 0.5);
    printf("streams %d %ld %s\n", rand(), lrand48(), strtok(NULL, " "));
    print_signals();
    print_descriptors();
    print_global_names();
    for (char **variable = environ; *variable; variable++) {
        printf("variable %.*s\n", (int)strcspn(*variable, "="), *variable);
    }
    cpu_set_t processors;
    int cancellation = 0;
    sched_getaffinity(0, sizeof processors, &processors);
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &cancellation);
    printf("processors %d, niceness %d, umask %o, cancellation %d, children %d\n",
           CPU_COUNT(&processors), getpriority(PRIO_PROCESS, 0), umask(022), cancellation,
           waitpid(-1, NULL, WNOHANG) >= 0);
    printf("libtorch %d\n", dl_iterate_phdr(is_libtorch, NULL));
}
