/* Calls the fuel_pin example's model from C, under the binding in the file that it is given. The
 * example's own figure includes Fortran's wrapper, which a prediction counts with the program. */
#include "mean_time.h"

#include <phasm/phasm.h>

static void call_every_row(void *surrogate) {
    double coolant = 575;
    double burnup = 30;
    double pin[] = {4.4e-3, 8.5e-5, 6e-4, 3e4};
    double temperatures[3];
    double conductance = 0;
    int status = 0;
    for (int i = 0; i < TIMED_ROWS; i++) {
        double power = 2e4 + i;
        PHASM_CALL(surrogate, status = 1, &power, &coolant, &burnup, pin, temperatures,
                   &conductance, &status);
    }
}

int main(int argc, char **argv) {
    phasm_surrogate *surrogate = argc == 2 ? phasm_finish(phasm_builder_load(argv[1])) : NULL;
    if (!surrogate) {
        fputs("usage: pin BINDING\n", stderr);
        return 2;
    }
    print_mean_time(call_every_row, surrogate);
    return phasm_count(surrogate, PHASM_COUNT_FALLBACKS) > 0;
}
