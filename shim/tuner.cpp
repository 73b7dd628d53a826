// Takes gradients with autograd. The module stays in evaluation mode, so that the function that is
// trained is the one that will answer: dropout is off, and batch norm keeps its statistics.
#include "tuner.hpp"

#include "dense.hpp"
#include "trainer.hpp"

#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace shim {
namespace {

// Those that the user froze stay frozen, unless that is all of them, as is usual for inference.
std::vector<at::Tensor> choose_parameters(const Composed &composed, bool freeze) {
    std::vector<at::Tensor> chosen = composed.own_parameters();
    const std::vector<at::Tensor> body =
        freeze ? std::vector<at::Tensor>() : composed.body_parameters();
    const bool any = std::any_of(body.begin(), body.end(),
                                 [](const at::Tensor &tensor) { return tensor.requires_grad(); });
    for (const at::Tensor &parameter : body) {
        if (!any || parameter.requires_grad()) {
            chosen.push_back(parameter.requires_grad_());
        }
    }
    if (chosen.empty()) {
        throw std::runtime_error("it has no parameters; export it without torch.jit.freeze, or "
                                 "give --freeze to train adapter layers around it");
    }
    return chosen;
}

Matrices::Shapes shapes_of(const std::vector<at::Tensor> &parameters) {
    Matrices::Shapes shapes;
    for (const at::Tensor &parameter : parameters) {
        const int64_t rows = parameter.dim() > 1 ? parameter.size(0) : 1;
        shapes.push_back({rows, parameter.numel() / rows});
    }
    return shapes;
}

} // namespace

// A model may hold physical units in its weights, so each tensor moves in proportion to its size.
Tuner::Tuner(const Composed &composed, const phasm_backend_tuning &tuning)
    : composed_(composed), tuning_(tuning),
      parameters_(choose_parameters(composed, tuning.freeze != 0)), shapes_(shapes_of(parameters_)),
      gradients_(shapes_, composed.device()), moves_(shapes_, composed.device()) {
    for (size_t i = 0; i < parameters_.size(); i++) {
        kept_.push_back(parameters_[i].detach().clone());
        const double size = std::sqrt(kept_[i].to(at::kDouble).square().mean().item<double>());
        units_.push_back(size > 0 ? size : 1 / std::sqrt(static_cast<double>(shapes_[i][1])));
    }
}

void Tuner::restart() {
    for (size_t i = 0; i < parameters_.size(); i++) {
        parameters_[i].detach().copy_(kept_[i]);
    }
    optimiser_.emplace(shapes_, tuning_.training, composed_.device());
}

void Tuner::keep() {
    for (size_t i = 0; i < parameters_.size(); i++) {
        kept_[i].copy_(parameters_[i].detach());
    }
}

void Tuner::descend(const at::Tensor &answers, const at::Tensor &slopes,
                    const phasm_backend_step &step) {
    if (!answers.requires_grad()) {
        throw std::runtime_error("its outputs have no gradient; take detach and no_grad out of "
                                 "its forward, or give --freeze");
    }
    const std::vector<at::Tensor> gradients = torch::autograd::grad(
        {answers}, parameters_, {slopes}, false, false, /*allow_unused=*/true);
    gradients_.all.zero_();
    for (size_t i = 0; i < parameters_.size(); i++) {
        if (gradients[i].defined()) {
            gradients_.each[i].copy_(gradients[i].reshape(shapes_[i]).mul(units_[i]));
        }
    }
    gradients_.all.nan_to_num_(0, 0, 0); // as of a root at zero, in a row that is fine otherwise
    moves_.all.zero_();
    optimiser_.value().step(moves_, gradients_, step);
    for (size_t i = 0; i < parameters_.size(); i++) {
        parameters_[i].detach().add_(moves_.each[i].view(parameters_[i].sizes()), units_[i]);
    }
}

double Tuner::step(const phasm_backend_rows &rows, const phasm_backend_step *step) {
    const c10::AutoGradMode gradients(step != nullptr);
    const auto on_device = [&](const float *values, size_t width) {
        return borrow(values, rows.count, width).to(composed_.device());
    };
    const at::Tensor answers = composed_.run({on_device(rows.inputs, tuning_.inputs)});
    const auto width = static_cast<size_t>(answers.size(1));
    at::Tensor errors = answers.detach().sub(on_device(rows.targets, width));
    at::Tensor slopes = rows.weights ? errors.mul(on_device(rows.weights, width)) : errors.clone();
    at::Tensor squares = errors.mul_(slopes).t();
    at::Tensor slope_columns = slopes.t();
    const double loss = total_loss(squares, slope_columns, rows);
    if (step && std::isfinite(loss)) {
        descend(answers, slopes, *step);
    }
    return loss;
}

} // namespace shim
