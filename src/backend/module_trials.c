/* Finds how a module is called, by trying every convention that is left open. Those that run must
 * agree, since nothing else tells which of them its author meant. */
#include "backend/module_parts.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Two answers agree within the sum of these shares: of that output's range, of its size, and of the
 * size of the largest output, for one that comes from cancelling sums. */
#define RANGE_MARGIN 1e-3
#define OWN_MARGIN (64 * (double)FLT_EPSILON)
#define SHARED_MARGIN ((double)FLT_EPSILON)

enum {
    MOST_TRIALS = 2 * PHASM_LAYOUT_CHANNELS /* each layout, batched or not */
};

/* From worst to best. */
enum outcome {
    FAILS,
    MISFITS, /* it runs, but its results are not the binding's outputs */
    UNSOUND, /* its answers are of no use */
    MIXES,   /* a row's answer depends on the rest of its batch */
    ROW_BY_ROW,
    IN_BATCHES
};

struct trial {
    struct module module;
    enum outcome outcome;
    double *answers; /* the probes' outputs and then their doubts, each from a call of its own */
    struct error error;
};

struct search {
    const struct module *module;
    const phasm_backend_signature *signature;
    const struct module_request *request;
    struct tensors sides[SIDE_COUNT];
    size_t *order;   /* for each argument, the input that it takes */
    size_t values;   /* in the outputs of all probes */
    double *scratch; /* as a trial's answers */
    struct trial trials[MOST_TRIALS];
    size_t trial_count;
    size_t given_width; /* of the best trial's results, if they did not fit */
};

struct range {
    double low;
    double high;
};

static struct range finite_range(const double *values, size_t count, size_t stride) {
    struct range range = {HUGE_VAL, -HUGE_VAL};
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i * stride])) {
            range.low = fmin(range.low, values[i * stride]);
            range.high = fmax(range.high, values[i * stride]);
        }
    }
    return range;
}

bool answers_agree(const double *expected, const double *found, size_t rows, size_t width) {
    struct range all = finite_range(expected, rows * width, 1);
    bool same = true;
    for (size_t column = 0; column < width; column++) {
        struct range own = finite_range(expected + column, rows, width);
        double margin = RANGE_MARGIN * (own.high - own.low) +
                        OWN_MARGIN * fmax(-own.low, own.high) +
                        SHARED_MARGIN * fmax(-all.low, all.high);
        for (size_t i = column; i < rows * width; i += width) {
            same &= isfinite(expected[i]) ? fabs(found[i] - expected[i]) <= margin
                                          : !isfinite(found[i]);
        }
    }
    return same;
}

/* ---- Arguments ------------------------------------------------------------------------------ */

static size_t find_input(const struct tensors *inputs, const char *name) {
    size_t index = 0;
    while (index < inputs->count && strcmp(inputs->each[index].name, name) != 0) {
        index++;
    }
    return index;
}

static bool takes(const phasm_backend_signature *signature, size_t count) {
    return signature->required <= count && count <= signature->count;
}

/* Arguments go by name if they all bear those of inputs, and otherwise by position. */
static bool order_arguments(struct search *s, struct error *error) {
    const struct tensors *inputs = &s->sides[SIDE_IN];
    const char *const *names = takes(s->signature, inputs->count) ? s->signature->names : NULL;
    const char *misplaced = NULL;
    bool by_name = names != NULL;
    for (size_t i = 0; names && i < inputs->count; i++) {
        s->order[i] = find_input(inputs, names[i]);
        by_name &= s->order[i] < inputs->count;
        misplaced = s->order[i] != i && s->order[i] < inputs->count ? names[i] : misplaced;
    }
    for (size_t i = 0; !by_name && i < inputs->count; i++) {
        s->order[i] = i;
    }
    return by_name || !misplaced || s->request->file->convention.layout != PHASM_LAYOUT_OPEN ||
           FAIL(error, PHASM_ERROR_FORMAT,
                "takes \"%s\" in another place than the binding has it; name every argument after "
                "its input, or state separate or columns to pass them in the binding's order",
                misplaced);
}

static bool add_axes(phasm_backend_argument *argument, const size_t *axes, size_t count) {
    if (argument->rank + count > PHASM_BACKEND_MAX_RANK) {
        return false;
    }
    memcpy(argument->shape + argument->rank, axes, count * sizeof *axes);
    argument->rank += count;
    return true;
}

static bool shape_argument(const struct search *s, const phasm_convention *convention, size_t index,
                           phasm_backend_argument *argument) {
    const struct tensors *inputs = &s->sides[SIDE_IN];
    if (convention->layout == PHASM_LAYOUT_FLAT) {
        argument->count = inputs->width;
        return convention->rank > 0 ? add_axes(argument, convention->shape, convention->rank)
                                    : add_axes(argument, &argument->count, 1);
    }
    const struct codec_tensor *input = &inputs->each[s->order[index]];
    for (const struct codec_tensor *before = inputs->each; before < input; before++) {
        argument->first += before->count;
    }
    argument->count = input->count;
    if (convention->layout == PHASM_LAYOUT_COLUMNS) {
        return add_axes(argument, &argument->count, 1);
    }
    return add_axes(argument, (size_t[]){1}, convention->layout == PHASM_LAYOUT_CHANNELS) &&
           add_axes(argument, input->shape, input->rank);
}

static size_t argument_count(const struct search *s, int layout) {
    return layout == PHASM_LAYOUT_FLAT ? 1 : s->sides[SIDE_IN].count;
}

static bool make_feed(const struct search *s, struct module *module, struct error *error) {
    const phasm_convention *convention = &module->convention;
    phasm_backend_feed *feed = &module->feed;
    feed->width = s->sides[SIDE_IN].width;
    feed->argument_count = argument_count(s, convention->layout);
    feed->batched = convention->batched == PHASM_CHOICE_YES;
    feed->doubles = convention->doubles == PHASM_CHOICE_YES;
    if (!(feed->arguments = calloc(feed->argument_count + 1, sizeof *feed->arguments))) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < feed->argument_count; i++) {
        if (!shape_argument(s, convention, i, &feed->arguments[i])) {
            return FAIL(error, PHASM_ERROR_BINDING, "cannot be given a tensor of over %d axes",
                        PHASM_BACKEND_MAX_RANK);
        }
    }
    return true;
}

/* Such as "float32 (n, 3), (n)". */
static char *describe_feed(const phasm_backend_feed *feed) {
    enum {
        MOST_SHOWN = 6
    };
    struct text text = {0};
    text_append(&text, "float%d", feed->doubles ? 64 : 32);
    for (size_t i = 0; feed->arguments && i < feed->argument_count && i < MOST_SHOWN; i++) {
        text_append(&text, "%s (%s", i ? "," : "", feed->batched ? "n" : "");
        for (size_t axis = 0; axis < feed->arguments[i].rank; axis++) {
            text_append(&text, "%s%zu", axis || feed->batched ? ", " : "",
                        feed->arguments[i].shape[axis]);
        }
        text_append(&text, ")");
    }
    text_append(&text, "%s", feed->argument_count > MOST_SHOWN ? ", ..." : "");
    return text_take(&text);
}

/* ---- One convention ------------------------------------------------------------------------- */

/* Answers the probes, `rows` in each call. */
static bool answer(const struct search *s, struct module *module, size_t rows, double *answers,
                   struct error *error) {
    memset(answers, 0, 2 * s->values * sizeof *answers);
    module->feed.most_rows = rows < s->signature->most_rows ? rows : s->signature->most_rows;
    return module_run(module, s->request->probe_count, s->request->probes, answers,
                      answers + s->values, error);
}

static bool outputs_agree(const struct search *s, const double *expected, const double *found) {
    return answers_agree(expected, found, s->request->probe_count, s->sides[SIDE_OUT].width);
}

static bool all_agree(const struct search *s, const double *expected, const double *found) {
    return outputs_agree(s, expected, found) &&
           outputs_agree(s, expected + s->values, found + s->values);
}

static bool check_answers(const struct search *s, struct trial *trial) {
    struct range outputs = finite_range(trial->answers, s->values, 1);
    if (outputs.low > outputs.high) {
        return FAIL(&trial->error, PHASM_ERROR_BACKEND,
                    "gives no finite answer for any input that was tried; check its weights, or "
                    "declare the inputs' bounds, or capture some calls to try it on");
    }
    if (!answer(s, &trial->module, 1, s->scratch, &trial->error) ||
        !all_agree(s, trial->answers, s->scratch)) {
        return FAIL(&trial->error, PHASM_ERROR_BACKEND,
                    "gives different answers to the same inputs; call model.eval() before "
                    "exporting it, and let it neither draw random numbers nor keep state");
    }
    return finite_range(trial->answers + s->values, s->values, 1).low >= 0 ||
           FAIL(&trial->error, PHASM_ERROR_BACKEND,
                "gives more than the binding's outputs, and the rest is negative, so it is no "
                "uncertainty; return a standard deviation there, or state no-uncertainty to "
                "ignore it");
}

/* A batch of three is special to torch.cross. */
static enum outcome try_batches(const struct search *s, struct trial *trial) {
    const size_t sizes[] = {2, 3, s->request->probe_count};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (!answer(s, &trial->module, sizes[i], s->scratch, &trial->error)) {
            return ROW_BY_ROW;
        }
        if (!all_agree(s, trial->answers, s->scratch)) {
            return MIXES;
        }
    }
    return IN_BATCHES;
}

static enum outcome judge(const struct search *s, struct trial *trial) {
    struct module *module = &trial->module;
    bool ran = false;
    if (!(trial->answers || FAIL_MEMORY(&trial->error)) || !make_feed(s, module, &trial->error) ||
        !module_plan_reading(module, &s->sides[SIDE_OUT], s->request->probes, &ran,
                             &trial->error)) {
        return ran ? MISFITS : FAILS;
    }
    if (!answer(s, module, 1, trial->answers, &trial->error)) {
        return FAILS;
    }
    if (!check_answers(s, trial)) {
        return UNSOUND;
    }
    return module->feed.batched ? try_batches(s, trial) : ROW_BY_ROW;
}

static struct trial run_trial(const struct search *s, phasm_convention convention, size_t least) {
    struct trial trial = {.module = *s->module,
                          .answers = calloc(2 * s->values + 1, sizeof(double))};
    trial.module.convention = convention;
    trial.module.feed.least_rows = least;
    trial.module.feed.most_rows = 1;
    trial.outcome = judge(s, &trial);
    /* No set of probes shows that every row of a batch would take the branch that is its own. */
    bool together = trial.outcome == IN_BATCHES && !s->signature->branches;
    trial.module.feed.most_rows = together ? s->signature->most_rows : 1;
    return trial;
}

static void discard(struct trial *trial) {
    module_forget_convention(&trial->module);
    free(trial->answers);
}

static void keep_one(struct trial *kept, struct trial *other, bool prefer_other) {
    discard(prefer_other ? kept : other);
    *kept = prefer_other ? *other : *kept;
}

static struct trial try_convention(const struct search *s, phasm_convention convention) {
    bool batched = convention.batched == PHASM_CHOICE_YES;
    struct trial trial = run_trial(s, convention, batched ? s->signature->least_rows : 1);
    /* A model that squeezes its tensors loses the batch axis of a single row. */
    if (trial.outcome <= MISFITS && batched && s->signature->least_rows == 1) {
        struct trial padded = run_trial(s, convention, 2);
        keep_one(&trial, &padded, padded.outcome == IN_BATCHES);
    }
    return trial;
}

/* ---- All of them ---------------------------------------------------------------------------- */

static bool allows(int stated, int value) {
    return stated == 0 || stated == value;
}

static void discard_trials(struct search *s) {
    while (s->trial_count > 0) {
        discard(&s->trials[--s->trial_count]);
    }
}

/* Returns the first of the best. */
static struct trial *try_all(struct search *s, int doubles) {
    phasm_convention stated = s->request->file->convention;
    stated.layout = stated.rank > 0 ? PHASM_LAYOUT_FLAT : stated.layout;
    discard_trials(s);
    struct trial *best = s->trials;
    for (int batched = PHASM_CHOICE_YES; batched >= PHASM_CHOICE_NO; batched--) {
        for (int layout = PHASM_LAYOUT_FLAT; layout <= PHASM_LAYOUT_CHANNELS; layout++) {
            if (allows(stated.batched, batched) && allows(stated.layout, layout) &&
                takes(s->signature, argument_count(s, layout))) {
                phasm_convention convention = stated;
                convention.layout = layout;
                convention.batched = batched;
                convention.doubles = doubles;
                struct trial *trial = &s->trials[s->trial_count++];
                *trial = try_convention(s, convention);
                best = trial->outcome > best->outcome ? trial : best;
            }
        }
    }
    return best;
}

/* The type of the weights comes first. Without any, nothing need be rounded to float32. */
static struct trial *try_types(struct search *s) {
    int stated = s->request->file->convention.doubles;
    int likely = stated ? stated : s->signature->doubles ? s->signature->doubles : PHASM_CHOICE_YES;
    struct trial *best = try_all(s, likely);
    if (!stated && best->outcome == FAILS) {
        best = try_all(s, likely == PHASM_CHOICE_YES ? PHASM_CHOICE_NO : PHASM_CHOICE_YES);
        best = best->outcome == FAILS && s->signature->doubles ? try_all(s, likely) : best;
    }
    return best;
}

/* A model with float32 weights may still subtract a large offset before it rounds its inputs. */
static void keep_precision(const struct search *s, struct trial *best) {
    phasm_convention convention = best->module.convention;
    if (!s->request->file->convention.doubles && convention.doubles == PHASM_CHOICE_NO) {
        convention.doubles = PHASM_CHOICE_YES;
        struct trial precise = try_convention(s, convention);
        keep_one(best, &precise,
                 precise.outcome == best->outcome && !all_agree(s, precise.answers, best->answers));
    }
}

static bool check_usable(const struct search *s, const struct trial *best, struct error *error) {
    if (best->outcome == MIXES && s->request->file->convention.batched == PHASM_CHOICE_OPEN) {
        return FAIL(error, PHASM_ERROR_BACKEND,
                    "gives a row another answer in a batch than alone; keep its sums and means off "
                    "the batch axis, or state batched to have it called with batches of one row");
    }
    if (best->outcome >= MIXES) {
        return true;
    }
    *error = best->error;
    if (best->outcome == FAILS && error->result == PHASM_ERROR_BACKEND) {
        char *feed = describe_feed(&best->module.feed);
        error_set(error, PHASM_ERROR_BINDING,
                  "does not take the binding's %zu input values: given %s, it %.400s; export a "
                  "model that takes those, or state how it is called, such as shape=1x8x8",
                  s->sides[SIDE_IN].width, feed ? feed : "them", best->error.text);
        free(feed);
    }
    return false;
}

static bool check_unanimous(const struct search *s, const struct trial *best, struct error *error) {
    for (const struct trial *other = s->trials; other < s->trials + s->trial_count; other++) {
        if (other->outcome >= MIXES && !outputs_agree(s, best->answers, other->answers)) {
            return FAIL(error, PHASM_ERROR_BACKEND,
                        "runs both as \"%s\" and as \"%s\", with different answers; state which is "
                        "meant",
                        convention_text(&best->module.convention).words,
                        convention_text(&other->module.convention).words);
        }
    }
    return true;
}

static bool check_counts(const struct search *s, struct error *error) {
    const phasm_convention *stated = &s->request->file->convention;
    const struct tensors *inputs = &s->sides[SIDE_IN];
    double shaped = 1;
    for (size_t i = 0; i < stated->rank; i++) {
        shaped *= (double)stated->shape[i];
    }
    if (stated->rank > 0 && shaped != (double)inputs->width) {
        return FAIL(error, PHASM_ERROR_BINDING,
                    "is said to take a shape of %.0f values, but the binding has %zu input values; "
                    "state a shape with that many",
                    shaped, inputs->width);
    }
    if (inputs->width == 0 || s->values == 0) {
        return FAIL(error, PHASM_ERROR_BINDING,
                    "has nothing to take or nothing to give; bind an input and an output");
    }
    bool flat = allows(stated->layout, PHASM_LAYOUT_FLAT);
    bool apart = stated->layout != PHASM_LAYOUT_FLAT && stated->rank == 0;
    return (flat && takes(s->signature, 1)) || (apart && takes(s->signature, inputs->count)) ||
           FAIL(
               error, PHASM_ERROR_BINDING,
               "takes %zu tensor%s, but the binding has %zu input%s; make it take one for each, or "
               "one with all the values (flat)",
               s->signature->required, s->signature->required == 1 ? "" : "s", inputs->count,
               inputs->count == 1 ? "" : "s");
}

static bool choose(struct search *s, struct module *module, struct error *error) {
    if (!check_counts(s, error) || !order_arguments(s, error)) {
        return false;
    }
    struct trial *best = try_types(s);
    s->given_width = best->outcome == MISFITS ? best->module.reading.width : 0;
    if (!check_usable(s, best, error) || !check_unanimous(s, best, error)) {
        return false;
    }
    keep_precision(s, best);
    *module = best->module;
    best->module = (struct module){0};
    return true;
}

static bool run_search(struct search *s, struct module *module, struct error *error) {
    s->values = s->request->probe_count * s->sides[SIDE_OUT].width;
    s->order = calloc(s->sides[SIDE_IN].count + 1, sizeof *s->order);
    s->scratch = calloc(2 * s->values + 1, sizeof *s->scratch);
    bool found = s->order && s->scratch ? choose(s, module, error) : FAIL_MEMORY(error);
    discard_trials(s);
    free(s->order);
    free(s->scratch);
    return found;
}

bool module_find_convention(struct module *module, const phasm_backend_signature *signature,
                            const struct module_request *request, struct error *error) {
    struct search s = {.module = module, .signature = signature, .request = request};
    for (enum side side = SIDE_IN; side < SIDE_COUNT; side++) {
        s.sides[side].each = codec_tensors(request->codec, side, &s.sides[side].count);
        s.sides[side].width = codec_value_count(request->codec, side);
    }
    bool found = s.sides[SIDE_IN].each && s.sides[SIDE_OUT].each ? run_search(&s, module, error)
                                                                 : FAIL_MEMORY(error);
    free(s.sides[SIDE_IN].each);
    free(s.sides[SIDE_OUT].each);
    return found;
}

bool module_take_inputs(struct module *module, const phasm_backend_signature *signature,
                        const struct module_request *request, const struct tensors *inputs,
                        struct error *error) {
    struct search s = {.module = module,
                       .signature = signature,
                       .request = request,
                       .sides = {*inputs, {.width = 1}}};
    if (run_search(&s, module, error)) {
        return true;
    }
    s.sides[SIDE_OUT].width = s.given_width;
    return s.given_width > 1 && run_search(&s, module, error);
}
