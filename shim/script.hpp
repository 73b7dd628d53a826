// TorchScript files.
#ifndef PHASM_SHIM_SCRIPT_HPP
#define PHASM_SHIM_SCRIPT_HPP

#include "module.hpp"

namespace torch::jit {
struct Graph;
struct Module;
} // namespace torch::jit

namespace shim {

// In evaluation mode and not frozen, with its tensors and the devices named in `forward` moved to
// `device`. What it throws reads on from the file's name.
torch::jit::Module load_script(const char *bytes, size_t size, at::Device device);

void inline_all(torch::jit::Graph &graph);

// phasm writes nothing to the host's streams.
void remove_printing(torch::jit::Graph &graph);

std::unique_ptr<Module> open_script(const phasm_backend_source &source, at::Device device,
                                    phasm_backend_signature &signature);

} // namespace shim

#endif
