/* Replaces the tracking of a particle through a solenoid. The function takes structs, an array
 * whose length varies, and a pointer that may be null. */
#include "common/example.h"
#include "tracker.h"

#include <phasm/phasm.h>

enum {
    MAX_COILS = 4
};

static PHASM_SURROGATE(solenoid, b) {
    PHASM_CURSOR(const struct magnet) magnet = PHASM_LOCAL(b, const struct magnet, "magnet");
    phasm_variable *count = PHASM_PRIMITIVE(PHASM_FIELD(magnet, coil_count), "coils", PHASM_IN);
    PHASM_CURSOR(const struct coil) first = PHASM_DEREF(PHASM_FIELD(magnet, coils));
    PHASM_CURSOR(const struct coil) coil = PHASM_LENGTH(PHASM_ARRAY(first, MAX_COILS), count);
    PHASM_PRIMITIVE(PHASM_FIELD(coil, z), "z", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_FIELD(coil, radius), "radius", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_FIELD(coil, current), "current", PHASM_IN);

    PHASM_CURSOR(const struct field) passed = PHASM_LOCAL(b, const struct field, "stray");
    PHASM_CURSOR(const struct field) stray = PHASM_OPTIONAL(passed, "has_stray");
    PHASM_PRIMITIVE(PHASM_FIELD(stray, x), "stray_x", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_FIELD(stray, y), "stray_y", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_FIELD(stray, z), "stray_z", PHASM_IN);

    PHASM_CURSOR(struct particle) particle = PHASM_LOCAL(b, struct particle, "particle");
    PHASM_PRIMITIVE(PHASM_FIELD(particle, charge_over_momentum), "q_over_p", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_EACH(PHASM_FIELD(particle, position)), "position", PHASM_INOUT);
    PHASM_PRIMITIVE(PHASM_EACH(PHASM_FIELD(particle, slope)), "slope", PHASM_INOUT);
}

static void track(const struct magnet *magnet, const struct field *stray,
                  struct particle *particle) {
    PHASM_CALL(solenoid(), track_original(magnet, stray, particle), magnet, stray, particle);
}

/* The rest stands in for a beam-line study, which powers two to four of the coils. */

enum {
    POSITION = 0,
    SLOPE = 2,
    CHARGE_OVER_MOMENTUM = 4,
    POWERED,
    HAS_STRAY,
    STRAY,
    CURRENTS = STRAY + 3,
    INPUTS = CURRENTS + MAX_COILS
};

static const struct problem_input inputs[INPUTS] = {
    {-0.05, 0.05, false},
    {-0.05, 0.05, false}, /* POSITION */
    {-0.05, 0.05, false},
    {-0.05, 0.05, false},      /* SLOPE */
    {-2, 2, false},            /* 500 MeV/c and up */
    {2, MAX_COILS + 1, false}, /* POWERED, rounded down */
    {-1, 1, false},            /* HAS_STRAY, if positive */
    {-0.01, 0.01, false},
    {-0.01, 0.01, false},
    {-0.01, 0.01, false}, /* STRAY */
    {3e5, 5e5, false},
    {3e5, 5e5, false},
    {3e5, 5e5, false},
    {3e5, 5e5, false},
};

static void shoot(void (*function)(const struct magnet *, const struct field *, struct particle *),
                  const double *in, double *outputs) {
    struct coil coils[MAX_COILS];
    for (int i = 0; i < MAX_COILS; i++) {
        coils[i] = (struct coil){.z = 0.3 * i - 0.45, .radius = 0.5, .current = in[CURRENTS + i]};
    }
    struct magnet magnet = {(int)in[POWERED], coils};
    struct field stray = {in[STRAY], in[STRAY + 1], in[STRAY + 2]};
    struct particle particle = {
        {in[POSITION], in[POSITION + 1]}, {in[SLOPE], in[SLOPE + 1]}, in[CHARGE_OVER_MOMENTUM]};
    function(&magnet, in[HAS_STRAY] > 0 ? &stray : NULL, &particle);
    for (int axis = 0; axis < 2; axis++) {
        outputs[axis] = 1e3 * particle.position[axis];
        outputs[2 + axis] = 1e3 * particle.slope[axis];
    }
}

static void call_original(const double *in, double *outputs) {
    shoot(track_original, in, outputs);
}

static void call_wrapped(const double *in, double *outputs) {
    shoot(track, in, outputs);
}

int main(int argc, char **argv) {
    static const struct problem_output outputs[] = {
        {"x", "mm"}, {"y", "mm"}, {"dx/dz", "mrad"}, {"dy/dz", "mrad"}};
    struct problem problem = {"solenoid",        inputs,       INPUTS, outputs,
                              COUNT_OF(outputs), call_original};
    return example_main(argc, argv, &problem, call_wrapped, solenoid());
}
