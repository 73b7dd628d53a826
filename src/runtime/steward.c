/* Watches how many calls are refused, starts a trainer when a round is due, and swaps in whichever
 * version any job makes current. */
#include "runtime/adaptation.h"

#include "base/clock.h"
#include "base/log.h"
#include "runtime/predictor.h"
#include "runtime/torch_gate.h"
#include "store/captures.h"

#include <math.h>

/* A good guard refuses up to about this share of calls, and no training would change that. */
#define TOLERATED_SHARE 0.02
#define FADING_SECONDS 30.0

/* Between looks at the folder. Where it is large or slow, they are further apart. */
#define EAGER_SECONDS 0.25
#define CONTENT_SECONDS 2.0
#define WAIT_PER_LOOK 50

enum {
    TELLING_CALLS = 1000, /* fewer do not show that refusals are rare */
    TELLING_REFUSALS = 32,
    EXTRA_AUDITS = 4000,
    MOST_DOUBLINGS = 12, /* of the second's rest after a trainer has died */
};

static struct refusals count_refusals(phasm_surrogate *surrogate) {
    struct refusals total = {0};
    pthread_mutex_lock(&surrogate->lock);
    for (const struct worker *worker = surrogate->workers; worker; worker = worker->next) {
        for (int i = 0; i < FAULT_END; i++) {
            double count = (double)TALLY_LOAD(worker->counts[i]);
            total.calls += i == PHASM_COUNT_ANSWERED || i == PHASM_COUNT_AUDITED || i >= FAULT_FIRST
                               ? count
                               : 0;
            total.refused += adaptation_could_cure(i) ? count : 0;
        }
    }
    pthread_mutex_unlock(&surrogate->lock);
    return total;
}

/* Returns whether a better model is called for. */
static bool weigh_refusals(phasm_surrogate *surrogate, bool switched_off) {
    struct steward *steward = &surrogate->adaptation->steward;
    struct refusals total = count_refusals(surrogate);
    struct refusals *recent = &steward->recent;
    double now = clock_seconds();
    double fading = fmax(exp((steward->last_tick - now) / FADING_SECONDS),
                         TELLING_CALLS / fmax(recent->calls, TELLING_CALLS));
    recent->calls = fading * recent->calls + total.calls - steward->counted.calls;
    recent->refused = fading * recent->refused + total.refused - steward->counted.refused;
    steward->counted = total;
    steward->last_tick = now;
    bool many = switched_off || recent->refused > TOLERATED_SHARE * recent->calls;
    surrogate->adaptation->content = !many && recent->calls + 1 > TELLING_CALLS;
    return many && recent->refused >= TELLING_REFUSALS;
}

static void note_death(phasm_surrogate *surrogate, const char *cause) {
    struct steward *steward = &surrogate->adaptation->steward;
    double rest = exp2(fmin(steward->deaths++, MOST_DOUBLINGS));
    steward->next_start = clock_seconds() + rest;
    log_message(PHASM_LOG_ERROR, "%s: warning: %s. Adapting will try again after %.0f s",
                surrogate->binding->name, cause, rest);
}

static void listen_to_trainer(phasm_surrogate *surrogate) {
    struct steward *steward = &surrogate->adaptation->steward;
    struct error failure;
    enum trainer_news news = trainer_listen(&steward->trainer, &failure);
    if (news == TRAINER_DIED) {
        note_death(surrogate,
                   "the trainer died; if it ran out of memory, lower PHASM_TRAIN_MEMORY");
    } else if (news == TRAINER_FAILED &&
               ledger_read(surrogate->folder).rounds == steward->rounds_at_start) {
        note_death(surrogate, failure.text); /* since no entry in the ledger delays the next */
    } else if (news != TRAINER_WORKING) {
        steward->deaths = 0;
        if (news == TRAINER_FAILED) {
            log_message(PHASM_LOG_INFO, "%s: adapting will try again later: %s",
                        surrogate->binding->name, failure.text);
        }
    }
    steward->next_look = news == TRAINER_WORKING ? steward->next_look : 0;
}

static bool take_current_model(phasm_surrogate *surrogate) {
    const char *name = surrogate->binding->name;
    struct error error;
    enum refresh outcome = predictor_refresh(surrogate, &error);
    if (outcome == REFRESH_FAILED && !torch_gate_is_past_exit()) {
        log_message(PHASM_LOG_ERROR, "%s: warning: %s. Going on as before", name, error.text);
    } else if (outcome == REFRESH_SWAPPED) {
        log_message(PHASM_LOG_INFO, "%s: model %u answers from here on", name,
                    predictor_status(surrogate).version);
        struct steward *steward = &surrogate->adaptation->steward;
        steward->counted = count_refusals(surrogate);
        steward->recent = (struct refusals){0};
        steward->knows_switched_off = false;
        surrogate->adaptation->extra_audits = 0;
    }
    predictors_reclaim(surrogate);
    return outcome == REFRESH_SWAPPED;
}

/* Audits are the only true rows to be had of the regions that a model without captures answers. */
static void follow_ledger(phasm_surrogate *surrogate, const struct settings *settings) {
    struct adaptation *adaptation = surrogate->adaptation;
    struct steward *steward = &adaptation->steward;
    struct ledger ledger = ledger_read(surrogate->folder);
    struct predictor_status status = predictor_status(surrogate);
    if (steward->has_looked && ledger.rounds != steward->ledger.rounds) {
        adaptation->recorded = 0;
    }
    if (!steward->has_looked && ledger.rounds == 0 && status.answers &&
        !model_has_held_out_rows(surrogate->folder, status.version) &&
        captures_count_quietly(surrogate->folder, surrogate->binding) < EXTRA_AUDITS) {
        adaptation->extra_audits = EXTRA_AUDITS;
    }
    steward->has_looked = true;
    steward->ledger = ledger;
    adaptation->quota = ledger_rows_needed(&ledger, surrogate->binding, settings);
}

/* The ledger cannot tell rows of the present trouble from those captured before the first round, or
 * before a model was switched off. */
static bool has_own_rows(phasm_surrogate *surrogate, const struct settings *settings) {
    const struct adaptation *adaptation = surrogate->adaptation;
    struct predictor_status status = predictor_status(surrogate);
    bool matters =
        status.switched_off || (status.answers && adaptation->steward.ledger.rounds == 0);
    return !matters || adaptation->recorded >= ledger_fewest_rows(settings);
}

static void consider_round(phasm_surrogate *surrogate, const struct settings *settings) {
    struct steward *steward = &surrogate->adaptation->steward;
    if (steward->trainer.running || clock_seconds() < steward->next_start ||
        surrogate->capture_state != CAPTURE_READY || !has_own_rows(surrogate, settings)) {
        return;
    }
    enum lock_state lock = ledger_peek_at_lock(surrogate->folder);
    if (lock == LOCK_TAKEN || (lock == LOCK_UNSUPPORTED && settings->job.rank > 0) ||
        !ledger_is_due(surrogate->folder, &steward->ledger, surrogate->binding, settings)) {
        return;
    }
    struct predictor_status status = predictor_status(surrogate);
    struct error error;
    steward->rounds_at_start = steward->ledger.rounds;
    if (!trainer_start(&steward->trainer, surrogate, status.switched_off ? status.version : 0,
                       &error)) {
        note_death(surrogate, error.text);
    }
}

/* The ledger is read first. A round that it shows has stored its model, which is then not missed.
 */
static void look_at_folder(phasm_surrogate *surrogate, bool eager) {
    struct settings settings = runtime_settings();
    /* A round holds to a stricter promise of the model, and needs the rows for that. */
    settings.promise = fmax(settings.promise, predictor_status(surrogate).promise);
    double start = clock_seconds();
    double work = clock_thread_seconds();
    follow_ledger(surrogate, &settings);
    bool swapped = take_current_model(surrogate);
    if (!swapped && eager) {
        consider_round(surrogate, &settings);
    }
    double end = clock_seconds();
    surrogate->adaptation->steward.next_look =
        end +
        fmax(eager ? EAGER_SECONDS : CONTENT_SECONDS,
             fmax(end - start, WAIT_PER_LOOK * (swapped ? 0 : clock_thread_seconds() - work)));
}

void steward_tick(phasm_surrogate *surrogate) {
    struct steward *steward = &surrogate->adaptation->steward;
    struct error out_of_memory;
    if (!surrogate_lock_and_settle(surrogate, &out_of_memory)) {
        return;
    }
    if (steward->trainer.running) {
        listen_to_trainer(surrogate);
    }
    bool switched_off = predictor_status(surrogate).switched_off;
    if (switched_off && !steward->knows_switched_off) {
        steward->knows_switched_off = true;
        surrogate->adaptation->recorded = 0;
    }
    bool eager = weigh_refusals(surrogate, switched_off);
    if (clock_seconds() >= steward->next_look) {
        look_at_folder(surrogate, eager);
    }
}
