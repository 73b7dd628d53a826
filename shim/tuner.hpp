// Trains the parameters of a composed module a step at a time.
#ifndef PHASM_SHIM_TUNER_HPP
#define PHASM_SHIM_TUNER_HPP

#include "composed.hpp"
#include "soap.hpp"

namespace shim {

class Tuner {
public:
    Tuner(const Composed &composed, const phasm_backend_tuning &tuning);

    // Goes back to the weights that were last kept, with a new optimiser.
    void restart();
    void keep();

    // With a null step, it only measures.
    double step(const phasm_backend_rows &rows, const phasm_backend_step *step);

private:
    void descend(const at::Tensor &answers, const at::Tensor &slopes,
                 const phasm_backend_step &step);

    const Composed &composed_;
    phasm_backend_tuning tuning_;
    std::vector<at::Tensor> parameters_;
    std::vector<at::Tensor> kept_;
    std::vector<double> units_; // what a step of 1 adds to each
    Matrices::Shapes shapes_;
    Matrices gradients_;
    Matrices moves_;
    std::optional<Soap> optimiser_;
};

} // namespace shim

#endif
