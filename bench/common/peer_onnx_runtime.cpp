// The network in ONNX Runtime: fully optimised, one thread, tensors allocated and bound once.
#include "common/peer_class.hpp"

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <string>
#include <vector>

namespace {

// Just enough of protobuf to write a model. The field numbers are those of onnx.proto.
std::string varint(size_t value) {
    std::string bytes;
    for (; value >= 128; value >>= 7) {
        bytes += static_cast<char>(value | 128);
    }
    return bytes + static_cast<char>(value);
}

std::string field(size_t number, size_t value) {
    return varint(number << 3) + varint(value);
}

std::string field(size_t number, const std::string &bytes) {
    return varint(number << 3 | 2) + varint(bytes.size()) + bytes;
}

constexpr size_t float_type = 1;

std::string matrix(const std::string &name, size_t rows, size_t columns, const float *values) {
    std::string raw(reinterpret_cast<const char *>(values), rows * columns * sizeof(float));
    return field(1, rows) + field(1, columns) + field(2, float_type) + field(8, name) +
           field(9, raw);
}

std::string declaration(const std::string &name, size_t rows, size_t columns) {
    std::string shape = field(1, field(1, rows)) + field(1, field(1, columns));
    return field(1, name) + field(2, field(1, field(1, float_type) + field(2, shape)));
}

// Gemm and Tanh, as torch.onnx.export writes a layer. ONNX Runtime fuses the two.
std::string graph_layer(const phasm_layer &layer, const std::string &in, const std::string &out) {
    constexpr size_t node = 1, initializer = 5, integer_type = 2;
    bool linear = layer.activation == PHASM_LINEAR;
    std::string weights = out + "_weights", biases = out + "_biases";
    std::string sums = linear ? out : out + "_sums";
    std::string transposed = field(1, "transB") + field(3, 1) + field(20, integer_type);
    return field(initializer, matrix(weights, layer.outputs, layer.inputs, layer.weights)) +
           field(initializer, matrix(biases, 1, layer.outputs, layer.biases)) +
           field(node, field(1, in) + field(1, weights) + field(1, biases) + field(2, sums) +
                           field(4, "Gemm") + field(5, transposed)) +
           (linear ? "" : field(node, field(1, sums) + field(2, out) + field(4, "Tanh")));
}

const char *const input_name = "x";
const char *const output_name = "y";

std::string model(const phasm_network &network, size_t rows) {
    constexpr size_t format_version = 8, operator_set = 17;
    std::string graph = field(2, "network") + field(11, declaration(input_name, rows, INPUTS)) +
                        field(12, declaration(output_name, rows, OUTPUTS));
    std::string in = input_name;
    for (size_t i = 0; i < network.layer_count; i++) {
        std::string out = i + 1 < network.layer_count ? "h" + std::to_string(i) : output_name;
        graph += graph_layer(network.layers[i], in, out);
        in = out;
    }
    return field(1, format_version) + field(7, graph) + field(8, field(2, operator_set));
}

Ort::Value rows_over(std::vector<float> &values, int64_t columns) {
    const int64_t shape[] = {static_cast<int64_t>(values.size()) / columns, columns};
    auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
    return Ort::Value::CreateTensor<float>(memory, values.data(), values.size(), shape, 2);
}

template <bool with_arena>
class OnnxRuntime {
public:
    explicit OnnxRuntime(const task &task)
        : input_values_(task.rows * INPUTS), output_values_(task.rows * OUTPUTS) {
        environment_.DisableTelemetryEvents();
        Ort::SessionOptions options;
        options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1);
        options.SetGraphOptimizationLevel(ORT_ENABLE_ALL);
        if (!with_arena) {
            options.DisableCpuMemArena(); // malloc is quicker for small tensors
        }
        std::string bytes = model(*task.network, task.rows);
        session_ = Ort::Session(environment_, bytes.data(), bytes.size(), options);
        binding_ = Ort::IoBinding(session_);
        binding_.BindInput(input_name, input_);
        binding_.BindOutput(output_name, output_);
    }

    void call(const double *inputs, double *outputs) {
        std::copy_n(inputs, input_values_.size(), input_values_.begin());
        session_.Run(run_options_, binding_);
        std::copy(output_values_.begin(), output_values_.end(), outputs);
    }

private:
    Ort::Env environment_{ORT_LOGGING_LEVEL_ERROR};
    Ort::Session session_{nullptr};
    Ort::IoBinding binding_{nullptr};
    Ort::RunOptions run_options_;
    std::vector<float> input_values_, output_values_;
    Ort::Value input_ = rows_over(input_values_, INPUTS);
    Ort::Value output_ = rows_over(output_values_, OUTPUTS);
};

} // namespace

const peer peer_onnx_runtime = peer_of<OnnxRuntime<false>>("ONNX Runtime");
const peer peer_onnx_runtime_arena = peer_of<OnnxRuntime<true>>("ONNX Runtime, with its arena");
