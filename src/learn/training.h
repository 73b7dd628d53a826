/* What the steps of a training run share. train.c has their order. */
#ifndef PHASM_LEARN_TRAINING_H
#define PHASM_LEARN_TRAINING_H

#include "learn/features.h"
#include "learn/findings.h"
#include "learn/share.h"
#include "learn/train.h"

enum {
    /* The memory goes to the rows, a copy of those to train on, their features, and the rest. */
    MEMORY_SHARES = 4
};

struct training {
    const char *folder;
    const struct train_options *options;
    struct binding *binding;
    struct binding *without_isos; /* null unless the codec stands on it, for a raw module */
    struct codec *codec;
    struct model *parent; /* null, or the native model whose weights it goes on from */
    size_t row_count;     /* that have the latest fixed values */
    char *usable;         /* a copy of the training rows that can be learned from */
    size_t usable_count;
    struct decoys decoys;
    float *feature_memory[2]; /* of a search's training and tuning rows */
    struct share share;       /* without a team unless other ranks take part */
    struct findings findings;

    struct model_module module; /* all zero unless the model is a user's PyTorch file */
    struct module *running;     /* that module, unless it is lowered */
};

static inline struct row_list training_usable(const struct training *training) {
    return (struct row_list){training->usable, training->binding->row_bytes, NULL,
                             training->usable_count};
}

static inline struct backend_place training_place(const struct training *training) {
    const struct fit_options *fit = &training->options->fit;
    return (struct backend_place){fit->plugin_path, fit->device, fit->threads};
}

/* training_rows.c */
bool training_read_rows(struct training *training, struct error *error);
bool training_divide_rows(struct training *training, struct error *error);
bool training_fit_codec(struct training *training, struct error *error);

/* A search on all the usable rows, as yet without features or a size. */
struct search training_search(const struct training *training);

/* These give the search the features of its rows, and then decoys that lie away from those. False
 * if memory ran out. */
bool training_encode_rows(struct training *training, struct search *search);
bool training_encode_rows_by(struct training *training, struct search *search,
                             features_encoder *encode);
bool training_make_decoys(struct training *training, struct search *search);

/* If other ranks take part, gives each the features of its own rows, and the search the leader's.
 */
bool training_share_features(struct training *training, struct search *search, struct error *error);

/* training_network.c: finds a network of our own, and its guard. */
bool training_find_network(struct training *training, struct error *error);

/* training_module.c: reads the file that the options or the binding name, if they name one. */
bool training_read_module(struct training *training, struct error *error);

/* Opens a module that has its probes, and either lowers it into `*network` or leaves it running. */
bool training_open_module(struct training *training, struct model_module *module,
                          const struct codec *codec, phasm_network **network, struct error *error);

/* Fine-tunes the training's own if that is wanted, lowers it if that is possible, and finds its
 * guard. */
bool training_take_module(struct training *training, struct error *error);

/* training_trust.c: stores the module without a promise, unless the rows, if any, show it wrong. */
bool training_trust_module(struct training *training, struct trained *trained, struct error *error);

/* training_promise.c */
struct model_parts training_parts(const struct training *training);
bool training_set_threshold(struct training *training, struct error *error);
bool training_measure_and_save(struct training *training, struct trained *trained,
                               struct error *error);

/* Keeps a program that names this file from answering with it unmeasured. */
void training_note_refusal(const struct training *training, const struct model_module *module);

#endif
