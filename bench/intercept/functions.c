/* Cheap functions, so that a call's cost is that of getting to them. */
#include "functions.h"

void empty_function(void) {}

void replaced(PARAMETERS) {
    *u = a + b;
    *v = c + d;
    *w = e + f;
}

void untouched(PARAMETERS) {
    *u = a + b;
    *v = c + d;
    *w = e + f;
}
