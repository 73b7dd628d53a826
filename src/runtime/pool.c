/* A job is a countdown of tasks. The caller waits only for tasks that were taken, and so never for
 * a thread that is asleep or was not started. */
#include "runtime/pool.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/settings.h"
#include "runtime/host.h"

#include <sched.h>
#include <stdatomic.h>

enum {
    /* Waking a thread takes as long as a small batch, so one waits awake for the next: first at
     * full attention, then giving way to any other thread that wants its core. */
    SPIN_NANOSECONDS = 20000,
    AWAKE_NANOSECONDS = 200000,
    SPINS_PER_LOOK_AT_CLOCK = 32,
    /* Then it ends, or a program whose last thread calls pthread_exit never would. */
    IDLE_SECONDS = 1,
    SEATS_SHIFT = 48,
};

static struct pool {
    /* The job's seats, over the number of its tasks that are not taken. One word, so that a thread
     * cannot take a task of a later job that has no seat for it. */
    _Alignas(CACHE_LINE) _Atomic uint64_t offer;
    struct pool_job job; /* read only by a thread that has taken a task and not reported it */
    _Alignas(CACHE_LINE) atomic_size_t finished;

    _Alignas(CACHE_LINE) atomic_bool busy; /* its holder is the only one to offer a job */
    size_t failed_seat;                    /* 0, or the first whose thread could not be started */
    atomic_size_t awake;
    pthread_mutex_t lock;
    pthread_cond_t offered;
    bool seated[SETTINGS_MOST_THREADS]; /* guarded by the lock */
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .offered = PTHREAD_COND_INITIALIZER};

static size_t tasks_for(size_t seat, uint64_t offer) {
    return seat < offer >> SEATS_SHIFT ? (size_t)(offer & ((UINT64_C(1) << SEATS_SHIFT) - 1)) : 0;
}

static void take_tasks(size_t seat) {
    size_t done = 0;
    uint64_t offer = pool.offer;
    for (size_t left; (left = tasks_for(seat, offer)) > 0;) {
        if (atomic_compare_exchange_weak(&pool.offer, &offer, offer - 1)) {
            pool.job.task(pool.job.context, pool.job.count - left, seat);
            done++;
            offer--;
        }
    }
    if (done > 0) {
        pool.finished += done;
    }
}

/* Start from {0}. */
struct wait {
    unsigned spins;
    uint64_t start;
    uint64_t nanoseconds;
};

static void wait_a_moment(struct wait *wait) {
    if (wait->nanoseconds > SPIN_NANOSECONDS) {
        sched_yield();
    } else if (++wait->spins % SPINS_PER_LOOK_AT_CLOCK != 0) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("yield");
#endif
        return;
    }
    uint64_t now = clock_nanoseconds();
    wait->start = wait->start ? wait->start : now;
    wait->nanoseconds = now - wait->start;
}

/* False if the thread has given up its seat. One that is woken too late for a job still stays awake
 * for the next. */
static bool sleep_until_offer(size_t seat) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += IDLE_SECONDS;
    pthread_mutex_lock(&pool.lock);
    pool.awake--;
    bool stays = tasks_for(seat, pool.offer) > 0 ||
                 pthread_cond_timedwait(&pool.offered, &pool.lock, &deadline) == 0;
    pool.seated[seat] = stays;
    pool.awake += stays;
    pthread_mutex_unlock(&pool.lock);
    return stays;
}

static void *serve(void *argument) {
    size_t seat = (size_t)argument;
    pthread_setname_np(pthread_self(), "phasm");
    do {
        for (struct wait wait = {0}; wait.nanoseconds < AWAKE_NANOSECONDS; wait_a_moment(&wait)) {
            if (tasks_for(seat, pool.offer) > 0) {
                take_tasks(seat);
                wait = (struct wait){0};
            }
        }
    } while (sleep_until_offer(seat));
    return NULL;
}

/* A new thread inherits its signal mask and floating-point environment. */
static int start_thread(size_t seat) {
    AWAY_FROM_HOST;
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, serve, (void *)seat);
    if (failure) {
        pool.failed_seat = seat;
    } else {
        pthread_detach(thread);
        pool.seated[seat] = true;
        pool.awake++;
    }
    return failure;
}

static void rouse(size_t threads) {
    int failure = 0;
    pthread_mutex_lock(&pool.lock);
    for (size_t seat = 1; seat < threads && !failure; seat++) {
        failure = pool.seated[seat] ? 0 : start_thread(seat);
    }
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&pool.offered);
    if (failure) {
        AWAY_FROM_HOST;
        struct error error;
        errno = failure;
        error_set_errno(&error,
                        "PHASM_THREADS asks for more than the %zu that could be started; lower it, "
                        "or raise the limit on processes or memory",
                        pool.failed_seat);
        log_fault(NULL, &error, "Going on with those");
    }
}

static void share(struct pool_job job) {
    job.threads = job.threads < job.count ? job.threads : job.count;
    if (pool.failed_seat > 0 && pool.failed_seat < job.threads) {
        job.threads = pool.failed_seat;
    }
    pool.job = job;
    atomic_store_explicit(&pool.finished, 0, memory_order_relaxed);
    pool.offer = (uint64_t)job.threads << SEATS_SHIFT | job.count;
    if (pool.awake + 1 < job.threads) {
        rouse(job.threads);
    }
    take_tasks(0);
    for (struct wait wait = {0}; pool.finished < job.count;) {
        wait_a_moment(&wait);
    }
}

/* If a signal handler jumped away, the other threads would go on writing to the program's data. */
__attribute__((noinline)) static bool try_to_share(struct pool_job job) {
    WITHOUT_SIGNALS;
    if (atomic_exchange(&pool.busy, true)) {
        return false;
    }
    share(job);
    atomic_store_explicit(&pool.busy, false, memory_order_release);
    return true;
}

void pool_run(struct pool_job job) {
    if (job.threads > 1 && job.count > 1 && try_to_share(job)) {
        return;
    }
    for (size_t i = 0; i < job.count; i++) {
        job.task(job.context, i, 0);
    }
}

static void start_afresh(void) {
    pool = (struct pool){.lock = PTHREAD_MUTEX_INITIALIZER, .offered = PTHREAD_COND_INITIALIZER};
}

__attribute__((constructor(102))) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, start_afresh);
}
