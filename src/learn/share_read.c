/* Reads a rank's stripes, and gathers the leader's sample. */
#include "learn/share.h"

#include "backend/backend.h"
#include "base/log.h"
#include "base/text.h"
#include "learn/orders.h"
#include "store/folder.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Enough that every rank sees each stage of a run, and gets a like part of what is held out. */
    STRIPES_PER_RANK = 257
};

#define SHARED_FOLDER_ADVICE "all ranks need the same PHASM_DIR, on a shared file system"

struct read_order {
    uint64_t fingerprint;
    size_t folder_bytes;
    size_t files;
    struct capture_stripes stripes;
    size_t sampled;
};

static void accept_order(struct share *share, const struct read_order *order) {
    share->stripes = order->stripes;
    share->stripes.reader = share->team->rank;
    share->sampled = order->sampled;
}

/* Lists which of the sampled rows lie in a rank's stripes, and where among its rows. Either list
 * may be null. Returns their count. */
static size_t find_sampled(const struct share *share, size_t rank, uint32_t *in_sample,
                           uint32_t *in_share) {
    const struct capture_stripes *stripes = &share->stripes;
    size_t count = 0;
    for (size_t i = 0; i < share->sampled; i++) {
        uint64_t row = captures_sample(i, share->sampled, stripes->rows);
        uint64_t stripe = row / stripes->length;
        if (stripe % stripes->readers != rank) {
            continue;
        }
        if (in_sample) {
            in_sample[count] = (uint32_t)i;
        }
        if (in_share) {
            in_share[count] =
                (uint32_t)(stripe / stripes->readers * stripes->length + row % stripes->length);
        }
        count++;
    }
    return count;
}

/* This rank's sampled rows, end to end, for the caller to free. */
static char *pack_sampled(const struct share *share, size_t *count) {
    struct row_list list = {share->read.rows, share->binding->row_bytes,
                            team_allocate(share->team, share->read.count, sizeof(uint32_t)), 0};
    log_message(PHASM_LOG_DEBUG, "%s: rank %zu has read %zu rows", share->binding->name,
                share->team->rank, share->read.count);
    *count = list.count = find_sampled(share, share->team->rank, NULL, list.indices);
    char *packed = row_list_pack(&list);
    if (!packed) {
        team_abandon_for_memory(share->team);
    }
    free(list.indices);
    return packed;
}

static void gather_sample(const struct share *share, char *sample) {
    const struct team *team = share->team;
    size_t row_bytes = share->binding->row_bytes;
    uint32_t *places = team_allocate(team, share->sampled, sizeof *places);
    for (size_t rank = 0; rank < team->size; rank++) {
        size_t count = find_sampled(share, rank, places, NULL);
        char *packed =
            rank == 0 ? pack_sampled(share, &count) : team_allocate(team, count, row_bytes);
        if (rank > 0) {
            team_receive(team, rank, packed, count * row_bytes);
            team_wait(team);
        }
        for (size_t i = 0; i < count; i++) {
            memcpy(sample + places[i] * row_bytes, packed + i * row_bytes, row_bytes);
        }
        free(packed);
    }
    free(places);
}

static struct read_order plan_reading(const struct share *share, const char *folder,
                                      const struct capture_totals *totals, size_t most) {
    uint64_t ranks = share->team->size;
    uint64_t rows = ranks * most < UINT32_MAX ? ranks * most : UINT32_MAX;
    rows = totals->rows < rows ? totals->rows : rows;
    return (struct read_order){share->binding->fingerprint,
                               strlen(folder) + 1,
                               totals->files,
                               {rows, rows / (ranks * STRIPES_PER_RANK) + 1, ranks, 0},
                               rows < most ? rows : most};
}

/* The leader alone lists the files, since others may still be appending to them. */
bool share_read(struct share *share, const char *folder, const struct binding *binding, size_t most,
                struct captures *sample, struct error *error) {
    const struct team *team = share->team;
    *sample = (struct captures){0};
    struct listed_shard *files = captures_list(folder, binding, &sample->totals, error);
    if (!files) {
        return false;
    }
    share->binding = binding;
    struct read_order order = plan_reading(share, folder, &sample->totals, most);
    order_give(team, ORDER_READ);
    team_broadcast(team, &order, sizeof order);
    team_broadcast_new(team, folder, order.folder_bytes);
    team_broadcast(team, files, order.files * sizeof *files);
    accept_order(share, &order);
    bool read = captures_read_stripes(folder, binding, files, order.files, &share->stripes,
                                      &share->read, error);
    free(files);
    if (!team_agree(team, read, error)) {
        return false;
    }
    char *rows = sample->rows = team_allocate(team, share->sampled, binding->row_bytes);
    sample->count = share->sampled;
    gather_sample(share, rows);
    share->hashes = team_allocate(team, share->sampled, sizeof *share->hashes);
    for (size_t i = 0; i < share->sampled; i++) {
        share->hashes[i] = split_hash_inputs(binding, rows + i * binding->row_bytes);
    }
    return true;
}

static bool read_as_ordered(struct share *share, const struct read_order *order, const char *folder,
                            const struct listed_shard *files, struct error *error) {
    share->binding = share->own_binding = folder_binding(folder, error);
    if (share->binding &&
        (share->binding->fingerprint == order->fingerprint ||
         FAIL(error, PHASM_ERROR_BINDING, "%s has another binding", folder)) &&
        captures_read_stripes(folder, share->binding, files, order->files, &share->stripes,
                              &share->read, error)) {
        return true;
    }
    struct error cause = *error;
    return FAIL(error, cause.result, "%s; " SHARED_FOLDER_ADVICE, cause.text);
}

void share_follow_read(struct share *share, const char *plugin_path) {
    const struct team *team = share->team;
    struct read_order order;
    team_broadcast(team, &order, sizeof order);
    char *folder = team_broadcast_new(team, NULL, order.folder_bytes);
    struct listed_shard *files = team_broadcast_new(team, NULL, order.files * sizeof *files);
    accept_order(share, &order);
    struct error error;
    if (team_agree(team, read_as_ordered(share, &order, folder, files, &error), &error)) {
        size_t count = 0;
        char *packed = pack_sampled(share, &count);
        team_send(team, 0, packed, count * share->binding->row_bytes);
        team_wait(team);
        free(packed);
        backend_load(plugin_path, &error); /* while the leader is busy; a failure comes up again */
    }
    free(files);
    free(folder);
}

void share_release(struct share *share) {
    binding_free(share->own_binding);
    free(share->read.rows);
    free(share->hashes);
    for (size_t i = 0; i < COUNT_OF(share->memory); i++) {
        free(share->memory[i]);
    }
    *share = (struct share){.team = share->team};
}
