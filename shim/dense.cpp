// Finds devices, and runs dense networks on them.
#include "dense.hpp"

#include <ATen/ops/addmm.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/gelu_backward.h>
#include <ATen/ops/sigmoid.h>
#include <ATen/ops/sigmoid_backward.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/silu_backward.h>
#include <ATen/ops/tanh.h>
#include <ATen/ops/tanh_backward.h>
#include <ATen/ops/threshold.h>
#include <ATen/ops/threshold_backward.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <algorithm>
#include <stdexcept>
#include <string>

namespace shim {
namespace {

// The N of "cuda:N", 0 for "cuda", and -1 for anything else.
int cuda_index(const std::string &name) {
    const std::string prefix = "cuda:";
    if (name.compare(0, prefix.size(), prefix) != 0) {
        return name == "cuda" ? 0 : -1;
    }
    const std::string digits = name.substr(prefix.size());
    const bool is_number = !digits.empty() && digits.size() <= 6 &&
                           digits.find_first_not_of("0123456789") == std::string::npos;
    return is_number ? std::stoi(digits) : -1;
}

} // namespace

at::Device find_device(const char *name) {
    const std::string text = name ? name : "cpu";
    if (text == "cpu") {
        return at::kCPU;
    }
    const int index = cuda_index(text);
    if (index < 0) {
        throw std::invalid_argument("\"" + text + "\" is not a device; use cpu, cuda or cuda:N");
    }
    const std::string missing = "no GPU for device \"" + text + "\": ";
    if (!c10::impl::hasDeviceGuardImpl(at::kCUDA)) {
        throw std::runtime_error(missing +
                                 "libtorch " PHASM_TORCH_VERSION " was built without CUDA; use "
                                 "cpu, or build phasm with PHASM_TORCH_ROOT at a CUDA libtorch");
    }
    const auto count = c10::impl::getDeviceGuardImpl(at::kCUDA)->deviceCount();
    if (index >= count) {
        throw std::runtime_error(missing + "CUDA sees " + std::to_string(count) +
                                 "; use cpu, or check the driver and CUDA_VISIBLE_DEVICES");
    }
    return {at::kCUDA, static_cast<at::DeviceIndex>(index)};
}

at::Tensor borrow(const float *values, size_t rows, size_t columns) {
    return at::from_blob(const_cast<float *>(values),
                         {static_cast<int64_t>(rows), static_cast<int64_t>(columns)}, at::kFloat);
}

void activate(phasm_activation activation, const at::Tensor &values, at::Tensor &result) {
    switch (activation) {
    case PHASM_LINEAR:
        result.copy_(values);
        break;
    case PHASM_SILU:
        at::silu_out(result, values);
        break;
    case PHASM_TANH:
        at::tanh_out(result, values);
        break;
    case PHASM_RELU:
        at::threshold_out(result, values, 0, 0);
        break;
    case PHASM_GELU:
        at::gelu_out(result, values);
        break;
    case PHASM_SIGMOID:
        at::sigmoid_out(result, values);
        break;
    }
}

void apply_slope(phasm_activation activation, const at::Tensor &before, const at::Tensor &after,
                 at::Tensor &gradient) {
    switch (activation) {
    case PHASM_LINEAR:
        break;
    case PHASM_SILU:
        at::silu_backward_out(gradient, gradient, before);
        break;
    case PHASM_TANH:
        at::tanh_backward_out(gradient, gradient, after);
        break;
    case PHASM_RELU:
        at::threshold_backward_out(gradient, gradient, before, 0);
        break;
    case PHASM_GELU:
        at::gelu_backward_out(gradient, gradient, before);
        break;
    case PHASM_SIGMOID:
        at::sigmoid_backward_out(gradient, gradient, after);
        break;
    }
}

void check_network(const phasm_network &network) {
    if (network.layer_count == 0) {
        throw std::invalid_argument("the network has no layers");
    }
    for (size_t i = 0; i < network.layer_count; i++) {
        const phasm_layer &layer = network.layers[i];
        const std::string name = "layer " + std::to_string(i) + " of the network ";
        if (layer.inputs == 0 || layer.outputs == 0) {
            throw std::invalid_argument(name + "has no inputs or no outputs");
        }
        if (i > 0 && layer.inputs != network.layers[i - 1].outputs) {
            throw std::invalid_argument(name + "does not take what the layer before it gives");
        }
        if (layer.activation > PHASM_SIGMOID) {
            throw std::invalid_argument(name + "has an unknown activation");
        }
    }
}

DenseModel::Layer::Layer(const phasm_layer &layer, at::Device device)
    : weights(borrow(layer.weights, layer.outputs, layer.inputs).clone().to(device).t()),
      biases(borrow(layer.biases, 1, layer.outputs).clone().to(device)),
      activation(layer.activation) {}

at::Tensor DenseModel::Layer::apply(const at::Tensor &values) const {
    at::Tensor result = at::addmm(biases, values, weights);
    activate(activation, result, result);
    return result;
}

DenseModel::DenseModel(const phasm_network &network, const phasm_layer *guard, at::Device device)
    : pipeline_(device) {
    check_network(network);
    const phasm_layer &last = network.layers[network.layer_count - 1];
    if (guard && (guard->inputs != last.inputs || guard->outputs != last.inputs)) {
        throw std::invalid_argument("the guard does not fit the network's last layer");
    }
    inputs_ = network.layers[0].inputs;
    outputs_ = last.outputs;
    for (size_t i = 0; i < network.layer_count; i++) {
        layers_.emplace_back(network.layers[i], device);
    }
    if (guard) {
        guard_.emplace(*guard, device);
        guard_->weights = guard_->weights.triu();
    }
    pipeline_.settle();
}

DenseModel::Answers DenseModel::forward(at::Tensor values, bool scored) const {
    for (size_t i = 0; i + 1 < layers_.size(); i++) {
        values = layers_[i].apply(values);
    }
    return {layers_.back().apply(values),
            scored && guard_ ? guard_->apply(values).square_().sum(1) : at::Tensor()};
}

void DenseModel::run(const float *inputs, size_t rows, float *outputs, float *scores) const {
    const auto start = [&](Lane &lane, size_t first, size_t count) {
        const at::Tensor staged =
            lane.buffer({static_cast<int64_t>(count), static_cast<int64_t>(inputs_)}, at::kFloat);
        std::copy_n(inputs + first * inputs_, count * inputs_, staged.data_ptr<float>());
        const Answers answers = forward(lane.upload(staged), scores != nullptr);
        lane.download(answers.outputs);
        lane.download(answers.scores);
    };
    const auto finish = [&](const Lane &lane, size_t first, size_t count) {
        const auto &results = lane.results();
        std::copy_n(results[0].tensor.data_ptr<float>(), count * outputs_,
                    outputs + first * outputs_);
        if (results[1].tensor.defined()) {
            std::copy_n(results[1].tensor.data_ptr<float>(), count, scores + first);
        } else if (scores) {
            std::fill_n(scores + first, count, 0.0F);
        }
        return true;
    };
    pipeline_.run(rows, pipeline_.piece_rows(inputs_ + outputs_), start, finish);
}

} // namespace shim
