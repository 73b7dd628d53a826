/* Dense networks, and nothing else, move to the native engine. */
#include "subject.h"

#include "base/network.h"
#include "base/text.h"
#include "engine/engine.h"
#include "optics/codec_values.h"

#include <stdlib.h>

static void assert_network_answers_as_python(const struct subject *s,
                                             const phasm_network *network) {
    struct error error;
    struct engine *engine = engine_new(network, NULL, &error);
    void *scratch = aligned_alloc(ENGINE_ALIGNMENT, engine_scratch_bytes(engine));
    memset(scratch, 0, engine_scratch_bytes(engine));
    struct codec_scaling in = codec_scaling(s->codec, SIDE_IN);
    struct codec_scaling out = codec_scaling(s->codec, SIDE_OUT);
    for (size_t row = 0; row < s->rows; row++) {
        float features[INPUTS];
        for (size_t i = 0; i < INPUTS; i++) {
            features[i] = (float)((s->inputs[row * INPUTS + i] - in.centers[i]) / in.scales[i]);
        }
        const float *results = engine_run(engine, features, scratch);
        for (size_t i = 0; i < OUTPUTS; i++) {
            assert_near(out.centers[i] + out.scales[i] * (double)results[i],
                        s->outputs[row * OUTPUTS + i], 2e-5);
        }
    }
    free(scratch);
    engine_free(engine);
}

static void assert_lowered(const char *name, size_t layers) {
    for (int fitted = 0; fitted < 2; fitted++) {
        struct subject *s = subject_open(name, (struct subject_options){.fitted = fitted});
        phasm_network *network = module_lower(s->module, &s->request, &s->error);
        if (!network) {
            fail_msg("%s %s", name, s->error.text);
            return;
        }
        assert_int_equal(network->layer_count, layers);
        assert_network_answers_as_python(s, network);
        assert_near(subject_worst_error(s, s->rows), 0, 2e-5);
        network_free(network);
        subject_free(s);
    }
}

static void assert_kept(const char *name, struct subject_options options, const char *reason) {
    struct subject *s = subject_open(name, options);
    assert_null(module_lower(s->module, &s->request, &s->error));
    assert_contains(s->error.text, reason);
    subject_free(s);
}

TEST(an_mlp_is_lowered_however_it_was_exported_and_is_called) {
    const char *const names[] = {"mlp.pt",          "mlp_traced.pt", "mlp_frozen.pt",
                                 "tuple.pt",        "list.pt",       "named_tuple.pt",
                                 "per_variable.pt", "columns.pt",    "by_name.pt",
                                 "unbatched.pt",    "squeezing.pt",  "batch_of_one.pt"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_lowered(names[i], 3);
    }
    assert_lowered("dropout.pt", 2);
}

TEST(batch_norm_and_constant_scaling_are_folded_in) {
    assert_lowered("scaled.pt", 6);
    assert_lowered("scaled_traced.pt", 6);
}

TEST(anything_else_stays_in_libtorch) {
    const struct subject_options plainly = {0};
    assert_kept("residual.pt", plainly, "goes around an activation");
    assert_kept("product.pt", plainly, "goes around an activation");
    assert_kept("convolutional.pt", plainly, "conv");
    assert_kept("leaky.pt", plainly, "aten::leaky_relu");
    assert_kept("float64.pt", plainly, "float64");
    assert_kept("uncertain.pt", plainly, "uncertainty");
}

TEST(so_does_what_agrees_with_an_mlp_on_every_probe) {
    const struct subject_options plainly = {0};
    assert_kept("clamped.pt", plainly, "aten::clamp");
    assert_kept("branching.pt", plainly, "aten::max");
}

TEST(an_input_that_may_be_absent_is_not_folded_into_its_mean) {
    assert_kept("mlp.pt", (struct subject_options){.fitted = true, .optional_t = true},
                "takes \"t\", which may be absent");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_mlp_is_lowered_however_it_was_exported_and_is_called),
        cmocka_unit_test(batch_norm_and_constant_scaling_are_folded_in),
        cmocka_unit_test(anything_else_stays_in_libtorch),
        cmocka_unit_test(so_does_what_agrees_with_an_mlp_on_every_probe),
        cmocka_unit_test(an_input_that_may_be_absent_is_not_folded_into_its_mean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
