/* Answers the requests of remote.h on its standard streams, with the best kernel for its CPU. */
#include "fenced.h"
#include "remote.h"

#include <stdlib.h>

static bool receive(float *values, size_t count) {
    return fread(values, sizeof *values, count, stdin) == count;
}

static bool receive_layer(const phasm_layer *layer) {
    return receive(layer->weights, layer->inputs * layer->outputs) &&
           receive(layer->biases, layer->outputs);
}

static bool reply(const phasm_network *network, const phasm_layer *guard, const float *inputs,
                  const struct request *request) {
    struct error error;
    const struct kernel *best = engine_find_kernel(NULL, &error);
    char kernel[KERNEL_NAME_BYTES] = "";
    snprintf(kernel, sizeof kernel, "%s", best->name);
    size_t count = request->rows * result_width(network, guard);
    float *results = calloc(count, sizeof *results);
    bool good = results &&
                (request->in_blocks ? run_fenced_blocks : run_fenced_rows)(
                    best, network, guard, inputs, request->rows, results) &&
                fwrite(kernel, sizeof kernel, 1, stdout) == 1 &&
                fwrite(results, sizeof *results, count, stdout) == count && fflush(stdout) == 0;
    free(results);
    return good;
}

static bool serve(const struct request *request) {
    size_t width = request->guard_width;
    phasm_network *network = network_new(request->widths, request->layer_count, PHASM_LINEAR);
    phasm_network *guard = width ? network_new((size_t[]){width, width}, 1, PHASM_LINEAR) : NULL;
    float *inputs = calloc(request->rows * request->widths[0], sizeof(float));
    bool good = network && inputs && (guard || !width);
    for (size_t i = 0; good && i < request->layer_count; i++) {
        network->layers[i].activation = request->activations[i];
        good = receive_layer(&network->layers[i]);
    }
    good = good && (!guard || receive_layer(guard->layers)) &&
           receive(inputs, request->rows * request->widths[0]) &&
           reply(network, guard ? guard->layers : NULL, inputs, request);
    free(inputs);
    network_free(guard);
    network_free(network);
    return good;
}

int main(void) {
    struct request request;
    while (fread(&request, sizeof request, 1, stdin) == 1) {
        if (!serve(&request)) {
            return 1;
        }
    }
    return 0;
}
