/* Held-out error of phasm's optimiser, at its defaults, against Adam tuned for each function. Both
 * get the same rows, network, starting weights and CPU seconds, and share all code but the step's
 * direction and the chances of the rows, which for Adam are equal. */
#include "table.h"

#include "backend/backend.h"
#include "base/network.h"
#include "binomial/pricer.h"
#include "kinetics/robertson.h"
#include "refraction/sky.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    HIDDEN_LAYERS = 3,
    WIDTH = 48,
    MOST_SEEDS = 100
};

static const double target_ratio = 0.25;

/* Adam's settings. A memory of n steps is a beta of 1 - 1/n. */
enum setting {
    RATE,
    BATCH,
    GRADIENT_MEMORY,
    SQUARE_MEMORY,
    LAST_LAYER_RATE,
    SETTING_COUNT
};

/* What the sweep multiplies or divides each by. */
static const double sweep_factors[SETTING_COUNT] = {2, 2, 3, 5, 5};

struct adam {
    double settings[SETTING_COUNT];
};

/* With the settings that --sweep found for fits of ten seconds. */
static const struct contest {
    const struct problem *problem;
    struct adam adam;
} contests[] = {
    {&refraction_problem, {{4e-2, 512, 100, 500, 0.2}}},
    {&kinetics_problem, {{1e-2, 256, 33, 500, 0.2}}},
    {&binomial_problem, {{1e-2, 256, 100, 100, 0.2}}},
};

struct arguments {
    double seconds;
    double seeds;
    bool sweep;
};

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static double cosine_decay(const struct fit_progress *progress) {
    return (1 + cos(M_PI * progress->fraction)) / 2;
}

static void stop(const char *reason) {
    fprintf(stderr, "bench_training: %s\n", reason);
    exit(1);
}

/* The held-out RMSE of one fit: by Adam, or for null by the defaults. */
static double fit_once(const struct table *table, const struct adam *adam, double seconds,
                       uint64_t seed) {
    size_t widths[] = {table->problem->input_count, WIDTH, WIDTH, WIDTH,
                       table->problem->output_count};
    phasm_network *network = network_new(widths, HIDDEN_LAYERS + 1, PHASM_SILU);
    if (!network) {
        stop("out of memory");
    }
    struct fit_options options = fit_default_options();
    options.seconds = seconds;
    options.seed = seed;
    struct fit_tuning tuning = fit_default_tuning(network);
    tuning.clock = cpu_seconds;
    if (adam) {
        tuning.rate = adam->settings[RATE];
        tuning.batch = (size_t)adam->settings[BATCH];
        tuning.schedule = cosine_decay;
        tuning.momentum_memory = adam->settings[GRADIENT_MEMORY];
        tuning.momentum_growth = HUGE_VAL;
        tuning.penalty = 0;
        tuning.by_importance = false;
        tuning.optimiser = (phasm_backend_training){
            .last_layer_rate = adam->settings[LAST_LAYER_RATE],
            .square_decay = 1 - 1 / adam->settings[SQUARE_MEMORY],
        };
    }
    struct fit_result result;
    struct error error;
    if (!fit_network_tuned(network, &table->training, &table->held_out, &options, &tuning, &result,
                           &error)) {
        stop(error.text);
    }
    network_free(network);
    return sqrt(result.held_out_loss);
}

static void print_adam(const struct adam *adam) {
    const double *settings = adam->settings;
    printf("rate %g, batch %g, betas %.4g and %.4g, last layer x%g\n", settings[RATE],
           settings[BATCH], 1 - 1 / settings[GRADIENT_MEMORY], 1 - 1 / settings[SQUARE_MEMORY],
           settings[LAST_LAYER_RATE]);
    fflush(stdout);
}

static double try_adam(const struct table *table, const struct adam *adam, double seconds) {
    double error = fit_once(table, adam, seconds, 0);
    printf("  sweep: %.2e with ", error);
    print_adam(adam);
    return error;
}

/* Scales one setting for as long as that helps, and says whether it did. */
static bool descend(const struct table *table, double seconds, int setting, double factor,
                    struct adam *best, double *best_error) {
    for (bool moved = false;; moved = true) {
        struct adam next = *best;
        next.settings[setting] *= factor;
        double error = setting == RATE || setting == LAST_LAYER_RATE || next.settings[setting] >= 1
                           ? try_adam(table, &next, seconds)
                           : 1;
        if (!(error < *best_error)) {
            return moved;
        }
        *best = next;
        *best_error = error;
    }
}

/* Takes the settings in turn, and the rate once more, since the others move its best value. */
static struct adam sweep(const struct table *table, struct adam best, double seconds) {
    double error = try_adam(table, &best, seconds);
    for (int turn = 0; turn <= SETTING_COUNT; turn++) {
        int setting = turn % SETTING_COUNT;
        if (!descend(table, seconds, setting, sweep_factors[setting], &best, &error)) {
            descend(table, seconds, setting, 1 / sweep_factors[setting], &best, &error);
        }
    }
    return best;
}

/* Returns the ratio of phasm's error to Adam's. The two take turns, to meet the same machine. */
static double compare(const struct contest *contest, const struct arguments *arguments) {
    struct table table;
    if (!table_fill(&table, contest->problem)) {
        stop("out of memory");
    }
    struct adam adam =
        arguments->sweep ? sweep(&table, contest->adam, arguments->seconds) : contest->adam;
    double ours = 1;
    double theirs = 1;
    for (uint64_t seed = 1; seed <= (uint64_t)arguments->seeds; seed++) {
        ours *= pow(fit_once(&table, NULL, arguments->seconds, seed), 1 / arguments->seeds);
        theirs *= pow(fit_once(&table, &adam, arguments->seconds, seed), 1 / arguments->seeds);
    }
    printf("%-12s%10.2e%10.2e%8.3f   ", contest->problem->name, ours, theirs, ours / theirs);
    print_adam(&adam);
    table_release(&table);
    return ours / theirs;
}

static bool parse(int argc, char **argv, struct arguments *arguments) {
    for (int i = 1; i < argc; i++) {
        double *number = strcmp(argv[i], "--seconds") == 0 ? &arguments->seconds
                         : strcmp(argv[i], "--seeds") == 0 ? &arguments->seeds
                                                           : NULL;
        if (number && i + 1 < argc) {
            char *end = NULL;
            *number = strtod(argv[++i], &end);
            if (*end != '\0' || !(*number > 0)) {
                return false;
            }
        } else if (strcmp(argv[i], "--sweep") == 0) {
            arguments->sweep = true;
        } else {
            return false;
        }
    }
    return arguments->seeds == floor(arguments->seeds) && arguments->seeds <= MOST_SEEDS;
}

int main(int argc, char **argv) {
    struct arguments arguments = {.seconds = 10, .seeds = 3};
    if (!parse(argc, argv, &arguments)) {
        fputs("usage: bench_training [--seconds PER_FIT] [--seeds COUNT] [--sweep]\n"
              "--sweep tunes Adam again first, in about 15 fits per function. Use it with "
              "--seconds.\n",
              stderr);
        return 2;
    }
    backend_prepare_process();
    struct error error;
    const phasm_backend *backend = backend_load(NULL, &error);
    if (!backend) {
        stop(error.text);
    }
    printf("Held-out RMSE / standard deviation, geometric mean of %g seeds\n"
           "%dx%d SiLU, %d rows, %g CPU seconds per fit, one thread, %s\n\n"
           "%-12s%10s%10s%8s   %s\n",
           arguments.seeds, HIDDEN_LAYERS, WIDTH, TRAINING_ROWS, arguments.seconds, backend->name,
           "", "phasm", "Adam", "ratio", "Adam's settings, with cosine decay");
    size_t count = COUNT_OF(contests);
    double ratio = 1;
    for (size_t i = 0; i < count; i++) {
        ratio *= pow(compare(&contests[i], &arguments), 1 / (double)count);
    }
    printf("\nGeometric mean of the ratios: %.3f (target: at most %g, %s)\n", ratio, target_ratio,
           ratio <= target_ratio ? "met" : "MISSED");
    return 0;
}
