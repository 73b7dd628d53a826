// Trains a dense network a step at a time.
#ifndef PHASM_SHIM_TRAINER_HPP
#define PHASM_SHIM_TRAINER_HPP

#include "soap.hpp"

namespace shim {

// The loss of the weighted squares, which it overwrites. Turns their slopes into that loss's.
// Both have a column per row.
double total_loss(at::Tensor &squares, at::Tensor &slopes, const phasm_backend_rows &rows);

class Trainer {
public:
    Trainer(const phasm_network &network, const phasm_backend_training &training,
            const phasm_backend_sharing *sharing, at::Device device);

    double measure(const phasm_backend_rows &rows);
    double step(const phasm_backend_rows &rows, const phasm_backend_step &step);
    void read(phasm_network &network) const;

private:
    // One layer's values for a batch. Each has a column per row of the batch, which keeps the
    // ones that stand for the bias out of the way of the activation.
    struct Values {
        at::Tensor inputs_and_ones;
        at::Tensor transposed; // a view of those
        at::Tensor inputs;     // a view without the ones
        at::Tensor sums;       // or the activation's slopes there, after fused_silu
        at::Tensor slopes;     // of the loss, by the sums
    };
    using Batch = std::vector<Values>;

    bool fused_silu(size_t layer) const;
    void resize(Batch &batch, size_t rows) const;
    double forward(Batch &batch, const phasm_backend_rows &rows);
    void backward(Batch &batch);
    void exchange(void (*function)(void *, float *), at::Tensor &values) const;

    std::vector<phasm_activation> activations_;
    Matrices::Shapes shapes_;
    phasm_backend_sharing sharing_; // all zero for a trainer that is alone
    std::vector<size_t> owners_;
    Matrices weights_; // each with its biases as a last column
    Matrices gradients_;
    Matrices own_weights_; // views of the layers that this trainer moves
    Matrices own_gradients_;
    std::vector<at::Tensor> backward_weights_; // transposed views without the biases
    Soap optimiser_;
    Batch stepping_;
    Batch measuring_;
};

} // namespace shim

#endif
