// A user's PyTorch model, whichever kind of file it came from.
#ifndef PHASM_SHIM_MODULE_HPP
#define PHASM_SHIM_MODULE_HPP

#include "pipeline.hpp"

#include <phasm/backend.h>

#include <ATen/core/ivalue.h>

namespace shim {

class Module {
public:
    explicit Module(at::Device device) : pipeline_(device) {}
    virtual ~Module() = default;

    const Pipeline &pipeline() const { return pipeline_; }

    // Replaces the arguments, which are tensors on the device, by the results.
    virtual void forward(std::vector<c10::IValue> &stack) const = 0;

    // For a result that is a bare tensor.
    virtual Label label(size_t /*result*/) const { return {}; }

    // As module_run and module_cut of backend.h.
    void run(const phasm_backend_call &call) const;
    virtual std::unique_ptr<Module> cut(size_t layer, phasm_activation &activation) const = 0;

private:
    Pipeline pipeline_;
};

// What it throws reads on from the file's name.
std::unique_ptr<Module> load_module(const phasm_backend_source &source,
                                    phasm_backend_signature &signature);

// The message, without a C++ backtrace.
std::string message_of(const std::exception &failure);

// The cause, which the interpreter puts after a traceback.
std::string last_line(std::string text);

} // namespace shim

#endif
