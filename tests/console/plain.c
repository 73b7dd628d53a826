/* Knows nothing of phasm. Calls two functions until its stdin ends, and whenever it gets a line
 * prints the exact result of one call. First it loads the library that is its argument, if any. */
#include <dlfcn.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) double wave(double x, double y) {
    return sin(x) * y;
}

__attribute__((noinline)) double half(double x) {
    return x / 2;
}

int main(int count, char **words) {
    if (count > 1 && !dlopen(words[1], RTLD_NOW)) {
        return 1;
    }
    volatile double sink = 0;
    for (char line[100];;) {
        for (int i = 0; i < 200; i++) {
            sink += half(wave(2 * drand48(), 1 + drand48()));
        }
        if (poll(&(struct pollfd){0, POLLIN, 0}, 1, 5) > 0) {
            if (!fgets(line, sizeof line, stdin)) {
                return 0;
            }
            printf("%.17g\n", wave(atof(line), 1.5));
            fflush(stdout);
        }
    }
}
