/* Which version of a surrogate's model is in use. docs/versions.md gives the rule. */
#ifndef PHASM_STORE_CURRENT_H
#define PHASM_STORE_CURRENT_H

#include "store/model.h"

enum current_reason {
    CURRENT_NEWEST,
    CURRENT_CHOSEN, /* by `phasm use` */
    CURRENT_PINNED,
};

struct current {
    unsigned version; /* also if it does not load; 0 if none could be picked */
    enum current_reason reason;
    unsigned passed_over; /* the highest later version, if it did not keep its promise; or 0 */
};

/* Loads version `pin`, or if that is 0 the current one, as model_load_version does. The result has
 * not kept its promise only if it is pinned, or no earlier one could stand in. Null on failure. */
struct model *current_load(const char *folder, unsigned pin, const struct binding *binding,
                           struct current *current, struct error *error);

/* The same with no pin, for a caller that needs only the model. */
struct model *model_load_current(const char *folder, const struct binding *binding,
                                 struct error *error);

/* Logs that a later version was passed over, if one was. */
void current_warn(const char *surrogate, const struct current *current);

/* Makes a version current until a later one is stored. It must load, fit `binding` unless that is
 * null, and keep its promise. */
bool current_choose(const char *folder, unsigned version, const struct binding *binding,
                    struct error *error);

/* Changes whenever the current version may have, and costs far less than loading that. */
struct current_stamp {
    unsigned last;
    unsigned chosen;
    unsigned chosen_after;
};
struct current_stamp current_stamp(const char *folder);

#endif
