// Compiles, calls and saves a module that phasm wrote.
#include "composed.hpp"

#include "chain.hpp"
#include "dense.hpp"
#include "script.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <unordered_set>

namespace shim {
namespace {

at::Tensor table_on(at::Device device, const phasm_backend_table &table) {
    at::Tensor values = at::empty({static_cast<int64_t>(table.count)}, at::kDouble);
    std::copy_n(table.values, table.count, values.data_ptr<double>());
    if (table.columns > 0) {
        const auto columns = static_cast<int64_t>(table.columns);
        values = values.view({values.numel() / columns, columns});
    }
    const at::ScalarType type = table.type == PHASM_DOUBLE  ? at::kDouble
                                : table.type == PHASM_INT64 ? at::kLong
                                                            : at::kFloat;
    return values.to(device, type).detach();
}

// It throws if a GPU does not own the memory.
at::Tensor view_of(const phasm_backend_matrix &matrix, at::Device device) {
    const at::TensorOptions options(matrix.type == PHASM_DOUBLE  ? at::kDouble
                                    : matrix.type == PHASM_UINT8 ? at::kByte
                                                                 : at::kFloat);
    return at::from_blob(matrix.data,
                         {static_cast<int64_t>(matrix.rows), static_cast<int64_t>(matrix.columns)},
                         options.device(device));
}

bool holds_only_tensors(const c10::TypePtr &type) {
    const auto list = type->cast<c10::ListType>();
    const auto dict = type->cast<c10::DictType>();
    return (list || dict) && type->containedTypes().back()->kind() == c10::TypeKind::TensorType;
}

// Source for the list of a value's tensors, in the order of phasm_backend_piece.
// NOLINTNEXTLINE(misc-no-recursion): tuples nest.
std::string tensors_in(const std::string &value, const c10::TypePtr &type) {
    if (type->kind() == c10::TypeKind::TensorType) {
        return "[" + value + "]";
    }
    if (holds_only_tensors(type)) {
        return type->cast<c10::DictType>() ? value + ".values()" : value;
    }
    if (type->kind() == c10::TypeKind::TupleType && !type->containedTypes().empty()) {
        std::string sum;
        for (size_t i = 0; i < type->containedTypes().size(); i++) {
            sum += (i > 0 ? " + " : "") +
                   tensors_in(value + "[" + std::to_string(i) + "]", type->containedTypes()[i]);
        }
        return sum;
    }
    if (type->kind() != c10::TypeKind::AnyType && type->containedTypes().empty()) {
        return "[torch.zeros([0])]";
    }
    throw std::runtime_error("its forward returns a " + type->annotation_str() +
                             "; have it return tensors, alone or in a tuple, list or dict");
}

std::string results_method(const jit::Module &body, size_t count) {
    std::string arguments;
    for (size_t i = 0; i < count; i++) {
        arguments += (i > 0 ? ", a" : "a") + std::to_string(i);
    }
    const c10::FunctionSchema &schema = body.get_method("forward").function().getSchema();
    return "def results(self, " + arguments + "):\n    given = self.body.forward(" + arguments +
           ")\n    return " + tensors_in("given", schema.returns().at(0).type()) + "\n";
}

std::vector<at::Tensor> parameters_of(const jit::Module &module, bool with_parts) {
    std::vector<at::Tensor> parameters;
    std::unordered_set<const void *> seen;
    for (const at::Tensor &parameter : module.parameters(with_parts)) {
        if (parameter.is_floating_point() && parameter.numel() > 0 &&
            seen.insert(parameter.unsafeGetTensorImpl()).second) {
            parameters.push_back(parameter);
        }
    }
    return parameters;
}

} // namespace

Composed::Composed(const phasm_backend_recipe &recipe)
    : device_(find_device(recipe.device)),
      module_("__torch__.phasm.Surrogate", std::make_shared<jit::CompilationUnit>()),
      saves_body_(recipe.saves_body != 0) {
    const c10::InferenceMode for_autograd(false);
    const c10::DeviceGuard guard(device_);
    module_.register_attribute("training", c10::BoolType::get(), false);
    for (size_t i = 0; i < recipe.table_count; i++) {
        const phasm_backend_table &table = recipe.tables[i];
        const at::Tensor tensor = table_on(device_, table);
        if (table.is_parameter) {
            module_.register_parameter(table.name, tensor.requires_grad_(), false);
        } else {
            module_.register_buffer(table.name, tensor);
        }
    }
    if (recipe.body) {
        body_ = load_script(recipe.body, recipe.body_size, device_);
        module_.register_module("body", *body_);
        module_.define(results_method(*body_, recipe.body_arguments));
    }
    module_.define(recipe.text);
    std::shared_ptr<jit::Graph> graph = module_.get_method(recipe.method).graph()->copy();
    inline_all(*graph);
    remove_printing(*graph);
    code_.emplace(graph, recipe.method);
}

std::vector<at::Tensor> Composed::own_parameters() const {
    return parameters_of(module_, false);
}

std::vector<at::Tensor> Composed::body_parameters() const {
    return body_ ? parameters_of(*body_, true) : std::vector<at::Tensor>();
}

void Composed::copy_parameters(const Composed &other) {
    const std::vector<at::Tensor> from = parameters_of(other.module_, true);
    const std::vector<at::Tensor> to = parameters_of(module_, true);
    for (size_t i = 0; i < to.size(); i++) {
        to[i].detach().copy_(from.at(i));
    }
}

at::Tensor Composed::run(std::vector<c10::IValue> arguments) const {
    const c10::DeviceGuard guard(device_);
    std::optional<FullPrecision> precision;
    if (!device_.is_cpu()) {
        precision.emplace();
    }
    arguments.insert(arguments.begin(), module_._ivalue());
    try {
        jit::InterpreterState(*code_).run(arguments);
    } catch (const std::exception &failure) {
        throw std::runtime_error(last_line(message_of(failure)));
    }
    return arguments.at(0).toTensor();
}

void Composed::call(const phasm_backend_invocation &invocation) const {
    const at::Device place = invocation.on_device ? device_ : at::kCPU;
    std::vector<c10::IValue> arguments;
    arguments.reserve(invocation.argument_count);
    for (size_t i = 0; i < invocation.argument_count; i++) {
        arguments.emplace_back(view_of(invocation.arguments[i], place).to(device_));
    }
    view_of(invocation.result, at::kCPU).copy_(run(std::move(arguments)));
}

std::string Composed::save(const char *const *extras) const {
    jit::ExtraFilesMap files;
    for (; *extras; extras += 2) {
        files[extras[0]] = extras[1];
    }
    std::ostringstream bytes;
    (saves_body_ ? body_.value() : module_).save(bytes, files);
    return bytes.str();
}

} // namespace shim
