/* Runs an example, and measures its speed and error. */
#include "common/example.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    DEFAULT_CALLS = 20000,
    TIMED_CALLS = 1000, /* per round */
    TIMED_ROUNDS = 5,
};

/* Errors are counted against this share of the standard deviation, whatever the tolerance. */
#define YARDSTICK 0.005

/* Over the calls that the model answered. */
struct output_errors {
    double mean; /* of the true values */
    double deviations;
    double squared_errors;
    double worst;
};

struct run {
    const struct problem *problem;
    problem_function *wrapped;
    phasm_surrogate *surrogate;
    double *inputs; /* the first TIMED_CALLS rows that were answered, then the current one */
    double *outputs;
    double *truths;
    struct output_errors *errors;
    float *each_error; /* of each output of each answered call; null unless measuring */
    size_t answered;
};

static size_t timed_calls(const struct run *run) {
    return run->answered < TIMED_CALLS ? run->answered : TIMED_CALLS;
}

static void record_errors(struct run *run, const double *inputs) {
    run->problem->original(inputs, run->truths);
    run->answered++;
    for (size_t i = 0; i < run->problem->output_count; i++) {
        struct output_errors *errors = &run->errors[i];
        double truth = run->truths[i];
        double error = fabs(run->outputs[i] - truth);
        double shift = truth - errors->mean;
        errors->mean += shift / (double)run->answered;
        errors->deviations += shift * (truth - errors->mean);
        errors->squared_errors += error * error;
        errors->worst = fmax(errors->worst, error);
        run->each_error[(run->answered - 1) * run->problem->output_count + i] = (float)error;
    }
}

/* Returns the sum of all outputs. */
static double make_calls(struct run *run, size_t calls, uint64_t seed) {
    double sum = 0;
    for (size_t call = 0; call < calls; call++) {
        double *inputs = run->inputs + timed_calls(run) * run->problem->input_count;
        problem_draw(run->problem, &seed, inputs);
        run->wrapped(inputs, run->outputs);
        for (size_t i = 0; i < run->problem->output_count; i++) {
            sum += run->outputs[i];
        }
        if (run->each_error && phasm_count(run->surrogate, PHASM_COUNT_ANSWERED) > run->answered) {
            record_errors(run, inputs);
        }
    }
    return sum;
}

/* This thread's CPU time, which other programs disturb less than they do the wall clock. */
static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static double time_per_call(const struct run *run, problem_function *function) {
    size_t calls = timed_calls(run);
    double best = HUGE_VAL;
    for (int round = 0; round < TIMED_ROUNDS; round++) {
        double start = nanoseconds();
        for (size_t call = 0; call < calls; call++) {
            function(run->inputs + call * run->problem->input_count, run->outputs);
        }
        best = fmin(best, nanoseconds() - start);
    }
    return best / (double)calls;
}

static double share_within_yardstick(const struct run *run) {
    size_t outputs = run->problem->output_count;
    size_t within = 0;
    for (size_t call = 0; call < run->answered; call++) {
        bool good = true;
        for (size_t i = 0; i < outputs; i++) {
            double deviation = sqrt(run->errors[i].deviations / (double)run->answered);
            good &= (double)run->each_error[call * outputs + i] <= YARDSTICK * deviation;
        }
        within += good;
    }
    return (double)within / (double)run->answered;
}

static void print_errors(const struct run *run) {
    double largest = 0;
    for (size_t i = 0; i < run->problem->output_count; i++) {
        const struct problem_output *output = &run->problem->outputs[i];
        const struct output_errors *errors = &run->errors[i];
        printf("  error in %s: RMS %.3g, worst %.3g%s%s\n", output->name,
               sqrt(errors->squared_errors / (double)run->answered), errors->worst,
               *output->unit ? " " : "", output->unit);
        double relative =
            errors->squared_errors == 0 ? 0 : sqrt(errors->squared_errors / errors->deviations);
        largest = relative > largest || isnan(relative) ? relative : largest;
    }
    printf("  relative RMS error: %.2e of the standard deviation\n", largest);
    printf("  within %g%% of the standard deviation: %.2f%% of answered calls\n", 100 * YARDSTICK,
           100 * share_within_yardstick(run));
}

static void print_comparison(const struct run *run, size_t calls) {
    size_t fallbacks = phasm_count(run->surrogate, PHASM_COUNT_FALLBACKS);
    if (run->answered > 0) {
        double original = time_per_call(run, run->problem->original);
        double answered = time_per_call(run, run->wrapped);
        printf("  times are the best of %d more rounds of %zu calls\n", TIMED_ROUNDS,
               timed_calls(run));
        printf("  original: %.1f ns per call\n", original);
        printf("  model: %.1f ns per call\n", answered);
        printf("  speed-up: %.*fx per answered call\n", original > 10 * answered ? 0 : 2,
               original / answered);
        print_errors(run);
    }
    printf("  answered: %.2f%% of calls; fallbacks: %.2f%%; audits: %.2f%%\n",
           100.0 * (double)run->answered / (double)calls, 100.0 * (double)fallbacks / (double)calls,
           100.0 * (double)(calls - run->answered - fallbacks) / (double)calls);
}

static bool parse_number(const char *text, unsigned long long *number) {
    errno = 0;
    *number = strtoull(text, NULL, 10);
    return *text != '\0' && text[strspn(text, "0123456789")] == '\0' && errno == 0;
}

int example_main(int argc, char **argv, const struct problem *problem, problem_function *wrapped,
                 phasm_surrogate *surrogate) {
    unsigned long long calls = DEFAULT_CALLS;
    unsigned long long seed = 1;
    bool plain = argc > 1 && strcmp(argv[argc - 1], "--plain") == 0;
    bool measuring = !plain && phasm_get_mode(surrogate) == PHASM_MODE_INFER;
    argc -= plain;
    if (argc > 3 || (argc > 1 && !parse_number(argv[1], &calls)) || calls == 0 ||
        (argc > 2 && !parse_number(argv[2], &seed))) {
        fprintf(stderr,
                "usage: %s [calls] [seed] [--plain]\n"
                "Run it with PHASM_CALL_MODE=train, then with infer and another seed. In infer "
                "mode it\nmeasures speed and errors, unless --plain.\n",
                argv[0]);
        return 2;
    }
    struct run run = {
        .problem = problem,
        .wrapped = wrapped,
        .surrogate = surrogate,
        .inputs = calloc(TIMED_CALLS + 1, problem->input_count * sizeof(double)),
        .outputs = calloc(problem->output_count, sizeof(double)),
        .truths = calloc(problem->output_count, sizeof(double)),
        .errors = calloc(problem->output_count, sizeof(struct output_errors)),
        .each_error =
            measuring ? calloc((size_t)calls, problem->output_count * sizeof(float)) : NULL,
    };
    bool allocated =
        run.inputs && run.outputs && run.truths && run.errors && (run.each_error || !measuring);
    if (allocated) {
        double sum = make_calls(&run, (size_t)calls, seed);
        printf("%s: %llu calls, whose outputs sum to %.9g\n", problem->name, calls, sum);
        if (measuring) {
            print_comparison(&run, (size_t)calls);
        }
        /* Before what phasm writes to stderr as the program ends. */
        fflush(stdout);
    } else {
        fprintf(stderr, "%s: out of memory\n", argv[0]);
    }
    free(run.inputs);
    free(run.outputs);
    free(run.truths);
    free(run.errors);
    free(run.each_error);
    return allocated ? 0 : 1;
}
