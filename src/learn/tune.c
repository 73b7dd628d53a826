/* Decides which adapters a module needs, and has the training loop train it between them. */
#include "learn/tune.h"

#include "learn/adapters.h"
#include "optics/codec_values.h"
#include "store/captures.h"

#include <math.h>
#include <stdlib.h>

enum {
    PROBED_ROWS = 256,
    /* Below the dense trainer's, since a pretrained model may have many wide layers. */
    ROTATION_LIMIT = 256,
    /* A module that takes one row at a time gains nothing by long batches. */
    SINGLE_ROW_BATCH = 32,
};

#define RATE 0.2        /* of the size of each tensor's values */
#define TRIAL_SHARE 0.1 /* of the budget, for each way that an entrance can start */

struct tuning {
    const struct tune_request *request;
    struct adapters adapters;
    double *statistics; /* for the adapters' centers and scales */
    struct script script;
    struct compiled compiled;
    struct error *error;
};

static size_t features_of(const struct tuning *t, enum side side) {
    return codec_features(t->request->module->codec, side);
}

static bool compile(struct tuning *t, void (*write)(struct script *, const struct adapters *)) {
    compiled_free(&t->compiled);
    script_free(&t->script);
    write(&t->script, &t->adapters);
    return script_compile(&t->script, t->request->module->place, NULL, &t->compiled, t->error) ||
           FAIL_WITHIN(t->error, "cannot be fine-tuned: ");
}

/* ---- The spread of what a body gives, where that is not the binding's outputs ---------------- */

static void summarise(const double *values, size_t rows, size_t width, double *statistics) {
    for (size_t column = 0; column < width; column++) {
        double mean = 0;
        double squares = 0;
        for (size_t row = 0; row < rows; row++) {
            double step = values[row * width + column] - mean;
            mean += step / (double)(row + 1);
            squares += step * (values[row * width + column] - mean);
        }
        statistics[column] = mean;
        /* A unit that is all but constant now may wake up in training. */
        statistics[width + column] = fmax(sqrt(squares / (double)rows), 1e-3 * fabs(mean));
    }
}

static bool measure_body(struct tuning *t) {
    const struct fit_rows *training = t->request->training;
    size_t rows = training->count < PROBED_ROWS ? training->count : PROBED_ROWS;
    size_t inputs = features_of(t, SIDE_IN);
    size_t width = module_width(t->adapters.body, SIDE_OUT);
    free(t->statistics);
    t->statistics = calloc(2 * width + rows * (inputs + width), sizeof *t->statistics);
    if (!t->statistics) {
        return FAIL_MEMORY(t->error);
    }
    double *sample = t->statistics + 2 * width;
    double *given = sample + rows * inputs;
    for (size_t i = 0; i < rows * inputs; i++) {
        size_t row = captures_sample(i / inputs, rows, training->count);
        sample[i] = (double)training->inputs[row * inputs + i % inputs];
    }
    phasm_backend_matrix argument = {sample, rows, inputs, PHASM_DOUBLE};
    phasm_backend_invocation invocation = {&argument, 1, false, {given, rows, width, PHASM_DOUBLE}};
    if (!compile(t, adapters_write_probe) || !(compiled_call(&t->compiled, &invocation, t->error) ||
                                               FAIL_WITHIN(t->error, "cannot be fine-tuned: "))) {
        return false;
    }
    summarise(given, rows, width, t->statistics);
    t->adapters.centers = t->statistics;
    t->adapters.scales = t->statistics + width;
    return true;
}

/* ---- Training ------------------------------------------------------------------------------- */

static int restart(void *context, const phasm_backend_training *training,
                   phasm_backend_error *error) {
    const struct tuning *t = context;
    phasm_backend_tuning tuning = {*training, features_of(t, SIDE_IN), t->request->freeze};
    return t->compiled.backend->script_tune(t->compiled.script, &tuning, error);
}

static int take_step(void *context, const phasm_backend_rows *rows, const phasm_backend_step *step,
                     double *loss, phasm_backend_error *error) {
    const struct tuning *t = context;
    return t->compiled.backend->script_step(t->compiled.script, rows, step, loss, error);
}

static int keep(void *context, phasm_backend_error *error) {
    const struct tuning *t = context;
    return t->compiled.backend->script_keep(t->compiled.script, error);
}

static bool train(struct tuning *t, const struct fit_options *options, struct fit_result *result) {
    const struct tune_request *request = t->request;
    bool singly = !module_takes_batches(t->adapters.body);
    /* Interpreting a module for one row is worth some tens of thousands of parameters. */
    size_t work = request->module->file->size / sizeof(float) + (singly ? 100000 : 0);
    struct learner learner = {
        .inputs = features_of(t, SIDE_IN),
        .outputs = features_of(t, SIDE_OUT),
        .parameters = work,
        .context = t,
        .restart = restart,
        .step = take_step,
        .keep = keep,
        .cure = "bound the inputs to where its answers are finite",
    };
    struct fit_tuning tuning = fit_base_tuning();
    tuning.batch = singly ? SINGLE_ROW_BATCH : tuning.batch;
    tuning.rate = RATE;
    tuning.penalty = 0; /* it would pull the weights away from what they have learned */
    tuning.optimiser.rotation_limit = ROTATION_LIMIT;
    tuning.optimiser.last_layer_rate = 1;
    return compile(t, adapters_write) &&
           (fit_learner(&learner, request->training, request->held_out, options, &tuning, result,
                        t->error) ||
            FAIL_WITHIN(t->error, "cannot be fine-tuned: "));
}

static struct fit_options share_of(const struct fit_options *options, double share) {
    struct fit_options part = *options;
    part.seconds *= share;
    part.steps = (size_t)ceil((double)options->steps * share);
    return part;
}

/* A model with its own scaling needs values like those that it knows, and one without needs unit
 * spread. Only trying tells which this is. Takes what it spends from the options. */
static bool choose_entrance(struct tuning *t, struct fit_options *options,
                            struct fit_result *spent) {
    struct fit_options brief = share_of(options, TRIAL_SHARE);
    brief.progress = NULL;
    enum entrance best = ENTRANCE_NONE;
    double lowest = HUGE_VAL;
    for (enum entrance entrance = ENTRANCE_IN_PLACE; entrance <= ENTRANCE_MIXED; entrance++) {
        struct fit_result trial = {0};
        t->adapters.entrance = entrance;
        if (measure_body(t) && train(t, &brief, &trial) && trial.held_out_loss < lowest) {
            best = entrance;
            lowest = trial.held_out_loss;
        }
        spent->steps += trial.steps;
        spent->seconds += trial.seconds;
    }
    t->adapters.entrance = best;
    *options = share_of(options, 1 - 2 * TRIAL_SHARE);
    return best != ENTRANCE_NONE;
}

/* ---- The whole ------------------------------------------------------------------------------ */

/* The loss leaves a constant output out, so only the scaling after an adapter holds it in place. */
static bool has_constant_output(const struct codec *codec) {
    bool any = false;
    for (size_t i = 0; i < codec_value_count(codec, SIDE_OUT); i++) {
        any |= codec_scaling(codec, SIDE_OUT).scales[i] == 0;
    }
    return any;
}

/* A module that is opened as it is keeps its meaning: its adapters start as the identity. */
static struct module *open_body(struct tuning *t, bool *fits, bool *takes_inputs) {
    const struct module_request *request = t->request->module;
    struct module *body = module_open(request, t->error);
    *fits = *takes_inputs = body != NULL;
    if (!body && t->error->result == PHASM_ERROR_BINDING) {
        body = module_open_unfitted(request, takes_inputs, t->error);
    }
    struct codec_scaling scaling = codec_scaling(request->codec, SIDE_OUT);
    t->adapters = (struct adapters){
        .request = request,
        .body = body,
        .entrance = t->request->freeze ? ENTRANCE_IN_PLACE : ENTRANCE_NONE,
        .has_exit = t->request->freeze || !*fits || has_constant_output(request->codec),
        .centers = scaling.centers,
        .scales = scaling.scales,
        .seed = t->request->options->seed,
    };
    return body;
}

static bool save(const struct tuning *t, struct tuned *tuned) {
    phasm_convention convention = adapters_convention(&t->adapters);
    struct convention_text text = convention_text(&convention);
    const char *extras[] = {TORCH_FILE_CONVENTION, text.words, NULL};
    tuned->bytes = script_save(&t->script, t->request->module->place.plugin_path, &t->compiled,
                               extras, &tuned->size, t->error);
    return tuned->bytes || FAIL_WITHIN(t->error, "cannot be saved after fine-tuning: ");
}

bool tune_module(const struct tune_request *request, struct tuned *tuned, struct error *error) {
    *tuned = (struct tuned){0};
    struct tuning t = {.request = request, .error = error};
    struct fit_options options = *request->options;
    struct fit_result spent = {0};
    bool fits = false;
    bool takes_inputs = false;
    struct module *body =
        body_check_kind(request->module->file, error) ? open_body(&t, &fits, &takes_inputs) : NULL;
    bool done = body && (takes_inputs || choose_entrance(&t, &options, &spent)) &&
                (fits || measure_body(&t)) && train(&t, &options, &tuned->fit) && save(&t, tuned);
    tuned->fit.steps += spent.steps;
    tuned->fit.seconds += spent.seconds;
    tuned->adapted[SIDE_IN] = t.adapters.entrance != ENTRANCE_NONE;
    tuned->adapted[SIDE_OUT] = t.adapters.has_exit;
    compiled_free(&t.compiled);
    script_free(&t.script);
    free(t.statistics);
    module_free(body);
    return done;
}
