// The network in Eigen, with every size known to the compiler, in each way that may be its fastest.
#include "peers.h"

// gcc warns about Eigen's own code once it is inlined into ours.
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Waggressive-loop-optimizations"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

#include <Eigen/Core>

#include <array>
#include <cstdio>

namespace {

enum class Product {
    columns,
    rows,
    lazy
};

template <int Inputs, int Outputs, Product Way>
class Layer {
public:
    using Input = Eigen::Matrix<float, Inputs, 1>;
    using Output = Eigen::Matrix<float, Outputs, 1>;

    void load(const phasm_layer &layer) {
        weights_ = Eigen::Matrix<float, Outputs, Inputs, Eigen::RowMajor>::Map(layer.weights);
        biases_ = Output::Map(layer.biases);
    }

    Output operator()(const Input &input) const {
        if constexpr (Way == Product::lazy) {
            return biases_ + weights_.lazyProduct(input);
        }
        Output sums = biases_;
        sums.noalias() += weights_ * input;
        return sums;
    }

private:
    static constexpr int order = Way == Product::rows ? Eigen::RowMajor : Eigen::ColMajor;
    Eigen::Matrix<float, Outputs, Inputs, order> weights_;
    Output biases_;
};

struct Function {
    virtual ~Function() = default;
    virtual void call(const double *inputs, double *outputs) const = 0;
};

// Only the square layers leave a choice: the others are vectorised along their long side.
template <size_t Depth, int Width, Product Way>
class Network final : public Function {
public:
    explicit Network(const phasm_network &network) {
        first_.load(network.layers[0]);
        for (size_t i = 1; i < Depth; i++) {
            middle_[i - 1].load(network.layers[i]);
        }
        last_.load(network.layers[Depth]);
    }

    // Without `flatten`, gcc leaves some of Eigen's small functions as calls.
    [[gnu::flatten]] void call(const double *inputs, double *outputs) const override {
        Eigen::Matrix<float, Width, 1> hidden =
            first_(Eigen::Matrix<double, INPUTS, 1>::Map(inputs).cast<float>()).array().tanh();
        for (const auto &layer : middle_) {
            hidden = layer(hidden).array().tanh();
        }
        Eigen::Matrix<double, OUTPUTS, 1>::Map(outputs) = last_(hidden).template cast<double>();
    }

private:
    Layer<INPUTS, Width, Product::lazy> first_;
    std::array<Layer<Width, Width, Way>, Depth - 1> middle_;
    Layer<Width, OUTPUTS, Product::rows> last_;
};

template <size_t Depth, int Width, Product Way>
Function *make_if_shaped(const phasm_network &network) {
    bool shaped = network.layer_count == Depth + 1 && network.layers[0].outputs == Width;
    return shaped ? new Network<Depth, Width, Way>(network) : nullptr;
}

template <Product Way>
void *open(const task *task) {
    const phasm_network *network = task->network;
    for (auto make :
         {make_if_shaped<2, 32, Way>, make_if_shaped<3, 64, Way>, make_if_shaped<4, 128, Way>}) {
        if (Function *function = make(*network)) {
            return function;
        }
    }
    std::fputs("Eigen: no network of this size was compiled\n", stderr);
    return nullptr;
}

void call(void *context, const double *inputs, double *outputs) {
    static_cast<Function *>(context)->call(inputs, outputs);
}

int close(void *context) {
    delete static_cast<Function *>(context);
    return 1;
}

} // namespace

const peer peer_eigen_columns = {"Eigen, column-major", open<Product::columns>, call, close, false};
const peer peer_eigen_rows = {"Eigen, row-major", open<Product::rows>, call, close, false};
const peer peer_eigen_lazy = {"Eigen, lazy product", open<Product::lazy>, call, close, false};
