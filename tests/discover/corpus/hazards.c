/* Impurities, and what no reading of the source can settle. */
#include "corpus.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* in: x; out: return; impure: io */
double prints(double x) {
    printf("%g\n", x);
    return x + 1;
}

/* in: x; out: return; impure: io; chain: prints_in_callee report */
double prints_in_callee(double x) {
    if (x < 0) {
        report(x);
    }
    return x * x;
}

/* in: x; out: return; impure: random */
double draws_random(double x) {
    return x + rand() % 100;
}

/* in: x; out: return; impure: time */
double reads_clock(double x) {
    return time(NULL) > 0 ? x : -x;
}

/* in: x; out: return; impure: environment */
double reads_environment(double x) {
    return getenv("CORPUS_NEGATE") ? -x : x;
}

double *kept;

/* in: x; out: return; impure: allocation; maybe: kept *kept */
double keeps_allocation(double x) {
    kept = malloc(sizeof *kept);
    *kept = x;
    return x + 1;
}

/* in: x; out: return */
double frees_allocation(double x) {
    double *work = malloc(2 * sizeof *work);
    work[0] = x;
    work[1] = x * x;
    double sum = work[0] + work[1];
    free(work);
    return sum;
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* in: x; out: return; impure: lock */
double takes_lock(double x) {
    pthread_mutex_lock(&mutex);
    x *= 2;
    pthread_mutex_unlock(&mutex);
    return x;
}

/* in: x; out: return; impure: exit */
double may_exit(double x) {
    if (x > 1e6) {
        exit(3);
    }
    return x / 2;
}

/* in: x; out: return; unknown: function_pointer; maybe: function */
double calls_pointer(double (*function)(double), double x) {
    return function(x) + 1;
}

/* in: x; out: return; unknown: missing_body */
double calls_missing(double x) {
    return missing(x) + 1;
}

/* in: x; out: return; unknown: assembly */
double has_assembly(double x) {
    __asm__ volatile("" : : : "memory");
    return x + 1;
}

/* in: address; out: return; unknown: cast */
double casts_integer(unsigned long address) {
    return *(const double *)address;
}

/* in: v[]; out: return; unknown: extent */
double until_sentinel(const double *v) {
    double sum = 0;
    while (*v != 0) {
        sum += *v++;
    }
    return sum;
}
