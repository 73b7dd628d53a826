/* phasm as a program uses it: PHASM_CALL or PHASM_CALL_BATCH in infer mode, with binding, scaling
 * and range check. */
#include "common/networks.h"
#include "common/peers.h"
#include "support/models.h"
#include "support/sandbox.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct wrapped {
    phasm_surrogate *surrogate;
    size_t rows;  /* in each call */
    size_t asked; /* rows, in all calls */
};

struct setup {
    const phasm_layer *guard;
    bool from_file; /* the network is a TorchScript file, and not a stored model */
    bool on_device; /* the task's, in libtorch */
};

/* They share a sandbox, which lasts while any is open. */
static size_t open_count, opened_ever;

static int close_phasm(void *context) {
    struct wrapped *wrapped = context;
    size_t answered = phasm_count(wrapped->surrogate, PHASM_COUNT_ANSWERED);
    int complete = wrapped->surrogate && answered == wrapped->asked;
    if (!complete) {
        fprintf(stderr, "%sphasm answered %zu of %zu rows\n", sandbox_log(), answered,
                wrapped->asked);
    }
    phasm_free(wrapped->surrogate);
    free(wrapped);
    if (--open_count == 0) {
        sandbox_leave(NULL);
    }
    return complete;
}

static phasm_surrogate *new_surrogate(const struct task *task, struct setup setup) {
    char name[32];
    snprintf(name, sizeof name, "rival%zu", opened_ever++);
    phasm_builder *builder = phasm_builder_new(name);
    PHASM_LOCAL_ARRAY(builder, double, "inputs", INPUTS, PHASM_IN);
    PHASM_LOCAL_ARRAY(builder, double, "outputs", OUTPUTS, PHASM_OUT);
#ifdef WITH_TORCHSCRIPT
    if (setup.from_file) {
        save_torchscript(task, sandbox_path("network.pt"));
        phasm_set_torch_model(builder, sandbox_path("network.pt"), NULL);
    }
#endif
    phasm_surrogate *surrogate = phasm_finish(builder);
    if (!setup.from_file) {
        store_guarded_test_model(surrogate, task->network, setup.guard, -1, 1);
    }
    return surrogate;
}

/* The settings are read on the first call, which comes before another peer is opened. There is no
 * real original for an audit to compare with. */
static bool configure(const struct task *task, struct setup setup) {
    char threads[32];
    snprintf(threads, sizeof threads, "%zu", task->threads ? task->threads : 1);
    return phasm_configure("PHASM_AUDIT", "0") == PHASM_OK &&
           phasm_configure("PHASM_THREADS", threads) == PHASM_OK &&
           phasm_configure("PHASM_ENGINE", setup.on_device ? "torch" : NULL) == PHASM_OK &&
           phasm_configure("PHASM_DEVICE", setup.on_device ? task->device : NULL) == PHASM_OK;
}

static void *open_phasm(const struct task *task, struct setup setup) {
    struct wrapped *wrapped = calloc(1, sizeof *wrapped);
    if (!wrapped || (open_count == 0 && sandbox_enter(NULL) != 0)) {
        perror("cannot make a place for phasm");
        free(wrapped);
        return NULL;
    }
    open_count++;
    *wrapped = (struct wrapped){new_surrogate(task, setup), task->rows, 0};
    if (!configure(task, setup) ||
        phasm_set_mode(wrapped->surrogate, PHASM_MODE_INFER) != PHASM_OK) {
        fprintf(stderr, "phasm: %s\n", phasm_last_error());
        close_phasm(wrapped);
        return NULL;
    }
    return wrapped;
}

static void *open_plain(const struct task *task) {
    return open_phasm(task, (struct setup){0});
}

static void *open_guarded(const struct task *task) {
    phasm_network *guard = random_guard(task->network);
    void *context = guard ? open_phasm(task, (struct setup){.guard = guard->layers}) : NULL;
    network_free(guard);
    return context;
}

static void call_once(void *context, const double *inputs, double *outputs) {
    struct wrapped *wrapped = context;
    wrapped->asked++;
    PHASM_CALL(wrapped->surrogate, outputs[0] = (double)NAN, inputs, outputs);
}

static void call_batch(void *context, const double *inputs, double *outputs) {
    struct wrapped *wrapped = context;
    wrapped->asked += wrapped->rows;
    PHASM_CALL_BATCH(wrapped->surrogate, i, wrapped->rows, outputs[i * OUTPUTS] = (double)NAN,
                     &inputs[i * INPUTS], &outputs[i * OUTPUTS]);
}

#define PHASM_PEER(title, opener, caller)                                                          \
    { .name = "phasm, " title, .open = (opener), .call = (caller), .close = close_phasm }

const struct peer peer_phasm = PHASM_PEER("PHASM_CALL", open_plain, call_once);
const struct peer peer_phasm_guarded =
    PHASM_PEER("PHASM_CALL with the guard", open_guarded, call_once);
const struct peer peer_phasm_batch = PHASM_PEER("PHASM_CALL_BATCH", open_plain, call_batch);
const struct peer peer_phasm_batch_guarded =
    PHASM_PEER("PHASM_CALL_BATCH with the guard", open_guarded, call_batch);

#ifdef WITH_TORCHSCRIPT
static void *open_file(const struct task *task) {
    return open_phasm(task, (struct setup){.from_file = true});
}

static void *open_file_on_device(const struct task *task) {
    return open_phasm(task, (struct setup){.from_file = true, .on_device = true});
}

static void *open_stored_on_device(const struct task *task) {
    return open_phasm(task, (struct setup){.on_device = true});
}

const struct peer peer_phasm_file = PHASM_PEER("PHASM_CALL on the file", open_file, call_once);
const struct peer peer_phasm_file_batch =
    PHASM_PEER("PHASM_CALL_BATCH on the file", open_file, call_batch);
const struct peer peer_phasm_file_on_device =
    PHASM_PEER("the file on the device", open_file_on_device, call_batch);
const struct peer peer_phasm_stored_on_device =
    PHASM_PEER("a stored model on the device", open_stored_on_device, call_batch);
#endif
