/* Carries the messages and the outcome of an exploration from the copy of the program that directs
 * it to the program, where the logger and PHASM_STRICT belong. */
#ifndef PHASM_RUNTIME_EXPLORE_RELAY_H
#define PHASM_RUNTIME_EXPLORE_RELAY_H

#include "explore/campaign.h"
#include "explore/detach.h"

struct exploration_outcome {
    struct campaign_totals totals;
    struct error error; /* PHASM_OK unless it failed */
};

/* Returns at once in the copy, whose messages go to the program from then on. In the program it
 * returns when the copy has ended, and fills in the outcome; as it does if there can be no copy. */
enum detach_side relay_detach(struct exploration_outcome *outcome);

/* Ends the copy. */
_Noreturn void relay_finish(const struct exploration_outcome *outcome);

#endif
