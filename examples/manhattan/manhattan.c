/* A global that is read and written, and an array of structs, after the second figure of the PHASM
 * paper. The function is far too cheap to be worth replacing. */
#include "common/example.h"

#include <phasm/phasm.h>

enum {
    POINTS = 4,
    INPUTS = 1 + 2 * POINTS
};

struct Vec {
    double x, y;
};

static double dist;

static void manhattan_dist_original(const struct Vec *coords) {
    for (int i = 0; i < POINTS; i++) {
        dist += coords[i].x + coords[i].y;
    }
}

static PHASM_SURROGATE(manhattan, b) {
    PHASM_GLOBAL_PRIMITIVE(b, double, "dist", &dist, PHASM_INOUT);
    PHASM_CURSOR(struct Vec) vec = PHASM_ARRAY(PHASM_LOCAL(b, struct Vec, "coords"), POINTS);
    PHASM_PRIMITIVE(PHASM_FIELD(vec, x), "x", PHASM_IN); /* a tensor of shape (4) */
    PHASM_PRIMITIVE(PHASM_FIELD(vec, y), "y", PHASM_IN);
}

static void manhattan_dist(const struct Vec *coords) {
    PHASM_CALL(manhattan(), manhattan_dist_original(coords), coords);
}

/* The rest stands in for the program that calls manhattan_dist. */

static double walk(void (*function)(const struct Vec *), const double *inputs) {
    struct Vec coords[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        coords[i] = (struct Vec){inputs[1 + 2 * i], inputs[2 + 2 * i]};
    }
    dist = inputs[0];
    function(coords);
    return dist;
}

static void call_original(const double *inputs, double *outputs) {
    outputs[0] = walk(manhattan_dist_original, inputs);
}

static void call_wrapped(const double *inputs, double *outputs) {
    outputs[0] = walk(manhattan_dist, inputs);
}

int main(int argc, char **argv) {
    struct problem_input inputs[INPUTS];
    for (size_t i = 0; i < INPUTS; i++) {
        inputs[i] = (struct problem_input){0, 10, false};
    }
    static const struct problem_output output = {"dist", ""};
    struct problem problem = {"manhattan", inputs, INPUTS, &output, 1, call_original};
    return example_main(argc, argv, &problem, call_wrapped, manhattan());
}
