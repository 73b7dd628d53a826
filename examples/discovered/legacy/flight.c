/* Integrates a flight by the midpoint rule. */
#include "flight.h"

#include <math.h>

#define STEP 0.02

static void advance(const struct ball *ball, double *state, double seconds) {
    double rate[4];
    double middle[4];
    accelerate(ball, state, rate);
    for (int i = 0; i < 4; i++) {
        middle[i] = state[i] + rate[i] * seconds / 2;
    }
    accelerate(ball, middle, rate);
    for (int i = 0; i < 4; i++) {
        state[i] += rate[i] * seconds;
    }
}

double fly(const struct launch *launch, struct landing *landing) {
    double state[4] = {0, 0, launch->velocity[0], launch->velocity[1]};
    landing->seconds = 0;
    do {
        advance(launch->ball, state, STEP);
        landing->seconds += STEP;
    } while (state[1] > 0);
    double overshoot = state[1] / state[3];
    advance(launch->ball, state, -overshoot);
    landing->seconds -= overshoot;
    landing->distance = state[0];
    return hypot(state[2], state[3]);
}
