/* A library that calls its own functions, once before any caller can. */
#define APART __attribute__((noipa))

double scale = 2;
static volatile double shift = 10;
static __thread volatile double bias = 100;

APART static double cube(double x) {
    return x * x * x;
}

APART double inner(double x) {
    return scale * x + shift + bias;
}

double outer(double x) {
    shift += 1;
    bias += 100;
    return inner(x) + cube(x);
}

__attribute__((constructor)) static void start(void) {
    volatile double early = cube(-1);
    (void)early;
}
