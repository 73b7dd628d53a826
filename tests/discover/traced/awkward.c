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
    return x + (long double)creal(*z) + (long double)cimag(*z);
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

void sets_last(int n, double *out) {
    out[n - 1] = 1;
}

double same_length(int n, const double *v) {
    return one_based(n, v - 1);
}

double either_length(int m, int n, const double *v) {
    return one_based(n, v - 1) + m;
}

double same_increment(int n, const double *v, int increment) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        sum += v[i * increment];
    }
    return sum;
}

double up_to_end(const double *start, const double *end) {
    return one_based((int)(end - start), start - 1);
}

long only_measures(const struct pair *range) {
    return range->second - range->first;
}

double triangle(int n, double *const *rows) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        sum += one_based(i + 1, rows[i] - 1);
    }
    return sum;
}

double tests_null(double x, const double *flag) {
    return flag ? x : -x;
}

int counts_links(const struct node *node) {
    return node ? 1 + counts_links(node->right) : 0;
}

double loses_pointers(const struct pair *pair) {
    typedef long both __attribute__((vector_size(16), aligned(8), may_alias));
    volatile both moved = *(const volatile both *)pair;
    return ((const double *)moved[0])[2] + *pair->first;
}

static const double *const volatile view = shared;

double through_constant_pointer(void) {
    return view[1];
}

double casts_down(const struct node *base) {
    return base->value +
           ((const struct labelled *)base)->weight * ((const struct labelled *)base)->label;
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
    x = 2 * x + shared[3];
    /* clang-format off */
    if (x < -100) { shared[2] = x; } /* never */
    /* clang-format on */
    return x;
}
