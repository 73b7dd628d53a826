/* Binding JSON. What loads must print as itself, and must do for a plan, a codec and a shard. */
#include "fuzz/harness.h"
#include "fuzz/specimens.h"
#include "optics/codec_values.h"
#include "optics/plan.h"
#include "optics/random_tree.h"
#include "store/shard_format.h"

enum {
    RANDOM_TREES = 24,
    ROWS = 3,
    MOST_ROW_BYTES = 1 << 12 /* of those that are tried, which keeps an input quick */
};

static void check_round_trip(const struct binding *binding) {
    struct error error;
    char *text = binding_print(binding, PHASM_FORMAT_JSON);
    struct binding *again = binding_parse(text, strlen(text), &error);
    REQUIRE(again && binding_fits(binding, again, &error), error.text);
    char *text_again = binding_print(again, PHASM_FORMAT_JSON);
    REQUIRE(again->fingerprint == binding->fingerprint && strcmp(text, text_again) == 0, text);
    free(text);
    free(text_again);
    binding_free(again);
}

static void try_codec(const struct binding *binding) {
    struct error error;
    struct codec_census census;
    size_t count = ROWS;
    char *rows = rows_invent(binding, count);
    codec_free(codec_open(binding, &error));
    struct codec *codec = codec_fit(binding, rows, &count,
                                    (struct codec_options){.default_share = 0.01}, &census, &error);
    if (codec) {
        size_t outputs = codec_features(codec, SIDE_OUT);
        float *features = calloc(codec_features(codec, SIDE_IN), sizeof *features);
        float *targets = calloc(2 * outputs, sizeof *targets);
        if (codec_encode(codec, rows, features) == FAULT_NONE &&
            codec_targets(codec, rows, targets, targets + outputs)) {
            codec_decode(codec, targets, rows);
        }
        free(features);
        free(targets);
    }
    codec_free(codec);
    free(rows);
}

bool target_read(char *bytes, size_t size, struct error *error) {
    struct binding *binding = binding_parse(bytes, size, error);
    if (!binding) {
        return false;
    }
    check_round_trip(binding);
    free(binding_print(binding, PHASM_FORMAT_TEXT));
    binding_fits(binding, specimen(size), error);
    binding_free(binding_without_isos(binding, error));
    struct plan *plan = plan_compile(binding, error);
    if (plan) {
        plan_discard(plan);
    }
    struct npy_header header;
    REQUIRE(shard_header(binding, SHARD_VALIDATION, &header, error), error->text);
    free(header.fields);
    if (binding->row_bytes <= MOST_ROW_BYTES) {
        try_codec(binding);
    }
    binding_free(binding);
    return true;
}

static void sow_binding(const struct binding *binding) {
    char *text = binding_print(binding, PHASM_FORMAT_JSON);
    sow_text(text);
    free(text);
}

void target_sow(void) {
    for (size_t i = 0; i < SPECIMEN_COUNT; i++) {
        sow_binding(specimen(i));
    }
    for (uint64_t seed = 0; seed < RANDOM_TREES; seed++) {
        struct tree *tree = tree_new(seed, seed % 2);
        sow_binding(tree->binding);
        tree_free(tree);
    }
}
