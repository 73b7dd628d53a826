/* A library for linked.c whose thread is within the first bytes of a function for a while, as the
 * agent starts. */
#include <pthread.h>
#include <stdatomic.h>

double scale;
static atomic_bool has_begun;
static pthread_t thread;

/* It sleeps, by a system call that returns to its fourth byte. */
__attribute__((naked, noinline)) static int busy(const struct timespec *span, long null, int call) {
    __asm__("xchg %eax, %edx; syscall; add $1, %eax; ret");
}

static void *work(void *unused) {
    (void)unused;
    const int nanosleep_number = 35;
    has_begun = 1;
    return busy(&(struct timespec){.tv_nsec = 300000000}, 0, nanosleep_number) == 1 ? 0 : &thread;
}

__attribute__((constructor)) static void start(void) {
    pthread_create(&thread, NULL, work, NULL);
    while (!has_begun) {
    }
}

double outer(double x) {
    void *fault = NULL;
    if (x == 1) {
        pthread_join(thread, &fault);
    }
    return fault ? -1 : x;
}
