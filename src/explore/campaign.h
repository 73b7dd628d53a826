/* The course of one exploration: checks, a design, and then rounds that a model guides. It says
 * which samples to run and takes their results, and does not know how they are run. */
#ifndef PHASM_EXPLORE_CAMPAIGN_H
#define PHASM_EXPLORE_CAMPAIGN_H

#include "base/settings.h"
#include "explore/logbook.h"
#include "explore/space.h"

struct lesson {
    double share;  /* of the budget for training */
    unsigned from; /* the version to go on from, or 0 */
    bool is_draft; /* it is to guide a round, and never to answer */
};

struct campaign_brief {
    const struct space *space; /* outlives the campaign, as do the strings */
    const char *folder;
    const char *live; /* a row with the live call's inputs */
    struct settings settings;
    unsigned number; /* of earlier campaigns in this process, so that it draws other points */

    /* Trains and waits. Returns the new version, or 0 on failure. */
    unsigned (*train)(void *context, const struct lesson *lesson, struct error *error);
    void *context;
};

struct campaign;

/* Null on failure. */
struct campaign *campaign_new(const struct campaign_brief *brief, struct error *error);

/* The most samples in a batch. */
size_t campaign_capacity(const struct campaign *campaign);

/* The next batch, once every result of the last is taken. It is empty at the end. May train. */
bool campaign_plan(struct campaign *campaign, struct samples *samples, struct error *error);

bool campaign_take(struct campaign *campaign, const struct result *result, struct error *error);

struct campaign_totals {
    size_t samples; /* that were recorded */
    size_t lost;
    bool trained;
};

/* Writes out what it can, however it ended, and frees it. Accepts null. */
struct campaign_totals campaign_close(struct campaign *campaign);

#endif
