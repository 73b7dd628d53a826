/* The first figure of the PHASM paper, whose `call():` is a misprint for `call();`. The function is
 * far too cheap to be worth replacing. */
#include "common/example.h"

#include <phasm/phasm.hpp>

// clang-format off
namespace wrapped {
double f(double x, double y) {
    return 3*x*x + 2*y;
}}

auto f_surrogate = phasm::SurrogateBuilder()
    .set_model(std::make_shared<phasm::FeedForwardModel>(1,10))
    .local_primitive<double>("x", phasm::IN)
    .local_primitive<double>("y", phasm::IN)
    .local_primitive<double>("z", phasm::OUT)
    .finish();

double f(double x, double y) {
    double z = 0.0;
    f_surrogate
        .bind_original_function([&](){z = wrapped::f(x,y);})
        .bind_all_callsite_vars(&x, &y, &z)
        .call();
    return z;
}
// clang-format on

/* The rest stands in for the program that calls f. */

template <double (*Function)(double, double)>
static void call(const double *inputs, double *outputs) {
    outputs[0] = Function(inputs[0], inputs[1]);
}

int main(int argc, char **argv) {
    const problem_input inputs[] = {{-2, 2, false}, {-2, 2, false}};
    const problem_output output = {"z", ""};
    const problem figure = {"figure1", inputs, COUNT_OF(inputs), &output, 1, call<wrapped::f>};
    return example_main(argc, argv, &figure, call<f>, f_surrogate);
}
