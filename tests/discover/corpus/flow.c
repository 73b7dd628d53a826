/* The flow of control, aliases and calls. */
#include "corpus.h"

#include <math.h>

/* in: x; out: *out */
void written_then_read(double x, double *out) {
    *out = x;
    *out = *out * *out + 1;
}

/* in: x; both: *out */
void written_on_one_path(double x, double *out) {
    if (x > 0) {
        *out = sqrt(x);
    }
}

/* in: x; out: *out */
void written_on_both_paths(double x, double *out) {
    if (x > 0) {
        *out = sqrt(x);
    } else {
        *out = -x;
    }
}

/* in: x; both: *root; out: return */
int early_return(double x, double *root) {
    if (x < 0) {
        return -1;
    }
    *root = sqrt(x);
    return 0;
}

/* in: mode x; out: *out */
void switch_all_cases(int mode, double x, double *out) {
    switch (mode) {
    case 0:
        x = -x;
        /* fall through */
    case 1:
        *out = exp(x);
        break;
    default:
        *out = x;
    }
}

/* in: x; both: *first; out: *second */
void jumps_over(double x, double *first, double *second) {
    if (x < 0) {
        goto last;
    }
    *first = x;
last:
    *second = x * x;
}

/* in: x; out: *out */
void do_while(double x, double *out) {
    do {
        x /= 2;
        *out = x;
    } while (fabs(x) > 0.1);
}

/* in: x; both: *out; out: *flag */
void short_circuit(double x, double *out, int *flag) {
    *flag = x > 0 && (*out = log(x)) > 0;
}

/* in: x box->low.y; out: box->high.y */
void local_alias(struct box *box, double x) {
    struct point *corner = &box->low;
    double y = corner->y;
    corner = &box->high;
    double *target = &corner->y;
    *target = x + y;
}

/* in: which; both: *left *right */
void either_alias(int which, double *left, double *right) {
    double *chosen = which ? left : right;
    *chosen = which + 0.5;
}

/* in: x depth; out: return */
double recursive(double x, int depth) {
    return depth <= 0 ? x : cos(recursive(x, depth - 1));
}

static void halve_then_recurse(int depth, double *value) {
    *value /= 2;
    mutually_recursive(depth, value);
}

/* in: depth; both: *value */
void mutually_recursive(int depth, double *value) {
    if (depth > 0) {
        halve_then_recurse(depth - 1, value);
    }
}

/* in: p->x p->y; out: *length */
void across_files(const struct point *p, double *length) {
    store(length, norm(p));
}

/* in: from->x from->y; out: to->x to->y */
void copies_struct(const struct point *from, struct point *to) {
    *to = *from;
}

/* in: x; out: return */
double local_buffer(double x) {
    struct point p;
    store(&p.x, x);
    store(&p.y, 1);
    return norm(&p);
}
