/* The loop of a rank that follows, and the order to fit a network. */
#include "learn/orders.h"

#include "base/network.h"
#include "learn/share.h"

struct fit_order {
    uint64_t seed;
    double seconds;
    size_t steps;
    bool by_tolerance;
    bool warm_start;
    size_t layer_count;
    size_t widths[NETWORK_MAX_HIDDEN_LAYERS + 2];
};

static void broadcast_layers(const struct team *team, phasm_network *network) {
    for (size_t i = 0; i < network->layer_count; i++) {
        phasm_layer *layer = &network->layers[i];
        team_broadcast(team, &layer->activation, sizeof layer->activation);
        team_broadcast(team, layer->weights, layer->outputs * layer->inputs * sizeof(float));
        team_broadcast(team, layer->biases, layer->outputs * sizeof(float));
    }
}

void order_fit(const struct team *team, phasm_network *network, const struct fit_options *options) {
    struct fit_order order = {
        options->seed,       options->seconds,     options->steps,           options->by_tolerance,
        options->warm_start, network->layer_count, {network_inputs(network)}};
    for (size_t i = 0; i < network->layer_count; i++) {
        order.widths[i + 1] = network->layers[i].outputs;
    }
    order_give(team, ORDER_FIT);
    team_broadcast(team, &order, sizeof order);
    broadcast_layers(team, network);
}

static void follow_fit(const struct share *share, struct fit_options options) {
    const struct team *team = share->team;
    struct fit_order order;
    team_broadcast(team, &order, sizeof order);
    phasm_network *network = network_new(order.widths, order.layer_count, PHASM_LINEAR);
    if (!network) {
        team_abandon_for_memory(team);
    }
    broadcast_layers(team, network);
    options.team = team;
    options.seed = order.seed;
    options.seconds = order.seconds;
    options.steps = order.steps;
    options.by_tolerance = order.by_tolerance;
    options.warm_start = order.warm_start;
    struct fit_result result;
    struct error reported_by_the_leader;
    fit_network(network, &share->training, &share->tuning, &options, &result,
                &reported_by_the_leader);
    network_free(network);
}

void orders_follow(const struct team *team, const struct fit_options *own) {
    struct share share = {.team = team};
    for (enum order order = ORDER_WAIT; order != ORDER_END;) {
        team_broadcast(team, &order, sizeof order);
        if (order == ORDER_READ) {
            share_release(&share);
            share_follow_read(&share, own->plugin_path);
        } else if (order == ORDER_ENCODE) {
            share_follow_encode(&share, own->plugin_path);
        } else if (order == ORDER_FIT) {
            follow_fit(&share, *own);
        }
    }
    share_release(&share);
}
