/* Networks and rows for the plugin's tests, and their loss worked out without libtorch. */
#ifndef PHASM_TESTS_BACKEND_SAMPLES_H
#define PHASM_TESTS_BACKEND_SAMPLES_H

#include "backend/backend.h"
#include "base/network.h"
#include "learn/fit.h"
#include "support/assertions.h"

enum {
    SAMPLE_INPUTS = 3,
    SAMPLE_OUTPUTS = 2
};

#define ON(name) (&(struct backend_place){.device = (name)})

/* Inputs in [-1, 1], two smooth functions of them, and weights of 1 that `rows` does not use. */
struct sample {
    struct fit_rows rows;
    float *inputs;
    float *targets;
    float *weights;
};

struct sample sample_new(size_t count, uint64_t seed);
void sample_free(struct sample *sample);

/* Two hidden layers of random weights. */
phasm_network *sample_network(size_t width, phasm_activation activation);

/* The loss as fit.h defines it, in double. */
double reference_loss(const phasm_network *network, const struct fit_rows *rows);

/* Each of these fails the test unless it works. */
const phasm_backend *load_plugin(void);
void assert_runs_as_the_formula(const phasm_network *network, const char *device, size_t rows);
void assert_scores_as_the_engine(const char *device, size_t rows);
struct fit_result fit_or_fail(phasm_network *network, const struct fit_rows *training,
                              const struct fit_rows *held_out, const struct fit_options *options);

struct fit_options options_for_steps(size_t steps);

#endif
