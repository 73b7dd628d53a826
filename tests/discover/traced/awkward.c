/* Functions whose memory is hard to attribute by address. test_trace_memory.py has the answers. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "awkward.h"

double shared[4] = {1, 2, 3, 4};
double *workspace;
int first_half, second_half;
_Thread_local double tallies[2];
volatile sig_atomic_t interruptions;
jmp_buf escape;

double looks_back(const double *before, const double *after) {
    return before[0] + after[-1];
}

double one_based(int n, const double *v) {
    double sum = 0;
    for (int i = 1; i <= n; i++) {
        sum += v[i];
    }
    return sum;
}

void aliased(const double *from, double *to) {
    to[0] = from[0] + 1;
    to[1] = from[1] + 1;
}

double points_at_global(const double *p) {
    return *p + shared[3];
}

void fills(int n, double x, double *out) {
    for (int i = 0; i < n; i++) {
        out[i] = x + i;
    }
}

void fills_one(int which, double *out) {
    out[which] = 1;
}

void copies_much(size_t n, const double *from, double *to) {
    memcpy(to, from, n * sizeof *to);
}

double ragged(double *const *rows) {
    return rows[0][0] * rows[1][1] - rows[0][1] * rows[1][0];
}

double through_global_pointer(double x) {
    workspace[0] = x;
    workspace[1] = workspace[0] + x;
    return workspace[2];
}

void shares_a_word(void) {
    second_half = first_half + 1;
}

void counts_in_thread(double x) {
    tallies[1] += x;
}

double copies_pointers(const struct pair *pair) {
    struct pair copy = *pair;
    return second_of(&copy);
}

double pointers_by_value(struct pair pair) {
    return *pair.first - *pair.second;
}

double large_by_value(struct large large) {
    large.values[0] = 0;
    return large.values[3] * *large.scale;
}

long double wide_types(long double x, const double complex *z, long double *out) {
    *out = x * 2;
    return x + creal(*z) + cimag(*z);
}

double open_ended(const struct flexible *flexible) {
    double sum = 0;
    for (int i = 0; i < flexible->count; i++) {
        sum += flexible->values[i];
    }
    return sum;
}

double stencil(const struct node *node) {
    return node->left->value - node->right->value;
}

double tree_sum(const struct node *node) {
    return node ? node->value + tree_sum(node->left) + tree_sum(node->right) : 0;
}

void clears_list(struct node *node) {
    for (; node; node = node->right) {
        node->value = 0;
    }
}

double untyped(const void *parameters) {
    return *(const double *)parameters;
}

double three_apiece(int n, const double *v) {
    double sum = 0;
    for (int i = 0; i < 3 * n; i++) {
        sum += v[i];
    }
    return sum;
}

void frees_argument(double *block) {
    free(block);
}

int names_material(const char *name) {
    return (int)strlen(name);
}

long reads_file(int descriptor, char *buffer) {
    return read(descriptor, buffer, 4);
}

void writes_stream(FILE *stream, double x) {
    fprintf(stream, "%g\n", x);
}

double leaps_out(double x) {
    if (x > 2) {
        longjmp(escape, 1);
    }
    return x;
}

double is_interrupted(const double *x) {
    raise(SIGUSR1);
    return *x;
}

double rarely(double x) {
    if (x > 100) {
        shared[0] = x; /* never */
        shared[1] = x; /* never */
    }
    return 2 * x;
}
