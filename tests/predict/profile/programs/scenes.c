/* Things that programs do, one for each exported function. It fails if the sampler shows. */
#define _GNU_SOURCE
#include "work.h"

#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

WHOLE static void leaf(double seconds) {
    work(seconds);
}

WHOLE static void large_frame(void) {
    volatile char array[1 << 20];
    array[0] = 0;
    leaf(0.3);
}

WHOLE static void realigned(int size) {
    _Alignas(64) volatile char fixed[64];
    volatile char varying[size];
    fixed[0] = varying[0] = 0;
    leaf(0.1);
}

void frames(void) {
    large_frame();
    realigned(100);
}

WHOLE static void handler(int signal_number) {
    (void)signal_number;
    leaf(0.1);
}

void handled(void) {
    signal(SIGPROF, handler);
    raise(SIGPROF);
}

WHOLE static void *posix_worker(void *result) {
    leaf(0.3);
    return result;
}

WHOLE static int standard_worker(void *unused) {
    (void)unused;
    leaf(0.1);
    return 7;
}

void threads(void) {
    pthread_attr_t cramped;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&cramped);
    pthread_attr_setsigmask_np(&cramped, &all);
    pthread_attr_setstacksize(&cramped, PTHREAD_STACK_MIN);
    pthread_t posix;
    thrd_t standard;
    assert(pthread_create(&posix, &cramped, posix_worker, &all) == 0);
    assert(thrd_create(&standard, standard_worker, NULL) == thrd_success);
    for (int i = 0; i < 20; i++) {
        assert(usleep(10000) == 0);
    }
    void *pointer = NULL;
    int number = 0;
    assert(pthread_join(posix, &pointer) == 0 && pointer == &all);
    assert(thrd_join(standard, &number) == thrd_success && number == 7);
}

void libraries(void) {
    for (int i = 0; i < 2; i++) {
        void *library = dlopen(i ? "./second.so" : "./first.so", RTLD_NOW);
        ((void (*)(void))dlsym(library, "enter"))();
        dlclose(library);
    }
}

void forked(void) {
    closefrom(3);
    if (fork() == 0) {
        leaf(0.1);
        execve("/proc/self/exe", (char *[]){"scenes", "state", NULL}, (char *[]){NULL});
    }
    int status = 1;
    assert(wait(&status) > 0 && status == 0);
}

void state(void) {
    fesetround(FE_UPWARD);
    FOR_SECONDS(0.1) {
        errno = EDOM;
        feclearexcept(FE_ALL_EXCEPT);
        for (volatile int i = 0; i < 20000; i++) {
        }
        assert(*(volatile int *)&errno == EDOM && !fetestexcept(FE_ALL_EXCEPT));
        assert(fegetround() == FE_UPWARD && usleep(1) == 0);
    }
}

/* Its table says that the frame is where a wild register points. */
void wrong_table(void);
__asm__(".text\n.type wrong_table, @function\nwrong_table: .cfi_startproc\n.cfi_def_cfa rdx, 8\n"
        "mov $16, %edx\nmov $1000000, %ecx\n1: dec %ecx\njnz 1b\nret\n.cfi_endproc\n"
        ".size wrong_table, .-wrong_table");

/* As the kernels of OpenBLAS, it has a buffer on the stack and no table. */
void no_table(void);
__asm__(".text\n.type no_table, @function\nno_table: sub $12000, %rsp\n"
        "mov $1000000, %ecx\n1: dec %ecx\njnz 1b\nadd $12000, %rsp\nret\n"
        ".size no_table, .-no_table");

void handwritten(void) {
    FOR_SECONDS(0.1) {
        no_table();
    }
}

WHOLE static void coroutine(void) {
    leaf(0.1);
}

WHOLE static void recurse(int depth) {
    depth > 0 ? recurse(depth - 1) : leaf(0.1);
}

void opaque(void) {
    FOR_SECONDS(0.1) {
        wrong_table();
    }
    static char stack[1 << 16];
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, coroutine, 0);
    swapcontext(&outer, &inner);
    recurse(20000);
}

void blocked(void) {
    sigset_t all;
    sigfillset(&all);
    leaf(0.05);
    sigprocmask(SIG_BLOCK, &all, NULL);
    leaf(0.15);
}

void killed(void) {
    leaf(0.1);
    raise(SIGKILL);
}

void interrupted(void) {
    leaf(0.1);
    kill(0, SIGTERM);
    pause();
}

int main(int argc, char **argv) {
    (void)argc;
    ((void (*)(void))dlsym(RTLD_DEFAULT, argv[1]))();
    puts("finished");
    return 0;
}
