/* Single steps of the plugin's trainer, against differences and formulas. */
#include "samples.h"

#include <float.h>

static const phasm_backend_training unrotated = {
    .threads = 1, .square_decay = 0.999, .last_layer_rate = 1};

static phasm_backend_trainer *start(const phasm_network *network,
                                    const phasm_backend_training *training) {
    phasm_backend_error error;
    phasm_backend_trainer *trainer = load_plugin()->trainer_new(network, training, &error);
    assert_non_null(trainer);
    return trainer;
}

/* A reach of 0 gives the plain loss. */
struct shape {
    double reach;
    double stress;
};

static double take_shaped_step(phasm_backend_trainer *trainer, const struct fit_rows *rows,
                               struct shape shape, const phasm_backend_step *step) {
    phasm_backend_rows batch = {rows->count, rows->inputs, rows->targets, rows->weights,
                                shape.reach, shape.stress, NULL,          NULL};
    phasm_backend_error error;
    double loss = 0;
    assert_true(load_plugin()->trainer_step(trainer, &batch, step, &loss, &error));
    return loss;
}

static double take_step(phasm_backend_trainer *trainer, const struct fit_rows *rows,
                        const phasm_backend_step *step) {
    return take_shaped_step(trainer, rows, (struct shape){0, 0}, step);
}

/* Returns the trainer's weights as a new network, and frees the trainer. */
static phasm_network *stop(phasm_backend_trainer *trainer, const phasm_network *shape) {
    phasm_network *network = network_copy(shape);
    phasm_backend_error error;
    assert_true(load_plugin()->trainer_read(trainer, network, &error));
    load_plugin()->trainer_free(trainer);
    return network;
}

/* Rows whose weights vary, and have a mean of 1. */
static struct sample weighted_sample(size_t count, uint64_t seed) {
    struct sample sample = sample_new(count, seed);
    for (size_t row = 0; row < count; row++) {
        sample.weights[row * SAMPLE_OUTPUTS] = (float)(row % 3);
        sample.weights[row * SAMPLE_OUTPUTS + 1] = (float)(2 - row % 3);
    }
    sample.rows.weights = sample.weights;
    return sample;
}

/* The slope that backend.h gives, integrated by Simpson's rule over log(1 + u). */
static double shaped_square(double square, struct shape shape) {
    enum {
        INTERVALS = 200
    };
    double unit = shape.reach * shape.reach;
    double step = log1p(square / unit) / INTERVALS;
    double sum = 0;
    for (int i = 0; i <= INTERVALS; i++) {
        double u = expm1(i * step);
        double factor = i % INTERVALS == 0 ? 1 : 2 + 2 * (i % 2);
        sum += factor * (1 + shape.stress * u) / pow(1 + u, 2) * (1 + u);
    }
    return unit * sum * step / 3;
}

static double summed_loss(const phasm_network *network, const struct fit_rows *rows,
                          struct shape shape) {
    double sum = 0;
    for (size_t i = 0; i < rows->count * SAMPLE_OUTPUTS; i++) {
        size_t row = i / SAMPLE_OUTPUTS;
        float this_alone[SAMPLE_OUTPUTS] = {0};
        this_alone[i % SAMPLE_OUTPUTS] = 1;
        struct fit_rows one = {1, rows->inputs + row * SAMPLE_INPUTS,
                               rows->targets + row * SAMPLE_OUTPUTS, this_alone};
        double square = (double)rows->weights[i] * reference_loss(network, &one);
        sum += shape.reach > 0 ? shaped_square(square, shape) : square;
    }
    return sum;
}

static double slope(phasm_network *network, float *parameter, const struct fit_rows *rows,
                    struct shape shape) {
    float centre = *parameter;
    float high = *parameter = centre + 1e-5F;
    double rise = summed_loss(network, rows, shape);
    float low = *parameter = centre - 1e-5F;
    rise -= summed_loss(network, rows, shape);
    *parameter = centre;
    return rise / (double)(high - low);
}

/* One step alone would show only each gradient's sign. After a step of rate 0 on other rows, the
 * move is the second gradient over the root mean square of both, which shows its size too. */
static void check_gradients(phasm_activation activation, struct shape shape) {
    phasm_network *network = sample_network(5, activation);
    struct sample first = weighted_sample(9, 1);
    struct sample second = weighted_sample(9, 2);
    phasm_backend_trainer *trainer = start(network, &unrotated);
    take_step(trainer, &first.rows, &(phasm_backend_step){.rate = 0});
    take_shaped_step(trainer, &second.rows, shape, &(phasm_backend_step){.rate = 1});
    phasm_network *moved = stop(trainer, network);
    for (size_t i = 0; i < network->layer_count; i++) {
        /* network_new puts a layer's biases after its weights. */
        const phasm_layer *layer = &network->layers[i];
        for (size_t j = 0; j < (layer->inputs + 1) * layer->outputs; j++) {
            double earlier = slope(network, &layer->weights[j], &first.rows, (struct shape){0, 0});
            double later = slope(network, &layer->weights[j], &second.rows, shape);
            double size = sqrt((earlier * earlier + later * later) / 2);
            assert_near(layer->weights[j] - moved->layers[i].weights[j],
                        size > 0 ? later / size : 0, 2e-3);
        }
    }
    network_free(moved);
    network_free(network);
    sample_free(&first);
    sample_free(&second);
}

TEST(gradients_match_finite_differences_for_every_activation) {
    for (int activation = 0; activation < ACTIVATION_COUNT; activation++) {
        check_gradients((phasm_activation)activation, (struct shape){0, 0});
    }
}

TEST(a_reach_shapes_the_loss_and_its_gradient_by_the_formula) {
    static const struct shape shapes[] = {{0.7, 0}, {0.7, 8}, {0.05, 3}, {30, 8}};
    phasm_network *network = sample_network(7, PHASM_SILU);
    struct sample sample = weighted_sample(50, 1);
    phasm_backend_trainer *trainer = start(network, &unrotated);
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        double expected = summed_loss(network, &sample.rows, shapes[i]);
        assert_near(take_shaped_step(trainer, &sample.rows, shapes[i], NULL), expected,
                    1e-5 * expected);
        check_gradients(PHASM_SILU, shapes[i]);
    }
    load_plugin()->trainer_free(trainer);
    sample_free(&sample);
    network_free(network);
}

TEST(measuring_gives_the_weighted_sum_and_moves_nothing) {
    phasm_network *network = sample_network(7, PHASM_GELU);
    phasm_backend_trainer *trainer = start(network, &unrotated);
    for (size_t count = 1; count < 100; count *= 4) {
        struct sample sample = weighted_sample(count, count);
        double expected = reference_loss(network, &sample.rows) * (double)count * SAMPLE_OUTPUTS;
        assert_near(take_step(trainer, &sample.rows, NULL), expected, 1e-5 * expected);
        sample_free(&sample);
    }
    load_plugin()->trainer_free(trainer);
    network_free(network);
}

/* The weights after two steps, which show the sizes of the second one's gradients. */
static phasm_network *step_twice(const phasm_network *network, const struct fit_rows *first,
                                 const phasm_backend_rows *second, double *loss) {
    phasm_backend_trainer *trainer = start(network, &unrotated);
    take_step(trainer, first, &(phasm_backend_step){.rate = 0});
    phasm_backend_error error;
    assert_true(load_plugin()->trainer_step(trainer, second, &(phasm_backend_step){.rate = 1}, loss,
                                            &error));
    return stop(trainer, network);
}

TEST(a_factor_counts_a_row_that_many_times_and_leaves_its_pull_alone) {
    phasm_network *network = sample_network(5, PHASM_SILU);
    struct sample first = weighted_sample(9, 1);
    struct sample sample = weighted_sample(3, 2);
    float pulls[2][3];
    phasm_backend_rows rows = {3, sample.inputs,      sample.targets, sample.weights, 0.7,
                               8, (float[]){2, 1, 0}, pulls[0]};
    double losses[2];
    phasm_network *factored = step_twice(network, &first.rows, &rows, &losses[0]);
    memcpy(sample.inputs + 2 * SAMPLE_INPUTS, sample.inputs, SAMPLE_INPUTS * sizeof(float));
    memcpy(sample.targets + 2 * SAMPLE_OUTPUTS, sample.targets, SAMPLE_OUTPUTS * sizeof(float));
    memcpy(sample.weights + 2 * SAMPLE_OUTPUTS, sample.weights, SAMPLE_OUTPUTS * sizeof(float));
    rows.factors = NULL;
    rows.pulls = pulls[1];
    phasm_network *repeated = step_twice(network, &first.rows, &rows, &losses[1]);
    assert_near(losses[0], losses[1], 1e-5 * losses[1]);
    for (size_t i = 0; i < 5 * SAMPLE_INPUTS; i++) {
        assert_near(factored->layers[0].weights[i], repeated->layers[0].weights[i], 1e-3);
    }
    /* The first row has only one weight, of 2. */
    double square = 2 * reference_loss(network, &(struct fit_rows){1, sample.inputs, sample.targets,
                                                                   sample.weights});
    double u = square / (0.7 * 0.7);
    double pull = 2 * square * pow((1 + 8 * u) / pow(1 + u, 2), 2);
    assert_near(pulls[0][0], pull, 1e-4 * pull);
    assert_near(pulls[1][2], pull, 1e-4 * pull);
    network_free(factored);
    network_free(repeated);
    network_free(network);
    sample_free(&first);
    sample_free(&sample);
}

/* Enough rows to fill the widest vectors and leave some over. */
TEST(silu_is_right_to_a_few_roundings_from_tail_to_tail) {
    enum {
        ROWS = 37
    };
    phasm_network *network = network_new((size_t[]){1, 1, 1}, 2, PHASM_SILU);
    network->layers[0].weights[0] = network->layers[1].weights[0] = 1;
    phasm_backend_trainer *trainer = start(network, &unrotated);
    float inputs[ROWS];
    float targets[ROWS];
    for (int step = -300; step <= 300; step++) {
        double x = (double)(float)sinh(step / 20.0);
        double exact = x / (1 + exp(-x));
        for (size_t row = 0; row < ROWS; row++) {
            inputs[row] = (float)x;
            targets[row] = (float)exact;
        }
        double loss = take_step(trainer, &(struct fit_rows){ROWS, inputs, targets, NULL}, NULL);
        assert_near(sqrt(loss / ROWS), 0, 4e-7 * fabs(exact) + 1e-9);
    }
    inputs[0] = NAN;
    assert_true(isnan(take_step(trainer, &(struct fit_rows){ROWS, inputs, targets, NULL}, NULL)));
    load_plugin()->trainer_free(trainer);
    network_free(network);
}

TEST(no_step_is_taken_on_a_loss_that_is_not_finite) {
    phasm_network *network = sample_network(7, PHASM_SILU);
    struct sample sample = sample_new(10, 1);
    sample.targets[3] = INFINITY;
    phasm_backend_trainer *trainer = start(network, &unrotated);
    assert_true(take_step(trainer, &sample.rows, &(phasm_backend_step){.rate = 1}) > DBL_MAX);
    phasm_network *after = stop(trainer, network);
    assert_memory_equal(after->layers[1].weights, network->layers[1].weights,
                        7 * 7 * sizeof(float));
    network_free(after);
    network_free(network);
    sample_free(&sample);
}

TEST(weights_are_not_read_into_another_shape) {
    phasm_network *network = sample_network(7, PHASM_SILU);
    phasm_network *smaller = sample_network(6, PHASM_SILU);
    phasm_backend_trainer *trainer = start(network, &unrotated);
    phasm_backend_error error;
    assert_false(load_plugin()->trainer_read(trainer, smaller, &error));
    assert_contains(error.text, "shape");
    load_plugin()->trainer_free(trainer);
    network_free(smaller);
    network_free(network);
}

/* The loss after fitting a line to inputs that differ from one another by only a hundredth. */
static double fit_correlated_inputs(size_t rotation_limit) {
    enum {
        ROWS = 64,
        STEPS = 400
    };
    struct sample sample = sample_new(ROWS, 1);
    for (size_t row = 0; row < ROWS; row++) {
        float *x = sample.inputs + row * SAMPLE_INPUTS;
        x[1] = x[0] + x[1] / 100;
        x[2] = x[0] + x[2] / 100;
        sample.targets[row * SAMPLE_OUTPUTS] = x[1] - x[2] + 1;
        sample.targets[row * SAMPLE_OUTPUTS + 1] = 2 * x[0] - x[1];
    }
    phasm_network *line = network_new((size_t[]){SAMPLE_INPUTS, SAMPLE_OUTPUTS}, 1, PHASM_LINEAR);
    phasm_backend_training training = {"cpu", 1, rotation_limit, 0.9, 0.9, 1, 0};
    phasm_backend_trainer *trainer = start(line, &training);
    for (int step = 0; step < STEPS; step++) {
        double rate = 0.05 * (STEPS - step) / STEPS;
        take_step(trainer, &sample.rows,
                  &(phasm_backend_step){
                      .rate = rate, .momentum_decay = 0.9, .fresh_share = 0.2, .refresh = 1});
    }
    phasm_network *fitted = stop(trainer, line);
    double loss = reference_loss(fitted, &sample.rows);
    network_free(fitted);
    network_free(line);
    sample_free(&sample);
    return loss;
}

TEST(rotations_solve_an_ill_conditioned_problem_that_adam_cannot) {
    double adam = fit_correlated_inputs(0);
    assert_near(fit_correlated_inputs(SAMPLE_INPUTS + 1), 0, adam / 100);
}

/* One step of a line on one row, without rotations. Three gradients, with the bias's, are 10,000, 1
 * and 1, and all the others are zero. */
TEST(a_knee_shortens_the_stiff_steps_and_ignores_dead_directions) {
    enum {
        INPUTS = 20,
        KNEE = 30
    };
    phasm_network *line = network_new((size_t[]){INPUTS, 1}, 1, PHASM_LINEAR);
    phasm_backend_trainer *trainer =
        start(line, &(phasm_backend_training){"cpu", 1, 1, 0.9, 0.9, 1, KNEE});
    take_step(trainer, &(struct fit_rows){1, (float[INPUTS]){1e4F, 1}, (float[]){1}, NULL},
              &(phasm_backend_step){.rate = 1, .refresh = 1});
    phasm_network *moved = stop(trainer, line);
    double knee = KNEE * cbrt(1e8);
    double stiff = 1 / (1 + 1e8 / knee);
    double soft = 1 / (1 + 1 / knee);
    double mean = (stiff + 2 * soft) / 3;
    assert_near(moved->layers[0].weights[0], sqrt(stiff / mean), 1e-5);
    assert_near(moved->layers[0].weights[1], sqrt(soft / mean), 1e-5);
    assert_near(moved->layers[0].weights[2], 0, 0);
    network_free(moved);
    network_free(line);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences_for_every_activation),
        cmocka_unit_test(a_reach_shapes_the_loss_and_its_gradient_by_the_formula),
        cmocka_unit_test(measuring_gives_the_weighted_sum_and_moves_nothing),
        cmocka_unit_test(a_factor_counts_a_row_that_many_times_and_leaves_its_pull_alone),
        cmocka_unit_test(silu_is_right_to_a_few_roundings_from_tail_to_tail),
        cmocka_unit_test(a_knee_shortens_the_stiff_steps_and_ignores_dead_directions),
        cmocka_unit_test(no_step_is_taken_on_a_loss_that_is_not_finite),
        cmocka_unit_test(weights_are_not_read_into_another_shape),
        cmocka_unit_test(rotations_solve_an_ill_conditioned_problem_that_adam_cannot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
