/* Parameters, results and structs. */
#include "corpus.h"

#include <math.h>

/* in: x y; out: return */
double scalars(double x, double y) {
    return 3 * x * x + sin(y);
}

/* in: small middle large real flag; out: return */
float mixed_types(signed char small, unsigned short middle, long large, float real, _Bool flag) {
    return (float)(small + middle - large) * (flag ? real : -real);
}

/* in: x; out: return */
double unused_parameter(double x, double ignored) {
    ignored = 2 * x;
    return ignored + x;
}

/* in: a b c d e f g h i j k l m n o p; out: return */
double many_parameters(double a, double b, double c, double d, double e, double f, double g,
                       double h, double i, int j, int k, int l, int m, int n, int o, int p) {
    return a * j + b * k + c * l + d * m + e * n + f * o + g * p + h * i;
}

/* in: x y; out: *radius *angle */
void polar(double x, double y, double *radius, double *angle) {
    *radius = hypot(x, y);
    *angle = atan2(y, x);
}

/* in: *term; both: *sum */
void accumulate(double *sum, const double *term) {
    *sum += *term;
}

/* in: p.x p.y; out: return */
double by_value(struct point p) {
    p.x *= 2;
    return p.x - p.y;
}

/* in: angle; out: return.x return.y */
struct point returns_pair(double angle) {
    struct point p = {cos(angle), sin(angle)};
    return p;
}

/* in: centre.x centre.y half
 * out: return.low.x return.low.y return.high.x return.high.y return.label */
struct box returns_large(struct point centre, double half) {
    struct box box = {{centre.x - half, centre.y - half}, {centre.x + half, centre.y + half}, 7};
    return box;
}

/* in: box->low.x box->high.x box->high.y; out: return */
double nested_fields(const struct box *box) {
    return (box->high.x - box->low.x) * (*box).high.y;
}

/* in: cell->pts[].x cell->pts[].y; out: cell->area; shape: cell->pts[].x=4 */
void cell_area(struct cell *cell) {
    cell->area = 0;
    for (int i = 0; i < 4; i++) {
        const struct point *next = &cell->pts[(i + 1) % 4];
        cell->area += (cell->pts[i].x * next->y - next->x * cell->pts[i].y) / 2;
    }
}

/* in: zone->material->density zone->volume; out: *zone->mass */
void through_pointers(const struct zone *zone) {
    *zone->mass = zone->material->density * zone->volume;
}

/* in: **handle; out: return */
double pointer_to_pointer(double **handle) {
    return **handle + 1;
}

/* in: switches->doubled switches->power switches->base; out: return */
double bit_fields(const struct switches *switches) {
    return switches->base * (switches->doubled + 1) + switches->power;
}

/* clang-format off */
/* in: x n; out: *twice return */
double old_style(x, n, twice)
    float x;
    short n;
    double *twice;
{
    *twice = 2 * x;
    return x * n;
}
/* clang-format on */

#define SET(place, value) ((place) = (value))
#define CLAMP(place, limit) SET(place, (place) > (limit) ? (limit) : (place))
#define ORDINATE(p) (p)->y

/* in: limit; both: p->x; out: p->y return */
double with_macros(struct point *p, double limit) {
    CLAMP(p->x, limit);
    SET(ORDINATE(p), 2 * limit);
    return p->x + ORDINATE(p);
}
