/* The table of library functions. The first row that names a function holds. */
#include "discover/source/library_facts.h"

#include "base/text.h"

#include <string.h>

#define PURE(uses, action, names)                                                                  \
    { names, uses, action, false, 0, false }
#define BUILTIN(uses, action, names)                                                               \
    { names, uses, action, false, 0, true }
#define IMPURE(kind, uses, names)                                                                  \
    { names, uses, LIBRARY_PLAIN, true, kind, false }

/* clang-format off */
static const struct library_fact facts[] = {
    PURE("n", LIBRARY_PLAIN,
         "sin? cos? tan? asin? acos? atan? atan2? sinh? cosh? tanh? asinh? acosh? atanh? exp? exp2? "
         "exp10? expm1? log? log2? log10? log1p? logb? ilogb? pow? sqrt? cbrt? hypot? fabs? "
         "floor? ceil? trunc? round? roundeven? lround? llround? rint? lrint? llrint? nearbyint? "
         "fmod? remainder? drem? fmin? fmax? fdim? fma? copysign? nextafter? nexttoward? ldexp? "
         "scalbn? scalbln? scalb? significand? erf? erfc? tgamma? lgamma? gamma? j0? j1? jn? y0? "
         "y1? yn? isnan? isinf? isfinite finite? isnormal signbit? fpclassify __fpclassify? "
         "__isnan? __isinf? __finite? __signbit? isgreater isgreaterequal isless islessequal "
         "islessgreater isunordered cabs? carg? creal? cimag? conj? cproj? cexp? clog? cpow? csqrt? "
         "csin? ccos? ctan? casin? cacos? catan? csinh? ccosh? ctanh? casinh? cacosh? catanh? div "
         "ldiv lldiv __errno_location isalnum isalpha isblank iscntrl isdigit isgraph islower "
         "isprint ispunct isspace isupper isxdigit tolower toupper __ctype_b_loc "
         "__ctype_tolower_loc __ctype_toupper_loc strerror"),
    BUILTIN("n", LIBRARY_PLAIN, "powi? inf? huge_val? isinf_sign complex popcount* clz* ctz* ffs* "
                                "parity* bswap* epsilon infinity quiet_NaN lowest"),
    BUILTIN("-", LIBRARY_PLAIN, "nan? constant_p prefetch assume object_size va_start va_end va_copy"),
    PURE("nw", LIBRARY_PLAIN, "modf? frexp? sincos? remquo? lgamma_r lgammaf_r lgammal_r"),
    BUILTIN("nw", LIBRARY_PLAIN, "add_overflow sub_overflow mul_overflow"),
    PURE("n", LIBRARY_ABSOLUTE, "abs labs llabs imaxabs"),
    BUILTIN("-n", LIBRARY_IDENTITY, "expect expect_with_probability assume_aligned addressof move"),
    BUILTIN("rrn", LIBRARY_CHOOSE, "min max"),
    BUILTIN("rrrn", LIBRARY_CHOOSE, "clamp"),
    BUILTIN("u", LIBRARY_PLAIN, "swap"),
    PURE("u", LIBRARY_PLAIN, "rand_r erand48 nrand48 jrand48"),
    PURE("-", LIBRARY_COPY, "memcpy memmove"),
    PURE("-", LIBRARY_FILL, "memset"),
    PURE("-", LIBRARY_ZERO, "bzero explicit_bzero"),
    PURE("-", LIBRARY_COMPARE, "memcmp bcmp"),
    PURE("-", LIBRARY_ALLOCATE, "malloc calloc aligned_alloc memalign valloc"),
    PURE("R", LIBRARY_ALLOCATE, "strdup strndup"),
    PURE("-", LIBRARY_ALLOCATE_INTO, "posix_memalign"),
    PURE("-", LIBRARY_ALLOCATE_ON_STACK, "alloca"),
    PURE("-", LIBRARY_REALLOCATE, "realloc reallocarray"),
    PURE("-", LIBRARY_RELEASE, "free"),
    PURE("R", LIBRARY_PLAIN, "strlen strnlen strcmp strncmp strcasecmp strncasecmp strcoll strspn "
                             "strcspn atoi atol atoll atof"),
    PURE("R", LIBRARY_WITHIN, "strchr strrchr strstr strpbrk memchr"),
    PURE("WR", LIBRARY_WITHIN, "strcpy strncpy strcat strncat stpcpy"),
    PURE("WR", LIBRARY_PLAIN, "sprintf snprintf vsprintf vsnprintf strftime"),
    PURE("Ru", LIBRARY_PLAIN, "strtod strtof strtold strtol strtoll strtoul strtoull"),
    PURE("RRW", LIBRARY_PLAIN, "sscanf"),
    BUILTIN("-", LIBRARY_END, "unreachable"),

    IMPURE(IMPURE_IO, "R", "printf vprintf puts putchar perror remove rename unlink mkdir rmdir "
                           "fopen open creat access popen syslog warn warnx write pwrite"),
    IMPURE(IMPURE_IO, "-R", "fprintf vfprintf dprintf"),
    IMPURE(IMPURE_IO, "R-", "fputs fwrite"),
    IMPURE(IMPURE_IO, "W-", "fgets fread gets getline getdelim"),
    IMPURE(IMPURE_IO, "RW", "scanf read pread stat fstat"),
    IMPURE(IMPURE_IO, "-RW", "fscanf"),
    IMPURE(IMPURE_IO, "-", "fputc putc fgetc getc getchar ungetc fflush fclose pclose freopen fdopen "
                           "fseek ftell rewind fgetpos fsetpos feof ferror clearerr fileno setbuf "
                           "setvbuf tmpfile close lseek fsync isatty opendir readdir closedir "
                           "socket connect send recv MPI_* H5* nc_*"),
    IMPURE(IMPURE_RANDOM, "-", "rand srand random srandom initstate setstate drand48 lrand48 mrand48 "
                               "srand48 seed48 arc4random* getrandom getentropy gsl_rng_*"),
    IMPURE(IMPURE_TIME, "-", "time clock clock_gettime gettimeofday timespec_get times getrusage "
                             "sleep usleep nanosleep omp_get_wtime readcyclecounter"),
    IMPURE(IMPURE_ENVIRONMENT, "r-", "localtime gmtime ctime asctime"),
    IMPURE(IMPURE_ENVIRONMENT, "ru", "localtime_r gmtime_r"),
    IMPURE(IMPURE_ENVIRONMENT, "u", "mktime timegm"),
    IMPURE(IMPURE_ENVIRONMENT, "-", "getenv secure_getenv setenv putenv unsetenv setlocale localeconv "
                                    "tzset getcwd chdir getpid getuid gethostname sysconf strtok "
                                    "fegetround fesetround fetestexcept feclearexcept feraiseexcept "
                                    "omp_get_* omp_set_num_threads pthread_self"),
    IMPURE(IMPURE_LOCK, "-", "pthread_mutex_* pthread_rwlock_* pthread_spin_* pthread_cond_* "
                             "pthread_barrier_* mtx_* cnd_* sem_* flock flockfile funlockfile "
                             "omp_set_lock omp_unset_lock omp_test_lock __sync_*"),
    IMPURE(IMPURE_SYSTEM_CALL, "-", "system fork vfork execl execv execvp execve wait waitpid kill "
                                    "raise signal sigaction alarm atexit mmap munmap ioctl syscall "
                                    "dlopen dlsym"),
    IMPURE(IMPURE_EXIT, "-", "setjmp _setjmp __sigsetjmp"),
    {"exit _exit _Exit quick_exit abort trap __assert_fail __assert_perror_fail longjmp _longjmp "
     "siglongjmp pthread_exit thrd_exit err errx terminate", "-", LIBRARY_END, true, IMPURE_EXIT,
     false},
};
/* clang-format on */

static bool matches(const char *pattern, size_t length, const char *name) {
    char last = pattern[length - 1];
    size_t stem = length - (last == '?' || last == '*');
    if (strncmp(pattern, name, stem) != 0) {
        return false;
    }
    const char *rest = name + stem;
    return !rest[0] || last == '*' || (last == '?' && !rest[1] && strchr("fl", rest[0]));
}

const struct library_fact *library_fact_of(const char *name) {
    static const char *const prefixes[] = {"__builtin_", "__tg_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        name += text_starts_with(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
    }
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        for (const char *pattern = facts[i].names; *pattern; pattern += *pattern == ' ') {
            size_t length = strcspn(pattern, " ");
            if (matches(pattern, length, name)) {
                return &facts[i];
            }
            pattern += length;
        }
    }
    return NULL;
}
