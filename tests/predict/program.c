/* A program to predict for: program SCENE. Each scene has a surrogate of its own name. */
#include "base/clock.h"
#include "support/models.h"

#include <phasm/phasm.h>

#include <math.h>
#include <pthread.h>
#include <string.h>

enum {
    CALLS = 400,
    NAPS = 5,
    LENGTH = 6
};

#define NAP_SECONDS 0.01

static PHASM_SURROGATE(plain, b) {
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "z", PHASM_OUT);
}

static void call_plain(void) {
    for (int i = 0; i < CALLS; i++) {
        double x = sin(i);
        double y = cos(3 * i);
        double z = 0;
        PHASM_CALL(plain(), z = x + 2 * y, &x, &y, &z);
    }
}

/* As Fortran's module and the agent call. */
static void call_untyped(void) {
    for (int i = 0; i < CALLS; i++) {
        double values[3] = {0};
        const void *pointers[] = {&values[0], &values[1], &values[2]};
        phasm_call call;
        if (phasm_call_begin(&call, plain(), pointers, 3, NULL) == PHASM_RUN) {
            phasm_call_next(&call);
        }
    }
}

static float gain = 2;

static PHASM_SURROGATE(in_place, b) {
    phasm_set_mlp(b, 2, 24);
    PHASM_LOCAL_ARRAY(b, float, "values", LENGTH, PHASM_INOUT);
    phasm_fixed(PHASM_GLOBAL_PRIMITIVE(b, float, "gain", &gain, PHASM_IN));
    phasm_status(PHASM_LOCAL_PRIMITIVE(b, int, "status", PHASM_OUT), 7);
}

static void call_in_place(void) {
    for (int i = 0; i < CALLS; i++) {
        float values[LENGTH];
        int status = 7;
        for (int k = 0; k < LENGTH; k++) {
            values[k] = sinf((float)(i * LENGTH + k));
        }
        PHASM_CALL(in_place(), values[0] *= gain, values, &status);
    }
}

struct series {
    int length;
    const double *values;
    int kind;
    double angle;
};

static double get_angle(const struct series *series) {
    return series->angle;
}

static PHASM_SURROGATE(tangled, b) {
    PHASM_CURSOR(struct series) series = PHASM_LOCAL(b, struct series, "series");
    phasm_variable *length = PHASM_PRIMITIVE(PHASM_FIELD(series, length), "length", PHASM_IN);
    PHASM_CURSOR(const double) first = PHASM_DEREF(PHASM_FIELD(series, values));
    phasm_as_log(PHASM_PRIMITIVE(PHASM_LENGTH(PHASM_ARRAY(first, LENGTH), length), "v", PHASM_IN));
    phasm_as_category(PHASM_PRIMITIVE(PHASM_FIELD(series, kind), "kind", PHASM_IN));
    phasm_node *angle =
        phasm_property(PHASM_NODE(series), "angle", PHASM_DOUBLE, (phasm_function)get_angle, NULL);
    phasm_as_angle(phasm_primitive(angle, PHASM_DOUBLE, "angle", PHASM_IN), 360);
    PHASM_LOCAL_PRIMITIVE(b, double, "last", PHASM_OUT);
}

static void call_tangled(void) {
    for (int i = 0; i < CALLS; i++) {
        double values[LENGTH] = {1 + i, 2 + i, 3 + i, 4 + i, 5 + i, 6 + i};
        struct series series = {1 + i % LENGTH, values, i % 3, i};
        double last = 0;
        PHASM_CALL(tangled(), last = values[series.length - 1], &series, &last);
    }
}

/* Sleeps as long in the original as outside it. */
static void *nap(void *unused) {
    for (int i = 0; i < NAPS; i++) {
        double x = i;
        double y = i;
        double z = 0;
        PHASM_CALL(plain(), clock_sleep(NAP_SECONDS), &x, &y, &z);
        clock_sleep(NAP_SECONDS);
    }
    return unused;
}

static void nap_in_two_threads(void) {
    pthread_t other;
    if (pthread_create(&other, NULL, nap, NULL) == 0) {
        nap(NULL);
        pthread_join(other, NULL);
    }
}

static void descend(double x, int depth) { /* NOLINT(misc-no-recursion) */
    double y = depth;
    double z = 0;
    PHASM_CALL(plain(), depth > 0 ? descend(x, depth - 1) : clock_sleep(NAP_SECONDS), &x, &y, &z);
}

static void nap_in_recursion(void) {
    for (int i = 0; i < NAPS; i++) {
        descend(i, LENGTH);
    }
}

static void *work(void *unused) {
    call_plain();
    return unused;
}

static void set_up_and_leave_the_work_to_a_thread(void) {
    pthread_t other;
    descend(0, 0);
    if (pthread_create(&other, NULL, work, NULL) == 0) {
        pthread_join(other, NULL);
    }
}

static void store_model(void) {
    store_linear_model(plain());
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"plain", call_plain},           {"untyped", call_untyped},
        {"in_place", call_in_place},     {"tangled", call_tangled},
        {"naps", nap_in_two_threads},    {"model", store_model},
        {"recursion", nap_in_recursion}, {"delegation", set_up_and_leave_the_work_to_a_thread}};
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
