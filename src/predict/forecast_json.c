/* The keys of a prediction, which docs/predict.md lists. What does not exist is null. */
#include "predict/forecast.h"

#include <math.h>

static const char *const limit_keys[LIMIT_COUNT] = {"rest", "original", "model"};

static void add_finite(struct json_writer *writer, cJSON *parent, const char *key, double value) {
    if (isfinite(value)) {
        json_add_number(writer, parent, key, value);
    } else {
        writer->failed |= !cJSON_AddNullToObject(parent, key);
    }
}

static void add_original(struct json_writer *writer, const struct forecast *forecast) {
    const struct program *program = &forecast->scenario.program;
    const struct placing *placing = &forecast->prediction.original;
    cJSON *original = json_add_object(writer, writer->root, "original");
    json_add_number(writer, original, "call_seconds", program->call_seconds);
    json_add_number(writer, original, "calls", program->calls);
    json_add_number(writer, original, "threads", program->threads);
    json_add_number(writer, original, "share", forecast->prediction.share);
    json_add_number(writer, original, "run_seconds", program->seconds);
    if (placing->bottleneck) {
        json_add_number(writer, original, "flops", placing->flops);
        json_add_number(writer, original, "least_intensity", placing->least_intensity);
        json_add_number(writer, original, "most_intensity", placing->most_intensity);
        json_add_number(writer, original, "roof_share", placing->roof_share);
        json_add_string(writer, original, "bottleneck", placing->bottleneck);
    }
}

static void add_model(struct json_writer *writer, const struct forecast *forecast) {
    const struct scenario *scenario = &forecast->scenario;
    const struct outcome *outcome = &forecast->prediction.outcome;
    cJSON *model = json_add_object(writer, writer->root, "model");
    add_finite(writer, model, "version", scenario->version ? scenario->version : HUGE_VAL);
    cJSON *widths = json_add_array(writer, model, "widths");
    for (size_t i = 0; i < scenario->shape.hidden_layers + 2; i++) {
        json_add_integer(writer, widths, NULL, (int64_t)scenario->shape.widths[i]);
    }
    json_add_string(writer, model, "activation", activation_names[scenario->shape.activation]);
    json_add_string(writer, model, "device", scenario->on_gpu ? "cuda" : "cpu");
    json_add_integer(writer, model, "batch", (int64_t)scenario->batch);
    json_add_number(writer, model, "flops", outcome->network.flops);
    json_add_number(writer, model, "intensity", outcome->network.flops / outcome->network.bytes);
    json_add_string(writer, model, "bottleneck", forecast->prediction.bottleneck);
    json_add_number(writer, model, "network_seconds", outcome->network.seconds);
    json_add_number(writer, model, "transfer_seconds", outcome->network.transfer_seconds);
    json_add_number(writer, model, "overhead_seconds", outcome->overhead_seconds);
    json_add_number(writer, model, "answer_seconds", outcome->model_seconds);
    json_add_number(writer, model, "fallback_share", scenario->fallback_share);
    json_add_number(writer, model, "audit_share", scenario->audit_share);
    json_add_number(writer, model, "call_seconds", outcome->call_seconds);
    json_add_number(writer, model, "run_seconds", outcome->run_seconds);
    json_add_number(writer, model, "training_seconds", scenario->training_seconds);
}

static void add_events(struct json_writer *writer, const struct forecast *forecast) {
    static const char *const keys[] = {"before", "after"};
    cJSON *events = json_add_object(writer, writer->root, "events");
    json_add_number(writer, events, "count", forecast->scenario.program.events);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        cJSON *object = json_add_object(writer, events, keys[i]);
        json_add_number(writer, object, "latency_seconds", forecast->prediction.event_seconds[i]);
        json_add_number(writer, object, "per_second", forecast->prediction.events_per_second[i]);
    }
}

struct json_writer forecast_json(const struct forecast *forecast) {
    const struct prediction *prediction = &forecast->prediction;
    struct json_writer writer = json_start_format("phasm-prediction", 1);
    cJSON *root = writer.root;
    json_add_string(&writer, root, "name", forecast->scenario.name);
    json_add_string(&writer, root, "machine", forecast->scenario.machine.name);
    json_add_string(&writer, root, "verdict", verdict_words[prediction->verdict]);
    json_add_string(&writer, root, "sentence", forecast_sentence(forecast).text);
    json_add_number(&writer, root, "speedup", prediction->outcome.speedup);
    add_finite(&writer, root, "max_speedup", prediction->max_speedup);
    json_add_number(&writer, root, "scaled_speedup", prediction->scaled_speedup);
    json_add_string(&writer, root, "limit", limit_keys[prediction->limit]);
    add_finite(&writer, root, "break_even_batch",
               prediction->break_even_batch ? (double)prediction->break_even_batch : HUGE_VAL);
    add_finite(&writer, root, "repaying_calls", prediction->repaying_calls);
    add_original(&writer, forecast);
    add_model(&writer, forecast);
    add_events(&writer, forecast);
    cJSON *cautions = json_add_array(&writer, root, "cautions");
    for (unsigned i = 0; i < CAUTION_COUNT; i++) {
        if (forecast->scenario.cautions >> i & 1U) {
            json_add_string(&writer, cautions, NULL, caution_words[i]);
        }
    }
    return writer;
}
