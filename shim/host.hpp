// Keeps libtorch from leaving a mark on the program that loaded it.
#ifndef PHASM_SHIM_HOST_HPP
#define PHASM_SHIM_HOST_HPP

#include <c10/util/Exception.h>

#include <cfenv>
#include <mutex>

namespace shim {

// A setting of the whole process, which the first of any overlapping scopes changes and the last
// restores, unless the host has changed it meanwhile.
class SharedSetting {
public:
    constexpr SharedSetting(int (*get)(), void (*set)(int)) : get_(get), set_(set) {}
    void enter(int value);
    void leave();

private:
    int (*get_)();
    void (*set_)(int);
    std::mutex mutex_;
    int scopes_ = 0;
    int hosts_ = 0;
    int ours_ = 0;
};

// While it lives, libtorch has `threads` threads for the calling thread's work, and keeps its
// warnings to itself.
class CallScope {
public:
    explicit CallScope(int threads);
    ~CallScope();
    CallScope(const CallScope &) = delete;
    CallScope &operator=(const CallScope &) = delete;

private:
    c10::WarningHandler *warnings_;
    int openmp_threads_ = 0;
    int mkl_threads_ = 0;
};

// While it lives, the calling thread has the default floating-point environment and cannot be
// cancelled. errno is put back afterwards.
class StateScope {
public:
    StateScope();
    ~StateScope();
    StateScope(const StateScope &) = delete;
    StateScope &operator=(const StateScope &) = delete;

private:
    std::fenv_t environment_{};
    int errno_;
    int cancel_state_ = 0;
};

class ThreadScope {
public:
    explicit ThreadScope(int threads) : call_(threads) {}

private:
    StateScope state_;
    CallScope call_;
};

// Also flushes denormals to zero, since decaying averages end up among them.
class TrainingScope {
public:
    explicit TrainingScope(int threads);

private:
    ThreadScope thread_;
};

} // namespace shim

#endif
