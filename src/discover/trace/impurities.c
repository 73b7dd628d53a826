/* The functions and system calls whose use makes a function impure. */
#include "base/text.h"
#include "discover/trace/analysis.h"

#include <fnmatch.h>
#include <sys/syscall.h>

/* Patterns, since a runtime's own names for a function vary: printf is also __printf_chk. */
static const struct {
    const char *pattern;
    enum remark_kind kind;
} functions[] = {
    {"*(_)?(_isoc??_)?(IO_)?(v)?([fd])?(w)@(printf|scanf)?(_chk)", IMPURE_IO},
    {"*(_)?(IO_)?(f)@(put|get)?(w)@(s|c|char)?(_unlocked|_chk)", IMPURE_IO},
    {"*(_)?(IO_)f@(open|close|read|write|flush|seek|tell)?(64|_unlocked|_chk)", IMPURE_IO},
    {"@(perror|getline|getdelim|rewind|syslog|__overflow|__uflow)", IMPURE_IO},
    {"_gfortran_st_@(open|close|read|write|flush|rewind|inquire|backspace)", IMPURE_IO},
    {"_ZNS@(o|i)*", IMPURE_IO},
    {"_ZSt16__ostream_insert*", IMPURE_IO},
    {"*(_)?(s)@(rand|random)?(_r)", IMPURE_RANDOM},
    {"*(_)@(?rand48|seed48)?(_r)", IMPURE_RANDOM},
    {"@(arc4random*|getrandom|getentropy)", IMPURE_RANDOM},
    {"_gfortran_@(?(a)random_*|?([is])rand)", IMPURE_RANDOM},
    {"@(gsl_rng_@(get|uniform*|set)|_ZNSt13random_device*)", IMPURE_RANDOM},
    {"*(_)@(time|times|clock|clock_gettime|gettimeofday|timespec_get)", IMPURE_TIME},
    {"@(omp_get_wtime|MPI_Wtime|_ZNSt6chrono*3nowEv)", IMPURE_TIME},
    {"_gfortran_@(cpu_time*|system_clock*|date_and_time|second*)", IMPURE_TIME},
    {"*(_)@(?(secure_)getenv|setenv|putenv|unsetenv|setlocale)", IMPURE_ENVIRONMENT},
    {"_gfortran_@(getenv|get_environment_variable*|get_command*|getarg*)", IMPURE_ENVIRONMENT},
    {"*(_)pthread_@(mutex|rwlock|spin)_*lock", IMPURE_LOCK},
    {"*(_)@(pthread_cond_*wait|sem_wait|mtx_lock|omp_set_lock|GOMP_critical_*start)", IMPURE_LOCK},
    {"*(_)@(exit|Exit|quick_exit|abort|assert_fail|?(sig)longjmp?(_chk))", IMPURE_EXIT},
    {"_gfortran_@(stop_*|error_stop_*|runtime_error*|abort)", IMPURE_EXIT},
    {"__cxa_?(re)throw", IMPURE_EXIT},
};

bool impurity_of_function(const char *symbol, enum remark_kind *kind) {
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (fnmatch(functions[i].pattern, symbol, FNM_EXTMATCH) == 0) {
            *kind = functions[i].kind;
            return true;
        }
    }
    return false;
}

/* clang-format off */
#define CALL(name, kind) {#name, SYS_##name, IMPURE_##kind}
static const struct {
    const char *name;
    uint64_t number;
    enum remark_kind kind;
} system_calls[] = {
    CALL(read, IO), CALL(write, IO), CALL(open, IO), CALL(openat, IO), CALL(close, IO),
    CALL(pread64, IO), CALL(pwrite64, IO), CALL(readv, IO), CALL(writev, IO), CALL(lseek, IO),
    CALL(stat, IO), CALL(fstat, IO), CALL(newfstatat, IO), CALL(access, IO), CALL(ioctl, IO),
    CALL(fcntl, IO), CALL(fsync, IO), CALL(unlink, IO), CALL(rename, IO), CALL(mkdir, IO),
    CALL(socket, IO), CALL(connect, IO), CALL(sendto, IO), CALL(recvfrom, IO), CALL(sendmsg, IO),
    CALL(recvmsg, IO), CALL(poll, IO), CALL(select, IO), CALL(getrandom, RANDOM),
    CALL(time, TIME), CALL(times, TIME), CALL(gettimeofday, TIME), CALL(clock_gettime, TIME),
    CALL(getrusage, TIME), CALL(nanosleep, TIME), CALL(clock_nanosleep, TIME), CALL(futex, LOCK),
    CALL(exit, EXIT), CALL(exit_group, EXIT), CALL(mmap, SYSTEM_CALL), CALL(munmap, SYSTEM_CALL),
    CALL(mprotect, SYSTEM_CALL), CALL(brk, SYSTEM_CALL), CALL(clone, SYSTEM_CALL),
    CALL(clone3, SYSTEM_CALL), CALL(fork, SYSTEM_CALL), CALL(vfork, SYSTEM_CALL),
    CALL(execve, SYSTEM_CALL), CALL(wait4, SYSTEM_CALL), CALL(kill, SYSTEM_CALL),
    CALL(tgkill, SYSTEM_CALL), CALL(getpid, SYSTEM_CALL), CALL(gettid, SYSTEM_CALL),
    CALL(getppid, SYSTEM_CALL), CALL(rt_sigaction, SYSTEM_CALL), CALL(rt_sigprocmask, SYSTEM_CALL),
    CALL(sched_yield, SYSTEM_CALL),
};
/* clang-format on */

const char *system_call_name(uint64_t number, enum remark_kind *kind) {
    for (size_t i = 0; i < COUNT_OF(system_calls); i++) {
        if (system_calls[i].number == number) {
            *kind = system_calls[i].kind;
            return system_calls[i].name;
        }
    }
    return NULL;
}
