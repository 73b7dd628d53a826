/* Replaces palRefro, from the Starlink astronomy library, which integrates a ray of light through
 * a model atmosphere. The library is used as the system ships it. */
#include "common/example.h"
#include "sky.h"

#include <phasm/phasm.h>
#include <star/pal.h>
#include <star/palmac.h>

/* With the bounds, PHASM_CALL_MODE=explore can train it from a single call. */
static PHASM_SURROGATE(refraction, b) {
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "zenith", PHASM_IN), 0, 85 * PAL__DD2R);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "height", PHASM_IN), 0, 4200);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "temperature", PHASM_IN), 253, 303);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "pressure", PHASM_IN), 600, 1030);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "humidity", PHASM_IN), 0, 1);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "wavelength", PHASM_IN), 0.4, 2.2);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "latitude", PHASM_IN), -1.2, 1.2);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "lapse_rate", PHASM_IN), 0.0055, 0.0075);
    /* A call that asks for another precision than the captured ones goes to the original. */
    phasm_fixed(PHASM_LOCAL_PRIMITIVE(b, double, "precision", PHASM_IN));
    PHASM_LOCAL_PRIMITIVE(b, double, "refraction", PHASM_OUT);
}

/* Has the signature of palRefro. */
static void refract(double zenith, double height, double temperature, double pressure,
                    double humidity, double wavelength, double latitude, double lapse_rate,
                    double precision, double *result) {
    PHASM_CALL(refraction(),
               palRefro(zenith, height, temperature, pressure, humidity, wavelength, latitude,
                        lapse_rate, precision, result),
               &zenith, &height, &temperature, &pressure, &humidity, &wavelength, &latitude,
               &lapse_rate, &precision, result);
}

static void call_wrapped(const double *inputs, double *outputs) {
    outputs[0] = sky_observe(refract, inputs);
}

int main(int argc, char **argv) {
    return example_main(argc, argv, &refraction_problem, call_wrapped, refraction());
}
