/* phasm as a program uses it: PHASM_CALL in infer mode, with binding, scaling and range check. */
#include "peers.h"

#include "common/networks.h"
#include "support/models.h"
#include "support/sandbox.h"

#include <math.h>
#include <stdio.h>

/* One network is timed at a time, with and without a guard. */
static struct wrapped {
    const char *name;
    phasm_surrogate *surrogate;
    size_t calls;
} plain = {.name = "plain"}, guarded = {.name = "guarded"};

/* They share a sandbox, which lasts while either is open. */
static bool any_open(void) {
    return plain.surrogate || guarded.surrogate;
}

static int close_phasm(void *context) {
    struct wrapped *wrapped = context;
    size_t answered = phasm_count(wrapped->surrogate, PHASM_COUNT_ANSWERED);
    int complete = answered == wrapped->calls;
    if (!complete) {
        fprintf(stderr, "%sphasm's %s model answered %zu of %zu calls\n", sandbox_log(),
                wrapped->name, answered, wrapped->calls);
    }
    phasm_free(wrapped->surrogate);
    *wrapped = (struct wrapped){.name = wrapped->name};
    if (!any_open()) {
        sandbox_leave(NULL);
    }
    return complete;
}

static void *open_wrapped(struct wrapped *wrapped, const phasm_network *network,
                          const phasm_layer *guard) {
    if (!any_open() && sandbox_enter(NULL) != 0) {
        perror("cannot make a temporary folder");
        return NULL;
    }
    phasm_builder *builder = phasm_builder_new(wrapped->name);
    PHASM_LOCAL_ARRAY(builder, double, "inputs", INPUTS, PHASM_IN);
    PHASM_LOCAL_ARRAY(builder, double, "outputs", OUTPUTS, PHASM_OUT);
    wrapped->surrogate = phasm_finish(builder);
    store_guarded_test_model(wrapped->surrogate, network, guard, -1, 1);
    /* There is no real original for an audit to compare with. */
    if (phasm_configure("PHASM_AUDIT", "0") != PHASM_OK ||
        phasm_set_mode(wrapped->surrogate, PHASM_MODE_INFER) != PHASM_OK) {
        fprintf(stderr, "phasm: %s\n", phasm_last_error());
        close_phasm(wrapped);
        return NULL;
    }
    return wrapped;
}

static void *open_plain(const struct task *task) {
    return open_wrapped(&plain, task->network, NULL);
}

static void *open_guarded(const struct task *task) {
    phasm_network *guard = random_guard(task->network);
    void *context = guard ? open_wrapped(&guarded, task->network, guard->layers) : NULL;
    network_free(guard);
    return context;
}

static void call_phasm(void *context, const double *inputs, double *outputs) {
    struct wrapped *wrapped = context;
    wrapped->calls++;
    PHASM_CALL(wrapped->surrogate, outputs[0] = (double)NAN, inputs, outputs);
}

const struct peer peer_phasm = {"phasm, PHASM_CALL", open_plain, call_phasm, close_phasm,
                                DATA_IN_ROWS};
const struct peer peer_phasm_guarded = {"phasm, PHASM_CALL with the guard", open_guarded,
                                        call_phasm, close_phasm, DATA_IN_ROWS};
