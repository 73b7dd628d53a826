/* Measures the Fortran routine in fuelt.f against its surrogate in wrapper.f90. */
#include "common/example.h"

/* In core.f90. */
problem_function core_original;
problem_function core_wrapped;
phasm_surrogate *core_surrogate(void);

static const struct problem_input inputs[] = {
    {5e3, 4e4, false},     /* linear power, W/m */
    {550, 600, false},     /* coolant, K */
    {0, 60, false},        /* burn-up, GWd/t */
    {4e-3, 4.8e-3, false}, /* pellet radius, m */
    {7e-5, 1e-4, false},   /* gap, m */
    {5.5e-4, 7e-4, false}, /* clad, m */
    {2.5e4, 4e4, false},   /* film coefficient, W/m2/K */
};

static const struct problem_output outputs[] = {
    {"centre", "K"}, {"mean", "K"}, {"surface", "K"}, {"gap conductance", "W/m2/K"}};

int main(int argc, char **argv) {
    struct problem problem = {"fuel_pin",        inputs,       COUNT_OF(inputs), outputs,
                              COUNT_OF(outputs), core_original};
    return example_main(argc, argv, &problem, core_wrapped, core_surrogate());
}
