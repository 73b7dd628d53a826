/* Arrays, prisms and lists. */
#include "corpus.h"

#include <math.h>
#include <string.h>

/* in: v[]; out: return; shape: v[]=5 */
double constant_loop(const double *v) {
    double sum = 0;
    for (int i = 0; i < 5; i++) {
        sum += v[i] * (i + 1);
    }
    return sum;
}

/* in: m[][] v[]; out: out[]; shape: m[][]=3,3 v[]=3 out[]=3 */
void matrix_vector(double m[3][3], const double v[3], double out[3]) {
    for (int i = 0; i < 3; i++) {
        out[i] = 0;
        for (int j = 0; j < 3; j++) {
            out[i] += m[i][j] * v[j];
        }
    }
}

/* in: n v[]; out: return; shape: v[]=n */
double variable_loop(int n, const double *v) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        sum += v[i] * v[i];
    }
    return sum;
}

/* in: n factor; both: v[]; shape: v[]=n */
void scale_in_place(int n, double factor, double *v) {
    for (int i = n - 1; i >= 0; i--) {
        v[i] *= factor;
    }
}

/* in: v[] n; out: return; shape: v[]=n */
double pointer_walk(const double *v, int n) {
    double product = 1;
    for (const double *end = v + n; v < end; v++) {
        product *= *v;
    }
    return product;
}

/* in: v[1] v[4]; out: return */
double some_elements(const double *v) {
    const double *middle = v + 2;
    return middle[-1] - *(middle + 2);
}

/* in: state[1..2]; out: state[3] */
void split_roles(double *state) {
    state[3] = state[1] * state[2];
}

/* in: n v[]; out: return; shape: v[]=n */
double strided(int n, const double *v) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        sum += v[2 * i];
    }
    return sum;
}

/* in: m[]; out: return; shape: m[]=6 */
double flat_matrix(const double *m) {
    double sum = 0;
    for (int row = 0; row < 2; row++) {
        for (int column = 0; column < 3; column++) {
            sum += m[3 * row + column] * (row + 1);
        }
    }
    return sum;
}

/* in: series->length series->values[]; out: return; shape: series->values[]=series->length */
double length_in_struct(const struct series *series) {
    double sum = 0;
    int i = 0;
    while (i < series->length) {
        sum += series->values[i];
        i++;
    }
    return sum;
}

/* in: points[].y n; out: return; shape: points[].y=n */
double array_of_structs(const struct point *points, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        sum += points[i].y;
    }
    return sum;
}

/* in: from[]; out: to[] zeros[]; shape: from[]=3 to[]=3 zeros[]=2 */
void library_memory(const double *from, double *to, double *zeros) {
    memcpy(to, from, 3 * sizeof *to);
    memset(zeros, 0, 2 * sizeof *zeros);
}

/* in: x; out: *exponent *whole return */
double library_maths(double x, int *exponent, double *whole) {
    return frexp(x, exponent) + modf(x, whole);
}

/* in: x *offset; out: return; optional: *offset */
double optional_input(double x, const double *offset) {
    return offset ? x + *offset : x;
}

/* in: x; out: *slope return; optional: *slope */
double optional_output(double x, double *slope) {
    if (slope != NULL) {
        *slope = cos(x);
    }
    return sin(x);
}

/* in: shape->kind shape->as.radius shape->as.sides.x shape->as.sides.y; out: return
 * case: shape->as.radius=0 shape->as.sides.x=1 shape->as.sides.y=1 */
double tagged_union(const struct shape *shape) {
    switch (shape->kind) {
    case CIRCLE:
        return 3.14 * shape->as.radius * shape->as.radius;
    case RECTANGLE:
        return shape->as.sides.x * shape->as.sides.y;
    }
    return 0;
}

/* in: top{next}->depth top{next}->speed; out: return */
double list_walk(const struct layer *top) {
    double time = 0;
    for (const struct layer *layer = top; layer; layer = layer->next) {
        time += layer->depth / layer->speed;
    }
    return time;
}
