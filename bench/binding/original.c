/* What PHASM_CALL adds in original mode, beside what three empty calls add. */
#include "common/timing.h"
#include "parts.h"

static PHASM_SURROGATE(scalars, b) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "u", "v", "w"};
    for (int i = 0; i < INPUTS + OUTPUTS; i++) {
        PHASM_LOCAL_PRIMITIVE(b, double, names[i], i < INPUTS ? PHASM_IN : PHASM_OUT);
    }
}

#define PARAMETERS                                                                                 \
    double a, double b, double c, double d, double e, double f, double *u, double *v, double *w
#define ORIGINAL cheap_scalar_function(a, b, c, d, e, f, u, v, w)

static inline void bare(PARAMETERS) {
    ORIGINAL;
}

static inline void wrapped(PARAMETERS) {
    PHASM_CALL(scalars(), ORIGINAL, &a, &b, &c, &d, &e, &f, u, v, w);
}

static inline void with_empty_calls(PARAMETERS) {
    empty_function();
    empty_function();
    empty_function();
    ORIGINAL;
}

#define LOOP(function)                                                                             \
    static void loop_##function(void *context, size_t calls) {                                     \
        double *x = context;                                                                       \
        for (size_t i = 0; i < calls; i++) {                                                       \
            function(x[0], x[1], x[2], x[3], x[4], x[5], x + 6, x + 7, x + 8);                     \
        }                                                                                          \
    }
LOOP(bare)
LOOP(wrapped)
LOOP(with_empty_calls)

bool measure_original_mode(void) {
    double values[INPUTS + OUTPUTS] = {1, 2, 3, 4, 5, 6};
    struct timing_entry entries[] = {{.run = loop_bare, .context = values},
                                     {.run = loop_wrapped, .context = values},
                                     {.run = loop_with_empty_calls, .context = values}};
    timing_compare(entries, 3, 2);
    double base = entries[0].nanoseconds;
    print_row("original mode, time added", entries[1].nanoseconds - base, "three empty calls",
              entries[2].nanoseconds - base, "ns", 1);
    return scalars() != NULL;
}
