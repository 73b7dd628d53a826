/* Fourth-order Runge-Kutta in z, through the Biot-Savart field of every coil. */
#include "tracker.h"

#include <math.h>

enum {
    STEPS = 40,
    SEGMENTS = 16, /* per coil; the sum converges geometrically away from the wire */
};

enum {
    X,
    Y,
    SLOPE_X,
    SLOPE_Y,
    STATE_SIZE
};

static const double full_turn = 6.283185307179586;
static const double permeability_over_4_pi = 1e-7; /* T m / A */
static const double gev_per_tesla_metre = 0.299792458;

struct flight {
    const struct magnet *magnet;
    struct field uniform;
    double charge_over_momentum;
    double cosines[SEGMENTS];
    double sines[SEGMENTS];
};

static struct field field_at(const struct flight *flight, double x, double y, double z) {
    struct field field = flight->uniform;
    for (int i = 0; i < flight->magnet->coil_count; i++) {
        const struct coil *coil = &flight->magnet->coils[i];
        double strength =
            permeability_over_4_pi * coil->current * coil->radius * full_turn / SEGMENTS;
        double dz = z - coil->z;
        for (int k = 0; k < SEGMENTS; k++) {
            double cosine = flight->cosines[k];
            double sine = flight->sines[k];
            double dx = x - coil->radius * cosine;
            double dy = y - coil->radius * sine;
            double square = dx * dx + dy * dy + dz * dz;
            double weight = strength / (square * sqrt(square));
            field.x += weight * cosine * dz;
            field.y += weight * sine * dz;
            field.z -= weight * (sine * dy + cosine * dx);
        }
    }
    return field;
}

/* The rate of change with z, at `state + distance * along`. */
static void rate_at(const struct flight *flight, double z, const double *state, double distance,
                    const double *along, double *rate) {
    double at[STATE_SIZE];
    for (int i = 0; i < STATE_SIZE; i++) {
        at[i] = state[i] + distance * along[i];
    }
    struct field b = field_at(flight, at[X], at[Y], z + distance);
    double tx = at[SLOPE_X];
    double ty = at[SLOPE_Y];
    double bend = gev_per_tesla_metre * flight->charge_over_momentum * sqrt(1 + tx * tx + ty * ty);
    rate[X] = tx;
    rate[Y] = ty;
    rate[SLOPE_X] = bend * (ty * (b.z + tx * b.x) - (1 + tx * tx) * b.y);
    rate[SLOPE_Y] = bend * ((1 + ty * ty) * b.x - tx * (b.z + ty * b.y));
}

static void advance(const struct flight *flight, double z, double step, double *state) {
    double rates[4][STATE_SIZE];
    rate_at(flight, z, state, 0, state, rates[0]);
    rate_at(flight, z, state, step / 2, rates[0], rates[1]);
    rate_at(flight, z, state, step / 2, rates[1], rates[2]);
    rate_at(flight, z, state, step, rates[2], rates[3]);
    for (int i = 0; i < STATE_SIZE; i++) {
        state[i] += step / 6 * (rates[0][i] + 2 * rates[1][i] + 2 * rates[2][i] + rates[3][i]);
    }
}

void track_original(const struct magnet *magnet, const struct field *stray,
                    struct particle *particle) {
    struct flight flight = {.magnet = magnet,
                            .uniform = stray ? *stray : (struct field){0},
                            .charge_over_momentum = particle->charge_over_momentum};
    for (int k = 0; k < SEGMENTS; k++) {
        flight.cosines[k] = cos(full_turn * k / SEGMENTS);
        flight.sines[k] = sin(full_turn * k / SEGMENTS);
    }
    double state[STATE_SIZE] = {particle->position[0], particle->position[1], particle->slope[0],
                                particle->slope[1]};
    double step = 2 * TRACK_HALF_LENGTH / STEPS;
    for (int i = 0; i < STEPS; i++) {
        advance(&flight, i * step - TRACK_HALF_LENGTH, step, state);
    }
    for (int axis = 0; axis < 2; axis++) {
        particle->position[axis] = state[X + axis];
        particle->slope[axis] = state[SLOPE_X + axis];
    }
}
