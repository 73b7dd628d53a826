// Runs the compiled code of an AOTInductor package, on inputs that are checked here first.
#include "package.hpp"

#include <stdexcept>

#if PHASM_RUNS_PACKAGES

#include <torch/csrc/inductor/aoti_runner/model_container_runner.h>

#include <algorithm>
#include <thread>

namespace shim {
namespace {

using Runner = torch::inductor::AOTIModelContainerRunner;

// A call waits for a free instance of the model, and the instances share their weights.
constexpr unsigned least_instances = 4;

std::unique_ptr<Runner> make_runner(const phasm_backend_package &package, at::Device device) {
    const std::string type = c10::DeviceTypeName(device.type(), /*lower_case=*/true);
    if (type != package.device_type) {
        throw std::runtime_error("was compiled for " + std::string(package.device_type) +
                                 ", but the device is " + type +
                                 "; set PHASM_DEVICE to match, or compile it on that device");
    }
    try {
        return torch::inductor::getAOTIModelRunnerRegistry().at(type)(
            package.library, std::max(std::thread::hardware_concurrency(), least_instances),
            device.str(), package.folder, /*run_single_threaded=*/false);
    } catch (const std::exception &failure) {
        const std::string text = message_of(failure);
        throw std::runtime_error(
            "cannot be loaded by libtorch " PHASM_TORCH_VERSION " (" +
            text.substr(0, std::min<size_t>(text.find('\n'), 300)) +
            "); compile it with that PyTorch on this kind of machine, and see that TMPDIR may hold "
            "programs");
    }
}

class Package : public Module {
public:
    Package(const phasm_backend_package &package, at::Device device)
        : Module(device), runner_(make_runner(package, device)),
          type_(package.doubles == PHASM_CHOICE_YES ? at::kDouble : at::kFloat),
          least_rows_(package.least_rows), most_rows_(package.most_rows) {
        for (size_t i = 0; i < package.input_count; i++) {
            shapes_.emplace_back(package.inputs[i].shape,
                                 package.inputs[i].shape + package.inputs[i].rank);
        }
        if (package.keys) {
            keys_.assign(package.keys, package.keys + package.result_count);
        }
    }

    void forward(std::vector<c10::IValue> &stack) const override {
        std::vector<at::Tensor> inputs;
        inputs.reserve(stack.size());
        for (c10::IValue &argument : stack) {
            inputs.push_back(std::move(argument).toTensor());
        }
        check(inputs);
        stack.clear();
        for (at::Tensor &result : runner_->boxed_run(std::move(inputs))) {
            stack.emplace_back(std::move(result));
        }
    }

    Label label(size_t result) const override {
        return result < keys_.size() ? Label{keys_[result], true} : Label{};
    }

    std::unique_ptr<Module> cut(size_t, phasm_activation &) const override {
        throw std::runtime_error("is compiled code, whose layers cannot be seen");
    }

private:
    // `rows` is the length of the dynamic axis, once that is known.
    bool fits(const at::Tensor &input, at::IntArrayRef shape, size_t &rows) const {
        if (input.scalar_type() != type_ || input.sizes().size() != shape.size()) {
            return false;
        }
        if (shape.empty() || shape[0] != 0) {
            return input.sizes() == shape;
        }
        rows = rows ? rows : static_cast<size_t>(input.size(0));
        return rows == static_cast<size_t>(input.size(0)) && least_rows_ <= rows &&
               rows <= most_rows_ && input.sizes().slice(1) == shape.slice(1);
    }

    void check(const std::vector<at::Tensor> &inputs) const {
        bool fit = inputs.size() == shapes_.size();
        for (size_t i = 0, rows = 0; fit && i < inputs.size(); i++) {
            fit = fits(inputs[i], shapes_[i], rows);
        }
        if (!fit) {
            throw std::runtime_error("compiled for " + describe_inputs());
        }
    }

    std::string describe_inputs() const {
        std::string text = type_ == at::kDouble ? "float64" : "float32";
        for (const std::vector<int64_t> &shape : shapes_) {
            text += &shape == shapes_.data() ? " (" : ", (";
            for (size_t axis = 0; axis < shape.size(); axis++) {
                text += (axis ? ", " : "") + (shape[axis] ? std::to_string(shape[axis]) : "n");
            }
            text += ")";
        }
        return text;
    }

    std::unique_ptr<Runner> runner_;
    at::ScalarType type_;
    size_t least_rows_;
    size_t most_rows_;
    std::vector<std::vector<int64_t>> shapes_;
    std::vector<std::string> keys_;
};

} // namespace

std::unique_ptr<Module> open_package(const phasm_backend_package &package, at::Device device) {
    return std::make_unique<Package>(package, device);
}

} // namespace shim

#else

std::unique_ptr<shim::Module> shim::open_package(const phasm_backend_package &, at::Device) {
    throw std::runtime_error("is a package, which libtorch " PHASM_TORCH_VERSION " cannot run");
}

#endif
