/* Functions that an optimiser does not leave whole. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#ifndef KEEP
#define KEEP noinline
#endif
#define APART __attribute__((KEEP))

struct pair {
    double first;
    double second;
};

APART static double constant_argument(double x, int terms) {
    for (int i = 0; i < terms; i++) {
        x = cos(x);
    }
    return x;
}

APART static double unused_argument(double unused, double x) {
    (void)unused;
    return sin(x) + x;
}

APART static double split_argument(const struct pair *pair) {
    return tan(pair->second) + 1;
}

APART double also_cloned(double x, int terms) {
    for (int i = 0; i < terms; i++) {
        x = sin(x);
    }
    return x;
}

double also_inlined(double x) {
    return 3 * x * x + 1;
}

static double only_inlined(double x) {
    return 5 * x * x + 2;
}

APART static double twin(double x) {
    return exp(x) * x + 7;
}

APART static double other_twin(double x) {
    return exp(x) * x + 7;
}

APART double variadic(int count, ...) {
    va_list list;
    va_start(list, count);
    double first = va_arg(list, double);
    va_end(list);
    return first * count;
}

static double halve(double x) {
    return x / 2;
}

__attribute__((used)) static double (*choose(void))(double) {
    return halve;
}

double chosen(double x) __attribute__((ifunc("choose")));

APART __attribute__((ms_abi)) double foreign(long n, double x) {
    return sin(x) * (double)n;
}

APART const double *pointing(const double *x, long n) {
    return x + n * n;
}

APART double aliased(double x) {
    return sinh(x) + 3;
}

double alias(double x) __attribute__((weak, alias("aliased")));

int main(int count, char **words) {
    (void)words;
    double x = count;
    struct pair pair = {x, x + 1};
    puts("started");
    for (int i = 0; i < 100; i++) {
        x += also_cloned(x, 2) / 1e9;
    }
    printf("%g\n", constant_argument(x, 5) + constant_argument(x + 1, 5) +
                       unused_argument(x + 2, x) + split_argument(&pair) + also_cloned(x, count) +
                       also_inlined(x) + only_inlined(x) + twin(x) + other_twin(x + 1) +
                       variadic(count, x) + chosen(x) + foreign(count, x) + *pointing(&x, 0) +
                       alias(x));
    return 0;
}
