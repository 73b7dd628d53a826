/* Observing conditions from sea level to a high summit, in visible and near-infrared light. */
#include "sky.h"

#include <star/pal.h>
#include <star/palmac.h>

static const struct problem_input conditions[] = {
    {0, 85 * PAL__DD2R, false}, /* zenith distance, radians */
    {0, 4200, false},           /* height, m */
    {253, 303, false},          /* temperature, K */
    {600, 1030, false},         /* pressure, hPa */
    {0, 1, false},              /* relative humidity */
    {0.4, 2.2, false},          /* wavelength, micrometres */
    {-1.2, 1.2, false},         /* latitude, radians */
    {0.0055, 0.0075, false},    /* lapse rate, K/m */
};

static const double precision = 1e-8; /* radians */

double sky_observe(refraction_function *refract, const double *inputs) {
    double radians = 0;
    refract(inputs[0], inputs[1], inputs[2], inputs[3], inputs[4], inputs[5], inputs[6], inputs[7],
            precision, &radians);
    return radians * PAL__DR2AS;
}

static void call_original(const double *inputs, double *outputs) {
    outputs[0] = sky_observe(palRefro, inputs);
}

static const struct problem_output output = {"refraction", "arcseconds"};

const struct problem refraction_problem = {
    "refraction", conditions, COUNT_OF(conditions), &output, 1, call_original,
};
