/* Finds the network that makes calls cheapest, fallbacks included, within one budget. */
#ifndef PHASM_LEARN_SEARCH_H
#define PHASM_LEARN_SEARCH_H

#include "learn/decoys.h"
#include "learn/split.h"

enum {
    SEARCH_MOST_TRIALS = 8,
    SEARCH_CURVE_POINTS = 400
};

struct network_size {
    int layers; /* hidden */
    int width;
};

struct search {
    const struct binding *binding;
    const struct codec *codec;
    struct row_list training; /* usable rows alone */
    struct row_list tuning;
    struct decoys decoys;
    /* With the decoys and their flag, if there are any. */
    struct fit_rows training_features;
    struct fit_rows tuning_features;
    struct fit_options options;
    phasm_activation activation;
    struct network_size size;       /* a width of 0 asks for a search */
    const phasm_network *inherited; /* null, or what to go on from; no wider than any `size` */
    double promise;
    double original_seconds;      /* per call */
    size_t sample_bytes;          /* for fitting a guard */
    const struct module *running; /* null, or what gives the answers in place of the network */
};

/* One run of the optimiser, and what the tuning rows say of its network. */
struct trial {
    struct network_size size;
    bool inherited; /* its weights descend from those of an earlier model */
    struct fit_result fit;
    double answered; /* share of calls */
    double network_seconds;
    double expected_seconds; /* per call, fallbacks included */
};

struct curve_point {
    size_t trial;
    double seconds; /* since the search began */
    double training_loss;
    double tuning_loss;
};

struct search_result {
    phasm_network *network; /* these two are for the owner to free, even after a failure */
    phasm_network *guard;   /* its one layer, before calibration */
    size_t chosen;          /* of the trials */
    struct trial trials[SEARCH_MOST_TRIALS];
    size_t trial_count;
    struct curve_point curve[SEARCH_CURVE_POINTS];
    size_t curve_count;
    size_t steps;
    double seconds;
    bool interrupted;
};

/* The sizes that a search can try, from the smallest. Past the last, the width is 0. */
struct network_size search_rung(size_t rung);

/* The size that a search starts from, and that serves when the budget is too short for one. */
struct network_size search_first_size(const struct codec *codec);

/* Its width is that of the widest hidden layer, or 1. */
struct network_size network_size_of(const phasm_network *network);

uint64_t network_size_parameters(struct network_size size, const struct codec *codec);

/* Finds only a guard, for the network that `result` holds. */
bool search_guard(const struct search *search, struct search_result *result, struct error *error);

bool search_network(const struct search *search, struct search_result *result, struct error *error);

#endif
