// Dense networks as tensors on a device.
#ifndef PHASM_SHIM_DENSE_HPP
#define PHASM_SHIM_DENSE_HPP

#include "pipeline.hpp"

#include <phasm/backend.h>

#include <ATen/core/Tensor.h>

#include <optional>
#include <vector>

namespace shim {

// "cpu", "cuda" or "cuda:N", with null for "cpu". Throws unless the device is there.
at::Device find_device(const char *name);

// A view of host memory that holds `rows` rows of `columns`.
at::Tensor borrow(const float *values, size_t rows, size_t columns);

// `result` may be `values`.
void activate(phasm_activation activation, const at::Tensor &values, at::Tensor &result);

// Multiplies `gradient` by the activation's slope, given what went into it and what came out.
void apply_slope(phasm_activation activation, const at::Tensor &before, const at::Tensor &after,
                 at::Tensor &gradient);

// Throws unless each layer has a size, a known activation, and takes what the previous one gives.
void check_network(const phasm_network &network);

class DenseModel {
public:
    struct Answers {
        at::Tensor outputs;
        at::Tensor scores; // undefined without a guard, or unless asked for
    };

    DenseModel(const phasm_network &network, const phasm_layer *guard, at::Device device);

    // For rows that are on the device already.
    Answers forward(at::Tensor values, bool scored) const;
    void run(const float *inputs, size_t rows, float *outputs, float *scores) const;

private:
    struct Layer {
        Layer(const phasm_layer &layer, at::Device device);
        at::Tensor apply(const at::Tensor &values) const;

        at::Tensor weights; // inputs by outputs
        at::Tensor biases;
        phasm_activation activation;
    };

    Pipeline pipeline_;
    std::vector<Layer> layers_;
    std::optional<Layer> guard_;
    size_t inputs_;
    size_t outputs_;
};

} // namespace shim

#endif
