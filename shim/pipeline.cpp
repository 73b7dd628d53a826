// Staging buffers and streams, through c10's interfaces for any device.
#include "pipeline.hpp"

#include "host.hpp"

#include <ATen/EmptyTensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/view_as_real.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <c10/util/accumulate.h>

#include <algorithm>

namespace shim {
namespace {

// These bound the memory that a run takes. A GPU needs long pieces to hide the cost of a launch.
constexpr size_t cpu_piece_rows = 4096;
constexpr size_t gpu_piece_rows = 32768;
constexpr size_t piece_values = size_t{1} << 22;

SharedSetting cudnn_tf32([] { return static_cast<int>(at::globalContext().allowTF32CuDNN()); },
                         [](int allowed) { at::globalContext().setAllowTF32CuDNN(allowed != 0); });

} // namespace

FullPrecision::FullPrecision() {
    cudnn_tf32.enter(0);
}

FullPrecision::~FullPrecision() {
    cudnn_tf32.leave();
}

// After a failure, copies may still be on their way to the buffers.
Lane::~Lane() {
    try {
        if (stream_) {
            stream_->synchronize();
        }
    } catch (const std::exception &) {
        return; // a device that has failed copies no more
    }
}

at::Tensor Lane::buffer(at::IntArrayRef shape, at::ScalarType type) {
    if (!stream_) {
        return at::detail::empty_cpu(shape, type);
    }
    if (buffers_in_use_ == buffers_.size()) {
        buffers_.emplace_back();
    }
    at::Tensor &bytes = buffers_[buffers_in_use_++];
    const int64_t size = c10::multiply_integers(shape) * static_cast<int64_t>(elementSize(type));
    if (!bytes.defined() || bytes.numel() < size) {
        const bool pinned = !stream_->device().is_cpu();
        bytes = at::empty({size}, at::TensorOptions(at::kByte).pinned_memory(pinned));
    }
    return at::from_blob(bytes.data_ptr(), shape, type);
}

at::Tensor Lane::upload(at::Tensor buffer) const {
    if (!stream_) {
        return buffer;
    }
    return buffer.to(stream_->device(), buffer.scalar_type(), /*non_blocking=*/true, /*copy=*/true);
}

void Lane::download(at::Tensor tensor, Label label) {
    if (tensor.defined()) {
        if (tensor.is_complex()) {
            label.was_complex = true;
            tensor = at::view_as_real(tensor.resolve_conj());
        }
        if (tensor.scalar_type() != at::kFloat && tensor.scalar_type() != at::kDouble) {
            tensor = tensor.to(at::kDouble);
        }
        if (!tensor.is_contiguous() || tensor.is_neg()) {
            tensor = tensor.resolve_neg().contiguous();
        }
        if (stream_ || !tensor.is_cpu()) {
            const at::Tensor staged = buffer(tensor.sizes(), tensor.scalar_type());
            tensor = staged.copy_(tensor, /*non_blocking=*/stream_.has_value());
        }
    }
    results_.push_back({std::move(tensor), std::move(label)});
}

void Pipeline::settle() const {
    c10::impl::VirtualGuardImpl(device_.type()).getStream(device_).synchronize();
}

size_t Pipeline::piece_rows(size_t width) const {
    return std::clamp<size_t>(piece_values / std::max<size_t>(width, 1), 1,
                              device_.is_cpu() ? cpu_piece_rows : gpu_piece_rows);
}

std::unique_ptr<Pipeline::Lanes> Pipeline::take_lanes() const {
    {
        const std::lock_guard<std::mutex> lock(mutex_);
        if (!idle_.empty()) {
            std::unique_ptr<Lanes> lanes = std::move(idle_.back());
            idle_.pop_back();
            return lanes;
        }
    }
    auto lanes = std::make_unique<Lanes>();
    const c10::impl::VirtualGuardImpl streams(device_.type());
    for (Lane &lane : *lanes) {
        lane.stream_ = device_.is_cpu() ? streams.getStream(device_)
                                        : streams.getStreamFromGlobalPool(device_);
    }
    return lanes;
}

void Pipeline::run_staged(size_t rows, size_t piece_rows, Start start, Finish finish) const {
    std::optional<FullPrecision> precision;
    if (!device_.is_cpu()) {
        precision.emplace();
    }
    std::unique_ptr<Lanes> lanes = take_lanes();
    const size_t pieces = (rows + piece_rows - 1) / piece_rows;
    const auto length = [&](size_t piece) {
        return std::min(piece_rows, rows - piece * piece_rows);
    };
    for (size_t started = 0, finished = 0; finished < pieces;) {
        const bool starting = started < pieces && started < finished + lanes->size();
        const size_t piece = starting ? started++ : finished++;
        Lane &lane = (*lanes)[piece % lanes->size()];
        const c10::StreamGuard guard(*lane.stream_);
        if (starting) {
            start(lane, piece * piece_rows, length(piece));
            continue;
        }
        lane.stream_->synchronize();
        if (!finish(lane, piece * piece_rows, length(piece))) {
            return;
        }
        lane.results_.clear();
        lane.buffers_in_use_ = 0;
    }
    const std::lock_guard<std::mutex> lock(mutex_);
    idle_.push_back(std::move(lanes));
}

void Pipeline::run(size_t rows, size_t piece_rows, Start start, Finish finish) const {
    // The copies are lost in the cost of a long run, so there the CPU takes the way of a GPU.
    if (!device_.is_cpu() || rows > cpu_piece_rows) {
        run_staged(rows, piece_rows, start, finish);
        return;
    }
    for (size_t first = 0; first < rows; first += piece_rows) {
        const size_t count = std::min(piece_rows, rows - first);
        Lane lane;
        start(lane, first, count);
        if (!finish(lane, first, count)) {
            return;
        }
    }
}

} // namespace shim
