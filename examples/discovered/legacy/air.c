/* Dry air at one temperature. */
#include "flight.h"

#include <math.h>

#define GAS_CONSTANT 287.05

struct weather weather = {288.15, 101325, 0, 0};

double air_density(double height) {
    double scale_height = GAS_CONSTANT * weather.kelvin / 9.81;
    return weather.pascals * exp(-height / scale_height) / (GAS_CONSTANT * weather.kelvin);
}

/* Sutherland's law. */
double air_viscosity(void) {
    return 1.458e-6 * pow(weather.kelvin, 1.5) / (weather.kelvin + 110.4);
}
