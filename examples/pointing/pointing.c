/* Works out where a telescope on Mauna Kea must point to see stars low in the sky, as the weather
 * changes. It has no phasm in it: `phasm run` replaces palRefro, which only the Starlink library's
 * own palAopqk calls.
 *
 *     pointing [STARS [SEED [FILE]]]
 *
 * It prints the mean refraction. FILE gets each star's azimuth and zenith distance, as doubles. */
#include <math.h>
#include <star/pal.h>
#include <star/palmac.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_STARS = 20000,
    STARS_PER_WEATHER = 100,
    SITE_PARAMETERS = 14 /* what palAoppa prepares */
};

static const double latitude = 19.826 * PAL__DD2R;
static const double longitude = -155.472 * PAL__DD2R;
static const double height = 4160; /* m */

static double uniform(uint64_t *state, double low, double high) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * ldexp((double)(*state >> 11), -53);
}

static void read_weather(uint64_t *state, double site[SITE_PARAMETERS]) {
    double date = uniform(state, 60000, 60365);
    double temperature = uniform(state, 263, 283); /* K */
    double pressure = uniform(state, 605, 625);    /* hPa */
    double humidity = uniform(state, 0.05, 0.8);
    double wavelength = uniform(state, 0.4, 2.2); /* micrometres */
    palAoppa(date, 0, longitude, latitude, height, 0, 0, temperature, pressure, humidity,
             wavelength, 0.0065, site);
}

/* Returns the refraction. Above 76 degrees from the zenith, palAopqk traces the ray. */
static double observe(uint64_t *state, const double site[SITE_PARAMETERS], double observed[2]) {
    double azimuth = uniform(state, 0, PAL__D2PI);
    double zenith = uniform(state, 77, 85) * PAL__DD2R;
    double hour_angle = 0;
    double declination = 0;
    palDh2e(azimuth, PAL__DPIBY2 - zenith, latitude, &hour_angle, &declination);
    double sidereal_time = site[SITE_PARAMETERS - 1];
    double unused[3];
    palAopqk(sidereal_time - hour_angle, declination, site, &observed[0], &observed[1], &unused[0],
             &unused[1], &unused[2]);
    return zenith - observed[1];
}

int main(int argc, char **argv) {
    long stars = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_STARS;
    uint64_t state = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    if (stars <= 0 || argc > 4) {
        fputs("usage: pointing [STARS [SEED [FILE]]]\n", stderr);
        return 2;
    }
    FILE *file = argc > 3 ? fopen(argv[3], "wb") : NULL;
    if (argc > 3 && !file) {
        perror(argv[3]);
        return 1;
    }
    double site[SITE_PARAMETERS];
    double sum = 0;
    size_t written = 0;
    for (long i = 0; i < stars; i++) {
        if (i % STARS_PER_WEATHER == 0) {
            read_weather(&state, site);
        }
        double observed[2];
        sum += observe(&state, site, observed);
        written += file ? fwrite(observed, sizeof observed, 1, file) : 0;
    }
    if (file && (fclose(file) != 0 || written != (size_t)stars)) {
        perror(argv[3]);
        return 1;
    }
    printf("%ld stars, mean refraction %.4f arcsec\n", stars, sum / (double)stars * PAL__DR2AS);
    return 0;
}
