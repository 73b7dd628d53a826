// Takes rows in host memory through a device, a piece at a time.
#ifndef PHASM_SHIM_PIPELINE_HPP
#define PHASM_SHIM_PIPELINE_HPP

#include <ATen/Context.h>
#include <ATen/core/Tensor.h>
#include <c10/core/Stream.h>
#include <c10/util/FunctionRef.h>
#include <c10/util/SmallVector.h>

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace shim {

// While it lives, a GPU multiplies floats in full precision instead of TF32.
class FullPrecision {
public:
    FullPrecision();
    ~FullPrecision();
    FullPrecision(const FullPrecision &) = delete;
    FullPrecision &operator=(const FullPrecision &) = delete;

private:
    at::NoTF32Guard cublas_;
};

struct Label {
    std::optional<std::string> key;
    bool unordered = false;
    bool was_complex = false;
};

struct Result {
    at::Tensor tensor;
    Label label;
};

// The way of one piece to the device and back. With a stream, a lane copies through buffers that
// it keeps, without waiting. Without one, it hands CPU tensors over as they are.
class Lane {
public:
    Lane() = default;
    ~Lane();
    Lane(const Lane &) = delete;
    Lane &operator=(const Lane &) = delete;

    // Host memory that lasts until the piece is finished.
    at::Tensor buffer(at::IntArrayRef shape, at::ScalarType type);
    at::Tensor upload(at::Tensor buffer) const;

    // Adds a result, which will be contiguous, of floats or doubles, and in host memory by the time
    // that the piece is finished. An undefined one stays so.
    void download(at::Tensor tensor, Label label = {});
    c10::ArrayRef<Result> results() const { return results_; }

private:
    friend class Pipeline;

    std::optional<c10::Stream> stream_;
    std::vector<at::Tensor> buffers_; // of bytes, and pinned for a GPU
    size_t buffers_in_use_ = 0;
    c10::SmallVector<Result, 4> results_;
};

// Pieces take turns on lanes. All of a piece's copying and computing is queued on its lane's
// stream, so no tensor crosses streams, and one piece's copies overlap another's computing.
class Pipeline {
public:
    using Start = c10::function_ref<void(Lane &, size_t first, size_t count)>;
    using Finish = c10::function_ref<bool(const Lane &, size_t first, size_t count)>;

    explicit Pipeline(at::Device device) : device_(device) {}

    at::Device device() const { return device_; }

    // Waits for the weights to arrive, which a lane's stream would not do by itself.
    void settle() const;

    // A good length for pieces whose rows hold this many values.
    size_t piece_rows(size_t width) const;

    // Starts and finishes each piece, in order, until `finish` returns false. Any number of threads
    // may call it. It leaves their current device and stream as they were.
    void run(size_t rows, size_t piece_rows, Start start, Finish finish) const;

private:
    using Lanes = std::array<Lane, 3>; // one each for copying in, computing and copying out

    std::unique_ptr<Lanes> take_lanes() const;
    void run_staged(size_t rows, size_t piece_rows, Start start, Finish finish) const;

    at::Device device_;
    mutable std::mutex mutex_;
    mutable std::vector<std::unique_ptr<Lanes>> idle_;
};

} // namespace shim

#endif
