/* Puts a prediction into plain sentences. */
#include "predict/forecast.h"

#include "report/html.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

const char *const verdict_words[VERDICT_GO + 1] = {"no", "marginal", "go"};
const char *const limit_words[LIMIT_COUNT] = {"the rest of the program", "fallbacks and audits",
                                              "the model"};
const char *const caution_words[CAUTION_COUNT] = {
    [CAUTION_SIZE] = "The size is the one that training tries first. The tolerance may need a "
                     "larger one, or be out of reach.",
    [CAUTION_FALLBACKS] = "The share of fallbacks is assumed; give --fallback, or train a model.",
    [CAUTION_SHARE] = "No whole run was timed, so the function counts as all of it; give --share, "
                      "or run the program with PHASM_CALL_MODE=summary.",
    [CAUTION_BUSY] = "Other programs held the processor in the timed runs. That time is taken out, "
                     "but a quiet run is surer.",
    [CAUTION_QUICK] = "Timing slows so quick a function, which flatters the speed-up. Time the "
                      "same run without phasm, and give --plain-seconds.",
    [CAUTION_GETTERS] = "The time of the program's own getters and setters is left out.",
    [CAUTION_DATA_SHEET] = "The machine file has no times of the engine, so the network is taken "
                           "to reach its roof. Expect it to be slower.",
    [CAUTION_OTHER_MACHINE] = "The machine file is not of this processor. The program's own times "
                              "are taken as they were recorded.",
    [CAUTION_GPU] = "Predictions for a GPU are unvalidated: none has been compared with a run.",
};

static PRINTF_LIKE(1) struct phrase phrase(const char *format, ...) {
    struct phrase result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static struct html_number figure(double value) {
    return html_number(value, 3);
}

/* A prediction is not worth more digits. */
static struct html_number ratio(double value) {
    return html_number(value, value < 2 && value >= 1 ? 3 : 2);
}

static struct phrase duration(double seconds) {
    return phrase("%s", html_seconds_with(seconds, " ").text);
}

static struct html_number rough_count(double count) {
    double unit = pow(10, fmax(0, floor(log10(fmax(count, 1))) - 2));
    return count < 1e12 ? html_count((uint64_t)(round(count / unit) * unit)) : figure(count);
}

static struct html_number rate(double count) {
    return count < 1000 ? figure(count) : rough_count(count);
}

static struct phrase size_of(const struct network_shape *shape) {
    return shape->hidden_layers == 0 ? phrase("linear")
                                     : phrase("%zu×%zu", shape->hidden_layers, shape_widest(shape));
}

/* Why the program gains no more. */
static struct phrase reason(const struct forecast *forecast) {
    const struct scenario *scenario = &forecast->scenario;
    const struct prediction *prediction = &forecast->prediction;
    const struct outcome *outcome = &prediction->outcome;
    double original = scenario->program.call_seconds;
    if (scenario->answers_nothing) {
        return phrase("model %u did not earn its promise, and answers nothing", scenario->version);
    }
    if (outcome->model_seconds >= original) {
        struct phrase cure = {""};
        if (prediction->break_even_batch > scenario->batch) {
            cure = phrase("; it would break even in batches of %zu", prediction->break_even_batch);
        }
        return phrase("the function takes %s and the model %s%s", duration(original).text,
                      duration(outcome->model_seconds).text, cure.text);
    }
    if (prediction->limit == LIMIT_REST) {
        return phrase("the function is only %s of the run", html_percent(prediction->share).text);
    }
    if (prediction->limit == LIMIT_ORIGINAL) {
        return phrase(
            "%s of the calls would still run the original",
            html_percent(1 - (1 - scenario->fallback_share) * (1 - scenario->audit_share)).text);
    }
    return outcome->loading_seconds > outcome->parts[LIMIT_MODEL] / 2
               ? phrase("the run is too short to repay loading the model")
               : phrase("the model takes %s of the function's time",
                        html_percent(outcome->model_seconds / original).text);
}

struct phrase forecast_sentence(const struct forecast *forecast) {
    const struct prediction *prediction = &forecast->prediction;
    double speedup = prediction->outcome.speedup;
    if (prediction->verdict == VERDICT_GO) {
        return phrase("Go: the program would run about %s times as fast, and %s calls would repay "
                      "the training.",
                      ratio(speedup).text, rough_count(prediction->repaying_calls).text);
    }
    if (speedup >= GO_SPEEDUP) {
        return phrase("Marginal: the program might run %s times as fast, but the function is too "
                      "quick for its timing to be sure.",
                      ratio(speedup).text);
    }
    return phrase("%s: the program would run %s times as fast, because %s.",
                  prediction->verdict == VERDICT_NO ? "Don't" : "Marginal", ratio(speedup).text,
                  reason(forecast).text);
}

static void add_original(const struct forecast *forecast, struct text *rows) {
    const struct program *program = &forecast->scenario.program;
    const struct placing *placing = &forecast->prediction.original;
    text_append(rows, "original\t%s a call; %s calls are %s of a run of %s\n",
                duration(program->call_seconds).text, rough_count(program->calls).text,
                html_percent(forecast->prediction.share).text, duration(program->seconds).text);
    if (placing->bottleneck) {
        text_append(rows, "its work\t%s FLOPs at %s to %s a byte; %s of its roof, which is %s\n",
                    rough_count(placing->flops).text, ratio(placing->least_intensity).text,
                    ratio(placing->most_intensity).text, html_percent(placing->roof_share).text,
                    placing->bottleneck);
    }
}

static void add_model(const struct forecast *forecast, struct text *rows) {
    const struct scenario *scenario = &forecast->scenario;
    const struct network_shape *shape = &scenario->shape;
    const struct outcome *outcome = &forecast->prediction.outcome;
    const struct network_cost *network = &outcome->network;
    text_append(rows, "model\t%s, %s %s; features: %zu in, %zu out; %s on the %s\n",
                scenario->version ? phrase("version %u", scenario->version).text : "untrained",
                size_of(shape).text, activation_names[shape->activation], shape->widths[0],
                shape_outputs(shape),
                scenario->batch > 1 ? phrase("batches of %zu", scenario->batch).text
                                    : "single calls",
                scenario->on_gpu ? "GPU" : "CPU");
    text_append(rows, "its network\t%s FLOPs at %s a byte of %s\n",
                rough_count(network->flops).text, ratio(network->flops / network->bytes).text,
                network->level);
    text_append(rows, "answered call\t%s: network %s, %soverhead %s\n",
                duration(outcome->model_seconds).text, duration(network->seconds).text,
                scenario->on_gpu
                    ? phrase("transfer %s, ", duration(network->transfer_seconds).text).text
                    : "",
                duration(outcome->overhead_seconds).text);
    text_append(rows, "bottleneck\t%s\n", forecast->prediction.bottleneck);
    text_append(rows, "mean call\t%s, with %s fallbacks and %s audits\n",
                duration(outcome->call_seconds).text, html_percent(scenario->fallback_share).text,
                html_percent(scenario->audit_share).text);
}

static void add_program(const struct forecast *forecast, struct text *rows) {
    const struct prediction *prediction = &forecast->prediction;
    text_append(rows, "run\t%s, of which the largest part is %s\n",
                duration(prediction->outcome.run_seconds).text, limit_words[prediction->limit]);
    text_append(rows, "same work (Amdahl)\t%s times as fast; %s if calls were free\n",
                ratio(prediction->outcome.speedup).text, ratio(prediction->max_speedup).text);
    text_append(rows, "same time (Gustafson)\t%s times the work, if it goes to more calls\n",
                ratio(prediction->scaled_speedup).text);
    text_append(rows, "event latency\tfrom %s to %s\n", duration(prediction->event_seconds[0]).text,
                duration(prediction->event_seconds[1]).text);
    text_append(rows, "events a second\tfrom %s to %s\n",
                rate(prediction->events_per_second[0]).text,
                rate(prediction->events_per_second[1]).text);
    text_append(rows, "break-even batch\t%s\n",
                prediction->break_even_batch ? html_count(prediction->break_even_batch).text
                                             : "none");
    double calls = prediction->repaying_calls;
    text_append(rows, "training\t%s, %s\n", duration(forecast->scenario.training_seconds).text,
                isinf(calls) ? "never repaid"
                             : phrase("repaid by %s calls, or %s runs", rough_count(calls).text,
                                      ratio(calls / forecast->scenario.program.calls).text)
                                   .text);
}

void forecast_rows(const struct forecast *forecast, struct text *rows) {
    text_append(rows, "machine\t%s\n", forecast->scenario.machine.name);
    add_original(forecast, rows);
    add_model(forecast, rows);
    add_program(forecast, rows);
}
