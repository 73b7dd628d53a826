// A TorchScript module that is compiled from phasm's source, around a user's module or none.
#ifndef PHASM_SHIM_COMPOSED_HPP
#define PHASM_SHIM_COMPOSED_HPP

#include <phasm/backend.h>

#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/runtime/interpreter.h>

#include <optional>
#include <string>
#include <vector>

namespace shim {

class Composed {
public:
    explicit Composed(const phasm_backend_recipe &recipe);

    at::Device device() const { return device_; }

    // Each once, though layers may share it.
    std::vector<at::Tensor> own_parameters() const;
    std::vector<at::Tensor> body_parameters() const;
    void copy_parameters(const Composed &other);

    // The recipe's method, on tensors that are on the device.
    at::Tensor run(std::vector<c10::IValue> arguments) const;

    void call(const phasm_backend_invocation &invocation) const;
    std::string save(const char *const *extras) const;

private:
    at::Device device_;
    torch::jit::Module module_;
    std::optional<torch::jit::Module> body_;
    bool saves_body_;
    std::optional<torch::jit::Code> code_;
};

} // namespace shim

#endif
