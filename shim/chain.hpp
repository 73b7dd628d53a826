// Recognises a TorchScript graph that is a chain of affine maps and activations.
#ifndef PHASM_SHIM_CHAIN_HPP
#define PHASM_SHIM_CHAIN_HPP

#include <phasm/backend.h>

#include <torch/csrc/jit/ir/ir.h>

namespace shim {

namespace jit = torch::jit;

// Those of inner blocks too, in order.
std::vector<jit::Node *> nodes_of(jit::Block *block);

// The graph of what module_cut of backend.h describes. For a frozen graph that is no such chain, it
// throws the reason, which reads on from the file's name.
std::shared_ptr<jit::Graph> cut_chain(jit::Graph &whole, size_t layer,
                                      phasm_activation &activation);

} // namespace shim

#endif
