/* Prototypes, from which bindings are assumed. */
#include <stddef.h>

enum phase {
    SOLID,
    LIQUID
};

struct cell {
    float position[3];
#ifdef PADDING
    char padding[PADDING];
#endif
    struct {
        double density;
    };
    enum phase phase;
};

struct moments {
    double mean;
    double spread;
};

struct state {
    double rate;
    double amount;
    double lost;
    struct state *unused;
};

struct series {
    size_t count;
    const double *values;
};

double scale(const double *factor, double x, double *twice);
void rotate(const double angles[3], double matrix[2][3]);
struct moments weigh(const struct cell *cell, const char *label, void *context);
double norm(const double values[], int count);
double total(const struct series *series);
void twist(double *x, double *y);
double biased(double x);
void decay(struct state *state);
double cross(const double *pair);
void spill(double *a, double *b, double *c, double *d, double *e, double *f, double *g, double *h);
void forward(const double *in, double *out);
double choose(int way, double *x);
