/* A program to predict for: it calls one function on drawn inputs, singly or in batches.
 *
 *     program FUNCTION BATCH OTHER CALLS SEED [--plain]
 *
 * Beside each call it makes OTHER more that no surrogate sees, which stand for the rest of a real
 * program. Without --plain it then prints the time of an answered call, as the examples do. */
#include "common/problem.h"
#include "mean_time.h"
#include "refraction/sky.h"

#include <gsl/gsl_sf.h>
#include <phasm/phasm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void bessel(const double *inputs, double *outputs) {
    outputs[0] = gsl_sf_bessel_J0(inputs[0]);
}

static void hypergeometric(const double *inputs, double *outputs) {
    outputs[0] = gsl_sf_hyperg_U(inputs[0], inputs[1], inputs[2]);
}

static const struct problem_output value = {"value", ""};
static const struct problem_input bessel_inputs[] = {{0, 10, false}};
static const struct problem_input hypergeometric_inputs[] = {
    {0.5, 2, false}, {0.5, 2, false}, {2, 10, false}};
static const struct problem gsl_problems[] = {
    {"bessel_J0", bessel_inputs, COUNT_OF(bessel_inputs), &value, 1, bessel},
    {"hyperg_U", hypergeometric_inputs, COUNT_OF(hypergeometric_inputs), &value, 1, hypergeometric},
};

struct program {
    const struct problem *problem;
    phasm_surrogate *surrogate;
    size_t batch;
    double *inputs; /* TIMED_ROWS rows */
    double outputs[TIMED_ROWS];
};

static phasm_surrogate *bind(const struct problem *problem) {
    phasm_builder *builder = phasm_builder_new(problem->name);
    phasm_primitive(phasm_array(phasm_local(builder, "x"), problem->input_count, sizeof(double)),
                    PHASM_DOUBLE, "x", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(builder, double, "y", PHASM_OUT);
    return phasm_finish(builder);
}

static void call_batch(struct program *program, size_t first) {
    size_t width = program->problem->input_count;
    const double *x = program->inputs + first * width;
    double *y = program->outputs + first;
    problem_function *original = program->problem->original;
    if (program->batch == 1) {
        PHASM_CALL(program->surrogate, original(x, y), x, y);
    } else {
        PHASM_CALL_BATCH(program->surrogate, i, program->batch, original(x + i * width, y + i),
                         x + i * width, y + i);
    }
}

static double run(struct program *program, size_t other, size_t calls, uint64_t seed) {
    const struct problem *problem = program->problem;
    double sum = 0;
    for (size_t done = 0; done < calls; done += program->batch) {
        for (size_t i = 0; i < program->batch; i++) {
            problem_draw(problem, &seed, program->inputs + i * problem->input_count);
        }
        call_batch(program, 0);
        for (size_t i = 0; i < program->batch; i++) {
            sum += program->outputs[i];
            for (size_t k = 0; k < other; k++) {
                problem->original(program->inputs + i * problem->input_count, program->outputs);
            }
        }
    }
    return sum;
}

static void call_every_row(void *context) {
    struct program *program = context;
    for (size_t first = 0; first < TIMED_ROWS; first += program->batch) {
        call_batch(program, first);
    }
}

/* On rows that the model answers, if it answers enough. */
static bool print_time(struct program *program, uint64_t seed) {
    size_t batch = program->batch;
    size_t found = 0;
    program->batch = 1;
    for (size_t tries = 0; found < TIMED_ROWS && tries < (size_t)10 * TIMED_ROWS; tries++) {
        size_t answered = phasm_count(program->surrogate, PHASM_COUNT_ANSWERED);
        problem_draw(program->problem, &seed,
                     program->inputs + found * program->problem->input_count);
        call_batch(program, found);
        found += phasm_count(program->surrogate, PHASM_COUNT_ANSWERED) - answered;
    }
    program->batch = batch;
    if (found < TIMED_ROWS) {
        return false;
    }
    print_mean_time(call_every_row, program);
    return true;
}

static const struct problem *find_problem(const char *name) {
    for (size_t i = 0; i < COUNT_OF(gsl_problems); i++) {
        if (strcmp(name, gsl_problems[i].name) == 0) {
            return &gsl_problems[i];
        }
    }
    return strcmp(name, refraction_problem.name) == 0 ? &refraction_problem : NULL;
}

int main(int argc, char **argv) {
    static struct program program;
    program.problem = argc > 5 ? find_problem(argv[1]) : NULL;
    program.batch = program.problem ? strtoul(argv[2], NULL, 10) : 0;
    if (program.batch == 0 || TIMED_ROWS % program.batch != 0) {
        fputs("usage: program FUNCTION BATCH OTHER CALLS SEED [--plain]; BATCH divides 1024\n",
              stderr);
        return 2;
    }
    uint64_t seed = strtoull(argv[5], NULL, 10);
    program.surrogate = bind(program.problem);
    program.inputs = calloc(TIMED_ROWS * program.problem->input_count, sizeof(double));
    if (!program.inputs) {
        return 1;
    }
    printf("%g\n", run(&program, strtoul(argv[3], NULL, 10), strtoul(argv[4], NULL, 10), seed));
    bool done = argc > 6 || print_time(&program, seed);
    free(program.inputs);
    return done ? 0 : 1;
}
