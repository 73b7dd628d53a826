/* The forces on a smooth sphere. */
#include "flight.h"

#include <math.h>

/* Clift and Gauvin's fit, which holds below the drag crisis. */
static const double fit[] = {0.15, 0.687, 0.42, 42500, -1.16};

static double drag_coefficient(double reynolds) {
    return 24 / reynolds * (1 + fit[0] * pow(reynolds, fit[1])) +
           fit[2] / (1 + fit[3] * pow(reynolds, fit[4]));
}

/* The state is the distance, the height, and the rates of both. */
void accelerate(const struct ball *ball, const double state[4], double rate[4]) {
    double density = air_density(state[1]);
    double along = state[2] - weather.tailwind;
    double speed = hypot(along, state[3]);
    double area = 0.785398 * ball->diameter * ball->diameter;
    double drag = drag_coefficient(density * speed * ball->diameter / air_viscosity()) * density *
                  speed * area / (2 * ball->mass);
    rate[0] = state[2];
    rate[1] = state[3];
    rate[2] = -drag * along;
    rate[3] = -drag * state[3] - 9.81;
}
