/* Model files, given a true checksum. What loads is packed, answers rows, and is printed again. */
#include "base/network.h"
#include "engine/engine.h"
#include "fuzz/harness.h"
#include "fuzz/specimens.h"
#include "store/fixture.h"
#include "store/model_format.h"

#include <glob.h>
#include <math.h>

enum {
    FITTED_ROWS = 400,
    ANSWERED_ROWS = 4,
    MOST_ROW_BYTES = 1 << 16 /* of those that are answered, which keeps an input quick */
};

static void check_finite(const struct binding *binding, const char *row) {
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        for (size_t k = 0; variable_has(variable, SIDE_OUT) && k < variable->count; k++) {
            REQUIRE(isfinite(row_value(row, variable, SIDE_OUT, k, 0)), variable->name);
        }
    }
}

static void answer_rows(const struct model *model, const struct engine *engine, void *scratch) {
    const struct binding *binding = model->trained;
    char *truths = rows_invent(binding, ANSWERED_ROWS);
    char *row = malloc(binding->row_bytes);
    float *features = calloc(codec_features(model->codec, SIDE_IN), sizeof *features);
    for (size_t i = 0; i < ANSWERED_ROWS; i++) {
        const char *truth = truths + i * binding->row_bytes;
        memcpy(row, truth, binding->row_bytes);
        if (codec_encode(model->codec, row, features) != FAULT_NONE) {
            continue;
        }
        const float *outputs = engine_run(engine, features, scratch);
        if (!model_needs_torch(&model->module) &&
            codec_decode(model->codec, outputs, row) == FAULT_NONE) {
            check_finite(binding, row);
            codec_error(model->codec, truth, row, NULL);
        }
    }
    free(features);
    free(row);
    free(truths);
}

static void run_singly(const struct model *model) {
    struct error error;
    struct engine *engine = engine_new_guarded(model->network, model->guard.layer, NULL, &error);
    if (!engine) {
        return;
    }
    void *scratch = engine_allocate(engine_scratch_bytes(engine));
    for (size_t i = 0; i < model->test_count; i++) {
        const float *inputs = model->test_inputs + i * network_inputs(model->network);
        model_passes_test(model, i, engine_run(engine, inputs, scratch));
    }
    if (model->trained->row_bytes <= MOST_ROW_BYTES) {
        answer_rows(model, engine, scratch);
    }
    free(scratch);
    engine_free(engine);
}

static void run_block(const struct model *model) {
    struct error error;
    struct block_engine *engine =
        block_engine_new(model->network, model->guard.layer, NULL, &error);
    if (engine) {
        void *scratch = engine_allocate(block_engine_scratch_bytes(engine));
        block_engine_run(engine, 1, scratch);
        free(scratch);
        block_engine_free(engine);
    }
}

bool target_read(char *bytes, size_t size, struct error *error) {
    if (size > sizeof(uint64_t)) {
        reseal(bytes, size);
    }
    struct model *model = model_load_bytes(bytes, size, NULL, error);
    if (!model) {
        return false;
    }
    if (model->network) {
        run_singly(model);
        run_block(model);
    }
    cJSON *report = model_parse_report(model);
    model_held_out(report);
    json_free(report);
    struct model_parts parts = model_parts_of(model, model->trained);
    size_t printed_size = 0;
    free(model_print(&parts, &printed_size, error));
    model_free(model);
    return true;
}

static void sow_specimen(size_t index) {
    struct error error;
    struct codec_census census;
    const struct binding *binding = specimen(index);
    size_t count = FITTED_ROWS;
    char *rows = rows_invent(binding, count);
    struct codec *codec = codec_fit(binding, rows, &count,
                                    (struct codec_options){.default_share = 0.01}, &census, &error);
    REQUIRE(codec != NULL, error.text);
    phasm_network *network =
        seeded_network(codec, index % 3, 3, (phasm_activation)(index % ACTIVATION_COUNT));
    size_t width = network->layers[network->layer_count - 1].inputs;
    phasm_network *guard = network_new((size_t[]){width, width}, 1, PHASM_LINEAR);
    struct model_parts parts = {binding,
                                codec,
                                network,
                                {index % 3 ? guard->layers : NULL, 0.99, .kept = true},
                                .report = "{\"promise\":{\"rows\":9,\"answered\":8,\"wrong\":1}}"};
    size_t size = 0;
    char *bytes = model_print(&parts, &size, &error);
    sow(bytes, size);
    free(bytes);
    network_free(guard);
    network_free(network);
    codec_free(codec);
    free(rows);
}

void target_sow(void) {
    for (size_t i = 0; i < 2 * SPECIMEN_COUNT; i++) {
        sow_specimen(i);
    }
    glob_t golden;
    REQUIRE(glob(TESTS "/torch/golden/*/*" MODEL_ENDING, 0, NULL, &golden) == 0, NULL);
    for (size_t i = 0; i < golden.gl_pathc; i++) {
        sow_file(golden.gl_pathv[i]);
    }
    globfree(&golden);
}
