/* phasm as a program uses it: PHASM_CALL in infer mode, with binding, scaling and range check. */
#include "peers.h"

#include "support/models.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct wrapped {
    phasm_surrogate *surrogate;
    size_t calls;
    char folder[4096];
};

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int close_phasm(void *context) {
    struct wrapped *wrapped = context;
    size_t answered = phasm_count(wrapped->surrogate, PHASM_COUNT_ANSWERED);
    int complete = answered == wrapped->calls;
    if (!complete) {
        fprintf(stderr, "phasm's model answered %zu of %zu calls\n", answered, wrapped->calls);
    }
    phasm_free(wrapped->surrogate);
    nftw(wrapped->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(wrapped);
    return complete;
}

static phasm_surrogate *build_surrogate(void) {
    phasm_builder *builder = phasm_builder_new("call");
    PHASM_LOCAL_ARRAY(builder, double, "inputs", INPUTS, PHASM_IN);
    PHASM_LOCAL_ARRAY(builder, double, "outputs", OUTPUTS, PHASM_OUT);
    return phasm_finish(builder);
}

static void *open_phasm(const phasm_network *network) {
    struct wrapped *wrapped = calloc(1, sizeof *wrapped);
    const char *temporary = getenv("TMPDIR");
    if (wrapped) {
        snprintf(wrapped->folder, sizeof wrapped->folder, "%s/phasm-bench-XXXXXX",
                 temporary ? temporary : "/tmp");
    }
    if (!wrapped || !mkdtemp(wrapped->folder)) {
        perror("cannot make a temporary folder");
        free(wrapped);
        return NULL;
    }
    if (phasm_configure("PHASM_DIR", wrapped->folder) != PHASM_OK ||
        phasm_configure("PHASM_LOG", "error") != PHASM_OK ||
        !(wrapped->surrogate = build_surrogate()) ||
        phasm_set_mode(wrapped->surrogate, PHASM_MODE_INFER) != PHASM_OK) {
        fprintf(stderr, "phasm: %s\n", phasm_last_error());
        close_phasm(wrapped);
        return NULL;
    }
    store_test_model(wrapped->surrogate, network, -1, 1);
    return wrapped;
}

static void call_phasm(void *context, const double *inputs, double *outputs) {
    struct wrapped *wrapped = context;
    wrapped->calls++;
    PHASM_CALL(wrapped->surrogate, outputs[0] = (double)NAN, inputs, outputs);
}

const struct peer peer_phasm = {"phasm, PHASM_CALL", open_phasm, call_phasm, close_phasm};
