// Follows the inputs through a graph, to prove that all between two activations is affine. It never
// works out what an affine operator does: the caller learns that by running the cut.
#include "chain.hpp"

#include <torch/csrc/jit/passes/dead_code_elimination.h>
#include <torch/csrc/jit/passes/remove_mutation.h>

#include <stdexcept>
#include <unordered_map>

namespace shim {
namespace {

// Which of an operator's arguments may depend on the inputs.
enum class Rule {
    measure, // any, and the result does not depend on their values
    any,
    first,
    factor, // one of the first two
    addmm,  // the first, and one of the next two
    cast,   // the first, and it is left out
};

std::unordered_map<std::string, Rule> make_rules() {
    std::unordered_map<std::string, Rule> rules;
    const auto add = [&](Rule rule, std::initializer_list<const char *> names) {
        for (const char *name : names) {
            rules.emplace(name, rule);
        }
    };
    add(Rule::measure, {"size", "dim", "numel", "len", "dtype", "device"});
    add(Rule::any, {"add", "sub", "rsub", "cat", "concat", "concatenate", "stack", "hstack",
                    "column_stack", "ListConstruct", "ListUnpack", "TupleConstruct", "TupleUnpack",
                    "TupleIndex", "DictConstruct", "ConstantChunk", "__getitem__"});
    add(Rule::first, {"linear",
                      "batch_norm",
                      "div",
                      "neg",
                      "dropout",
                      "alpha_dropout",
                      "feature_dropout",
                      "flatten",
                      "unflatten",
                      "view",
                      "reshape",
                      "squeeze",
                      "unsqueeze",
                      "t",
                      "transpose",
                      "permute",
                      "contiguous",
                      "clone",
                      "detach",
                      "select",
                      "slice",
                      "narrow",
                      "split",
                      "split_with_sizes",
                      "chunk",
                      "unbind",
                      "index",
                      "index_select",
                      "sum",
                      "mean"});
    add(Rule::factor, {"mul", "matmul", "mm", "mv"});
    add(Rule::addmm, {"addmm"});
    add(Rule::cast, {"to"});
    return rules;
}

// Without the namespace, and without the mark of working in place.
std::string plain_name(const jit::Node *node) {
    std::string name = node->kind().toUnqualString();
    if (!node->kind().is_aten() && !node->kind().is_prim()) {
        return "";
    }
    if (name.front() != '_' && name.back() == '_') {
        name.pop_back();
    }
    return name;
}

bool has_constant(const jit::Node *node, const char *argument, const c10::IValue &expected) {
    const auto value = jit::toIValue(node->namedInput(argument));
    return value && *value == expected;
}

phasm_activation activation_of(const jit::Node *node) {
    static const std::unordered_map<std::string, phasm_activation> activations = {
        {"silu", PHASM_SILU}, {"tanh", PHASM_TANH},       {"relu", PHASM_RELU},
        {"gelu", PHASM_GELU}, {"sigmoid", PHASM_SIGMOID},
    };
    const auto found = activations.find(plain_name(node));
    if (found == activations.end()) {
        return PHASM_LINEAR;
    }
    if (found->second == PHASM_GELU && !has_constant(node, "approximate", "none")) {
        throw std::runtime_error("uses an approximate GELU, and the native engine's is exact");
    }
    return found->second;
}

bool casts_to_real(const jit::Node *node) {
    return !node->maybeSchema() || !node->hasNamedInput("dtype") ||
           has_constant(node, "dtype", at::kFloat) || has_constant(node, "dtype", at::kDouble) ||
           has_constant(node, "dtype", {});
}

class Chain {
public:
    explicit Chain(jit::Graph &graph) {
        for (const jit::Value *input : graph.inputs().slice(1)) {
            if (input->type()->kind() == c10::TypeKind::TensorType) {
                layers_[input] = 0;
            }
        }
        for (jit::Node *node : graph.nodes()) {
            const phasm_activation activation = activation_of(node);
            if (activation != PHASM_LINEAR && varies(node->input(0))) {
                activations.push_back(node);
                layers_[node->output()] = activations.size();
            } else {
                follow(node);
            }
        }
        varies(graph.outputs()[0]);
    }

    std::vector<jit::Node *> activations;
    std::vector<jit::Node *> casts;

private:
    // Whether the value depends on the inputs, which it may do only through the latest activation.
    bool varies(const jit::Value *value) const {
        const auto found = layers_.find(value);
        if (found != layers_.end() && found->second != activations.size()) {
            throw std::runtime_error("has a path that goes around an activation, so it is no plain "
                                     "chain of layers");
        }
        return found != layers_.end();
    }

    static bool obeys(const jit::Node *node, Rule rule, const std::vector<bool> &varying) {
        const auto count = [&](ptrdiff_t first) {
            return std::count(varying.begin() + first, varying.end(), true);
        };
        // Writing into a constant would make it vary.
        if (node->maybeSchema() && node->schema().is_mutable() &&
            (!varying[0] || node->hasNamedInput("out"))) {
            return false;
        }
        switch (rule) {
        case Rule::first:
            return count(1) == 0 && casts_to_real(node) &&
                   !(node->maybeSchema() && node->hasNamedInput("rounding_mode") &&
                     !has_constant(node, "rounding_mode", {}));
        case Rule::cast:
            return count(1) == 0 && casts_to_real(node) && !node->hasNamedInput("other");
        case Rule::factor:
            return count(0) == 1;
        case Rule::addmm:
            return count(1) <= 1;
        default:
            return true;
        }
    }

    // A branch may depend on shapes, as the checks in scripted layers do.
    bool follow_blocks(jit::Node *node) {
        bool result_varies = false;
        for (jit::Block *block : node->blocks()) {
            for (jit::Node *inner : block->nodes()) {
                follow(inner);
            }
            for (const jit::Value *output : block->outputs()) {
                result_varies |= varies(output);
            }
        }
        return result_varies;
    }

    void follow(jit::Node *node) {
        static const std::unordered_map<std::string, Rule> rules = make_rules();
        const auto rule = rules.find(plain_name(node));
        if (rule != rules.end() && rule->second == Rule::measure) {
            return;
        }
        std::vector<bool> varying;
        for (const jit::Value *input : node->inputs()) {
            varying.push_back(varies(input));
        }
        const bool takes = std::count(varying.begin(), varying.end(), true) > 0;
        const bool gives = follow_blocks(node);
        const bool affine = takes ? rule != rules.end() && obeys(node, rule->second, varying)
                                  : !gives || node->kind() == c10::prim::If;
        if (!affine || node->kind() == c10::prim::GetAttr) {
            throw std::runtime_error(std::string("uses ") + node->kind().toQualString() +
                                     (rule == rules.end() ? ", which the native engine lacks"
                                                          : " in a way that is not linear"));
        }
        if (takes && rule->second == Rule::cast) {
            casts.push_back(node);
        }
        for (const jit::Value *output : node->outputs()) {
            if (takes || gives) {
                layers_[output] = activations.size();
            }
        }
    }

    // For each value that depends on the inputs, how many activations came before it.
    std::unordered_map<const jit::Value *, size_t> layers_;
};

void compute_in_double(jit::Graph &graph, const Chain &chain) {
    for (jit::Node *cast : chain.casts) {
        cast->output()->replaceAllUsesWith(cast->input(0));
    }
    for (jit::Node *node : nodes_of(graph.block())) {
        if (node->kind() == c10::prim::Constant && node->hasAttribute(c10::attr::value) &&
            node->kindOf(c10::attr::value) == jit::AttributeKind::t) {
            const at::Tensor tensor = node->t(c10::attr::value).cpu();
            node->t_(c10::attr::value,
                     tensor.is_floating_point() ? tensor.to(at::kDouble) : tensor);
            node->output()->setType(c10::TensorType::get());
        }
    }
}

} // namespace

std::vector<jit::Node *> nodes_of(jit::Block *block) {
    std::vector<jit::Node *> nodes;
    for (jit::Node *node : block->nodes()) {
        nodes.push_back(node);
        for (jit::Block *inner : node->blocks()) {
            const std::vector<jit::Node *> more = nodes_of(inner);
            nodes.insert(nodes.end(), more.begin(), more.end());
        }
    }
    return nodes;
}

std::shared_ptr<jit::Graph> cut_chain(jit::Graph &whole, size_t layer,
                                      phasm_activation &activation) {
    std::shared_ptr<jit::Graph> graph = whole.copy();
    jit::RemoveListMutation(graph);
    jit::RemoveTensorMutation(graph);
    const Chain chain(*graph);
    compute_in_double(*graph, chain);
    if (layer > 0) {
        jit::Node *before = chain.activations.at(layer - 1);
        const jit::WithInsertPoint here(before);
        jit::Value *given = graph->addInput()->setType(c10::TensorType::get());
        before->output()->replaceAllUsesWith(
            graph->insert(c10::aten::reshape_as, {given, before->input(0)}));
    }
    activation = PHASM_LINEAR;
    if (layer < chain.activations.size()) {
        jit::Node *after = chain.activations[layer];
        activation = activation_of(after);
        graph->return_node()->replaceInput(0, after->input(0));
        // All that follows must go, or it could work in place on what is now the result.
        for (jit::Node *last = nullptr; last != after;) {
            last = graph->return_node()->prev();
            last->destroy();
        }
    }
    jit::EliminateDeadCode(graph);
    return graph;
}

} // namespace shim
