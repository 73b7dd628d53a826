/* Sums are taken in the order of the ranks, so that a seed gives the same model again. */
#include "learn/exchange.h"

#include "base/network.h"

#include <stdlib.h>

/* In multiplications: of the work on each weight singly, and of a step's part in finding the
 * eigenvectors of a side, per cube of its length. */
#define WORK_PER_WEIGHT 50.0
#define WORK_PER_CUBE 1.0

struct exchange {
    const struct team *team;
    phasm_backend_sharing sharing;
    size_t owners[NETWORK_MAX_HIDDEN_LAYERS + 1];
    size_t *starts;  /* of each rank's part among the values, and then their count */
    double *factors; /* of each rank */
    float *received; /* this rank's part, from every rank */
};

static size_t values_of(const phasm_layer *layer) {
    return layer->outputs * (layer->inputs + 1);
}

/* A side that rotates takes three products: there, into its covariance, and back. */
static double work_of(const phasm_layer *layer, size_t rotation_limit) {
    double values = (double)values_of(layer);
    double work = WORK_PER_WEIGHT * values;
    const size_t sides[] = {layer->outputs, layer->inputs + 1};
    for (size_t i = 0; i < 2; i++) {
        double length = sides[i] <= rotation_limit ? (double)sides[i] : 0;
        work += length * (3 * values + WORK_PER_CUBE * length * length);
    }
    return work;
}

/* The heaviest layer that is left goes to the rank with the least so far. */
void exchange_choose_owners(const phasm_network *network, size_t rotation_limit, size_t ranks,
                            size_t *owners) {
    size_t layers = network->layer_count;
    double work[NETWORK_MAX_HIDDEN_LAYERS + 1] = {0};
    double loads[NETWORK_MAX_HIDDEN_LAYERS + 1] = {0};
    for (size_t i = 0; i < layers; i++) {
        work[i] = work_of(&network->layers[i], rotation_limit);
    }
    for (size_t given = 0; given < layers; given++) {
        size_t heaviest = 0;
        size_t idlest = 0;
        for (size_t i = 1; i < layers; i++) {
            heaviest = work[i] > work[heaviest] ? i : heaviest;
            idlest = i < ranks && loads[i] < loads[idlest] ? i : idlest;
        }
        owners[heaviest] = idlest;
        loads[idlest] += work[heaviest];
        work[heaviest] = -1;
    }
}

static size_t part_length(const struct exchange *exchange, size_t rank) {
    return exchange->starts[rank + 1] - exchange->starts[rank];
}

static void add_scaled(float *restrict sums, const float *restrict terms, float factor,
                       size_t count) {
    for (size_t i = 0; i < count; i++) {
        sums[i] += factor * terms[i];
    }
}

static void add_up(void *context, float *gradients) {
    const struct exchange *exchange = context;
    const struct team *team = exchange->team;
    size_t length = part_length(exchange, team->rank);
    for (size_t peer = 0; peer < team->size; peer++) {
        if (peer != team->rank) {
            team_receive(team, peer, exchange->received + peer * length, length * sizeof(float));
            team_send(team, peer, gradients + exchange->starts[peer],
                      part_length(exchange, peer) * sizeof(float));
        }
    }
    float *own = gradients + exchange->starts[team->rank];
    float factor = (float)exchange->factors[team->rank];
    for (size_t i = 0; i < length; i++) {
        own[i] *= factor;
    }
    team_wait(team);
    for (size_t peer = 0; peer < team->size; peer++) {
        if (peer != team->rank) {
            add_scaled(own, exchange->received + peer * length, (float)exchange->factors[peer],
                       length);
        }
    }
}

static void spread(void *context, float *weights) {
    const struct exchange *exchange = context;
    const struct team *team = exchange->team;
    for (size_t peer = 0; peer < team->size; peer++) {
        if (peer != team->rank) {
            team_receive(team, peer, weights + exchange->starts[peer],
                         part_length(exchange, peer) * sizeof(float));
            team_send(team, peer, weights + exchange->starts[team->rank],
                      part_length(exchange, team->rank) * sizeof(float));
        }
    }
    team_wait(team);
}

struct exchange *exchange_new(const struct team *team, const phasm_network *network,
                              size_t rotation_limit, double factor) {
    struct exchange *exchange = team_allocate(team, 1, sizeof *exchange);
    *exchange =
        (struct exchange){.team = team,
                          .sharing = {exchange->owners, team->rank, exchange, add_up, spread},
                          .starts = team_allocate(team, team->size + 1, sizeof(size_t)),
                          .factors = team_allocate(team, team->size, sizeof(double))};
    exchange_choose_owners(network, rotation_limit, team->size, exchange->owners);
    for (size_t i = 0; i < network->layer_count; i++) {
        for (size_t later = exchange->owners[i] + 1; later <= team->size; later++) {
            exchange->starts[later] += values_of(&network->layers[i]);
        }
    }
    exchange->received =
        team_allocate(team, team->size * part_length(exchange, team->rank), sizeof(float));
    exchange->factors[team->rank] = factor;
    team_gather(team, exchange->factors, sizeof factor);
    return exchange;
}

void exchange_free(struct exchange *exchange) {
    if (exchange) {
        free(exchange->starts);
        free(exchange->factors);
        free(exchange->received);
        free(exchange);
    }
}

const phasm_backend_sharing *exchange_sharing(const struct exchange *exchange) {
    return exchange ? &exchange->sharing : NULL;
}
