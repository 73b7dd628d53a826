/* phasm_call_on_device. Only the counts of the outcomes come back to the host. */
#include "runtime/device.h"

#include "base/reserved.h"
#include "runtime/host.h"
#include "runtime/last_error.h"
#include "runtime/predictor.h"
#include "runtime/torch_gate.h"
#include "script/flat.h"

#include <stdlib.h>

enum {
    /* A piece's rows times the model's widest layer, which bounds the memory that a call takes. */
    PIECE_VALUES = 1 << 24
};

struct device_model {
    struct compiled compiled;
    size_t piece_rows;
    struct error failure; /* why nothing is compiled */
};

void device_model_free(struct device_model *model) {
    struct error closed;
    if (model && model->compiled.script && torch_gate_enter(&closed)) {
        compiled_free(&model->compiled);
        torch_gate_leave();
    }
    free(model);
}

/* ---- Compiling, on the first call ----------------------------------------------------------- */

static bool check_nothing_fixed(const struct binding *binding, struct error *error) {
    for (size_t i = 0; i < binding->variable_count; i++) {
        if (binding->variables[i]->is_fixed) {
            return FAIL(error, PHASM_ERROR_BINDING,
                        "rows on a device leave out the fixed variable \"%s\", so it cannot be "
                        "checked; make it a plain input, and train again",
                        binding->variables[i]->name);
        }
    }
    return true;
}

static size_t piece_rows(const struct model *model) {
    size_t widest = codec_features(model->codec, SIDE_IN) + codec_features(model->codec, SIDE_OUT);
    for (size_t i = 0; model->network && i < model->network->layer_count; i++) {
        size_t width = model->network->layers[i].outputs;
        widest = width > widest ? width : widest;
    }
    /* Nothing is known of a module's layers. */
    size_t rows = PIECE_VALUES / (model_needs_torch(&model->module) ? widest + 256 : widest);
    return rows > 0 ? rows : 1;
}

static bool compile(struct device_model *built, const struct predictor *predictor,
                    const struct binding *binding, struct error *error) {
    if (predictor->evaluator.functions) {
        return FAIL(error, PHASM_ERROR_BINDING,
                    "a phasm_model runs on the host, so it cannot take rows on a device");
    }
    KEEPING_AFFINITY;
    if (!check_nothing_fixed(binding, error) || !torch_gate_enter(error)) {
        return false;
    }
    struct settings settings = runtime_settings();
    struct backend_place place = backend_place_of(&settings);
    struct script script = {0};
    bool done = flat_write(&script, predictor->model, predictor->module, FLAT_FOR_DEVICE, error) &&
                script_compile(&script, place, NULL, &built->compiled, error);
    script_free(&script);
    built->piece_rows = piece_rows(predictor->model);
    if (done) {
        torch_gate_note_loaded(place);
    }
    torch_gate_leave();
    return done;
}

static const struct device_model *find_device_model(const struct worker *worker,
                                                    struct error *error) {
    phasm_surrogate *surrogate = worker->surrogate;
    struct predictor *predictor = (struct predictor *)worker->predictor;
    if (!predictor->on_device) {
        WITHOUT_SIGNALS;
        pthread_mutex_lock(&surrogate->lock);
        struct device_model *built = predictor->on_device ? NULL : calloc(1, sizeof *built);
        if (built) {
            compile(built, predictor, surrogate->binding, &built->failure);
            predictor->on_device = built;
        }
        pthread_mutex_unlock(&surrogate->lock);
    }
    const struct device_model *model = predictor->on_device;
    if (!model) {
        (void)FAIL_MEMORY(error);
    } else if (!model->compiled.script) {
        *error = model->failure;
    }
    return model && model->compiled.script ? model : NULL;
}

/* ---- A call --------------------------------------------------------------------------------- */

enum {
    INPUTS,
    OUTPUTS,
    REFUSALS,
    MATRIX_COUNT
};

static size_t row_bytes(const phasm_backend_matrix *matrix) {
    return matrix->columns * type_size((phasm_type)matrix->type);
}

static bool overlap(const phasm_backend_matrix *a, const phasm_backend_matrix *b) {
    return (uintptr_t)a->data < (uintptr_t)b->data + b->rows * row_bytes(b) &&
           (uintptr_t)b->data < (uintptr_t)a->data + a->rows * row_bytes(a);
}

static bool check_matrices(const struct binding *binding, const phasm_backend_matrix *all,
                           struct error *error) {
    size_t inputs = flat_width(binding, SIDE_IN);
    size_t outputs = flat_width(binding, SIDE_OUT);
    if (all[INPUTS].columns != inputs || all[OUTPUTS].columns != outputs) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "the rows on the device have %zu inputs and %zu outputs, but the binding has "
                    "%zu and %zu",
                    all[INPUTS].columns, all[OUTPUTS].columns, inputs, outputs);
    }
    if (all[INPUTS].type != PHASM_FLOAT && all[INPUTS].type != PHASM_DOUBLE) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "the type of rows on a device is PHASM_FLOAT or PHASM_DOUBLE, not %d",
                    all[INPUTS].type);
    }
    for (int i = 0; i < MATRIX_COUNT; i++) {
        if (!all[i].data || overlap(&all[i], &all[(i + 1) % MATRIX_COUNT])) {
            return FAIL(error, PHASM_ERROR_ARGUMENT,
                        "rows on a device need inputs, outputs and refusals that are not null and "
                        "do not overlap");
        }
    }
    return true;
}

/* Adds to `counts` how many rows had each fault, or none. */
static bool run_pieces(const struct device_model *model, const phasm_backend_matrix *all,
                       size_t *counts, struct error *error) {
    WITHOUT_SIGNALS;
    KEEPING_AFFINITY;
    if (!torch_gate_enter(error)) {
        return false;
    }
    bool done = true;
    for (size_t first = 0; done && first < all->rows; first += model->piece_rows) {
        size_t left = all->rows - first;
        phasm_backend_matrix pieces[MATRIX_COUNT];
        for (int i = 0; i < MATRIX_COUNT; i++) {
            pieces[i] = all[i];
            pieces[i].data = (char *)all[i].data + first * row_bytes(&all[i]);
            pieces[i].rows = left < model->piece_rows ? left : model->piece_rows;
        }
        double found[FAULT_END] = {0};
        phasm_backend_invocation invocation = {
            pieces, MATRIX_COUNT, true, {found, 1, FAULT_END, PHASM_DOUBLE}};
        done = compiled_call(&model->compiled, &invocation, error) ||
               FAIL_WITHIN(error, "the call on the device failed: ");
        for (int i = 0; i < FAULT_END; i++) {
            counts[i] += (size_t)found[i];
        }
    }
    torch_gate_leave();
    return done;
}

static enum fault report(struct worker *worker, enum fault fault, const struct error *error) {
    error_publish(error);
    if (!torch_gate_is_past_exit()) {
        surrogate_fault(worker->surrogate,
                        fault == FAULT_BAD_CALL ? NOTICE_BAD_CALL : NOTICE_BACKEND, error);
    }
    return fault;
}

/* A fault that it returns is that of every row. */
static enum fault answer(struct worker *worker, const phasm_device_rows *rows, size_t *counts) {
    const phasm_backend_matrix all[MATRIX_COUNT] = {
        {(void *)rows->inputs, rows->count, rows->input_width, rows->type},
        {rows->outputs, rows->count, rows->output_width, rows->type},
        {rows->refusals, rows->count, 1, PHASM_UINT8},
    };
    struct error error;
    if (!(RESERVED_IS_ZERO(rows) ||
          FAIL(&error, PHASM_ERROR_ARGUMENT, RESERVED_IS_SET, "phasm_device_rows")) ||
        !check_matrices(worker->surrogate->binding, all, &error)) {
        return report(worker, FAULT_BAD_CALL, &error);
    }
    enum fault fault = predictor_prepare(worker);
    if (fault) {
        return fault;
    }
    const struct device_model *model = find_device_model(worker, &error);
    return model && run_pieces(model, all, counts, &error) ? FAULT_NONE
                                                           : report(worker, FAULT_NO_MODEL, &error);
}

size_t phasm_call_on_device(phasm_surrogate *surrogate, const phasm_device_rows *rows) {
    phasm_mode mode = surrogate ? surrogate->mode : PHASM_MODE_ORIGINAL;
    if (mode == PHASM_MODE_ORIGINAL || !rows || rows->count == 0) {
        return 0;
    }
    AWAY_FROM_HOST;
    struct worker *worker = worker_current(surrogate);
    if (!worker && !(worker = worker_claim(surrogate))) {
        return 0;
    }
    size_t counts[FAULT_END] = {0};
    int outcome = mode == PHASM_MODE_INFER ? FAULT_BAD_CALL : PHASM_COUNT_UNRECORDED;
    if (mode == PHASM_MODE_INFER && worker_occupy(worker, (uintptr_t)__builtin_frame_address(0))) {
        outcome = (int)answer(worker, rows, counts);
        worker_vacate(worker);
    }
    if (outcome != FAULT_NONE) {
        worker_count_many(worker, outcome, rows->count);
        return 0;
    }
    worker_count_many(worker, PHASM_COUNT_ANSWERED, counts[FAULT_NONE]);
    for (int fault = FAULT_FIRST; fault < FAULT_END; fault++) {
        worker_count_many(worker, fault, counts[fault]);
    }
    return counts[FAULT_NONE];
}
