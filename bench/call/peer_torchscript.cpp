// The network as frozen TorchScript in libtorch: inference mode, one thread, one input tensor.
#include "peer_class.hpp"

#include <ATen/Parallel.h>
#include <torch/script.h>

#include <algorithm>
#include <string>

namespace {

// What tracing torch.nn.Linear and torch.nn.Tanh gives, and the fastest form for one row, which
// neither transposes the weights nor allocates for tanh.
enum class Spelling {
    traced,
    tuned
};

std::string statement(Spelling spelling, const phasm_layer &layer, const std::string &weights,
                      const std::string &biases) {
    bool tuned = spelling == Spelling::tuned;
    std::string sums = tuned ? "torch.addmv(" + biases + ", " + weights + ", x)"
                             : "torch.linear(x, " + weights + ", " + biases + ")";
    const char *tanh = tuned ? ".tanh_()" : ".tanh()";
    return "    x = " + sums + (layer.activation == PHASM_TANH ? tanh : "") + "\n";
}

torch::jit::Module frozen_module(const phasm_network &network, Spelling spelling) {
    torch::jit::Module module("Network");
    module.register_attribute("training", c10::BoolType::get(), false);
    std::string source = "def forward(self, x):\n";
    for (size_t i = 0; i < network.layer_count; i++) {
        const phasm_layer &layer = network.layers[i];
        auto rows = static_cast<int64_t>(layer.outputs);
        auto columns = static_cast<int64_t>(layer.inputs);
        std::string weights = "weights" + std::to_string(i), biases = "biases" + std::to_string(i);
        module.register_buffer(weights, torch::from_blob(layer.weights, {rows, columns}).clone());
        module.register_buffer(biases, torch::from_blob(layer.biases, {rows}).clone());
        source += statement(spelling, layer, "self." + weights, "self." + biases);
    }
    module.define(source + "    return x\n");
    return torch::jit::freeze(module);
}

template <Spelling spelling>
class TorchScript {
public:
    explicit TorchScript(const phasm_network &network)
        : forward_(frozen_module(network, spelling).get_method("forward")) {
        at::set_num_threads(1);
        input_ = spelling == Spelling::tuned ? input_[0] : input_;
    }

    void call(const double *inputs, double *outputs) {
        std::copy_n(inputs, INPUTS, input_values_);
        stack_.assign(1, input_);
        forward_.run(stack_);
        std::copy_n(stack_.back().toTensor().data_ptr<float>(), OUTPUTS, outputs);
    }

private:
    c10::InferenceMode inference_mode_;
    torch::jit::Method forward_;
    float input_values_[INPUTS] = {};
    torch::Tensor input_ = torch::from_blob(input_values_, {1, INPUTS});
    torch::jit::Stack stack_;
};

} // namespace

const peer peer_torchscript_traced =
    peer_of<TorchScript<Spelling::traced>>("TorchScript, frozen, linear");
const peer peer_torchscript_tuned =
    peer_of<TorchScript<Spelling::tuned>>("TorchScript, frozen, addmv");
