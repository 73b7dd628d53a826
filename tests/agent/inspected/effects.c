/* Functions that do more, or less, than their prototypes tell. */
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline, used))

double energy;
double levels[8];
double *heap;
long stride = 1;
_Thread_local double own;

APART double to_global(double x) {
    energy = x * x;
    return x;
}

APART double to_element(double x, int i) {
    levels[i] = x;
    return x;
}

APART double to_heap(double x, int i) {
    heap[i] = x;
    return x;
}

APART double to_thread(double x) {
    own = x;
    return x;
}

APART double through_callee(double x) {
    return 2 * to_global(x);
}

APART double to_context(double x, void *context) {
    *(double *)context = energy = x;
    return x;
}

APART void one_or_two(int count, double x, double *out) {
    out[0] = x;
    if (count > 1) {
        out[1] = 2 * x;
    }
}

APART void always_two(int way, double x, double *out) {
    if (way) {
        __builtin_memcpy(out, levels, 2 * sizeof *out);
    } else {
        out[0] = x;
        out[1] = x / energy;
    }
}

APART void sometimes(double x, double *y) {
    if (x > 0) {
        *y = x * x;
    }
}

APART double only_reads(double x, int i, void *context) {
    volatile double room[8] = {0};
    room[stride] = levels[i] + heap[i] + energy + own + *(double *)context;
    return x + room[i];
}

APART static void complain(void) {
    stride = puts("wrong");
}

APART double checked(double x) {
    if (x < 0) {
        complain();
    }
    return x;
}

APART double noisy(double x) {
    static volatile double last;
    last = x;
    return last + rand() % 2 + fflush(stdout);
}

int main(void) {
    static double y[2];
    puts("started");
    heap = y;
    always_two(0, 1, y);
    sometimes(1, y);
    return only_reads(1, 1, y) + checked(1) + noisy(1) < 0;
}
