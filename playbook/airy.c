/* The share of a star's light that falls within the first dark ring of its image. */
#include <gsl/gsl_sf_bessel.h>
#include <stdio.h>

int main(void) {
    const int steps = 2000000;
    const double first_zero = 3.8317;
    double share = 0;
    for (int i = 0; i < steps; i++) {
        double x = first_zero * (i + 0.5) / steps;
        double amplitude = gsl_sf_bessel_J1(x);
        share += 2 * amplitude * amplitude / x * first_zero / steps;
    }
    printf("%.4f\n", share);
    return 0;
}
