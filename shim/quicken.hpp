// Spares the layers of a frozen graph some calls and allocations, and changes none of their sums.
#ifndef PHASM_SHIM_QUICKEN_HPP
#define PHASM_SHIM_QUICKEN_HPP

#include "chain.hpp"

namespace shim {

// A copy, for inference only.
std::shared_ptr<jit::Graph> quickened(jit::Graph &graph);

} // namespace shim

#endif
