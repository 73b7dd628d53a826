/* One round of adapt mode: trains from the current model, and stores the result if it is better. */
#ifndef PHASM_LEARN_ROUND_H
#define PHASM_LEARN_ROUND_H

#include "learn/train.h"

struct round_request {
    const struct settings *settings;
    /* A program asks. It is no failure then that another job is training or just has, and the
     * budget in seconds starts small. */
    bool paced;
    unsigned distrusted; /* 0, or a version that audits switched off, and any good model beats */
};

/* As train_folder. `trained->version` is 0 if a paced round was not due. */
bool round_run(const char *folder, struct train_options options,
               const struct round_request *request, struct trained *trained, struct error *error);

#endif
