/* Ways for a program to call a function, and to end. The first argument names one. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static double hidden;
static jmp_buf way_out;

APART static double square(double x) {
    return x * x + hidden;
}

APART double sum_to(double n) {
    volatile double rest = n > 0 ? sum_to(n - 1) : 0;
    return n + rest;
}

APART double leave_if_odd(int n) {
    if (n % 2) {
        longjmp(way_out, 1);
    }
    return n / 2.0;
}

APART double divide(double x) {
    errno = x == 0 ? EDOM : errno;
    return 1 / x;
}

static void *add_squares(void *total) {
    for (int i = 0; i < 5000; i++) {
        *(double *)total += square(i);
    }
    return NULL;
}

static void threads(void) {
    pthread_t crew[4];
    double totals[4] = {0};
    for (int i = 0; i < 4; i++) {
        pthread_create(&crew[i], NULL, add_squares, &totals[i]);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(crew[i], NULL);
        printf("%a\n", totals[i]);
    }
}

static void recursion(void) {
    printf("%g\n", sum_to(3));
    printf("%g\n", sum_to(100000));
}

static void forks(void) {
    double before = square(1);
    pid_t child = fork();
    waitpid(child, NULL, 0);
    printf("%g\n", before + square(child ? 3 : 2));
}

static void jumps(void) {
    for (volatile int n = 0; n < 100; n++) {
        if (!setjmp(way_out)) {
            printf("%g\n", leave_if_odd(n));
        }
    }
}

static void state(void) {
    fesetround(FE_UPWARD);
    for (int x = 3; x >= 0; x--) {
        feclearexcept(FE_ALL_EXCEPT);
        errno = ENOTTY;
        double y = divide(x);
        printf("%a %d %d %d\n", y, errno, fetestexcept(FE_ALL_EXCEPT), fegetround());
    }
}

static void descriptors(void) {
    square(1);
    DIR *listing = opendir("/proc/self/fd");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        puts(entry->d_name);
    }
}

static void crash(void) {
    square(square(square(1)));
    raise(SIGKILL);
}

static void echo(void) {
    char line[100];
    while (fgets(line, sizeof line, stdin)) {
        printf("%g\n", square(strtod(line, NULL)));
        fflush(stdout);
    }
    fputs("no more\n", stderr);
    exit(7);
}

static void drifts(void) {
    for (int i = 0; i < 3; i++) {
        hidden = i;
        square(2);
    }
}

static void nothing(void) {
    puts("begun");
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"threads", threads}, {"recursion", recursion},     {"forks", forks},
                  {"jumps", jumps},     {"descriptors", descriptors}, {"crash", crash},
                  {"echo", echo},       {"drifts", drifts},           {"nothing", nothing},
                  {"state", state}};
    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(words[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
