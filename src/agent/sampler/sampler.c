/* Gives each thread of the program a timer on its own processor time, whose signal takes a sample.
 * A thread that waits gets no signal, so no sleep or read is cut short. The kernel looks at such
 * timers once a tick, which makes a sample worth one tick. */
#include "agent/sampler/tally.h"
#include "agent/sampler/unwind.h"
#include "base/clock.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <threads.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    /* Ignored by default, so harmless if the program resets it. SIGPROF would end the program, and
     * is gprof's. */
    SAMPLE_SIGNAL = SIGURG,
    INTERVAL_NANOSECONDS = 500000,      /* shorter than any tick */
    LONGEST_GAP_NANOSECONDS = 20000000, /* two of the longest ticks; any more was missed */
    SIGNAL_STACK_BYTES = 256 << 10
};

struct sampled_thread {
    char signal_stack[SIGNAL_STACK_BYTES]; /* since the thread's own may be nearly full */
    struct address_range bounds;
    struct call_stack stack;
    timer_t timer;
    bool has_timer;
    uint64_t counted_until;
};

struct thread_start {
    void *(*posix_routine)(void *);
    thrd_start_t standard_routine;
    void *argument;
};

static pthread_once_t preparation = PTHREAD_ONCE_INIT;
static __typeof__(pthread_create) *next_pthread_create;
static __typeof__(thrd_create) *next_thrd_create;
static struct tally *tally; /* null unless this process is sampled */
static char program_path[TALLY_PATH_BYTES];
static pthread_key_t thread_end;
static _Thread_local struct sampled_thread *volatile this_thread
    __attribute__((tls_model("initial-exec")));

static void count_time(struct sampled_thread *thread) {
    uint64_t now = clock_nanoseconds_of(CLOCK_THREAD_CPUTIME_ID);
    uint64_t gap = now - thread->counted_until;
    tally->nanoseconds += gap < LONGEST_GAP_NANOSECONDS ? gap : LONGEST_GAP_NANOSECONDS;
    thread->counted_until = now;
}

static void take_sample(int signal_number, siginfo_t *cause, void *context) {
    (void)signal_number;
    struct sampled_thread *thread = this_thread;
    if (thread && cause->si_code == SI_TIMER) {
        int saved_errno = errno;
        unwind(context, thread->bounds, &thread->stack);
        tally_add(tally, &thread->stack, program_path);
        count_time(thread);
        errno = saved_errno;
    }
}

static bool signal_is_ours(void) {
    struct sigaction action;
    return sigaction(SAMPLE_SIGNAL, NULL, &action) == 0 && action.sa_sigaction == take_sample;
}

/* Also in the child of a fork, which inherits no timer. */
static void start_timer(void) {
    struct sampled_thread *thread = this_thread;
    if (!thread) {
        return;
    }
    int saved_errno = errno;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event._sigev_un._tid = gettid();
    thread->counted_until = clock_nanoseconds_of(CLOCK_THREAD_CPUTIME_ID);
    thread->has_timer =
        signal_is_ours() && timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &thread->timer) == 0;
    if (thread->has_timer) {
        /* Workers are often started with every signal blocked. */
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, SAMPLE_SIGNAL);
        pthread_sigmask(SIG_UNBLOCK, &only, NULL);
        const struct timespec interval = {0, INTERVAL_NANOSECONDS};
        const struct timespec first = {0, INTERVAL_NANOSECONDS / 10};
        timer_settime(thread->timer, 0, &(struct itimerspec){interval, first}, NULL);
    }
    errno = saved_errno;
}

static struct address_range stack_bounds(void) {
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    return (struct address_range){(uintptr_t)low, (uintptr_t)low + size};
}

static void enrol_thread(void) {
    int saved_errno = errno;
    struct sampled_thread *thread =
        mmap(NULL, sizeof *thread, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (thread != MAP_FAILED) {
        stack_t present;
        if (sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE)) {
            sigaltstack(&(stack_t){.ss_sp = thread, .ss_size = SIGNAL_STACK_BYTES}, NULL);
        }
        thread->bounds = stack_bounds();
        pthread_setspecific(thread_end, thread);
        this_thread = thread;
        start_timer();
    }
    errno = saved_errno;
}

static void release_thread(void *state) {
    struct sampled_thread *thread = state;
    this_thread = NULL;
    if (thread->has_timer) {
        timer_delete(thread->timer);
        count_time(thread);
    }
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 &&
        (present.ss_sp != thread || sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)) {
        munmap(thread, sizeof *thread);
    }
}

static struct tally *map_tally(void) {
    const char *path = secure_getenv(TALLY_VARIABLE);
    int descriptor = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor < 0) {
        return NULL;
    }
    struct stat status;
    void *mapped =
        fstat(descriptor, &status) == 0 && status.st_size == sizeof *tally
            ? mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
            : MAP_FAILED;
    close(descriptor);
    return mapped == MAP_FAILED ? NULL : mapped;
}

/* Another library's constructor may start threads before this one's runs. */
static void prepare(void) {
    int saved_errno = errno;
    *(void **)&next_pthread_create = dlsym(RTLD_NEXT, "pthread_create");
    *(void **)&next_thrd_create = dlsym(RTLD_NEXT, "thrd_create");
    struct sigaction action;
    if (sigaction(SAMPLE_SIGNAL, NULL, &action) == 0 &&
        (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) &&
        pthread_key_create(&thread_end, release_thread) == 0 && (tally = map_tally())) {
        (void)!readlink("/proc/self/exe", program_path, sizeof program_path - 1);
        action = (struct sigaction){.sa_sigaction = take_sample,
                                    .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
        sigfillset(&action.sa_mask);
        sigaction(SAMPLE_SIGNAL, &action, NULL);
        pthread_atfork(NULL, NULL, start_timer);
    }
    errno = saved_errno;
}

__attribute__((constructor)) static void start_sampler(void) {
    pthread_once(&preparation, prepare);
    if (tally) {
        enrol_thread();
    }
}

/* Null if the thread is to start unsampled. */
static struct thread_start *plan_start(struct thread_start start) {
    pthread_once(&preparation, prepare);
    struct thread_start *plan = tally ? malloc(sizeof *plan) : NULL;
    if (plan) {
        *plan = start;
    }
    return plan;
}

static struct thread_start begin(struct thread_start *plan) {
    struct thread_start start = *plan;
    free(plan);
    enrol_thread();
    return start;
}

/* These two end in a jump, and so leave no frame in the profile. */
static void *begin_posix_thread(void *plan) {
    struct thread_start start = begin(plan);
    return start.posix_routine(start.argument);
}

static int begin_standard_thread(void *plan) {
    struct thread_start start = begin(plan);
    return start.standard_routine(start.argument);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved
EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*routine)(void *), void *argument) {
    struct thread_start *plan = plan_start((struct thread_start){routine, NULL, argument});
    int failure = plan ? next_pthread_create(thread, attributes, begin_posix_thread, plan)
                       : next_pthread_create(thread, attributes, routine, argument);
    if (failure) {
        free(plan);
    }
    return failure;
}

EXPORTED int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument) {
    struct thread_start *plan = plan_start((struct thread_start){NULL, routine, argument});
    int outcome = plan ? next_thrd_create(thread, begin_standard_thread, plan)
                       : next_thrd_create(thread, routine, argument);
    if (outcome != thrd_success) {
        free(plan);
    }
    return outcome;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
