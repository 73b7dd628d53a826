/* On several ranks, the leader runs a training as a lone process does, and calls on the others for
 * the parts that they share. Between those they wait for its next order. */
#ifndef PHASM_LEARN_ORDERS_H
#define PHASM_LEARN_ORDERS_H

#include "learn/fit.h"

enum order {
    ORDER_END,
    ORDER_WAIT, /* shows that the leader is alive */
    ORDER_READ,
    ORDER_ENCODE,
    ORDER_FIT,
};

/* The leader's side. Each is followed by what the order's own function sends. */
static inline void order_give(const struct team *team, enum order order) {
    team_broadcast(team, &order, sizeof order);
}

/* Has the others call fit_network with the same network and budget, as the leader then must. */
void order_fit(const struct team *team, phasm_network *network, const struct fit_options *options);

/* The others' side, until ORDER_END. Of `own` it takes the device, threads, plugin and callback.
 * Every failure is the leader's to report. */
void orders_follow(const struct team *team, const struct fit_options *own);

#endif
