/* Walks a ladder of sizes with short trials, then gives the best the rest of the budget. */
#include "learn/search.h"

#include "base/clock.h"
#include "base/network.h"
#include "base/text.h"
#include "learn/calibrate.h"
#include "learn/guard.h"
#include "learn/inherit.h"
#include "learn/orders.h"
#include "learn/shorten.h"

#include <math.h>
#include <stdlib.h>

/* Each takes about half as long again as the one before. Widths fill the engine's vectors. */
static const struct network_size ladder[] = {{1, 16}, {2, 16},  {3, 16},  {2, 32},
                                             {3, 32}, {3, 48},  {3, 64},  {4, 64},
                                             {3, 96}, {4, 128}, {4, 192}, {4, 256}};
enum {
    RUNGS = COUNT_OF(ladder),
    FIRST_RUNG = 4,
    MOST_SHORT_TRIALS = 5,
    FEWEST_STEPS = 4000, /* of a budget that is worth dividing */
};
#define FEWEST_SECONDS 3.0
#define TRIAL_SHARE 0.08

/* The final run is several times as long as a trial, and will cut its errors by at least this. */
#define TRIAL_SLACK 1.5

/* Tried on the guard in turn. A later one must answer this share more to replace an earlier one. */
static const double stresses[] = {0, 3, 30};
#define STRESS_GAIN 0.004

struct candidate {
    phasm_network *trained; /* with the flag for decoys */
    phasm_network *network;
    phasm_network *guard;
    size_t trial;
};

struct searcher {
    const struct search *search;
    struct search_result *result;
    struct error *error;
    double start;
    double spent; /* shares of the budget: before the current run, and of it */
    double share;
    double next_point;
    bool inherits; /* the best of the short trials did */
};

static double seconds_now(const struct search *search) {
    return (search->options.clock ? search->options.clock : clock_seconds)();
}

struct network_size search_rung(size_t rung) {
    return rung < RUNGS ? ladder[rung] : (struct network_size){0};
}

static size_t first_rung(const struct codec *codec) {
    size_t features = codec_features(codec, SIDE_IN) + codec_features(codec, SIDE_OUT);
    size_t rung = FIRST_RUNG;
    while (rung + 1 < RUNGS && 2 * (size_t)ladder[rung].width < 3 * features) {
        rung++;
    }
    return rung;
}

struct network_size search_first_size(const struct codec *codec) {
    return ladder[first_rung(codec)];
}

struct network_size network_size_of(const phasm_network *network) {
    struct network_size size = {(int)network->layer_count - 1, 1};
    for (int i = 0; i < size.layers; i++) {
        int width = (int)network->layers[i].outputs;
        size.width = width > size.width ? width : size.width;
    }
    return size;
}

static void list_widths(struct network_size size, const struct codec *codec, size_t *widths) {
    widths[0] = codec_features(codec, SIDE_IN);
    for (int i = 1; i <= size.layers; i++) {
        widths[i] = (size_t)size.width;
    }
    widths[size.layers + 1] = codec_features(codec, SIDE_OUT);
}

uint64_t network_size_parameters(struct network_size size, const struct codec *codec) {
    size_t widths[NETWORK_MAX_HIDDEN_LAYERS + 2];
    list_widths(size, codec, widths);
    uint64_t parameters = 0;
    for (int i = 0; i <= size.layers; i++) {
        parameters += (widths[i] + 1) * widths[i + 1];
    }
    return parameters;
}

static void discard(struct candidate *candidate) {
    network_free(candidate->trained);
    network_free(candidate->network);
    network_free(candidate->guard);
    *candidate = (struct candidate){0};
}

/* ---- Judging a network ---------------------------------------------------------------------- */

/* A budget in steps asks for the same model on every run, so no clock may have a say. */
static bool time_network(const struct searcher *s, const struct model_parts *model,
                         struct trial *trial) {
    if (s->search->options.steps) {
        trial->network_seconds = 1e-8 * (double)model->network->layer_count +
                                 2e-11 * (double)network_parameters(model->network);
        return true;
    }
    struct examiner examiner;
    bool ready = examiner_init(&examiner, model, s->error);
    trial->network_seconds = ready ? examiner_seconds_per_call(&examiner) : 0;
    examiner_release(&examiner);
    return ready;
}

static bool try_stress(const struct searcher *s, const struct guard_fit *fit, double stress,
                       double slack, struct candidate *candidate) {
    const struct search *search = s->search;
    struct trial *trial = &s->result->trials[candidate->trial];
    phasm_network *guard = guard_build(fit, stress);
    struct model_parts model = {search->binding, search->codec, candidate->network,
                                .guard.layer = guard ? guard->layers : NULL,
                                .running = search->running};
    struct calibration_rows rows = {0};
    bool judged = (guard || FAIL_MEMORY(s->error)) &&
                  examine_all(&model, &search->tuning, &rows.tuning, s->error) &&
                  examine_all(&model, &search->decoys.testing, &rows.decoys, s->error);
    double answered = judged ? calibration_estimate(&rows, search->promise, slack) : 0;
    judged = judged && (answered >= 0 || FAIL_MEMORY(s->error));
    if (judged && (!candidate->guard || answered > trial->answered + STRESS_GAIN)) {
        judged = candidate->guard || time_network(s, &model, trial);
        trial->answered = answered;
        trial->expected_seconds =
            trial->network_seconds + (1 - answered) * search->original_seconds;
        phasm_network *earlier = candidate->guard;
        candidate->guard = guard;
        guard = earlier;
    }
    network_free(guard);
    free(rows.tuning.each);
    free(rows.decoys.each);
    return judged;
}

static bool judge(const struct searcher *s, double slack, struct candidate *candidate) {
    struct model_parts model = {s->search->binding, s->search->codec, .network = candidate->network,
                                .running = s->search->running};
    struct guard_fit *fit = guard_fit_new(&model, &s->search->training, &s->search->decoys.training,
                                          s->search->sample_bytes, s->error);
    bool judged = fit != NULL;
    for (size_t i = 0; judged && i < (guard_fit_saw_errors(fit) ? COUNT_OF(stresses) : 1); i++) {
        judged = try_stress(s, fit, stresses[i], slack, candidate);
    }
    guard_fit_free(fit);
    return judged;
}

/* Between networks that answer nothing, a markedly better fit is the one with a future. */
static bool is_better(const struct searcher *s, const struct candidate *a,
                      const struct candidate *b) {
    const struct trial *x = &s->result->trials[a->trial];
    const struct trial *y = &s->result->trials[b->trial];
    return x->answered == 0 && y->answered == 0 ? x->fit.held_out_loss < 0.95 * y->fit.held_out_loss
                                                : x->expected_seconds < y->expected_seconds;
}

/* ---- Training one --------------------------------------------------------------------------- */

static bool relay_progress(void *context, const struct fit_progress *progress) {
    struct searcher *s = context;
    struct search_result *result = s->result;
    struct fit_progress whole = *progress;
    whole.fraction = s->spent + s->share * progress->fraction;
    whole.steps += result->steps;
    if (whole.fraction >= s->next_point && result->curve_count < SEARCH_CURVE_POINTS) {
        s->next_point = whole.fraction + 1.0 / SEARCH_CURVE_POINTS;
        result->curve[result->curve_count++] =
            (struct curve_point){result->trial_count - 1, seconds_now(s->search) - s->start,
                                 progress->training_loss, progress->held_out_loss};
    }
    const struct fit_options *options = &s->search->options;
    return !options->progress || options->progress(options->context, &whole);
}

static bool drop_flag(const struct searcher *s, struct candidate *candidate) {
    phasm_layer *last = &candidate->trained->layers[candidate->trained->layer_count - 1];
    size_t outputs = last->outputs;
    last->outputs = codec_features(s->search->codec, SIDE_OUT);
    candidate->network = network_copy(candidate->trained);
    last->outputs = outputs;
    return candidate->network || FAIL_MEMORY(s->error);
}

/* Goes on from `earlier` unless that is null. */
static bool train(struct searcher *s, struct network_size size, const phasm_network *earlier,
                  double share, struct candidate *candidate) {
    const struct search *search = s->search;
    struct search_result *result = s->result;
    size_t widths[NETWORK_MAX_HIDDEN_LAYERS + 2];
    list_widths(size, search->codec, widths);
    widths[size.layers + 1] += search->decoys.training.count > 0;
    *candidate = (struct candidate){
        .trained = earlier ? inherit_widened(earlier, widths, search->options.seed)
                           : network_new(widths, (size_t)size.layers + 1, search->activation),
        .trial = result->trial_count++};
    struct trial *trial = &result->trials[candidate->trial];
    trial->size = size;
    trial->inherited = earlier && (earlier == search->inherited || s->inherits);
    struct fit_options options = search->options;
    options.seconds *= s->share = share;
    options.steps = (size_t)lround((double)options.steps * share);
    options.warm_start = earlier != NULL;
    options.by_tolerance = true;
    options.progress = relay_progress;
    options.context = s;
    if (options.team && candidate->trained) {
        order_fit(options.team, candidate->trained, &options);
    }
    if (!(candidate->trained || FAIL_MEMORY(s->error)) ||
        !fit_network(candidate->trained, &search->training_features, &search->tuning_features,
                     &options, &trial->fit, s->error) ||
        !drop_flag(s, candidate) ||
        !shorten_if_harmless(search->binding, search->codec, &search->tuning, &candidate->network,
                             s->error) ||
        !judge(s, share == TRIAL_SHARE ? TRIAL_SLACK : 1, candidate)) {
        return false;
    }
    result->steps += trial->fit.steps;
    result->interrupted = trial->fit.interrupted;
    s->spent = options.steps
                   ? s->spent + share
                   : fmin((seconds_now(s->search) - s->start) / search->options.seconds, 0.9);
    return true;
}

/* Keeps the better of the two in `best`. Returns whether that is the challenger. */
static bool keep_better(const struct searcher *s, struct candidate *best,
                        struct candidate *challenger) {
    bool better = is_better(s, challenger, best);
    discard(better ? best : challenger);
    *best = better ? *challenger : *best;
    return better;
}

/* ---- The walk ------------------------------------------------------------------------------- */

/* Whether the calls that a larger network might win cost more than it would. The guard always
 * refuses a few. */
static bool may_pay_to_grow(const struct searcher *s, const struct trial *trial) {
    return (0.997 - trial->answered) * s->search->original_seconds > trial->network_seconds / 2;
}

static bool walk(struct searcher *s, struct candidate *best) {
    const struct search_result *result = s->result;
    int rung = (int)first_rung(s->search->codec);
    if (!train(s, ladder[rung], NULL, TRIAL_SHARE, best)) {
        return false;
    }
    /* If the first step does not pay, the other way is tried. */
    const struct trial *first = result->trials;
    int direction = may_pay_to_grow(s, first) ? 1 : -1;
    for (bool may_turn = true; result->trial_count < MOST_SHORT_TRIALS && !result->interrupted;
         may_turn = false) {
        int next = rung + direction;
        struct candidate challenger = {0};
        bool exists = next >= 0 && next < RUNGS;
        if (exists && !train(s, ladder[next], NULL, TRIAL_SHARE, &challenger)) {
            discard(&challenger);
            return false;
        }
        if (exists && keep_better(s, best, &challenger)) {
            rung = next;
        } else if (may_turn && first->answered > 0) {
            direction = -direction;
        } else {
            break;
        }
    }
    return true;
}

static bool challenge(struct searcher *s, struct network_size size, const phasm_network *earlier,
                      struct candidate *best) {
    struct candidate challenger = {0};
    if (s->result->interrupted) {
        return true;
    }
    if (!train(s, size, earlier, TRIAL_SHARE, &challenger)) {
        discard(&challenger);
        return false;
    }
    keep_better(s, best, &challenger);
    return true;
}

/* The inherited network is tried as it is. If it leaves much to gain, it is also tried wider, and
 * against a fresh one, which may be deeper and has no bad habits. */
static bool walk_from_inherited(struct searcher *s, struct candidate *best) {
    const phasm_network *inherited = s->search->inherited;
    struct network_size size = network_size_of(inherited);
    if (!train(s, size, inherited, TRIAL_SHARE, best)) {
        return false;
    }
    if (!may_pay_to_grow(s, s->result->trials)) {
        return true;
    }
    size_t rung = 0;
    while (rung + 1 < RUNGS && ladder[rung].width <= size.width) {
        rung++;
    }
    struct network_size wider = {size.layers, ladder[rung].width};
    size_t first = first_rung(s->search->codec);
    return (size.layers == 0 || wider.width <= size.width ||
            challenge(s, wider, inherited, best)) &&
           challenge(s, ladder[rung > first ? rung : first], NULL, best);
}

static bool finish_best(struct searcher *s, struct candidate *best) {
    struct candidate final = {0};
    network_free(best->guard);
    best->guard = NULL;
    s->inherits = s->result->trials[best->trial].inherited;
    /* The trial is judged again without its slack, since it may have to serve as it is. */
    bool done = judge(s, 1, best) &&
                (s->result->interrupted || train(s, s->result->trials[best->trial].size,
                                                 best->trained, 1 - s->spent, &final));
    /* They take the same time but for noise, and the final one has the smaller errors. */
    const struct trial *trials = s->result->trials;
    if (done && final.network &&
        trials[final.trial].answered >= trials[best->trial].answered - 0.02) {
        discard(best);
        *best = final;
    } else {
        discard(&final);
    }
    return done;
}

bool search_guard(const struct search *search, struct search_result *result, struct error *error) {
    struct candidate given = {.network = result->network};
    bool found = judge(&(struct searcher){search, result, .error = error}, 1, &given);
    result->guard = given.guard;
    return found;
}

bool search_network(const struct search *search, struct search_result *result,
                    struct error *error) {
    struct searcher s = {search, result, error, .start = seconds_now(search)};
    const struct fit_options *options = &search->options;
    bool has_time =
        options->steps ? options->steps >= FEWEST_STEPS : options->seconds >= FEWEST_SECONDS;
    struct candidate best = {0};
    const phasm_network *inherited = search->inherited;
    struct network_size size = search->size.width ? search->size
                               : inherited        ? network_size_of(inherited)
                                                  : search_first_size(search->codec);
    bool found = search->size.width == 0 && has_time
                     ? (inherited ? walk_from_inherited : walk)(&s, &best) && finish_best(&s, &best)
                     : train(&s, size, inherited, 1, &best);
    network_free(best.trained);
    result->network = best.network;
    result->guard = best.guard;
    result->chosen = best.trial;
    result->seconds = seconds_now(search) - s.start;
    return found;
}
