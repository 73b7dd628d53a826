/* Loads a surrogate's model, proves it on its own test vectors, and gives workers their buffers. */
#include "runtime/predictor.h"

#include "backend/backend.h"
#include "base/log.h"
#include "base/network.h"
#include "optics/pairs.h"
#include "runtime/audit.h"
#include "runtime/host.h"
#include "runtime/process.h"
#include "store/shard.h"

#include <stdlib.h>

static const struct predictor no_model;
static const struct predictor switched_off;

/* libtorch's destructors run before exit handlers that were registered before it was loaded. */
static atomic_bool torch_is_gone;

static void note_torch_gone(void) {
    torch_is_gone = true;
}

static bool torch_is_safe(void) {
    return !torch_is_gone && !process_may_vanish();
}

static void predictor_free(struct predictor *predictor) {
    if (torch_is_safe()) {
        backend_model_free(predictor->torch);
    }
    engine_free(predictor->engine);
    block_engine_free(predictor->block_engine);
    free(predictor->direct);
    free(predictor->pairs);
    free(predictor->audit);
    model_free(predictor->model);
    free(predictor);
}

void predictors_free(phasm_surrogate *surrogate) {
    while (surrogate->predictors) {
        struct predictor *predictor = surrogate->predictors;
        surrogate->predictors = predictor->next;
        predictor_free(predictor);
    }
}

static size_t aligned(size_t bytes) {
    return (bytes + ENGINE_ALIGNMENT - 1) / ENGINE_ALIGNMENT * ENGINE_ALIGNMENT;
}

static void *allocate_zeroed(size_t bytes) {
    void *memory = aligned_alloc(ENGINE_ALIGNMENT, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

/* The engine's scratch, then room for libtorch's answer. */
static size_t scratch_bytes(const struct predictor *predictor) {
    size_t own = engine_scratch_bytes(predictor->engine);
    size_t outputs = predictor->torch ? network_outputs(predictor->model->network) : 0;
    return own + aligned(outputs * sizeof(float));
}

static const float *run(const struct predictor *predictor, const float *features, void *scratch,
                        struct error *error) {
    /* The guard is always the engine's. */
    const float *own = engine_run(predictor->engine, features, scratch);
    if (!predictor->torch || !torch_is_safe()) {
        return own;
    }
    float *outputs = (float *)scratch + engine_scratch_bytes(predictor->engine) / sizeof(float);
    return backend_model_run(predictor->torch, features, 1, outputs, NULL, error) ? outputs : NULL;
}

enum fault predictor_answer_row(struct worker *worker) {
    const struct predictor *predictor = worker->predictor;
    enum fault fault = codec_encode(predictor->codec, worker->row, worker->features);
    if (fault) {
        return fault;
    }
    struct error error;
    const float *outputs = run(predictor, worker->features, worker->scratch, &error);
    if (!outputs) {
        surrogate_fault(worker->surrogate, NOTICE_BACKEND, &error);
        return FAULT_NO_MODEL;
    }
    worker->score = engine_score(predictor->engine, worker->scratch);
    fault = codec_decode(predictor->codec, outputs, worker->row);
    return worker->score <= 1 ? fault : FAULT_UNCERTAIN;
}

void predictor_answer_rows(struct worker *worker, char *rows, size_t count, enum fault *faults,
                           float *scores) {
    size_t row_bytes = worker->surrogate->binding->row_bytes;
    for (size_t i = 0; i < count; i++) {
        worker->score = HUGE_VALF;
        if (!faults[i]) {
            memcpy(worker->row, rows + i * row_bytes, row_bytes);
            faults[i] = predictor_answer_row(worker);
            memcpy(rows + i * row_bytes, worker->row, row_bytes);
        }
        scores[i] = worker->score;
    }
}

static bool passes_tests(const struct predictor *predictor, struct error *error) {
    const struct model *model = predictor->model;
    void *scratch = allocate_zeroed(scratch_bytes(predictor));
    bool passed = scratch || FAIL_MEMORY(error);
    for (size_t i = 0; passed && i < model->test_count; i++) {
        const float *inputs = model->test_inputs + i * network_inputs(model->network);
        const float *outputs = run(predictor, inputs, scratch, error);
        passed = outputs && (model_passes_test(model, i, outputs) ||
                             FAIL(error, PHASM_ERROR_FORMAT,
                                  "model %u gives wrong answers to its own test vectors here; try "
                                  "PHASM_ENGINE=portable, or train again",
                                  model->version));
    }
    free(scratch);
    return passed;
}

static bool load_into_torch(struct predictor *predictor, const struct settings *settings,
                            struct error *error) {
    struct backend_place place = {settings->plugin_path, settings->device, 1};
    predictor->torch = backend_model_new(predictor->model->network, NULL, &place, error);
    return predictor->torch != NULL;
}

static bool uses_long_double(const struct binding *binding) {
    bool uses = false;
    for (size_t i = 0; i < binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i];
        uses |= type_of_part(variable->type) == PHASM_LONG_DOUBLE;
        for (size_t k = 0; k < variable->iso_count; k++) {
            uses |= variable->isos[k].type == PHASM_LONG_DOUBLE;
        }
    }
    return uses;
}

static bool fill(struct predictor *predictor, const phasm_surrogate *surrogate,
                 struct error *error) {
    struct settings settings = runtime_settings();
    predictor->model = model_load_newest(surrogate->folder, surrogate->binding, error);
    if (!predictor->model) {
        return false;
    }
    const struct model *model = predictor->model;
    if (!model->guard.kept) {
        return FAIL(error, PHASM_ERROR_TRAINING,
                    "model %u is not good enough to answer; `phasm info %s` says what would help, "
                    "and removing it brings back any earlier one",
                    model->version, surrogate->binding->name);
    }
    predictor->codec = model->codec;
    predictor->audit_share = settings.audit;
    predictor->audit = calloc(1, sizeof *predictor->audit);
    if (!predictor->audit) {
        return FAIL_MEMORY(error);
    }
    predictor->direct = direct_compile(surrogate->plan, model->codec);
    predictor->engine =
        engine_new_guarded(model->network, model->guard.layer, settings.kernel, error);
    bool through_torch = settings.engine == ENGINE_TORCH && torch_is_safe();
    if (!predictor->engine || (through_torch && !load_into_torch(predictor, &settings, error)) ||
        !passes_tests(predictor, error)) {
        return false;
    }
    if (through_torch) {
        atexit(note_torch_gone); /* only now, so that it runs before all that libtorch has set up */
    }
    predictor->plain = !through_torch && !uses_long_double(surrogate->binding);
    predictor->pairs = predictor->plain ? pairs_compile(surrogate->plan, predictor->direct) : NULL;
    log_message(PHASM_LOG_DEBUG, "%s: model %u runs on %s", surrogate->binding->name,
                predictor->model->version,
                through_torch ? "libtorch" : engine_kernel_name(predictor->engine));
    return true;
}

/* The caller holds the surrogate's lock. */
static bool load(phasm_surrogate *surrogate, struct error *error) {
    struct predictor *predictor = calloc(1, sizeof *predictor);
    if (!predictor) {
        return FAIL_MEMORY(error);
    }
    if (!surrogate_settle(surrogate, error) || !fill(predictor, surrogate, error)) {
        predictor_free(predictor);
        return false;
    }
    predictor->next = surrogate->predictors;
    surrogate->predictors = predictor;
    surrogate->predictor = predictor;
    return true;
}

bool predictor_reload(phasm_surrogate *surrogate, struct error *error) {
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&surrogate->lock);
    bool loaded = load(surrogate, error);
    pthread_mutex_unlock(&surrogate->lock);
    return loaded;
}

bool predictor_switch_off(phasm_surrogate *surrogate, const struct predictor *predictor) {
    return atomic_compare_exchange_strong(&surrogate->predictor, &predictor, &switched_off);
}

void predictor_retry(phasm_surrogate *surrogate) {
    const struct predictor *expected = &no_model;
    atomic_compare_exchange_strong(&surrogate->predictor, &expected, NULL);
}

/* Other threads wait, so that which calls the model answers does not depend on timing. */
static const struct predictor *load_once(phasm_surrogate *surrogate) {
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&surrogate->lock);
    struct error error;
    if (!surrogate->predictor && !load(surrogate, &error)) {
        surrogate->predictor = &no_model;
        log_fault(surrogate->binding->name, &error, "Calling the original");
    }
    const struct predictor *predictor = surrogate->predictor;
    pthread_mutex_unlock(&surrogate->lock);
    return predictor ? predictor : &no_model;
}

static bool fit_buffers(struct worker *worker, const struct predictor *predictor) {
    size_t scratch = scratch_bytes(predictor);
    size_t features = aligned(codec_features(predictor->codec, SIDE_IN) * sizeof(float));
    size_t row = aligned(shard_row_bytes(worker->surrogate->binding, SHARD_VALIDATION));
    char *memory = allocate_zeroed(scratch + features + row);
    if (!memory) {
        surrogate_out_of_memory(worker->surrogate);
        return false;
    }
    free(worker->scratch);
    worker->scratch = memory;
    worker->features = (float *)(void *)(memory + scratch);
    worker->row = memory + scratch + features;
    worker->predictor = predictor;
    worker->audit_wait = worker->audit_random = 0;
    return true;
}

enum fault predictor_prepare(struct worker *worker) {
    const struct predictor *predictor = worker->surrogate->predictor;
    if (!predictor || (predictor->codec && predictor != worker->predictor)) {
        AWAY_FROM_HOST;
        predictor = predictor ? predictor : load_once(worker->surrogate);
        predictor = !predictor->codec || fit_buffers(worker, predictor) ? predictor : &no_model;
    }
    return predictor->codec             ? FAULT_NONE
           : predictor == &switched_off ? FAULT_SWITCHED_OFF
                                        : FAULT_NO_MODEL;
}
