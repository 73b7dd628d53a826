// The optimiser's step.
#include "soap.hpp"

#include <ATen/ops/addcmul.h>
#include <ATen/ops/div.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/full.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/sqrt.h>
#include <ATen/ops/zeros.h>

#include <cmath>
#include <set>

namespace shim {
namespace {

// Only keeps 0/0 away: the gradients of a good fit are tiny, and must not be damped.
constexpr double epsilon = 1e-12;

// A mean square below this share of its matrix's mean is rounding, in a direction without gradient.
constexpr double dead_share = 1e-12;

at::TensorOptions floats_on(at::Device device) {
    return at::TensorOptions(at::kFloat).device(device);
}

} // namespace

Matrices::Matrices(const Shapes &shapes, at::Device device)
    : Matrices(shapes, std::vector<size_t>(shapes.size()), device) {}

Matrices::Matrices(const Shapes &shapes, const std::vector<size_t> &places, at::Device device)
    : each(shapes.size()) {
    int64_t total = 0;
    for (const auto &shape : shapes) {
        total += shape[0] * shape[1];
    }
    all = at::zeros({total}, floats_on(device));
    int64_t first = 0;
    for (const size_t place : std::set<size_t>(places.begin(), places.end())) {
        for (size_t i = 0; i < shapes.size(); i++) {
            if (places[i] == place) {
                each[i] = all.narrow(0, first, shapes[i][0] * shapes[i][1]).view(shapes[i]);
                first += each[i].numel();
            }
        }
    }
}

Matrices Matrices::part(const std::vector<size_t> &places, size_t place) const {
    Matrices part;
    int64_t first = 0;
    int64_t length = 0;
    for (size_t i = 0; i < each.size(); i++) {
        if (places[i] < place) {
            first += each[i].numel();
        } else if (places[i] == place) {
            length += each[i].numel();
            part.each.push_back(each[i]);
        }
    }
    part.all = all.narrow(0, first, length);
    return part;
}

Soap::Side::Side(int64_t length, size_t limit, at::Device device) {
    if (length > 1 && static_cast<size_t>(length) <= limit) {
        basis = at::eye(length, floats_on(device));
        inverse = basis.clone();
        exact_basis = basis.to(at::kDouble);
        covariance = at::zeros({length, length}, floats_on(device));
    }
}

// Returns the turn from the old basis to the new, or an undefined tensor if the basis stays.
at::Tensor Soap::Side::refresh() {
    // Asked first because an exception from libtorch takes a tenth of a second.
    if (!rotates() || !std::isfinite(covariance.sum().item<double>())) {
        return {};
    }
    at::Tensor values;
    at::Tensor turn;
    try {
        std::tie(values, turn) = at::linalg_eigh(covariance.to(at::kDouble));
    } catch (const c10::LinAlgError &) {
        return {};
    }
    exact_basis = exact_basis.mm(turn);
    basis.copy_(exact_basis);
    inverse.copy_(basis.t());
    covariance.zero_().diagonal().copy_(values);
    return turn.to(at::kFloat);
}

Soap::Soap(const Matrices::Shapes &shapes, const phasm_backend_training &training,
           at::Device device)
    : training_(training), momentum_(Matrices(shapes, device).all), squares_(shapes, device),
      scratch_(momentum_.clone()), epsilon_(at::full({1}, epsilon, floats_on(device))) {
    for (const auto &shape : shapes) {
        blocks_.push_back({Side(shape[0], training.rotation_limit, device),
                           Side(shape[1], training.rotation_limit, device),
                           at::zeros(shape, floats_on(device))});
    }
    if (training.knee > 0 && training.rotation_limit > 0) {
        linear_ = Matrices(shapes, device);
        quadratic_ = Matrices(shapes, device);
        linear_.all.fill_(1);
    }
}

// matrix = left * matrix * right, where an undefined factor is the identity.
void Soap::multiply(const at::Tensor &left, at::Tensor &matrix, const at::Tensor &right,
                    at::Tensor &scratch) {
    if (left.defined() && right.defined()) {
        at::mm_out(scratch, left, matrix);
        at::mm_out(matrix, scratch, right);
    } else if (left.defined()) {
        matrix.copy_(at::mm_out(scratch, left, matrix));
    } else if (right.defined()) {
        matrix.copy_(at::mm_out(scratch, matrix, right));
    }
}

// Each side sees the gradient with the other side evened out, as in KL-Shampoo (Lin et al., 2025).
// Otherwise the few largest columns would be all that is known of the rows, and the reverse.
void Soap::observe(Block &block, const at::Tensor &gradient, const at::Tensor &squares) const {
    const double decay = training_.basis_decay;
    const at::Tensor sizes = squares.addcmul(gradient, gradient, 1 - training_.square_decay);
    const auto evened = [&](int64_t axis) {
        return gradient.div(sizes.sum(axis, true).sqrt_().add_(epsilon_));
    };
    if (block.rows.rotates()) {
        const at::Tensor seen = evened(0);
        block.rows.covariance.addmm_(seen, seen.t(), decay, 1 - decay);
    }
    if (block.columns.rotates()) {
        const at::Tensor seen = evened(1);
        block.columns.covariance.addmm_(seen.t(), seen, decay, 1 - decay);
    }
}

// Curvature goes with the mean square, so steps of one size in all directions keep the stiff ones
// swinging, and their errors drown the gradient of all the others. The knee shortens those steps,
// and the rest grow to keep the mean square of the whole. Dead directions have no say in either.
void Soap::place_knee(size_t matrix) {
    const at::Tensor squares = squares_.each[matrix].add(epsilon * epsilon);
    const at::Tensor floor = squares.mean().mul_(dead_share).add_(2 * epsilon * epsilon);
    const at::Tensor live = squares.gt(floor).to(at::kFloat);
    const at::Tensor count = live.sum().clamp_min_(1);
    const at::Tensor knee = squares.log().mul_(live).sum().div_(count).exp_().mul_(training_.knee);
    const at::Tensor kept = live.div(squares.add(knee)).sum().mul_(knee).clamp_min_(1).div_(count);
    linear_.each[matrix].copy_(kept);
    quadratic_.each[matrix].copy_(kept.div(knee));
}

void Soap::add_squares(const at::Tensor &gradients) {
    // The weight that makes up for the average having started from zero.
    const double decay = training_.square_decay;
    const double weight = (1 - decay) / (1 - std::pow(decay, steps_));
    squares_.all.lerp_(at::mul_out(scratch_, gradients, gradients), weight);
}

const at::Tensor &Soap::divisors() {
    if (!linear_.all.defined()) {
        return at::sqrt_out(scratch_, squares_.all).add_(epsilon_);
    }
    at::addcmul_out(scratch_, linear_.all, quadratic_.all, squares_.all);
    return scratch_.mul_(squares_.all).sqrt_().add_(epsilon_);
}

// Scaling comes before momentum. In Adam's order, a momentum that remembers for longer than the
// squares do makes steps without bound, and it is just that pairing which fits best.
void Soap::soap_direction(Matrices &gradients, const phasm_backend_step &step) {
    for (size_t i = 0; i < blocks_.size(); i++) {
        Block &block = blocks_[i];
        at::Tensor &gradient = gradients.each[i];
        multiply(block.rows.inverse, gradient, block.columns.basis, block.scratch);
        if (step.observe || step.refresh) {
            observe(block, gradient, squares_.each[i]);
        }
        // Eigenvalues come sorted, so a running square keeps its rank, and about its size.
        if (step.refresh) {
            const at::Tensor left = block.rows.refresh();
            multiply(left.defined() ? left.t() : left, gradient, block.columns.refresh(),
                     block.scratch);
        }
    }
    add_squares(gradients.all);
    for (size_t i = 0; step.refresh && i < linear_.each.size(); i++) {
        place_knee(i);
    }
    gradients.all.div_(divisors());
    for (size_t i = 0; i < blocks_.size(); i++) {
        Block &block = blocks_[i];
        multiply(block.rows.basis, gradients.each[i], block.columns.inverse, block.scratch);
    }
    momentum_.lerp_(gradients.all, 1 - step.momentum_decay);
    gradients.all.lerp_(momentum_, 1 - step.fresh_share);
}

void Soap::adam_direction(at::Tensor &gradients, double decay) {
    momentum_.lerp_(gradients, (1 - decay) / (1 - std::pow(decay, steps_)));
    add_squares(gradients);
    at::div_out(gradients, momentum_, divisors());
}

void Soap::step(Matrices &weights, Matrices &gradients, const phasm_backend_step &step) {
    steps_++;
    if (step.penalty > 0) {
        gradients.all.add_(weights.all, step.penalty);
    }
    if (training_.rotation_limit > 0) {
        soap_direction(gradients, step);
    } else {
        adam_direction(gradients.all, step.momentum_decay);
    }
    gradients.each.back().mul_(training_.last_layer_rate);
    weights.all.add_(gradients.all, -step.rate);
}

} // namespace shim
