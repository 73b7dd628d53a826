// AOTInductor packages.
#ifndef PHASM_SHIM_PACKAGE_HPP
#define PHASM_SHIM_PACKAGE_HPP

#include "module.hpp"

#include <torch/version.h>

#define PHASM_RUNS_PACKAGES (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 208)

namespace shim {

// What it throws reads on from the file's name.
std::unique_ptr<Module> open_package(const phasm_backend_package &package, at::Device device);

} // namespace shim

#endif
