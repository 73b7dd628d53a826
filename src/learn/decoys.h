/* Decoys are made-up inputs that pass the range check but lie away from every captured call. The
 * inputs of calls that failed serve as decoys too.
 *
 * Nothing makes a network's last layer tell such inputs from real ones, and for data along a
 * winding curve it does not. So where there are decoys, the network is also trained to flag them in
 * one more output. That output is dropped afterwards; the features behind it stay, and the guard
 * reads them. */
#ifndef PHASM_LEARN_DECOYS_H
#define PHASM_LEARN_DECOYS_H

#include "learn/examiner.h"
#include "learn/fit.h"

/* Their outputs mean nothing. Both lists are empty if good calls fill their ranges. */
struct decoys {
    struct row_list training; /* near the calls and far from them */
    struct row_list testing;  /* from all over the ranges */
    char *memory;             /* for the owner to free */
};

struct decoy_source {
    const struct binding *binding;
    const struct codec *codec;
    const struct row_list *training; /* the usable rows */
    const struct row_list *captured; /* those and the others */
    const struct fit_rows *training_features;
    const struct fit_rows *tuning_features; /* show how far a real call may be from the others */
    size_t most;
    uint64_t seed;
};

/* False if memory ran out. */
bool decoys_make(const struct decoy_source *source, struct decoys *decoys);

/* Gives every row the extra target, and adds the decoys. `width_out` is the codec's, or 0 to leave
 * out every other target. Returns the one allocation that `joined` points into; null if memory ran
 * out. */
float *decoys_join(const struct codec *codec, size_t width_out, const struct fit_rows *real,
                   const struct row_list *decoys, struct fit_rows *joined);

#endif
