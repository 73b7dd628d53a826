// Turns rows of values into a module's arguments, and its results into plain arrays.
#include "module.hpp"

#include "dense.hpp"
#include "package.hpp"
#include "script.hpp"

#include <c10/core/DeviceGuard.h>

#include <algorithm>
#include <stdexcept>

namespace shim {
namespace {

// Enough for the interpreter's own use too, so that a usual call never grows the stack.
constexpr size_t spare_stack = 16;

template <typename Number>
void fill_rows(const phasm_backend_feed &feed, const phasm_backend_argument &argument,
               const double *inputs, size_t rows, Number *to) {
    const auto convert = [](double value) { return static_cast<Number>(value); };
    const bool whole = argument.count == feed.width;
    const size_t run = whole ? rows * feed.width : argument.count;
    for (size_t i = 0; i < (whole ? 1 : rows); i++) {
        const double *from = inputs + i * feed.width + argument.first;
        to = std::transform(from, from + run, to, convert);
    }
    for (; rows < feed.least_rows; rows++) {
        to = std::copy_n(to - argument.count, argument.count, to);
    }
}

at::Tensor make_argument(Lane &lane, const phasm_backend_feed &feed,
                         const phasm_backend_argument &argument, const double *inputs,
                         size_t rows) {
    c10::SmallVector<int64_t, PHASM_BACKEND_MAX_RANK + 1> shape;
    if (feed.batched) {
        shape.push_back(static_cast<int64_t>(std::max(rows, feed.least_rows)));
    }
    shape.append(argument.shape, argument.shape + argument.rank);
    at::Tensor tensor = lane.buffer(shape, feed.doubles ? at::kDouble : at::kFloat);
    if (feed.doubles) {
        fill_rows(feed, argument, inputs, rows, static_cast<double *>(tensor.data_ptr()));
    } else {
        fill_rows(feed, argument, inputs, rows, static_cast<float *>(tensor.data_ptr()));
    }
    return lane.upload(std::move(tensor));
}

at::Tensor tensor_of(const c10::IValue &value) {
    return value.isTensor() ? value.toTensor() : at::Tensor();
}

void spread(Lane &lane, const c10::IValue &value);

void spread_tuple(Lane &lane, const c10::ivalue::Tuple &tuple, const c10::TupleType &type) {
    for (size_t i = 0; i < tuple.size(); i++) {
        if (type.schema()) {
            lane.download(tensor_of(tuple.elements()[i]), {type.schema()->arguments()[i].name()});
        } else {
            spread(lane, tuple.elements()[i]);
        }
    }
}

void spread(Lane &lane, const c10::IValue &value) {
    if (value.isTuple()) {
        spread_tuple(lane, value.toTupleRef(), *value.toTupleRef().type());
    } else if (value.isList()) {
        for (const c10::IValue &element : value.toListRef()) {
            spread(lane, element);
        }
    } else if (value.isGenericDict()) {
        for (const auto &entry : value.toGenericDict()) {
            lane.download(tensor_of(entry.value()),
                          {entry.key().isString() ? entry.key().toStringRef() : "", true});
        }
    } else {
        lane.download(tensor_of(value));
    }
}

bool hand_over(const phasm_backend_call &call, const Lane &lane, size_t first, size_t rows) {
    c10::SmallVector<phasm_backend_result, 8> results;
    for (const auto &[tensor, label] : lane.results()) {
        phasm_backend_result result{};
        result.key = label.key ? label.key->c_str() : nullptr;
        result.unordered = label.unordered;
        result.was_complex = label.was_complex;
        if (tensor.defined()) {
            result.doubles = tensor.scalar_type() == at::kDouble;
            result.rank = tensor.sizes().size();
            result.shape = tensor.sizes().data();
            result.data = tensor.data_ptr();
        }
        results.push_back(result);
    }
    const phasm_backend_piece piece = {first, rows, results.size(), results.data()};
    return call.take(call.context, &piece) != 0;
}

at::Device device_to_load_on(const char *name) {
    try {
        return find_device(name);
    } catch (const std::exception &failure) {
        throw std::runtime_error("cannot be loaded: " + message_of(failure));
    }
}

} // namespace

std::string message_of(const std::exception &failure) {
    const auto *own = dynamic_cast<const c10::Error *>(&failure);
    return own ? own->what_without_backtrace() : failure.what();
}

std::string last_line(std::string text) {
    text.erase(text.find_last_not_of(" \n") + 1);
    const size_t cause = text.rfind("\nRuntimeError: ");
    return text.substr((cause == std::string::npos ? text.rfind('\n') : cause) + 1);
}

void Module::run(const phasm_backend_call &call) const {
    const phasm_backend_feed &feed = *call.feed;
    const auto start = [&](Lane &lane, size_t first, size_t rows) {
        std::vector<c10::IValue> stack;
        stack.reserve(feed.argument_count + spare_stack);
        for (size_t i = 0; i < feed.argument_count; i++) {
            stack.emplace_back(make_argument(lane, feed, feed.arguments[i],
                                             call.inputs + first * feed.width, rows));
        }
        forward(stack);
        for (size_t i = 0; i < stack.size(); i++) {
            if (stack[i].isTensor()) {
                lane.download(std::move(stack[i]).toTensor(), label(i));
            } else {
                spread(lane, stack[i]);
            }
        }
    };
    const auto finish = [&](const Lane &lane, size_t first, size_t rows) {
        return hand_over(call, lane, first, rows);
    };
    const size_t piece_rows =
        std::min(std::max(pipeline_.piece_rows(feed.width), feed.least_rows), feed.most_rows);
    try {
        pipeline_.run(call.rows, piece_rows, start, finish);
    } catch (const std::exception &failure) {
        throw std::runtime_error(last_line(message_of(failure)));
    }
}

std::unique_ptr<Module> load_module(const phasm_backend_source &source,
                                    phasm_backend_signature &signature) {
    const at::Device device = device_to_load_on(source.device);
    const c10::DeviceGuard guard(device);
    const phasm_backend_package *package = source.package;
    signature = {};
    signature.least_rows = package ? package->least_rows : 1;
    signature.most_rows = package ? package->most_rows : SIZE_MAX;
    if (package) {
        signature.count = signature.required = package->input_count;
        signature.doubles = package->doubles;
    }
    std::unique_ptr<Module> module =
        package ? open_package(*package, device) : open_script(source, device, signature);
    module->pipeline().settle();
    return module;
}

} // namespace shim
