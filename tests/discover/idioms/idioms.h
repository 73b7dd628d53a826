/* The types of the idioms, and the functions that driver.c calls. */
#ifndef IDIOMS_H
#define IDIOMS_H

#include <stddef.h>

struct rates {
    double forward, backward;
    int count;
};

struct link {
    double value, result;
    struct link *next;
};

struct tree {
    double value;
    struct tree *left, *right;
};

struct cell {
    int kind;
    union {
        double depth;
        struct {
            float width, height;
        };
    };
    double out;
};

void counts_down(size_t n, const double *x, double *y);
void running_sum(int n, const double *x, double *y);
void from_one(int n, const double *x, double *y);
void translated_from_fortran(const int *n, const double *x, double *y);
void leaves_early(int n, const double *x, double *y);
void flat_product(int m, int n, const double *a, const double *x, double *y);
void leading_dimension(int m, int n, double *a, int lda);
double with_increment(int n, const double *x, int incx);
void coordinates(int n, const double *xyz, double *r);
void takes_turns(int n, double *z);
double variable_rows(int n, int m, const double a[n][m]);
double row_pointers(int n, int m, double **rows);
double bisects(int n, const double *xs, const double *ys, double x);
double guarded_by_length(int n, const double *x);
void flattens(double x, double m[5][8]);
double user_data(double t, void *data);
double members_as_array(const struct rates *rates);
void fills_list(struct link *head);
double recursive_list(const struct link *head);
double second_link(const struct link *head);
void tagged_elements(int n, struct cell *cells);

#endif
