/* A dense network that the plugin runs. */
#include "backend/backend.h"

#include <errno.h>
#include <stdlib.h>

struct backend_model {
    const phasm_backend *backend;
    phasm_backend_model *model;
};

struct backend_model *backend_model_new(const phasm_network *network, const phasm_layer *guard,
                                        const struct backend_place *place, struct error *error) {
    const phasm_backend *backend = backend_load(place->plugin_path, error);
    if (!backend) {
        return NULL;
    }
    int host_errno = errno;
    struct backend_model *model = malloc(sizeof *model);
    phasm_backend_error failure;
    if (!model) {
        (void)FAIL_MEMORY(error);
    } else {
        model->backend = backend;
        model->model = backend->model_new(network, guard, place->device, place->threads, &failure);
        if (!model->model) {
            error_set(error, PHASM_ERROR_BACKEND, "%s", failure.text);
            free(model);
            model = NULL;
        }
    }
    errno = host_errno;
    return model;
}

bool backend_model_run(const struct backend_model *model, const float *inputs, size_t rows,
                       float *outputs, float *scores, struct error *error) {
    phasm_backend_error failure;
    return model->backend->model_run(model->model, inputs, rows, outputs, scores, &failure) ||
           FAIL(error, PHASM_ERROR_BACKEND, "%s", failure.text);
}

void backend_model_free(struct backend_model *model) {
    if (model) {
        model->backend->model_free(model->model);
        free(model);
    }
}
