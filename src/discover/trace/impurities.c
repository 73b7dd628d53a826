/* The functions and system calls whose use makes a function impure. */
#include "discover/trace/impurities.h"

#include "base/text.h"
#include "discover/source/library_facts.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    LONGEST_NAME = 64
};

/* What compilers call for the statements of Fortran and the library of C++. */
static const struct {
    const char *pattern;
    enum remark_kind kind;
} runtime_functions[] = {
    {"_gfortran_st_@(open|close|read|write|flush|rewind|inquire|backspace)", IMPURE_IO},
    {"@(_ZNS[oi]*|_ZSt16__ostream_insert*|__overflow|__uflow)", IMPURE_IO},
    {"@(_gfortran_@(?(a)random_*|?([is])rand)|_ZNSt13random_device*)", IMPURE_RANDOM},
    {"_gfortran_@(cpu_time*|system_clock*|date_and_time|second*)", IMPURE_TIME},
    {"_ZNSt6chrono*3nowEv", IMPURE_TIME},
    {"_gfortran_@(getenv|get_environment_variable*|get_command*|getarg*)", IMPURE_ENVIRONMENT},
    {"GOMP_critical_*start", IMPURE_LOCK},
    {"_gfortran_@(stop_*|error_stop_*|runtime_error*|abort)", IMPURE_EXIT},
    {"__cxa_?(re)throw", IMPURE_EXIT},
};

/* The C library has several symbols for one function: printf is also __printf_chk and _IO_printf.
 */
static const struct library_fact *fact_of_alias(const char *symbol) {
    static const char *const prefixes[] = {"__isoc99_", "__isoc23_", "_IO_", "__", "_"};
    static const char *const suffixes[] = {"_chk", "_unlocked", "64"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        symbol += text_starts_with(symbol, prefixes[i]) ? strlen(prefixes[i]) : 0;
    }
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "%s", symbol);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix && strcmp(suffix, suffixes[i]) == 0) {
            *suffix = '\0';
        }
    }
    return library_fact_of(name);
}

bool impurity_of_function(const char *symbol, enum remark_kind *kind) {
    for (size_t i = 0; i < COUNT_OF(runtime_functions); i++) {
        if (fnmatch(runtime_functions[i].pattern, symbol, FNM_EXTMATCH) == 0) {
            *kind = runtime_functions[i].kind;
            return true;
        }
    }
    const struct library_fact *fact = library_fact_of(symbol);
    fact = fact ? fact : fact_of_alias(symbol);
    *kind = fact ? fact->impurity : IMPURE_IO;
    return fact && fact->is_impure;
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
