/* What the tests of the runtime share. They use the public API, as a program would. */
#ifndef PHASM_TESTS_FIXTURE_H
#define PHASM_TESTS_FIXTURE_H

#include "base/text.h"
#include "support/assertions.h"
#include "support/models.h"
#include "support/sandbox.h"

#include <stdlib.h>

/* Seeded. */
double uniform(double low, double high);
int below(int limit);

/* phasm_finish, which must succeed, then capture mode. */
phasm_surrogate *capturing(phasm_builder *builder);

/* Gives the surrogate the linear model of its captures, then infer mode. */
void learn_linear(phasm_surrogate *surrogate);

/* The surrogate "plane", z = 3x - 2y + 1, in the mode that the settings give it. */
phasm_builder *plane_builder(void);
double plane(phasm_surrogate *surrogate, double x, double y);
extern _Thread_local size_t original_runs;

/* A "plane" in infer mode, with a model of [0, 1] in both inputs. */
phasm_surrogate *plane_with_model(phasm_builder *builder);

/* The captured rows of a surrogate, of `row_bytes` with their aliasing codes. The caller frees. */
void *captured_rows(const char *name, size_t row_bytes, size_t *count);

/* The same for the validation rows of model 1. */
void *validated_rows(const char *name, size_t row_bytes, size_t *count);

struct __attribute__((packed)) plane_row {
    double x, y, z;
    uint32_t aliasing;
};

/* The statement makes one call, which must add to the counter. */
#define assert_counted(surrogate, counter, ...)                                                    \
    do {                                                                                           \
        size_t before = phasm_count(surrogate, counter);                                           \
        __VA_ARGS__;                                                                               \
        assert_int_equal(phasm_count(surrogate, counter), before + 1);                             \
    } while (0)
#define assert_answered(surrogate, ...) assert_counted(surrogate, PHASM_COUNT_ANSWERED, __VA_ARGS__)

/* For what shows only in a whole process: the test program starts itself again, with one argument.
 */
struct scenario {
    const char *name;
    int (*run)(void);
};
#define SCENARIO(function)                                                                         \
    { #function, function }

/* Exits with the scenario's status if the arguments name one. */
void scenario_dispatch(int argc, char **argv, const struct scenario *scenarios, size_t count);

struct outcome {
    int status; /* 128 plus the signal, if one ended it */
    char out[4096];
    char err[4096];
};

/* `settings` is a shell's prefix, such as "PHASM_CALL_MODE=infer". */
struct outcome scenario_run(const char *settings, const char *name);

#endif
