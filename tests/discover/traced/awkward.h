#ifndef AWKWARD_H
#define AWKWARD_H

#include <complex.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

struct pair {
    const double *first;
    const double *second;
};

struct large {
    double values[4];
    const double *scale;
};

struct flexible {
    int count;
    double values[];
};

struct node {
    double value;
    struct node *left;
    struct node *right;
};

struct labelled {
    struct node base;
    double weight;
    int label;
};

extern double shared[4], *workspace;
extern volatile sig_atomic_t interruptions;
extern jmp_buf escape;

double looks_back(const double *before, const double *after);
double one_based(int n, const double *v);
void aliased(const double *from, double *to);
double points_at_global(const double *p);
void fills(int n, double x, double *out);
void fills_one(int which, double *out);
void copies_much(size_t n, const double *from, double *to);
double ragged(double *const *rows);
double through_global_pointer(double x);
void shares_a_word(void);
void counts_in_thread(double x);
double second_of(const struct pair *pair);
double copies_pointers(const struct pair *pair);
double pointers_by_value(struct pair pair);
double large_by_value(struct large large);
long double wide_types(long double x, const double complex *z, long double *out);
double open_ended(const struct flexible *flexible);
double stencil(const struct node *node);
double tree_sum(const struct node *node);
void clears_list(struct node *node);
double untyped(const void *parameters);
double three_apiece(int n, const double *v);
void sets_last(int n, double *out);
double same_length(int n, const double *v);
double either_length(int m, int n, const double *v);
double same_increment(int n, const double *v, int increment);
double up_to_end(const double *start, const double *end);
long only_measures(const struct pair *range);
double triangle(int n, double *const *rows);
double tests_null(double x, const double *flag);
int counts_links(const struct node *node);
double loses_pointers(const struct pair *pair);
double through_constant_pointer(void);
double casts_down(const struct node *base);
void frees_argument(double *block);
int names_material(const char *name);
long reads_file(int descriptor, char *buffer);
void writes_stream(FILE *stream, double x);
double leaps_out(double x);
double is_interrupted(const double *x);
double rarely(double x);

#endif
