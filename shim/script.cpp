// Loads and freezes a TorchScript module, and runs its graph on the bare interpreter. The usual
// executor takes a lock, and stalls to profile and compile whenever it meets a new batch size.
#include "script.hpp"

#include "chain.hpp"
#include "quicken.hpp"

#include <caffe2/serialize/read_adapter_interface.h>
#include <torch/csrc/jit/passes/constant_propagation.h>
#include <torch/csrc/jit/passes/dead_code_elimination.h>
#include <torch/csrc/jit/passes/freeze_module.h>
#include <torch/csrc/jit/passes/frozen_conv_folding.h>
#include <torch/csrc/jit/passes/inliner.h>
#include <torch/csrc/jit/passes/remove_dropout.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/runtime/interpreter.h>
#include <torch/csrc/jit/serialization/import.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <stdexcept>

namespace shim {
namespace {

class Bytes : public caffe2::serialize::ReadAdapterInterface {
public:
    Bytes(const char *bytes, size_t size) : bytes_(bytes), size_(size) {}

    size_t size() const override { return size_; }

    size_t read(uint64_t position, void *to, size_t count, const char *) const override {
        position = std::min<uint64_t>(position, size_);
        count = std::min<size_t>(count, size_ - position);
        std::memcpy(to, bytes_ + position, count);
        return count;
    }

private:
    const char *bytes_;
    size_t size_;
};

// The name that follows `lead` in the text, or nothing.
std::string name_after(const std::string &text, const std::string &lead) {
    const size_t found = text.find(lead);
    if (found == std::string::npos) {
        return "";
    }
    const size_t start = found + lead.size();
    const std::string name = text.substr(start, text.find_first_of(" ('\n", start) - start);
    return name.substr(0, name.find_last_not_of('.') + 1);
}

std::string explain_load_failure(const std::string &text) {
    const std::string ours = "libtorch " PHASM_TORCH_VERSION;
    const std::string later = "export it with PyTorch " PHASM_TORCH_VERSION
                              ", or build phasm with PHASM_TORCH_ROOT at a later libtorch";
    const std::string unknown = name_after(text, "Unknown builtin op: ");
    const std::string own_class = name_after(text, "Unknown type name '__torch__.torch.classes.");
    const std::string changed = name_after(text, "aten::");
    if (unknown.rfind("aten::", 0) == 0 || unknown.rfind("prim::", 0) == 0) {
        return "uses the operator " + unknown + ", which is unknown to " + ours + "; " + later;
    }
    if (!unknown.empty() || !own_class.empty()) {
        return "uses the operator " + unknown + own_class + ", which is unknown to " + ours +
               "; write the model with PyTorch's own operators, or link the program with the "
               "library that defines this one";
    }
    if (text.find("maximum supported version") != std::string::npos) {
        return "is from a later PyTorch than " + ours + " can read; " + later;
    }
    if (!changed.empty()) {
        return "calls aten::" + changed + " as only a later PyTorch than " + ours + " can; " +
               later;
    }
    const size_t start = std::min(text.find_first_not_of(" \n"), text.size());
    const std::string line = text.substr(start, text.find('\n', start) - start).substr(0, 250);
    return "cannot be loaded by " + ours + " (" + line +
           "); if it is not damaged but from a later PyTorch, " + later;
}

// Tracing records the device that it ran on, and whether convolutions could use TF32 there.
void adapt_to_device(jit::Graph &graph, at::Device device) {
    for (jit::Node *node : nodes_of(graph.block())) {
        const jit::WithInsertPoint before(node);
        if (node->kind() == c10::prim::Constant &&
            node->output()->type()->kind() == c10::TypeKind::DeviceObjType) {
            node->output()->replaceAllUsesWith(graph.insertConstant(device));
        } else if (node->kind() == c10::aten::_convolution && node->hasNamedInput("allow_tf32")) {
            node->replaceInput(node->inputs().size() - 1, graph.insertConstant(false));
        }
    }
}

bool is_on(const jit::Node *node, const char *argument) {
    const auto value =
        node->hasNamedInput(argument) ? jit::toIValue(node->namedInput(argument)) : c10::nullopt;
    return value &&
           ((value->isBool() && value->toBool()) || (value->isDouble() && value->toDouble() > 0));
}

// Before the optimiser folds the evidence away.
void check_evaluates(jit::Graph &graph) {
    const std::string cure = "; call model.eval() before torch.jit.trace";
    for (const jit::Node *node : nodes_of(graph.block())) {
        if (node->kind() == c10::prim::SetAttr) {
            throw std::runtime_error("sets its attribute \"" + node->s(c10::attr::name) +
                                     "\" when called, so its answers may depend on earlier calls; "
                                     "make that state an input and an output");
        }
        if (!node->kind().is_aten() || !node->maybeSchema()) {
            continue;
        }
        if (node->kind() == c10::aten::grad || node->kind() == c10::aten::backward) {
            throw std::runtime_error("takes gradients when called, and phasm runs it without "
                                     "autograd; write the derivative out as a formula");
        }
        if (is_on(node, "train") && (is_on(node, "p") || is_on(node, "dropout"))) {
            throw std::runtime_error("has dropout fixed in training mode, so its answers are "
                                     "random" +
                                     cure + ", and give F.dropout training=self.training");
        }
        if (node->kind() == c10::aten::batch_norm && is_on(node, "training")) {
            throw std::runtime_error("has batch norm fixed in training mode, so a row's answer "
                                     "depends on the rest of its batch" +
                                     cure + ", and keep track_running_stats on");
        }
    }
}

// Threads share a module's attributes and constants, and so any view of them.
void check_writes_only_its_own(jit::Graph &graph) {
    std::set<const jit::Value *> shared;
    for (const jit::Node *node : nodes_of(graph.block())) {
        bool shares = node->kind() == c10::prim::GetAttr ||
                      (node->kind() == c10::prim::Constant &&
                       node->output()->type()->kind() == c10::TypeKind::TensorType);
        const c10::FunctionSchema *schema = node->maybeSchema();
        for (size_t i = 0;
             schema && i < std::min(schema->arguments().size(), node->inputs().size()); i++) {
            const c10::AliasInfo *alias = schema->arguments()[i].alias_info();
            if (alias && shared.count(node->input(i)) > 0) {
                if (alias->isWrite()) {
                    throw std::runtime_error(
                        "writes into one of its buffers or constants when called, so calls could "
                        "disturb each other; make that tensor in forward, with torch.zeros or "
                        "clone");
                }
                shares = true;
            }
        }
        if (shares) {
            shared.insert(node->outputs().begin(), node->outputs().end());
        }
    }
}

bool branches_on_values(jit::Graph &graph) {
    static const std::set<std::string> readers = {
        "aten::Bool",  "aten::Float",      "aten::FloatImplicit", "aten::allclose",
        "aten::equal", "aten::is_nonzero", "aten::item",          "prim::tolist"};
    const std::vector<jit::Node *> nodes = nodes_of(graph.block());
    return std::any_of(nodes.begin(), nodes.end(), [](const jit::Node *node) {
        return readers.count(node->kind().toQualString()) > 0 &&
               node->input(0)->type()->kind() == c10::TypeKind::TensorType;
    });
}

int choose_doubles(const jit::Module &module, jit::Graph &graph) {
    bool floats = false;
    bool doubles = false;
    const auto note = [&](const c10::IValue &value) {
        // Tracing keeps Python's numbers as doubles without axes.
        if (value.isTensor() && value.toTensor().defined() && value.toTensor().dim() > 0) {
            floats |= value.toTensor().scalar_type() == at::kFloat;
            doubles |= value.toTensor().scalar_type() == at::kDouble;
        }
    };
    for (const c10::IValue &attribute : module.attributes()) {
        note(attribute);
    }
    for (jit::Node *node : nodes_of(graph.block())) {
        if (node->kind() == c10::prim::Constant) {
            note(jit::toIValue(node->output()).value_or(c10::IValue()));
        }
    }
    return floats == doubles ? PHASM_CHOICE_OPEN : doubles ? PHASM_CHOICE_YES : PHASM_CHOICE_NO;
}

// In the order of their use, so the first is that of any scaling, or of the first layer's input.
void list_widths(jit::Graph &graph, phasm_backend_signature &signature) {
    const auto add = [&](int64_t length) {
        size_t *end = signature.widths + signature.width_count;
        if (length > 0 && signature.width_count < PHASM_BACKEND_MAX_WIDTHS &&
            std::find(signature.widths, end, static_cast<size_t>(length)) == end) {
            signature.widths[signature.width_count++] = static_cast<size_t>(length);
        }
    };
    for (jit::Node *node : nodes_of(graph.block())) {
        for (const jit::Value *input : node->inputs()) {
            const c10::IValue value = jit::toIValue(input).value_or(c10::IValue());
            const at::Tensor tensor = value.isTensor() ? value.toTensor() : at::Tensor();
            // A single number would be broadcast to any width.
            if (tensor.defined() && tensor.dim() <= 2 && tensor.numel() > 1) {
                add(tensor.size(-1));
                add(tensor.size(0) > 1 ? tensor.size(0) : 0);
            }
        }
    }
}

jit::Module frozen(const jit::Module &module) {
    try {
        return jit::freeze_module(module);
    } catch (const std::exception &) {
        return module; // it runs all the same, only more slowly
    }
}

class Script : public Module {
public:
    Script(const jit::Module &module, std::shared_ptr<jit::Graph> graph, at::Device device)
        : Module(device), self_(module._ivalue()), graph_(std::move(graph)),
          code_(quickened(*graph_), "forward") {
        const auto &arguments = module.get_method("forward").function().getSchema().arguments();
        arguments_.assign(arguments.begin() + 1, arguments.end());
    }

    void describe(phasm_backend_signature &signature) {
        for (size_t i = 0; i < arguments_.size(); i++) {
            const c10::Argument &argument = arguments_[i];
            if (names_.size() == i && c10::TensorType::get()->isSubtypeOf(*argument.type())) {
                names_.push_back(argument.name().c_str());
                signature.required = argument.default_value() ? signature.required : i + 1;
            } else if (!argument.default_value()) {
                throw std::runtime_error("takes \"" + argument.name() + "\" as " +
                                         argument.type()->annotation_str() +
                                         "; make forward take only tensors, each on its own");
            }
        }
        signature.count = names_.size();
        signature.names = names_.data();
    }

    void forward(std::vector<c10::IValue> &stack) const override {
        // A cut's own argument comes after those that take their defaults.
        const auto own = static_cast<ptrdiff_t>(graph_->inputs().size() - arguments_.size() - 1);
        for (size_t i = stack.size() - static_cast<size_t>(own); i < arguments_.size(); i++) {
            stack.insert(stack.end() - own, arguments_[i].default_value().value());
        }
        stack.insert(stack.begin(), self_);
        jit::InterpreterState(code_).run(stack);
    }

    std::unique_ptr<Module> cut(size_t layer, phasm_activation &activation) const override {
        return std::make_unique<Script>(self_.toModule(), cut_chain(*graph_, layer, activation),
                                        at::kCPU);
    }

private:
    c10::IValue self_;
    std::shared_ptr<jit::Graph> graph_;
    jit::Code code_;
    std::vector<c10::Argument> arguments_;
    std::vector<const char *> names_;
};

} // namespace

// Only its optimiser makes libtorch inline the calls within calls, and a host may have that off.
void inline_all(jit::Graph &graph) {
    const jit::GraphOptimizerEnabledGuard optimising(true);
    jit::Inline(graph);
}

jit::Module load_script(const char *bytes, size_t size, at::Device device) {
    try {
        jit::Module module = jit::load(std::make_shared<Bytes>(bytes, size), device);
        // Module::eval fails on a module that was frozen before it was saved.
        for (jit::Module part : module.modules()) {
            if (part.hasattr("training")) {
                part.setattr("training", false);
            }
        }
        if (module.find_method("forward")) {
            std::shared_ptr<jit::Graph> graph = module.get_method("forward").graph();
            inline_all(*graph);
            jit::ConstantPropagationImmutableTypes(graph);
            adapt_to_device(*graph, device);
            return module;
        }
    } catch (const std::exception &failure) {
        throw std::runtime_error(explain_load_failure(message_of(failure)));
    }
    throw std::runtime_error("has no method forward; give the module one, and export it again");
}

void remove_printing(jit::Graph &graph) {
    for (jit::Node *node : nodes_of(graph.block())) {
        if (node->kind() == c10::prim::Print || node->kind() == c10::aten::warn) {
            node->destroy();
        }
    }
    jit::EliminateDeadCode(graph.block());
}

std::unique_ptr<Module> open_script(const phasm_backend_source &source, at::Device device,
                                    phasm_backend_signature &signature) {
    const jit::Module module = frozen(load_script(source.bytes, source.size, device));
    std::shared_ptr<jit::Graph> graph = module.get_method("forward").graph()->copy();
    remove_printing(*graph);
    check_evaluates(*graph);
    check_writes_only_its_own(*graph);
    signature.doubles = choose_doubles(module, *graph);
    signature.branches = branches_on_values(*graph);
    list_widths(*graph, signature);
    // Not OptimizeFrozenGraph: libtorch 2.x folds batch norm into a linear layer even where that
    // changes the answers, as when a skip connection reads the layer too.
    jit::removeDropout(graph);
    jit::FoldFrozenConvBatchnorm(graph);
    auto script = std::make_unique<Script>(module, graph, device);
    script->describe(signature);
    return script;
}

} // namespace shim
