/* The test's end of the pipes to runner.c. */
#include "remote.h"

#include "fenced.h"
#include "support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

void remote_start(struct remote *remote, const char *qemu, const char *cpu, const char *runner) {
    int requests[2], replies[2];
    assert_int_equal(pipe2(requests, O_CLOEXEC), 0);
    assert_int_equal(pipe2(replies, O_CLOEXEC), 0);
    signal(SIGPIPE, SIG_IGN);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, requests[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, replies[1], STDOUT_FILENO);
    char *arguments[] = {(char *)qemu, (char *)"-cpu", (char *)cpu, (char *)runner, NULL};
    assert_int_equal(posix_spawn(&remote->process, qemu, &actions, NULL, arguments, environ), 0);
    posix_spawn_file_actions_destroy(&actions);

    close(requests[0]);
    close(replies[1]);
    remote->requests = fdopen(requests[1], "w");
    remote->replies = fdopen(replies[0], "r");
    assert_true(remote->requests && remote->replies);
}

static void send_layer(struct remote *remote, const phasm_layer *layer) {
    fwrite(layer->weights, sizeof(float), layer->inputs * layer->outputs, remote->requests);
    fwrite(layer->biases, sizeof(float), layer->outputs, remote->requests);
}

void remote_run(struct remote *remote, const phasm_network *network, const phasm_layer *guard,
                const float *inputs, size_t rows, float *results) {
    struct request request = {.rows = rows,
                              .in_blocks = remote->in_blocks,
                              .guard_width = guard ? guard->inputs : 0,
                              .layer_count = network->layer_count,
                              .widths = {network_inputs(network)}};
    for (size_t i = 0; i < network->layer_count; i++) {
        request.widths[i + 1] = network->layers[i].outputs;
        request.activations[i] = network->layers[i].activation;
    }
    fwrite(&request, sizeof request, 1, remote->requests);
    for (size_t i = 0; i < network->layer_count; i++) {
        send_layer(remote, &network->layers[i]);
    }
    if (guard) {
        send_layer(remote, guard);
    }
    fwrite(inputs, sizeof(float), rows * network_inputs(network), remote->requests);
    assert_int_equal(fflush(remote->requests), 0);

    size_t count = rows * result_width(network, guard);
    assert_int_equal(fread(remote->kernel, sizeof remote->kernel, 1, remote->replies), 1);
    assert_int_equal(fread(results, sizeof(float), count, remote->replies), count);
}

void remote_stop(struct remote *remote) {
    fclose(remote->requests);
    fclose(remote->replies);
    int status;
    assert_int_equal(waitpid(remote->process, &status, 0), remote->process);
    assert_int_equal(status, 0);
}
