// The optimiser's step. Every running average is kept in the rotated bases, and moves with them.
#include "soap.hpp"

#include <ATen/ops/div.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/full.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/sqrt.h>
#include <ATen/ops/zeros.h>

#include <cmath>

namespace shim {
namespace {

// Only keeps 0/0 away: the gradients of a good fit are tiny, and must not be damped.
constexpr double epsilon = 1e-12;

at::TensorOptions floats_on(at::Device device) {
    return at::TensorOptions(at::kFloat).device(device);
}

} // namespace

Matrices::Matrices(const Shapes &shapes, at::Device device) {
    int64_t total = 0;
    for (const auto &shape : shapes) {
        total += shape[0] * shape[1];
    }
    all = at::zeros({total}, floats_on(device));
    int64_t first = 0;
    for (const auto &shape : shapes) {
        each.push_back(all.narrow(0, first, shape[0] * shape[1]).view(shape));
        first += shape[0] * shape[1];
    }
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
    if (!rotates()) {
        return {};
    }
    at::Tensor values;
    at::Tensor turn;
    try {
        std::tie(values, turn) = at::linalg_eigh(covariance.to(at::kDouble));
    } catch (const c10::LinAlgError &) {
        return {};
    }
    if (!std::isfinite(turn.sum().item<double>())) {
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
    : training_(training), means_(shapes, device), squares_(shapes, device),
      epsilon_(at::full({1}, epsilon, floats_on(device))) {
    for (const auto &shape : shapes) {
        blocks_.push_back({Side(shape[0], training.rotation_limit, device),
                           Side(shape[1], training.rotation_limit, device),
                           at::zeros(shape, floats_on(device))});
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

void Soap::observe(Block &block, const at::Tensor &gradient) const {
    const double decay = training_.basis_decay;
    if (block.rows.rotates()) {
        block.rows.covariance.addmm_(gradient, gradient.t(), decay, 1 - decay);
    }
    if (block.columns.rotates()) {
        block.columns.covariance.addmm_(gradient.t(), gradient, decay, 1 - decay);
    }
}

void Soap::refresh(size_t index, at::Tensor &gradient) {
    Block &block = blocks_[index];
    at::Tensor left = block.rows.refresh();
    at::Tensor right = block.columns.refresh();
    left = left.defined() ? left.t() : left;
    multiply(left, gradient, right, block.scratch);
    multiply(left, means_.each[index], right, block.scratch);
    // Variances of independent terms add with squared coefficients.
    multiply(left.defined() ? left.mul(left) : left, squares_.each[index],
             right.defined() ? right.mul(right) : right, block.scratch);
}

void Soap::step(Matrices &weights, Matrices &gradients, const phasm_backend_step &step) {
    for (size_t i = 0; i < blocks_.size(); i++) {
        Block &block = blocks_[i];
        multiply(block.rows.inverse, gradients.each[i], block.columns.basis, block.scratch);
        observe(block, gradients.each[i]);
        if (step.refresh) {
            refresh(i, gradients.each[i]);
        }
    }

    at::Tensor &work = gradients.all;
    means_.all.lerp_(work, 1 - training_.gradient_decay);
    squares_.all.lerp_(work.mul_(work), 1 - training_.square_decay);
    at::sqrt_out(work, squares_.all).add_(epsilon_);
    at::div_out(work, means_.all, work);

    for (size_t i = 0; i < blocks_.size(); i++) {
        Block &block = blocks_[i];
        multiply(block.rows.basis, gradients.each[i], block.columns.inverse, block.scratch);
    }
    // Both averages start from zero, and would be too small for a while.
    steps_++;
    const double correction = std::sqrt(1 - std::pow(training_.square_decay, steps_)) /
                              (1 - std::pow(training_.gradient_decay, steps_));
    weights.all.add_(work, -step.rate * correction);
}

} // namespace shim
