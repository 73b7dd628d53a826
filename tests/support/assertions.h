/* Assertions that cmocka 1.1 lacks. */
#ifndef PHASM_TESTS_ASSERTIONS_H
#define PHASM_TESTS_ASSERTIONS_H

#include "support/test.h"

#include <math.h>
#include <string.h>

static inline void check_contains(const char *text, const char *phrase, const char *file,
                                  int line) {
    if (!text || !strstr(text, phrase)) {
        print_error("\"%s\" lacks \"%s\"\n", text ? text : "(null)", phrase);
        _fail(file, line);
    }
}

static inline void check_near(double value, double expected, double tolerance, const char *file,
                              int line) {
    if (!(fabs(value - expected) <= tolerance)) {
        print_error("%.17g is not within %g of %.17g\n", value, tolerance, expected);
        _fail(file, line);
    }
}

#define assert_contains(text, phrase) check_contains(text, phrase, __FILE__, __LINE__)
#define assert_near(value, expected, tolerance)                                                    \
    check_near((double)(value), (double)(expected), tolerance, __FILE__, __LINE__)

#endif
