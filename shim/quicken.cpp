// These rewrites pay for phasm's own work around a small model.
#include "quicken.hpp"

#include <algorithm>
#include <set>

namespace shim {
namespace {

// Undefined unless the value is a constant, dense tensor of that rank.
at::Tensor constant_of(const jit::Value *value, int64_t rank) {
    const c10::IValue constant = jit::toIValue(value).value_or(c10::IValue());
    const at::Tensor tensor = constant.isTensor() ? constant.toTensor() : at::Tensor();
    return tensor.defined() && tensor.layout() == at::kStrided && tensor.dim() == rank
               ? tensor
               : at::Tensor();
}

// Where nothing else reads the layer's sums, the activation may overwrite them.
void activate_in_place(jit::Node *layer) {
    static const std::set<c10::Symbol> activations = {c10::aten::relu, c10::aten::sigmoid,
                                                      c10::aten::silu, c10::aten::tanh};
    const jit::use_list &uses = layer->output()->uses();
    jit::Node *user = uses.size() == 1 ? uses[0].user : nullptr;
    if (user && activations.count(user->kind()) > 0 &&
        user->owningBlock() == layer->owningBlock()) {
        const jit::WithInsertPoint here(user);
        const std::string name = std::string(user->kind().toQualString()) + "_";
        user->output()->replaceAllUsesWith(
            layer->owningGraph()->insert(c10::Symbol::fromQualString(name), {layer->output()}));
        user->destroy();
    }
}

// Given a matrix, aten::linear transposes its weights on every call, and then calls addmm.
void transpose_once(jit::Node *layer) {
    const at::Tensor weights = constant_of(layer->input(1), 2);
    if (!weights.defined() || !constant_of(layer->input(2), 1).defined()) {
        return;
    }
    jit::Graph &graph = *layer->owningGraph();
    const jit::WithInsertPoint here(layer);
    // BLAS is quicker on a transposed copy, which for a large layer is not worth its memory.
    constexpr int64_t most_copied = 1 << 18;
    jit::Value *transposed = graph.insertConstant(
        weights.numel() <= most_copied ? weights.t().contiguous() : weights.t());
    jit::Value *rank = graph.insert(c10::aten::dim, {layer->input(0)});
    jit::Node *choice =
        graph.insertNode(graph.create(c10::prim::If, {graph.insert(c10::aten::eq, {rank, 2})}, 1));
    layer->output()->replaceAllUsesWith(choice->output()->setType(c10::TensorType::get()));
    jit::Block *for_matrix = choice->addBlock();
    jit::Block *otherwise = choice->addBlock();
    const jit::WithInsertPoint inside(for_matrix);
    for_matrix->registerOutput(
        graph.insert(c10::aten::addmm, {layer->input(2), layer->input(0), transposed}));
    layer->moveBefore(otherwise->return_node());
    otherwise->registerOutput(layer->output());
}

} // namespace

std::shared_ptr<jit::Graph> quickened(jit::Graph &graph) {
    std::shared_ptr<jit::Graph> copy = graph.copy();
    std::vector<jit::Node *> layers = nodes_of(copy->block());
    const auto is_other = [](const jit::Node *node) { return node->kind() != c10::aten::linear; };
    layers.erase(std::remove_if(layers.begin(), layers.end(), is_other), layers.end());
    for (jit::Node *layer : layers) {
        activate_in_place(layer);
        transpose_once(layer);
    }
    return copy;
}

} // namespace shim
