/* Replaces fly() of legacy/ with no binding written by hand: the build has `phasm discover` write
 * the wrapper, and the linker puts it in front of each call. This file only makes calls. */
#include "common/example.h"
#include "legacy/flight.h"

/* From the wrapper, and the linker's name for the original. They serve to measure the model. */
phasm_surrogate *fly_surrogate(void);
__typeof__(fly) fly_original __asm__("__real_fly");

static void throw_ball(__typeof__(fly) *function, const double *inputs, double *outputs) {
    struct ball ball = {.mass = inputs[0], .diameter = inputs[1]};
    struct launch launch = {.ball = &ball, .velocity = {inputs[2], inputs[3]}};
    struct landing landing;
    weather.kelvin = inputs[4];
    weather.pascals = inputs[5];
    weather.tailwind = inputs[6];
    outputs[2] = function(&launch, &landing);
    outputs[0] = landing.distance;
    outputs[1] = landing.seconds;
}

static void call_original(const double *inputs, double *outputs) {
    throw_ball(fly_original, inputs, outputs);
}

static void call_wrapped(const double *inputs, double *outputs) {
    throw_ball(fly, inputs, outputs);
}

int main(int argc, char **argv) {
    static const struct problem_input inputs[] = {
        {0.1, 0.2, false}, {0.06, 0.08, false},  {15, 30, false}, {8, 20, false},
        {270, 310, false}, {8e4, 1.03e5, false}, {-5, 5, false},
    };
    static const struct problem_output outputs[] = {
        {"distance", "m"}, {"time", "s"}, {"speed", "m/s"}};
    static const struct problem problem = {
        "discovered", inputs, COUNT_OF(inputs), outputs, COUNT_OF(outputs), call_original};
    return example_main(argc, argv, &problem, call_wrapped, fly_surrogate());
}
