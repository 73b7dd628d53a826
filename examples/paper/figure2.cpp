/* The second figure of the PHASM paper; train.py makes its model.pt. Two misprints are corrected:
 * `s[i]->` is `coords[i].`, and dist is bound as the double that it is, not as an int. */
#include "common/example.h"

#include <phasm/phasm.hpp>

// clang-format off
struct Vec { double x, y; };
double dist = 0;

namespace wrapped {
void manhattan_dist(Vec* coords) {
    for (int i=0; i<4; ++i) { dist += coords[i].x + coords[i].y; }
}}

auto surrogate = phasm::SurrogateBuilder()
    .set_model(std::make_shared<phasm::TorchScriptModel>("model.pt"))
    .global_primitive<double>("dist", &dist, phasm::INOUT)
    .local<Vec>("coords")
        .array<Vec>(4)
            .accessor<double>([](Vec *s) { return &(s->x); })
                .primitive<double>("x", phasm::IN)
            .accessor<double>([](Vec *s) { return &(s->y); })
                .primitive<double>("y", phasm::IN)
            .end()
        .end()
    .finish();

void manhattan_dist(Vec* coords) {
    surrogate.bind_original_function([&](){wrapped::manhattan_dist(coords);})
             .bind_all_callsite_vars(coords)
             .call();
}
// clang-format on

/* The rest stands in for the program that calls manhattan_dist. */

template <void (*Function)(Vec *)>
static void call(const double *in, double *outputs) {
    Vec coords[] = {{in[0], in[1]}, {in[2], in[3]}, {in[4], in[5]}, {in[6], in[7]}};
    dist = in[8];
    Function(coords);
    outputs[0] = dist;
}

int main(int argc, char **argv) {
    const std::vector<problem_input> inputs(9, {0, 10, false});
    const problem_output output = {"dist", ""};
    const problem figure = {
        "figure2", inputs.data(), inputs.size(), &output, 1, call<wrapped::manhattan_dist>};
    return example_main(argc, argv, &figure, call<manhattan_dist>, surrogate);
}
