/* Built twice, with another NAME. */
#include "work.h"

WHOLE static void NAME(void) {
    work(0.1);
}

void enter(void) {
    NAME();
}
