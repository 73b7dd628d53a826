/* One rank's share of the rows of a training run.
 *
 * Each rank reads every so-manyth stripe of the captures, and sends the leader its part of an even
 * sample: all rows, if one process's memory holds them. The leader divides and scales that sample
 * as a lone process would, so there is one split. Each rank then encodes those of its own rows that
 * the split lets it train on. */
#ifndef PHASM_LEARN_SHARE_H
#define PHASM_LEARN_SHARE_H

#include "learn/search.h"
#include "store/captures.h"

struct share {
    const struct team *team;
    const struct binding *binding;
    struct binding *own_binding; /* null on the leader */
    struct capture_stripes stripes;
    size_t sampled;       /* of the rows that all ranks read */
    struct captures read; /* by this rank; the rows are freed once they are encoded */
    uint64_t *hashes;     /* on the leader: of the sampled rows' inputs */

    /* What fit_network takes. */
    struct fit_rows training;
    struct fit_rows tuning;
    void *memory[4];
};

/* share_read.c. The leader's takes the place of captures_read; each rank reads up to `most` rows.
 */
bool share_read(struct share *share, const char *folder, const struct binding *binding, size_t most,
                struct captures *sample, struct error *error);
void share_follow_read(struct share *share, const char *plugin_path);
void share_release(struct share *share);

/* share_encode.c. Gives the leader's search the features of its share in place of the sample's, of
 * at most `most` training rows, and counts those of all ranks. `kept` is the sample as it was
 * split.
 * `*trained_rows` comes in as the count of real rows among the search's features. */
bool share_encode(struct share *share, const struct row_list *kept, const struct split *split,
                  size_t most, struct search *search, size_t *trained_rows, struct error *error);
void share_follow_encode(struct share *share, const char *plugin_path);

#endif
