// Saves, sets and restores the state that libtorch shares with its host.
#include "host.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>

#include <cerrno>
#include <mutex>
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

std::mutex openblas_mutex;
int openblas_scopes = 0;
int openblas_host_threads = 0;

} // namespace

ThreadScope::ThreadScope(int threads) : errno_(errno) {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
    std::fegetenv(&environment_);
    std::fesetenv(FE_DFL_ENV);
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
}

ThreadScope::~ThreadScope() {
    if (MKL_Set_Num_Threads_Local) {
        MKL_Set_Num_Threads_Local(mkl_threads_);
    }
    if (openmp_threads_ > 0) {
        omp_set_num_threads(openmp_threads_);
    }
    std::fesetenv(&environment_);
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
}

TrainingScope::TrainingScope(int threads) : thread_(threads) {
    // OpenMP workers would inherit the setting and outlive this scope.
    if (threads == 1) {
        at::globalContext().setFlushDenormal(true);
    }
    if (openblas_set_num_threads) {
        const std::lock_guard<std::mutex> lock(openblas_mutex);
        if (openblas_scopes++ == 0) {
            openblas_host_threads = openblas_get_num_threads();
            openblas_set_num_threads(threads);
        }
    }
}

TrainingScope::~TrainingScope() {
    if (openblas_set_num_threads) {
        const std::lock_guard<std::mutex> lock(openblas_mutex);
        if (--openblas_scopes == 0) {
            openblas_set_num_threads(openblas_host_threads);
        }
    }
}

} // namespace shim
