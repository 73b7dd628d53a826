/* Sends every rank what the leader made of its sample, and turns each one's rows into features. */
#include "learn/share.h"

#include "backend/backend.h"
#include "learn/features.h"
#include "learn/orders.h"
#include "learn/permit.h"
#include "optics/types.h"

#include <math.h>
#include <stdlib.h>

struct encode_order {
    struct permit permit;
    size_t most; /* training rows of one rank */
    size_t decoy_count;
    double decoys_per_row;
    size_t tuning_count;
    bool weighted;
    size_t codec_counts[CODEC_ARRAY_COUNT];
};

/* What comes with that order. */
struct materials {
    const struct codec *codec;
    unsigned char *permit_table;
    char *decoys;
    struct fit_rows tuning;
};

/* ---- On every rank -------------------------------------------------------------------------- */

static size_t targets_per_row(const struct encode_order *order, const struct codec *codec) {
    return codec_features(codec, SIDE_OUT) + (order->decoy_count > 0);
}

static struct row_list permitted_rows(const struct share *share, const struct permit *permit,
                                      const unsigned char *table) {
    size_t row_bytes = share->binding->row_bytes;
    struct row_list list = {share->read.rows, row_bytes,
                            team_allocate(share->team, share->read.count, sizeof(uint32_t)), 0};
    for (size_t i = 0; i < share->read.count; i++) {
        if (permit_allows(permit, table, share->binding, captures_striped(&share->stripes, i),
                          list.rows + i * row_bytes)) {
            list.indices[list.count++] = (uint32_t)i;
        }
    }
    return list;
}

/* Ranks take the decoys in turn, and as many for each real row as the sample has. */
static float *join_decoys(struct share *share, const struct encode_order *order,
                          const struct materials *materials) {
    const struct team *team = share->team;
    size_t count = (size_t)ceil(order->decoys_per_row * (double)share->training.count);
    struct row_list decoys = {materials->decoys, share->binding->row_bytes,
                              team_allocate(team, count, sizeof(uint32_t)), count};
    for (size_t i = 0; i < count; i++) {
        decoys.indices[i] = (uint32_t)((team->rank + i * team->size) % order->decoy_count);
    }
    float *joined = decoys_join(materials->codec, codec_features(materials->codec, SIDE_OUT),
                                &share->training, &decoys, &share->training);
    free(decoys.indices);
    return joined;
}

static struct fit_rows own_tuning_rows(const struct team *team, const struct encode_order *order,
                                       const struct materials *materials) {
    const struct fit_rows *all = &materials->tuning;
    size_t first = team->rank * all->count / team->size;
    size_t first_target = first * targets_per_row(order, materials->codec);
    return (struct fit_rows){(team->rank + 1) * all->count / team->size - first,
                             all->inputs + first * codec_features(materials->codec, SIDE_IN),
                             all->targets + first_target,
                             order->weighted ? all->weights + first_target : NULL};
}

/* Returns the count of real training rows on all ranks. */
static size_t encode(struct share *share, const struct encode_order *order,
                     const struct materials *materials) {
    struct row_list rows = permitted_rows(share, &order->permit, materials->permit_table);
    float *memory = features_encode(materials->codec, &rows, order->most, &share->training);
    free(rows.indices);
    free(share->read.rows);
    share->read.rows = NULL;
    if (!memory) {
        team_abandon_for_memory(share->team);
    }
    features_weigh(materials->codec, &share->training, &(struct fit_rows){0});
    double count = (double)share->training.count;
    if (order->decoy_count > 0) {
        float *joined = join_decoys(share, order, materials);
        free(memory);
        if (!(memory = joined)) {
            team_abandon_for_memory(share->team);
        }
    }
    share->memory[0] = memory;
    share->training.weights = order->weighted ? share->training.weights : NULL;
    share->tuning = own_tuning_rows(share->team, order, materials);
    team_add_up(share->team, &count, 1);
    return (size_t)count;
}

/* On the other ranks this fills them in. */
static void broadcast_materials(struct share *share, const struct encode_order *order,
                                struct materials *materials) {
    const struct team *team = share->team;
    struct fit_rows *tuning = &materials->tuning;
    size_t row_floats = order->tuning_count * sizeof(float);
    size_t target_bytes = row_floats * targets_per_row(order, materials->codec);
    unsigned char *table = team_broadcast_new(team, materials->permit_table, order->permit.bytes);
    char *decoys =
        team_broadcast_new(team, materials->decoys, order->decoy_count * share->binding->row_bytes);
    share->memory[1] = team_broadcast_new(team, tuning->inputs,
                                          row_floats * codec_features(materials->codec, SIDE_IN));
    share->memory[2] = team_broadcast_new(team, tuning->targets, target_bytes);
    share->memory[3] =
        team_broadcast_new(team, tuning->weights, order->weighted ? target_bytes : 0);
    if (team->rank > 0) {
        *materials = (struct materials){
            materials->codec,
            table,
            decoys,
            {order->tuning_count, share->memory[1], share->memory[2], share->memory[3]}};
    }
}

static size_t receive_and_encode(struct share *share, const struct encode_order *order,
                                 struct materials materials) {
    broadcast_materials(share, order, &materials);
    size_t count = encode(share, order, &materials);
    free(materials.permit_table);
    free(materials.decoys);
    return count;
}

/* ---- The two sides -------------------------------------------------------------------------- */

bool share_encode(struct share *share, const struct row_list *kept, const struct split *split,
                  size_t most, struct search *search, size_t *trained_rows, struct error *error) {
    const struct team *team = share->team;
    struct encode_order order = {.most = most,
                                 .decoy_count = search->decoys.training.count,
                                 .decoys_per_row = (double)search->decoys.training.count /
                                                   fmax(1, (double)*trained_rows),
                                 .tuning_count = search->tuning_features.count,
                                 .weighted = search->tuning_features.weights != NULL};
    struct materials materials = {search->codec,
                                  permit_make(&order.permit, share->stripes.rows, share->hashes,
                                              share->sampled, share->binding, kept, split),
                                  row_list_pack(&search->decoys.training), search->tuning_features};
    struct codec_array arrays[CODEC_ARRAY_COUNT];
    codec_arrays(search->codec, arrays);
    for (size_t i = 0; i < CODEC_ARRAY_COUNT; i++) {
        order.codec_counts[i] = arrays[i].count;
    }
    order_give(team, ORDER_ENCODE);
    team_broadcast(team, &order, sizeof order);
    for (size_t i = 0; i < CODEC_ARRAY_COUNT; i++) {
        team_broadcast_new(team, arrays[i].data, arrays[i].count * type_size(arrays[i].type));
    }
    if (!team_agree(team, (materials.permit_table && materials.decoys) || FAIL_MEMORY(error),
                    error)) {
        free(materials.permit_table);
        free(materials.decoys);
        return false;
    }
    *trained_rows = receive_and_encode(share, &order, materials);
    search->training_features = share->training;
    search->tuning_features = share->tuning;
    search->options.team = team;
    return true;
}

static struct codec *receive_codec(const struct share *share, const struct encode_order *order,
                                   struct error *error) {
    struct codec_array arrays[CODEC_ARRAY_COUNT];
    void *memory[CODEC_ARRAY_COUNT];
    codec_arrays(NULL, arrays);
    for (size_t i = 0; i < CODEC_ARRAY_COUNT; i++) {
        arrays[i].count = order->codec_counts[i];
        arrays[i].data = memory[i] =
            team_broadcast_new(share->team, NULL, arrays[i].count * type_size(arrays[i].type));
    }
    struct codec *codec = codec_load(share->binding, arrays, error);
    for (size_t i = 0; i < CODEC_ARRAY_COUNT; i++) {
        free(memory[i]);
    }
    return codec;
}

void share_follow_encode(struct share *share, const char *plugin_path) {
    struct encode_order order;
    struct error error;
    team_broadcast(share->team, &order, sizeof order);
    struct codec *codec = receive_codec(share, &order, &error);
    if (team_agree(share->team, codec && backend_load(plugin_path, &error), &error)) {
        receive_and_encode(share, &order, (struct materials){.codec = codec});
    }
    codec_free(codec);
}
