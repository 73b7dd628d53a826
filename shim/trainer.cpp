// The forward and backward passes, written out on tensors that are allocated once. For a small
// network autograd's bookkeeping would cost more than the arithmetic.
#include "trainer.hpp"

#include "dense.hpp"
#include "silu.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/ones.h>

#include <cmath>
#include <stdexcept>

namespace shim {
namespace {

Matrices::Shapes joined_shapes(const phasm_network &network) {
    check_network(network);
    if (network.layers[network.layer_count - 1].activation != PHASM_LINEAR) {
        throw std::invalid_argument("only a network whose last layer is linear can be trained");
    }
    Matrices::Shapes shapes;
    for (size_t i = 0; i < network.layer_count; i++) {
        const phasm_layer &layer = network.layers[i];
        shapes.push_back(
            {static_cast<int64_t>(layer.outputs), static_cast<int64_t>(layer.inputs) + 1});
    }
    return shapes;
}

std::vector<size_t> owners_of(const phasm_backend_sharing *sharing, size_t layers) {
    return sharing ? std::vector<size_t>(sharing->owners, sharing->owners + layers)
                   : std::vector<size_t>(layers);
}

Soap optimiser_of(const Matrices &weights, bool has_last_layer, phasm_backend_training training) {
    Matrices::Shapes shapes;
    for (const at::Tensor &matrix : weights.each) {
        shapes.push_back({matrix.size(0), matrix.size(1)});
    }
    training.last_layer_rate = has_last_layer ? training.last_layer_rate : 1;
    return {shapes, training, weights.all.device()};
}

at::Tensor weights_of(const at::Tensor &joined) {
    return joined.narrow(1, 0, joined.size(1) - 1);
}

at::Tensor biases_of(const at::Tensor &joined) {
    return joined.narrow(1, joined.size(1) - 1, 1);
}

// Fills a tensor that has a column per row from host memory that has them one after another.
at::Tensor &fill_columns(at::Tensor &columns, const float *rows) {
    const auto width = static_cast<size_t>(columns.size(0));
    columns.t().copy_(borrow(rows, static_cast<size_t>(columns.size(1)), width));
    return columns;
}

// Turns the squares into losses, in the unit that it returns.
double apply_reach(at::Tensor &squares, at::Tensor &slopes, const phasm_backend_rows &rows) {
    const double unit = rows.reach * rows.reach;
    at::Tensor &u = squares.mul_(1 / unit);
    at::Tensor damping = u.add(1).reciprocal_();
    const at::Tensor levelled = u.mul(damping);
    slopes.mul_(damping.mul_(damping.add(levelled, rows.stress)));
    u.log1p_().mul_(rows.stress).add_(levelled, 1 - rows.stress);
    return unit;
}

} // namespace

double total_loss(at::Tensor &squares, at::Tensor &slopes, const phasm_backend_rows &rows) {
    const double unit = rows.reach > 0 ? apply_reach(squares, slopes, rows) : 1;
    if (rows.pulls) {
        borrow(rows.pulls, 1, rows.count).copy_(slopes.mul(slopes).sum(0, true));
    }
    if (rows.factors) {
        const at::Tensor factors = borrow(rows.factors, 1, rows.count).to(slopes.device());
        slopes.mul_(factors);
        squares.mul_(factors);
    }
    return unit * squares.sum().item<double>();
}

Trainer::Trainer(const phasm_network &network, const phasm_backend_training &training,
                 const phasm_backend_sharing *sharing, at::Device device)
    : shapes_(joined_shapes(network)), sharing_(sharing ? *sharing : phasm_backend_sharing{}),
      owners_(owners_of(sharing, shapes_.size())), weights_(shapes_, owners_, device),
      gradients_(shapes_, owners_, device), own_weights_(weights_.part(owners_, sharing_.self)),
      own_gradients_(gradients_.part(owners_, sharing_.self)),
      optimiser_(optimiser_of(own_weights_, owners_.back() == sharing_.self, training)) {
    for (size_t i = 0; i < network.layer_count; i++) {
        const phasm_layer &layer = network.layers[i];
        weights_of(weights_.each[i]).copy_(borrow(layer.weights, layer.outputs, layer.inputs));
        biases_of(weights_.each[i]).copy_(borrow(layer.biases, layer.outputs, 1));
        backward_weights_.push_back(weights_of(weights_.each[i]).t());
        activations_.push_back(layer.activation);
    }
}

void Trainer::read(phasm_network &network) const {
    if (joined_shapes(network) != shapes_) {
        throw std::invalid_argument("the network does not have the shape of the one in training");
    }
    for (size_t i = 0; i < network.layer_count; i++) {
        const phasm_layer &layer = network.layers[i];
        borrow(layer.weights, layer.outputs, layer.inputs).copy_(weights_of(weights_.each[i]));
        borrow(layer.biases, layer.outputs, 1).copy_(biases_of(weights_.each[i]));
    }
}

bool Trainer::fused_silu(size_t layer) const {
    return activations_[layer] == PHASM_SILU && weights_.all.is_cpu();
}

void Trainer::resize(Batch &batch, size_t rows) const {
    const auto count = static_cast<int64_t>(rows);
    if (!batch.empty() && batch.front().sums.size(1) == count) {
        return;
    }
    const at::TensorOptions options = weights_.all.options();
    Batch resized;
    for (const auto &[outputs, inputs_and_bias] : shapes_) {
        const at::Tensor inputs = at::ones({inputs_and_bias, count}, options);
        resized.push_back({inputs, inputs.t(), inputs.narrow(0, 0, inputs_and_bias - 1),
                           at::empty({outputs, count}, options),
                           at::empty({outputs, count}, options)});
    }
    batch = std::move(resized);
}

// Returns the loss, and leaves half its slopes in the last layer.
double Trainer::forward(Batch &batch, const phasm_backend_rows &rows) {
    resize(batch, rows.count);
    fill_columns(batch.front().inputs, rows.inputs);
    for (size_t i = 0; i < batch.size(); i++) {
        at::mm_out(batch[i].sums, weights_.each[i], batch[i].inputs_and_ones);
        if (fused_silu(i)) {
            silu_with_slopes(batch[i].sums.data_ptr<float>(), batch[i + 1].inputs.data_ptr<float>(),
                             static_cast<size_t>(batch[i].sums.numel()));
        } else if (i + 1 < batch.size()) {
            activate(activations_[i], batch[i].sums, batch[i + 1].inputs);
        }
    }
    at::Tensor &slopes = batch.back().slopes;
    at::Tensor &errors = batch.back().sums.sub_(fill_columns(slopes, rows.targets));
    if (rows.weights) {
        fill_columns(slopes, rows.weights).mul_(errors);
    } else {
        slopes.copy_(errors);
    }
    errors.mul_(slopes);
    return total_loss(errors, slopes, rows);
}

void Trainer::backward(Batch &batch) {
    for (size_t i = batch.size(); i-- > 0;) {
        at::mm_out(gradients_.each[i], batch[i].slopes, batch[i].transposed);
        if (i > 0) {
            Values &below = batch[i - 1];
            at::mm_out(below.slopes, backward_weights_[i], batch[i].slopes);
            if (fused_silu(i - 1)) {
                below.slopes.mul_(below.sums);
            } else {
                apply_slope(activations_[i - 1], below.sums, batch[i].inputs, below.slopes);
            }
        }
    }
}

// Lends the values to the other processes' side, through host memory if they lie on a device.
void Trainer::exchange(void (*function)(void *, float *), at::Tensor &values) const {
    if (!function) {
        return;
    }
    const at::Tensor on_host = values.is_cpu() ? values : values.cpu();
    function(sharing_.context, on_host.data_ptr<float>());
    if (!values.is_cpu()) {
        values.copy_(on_host);
    }
}

double Trainer::measure(const phasm_backend_rows &rows) {
    return forward(measuring_, rows);
}

double Trainer::step(const phasm_backend_rows &rows, const phasm_backend_step &step) {
    const double loss = forward(stepping_, rows);
    if (std::isfinite(loss) || sharing_.add_up) {
        backward(stepping_);
        exchange(sharing_.add_up, gradients_.all);
        if (!own_weights_.each.empty()) {
            optimiser_.step(own_weights_, own_gradients_, step);
        }
        exchange(sharing_.spread, weights_.all);
    }
    return loss;
}

} // namespace shim
