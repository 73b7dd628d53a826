/* A user's program. It calls a wrapped function on inputs drawn from the seed it is given, and
 * prints what phasm did and which files the process has mapped, for the scripts to judge. */
#include <phasm/phasm.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CALLS = 4000
};

static double wave_original(double x, double y) {
    return sin(3 * x) * exp(y);
}

static PHASM_SURROGATE(wave_model, b) {
    phasm_set_mlp(b, 2, 16);
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "z", PHASM_OUT);
}

static double wave(double x, double y) {
    double z = 0;
    PHASM_CALL(wave_model(), z = wave_original(x, y), &x, &y, &z);
    return z;
}

static double draw(void) {
    return 2.0 * rand() / RAND_MAX - 1;
}

static int print_maps(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps) {
        perror("/proc/self/maps");
        return EXIT_FAILURE;
    }
    for (int byte = getc(maps); byte != EOF; byte = getc(maps)) {
        putchar(byte);
    }
    fclose(maps);
    return EXIT_SUCCESS;
}

int main(int count, char **arguments) {
    if (count < 2) {
        fprintf(stderr, "usage: program SEED [X Y]\n");
        return EXIT_FAILURE;
    }
    srand((unsigned)strtoul(arguments[1], NULL, 10));
    double squared_error = 0;
    double squared_value = 0;
    for (int i = 0; i < CALLS; i++) {
        double x = draw();
        double y = draw();
        double exact = wave_original(x, y);
        squared_error += pow(wave(x, y) - exact, 2);
        squared_value += exact * exact;
    }
    if (count == 4) {
        printf("value %g\n", wave(strtod(arguments[2], NULL), strtod(arguments[3], NULL)));
    }
    printf("error %.9f\n", sqrt(squared_error / squared_value));
    printf("captured %zu\n", phasm_count(wave_model(), PHASM_COUNT_CAPTURED));
    printf("answered %zu\n", phasm_count(wave_model(), PHASM_COUNT_ANSWERED));
    printf("not_finite %zu\n", phasm_count(wave_model(), PHASM_FALLBACK_INPUT_NOT_FINITE));
    return print_maps();
}
