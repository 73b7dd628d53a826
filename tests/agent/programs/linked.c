/* Calls library.c, and has its own copy of a global of that library. */
#include <stdio.h>

extern double scale;
double outer(double x);

int main(void) {
    scale = 3;
    printf("%g\n", outer(1));
    printf("%g\n", outer(2));
    return 0;
}
