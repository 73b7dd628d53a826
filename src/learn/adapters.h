/* The TorchScript module that fine-tuning trains: a user's module, perhaps between linear layers.
 */
#ifndef PHASM_LEARN_ADAPTERS_H
#define PHASM_LEARN_ADAPTERS_H

#include "script/body.h"

/* How the layer before the body starts. */
enum entrance {
    ENTRANCE_NONE,
    ENTRANCE_IN_PLACE, /* it hands on the first values as they are */
    ENTRANCE_MIXED,    /* it gives random mixtures of the inputs, at unit spread */
};

struct adapters {
    const struct module_request *request;
    const struct module *body;
    enum entrance entrance;
    bool has_exit; /* a layer after the body, which sees the body's outputs scaled by these */
    const double *centers;
    const double *scales;
    uint64_t seed;
};

/* The script's method takes rows as tune_module does, and gives what the body makes of them. */
void adapters_write_probe(struct script *script, const struct adapters *adapters);

/* Its method maps those rows to targets. What it saves maps values to values. */
void adapters_write(struct script *script, const struct adapters *adapters);

/* Of what is saved. */
phasm_convention adapters_convention(const struct adapters *adapters);

#endif
