/* A K&R definition, whose last argument is on the stack. */
#include <stdio.h>

#ifndef FLOAT
#define FLOAT float
#endif

__attribute__((noipa)) double weigh(a, b, c, d, e, f, g, h, i)
FLOAT a, b, c, d, e, f, g, h, i;
{ return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i; }

int main(void) {
    printf("%g\n", weigh(0.5, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 1.25));
    return 0;
}
