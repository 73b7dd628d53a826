/* Solves the normal equations by Cholesky's method, once for all targets that have the same rows.
 */
#include "report/baselines.h"

#include "base/random.h"
#include "store/captures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    HIGHEST_DEGREE = 5,
    MOST_POLYNOMIAL_TERMS = 300,
    ROWS_PER_TERM = 4, /* at least */
    MOST_ROWS = 20000,
    MOST_BYTES = 1 << 26
};

/* Multiplications for one fit, or for judging it: a few seconds. */
#define MOST_WORK 1e10
/* A term is dropped if the earlier ones explain all but this share of it, as with a one-hot. */
#define DEPENDENT 1e-11

struct problem {
    const struct model_parts *model;
    size_t inputs;
    size_t outputs;
    size_t rows;
    float *features;   /* by row, with one spare */
    float *targets;    /* the same */
    float *tolerances; /* the same; 0 where a target is absent or constant */
    uint64_t *masks;   /* by target: a hash of the rows that have it; 0 for none */
    size_t groups;     /* distinct masks */
};

/* ---- Rows ----------------------------------------------------------------------------------- */

struct inputs {
    const char *bytes;
    size_t size;
};

static int compare_inputs(const void *left, const void *right) {
    const struct inputs *a = left;
    const struct inputs *b = right;
    return memcmp(a->bytes, b->bytes, a->size);
}

static bool encode_others(struct problem *problem, const struct captures *captures,
                          const struct row_list *judged, size_t *shared) {
    const struct binding *binding = problem->model->binding;
    struct inputs *taken = calloc(judged->count + 1, sizeof *taken);
    if (!taken) {
        return false;
    }
    for (size_t i = 0; i < judged->count; i++) {
        taken[i] = (struct inputs){row_list_at(judged, i), binding->input_bytes};
    }
    qsort(taken, judged->count, sizeof *taken, compare_inputs);
    const struct codec *codec = problem->model->codec;
    for (size_t i = 0; i < captures->count; i++) {
        const char *row = (const char *)captures->rows + i * binding->row_bytes;
        size_t first = problem->rows * problem->outputs;
        if (bsearch(&(struct inputs){row, binding->input_bytes}, taken, judged->count,
                    sizeof *taken, compare_inputs)) {
            ++*shared;
        } else if (!codec_encode(codec, row, problem->features + problem->rows * problem->inputs) &&
                   codec_targets(codec, row, problem->targets + first,
                                 problem->tolerances + first)) {
            problem->rows++;
        }
    }
    free(taken);
    return true;
}

static bool leads_group(const struct problem *problem, size_t target) {
    size_t first = 0;
    while (problem->masks[first] != problem->masks[target]) {
        first++;
    }
    return first == target && problem->masks[target] != 0;
}

static void find_groups(struct problem *problem) {
    for (size_t row = 0; row < problem->rows; row++) {
        for (size_t target = 0; target < problem->outputs; target++) {
            if (problem->tolerances[row * problem->outputs + target] > 0) {
                problem->masks[target] += random_mix(row + 1);
            }
        }
    }
    for (size_t target = 0; target < problem->outputs; target++) {
        problem->groups += leads_group(problem, target);
    }
}

/* ---- Fitting -------------------------------------------------------------------------------- */

/* An earlier term times a feature. Term 0 is the constant 1. */
struct term {
    size_t earlier;
    size_t feature;
};

struct polynomial {
    size_t count;
    struct term *terms;
    double *values;  /* of the terms, for one row */
    double *weights; /* by target, then term */
    double *matrix;  /* its lower triangle is used */
};

static double count_terms(size_t features, int degree) {
    double count = 1;
    for (int i = 1; i <= degree; i++) {
        count = count * ((double)features + i) / i;
    }
    return count;
}

static void list_terms(struct polynomial *polynomial, size_t features) {
    size_t count = 1;
    for (size_t earlier = 0; count < polynomial->count; earlier++) {
        for (size_t i = polynomial->terms[earlier].feature; i < features; i++) {
            polynomial->terms[count++] = (struct term){earlier, i};
        }
    }
}

static void expand(struct polynomial *polynomial, const float *features) {
    polynomial->values[0] = 1;
    for (size_t i = 1; i < polynomial->count; i++) {
        struct term term = polynomial->terms[i];
        polynomial->values[i] = polynomial->values[term.earlier] * (double)features[term.feature];
    }
}

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

static void add_scaled(double *restrict sum, const double *restrict values, double factor,
                       size_t count) {
    for (size_t i = 0; i < count; i++) {
        sum[i] += factor * values[i];
    }
}

/* A dropped term gets an infinite pivot, which makes its column and its weight zero. */
static void factorize(double *matrix, size_t size) {
    for (size_t i = 0; i < size; i++) {
        double *row = matrix + i * size;
        for (size_t k = 0; k < i; k++) {
            row[k] = (row[k] - dot(row, matrix + k * size, k)) / matrix[k * size + k];
        }
        double rest = row[i] - dot(row, row, i);
        row[i] = rest > DEPENDENT * row[i] ? sqrt(rest) : HUGE_VAL;
    }
}

static void solve(const double *factor, size_t size, double *values) {
    for (size_t i = 0; i < size; i++) {
        values[i] = (values[i] - dot(factor + i * size, values, i)) / factor[i * size + i];
    }
    for (size_t i = size; i-- > 0;) {
        values[i] /= factor[i * size + i];
        add_scaled(values, factor + i * size, -values[i], i);
    }
}

static void fit_group(const struct problem *problem, size_t leader, struct polynomial *polynomial) {
    size_t size = polynomial->count;
    const double *values = polynomial->values;
    memset(polynomial->matrix, 0, size * size * sizeof(double));
    for (size_t row = 0; row < problem->rows; row++) {
        if (!(problem->tolerances[row * problem->outputs + leader] > 0)) {
            continue;
        }
        expand(polynomial, problem->features + row * problem->inputs);
        for (size_t i = 0; i < size; i++) {
            add_scaled(polynomial->matrix + i * size, values, values[i], i + 1);
        }
        for (size_t target = leader; target < problem->outputs; target++) {
            if (problem->masks[target] == problem->masks[leader]) {
                add_scaled(polynomial->weights + target * size, values,
                           (double)problem->targets[row * problem->outputs + target], size);
            }
        }
    }
    factorize(polynomial->matrix, size);
    for (size_t target = leader; target < problem->outputs; target++) {
        if (problem->masks[target] == problem->masks[leader]) {
            solve(polynomial->matrix, size, polynomial->weights + target * size);
        }
    }
}

/* ---- Judging -------------------------------------------------------------------------------- */

static double error_on(const struct problem *problem, struct polynomial *polynomial,
                       const char *row, char *answer) {
    const struct binding *binding = problem->model->binding;
    const struct codec *codec = problem->model->codec;
    float *features = problem->features + problem->rows * problem->inputs;
    float *results = problem->targets + problem->rows * problem->outputs;
    codec_encode(codec, row, features);
    expand(polynomial, features);
    for (size_t i = 0; i < problem->outputs; i++) {
        results[i] = (float)dot(polynomial->weights + i * polynomial->count, polynomial->values,
                                polynomial->count);
    }
    memcpy(answer, row, binding->row_bytes);
    memset(answer + binding->input_bytes, 0, binding->value_bytes - binding->input_bytes);
    return codec_decode(codec, results, answer) ? HUGE_VAL : codec_error(codec, row, answer, NULL);
}

static bool try_degree(const struct problem *problem, int degree, const struct row_list *judged,
                       struct verdicts verdicts, struct baseline *baseline) {
    size_t size = (size_t)count_terms(problem->inputs, degree);
    struct polynomial polynomial = {
        size, calloc(size, sizeof(struct term)), calloc(size, sizeof(double)),
        calloc(size * problem->outputs, sizeof(double)), calloc(size * size, sizeof(double))};
    struct ranked *errors = calloc(judged->count + 1, sizeof *errors);
    char *answer = malloc(judged->row_bytes);
    bool ready = polynomial.terms && polynomial.values && polynomial.weights && polynomial.matrix &&
                 errors && answer;
    if (ready) {
        list_terms(&polynomial, problem->inputs);
        for (size_t target = 0; target < problem->outputs; target++) {
            if (leads_group(problem, target)) {
                fit_group(problem, target, &polynomial);
            }
        }
        size_t count = 0;
        for (size_t i = 0; i < judged->count; i++) {
            if (!verdicts.each[i].fault) {
                errors[count++].value =
                    error_on(problem, &polynomial, row_list_at(judged, i), answer);
            }
        }
        *baseline = (struct baseline){degree, size, summarize_errors(errors, count), false};
        baseline->would_do = summary_within(&baseline->errors) >= problem->model->guard.promise;
    }
    free(polynomial.terms);
    free(polynomial.values);
    free(polynomial.weights);
    free(polynomial.matrix);
    free(errors);
    free(answer);
    return ready;
}

static bool is_affordable(const struct problem *problem, int degree, size_t judged) {
    double terms = count_terms(problem->inputs, degree);
    double rows = (double)problem->rows;
    double work = rows * (double)problem->groups * terms * terms / 2 +
                  (rows + (double)judged) * (double)problem->outputs * terms;
    return (degree == 1 || terms <= MOST_POLYNOMIAL_TERMS) && ROWS_PER_TERM * terms <= rows &&
           work <= MOST_WORK;
}

static bool try_both(const struct problem *problem, const struct row_list *judged,
                     struct verdicts verdicts, struct baselines *baselines) {
    int highest = 0;
    while (highest < HIGHEST_DEGREE && is_affordable(problem, highest + 1, judged->count)) {
        highest++;
    }
    baselines->count = highest < 2 ? (size_t)highest : 2;
    return (highest < 1 || try_degree(problem, 1, judged, verdicts, &baselines->fits[0])) &&
           (highest < 2 || try_degree(problem, highest, judged, verdicts, &baselines->fits[1]));
}

bool baselines_measure(const char *folder, const struct model_parts *model,
                       const struct row_list *judged, struct verdicts verdicts,
                       struct baselines *baselines, struct error *error) {
    *baselines = (struct baselines){0};
    struct problem problem = {.model = model,
                              .inputs = codec_features(model->codec, SIDE_IN),
                              .outputs = codec_features(model->codec, SIDE_OUT)};
    size_t row_bytes = model->binding->row_bytes;
    size_t most = MOST_BYTES / (row_bytes + (problem.inputs + 2 * problem.outputs) * sizeof(float));
    most = most < MOST_ROWS ? most + 1 : MOST_ROWS;
    struct captures captures;
    if (!captures_read(folder, model->binding, most * row_bytes, &captures, error)) {
        return false;
    }
    problem.features = calloc((captures.count + 1) * problem.inputs, sizeof(float));
    problem.targets = calloc((captures.count + 1) * problem.outputs, sizeof(float));
    problem.tolerances = calloc((captures.count + 1) * problem.outputs, sizeof(float));
    problem.masks = calloc(problem.outputs, sizeof(uint64_t));
    bool done = problem.features && problem.targets && problem.tolerances && problem.masks &&
                encode_others(&problem, &captures, judged, &baselines->shared);
    if (done) {
        find_groups(&problem);
        done = try_both(&problem, judged, verdicts, baselines);
    }
    baselines->rows = problem.rows;
    baselines->captures = captures.count;
    free(problem.features);
    free(problem.targets);
    free(problem.tolerances);
    free(problem.masks);
    free(captures.rows);
    return done || FAIL_MEMORY(error);
}
