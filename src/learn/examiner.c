/* Answers rows with the native engine, and compares. */
#include "learn/examiner.h"

#include "base/clock.h"
#include "engine/engine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool examiner_init(struct examiner *examiner, const struct model_parts *model,
                   struct error *error) {
    *examiner = (struct examiner){
        .model = model,
        .engine = engine_new_guarded(model->network, model->guard.layer, NULL, error)};
    if (!examiner->engine) {
        return false;
    }
    size_t scratch_bytes = engine_scratch_bytes(examiner->engine);
    examiner->scratch = aligned_alloc(ENGINE_ALIGNMENT, scratch_bytes);
    examiner->features = calloc(codec_features(model->codec, SIDE_IN), sizeof(float));
    examiner->answer = malloc(model->binding->row_bytes);
    if (!examiner->scratch || !examiner->features || !examiner->answer) {
        return FAIL_MEMORY(error);
    }
    memset(examiner->scratch, 0, scratch_bytes);
    return true;
}

void examiner_release(struct examiner *examiner) {
    engine_free(examiner->engine);
    free(examiner->scratch);
    free(examiner->features);
    free(examiner->answer);
}

struct verdict examine(struct examiner *examiner, const char *row) {
    const struct binding *binding = examiner->model->binding;
    const struct codec *codec = examiner->model->codec;
    memcpy(examiner->answer, row, binding->row_bytes);
    memset(examiner->answer + binding->input_bytes, 0, binding->value_bytes - binding->input_bytes);
    enum fault fault = codec_encode(codec, row, examiner->features);
    if (fault || (fault = codec_decode(
                      codec, engine_run(examiner->engine, examiner->features, examiner->scratch),
                      examiner->answer))) {
        return (struct verdict){fault, HUGE_VALF, HUGE_VALF};
    }
    const float *hidden = engine_hidden(examiner->engine, examiner->scratch);
    examiner->hidden = hidden ? hidden : examiner->features;
    float score = engine_score(examiner->engine, examiner->scratch);
    double error = codec_error(codec, row, examiner->answer, NULL);
    /* Rounding must not make a wrong answer right. */
    return (struct verdict){FAULT_NONE, isnan(score) ? HUGE_VALF : score,
                            error > 1 ? fmaxf((float)error, nextafterf(1, 2)) : (float)error};
}

bool examine_all(const struct model_parts *model, const struct row_list *list,
                 struct verdicts *verdicts, struct error *error) {
    *verdicts = (struct verdicts){calloc(list->count + 1, sizeof *verdicts->each), list->count};
    struct examiner examiner;
    bool ready = examiner_init(&examiner, model, error) && (verdicts->each || FAIL_MEMORY(error));
    for (size_t i = 0; ready && i < list->count; i++) {
        verdicts->each[i] = examine(&examiner, row_list_at(list, i));
    }
    examiner_release(&examiner);
    return ready;
}

double examiner_seconds_per_call(struct examiner *examiner) {
    enum {
        ROUNDS = 20,
        CALLS = 50
    };
    double best = HUGE_VAL;
    for (int round = 0; round < ROUNDS; round++) {
        double start = clock_seconds();
        for (int i = 0; i < CALLS; i++) {
            engine_run(examiner->engine, examiner->features, examiner->scratch);
        }
        best = fmin(best, (clock_seconds() - start) / CALLS);
    }
    return best;
}
