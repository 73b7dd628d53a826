/* The observations that palRefro is asked about. */
#ifndef PHASM_EXAMPLES_SKY_H
#define PHASM_EXAMPLES_SKY_H

#include "common/problem.h"

typedef void refraction_function(double zenith, double height, double temperature, double pressure,
                                 double humidity, double wavelength, double latitude,
                                 double lapse_rate, double precision, double *refraction);

/* The refraction in arcseconds, for a row of the problem's inputs. */
double sky_observe(refraction_function *refract, const double *inputs);

extern const struct problem refraction_problem;

#endif
