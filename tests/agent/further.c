/* Replaces its own functions one by one, as a console would, while threads call them and a signal
 * keeps interrupting those. Without optimisation each starts with instructions of 1 and 3 bytes. */
#include "agent/replace.h"
#include "base/clock.h"
#include "base/text.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define DEFINE(n)                                                                                  \
    static long add_##n(long x) {                                                                  \
        return x + (n);                                                                            \
    }
DEFINE(0)
DEFINE(1)
DEFINE(2)
DEFINE(3)
DEFINE(4)
DEFINE(5)
DEFINE(6)
DEFINE(7)

static long (*const functions[])(long) = {add_0, add_1, add_2, add_3, add_4, add_5, add_6, add_7};
static atomic_long current;
static atomic_long turns;
static atomic_bool is_lingering;
static atomic_bool is_over;

enum {
    TRAP_FLAG = 0x100
};

static void *keep_calling(void *unused) {
    for (long x = 0; !is_over; x++, turns++) {
        long n = current;
        if (functions[n](x) != x + n) {
            abort();
        }
    }
    return unused;
}

/* Steps until the thread is between the function's first two instructions, and stays a while. */
static void linger(int signal_number, siginfo_t *info, void *context) {
    (void)signal_number, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_EFL] |= TRAP_FLAG;
    if ((uintptr_t)registers[REG_RIP] == (uintptr_t)functions[current] + 1) {
        registers[REG_EFL] &= ~TRAP_FLAG;
        is_lingering = true;
        clock_sleep(0.3);
    }
}

static void ask(const char *function) {
    struct error error;
    char *notes = NULL;
    bool replaced = replace_further(&(struct replace_wish){.function = function}, &notes, &error);
    const char *text = replaced ? notes : error.text;
    printf("%.*s\n", (int)strcspn(text, "\n;"), text);
    free(notes);
}

static void follow_library(const char *path) {
    for (int turn = 0; turn < 3; turn++) {
        void *library = dlopen(path, RTLD_NOW);
        void *symbol = library ? dlsym(library, "outer") : NULL;
        double (*outer)(double) = NULL;
        memcpy(&outer, &symbol, sizeof outer);
        if (!library || !outer) {
            abort();
        }
        if (turn == 0) {
            ask("cube");
        }
        printf("%g\n", outer(1));
        dlclose(library);
    }
}

static void patch_among_threads(void) {
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = linger, .sa_flags = SA_SIGINFO}, NULL);
    pthread_t crew[2];
    for (size_t i = 0; i < COUNT_OF(crew); i++) {
        pthread_create(&crew[i], NULL, keep_calling, NULL);
    }
    for (size_t n = 0; n < COUNT_OF(functions); n++) {
        current = (long)n;
        if (n == 1) {
            pthread_kill(crew[0], SIGTRAP);
        }
        while (n == 1 && !is_lingering) {
            clock_sleep(1e-3);
        }
        char name[16];
        snprintf(name, sizeof name, "add_%zu", n);
        ask(name);
        for (long end = turns + 10; turns < end;) {
            clock_sleep(1e-3);
        }
    }
    is_over = true;
    for (size_t i = 0; i < COUNT_OF(crew); i++) {
        pthread_join(crew[i], NULL);
    }
    ask("add_0");
    ask("add_8");
}

int main(int count, char **words) {
    replace_start();
    if (count > 1) {
        follow_library(words[1]);
    } else {
        patch_among_threads();
    }
    return 0;
}
