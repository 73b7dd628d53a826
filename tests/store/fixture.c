/* Builds what the tests of the store share. */
#include "store/fixture.h"

#include "base/files.h"
#include "base/log.h"
#include "base/network.h"
#include "base/random.h"
#include "base/settings.h"
#include "engine/engine.h"
#include "store/checksum.h"
#include "store/folder.h"
#include "store/shard.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_FEATURES = 64
};

/* These tests link parts instead of libphasm, and the sandbox needs two of its functions. */
phasm_result phasm_configure(const char *setting, const char *value) {
    struct error error;
    return settings_set(setting, value, &error) ? PHASM_OK : error.result;
}

void phasm_set_logger(phasm_logger *logger, void *context) {
    log_redirect(logger, context);
}

phasm_variable *add_local(phasm_builder *builder, phasm_type type, const char *name, size_t count,
                          phasm_direction direction) {
    phasm_node *node = phasm_local(builder, name);
    node = count > 0 ? phasm_array(node, count, type_size(type)) : node;
    return phasm_primitive(node, (int)type, name, direction);
}

struct binding *finish(phasm_builder *builder) {
    struct error error;
    struct binding *binding = binding_finish(builder, &error);
    check_done(binding != NULL, &error);
    return binding;
}

struct binding *plane_binding(size_t y_count) {
    phasm_builder *builder = phasm_builder_new("plane");
    add_local(builder, PHASM_DOUBLE, "x", 0, PHASM_IN);
    add_local(builder, PHASM_DOUBLE, "y", y_count, PHASM_IN);
    add_local(builder, PHASM_DOUBLE, "z", 0, PHASM_OUT);
    return finish(builder);
}

struct plane_row plane_row(size_t index) {
    double y = (double)(index * 37 % 101) / 8;
    return (struct plane_row){(double)index, y, (double)index - 3 * y, 0};
}

bool append_plane(struct shard *shard, size_t first, size_t count, struct error *error) {
    size_t row_bytes = offsetof(struct plane_row, aliasing);
    char *rows = calloc(count + 1, row_bytes);
    for (size_t i = 0; i < count; i++) {
        struct plane_row row = plane_row(first + i);
        memcpy(rows + i * row_bytes, &row, row_bytes);
    }
    bool appended = shard_append(shard, rows, count, error);
    free(rows);
    return appended;
}

void capture_plane(const struct binding *binding, size_t first, size_t count) {
    struct error error;
    struct shard *shard = shard_new(sandbox_folder(), binding, SHARD_PLAIN, 0, &error);
    check_done(shard && append_plane(shard, first, count, &error), &error);
    shard_free(shard);
}

void capture_rows(const struct binding *binding, const void *rows, size_t count) {
    struct error error;
    check_done(folder_prepare(sandbox_folder(), binding, &error), &error);
    struct shard *shard = shard_new(sandbox_folder(), binding, SHARD_ALIASED, 0, &error);
    check_done(shard && shard_append(shard, rows, count, &error), &error);
    shard_free(shard);
}

struct captures read_captures(const struct binding *binding) {
    struct error error;
    struct captures captures;
    check_done(captures_read(sandbox_folder(), binding, SIZE_MAX, &captures, &error), &error);
    return captures;
}

void assert_plane_rows(const struct binding *binding, size_t count) {
    struct captures captures = read_captures(binding);
    assert_int_equal(captures.count, count);
    for (size_t i = 0; i < count; i++) {
        struct plane_row row = plane_row(i);
        assert_memory_equal((struct plane_row *)captures.rows + i, &row, sizeof row);
    }
    free(captures.rows);
}

static struct names list_entries(const char *folder) {
    struct error error;
    struct names names;
    check_done(names_list_in(sandbox_folder(), folder, &names, &error), &error);
    return names;
}

const char *entry_path(const char *folder, size_t index) {
    static char path[PATH_MAX];
    struct names names = list_entries(folder);
    assert_true(index < names.count);
    snprintf(path, sizeof path, "%s/%s/%s", sandbox_folder(), folder, names.items[index]);
    names_free(&names);
    return path;
}

size_t entry_count(const char *folder) {
    struct names names = list_entries(folder);
    size_t count = names.count;
    names_free(&names);
    return count;
}

char *read_bytes(const char *path, size_t *size) {
    struct error error;
    char *bytes = file_read(path, SIZE_MAX, size, &error);
    check_done(bytes != NULL, &error);
    return bytes;
}

void write_bytes(const char *path, const void *bytes, size_t size) {
    /* A new file, since some file systems flush one that is truncated and written again. */
    remove(path);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

phasm_network *seeded_network(const struct codec *codec, size_t layers, size_t width,
                              phasm_activation activation) {
    size_t widths[NETWORK_MAX_HIDDEN_LAYERS + 2] = {codec_features(codec, SIDE_IN)};
    for (size_t i = 1; i <= layers + 1; i++) {
        widths[i] = i <= layers ? width : codec_features(codec, SIDE_OUT);
    }
    phasm_network *network = network_new(widths, layers + 1, activation);
    uint64_t random = width;
    for (size_t i = 0; i <= layers; i++) {
        phasm_layer *layer = &network->layers[i];
        double bound = sqrt(6 / (double)layer->inputs);
        for (size_t k = 0; k < layer->inputs * layer->outputs; k++) {
            layer->weights[k] = (float)random_uniform(&random, -bound, bound);
            layer->biases[k % layer->outputs] = (float)random_uniform(&random, -0.5, 0.5);
        }
    }
    return network;
}

struct plane_model plane_model(size_t layers, size_t width, phasm_activation activation) {
    struct plane_row rows[100];
    size_t count = COUNT_OF(rows);
    for (size_t i = 0; i < count; i++) {
        rows[i] = plane_row(i);
    }
    struct plane_model model = {.binding = plane_binding(0)};
    struct codec_census census;
    struct error error;
    model.codec = codec_fit(model.binding, rows, &count,
                            (struct codec_options){.default_share = 0.01}, &census, &error);
    check_done(model.codec != NULL, &error);
    model.network = seeded_network(model.codec, layers, width, activation);
    return model;
}

void plane_model_add_guard(struct plane_model *model) {
    size_t width = model->network->layers[model->network->layer_count - 1].inputs;
    model->guard = network_new((size_t[]){width, width}, 1, PHASM_LINEAR);
    uint64_t random = width;
    for (size_t i = 0; i < width; i++) {
        for (size_t k = 0; k <= i; k++) {
            model->guard->layers->weights[i * width + k] = (float)random_uniform(&random, -1, 1);
        }
        model->guard->layers->biases[i] = (float)random_uniform(&random, -1, 1);
    }
}

void plane_model_free(struct plane_model *model) {
    network_free(model->network);
    network_free(model->guard);
    codec_free(model->codec);
    binding_free(model->binding);
}

unsigned save_plane(const char *folder, const struct plane_model *model, const char *report) {
    struct error error;
    struct model_guard guard = {model->guard ? model->guard->layers : NULL, 0.99, .kept = true};
    struct model_parts parts = {model->binding, model->codec, model->network, guard,
                                .report = report};
    unsigned version = model_save(folder, &parts, &error);
    check_done(version > 0, &error);
    return version;
}

static float run_guarded(const phasm_network *network, const phasm_layer *guard,
                         const float *inputs, float *outputs) {
    struct error error;
    struct engine *engine = engine_new_guarded(network, guard, NULL, &error);
    check_done(engine != NULL, &error);
    void *scratch = aligned_alloc(ENGINE_ALIGNMENT, engine_scratch_bytes(engine));
    memset(scratch, 0, engine_scratch_bytes(engine));
    memcpy(outputs, engine_run(engine, inputs, scratch), network_outputs(network) * sizeof(float));
    float score = engine_score(engine, scratch);
    free(scratch);
    engine_free(engine);
    return score;
}

void run_network(const phasm_network *network, const float *inputs, float *outputs) {
    run_guarded(network, NULL, inputs, outputs);
}

enum fault answer_and_score(const struct model *model, void *row, float *score) {
    *score = HUGE_VALF;
    float inputs[MOST_FEATURES];
    float outputs[MOST_FEATURES];
    assert_true(network_inputs(model->network) <= MOST_FEATURES);
    assert_true(network_outputs(model->network) <= MOST_FEATURES);
    enum fault fault = codec_encode(model->codec, row, inputs);
    if (fault != FAULT_NONE) {
        return fault;
    }
    *score = run_guarded(model->network, model->guard.layer, inputs, outputs);
    return codec_decode(model->codec, outputs, row);
}

enum fault answer_row(const struct model *model, void *row) {
    return answer_and_score(model, row, &(float){0});
}

void reseal(char *bytes, size_t size) {
    static const char key[] = "\"crc32\":\"";
    char *found = memmem(bytes, size - 8, key, strlen(key));
    if (found) {
        char digits[9];
        memset(found + strlen(key), '0', 8);
        snprintf(digits, sizeof digits, "%08x", (unsigned)checksum_crc32(bytes, size));
        memcpy(found + strlen(key), digits, 8);
    }
}
