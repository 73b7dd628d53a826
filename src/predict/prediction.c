/* The playbook's arithmetic. */
#include "predict/prediction.h"

#include "engine/engine.h"

#include <math.h>

/* The runtime's fixed costs, by its counts of instructions, of which a yardstick value has 12. */
enum {
    CALL_VALUES = 8,   /* finding the thread's worker, saving the host's state, and counting */
    BATCH_VALUES = 60, /* the same, cutting a piece, and proving its rows independent */
    /* Once in a run: reading, checking and packing the model. */
    LOADING_VALUES = 300000,
    LOADING_VALUES_PER_WEIGHT = 20,
};

#define TORCH_LOADING_SECONDS 0.5

static double value_seconds(const struct scenario *scenario) {
    return machine_is_calibrated(&scenario->machine) ? scenario->machine.engine.value_seconds
                                                     : scenario->binding.value_seconds;
}

static double overhead_values(const struct scenario *scenario) {
    const struct binding_cost *binding = &scenario->binding;
    double each = BATCH_VALUES / (double)scenario->batch;
    return scenario->on_gpu                              ? binding->by_rows + each
           : scenario->batch >= ENGINE_FEWEST_BLOCK_ROWS ? binding->batched + each
                                                         : binding->single + CALL_VALUES;
}

static double loading_seconds(const struct scenario *scenario) {
    double values = LOADING_VALUES + LOADING_VALUES_PER_WEIGHT * shape_weights(&scenario->shape);
    return values * value_seconds(scenario) + (scenario->on_gpu ? TORCH_LOADING_SECONDS : 0);
}

static double calls_of_a_thread(const struct program *program) {
    return program->calls / program->threads;
}

struct outcome scenario_outcome(const struct scenario *scenario) {
    const struct program *program = &scenario->program;
    struct outcome outcome = {
        .network = scenario->on_gpu ? network_cost_on_gpu(&scenario->machine.gpu, &scenario->shape,
                                                          scenario->batch)
                                    : network_cost_on_cpu(&scenario->machine, &scenario->shape,
                                                          scenario->batch, scenario->threads)};
    outcome.overhead_seconds = program->layer_seconds +
                               overhead_values(scenario) * value_seconds(scenario) +
                               outcome.network.launch_seconds;
    outcome.model_seconds =
        outcome.network.seconds + outcome.network.transfer_seconds + outcome.overhead_seconds;
    /* A refused call has been to the network too, unless the model is never asked. */
    double asking = scenario->answers_nothing
                        ? program->layer_seconds + CALL_VALUES * value_seconds(scenario)
                        : outcome.model_seconds;
    double spared = (1 - scenario->fallback_share) * (1 - scenario->audit_share);
    double left = (1 - spared) * program->call_seconds;
    double calls = calls_of_a_thread(program);
    outcome.call_seconds = asking + left;
    outcome.parts[LIMIT_REST] = fmax(0, program->seconds - calls * program->call_seconds);
    outcome.parts[LIMIT_ORIGINAL] = calls * left;
    outcome.loading_seconds = loading_seconds(scenario);
    outcome.parts[LIMIT_MODEL] = calls * asking + outcome.loading_seconds;
    for (int i = 0; i < LIMIT_COUNT; i++) {
        outcome.run_seconds += outcome.parts[i];
    }
    outcome.speedup = program->seconds / outcome.run_seconds;
    return outcome;
}

static const char *model_bottleneck(const struct outcome *outcome) {
    const struct network_cost *network = &outcome->network;
    if (outcome->overhead_seconds > fmax(network->seconds, network->transfer_seconds)) {
        return "overhead";
    }
    return network->transfer_seconds > network->seconds ? "transfer"
           : network->is_bandwidth_bound                ? network->level
                                                        : "compute";
}

/* Every byte touched passes the nearest cache, and each distinct one comes from the level that
 * holds them all. */
static struct placing place_original(const struct scenario *scenario) {
    const struct work *work = &scenario->work;
    const struct machine *machine = &scenario->machine;
    if (work->calls == 0) {
        return (struct placing){0};
    }
    const struct level *far = machine_level_for(machine, work->distinct_bytes);
    double touched = fmax(1, work->bytes_read + work->bytes_written);
    double computing = work->float_flops / machine->float_flops.one_core +
                       work->double_flops / machine->double_flops.one_core;
    double touching = touched / machine->levels[0].bandwidth.one_core;
    double fetching = work->distinct_bytes / far->bandwidth.one_core;
    double roof = fmax(computing, fmax(touching, fetching));
    double flops = work->float_flops + work->double_flops;
    return (struct placing){.flops = flops,
                            .least_intensity = flops / touched,
                            .most_intensity = flops / fmin(touched, fmax(1, work->distinct_bytes)),
                            .roof_share = roof / scenario->program.call_seconds,
                            .bottleneck = computing >= roof  ? "compute"
                                          : touching >= roof ? machine->levels[0].name
                                                             : far->name};
}

/* Padding makes the cost jagged, so no size can be skipped among the small ones. */
static size_t break_even_batch(struct scenario scenario) {
    const size_t fine = 256;
    for (scenario.batch = 1; scenario.batch <= MOST_BATCH_ROWS;
         scenario.batch += 1 + scenario.batch / fine) {
        if (scenario_outcome(&scenario).speedup > 1) {
            return scenario.batch;
        }
    }
    return 0;
}

/* A thread takes one event at a time, but those that share a batch all wait for its end. Threads
 * that outnumber the events share them, so that none takes longer than the run. */
static void time_events(const struct scenario *scenario, struct prediction *prediction) {
    const struct program *program = &scenario->program;
    double each = fmin(1, program->threads / program->events);
    double together = fmax(1, (double)scenario->batch * program->events / program->calls);
    prediction->event_seconds[0] = program->seconds * each;
    prediction->event_seconds[1] = prediction->outcome.run_seconds * fmin(1, each * together);
    prediction->events_per_second[0] = program->events / program->seconds;
    prediction->events_per_second[1] = program->events / prediction->outcome.run_seconds;
}

/* A "go" must hold even if the program is quicker than it was timed. */
static enum prediction_verdict verdict_on(const struct program *program, double speedup) {
    double plain = program->seconds - program->doubt_seconds * calls_of_a_thread(program);
    double least = speedup * plain / program->seconds;
    return speedup < MARGINAL_SPEEDUP ? VERDICT_NO
           : least < GO_SPEEDUP       ? VERDICT_MARGINAL
                                      : VERDICT_GO;
}

struct prediction scenario_predict(const struct scenario *scenario) {
    const struct program *program = &scenario->program;
    struct outcome outcome = scenario_outcome(scenario);
    double share = 1 - outcome.parts[LIMIT_REST] / program->seconds;
    /* By the clock, as training is: threads save their time side by side, and each run loads. */
    double saved = (program->seconds - outcome.run_seconds) / program->calls;
    struct prediction prediction = {
        .outcome = outcome,
        .verdict = verdict_on(program, outcome.speedup),
        .bottleneck = model_bottleneck(&outcome),
        .original = place_original(scenario),
        .share = share,
        .max_speedup = share < 1 ? 1 / (1 - share) : HUGE_VAL,
        .scaled_speedup = 1 - share + share * program->call_seconds / outcome.call_seconds,
        .break_even_batch = break_even_batch(*scenario),
        .repaying_calls = saved > 0 ? ceil(scenario->training_seconds / saved) : HUGE_VAL};
    for (enum limit part = LIMIT_REST; part < LIMIT_COUNT; part++) {
        prediction.limit =
            outcome.parts[part] > outcome.parts[prediction.limit] ? part : prediction.limit;
    }
    time_events(scenario, &prediction);
    return prediction;
}
