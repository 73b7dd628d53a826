// The network as frozen TorchScript in libtorch: inference mode, one thread, one input tensor.
#include "common/peer_class.hpp"

#include <ATen/Parallel.h>
#include <torch/script.h>

#include <algorithm>
#include <sstream>
#include <string>

namespace {

// What tracing torch.nn.Linear and torch.nn.Tanh gives, and the fastest forms for one row and for
// many, which neither transpose the weights nor allocate for tanh.
enum class Spelling {
    traced,
    addmv,
    addmm
};

std::string expression(Spelling spelling, const phasm_layer &layer, const std::string &weights,
                       const std::string &biases) {
    std::string sums = "torch.linear(x, " + weights + ", " + biases + ")";
    if (spelling == Spelling::addmv) {
        sums = "torch.addmv(" + biases + ", " + weights + ", x)";
    } else if (spelling == Spelling::addmm) {
        sums = "torch.addmm(" + biases + ", x, " + weights + ")";
    }
    const char *tanh = spelling == Spelling::traced ? ".tanh()" : ".tanh_()";
    return sums + (layer.activation == PHASM_TANH ? tanh : "");
}

torch::jit::Module module_of(const task &task, Spelling spelling) {
    torch::jit::Module module("Network");
    module.register_attribute("training", c10::BoolType::get(), false);
    std::string source = "def forward(self, x):\n";
    for (size_t i = 0; i < task.network->layer_count; i++) {
        const phasm_layer &layer = task.network->layers[i];
        auto rows = static_cast<int64_t>(layer.outputs);
        auto columns = static_cast<int64_t>(layer.inputs);
        std::string weights = "weights" + std::to_string(i), biases = "biases" + std::to_string(i);
        torch::Tensor matrix = torch::from_blob(layer.weights, {rows, columns}).clone();
        module.register_buffer(weights,
                               spelling == Spelling::addmm ? matrix.t().contiguous() : matrix);
        module.register_buffer(biases, torch::from_blob(layer.biases, {rows}).clone());
        source += task.residual && rows == columns ? "    x = x + " : "    x = ";
        source += expression(spelling, layer, "self." + weights, "self." + biases) + "\n";
    }
    module.define(source + "    return x\n");
    return module;
}

torch::jit::Module frozen(const torch::jit::Module &module, torch::Device device) {
    std::stringstream file;
    module.save(file);
    return torch::jit::freeze(torch::jit::load(file, device));
}

template <Spelling spelling>
class TorchScript {
public:
    explicit TorchScript(const task &task)
        : rows_(task.rows), device_(task.device ? task.device : "cpu"),
          module_(frozen(module_of(task, spelling), device_)) {
        at::set_num_threads(1);
        input_ = spelling == Spelling::addmv ? input_[0] : input_;
    }

    void call(const double *inputs, double *outputs) {
        std::copy_n(inputs, rows_ * INPUTS, input_values_);
        stack_.assign(1, device_.is_cpu() ? input_ : input_.to(device_, torch::kFloat, true));
        forward_.run(stack_);
        const torch::Tensor &result = stack_.back().toTensor();
        const torch::Tensor &reachable = device_.is_cpu() ? result : output_.copy_(result);
        std::copy_n(reachable.data_ptr<float>(), rows_ * OUTPUTS, outputs);
    }

private:
    torch::Tensor on_host(int64_t columns) const {
        auto options = torch::TensorOptions().pinned_memory(device_.is_cuda());
        return torch::empty({static_cast<int64_t>(rows_), columns}, options);
    }

    c10::InferenceMode inference_mode_;
    size_t rows_;
    torch::Device device_;
    torch::jit::Module module_;
    torch::jit::Method forward_ = module_.get_method("forward");
    torch::Tensor input_ = on_host(INPUTS), output_ = on_host(OUTPUTS);
    float *input_values_ = input_.data_ptr<float>();
    torch::jit::Stack stack_;
};

} // namespace

void save_torchscript(const task *task, const char *path) {
    try {
        module_of(*task, Spelling::traced).save(path);
    } catch (const std::exception &failure) {
        std::fprintf(stderr, "%s\n", failure.what());
    }
}

const peer peer_torchscript_traced =
    peer_of<TorchScript<Spelling::traced>>("TorchScript, frozen, linear");
const peer peer_torchscript_addmv =
    peer_of<TorchScript<Spelling::addmv>>("TorchScript, frozen, addmv");
const peer peer_torchscript_addmm =
    peer_of<TorchScript<Spelling::addmm>>("TorchScript, frozen, addmm");
