/* The training loop: draws batches, spends the budget, and keeps the best weights. The plugin takes
 * the steps. Ranks run it side by side, and decide only on figures that they have added up, so that
 * all decide alike. */
#include "learn/fit.h"

#include "base/order.h"
#include "base/random.h"
#include "base/text.h"
#include "learn/sampler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    WARM_UP_STEPS = 50,
    FIRST_CHECK_STEPS = 100,
    OBSERVED_STEPS = 24, /* at most, from one refresh to the next */
    MEASURED_ROWS_PER_CALL = 512,
    /* Rows trained on for each one measured, which keeps measuring to a few percent of the time. */
    TRAINED_PER_MEASURED = 8,
    FEWEST_SAMPLED_ROWS = 1024,
    /* Rows times parameters in a sample: some tens of milliseconds. */
    SAMPLE_WORK = 200 * 1000 * 1000,
};

static const double first_memory = 5; /* of momentum, in steps */
static const double fresh_steps = 2;  /* how many of them the latest gradient counts for again */
static const double report_seconds = 0.2;
static const double running_loss_decay = 0.98;
/* Training has diverged when it is this much worse than it began, and than answering zero. */
static const double divergence_factor = 1e3;
static const double rate_after_divergence = 0.3;
/* With by_tolerance. The reach starts wide, so that no value is given up before it has had a
 * chance, and narrows to this many tolerances over the first part of the budget. */
static const double final_reach = 1;
static const double narrowing_share = 0.6;
static const double tail_stress = 9; /* so that the pressure begins at a third of the reach */

struct row_set {
    struct fit_rows rows; /* this rank's; the rest is of all ranks' */
    size_t count;
    double mean_weight; /* weights are divided by it, so that their unit does not matter */
    double zero_loss;   /* of answering zero */
};

struct fit {
    const struct learner *learner;
    const struct fit_options *options;
    const struct fit_tuning *tuning;
    size_t input_count;
    size_t output_count;
    struct row_set training;
    struct row_set held_out;
    size_t sample; /* the most rows that are measured to compare weights */

    uint64_t random;
    struct sampler sampler; /* of this rank's training rows */
    struct draws draws;     /* one batch */
    float *inputs;
    float *targets;
    float *weights;

    double start;
    double elapsed; /* on the leader's clock */
    double rate;
    double ceiling; /* the loss that counts as divergence */
    size_t trainer_steps;
    size_t next_refresh;
    struct fit_progress progress;
    struct error *error;
};

static double seconds_now(const struct fit *fit) {
    return (fit->options->clock ? fit->options->clock : fit->tuning->clock)();
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static bool survey(struct fit *fit, const struct fit_rows *rows, const char *name,
                   struct row_set *set) {
    bool usable = true;
    for (size_t i = 0; i < rows->count * fit->input_count; i++) {
        usable = usable && isfinite(rows->inputs[i]);
    }
    size_t values = rows->count * fit->output_count;
    double weights = 0;
    double squares = 0;
    for (size_t i = 0; i < values; i++) {
        double weight = rows->weights ? (double)rows->weights[i] : 1.0;
        usable = usable && weight >= 0;
        weights += weight;
        squares += weight * (double)rows->targets[i] * (double)rows->targets[i];
    }
    double sums[] = {!usable, (double)rows->count, weights, squares};
    team_add_up(fit->options->team, sums, COUNT_OF(sums));
    weights = sums[2];
    squares = sums[3];
    if (sums[0] > 0 || !isfinite(squares)) {
        return FAIL(fit->error, PHASM_ERROR_TRAINING,
                    "the %s rows hold a value that is not finite, or a negative weight", name);
    }
    *set = (struct row_set){*rows, (size_t)sums[1], 0, 0};
    if (weights > 0) {
        set->mean_weight = weights / (double)(set->count * fit->output_count);
        set->zero_loss = squares / weights;
    }
    return true;
}

/* One rank's part of so many rows. */
static size_t own_part(const struct fit *fit, size_t rows) {
    const struct team *team = fit->options->team;
    return team ? rows / team->size + (rows % team->size > 0) : rows;
}

/* Copies a row into the batch, and returns the sum of its weights. */
static double gather(struct fit *fit, const struct row_set *set, size_t row, size_t slot) {
    size_t inputs = fit->input_count;
    size_t outputs = fit->output_count;
    memcpy(fit->inputs + slot * inputs, set->rows.inputs + row * inputs, inputs * sizeof(float));
    memcpy(fit->targets + slot * outputs, set->rows.targets + row * outputs,
           outputs * sizeof(float));
    if (!set->rows.weights) {
        return (double)outputs;
    }
    double total = 0;
    for (size_t i = 0; i < outputs; i++) {
        double weight = (double)set->rows.weights[row * outputs + i] / set->mean_weight;
        fit->weights[slot * outputs + i] = (float)weight;
        total += weight;
    }
    return total;
}

/* ---- Calls to the plugin -------------------------------------------------------------------- */

/* Other ranks may be within a step, where they cannot be told. */
static bool backend_failed(struct fit *fit, const phasm_backend_error *failure) {
    error_set(fit->error, PHASM_ERROR_BACKEND, "%s", failure->text);
    if (fit->options->team) {
        team_abandon(fit->options->team, fit->error);
    }
    return false;
}

/* Starts the optimiser afresh from the best weights. */
static bool restart(struct fit *fit) {
    phasm_backend_training training = fit->tuning->optimiser;
    training.device = fit->options->device;
    training.threads = fit->options->threads;
    phasm_backend_error failure;
    fit->trainer_steps = 0;
    fit->next_refresh = 0;
    bool restarted = fit->learner->restart(fit->learner->context, &training, &failure) ||
                     FAIL(fit->error, PHASM_ERROR_BACKEND, "%s", failure.text);
    return team_agree(fit->options->team, restarted, fit->error);
}

/* Measuring always uses the final reach, so that its losses can be compared. */
static double reach_of(const struct fit *fit, const struct row_set *set, bool stepping) {
    if (!fit->options->by_tolerance || !set->rows.weights) {
        return 0;
    }
    double last = final_reach / sqrt(set->mean_weight);
    double first = fmax(last, sqrt(set->zero_loss));
    return stepping
               ? last * pow(first / last, fmax(0, 1 - fit->progress.fraction / narrowing_share))
               : last;
}

static double reported(const struct fit *fit, const struct row_set *set, double loss) {
    return fit->options->by_tolerance ? loss * set->mean_weight : loss;
}

/* Where all rows fit in a batch, there is no noise to lessen. */
static bool draws_by_importance(const struct fit *fit) {
    return fit->tuning->by_importance && fit->training.rows.count > fit->draws.count;
}

static bool run_batch(struct fit *fit, const struct row_set *set, size_t count,
                      const phasm_backend_step *step, double *loss) {
    bool drawn = step && draws_by_importance(fit);
    phasm_backend_rows rows = {count,
                               fit->inputs,
                               fit->targets,
                               set->rows.weights ? fit->weights : NULL,
                               reach_of(fit, set, step != NULL),
                               tail_stress,
                               drawn ? fit->draws.factors : NULL,
                               drawn ? fit->draws.pulls : NULL};
    phasm_backend_error failure;
    return fit->learner->step(fit->learner->context, &rows, step, loss, &failure) ||
           backend_failed(fit, &failure);
}

/* The loss of all rows, or of `limit` that are the same each time: one from each of as many
 * stretches, so that no period in the rows can fool it. */
static bool measure(struct fit *fit, const struct row_set *set, size_t limit, double *loss) {
    size_t total = set->rows.count;
    size_t count = smaller(own_part(fit, limit), total);
    double losses = 0;
    double weights = 0;
    for (size_t done = 0; done < count;) {
        size_t batch = smaller(MEASURED_ROWS_PER_CALL, count - done);
        for (size_t slot = 0; slot < batch; slot++, done++) {
            size_t first = done * total / count;
            size_t length = (done + 1) * total / count - first;
            weights += gather(fit, set, first + (size_t)(random_mix(done) % length), slot);
        }
        double batch_loss = 0;
        if (!run_batch(fit, set, batch, NULL, &batch_loss)) {
            return false;
        }
        losses += batch_loss;
    }
    double stands_for = fit->options->team && count > 0 ? (double)total / (double)count : 1;
    double sums[] = {stands_for * losses, stands_for * weights};
    team_add_up(fit->options->team, sums, COUNT_OF(sums));
    *loss = sums[1] > 0 ? sums[0] / sums[1] : 0;
    return true;
}

/* Of equally good weights, the later are kept. */
static bool keep_if_best(struct fit *fit) {
    double loss = 0;
    if (!measure(fit, &fit->held_out, fit->sample, &loss)) {
        return false;
    }
    if (!(loss <= fit->progress.held_out_loss)) {
        return true;
    }
    fit->progress.held_out_loss = loss;
    phasm_backend_error failure;
    return fit->learner->keep(fit->learner->context, &failure) || backend_failed(fit, &failure);
}

/* ---- The loop ------------------------------------------------------------------------------- */

static size_t batch_rows(const struct fit *fit) {
    return larger(1, smaller(fit->tuning->batch, fit->training.count));
}

/* Ranks draw equal parts of a batch, from shares that may differ. This factor on a rank's loss
 * makes every row count the same. It is 1 for a lone process. */
static double own_factor(const struct fit *fit) {
    return (double)fit->training.rows.count / (double)fit->training.count *
           (double)batch_rows(fit) / (double)own_part(fit, batch_rows(fit));
}

/* Also reads the clock, since each exchange between ranks takes time. */
static double add_up_loss(struct fit *fit, double own_loss) {
    const struct team *team = fit->options->team;
    double sums[] = {own_factor(fit) * own_loss,
                     team && team->rank > 0 ? 0 : seconds_now(fit) - fit->start};
    team_add_up(team, sums, COUNT_OF(sums));
    fit->elapsed = sums[1];
    return sums[0];
}

/* The covariances change fastest at first. */
static size_t refresh_gap(const struct fit *fit, size_t taken) {
    return smaller(1 + (size_t)sqrt((double)taken), fit->tuning->refresh_interval);
}

static phasm_backend_step plan_step(struct fit *fit) {
    size_t taken = fit->trainer_steps++;
    double warmth = fmin(1, (double)(taken + 1) / WARM_UP_STEPS);
    const struct fit_tuning *tuning = fit->tuning;
    double memory =
        fmin(tuning->momentum_memory, first_memory + tuning->momentum_growth * (double)(taken + 1));
    double batch_share = (double)batch_rows(fit) / (double)fit->training.count;
    /* The held-out loss stands in for the noise in Bayesian ridge regression, up to the signal. */
    double noise = fmin(fit->progress.held_out_loss, fit->training.zero_loss);
    phasm_backend_step step = {
        .rate = fit->rate * warmth * tuning->schedule(&fit->progress),
        .momentum_decay = 1 - 1 / memory,
        .fresh_share = fresh_steps / memory,
        .penalty = tuning->penalty * batch_share * noise,
        .refresh = taken == fit->next_refresh,
        .observe =
            (fit->next_refresh - taken) % (1 + refresh_gap(fit, taken) / OBSERVED_STEPS) == 0,
    };
    if (step.refresh) {
        fit->next_refresh += refresh_gap(fit, taken);
    }
    return step;
}

static bool take_step(struct fit *fit) {
    const struct draws *draws = &fit->draws;
    /* A rank without rows still has layers to move. What lies in its batch counts for nothing. */
    if (fit->training.rows.count > 0) {
        sampler_draw(&fit->sampler, &fit->random, draws);
        for (size_t slot = 0; slot < draws->count; slot++) {
            gather(fit, &fit->training, draws->rows[slot], slot);
        }
    }
    phasm_backend_step step = plan_step(fit);
    double loss = 0;
    if (!run_batch(fit, &fit->training, draws->count, &step, &loss)) {
        return false;
    }
    if (draws_by_importance(fit)) {
        sampler_note(&fit->sampler, draws);
    }
    loss = add_up_loss(fit, loss) / (double)(batch_rows(fit) * fit->output_count);
    struct fit_progress *progress = &fit->progress;
    progress->steps++;
    double running = loss + running_loss_decay * (progress->training_loss - loss);
    if (!(running <= fit->ceiling)) {
        fit->rate *= rate_after_divergence;
        progress->training_loss = fit->training.zero_loss;
        return restart(fit);
    }
    progress->training_loss = running;
    return true;
}

static bool begin(struct fit *fit) {
    struct fit_progress *progress = &fit->progress;
    if (!restart(fit) || !measure(fit, &fit->training, fit->sample, &progress->training_loss)) {
        return false;
    }
    fit->start = seconds_now(fit);
    fit->ceiling =
        divergence_factor * fmax(1, fmax(progress->training_loss, fit->training.zero_loss));
    progress->held_out_loss = HUGE_VAL;
    if (!keep_if_best(fit)) {
        return false;
    }
    return isfinite(progress->training_loss + progress->held_out_loss) ||
           FAIL(fit->error, PHASM_ERROR_TRAINING,
                "the loss is not finite before training starts; %s", fit->learner->cure);
}

static bool spend_budget(struct fit *fit, bool *interrupted) {
    const struct fit_options *options = fit->options;
    struct fit_progress *progress = &fit->progress;
    size_t measured = smaller(fit->sample, fit->held_out.count);
    size_t check_interval =
        larger(TRAINED_PER_MEASURED, TRAINED_PER_MEASURED * measured / batch_rows(fit));
    size_t next_check = smaller(check_interval, FIRST_CHECK_STEPS);
    double next_report = 0;
    while (progress->fraction < 1 && !*interrupted) {
        if (!take_step(fit)) {
            return false;
        }
        double elapsed = fit->elapsed;
        progress->fraction = options->steps ? (double)progress->steps / (double)options->steps
                                            : fmin(1, elapsed / options->seconds);
        bool last = progress->fraction >= 1;
        if (last || progress->steps == next_check) {
            /* Sooner at first, while the loss that sets the penalty falls fast. */
            next_check += smaller(check_interval, next_check);
            if (!keep_if_best(fit)) {
                return false;
            }
        }
        if (options->progress && (last || elapsed >= next_report)) {
            next_report = elapsed + report_seconds;
            struct fit_progress shown = *progress;
            shown.training_loss = reported(fit, &fit->training, progress->training_loss);
            shown.held_out_loss = reported(fit, &fit->held_out, progress->held_out_loss);
            double objections = !options->progress(options->context, &shown);
            team_add_up(options->team, &objections, 1);
            *interrupted = objections > 0 && !last;
        }
    }
    return !*interrupted || keep_if_best(fit);
}

static bool finish(struct fit *fit, struct fit_result *result) {
    result->steps = fit->progress.steps;
    size_t limit = larger(fit->sample, result->steps * batch_rows(fit) / TRAINED_PER_MEASURED);
    bool measured = restart(fit) && measure(fit, &fit->training, limit, &result->training_loss) &&
                    measure(fit, &fit->held_out, limit, &result->held_out_loss);
    result->training_loss = reported(fit, &fit->training, result->training_loss);
    result->held_out_loss = reported(fit, &fit->held_out, result->held_out_loss);
    result->seconds = seconds_now(fit) - fit->start;
    return measured;
}

/* ---- Setting up ----------------------------------------------------------------------------- */

static bool accept_rows(struct fit *fit, const struct fit_rows *training,
                        const struct fit_rows *held_out) {
    if (!survey(fit, training, "training", &fit->training) ||
        !survey(fit, held_out, "held-out", &fit->held_out)) {
        return false;
    }
    if (fit->training.mean_weight == 0) {
        return FAIL(fit->error, PHASM_ERROR_TRAINING,
                    "no training row has a target with any weight; capture more calls");
    }
    if (fit->held_out.mean_weight == 0) {
        fit->held_out = fit->training;
    }
    return true;
}

static bool allocate(struct fit *fit) {
    size_t rows = larger(batch_rows(fit), MEASURED_ROWS_PER_CALL);
    fit->inputs = calloc(rows, fit->input_count * sizeof(float));
    fit->targets = calloc(rows, fit->output_count * sizeof(float));
    fit->weights = calloc(rows, fit->output_count * sizeof(float));
    struct draws *draws = &fit->draws;
    draws->count = own_part(fit, batch_rows(fit));
    draws->rows = calloc(rows, sizeof *draws->rows);
    draws->factors = calloc(rows, sizeof *draws->factors);
    draws->pulls = calloc(rows, sizeof *draws->pulls);
    return (sampler_init(&fit->sampler, fit->training.rows.count) && fit->inputs && fit->targets &&
            fit->weights && draws->rows && draws->factors && draws->pulls) ||
           FAIL_MEMORY(fit->error);
}

static bool prepare(struct fit *fit, const struct fit_rows *training,
                    const struct fit_rows *held_out) {
    const struct fit_options *options = fit->options;
    if (options->steps == 0 && !(options->seconds > 0 && isfinite(options->seconds))) {
        return FAIL(fit->error, PHASM_ERROR_ARGUMENT,
                    "training has no budget; give a positive number of seconds or steps");
    }
    fit->input_count = fit->learner->inputs;
    fit->output_count = fit->learner->outputs;
    fit->sample = larger(FEWEST_SAMPLED_ROWS, SAMPLE_WORK / larger(1, fit->learner->parameters));
    fit->random = random_mix(options->seed);
    fit->rate = fit->tuning->rate;
    return accept_rows(fit, training, held_out);
}

static bool run(struct fit *fit, struct fit_result *result) {
    bool done = team_agree(fit->options->team, allocate(fit), fit->error) && begin(fit) &&
                spend_budget(fit, &result->interrupted) && finish(fit, result);
    free(fit->inputs);
    free(fit->targets);
    free(fit->weights);
    free(fit->draws.rows);
    free(fit->draws.factors);
    free(fit->draws.pulls);
    sampler_release(&fit->sampler);
    return done;
}

bool fit_learner(const struct learner *learner, const struct fit_rows *training,
                 const struct fit_rows *held_out, const struct fit_options *options,
                 const struct fit_tuning *tuning, struct fit_result *result, struct error *error) {
    *result = (struct fit_result){0};
    struct fit fit = {.learner = learner, .options = options, .tuning = tuning, .error = error};
    return prepare(&fit, training, held_out) &&
           (!learner->open ||
            learner->open(learner->context, &fit.random, own_factor(&fit), error)) &&
           run(&fit, result);
}
