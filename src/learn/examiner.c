/* Answers rows as a program's calls are answered, and compares. */
#include "learn/examiner.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of a list, for one call of a module. */
enum {
    MOST_ROWS_AT_ONCE = 256,
    MOST_BYTES_AT_ONCE = 1 << 20
};

static size_t rows_at_once(const struct model_parts *model) {
    size_t rows = MOST_BYTES_AT_ONCE / model->binding->row_bytes + 1;
    return !model->running ? 1 : rows < MOST_ROWS_AT_ONCE ? rows : MOST_ROWS_AT_ONCE;
}

char *row_list_pack(const struct row_list *list) {
    char *packed = malloc(list->count * list->row_bytes + 1);
    for (size_t i = 0; packed && i < list->count; i++) {
        memcpy(packed + i * list->row_bytes, row_list_at(list, i), list->row_bytes);
    }
    return packed;
}

bool examiner_init(struct examiner *examiner, const struct model_parts *model,
                   struct error *error) {
    *examiner = (struct examiner){.model = model};
    if (model->network &&
        !(examiner->engine = engine_new_guarded(model->network, model->guard.layer, NULL, error))) {
        return false;
    }
    examiner->evaluator = (struct evaluator){
        model->codec, model->binding->row_bytes, examiner->engine,
        model->module ? model->module->doubt_scale : 0, .module = model->running};
    examiner->answer = calloc(rows_at_once(model), model->binding->row_bytes);
    return (examiner->answer &&
            workspace_fit(&examiner->workspace, &examiner->evaluator, rows_at_once(model))) ||
           FAIL_MEMORY(error);
}

void examiner_release(struct examiner *examiner) {
    engine_free(examiner->engine);
    workspace_release(&examiner->workspace);
    free(examiner->answer);
}

static struct verdict judge(const struct codec *codec, const char *row, const char *answer,
                            enum fault fault, float score) {
    if (fault) {
        return (struct verdict){fault, HUGE_VALF, HUGE_VALF};
    }
    double error = codec_error(codec, row, answer, NULL);
    /* Rounding must not make a wrong answer right. */
    return (struct verdict){FAULT_NONE, isnan(score) ? HUGE_VALF : score,
                            error > 1 ? fmaxf((float)error, nextafterf(1, 2)) : (float)error};
}

static bool examine_some(struct examiner *examiner, const struct row_list *list, size_t first,
                         size_t count, struct verdict *verdicts, struct error *error) {
    const struct binding *binding = examiner->model->binding;
    enum fault faults[MOST_ROWS_AT_ONCE];
    float scores[MOST_ROWS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        char *answer = examiner->answer + i * binding->row_bytes;
        memcpy(answer, row_list_at(list, first + i), binding->row_bytes);
        memset(answer + binding->input_bytes, 0, binding->value_bytes - binding->input_bytes);
        faults[i] = FAULT_NONE;
    }
    bool ran = evaluate(&examiner->evaluator, &examiner->workspace,
                        &(struct evaluation){examiner->answer, count, faults, scores}, error);
    for (size_t i = 0; i < count; i++) {
        verdicts[i] = judge(examiner->model->codec, row_list_at(list, first + i),
                            examiner->answer + i * binding->row_bytes,
                            ran ? faults[i] : FAULT_NO_MODEL, scores[i]);
    }
    return ran || FAIL_WITHIN(error, "the PyTorch model ");
}

struct verdict examine(struct examiner *examiner, const char *row) {
    struct verdict verdict;
    struct error in_the_verdict;
    examine_some(examiner, &(struct row_list){.rows = row}, 0, 1, &verdict, &in_the_verdict);
    const float *hidden =
        examiner->engine ? engine_hidden(examiner->engine, examiner->workspace.scratch) : NULL;
    examiner->hidden = hidden ? hidden : examiner->workspace.features;
    return verdict;
}

bool examine_all(const struct model_parts *model, const struct row_list *list,
                 struct verdicts *verdicts, struct error *error) {
    *verdicts = (struct verdicts){calloc(list->count + 1, sizeof *verdicts->each), list->count};
    struct examiner examiner;
    bool done = examiner_init(&examiner, model, error) && (verdicts->each || FAIL_MEMORY(error));
    for (size_t i = 0, most = rows_at_once(model); done && i < list->count; i += most) {
        size_t count = list->count - i < most ? list->count - i : most;
        done = examine_some(&examiner, list, i, count, verdicts->each + i, error);
    }
    examiner_release(&examiner);
    return done;
}

static void run_again(struct examiner *examiner) {
    const struct workspace *w = &examiner->workspace;
    struct error seen_before;
    if (examiner->engine) {
        engine_run(examiner->engine, w->features, w->scratch);
    }
    if (examiner->model->running) {
        module_run(examiner->model->running, 1, w->inputs, w->outputs, w->doubts, &seen_before);
    }
}

double examiner_seconds_per_call(struct examiner *examiner) {
    enum {
        ROUNDS = 20
    };
    int calls = examiner->model->running ? 2 : 50;
    double best = HUGE_VAL;
    for (int round = 0; round < ROUNDS; round++) {
        double start = clock_seconds();
        for (int i = 0; i < calls; i++) {
            run_again(examiner);
        }
        best = fmin(best, (clock_seconds() - start) / calls);
    }
    return best;
}
