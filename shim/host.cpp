// Saves, sets and restores the state that libtorch shares with its host.
#include "host.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <torch/version.h>

#include <cerrno>
#include <pthread.h>

// Weak, so that each binds to whichever library libtorch's own calls reach, or to none.
extern "C" {
__attribute__((weak)) int omp_get_max_threads() noexcept;
__attribute__((weak)) void omp_set_num_threads(int) noexcept;
__attribute__((weak)) int MKL_Set_Num_Threads_Local(int);
__attribute__((weak)) int openblas_get_num_threads();
__attribute__((weak)) void openblas_set_num_threads(int);
}

namespace shim {
namespace {

#if TORCH_VERSION_MAJOR < 2
namespace warnings = c10::Warning;

struct Silence : c10::WarningHandler {
    void process(const c10::SourceLocation &, const std::string &, bool) override {}
};
#else
namespace warnings = c10::WarningUtils;

struct Silence : c10::WarningHandler {
    void process(const c10::Warning &) override {}
};
#endif

Silence silence;
// Calls, unlike stored addresses, go through the table entries that phasm's loader corrects.
SharedSetting openblas_threads([] { return openblas_get_num_threads(); },
                               [](int count) { openblas_set_num_threads(count); });

} // namespace

void SharedSetting::enter(int value) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (scopes_ == 0) {
        hosts_ = get_();
        ours_ = value;
        if (ours_ != hosts_) {
            set_(ours_);
            ours_ = get_(); // it may have a limit
        }
    }
    scopes_++;
}

void SharedSetting::leave() {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (--scopes_ == 0 && ours_ != hosts_ && get_() == ours_) {
        set_(hosts_);
    }
}

CallScope::CallScope(int threads) : warnings_(warnings::get_warning_handler()) {
    warnings::set_warning_handler(&silence);
    if (omp_get_max_threads && omp_set_num_threads) {
        openmp_threads_ = omp_get_max_threads();
        // The first time that a thread asks, libtorch overwrites the OpenMP count. Get it over
        // with.
        at::get_num_threads();
        omp_set_num_threads(threads);
    }
    if (MKL_Set_Num_Threads_Local) {
        mkl_threads_ = MKL_Set_Num_Threads_Local(threads);
    }
    if (openblas_set_num_threads) {
        openblas_threads.enter(threads);
    }
}

CallScope::~CallScope() {
    if (openblas_set_num_threads) {
        openblas_threads.leave();
    }
    if (MKL_Set_Num_Threads_Local) {
        MKL_Set_Num_Threads_Local(mkl_threads_);
    }
    if (openmp_threads_ > 0) {
        omp_set_num_threads(openmp_threads_);
    }
    warnings::set_warning_handler(warnings_);
}

StateScope::StateScope() : errno_(errno) {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
    std::fegetenv(&environment_);
    std::fesetenv(FE_DFL_ENV);
}

StateScope::~StateScope() {
    std::fesetenv(&environment_);
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
}

TrainingScope::TrainingScope(int threads) : thread_(threads) {
    // OpenMP workers would inherit the setting and outlive this scope.
    if (threads == 1) {
        at::globalContext().setFlushDenormal(true);
    }
}

} // namespace shim
