// Keeps libtorch from leaving a mark on the program that loaded it.
#ifndef PHASM_SHIM_HOST_HPP
#define PHASM_SHIM_HOST_HPP

#include <cfenv>

namespace shim {

// While it lives, the calling thread has the default floating-point environment, cannot be
// cancelled, and gives libtorch `threads` threads. It changes nothing that other threads can see.
class ThreadScope {
public:
    explicit ThreadScope(int threads);
    ~ThreadScope();
    ThreadScope(const ThreadScope &) = delete;
    ThreadScope &operator=(const ThreadScope &) = delete;

private:
    std::fenv_t environment_{};
    int errno_;
    int cancel_state_ = 0;
    int openmp_threads_ = 0;
    int mkl_threads_ = 0;
};

// Adds what training needs: OpenBLAS's count, which the whole process shares and the last scope to
// end restores, and denormals flushed to zero, since decaying averages end up among them.
class TrainingScope {
public:
    explicit TrainingScope(int threads);
    ~TrainingScope();
    TrainingScope(const TrainingScope &) = delete;
    TrainingScope &operator=(const TrainingScope &) = delete;

private:
    ThreadScope thread_;
};

} // namespace shim

#endif
