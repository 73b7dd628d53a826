/* docs/explore.md says how the budgets are divided, and why the promise survives guidance. */
#include "explore/campaign.h"

#include "base/log.h"
#include "base/random.h"
#include "explore/guide.h"
#include "explore/influence.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BATCH_BYTES = 16 << 20,
    MOST_IN_BATCH = 1 << 16,
    FEWEST_IN_ROUND = 100,
    MOST_IN_ROUND = 1 << 20,
};

/* Of the samples, for the design that guided rounds follow. It has at least this many divided by
 * the share of wrong answers that the promise allows: the rows that test a promise all come from
 * it. */
#define DESIGN_SHARE (1.0 / 3)
#define DESIGN_FAILURES 20

/* Of the budget for training, for all the drafts together. */
#define DRAFT_SHARE 0.4

enum phase {
    PHASE_START,
    PHASE_LIVE, /* the live call's own inputs, which must finish */
    PHASE_INFLUENCE,
    PHASE_DESIGN,
    PHASE_GUIDED,
    PHASE_LIVE_AGAIN, /* in the program's own process, to see whether samples left anything behind
                       */
    PHASE_END,
};

struct campaign {
    struct campaign_brief brief;
    const struct binding *binding;
    enum phase phase;
    struct influence *influence;
    struct logbook logbook;
    size_t capacity;
    char *rows; /* a batch, then the live call's result */
    double *point;

    struct design design; /* of the round under way; in a guided one, its candidates */
    uint32_t *chosen;     /* null, or which of those to run */
    uint64_t next;
    uint64_t end;

    unsigned rounds_left; /* to be guided */
    uint64_t samples_left;
    double training_left; /* a share */
    double draft_share;
    unsigned version; /* of the latest draft */
    struct guide *guide;
    size_t judged; /* samples of this round that it could answer, and those that it got wrong */
    size_t wrong;
    bool trained;
};

/* ---- Dividing the budget -------------------------------------------------------------------- */

/* A model of a grid answers only on the grid, and a user's own model is not ours to redraft. */
static void divide_samples(struct campaign *campaign) {
    const struct settings *settings = &campaign->brief.settings;
    const struct own_model *own = &campaign->binding->own;
    uint64_t samples = settings->explore.samples;
    double designed = fmax(round(DESIGN_SHARE * (double)samples),
                           round(DESIGN_FAILURES / (1 - settings->promise)));
    double rounds =
        fmin(settings->explore.rounds - 1.0, floor(((double)samples - designed) / FEWEST_IN_ROUND));
    if (rounds >= 1 && settings->job.ranks == 1 && settings->explore.design != DESIGN_GRID &&
        !own->path && !own->functions.run) {
        campaign->rounds_left = (unsigned)rounds;
        campaign->samples_left = samples - (uint64_t)designed;
        campaign->draft_share = DRAFT_SHARE / rounds;
    }
    campaign->training_left = 1;
}

/* The ranks of a job must agree on it, so they cannot go by what the folder holds at the moment. */
static uint64_t seed_of(const struct campaign_brief *brief) {
    const struct launch *job = &brief->settings.job;
    uint64_t occasion =
        job->ranks > 1 ? job->identity + brief->number : brief->space->captured_rows;
    return random_mix(random_mix(brief->settings.seed + 1) + occasion);
}

static bool lay_out_design(struct campaign *campaign, struct error *error) {
    const struct campaign_brief *brief = &campaign->brief;
    const struct launch *job = &brief->settings.job;
    campaign->design = (struct design){brief->settings.explore.design, brief->space->axis_count,
                                       brief->settings.explore.samples - campaign->samples_left,
                                       .seed = seed_of(brief)};
    if (!design_prepare(&campaign->design, brief->space->most_levels, error)) {
        return false;
    }
    campaign->next = campaign->design.count * job->rank / job->ranks;
    campaign->end = campaign->design.count * (job->rank + 1) / job->ranks;
    return true;
}

struct campaign *campaign_new(const struct campaign_brief *brief, struct error *error) {
    const struct binding *binding = brief->space->binding;
    struct campaign *campaign = calloc(1, sizeof *campaign);
    if (!campaign) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    size_t capacity = BATCH_BYTES / binding->row_bytes;
    capacity = (capacity < MOST_IN_BATCH ? capacity : MOST_IN_BATCH) + binding->variable_count + 1;
    *campaign = (struct campaign){*brief,
                                  binding,
                                  .influence = influence_new(brief->space, seed_of(brief)),
                                  .logbook = {binding, .folder = brief->folder},
                                  .capacity = capacity,
                                  .rows = calloc(capacity + 1, binding->row_bytes),
                                  .point = calloc(brief->space->axis_count, sizeof(double))};
    divide_samples(campaign);
    if (!((campaign->influence && campaign->rows && campaign->point) || FAIL_MEMORY(error)) ||
        !lay_out_design(campaign, error) || !logbook_open(&campaign->logbook, error)) {
        campaign_close(campaign);
        return NULL;
    }
    return campaign;
}

size_t campaign_capacity(const struct campaign *campaign) {
    return campaign->capacity;
}

/* ---- Rounds --------------------------------------------------------------------------------- */

static bool train(struct campaign *campaign, bool is_draft, struct error *error) {
    struct lesson lesson = {is_draft ? campaign->draft_share : campaign->training_left,
                            campaign->version, is_draft};
    campaign->training_left -= lesson.share;
    campaign->version = campaign->brief.train(campaign->brief.context, &lesson, error);
    return campaign->version > 0;
}

static bool begin_guided_round(struct campaign *campaign, struct error *error) {
    const struct space *space = campaign->brief.space;
    uint64_t count = campaign->samples_left / campaign->rounds_left--;
    count = count < MOST_IN_ROUND ? count : MOST_IN_ROUND;
    campaign->samples_left -= count;
    campaign->next = campaign->judged = campaign->wrong = 0;
    campaign->end = count;
    design_release(&campaign->design);
    campaign->design = (struct design){DESIGN_RANDOM, space->axis_count, GUIDE_CANDIDATES * count,
                                       .seed = random_mix(campaign->design.seed) + 1};
    if (!train(campaign, true, error)) {
        return false;
    }
    guide_free(campaign->guide);
    campaign->guide = guide_new(space, campaign->brief.folder, campaign->version, error);
    if (!campaign->guide) {
        return false;
    }
    free(campaign->chosen);
    campaign->chosen = guide_choose(campaign->guide, &campaign->design, (size_t)count);
    return campaign->chosen || FAIL_MEMORY(error);
}

/* The draft had not seen these samples, and they are the hardest that it could find. */
static bool tolerance_is_met(const struct campaign *campaign) {
    size_t judged = campaign->judged;
    log_message(PHASM_LOG_INFO,
                "%s: draft %u chose %llu hard samples, and was within tolerance on %zu of the %zu "
                "that it could answer",
                campaign->binding->name, campaign->version, (unsigned long long)campaign->end,
                judged - campaign->wrong, judged);
    return 2 * judged > campaign->end &&
           (double)campaign->wrong <= (1 - campaign->brief.settings.promise) * (double)judged;
}

static bool end_round(struct campaign *campaign, struct error *error) {
    bool is_design = campaign->phase == PHASE_DESIGN;
    if (!logbook_flush(&campaign->logbook, error) ||
        (is_design && !logbook_write_timings(&campaign->logbook, error))) {
        return false;
    }
    if ((is_design || !tolerance_is_met(campaign)) && campaign->rounds_left > 0) {
        campaign->phase = PHASE_GUIDED;
        return begin_guided_round(campaign, error);
    }
    campaign->phase = PHASE_LIVE_AGAIN;
    return true;
}

/* A job trains once, when its last rank ends. */
static bool conclude(struct campaign *campaign, struct error *error) {
    const struct settings *settings = &campaign->brief.settings;
    logbook_announce(&campaign->logbook);
    if (settings->explore.rounds == 0 || settings->job.ranks > 1 ||
        campaign->binding->own.functions.run) {
        return true;
    }
    return campaign->trained = train(campaign, false, error);
}

/* ---- Batches -------------------------------------------------------------------------------- */

static size_t fill_from_design(struct campaign *campaign) {
    size_t count = 0;
    for (; count < campaign->capacity && campaign->next < campaign->end; count++) {
        uint64_t index = campaign->next++;
        design_point(&campaign->design, campaign->chosen ? campaign->chosen[index] : index,
                     campaign->point);
        space_fill(campaign->brief.space, campaign->point,
                   campaign->rows + count * campaign->binding->row_bytes);
    }
    return count;
}

static size_t fill_from_live_call(struct campaign *campaign) {
    memcpy(campaign->rows, campaign->brief.live, campaign->binding->row_bytes);
    return 1;
}

/* Gives `count` samples, or else moves on to another phase. */
static bool step(struct campaign *campaign, size_t *count, struct error *error) {
    switch (campaign->phase) {
    case PHASE_START:
        campaign->phase = PHASE_LIVE;
        *count = fill_from_live_call(campaign);
        return true;
    case PHASE_LIVE:
    case PHASE_INFLUENCE:
        *count = influence_plan(campaign->influence, campaign->rows);
        campaign->phase = *count > 0 ? PHASE_INFLUENCE : PHASE_DESIGN;
        return *count > 0 || influence_judge(campaign->influence, error);
    case PHASE_DESIGN:
    case PHASE_GUIDED:
        if ((*count = fill_from_design(campaign)) > 0) {
            return true;
        }
        if (!end_round(campaign, error)) {
            return false;
        }
        if (campaign->phase == PHASE_LIVE_AGAIN && campaign->brief.settings.explore.workers == 0) {
            *count = fill_from_live_call(campaign);
        }
        return true;
    default:
        campaign->phase = PHASE_END;
        return conclude(campaign, error);
    }
}

bool campaign_plan(struct campaign *campaign, struct samples *samples, struct error *error) {
    *samples = (struct samples){campaign->rows, 0};
    while (samples->count == 0 && campaign->phase != PHASE_END) {
        if (!step(campaign, &samples->count, error)) {
            return false;
        }
    }
    return true;
}

static bool take_live(struct campaign *campaign, const struct result *result, struct error *error) {
    size_t row_bytes = campaign->binding->row_bytes;
    char *first = campaign->rows + campaign->capacity * row_bytes;
    if (result->fate == FATE_REFUSED || result->fate == FATE_UNREADABLE ||
        (result->fate != FATE_FINISHED && campaign->brief.settings.explore.workers == 0)) {
        return FAIL(error, PHASM_ERROR_BINDING,
                    "on the live call's own inputs, the original %s; check the binding, or explore "
                    "from another call",
                    fate_name(result->fate));
    }
    if (result->fate != FATE_FINISHED) {
        return FAIL(
            error, PHASM_ERROR_BINDING,
            "on the live call's own inputs, the original %s in a forked worker; if it needs the "
            "program's threads (as OpenMP does), shared memory or connections, set "
            "PHASM_WORKERS=0%s",
            fate_name(result->fate),
            result->fate == FATE_HUNG ? ", and if it is slow, PHASM_SAMPLE_SECONDS" : "");
    }
    if (campaign->phase == PHASE_LIVE) {
        memcpy(first, result->row, row_bytes);
    } else if (memcmp(first, result->row, row_bytes) != 0) {
        log_message(
            PHASM_LOG_ERROR,
            "%s: warning: the original's answer depends on the calls before it, so the samples "
            "and this run's own results may be off; explore with PHASM_WORKERS above 0",
            campaign->binding->name);
    }
    return true;
}

bool campaign_take(struct campaign *campaign, const struct result *result, struct error *error) {
    if (campaign->phase == PHASE_LIVE || campaign->phase == PHASE_LIVE_AGAIN) {
        return take_live(campaign, result, error);
    }
    if (campaign->phase == PHASE_INFLUENCE) {
        influence_take(campaign->influence, result);
        return true;
    }
    if (campaign->guide && result->fate == FATE_FINISHED) {
        double missed = guide_error(campaign->guide, result->row);
        campaign->judged += isnan(missed) ? 0 : 1;
        campaign->wrong += missed > 1;
    }
    return logbook_add(&campaign->logbook, result, campaign->phase == PHASE_GUIDED, error);
}

struct campaign_totals campaign_close(struct campaign *campaign) {
    if (!campaign) {
        return (struct campaign_totals){0};
    }
    struct error too_late;
    logbook_flush(&campaign->logbook, &too_late);
    struct campaign_totals totals = {campaign->logbook.written, campaign->logbook.lost,
                                     campaign->trained};
    logbook_release(&campaign->logbook);
    design_release(&campaign->design);
    guide_free(campaign->guide);
    free(campaign->influence);
    free(campaign->chosen);
    free(campaign->rows);
    free(campaign->point);
    free(campaign);
    return totals;
}
