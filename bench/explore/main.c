/* Usage: bench_explore [SAMPLES [STEPS [SEEDS]]]
 *
 * Explores two real examples, each from its bounds and one call: by a Latin hypercube of SAMPLES
 * points, and by guided rounds with half as many. Both train the same network for STEPS in all, and
 * are judged on the same fresh random points. */
#include "base/files.h"
#include "engine/engine.h"
#include "kinetics/robertson.h"
#include "refraction/sky.h"
#include "store/model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TEST_POINTS = 30000,
    MOST_VALUES = 16,
    LAYERS = 3,
    WIDTH = 32,
};

#define QUANTILE 0.999
#define TOLERANCE "0.5%"

struct exam {
    const struct problem *problem;
    double rows[TEST_POINTS][2 * MOST_VALUES]; /* inputs, then outputs, as phasm has them */
    double deviations[MOST_VALUES];
};

struct grade {
    size_t evaluations;
    double error;    /* at the quantile: of the worst output, in its standard deviations */
    double answered; /* a share */
};

static void need(bool holds, const char *cause) {
    if (!holds) {
        fprintf(stderr, "bench_explore: %s\n", cause);
        exit(EXIT_FAILURE);
    }
}

static void set_exam(struct exam *exam, const struct problem *problem) {
    uint64_t random = 2024;
    double sums[MOST_VALUES] = {0};
    double squares[MOST_VALUES] = {0};
    exam->problem = problem;
    for (size_t i = 0; i < TEST_POINTS; i++) {
        double *outputs = exam->rows[i] + problem->input_count;
        problem_draw(problem, &random, exam->rows[i]);
        problem->original(exam->rows[i], outputs);
        for (size_t k = 0; k < problem->output_count; k++) {
            sums[k] += outputs[k] / TEST_POINTS;
            squares[k] += outputs[k] * outputs[k] / TEST_POINTS;
        }
    }
    for (size_t k = 0; k < problem->output_count; k++) {
        exam->deviations[k] = sqrt(squares[k] - sums[k] * sums[k]);
    }
}

static phasm_surrogate *bind(const struct problem *problem) {
    phasm_builder *builder = phasm_builder_new(problem->name);
    phasm_set_mlp(builder, LAYERS, WIDTH);
    phasm_node *values = phasm_local(builder, "values");
    for (size_t i = 0; i < problem->input_count + problem->output_count; i++) {
        char name[32];
        snprintf(name, sizeof name, "v%zu", i);
        bool is_input = i < problem->input_count;
        phasm_variable *variable =
            phasm_primitive(phasm_field(values, name, i * sizeof(double)), PHASM_DOUBLE, name,
                            is_input ? PHASM_IN : PHASM_OUT);
        if (is_input) {
            phasm_bounds(variable, problem->inputs[i].low, problem->inputs[i].high);
        }
        if (is_input && problem->inputs[i].logarithmic) {
            phasm_as_log(variable);
        }
    }
    return phasm_finish(builder);
}

/* The model's codec with no limit on the inputs, so that refusing hard points gains it nothing. */
static struct codec *without_ranges(const struct model *model, struct error *error) {
    double lows[MOST_VALUES];
    double highs[MOST_VALUES];
    struct codec_array arrays[CODEC_ARRAY_COUNT];
    codec_arrays(model->codec, arrays);
    for (size_t i = 0; i < MOST_VALUES; i++) {
        highs[i] = 1e12;
        lows[i] = -highs[i];
    }
    for (size_t i = 0; i < CODEC_ARRAY_COUNT; i++) {
        arrays[i].data = strstr(arrays[i].name, "input.low")    ? lows
                         : strstr(arrays[i].name, "input.high") ? highs
                                                                : arrays[i].data;
    }
    return codec_load(model->trained, arrays, error);
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static struct grade judge(const struct exam *exam, const struct model *model) {
    static double errors[TEST_POINTS];
    struct error error;
    struct codec *codec = without_ranges(model, &error);
    struct engine *engine =
        codec ? engine_new_guarded(model->network, model->guard.layer, NULL, &error) : NULL;
    need(engine != NULL, error.text);
    void *scratch = engine_allocate(engine_scratch_bytes(engine));
    need(scratch != NULL, "out of memory");
    struct grade grade = {0};
    for (size_t i = 0; i < TEST_POINTS; i++) {
        size_t first = exam->problem->input_count;
        double row[2 * MOST_VALUES] = {0};
        float features[MOST_VALUES];
        memcpy(row, exam->rows[i], first * sizeof *row);
        bool in_range = !codec_encode(model->codec, row, features);
        need(!codec_encode(codec, row, features) &&
                 !codec_decode(codec, engine_run(engine, features, scratch), row),
             "a test point has no answer");
        grade.answered += model->guard.kept && in_range && engine_score(engine, scratch) <= 1
                              ? 1.0 / TEST_POINTS
                              : 0;
        errors[i] = 0;
        for (size_t k = 0; k < exam->problem->output_count; k++) {
            errors[i] = fmax(errors[i],
                             fabs(row[first + k] - exam->rows[i][first + k]) / exam->deviations[k]);
        }
    }
    qsort(errors, TEST_POINTS, sizeof *errors, compare_doubles);
    grade.error = errors[(size_t)(QUANTILE * TEST_POINTS)];
    free(scratch);
    engine_free(engine);
    codec_free(codec);
    return grade;
}

static void configure_number(const char *setting, long number) {
    char text[32];
    snprintf(text, sizeof text, "%ld", number);
    need(phasm_configure(setting, text) == PHASM_OK, phasm_last_error());
}

/* With null `rounds`, as many as phasm takes by default. */
static struct grade explore(const struct exam *exam, long samples, const char *rounds) {
    const struct problem *problem = exam->problem;
    char root[] = "/tmp/phasm-bench-XXXXXX";
    need(mkdtemp(root) != NULL, "cannot make a folder");
    need(!phasm_configure("PHASM_DIR", root) && !phasm_configure("PHASM_ROUNDS", rounds),
         phasm_last_error());
    configure_number("PHASM_SAMPLES", samples);
    phasm_surrogate *surrogate = bind(problem);
    need(phasm_set_mode(surrogate, PHASM_MODE_EXPLORE) == PHASM_OK, phasm_last_error());
    double values[2 * MOST_VALUES];
    memcpy(values, exam->rows[0], sizeof values);
    PHASM_CALL(surrogate, problem->original(values, values + problem->input_count), values);

    char folder[100];
    snprintf(folder, sizeof folder, "%s/%s", root, problem->name);
    struct error error;
    unsigned last = 0;
    struct model *model = model_last_number(folder, &last, &error)
                              ? model_load_version(folder, last, NULL, &error)
                              : NULL;
    need(model != NULL, error.text);
    struct grade grade = judge(exam, model);
    grade.evaluations = phasm_count(surrogate, PHASM_COUNT_SAMPLES);
    model_free(model);
    phasm_free(surrogate);
    folder_remove(root);
    return grade;
}

static void compare(const struct exam *exam, long samples, long seeds) {
    for (long seed = 1; seed <= seeds; seed++) {
        configure_number("PHASM_SEED", seed);
        struct grade latin = explore(exam, samples, "1");
        struct grade guided = explore(exam, samples / 2, NULL);
        printf("| %s | %ld | %zu | %.2e | %.1f%% | %zu | %.2e | %.1f%% | %.2f |\n",
               exam->problem->name, seed, latin.evaluations, latin.error, 100 * latin.answered,
               guided.evaluations, guided.error, 100 * guided.answered, guided.error / latin.error);
        fflush(stdout);
    }
}

int main(int argc, char **argv) {
    static struct exam exam;
    long numbers[] = {8000, 4000, 3};
    for (int i = 1; i < argc; i++) {
        char *end = NULL;
        need(i <= (int)COUNT_OF(numbers) && (numbers[i - 1] = strtol(argv[i], &end, 10)) > 0 &&
                 !*end,
             "usage: bench_explore [SAMPLES [STEPS [SEEDS]]]");
    }
    configure_number("PHASM_TRAIN_STEPS", numbers[1]);
    phasm_configure("PHASM_TOLERANCE", TOLERANCE);
    phasm_configure("PHASM_LOG", "error");
    printf("| Example | Seed | Latin | Error | Answered | Guided | Error | Answered | Ratio |\n"
           "|---|--:|--:|--:|--:|--:|--:|--:|--:|\n");
    const struct problem *problems[] = {&refraction_problem, &kinetics_problem, NULL};
    for (size_t i = 0; problems[i]; i++) {
        set_exam(&exam, problems[i]);
        compare(&exam, numbers[0], numbers[2]);
    }
    return 0;
}
