/* Preloaded ahead of libphasm, it gives every binding a model whose answers a test can foretell:
 * output j is j + 1, plus the sum of input i times i + 1. */
#include "optics/builder.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static int run(void *context, size_t rows, const double *inputs, double *outputs,
               double *uncertainties) {
    const size_t *counts = context;
    (void)uncertainties;
    for (size_t row = 0; row < rows; row++) {
        double sum = 0;
        for (size_t i = 0; i < counts[SIDE_IN]; i++) {
            sum += (double)(i + 1) * *inputs++;
        }
        for (size_t j = 0; j < counts[SIDE_OUT]; j++) {
            *outputs++ = sum + (double)(j + 1);
        }
    }
    return 1;
}

phasm_surrogate *phasm_finish(phasm_builder *builder) {
    phasm_surrogate *(*finish)(phasm_builder *) = NULL;
    void *symbol = dlsym(RTLD_NEXT, "phasm_finish");
    memcpy(&finish, &symbol, sizeof finish);
    size_t *counts = calloc(SIDE_COUNT, sizeof *counts);
    if (!finish || !counts) {
        abort();
    }
    for (size_t i = 0; i < builder->binding->variable_count; i++) {
        for (enum side side = SIDE_IN; side < SIDE_COUNT; side++) {
            const phasm_variable *variable = builder->binding->variables[i];
            counts[side] += variable_has(variable, side) ? variable_numbers(variable) : 0;
        }
    }
    phasm_set_model(builder, &(phasm_model){.inputs = counts[SIDE_IN],
                                            .outputs = counts[SIDE_OUT],
                                            .context = counts,
                                            .run = run,
                                            .release = free});
    return finish(builder);
}
