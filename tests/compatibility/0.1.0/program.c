/* A program of release 0.1.0, whose binding has every optic and iso. Do not edit it to suit a later
 * one. `program CALLS` makes so many calls, and prints the outputs of the first few. */
#include <phasm/phasm.h>

#include <complex.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PRINTED_CALLS = 20,
    ROUND = 1,
    SQUARE = 2
};

struct layer {
    float depth;
    struct layer *next;
};

struct ring {
    int8_t count;
    float slots[2];
};

struct span {
    float low;
    float high;
};

struct cell {
    uint8_t count;
    float samples[2];
    float corners[2];
    int16_t shape;
    union {
        float radius;
        float side;
    } as;
    const float *guess;
    struct layer *top;
    struct ring ring;
    struct span span;
    float hidden;
    unsigned phase : 2;
};

static float gravity;
static _Thread_local uint16_t order = 4;

static float *next_slot(struct ring *ring, float *previous) {
    float *slot = previous ? previous + 1 : ring->slots;
    return slot < ring->slots + ring->count ? slot : NULL;
}

static float *hidden_of(struct cell *cell) {
    return &cell->hidden;
}

static unsigned get_phase(const struct cell *cell) {
    return cell->phase;
}

static void set_phase(struct cell *cell, unsigned phase) {
    cell->phase = phase & 3;
}

static void to_width(const struct span *span, float *width) {
    *width = span->high - span->low;
}

static void from_width(const float *width, struct span *span) {
    span->high = span->low + *width;
}

static void bind_cell(phasm_builder *b) {
    PHASM_CURSOR(struct cell) cell = PHASM_LOCAL(b, struct cell, "cell");
    phasm_variable *count = PHASM_PRIMITIVE(PHASM_FIELD(cell, count), "count", PHASM_IN);
    PHASM_CURSOR(float) samples = PHASM_LENGTH(PHASM_EACH(PHASM_FIELD(cell, samples)), count);
    phasm_bounds(PHASM_PRIMITIVE(samples, "samples", PHASM_IN), 0, 2);
    PHASM_CURSOR(float) corner = PHASM_ELEMENT(PHASM_FIELD(cell, corners), 1);
    phasm_as_angle(PHASM_PRIMITIVE(corner, "corner", PHASM_IN), 360);

    phasm_variable *shape = PHASM_PRIMITIVE(PHASM_FIELD(cell, shape), "shape", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_CASE(PHASM_FIELD(cell, as.radius), shape, ROUND), "radius", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_CASE(PHASM_FIELD(cell, as.side), shape, SQUARE), "side", PHASM_IN);
    PHASM_CURSOR(const float) guess = PHASM_DEREF(PHASM_FIELD(cell, guess));
    PHASM_PRIMITIVE(PHASM_OPTIONAL(guess, "has_guess"), "guess", PHASM_IN);

    PHASM_CURSOR(struct layer) top = PHASM_DEREF(PHASM_FIELD(cell, top));
    PHASM_PRIMITIVE(PHASM_FIELD(PHASM_LIST(top, next, 2, "layers"), depth), "depth", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_ITERATE(PHASM_FIELD(cell, ring), next_slot, 2, "slots"), "slot",
                    PHASM_IN);

    PHASM_CURSOR(float) width = PHASM_ISO(PHASM_FIELD(cell, span), float, to_width, from_width);
    PHASM_PRIMITIVE(width, "width", PHASM_IN);
    phasm_variable *hidden = PHASM_PRIMITIVE(PHASM_ACCESSOR(cell, hidden_of), "hidden", PHASM_IN);
    phasm_as_log(phasm_as_affine(hidden, 2, 1));
    PHASM_CURSOR(unsigned) phase = PHASM_PROPERTY(cell, get_phase, set_phase);
    phasm_as_category(PHASM_PRIMITIVE(phase, "phase", PHASM_IN));
}

static PHASM_SURROGATE(rich, b) {
    phasm_set_mlp(b, 1, 16);
    phasm_set_activation(b, PHASM_TANH);
    bind_cell(b);
    phasm_as_type(PHASM_GLOBAL_PRIMITIVE(b, float, "gravity", &gravity, PHASM_IN), PHASM_INT32);
    phasm_fixed(PHASM_THREAD_LOCAL_PRIMITIVE(b, uint16_t, "order", &order, PHASM_IN));
    phasm_variable *leading = PHASM_LOCAL_PRIMITIVE(b, int64_t, "leading", PHASM_IN);
    PHASM_CURSOR(float) matrix = PHASM_COLUMN_MAJOR(PHASM_LOCAL(b, float, "matrix"), 1, 2, 1);
    PHASM_PRIMITIVE(PHASM_STRIDE(matrix, leading), "matrix", PHASM_IN);

    phasm_variable *masses = PHASM_LOCAL_ARRAY(b, double, "masses", 2, PHASM_INOUT);
    phasm_conserve(phasm_as_change(masses, masses), "mass", (const double[]){1, 2}, 2);
    phasm_tolerance(masses, 0.25, 0.01);
    phasm_set_total(b, "mass", 0.5);
    phasm_variable *flux = PHASM_LOCAL_PRIMITIVE(b, double, "flux", PHASM_OUT);
    phasm_tolerance(phasm_as_signed_log(flux, 2), 0.5, 0);
    phasm_tolerance(PHASM_LOCAL_PRIMITIVE(b, float _Complex, "wave", PHASM_OUT), 0.25, 0);
    phasm_status(PHASM_LOCAL_PRIMITIVE(b, bool, "worked", PHASM_OUT), true);
}

struct results {
    double masses[2];
    double flux;
    float _Complex wave;
    bool worked;
};

static void original(const struct cell *cell, const float *matrix, struct results *results) {
    results->masses[0] += 0.5 - 2 * (double)cell->hidden;
    results->masses[1] += (double)cell->hidden;
    results->flux = 4 * (double)(matrix[0] - cell->samples[0]);
    results->wave = cell->hidden + matrix[0] * I;
    results->worked = true;
}

/* Every value is exact in binary, so that all machines capture the same rows. */
static struct results call(long index) {
    float u = (float)(index * 157 % 512) / 512;
    float v = (float)(index * 83 % 256) / 256;
    struct layer second = {v, NULL};
    struct layer first = {u, index % 2 ? &second : NULL};
    struct cell cell = {.count = (uint8_t)(1 + index % 2),
                        .samples = {u, v},
                        .corners = {0, 90 * v},
                        .shape = index % 3 ? ROUND : SQUARE,
                        .as = {u + v},
                        .guess = index % 3 ? &v : NULL,
                        .top = &first,
                        .ring = {(int8_t)(index % 3), {v, u}},
                        .span = {u, 2 * u + v},
                        .hidden = u,
                        .phase = index & 1};
    int64_t leading = 1 + index % 2;
    float matrix[] = {v, u, u};
    struct results results = {.masses = {3 + (double)v, 1}};
    gravity = (float)(9 + index % 3);
    PHASM_CALL(rich(), original(&cell, matrix, &results), &cell, &leading, matrix, results.masses,
               &results.flux, &results.wave, &results.worked);
    return results;
}

int main(int argc, char **argv) {
    long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    for (long i = 0; i < calls; i++) {
        struct results results = call(i);
        if (i < PRINTED_CALLS) {
            printf("%.7g %.7g %.7g %.7g %.7g %d\n", results.masses[0], results.masses[1],
                   results.flux, (double)crealf(results.wave), (double)cimagf(results.wave),
                   results.worked);
        }
    }
    return 0;
}
