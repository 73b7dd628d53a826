/* phasm as a program uses it: PHASM_CALL in infer mode, with binding, scaling and range check. */
#include "peers.h"

#include "support/models.h"
#include "support/sandbox.h"

#include <math.h>
#include <stdio.h>

/* One network is timed at a time. */
static struct wrapped {
    phasm_surrogate *surrogate;
    size_t calls;
} current;

static int close_phasm(void *context) {
    struct wrapped *wrapped = context;
    size_t answered = phasm_count(wrapped->surrogate, PHASM_COUNT_ANSWERED);
    int complete = answered == wrapped->calls;
    if (!complete) {
        fprintf(stderr, "%sphasm's model answered %zu of %zu calls\n", sandbox_log(), answered,
                wrapped->calls);
    }
    phasm_free(wrapped->surrogate);
    sandbox_leave(NULL);
    return complete;
}

static void *open_phasm(const phasm_network *network) {
    if (sandbox_enter(NULL) != 0) {
        perror("cannot make a temporary folder");
        return NULL;
    }
    phasm_builder *builder = phasm_builder_new("call");
    PHASM_LOCAL_ARRAY(builder, double, "inputs", INPUTS, PHASM_IN);
    PHASM_LOCAL_ARRAY(builder, double, "outputs", OUTPUTS, PHASM_OUT);
    current = (struct wrapped){.surrogate = phasm_finish(builder)};
    store_test_model(current.surrogate, network, -1, 1);
    if (phasm_set_mode(current.surrogate, PHASM_MODE_INFER) != PHASM_OK) {
        fprintf(stderr, "phasm: %s\n", phasm_last_error());
        close_phasm(&current);
        return NULL;
    }
    return &current;
}

static void call_phasm(void *context, const double *inputs, double *outputs) {
    struct wrapped *wrapped = context;
    wrapped->calls++;
    PHASM_CALL(wrapped->surrogate, outputs[0] = (double)NAN, inputs, outputs);
}

const struct peer peer_phasm = {"phasm, PHASM_CALL", open_phasm, call_phasm, close_phasm};
