/* The guard's covariances and their factors. Matrices are square, row-major and in double; only
 * their lower triangles are used. */
#include "learn/guard.h"

#include "base/network.h"
#include "store/captures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of the mean variance. Below this, a direction holds nothing but the rounding of floats. */
#define RIDGE 1e-8

/* In tolerances. Rows between the two are left out of both sides, which leaves a margin. */
#define FITTED_ERROR 0.5F
#define WRONG_ERROR 1.0F

/* Multiplications for one covariance: about a tenth of a second. */
#define COVARIANCE_WORK 4e8

struct guard_fit {
    size_t width;
    double *mean;      /* of the fitted rows */
    double *whitener;  /* the inverse Cholesky factor of their covariance */
    double *suspicion; /* the mean outer product of the wrong rows' whitened directions */
    size_t wrong_count;
};

struct sample {
    size_t count;
    float *hidden;
    float *errors;
};

void guard_fit_free(struct guard_fit *fit) {
    if (fit) {
        free(fit->mean);
        free(fit);
    }
}

bool guard_fit_saw_errors(const struct guard_fit *fit) {
    return fit->wrong_count > 0;
}

static void add_outer_product(double *matrix, const double *vector, size_t n, double weight) {
    for (size_t i = 0; i < n; i++) {
        double factor = weight * vector[i];
        for (size_t j = 0; j <= i; j++) {
            matrix[i * n + j] += factor * vector[j];
        }
    }
}

/* In place, to L with L L' the matrix. No pivot falls below `least`. */
static void factor(double *matrix, size_t n, double least) {
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++) {
            double sum = matrix[i * n + j];
            for (size_t k = 0; k < j; k++) {
                sum -= matrix[i * n + k] * matrix[j * n + k];
            }
            matrix[i * n + j] = j < i ? sum / matrix[j * n + j] : sqrt(fmax(sum, least));
        }
    }
}

/* In place, to R with R' R the matrix, so that R times a lower triangle is one too. */
static void factor_from_last(double *matrix, size_t n) {
    for (size_t i = n; i-- > 0;) {
        double *row = matrix + i * n;
        double pivot = sqrt(row[i]);
        for (size_t j = 0; j <= i; j++) {
            row[j] /= pivot;
        }
        for (size_t j = 0; j < i; j++) {
            for (size_t k = 0; k <= j; k++) {
                matrix[j * n + k] -= row[j] * row[k];
            }
        }
    }
}

static void invert_triangle(double *matrix, size_t n) {
    for (size_t i = 0; i < n; i++) {
        double *row = matrix + i * n;
        for (size_t j = 0; j < i; j++) {
            double sum = 0;
            for (size_t k = j; k < i; k++) {
                sum += row[k] * matrix[k * n + j];
            }
            row[j] = -sum / row[i];
        }
        row[i] = 1 / row[i];
    }
}

static void center(const struct guard_fit *fit, const float *hidden, double *vector) {
    for (size_t i = 0; i < fit->width; i++) {
        vector[i] = (double)hidden[i] - fit->mean[i];
    }
}

static void whiten_fitted(struct guard_fit *fit, const struct sample *sample, double *vector) {
    size_t n = fit->width;
    size_t count = 0;
    for (size_t row = 0; row < sample->count; row++) {
        count += sample->errors[row] <= FITTED_ERROR;
    }
    /* A network that fits next to nothing gets the leverage among all rows. */
    float limit = count > 4 * n ? FITTED_ERROR : HUGE_VALF;
    double share = 1 / (double)(count > 4 * n ? count : sample->count);
    for (size_t i = 0; i < sample->count * n; i++) {
        fit->mean[i % n] += sample->errors[i / n] <= limit ? share * (double)sample->hidden[i] : 0;
    }
    for (size_t row = 0; row < sample->count; row++) {
        if (sample->errors[row] <= limit) {
            center(fit, sample->hidden + row * n, vector);
            add_outer_product(fit->whitener, vector, n, share);
        }
    }
    double ridge = 1e-12; /* for a layer that is constant */
    for (size_t i = 0; i < n; i++) {
        ridge += RIDGE * fit->whitener[i * n + i] / (double)n;
    }
    for (size_t i = 0; i < n; i++) {
        fit->whitener[i * n + i] += ridge;
    }
    factor(fit->whitener, n, ridge);
    invert_triangle(fit->whitener, n);
}

static void gather_suspicion(struct guard_fit *fit, const struct sample *sample, float least_error,
                             double *vector) {
    size_t n = fit->width;
    for (size_t row = 0; row < sample->count; row++) {
        if (sample->errors[row] <= least_error) {
            continue;
        }
        center(fit, sample->hidden + row * n, vector);
        double leverage = 1e-30;
        for (size_t i = n; i-- > 0;) {
            double sum = 0;
            for (size_t j = 0; j <= i; j++) {
                sum += fit->whitener[i * n + j] * vector[j];
            }
            vector[i] = sum;
            leverage += sum * sum;
        }
        add_outer_product(fit->suspicion, vector, n, 1 / leverage);
        fit->wrong_count++;
    }
}

static bool take_sample(const struct model_parts *model, const struct row_list *training,
                        size_t width, size_t bytes, struct sample *sample, struct error *error) {
    double room = fmin(1e5, (double)bytes / (double)((width + 1) * sizeof(float)));
    size_t wanted = (size_t)fmin(
        (double)training->count,
        fmax(20.0 * (double)width, fmin(room, 2 * COVARIANCE_WORK / (double)(width * width))));
    sample->hidden = calloc(wanted * width + 1, sizeof(float));
    sample->errors = calloc(wanted + 1, sizeof(float));
    struct examiner examiner;
    bool ready = examiner_init(&examiner, model, error) &&
                 ((sample->hidden && sample->errors) || FAIL_MEMORY(error));
    for (size_t i = 0; ready && i < wanted; i++) {
        const char *row = row_list_at(training, captures_sample(i, wanted, training->count));
        struct verdict verdict = examine(&examiner, row);
        if (row_is_guided(model->binding, row)) {
            /* Counted as fitted, such rows would make the hardest calls look ordinary. */
            verdict.error = fmaxf(verdict.error, (FITTED_ERROR + WRONG_ERROR) / 2);
        }
        if (!verdict.fault) {
            memcpy(sample->hidden + sample->count * width, examiner.hidden, width * sizeof(float));
            sample->errors[sample->count++] = verdict.error;
        }
    }
    examiner_release(&examiner);
    return ready;
}

struct guard_fit *guard_fit_new(const struct model_parts *model, const struct row_list *training,
                                const struct row_list *decoys, size_t sample_bytes,
                                struct error *error) {
    size_t n = model->network->layers[model->network->layer_count - 1].inputs;
    struct guard_fit *fit = calloc(1, sizeof *fit);
    double *numbers = fit ? calloc(2 * n * (n + 1), sizeof *numbers) : NULL;
    struct sample sample = {0};
    struct sample decoy_sample = {0};
    if (numbers ? take_sample(model, training, n, sample_bytes, &sample, error) &&
                      take_sample(model, decoys, n, sample_bytes, &decoy_sample, error)
                : FAIL_MEMORY(error)) {
        *fit = (struct guard_fit){n, numbers, numbers + 2 * n, numbers + 2 * n + n * n, 0};
        whiten_fitted(fit, &sample, numbers + n);
        gather_suspicion(fit, &sample, WRONG_ERROR, numbers + n);
        gather_suspicion(fit, &decoy_sample, -1, numbers + n);
    } else {
        free(numbers);
        free(fit);
        fit = NULL;
    }
    free(sample.hidden);
    free(sample.errors);
    free(decoy_sample.hidden);
    free(decoy_sample.errors);
    return fit;
}

phasm_network *guard_build(const struct guard_fit *fit, double stress) {
    size_t n = fit->width;
    phasm_network *guard = network_new((size_t[]){n, n}, 1, PHASM_LINEAR);
    double *form = guard ? calloc(n * n, sizeof *form) : NULL;
    if (!form) {
        network_free(guard);
        return NULL;
    }
    /* The suspicion then adds `stress` times the leverage to the score of a typical fitted row. */
    double weight = fit->wrong_count ? stress * (double)n / (double)fit->wrong_count : 0;
    for (size_t i = 0; i < n * n; i++) {
        form[i] = weight * fit->suspicion[i] + (i / n == i % n);
    }
    factor_from_last(form, n);
    for (size_t i = 0; i < n; i++) {
        double bias = 0;
        for (size_t j = 0; j <= i; j++) {
            double sum = 0;
            for (size_t k = j; k <= i; k++) {
                sum += form[i * n + k] * fit->whitener[k * n + j];
            }
            guard->layers->weights[i * n + j] = (float)sum;
            bias -= (double)(float)sum * fit->mean[j];
        }
        guard->layers->biases[i] = (float)bias;
    }
    free(form);
    return guard;
}

void guard_set_threshold(phasm_layer *guard, double threshold) {
    double factor = 1 / sqrt(threshold);
    for (size_t i = 0; i < guard->inputs * guard->outputs; i++) {
        guard->weights[i] = (float)(factor * (double)guard->weights[i]);
    }
    for (size_t i = 0; i < guard->outputs; i++) {
        guard->biases[i] = (float)(factor * (double)guard->biases[i]);
    }
}
