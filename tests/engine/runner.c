/* Answers the requests of remote.h on its standard streams, with the best kernel for its CPU. */
#include "fenced.h"
#include "remote.h"

#include <stdlib.h>

static bool receive(float *values, size_t count) {
    return fread(values, sizeof *values, count, stdin) == count;
}

static bool reply(const phasm_network *network, const float *inputs, size_t rows, float *outputs) {
    struct error error;
    struct engine *engine = engine_new(network, NULL, &error);
    char kernel[KERNEL_NAME_BYTES] = "";
    snprintf(kernel, sizeof kernel, "%s", engine ? engine_kernel_name(engine) : "");
    return run_fenced(engine, network, inputs, rows, outputs) &&
           fwrite(kernel, sizeof kernel, 1, stdout) == 1 &&
           fwrite(outputs, sizeof(float) * network_outputs(network), rows, stdout) == rows &&
           fflush(stdout) == 0;
}

static bool serve(const struct request *request) {
    phasm_network *network = network_new(request->widths, request->layer_count, PHASM_LINEAR);
    float *inputs = calloc(request->rows * request->widths[0], sizeof(float));
    float *outputs = calloc(request->rows * request->widths[request->layer_count], sizeof(float));
    bool good = network && inputs && outputs;
    for (size_t i = 0; good && i < request->layer_count; i++) {
        phasm_layer *layer = &network->layers[i];
        layer->activation = request->activations[i];
        good = receive(layer->weights, layer->inputs * layer->outputs) &&
               receive(layer->biases, layer->outputs);
    }
    good = good && receive(inputs, request->rows * request->widths[0]) &&
           reply(network, inputs, request->rows, outputs);
    free(outputs);
    free(inputs);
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
