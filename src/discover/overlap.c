/* Walks the steps of two places side by side. */
#include "discover/overlap.h"

#include "discover/verdict.h"

#include <string.h>

/* Past any array that a binding can hold, and far from overflow. */
static const int64_t ENDLESS = (int64_t)1 << 40;

/* Positions in an array, counted in elements. */
struct run {
    int64_t first;
    int64_t last;
    int64_t every;
};

/* An array that both places enter. Either step is null if that place has just a pointer's target.
 */
struct axis_pair {
    const struct step *known;
    const struct step *seen;
    size_t index; /* of the known step, or where it would stand */
};

struct walk {
    const struct step *step;
    const struct step *end;
};

static int64_t limited(int64_t value) {
    return value > ENDLESS ? ENDLESS : value < -ENDLESS ? -ENDLESS : value;
}

/* `as_seen` goes by the elements that were met, even if there can be more. */
static struct run run_of(const struct step *step, bool as_seen) {
    if (!step) {
        return (struct run){0, 0, 1};
    }
    const struct extent *extent = &step->extent;
    struct run run = {limited(extent->first), ENDLESS, limited((int64_t)extent_spacing(extent))};
    bool varies = extent->length || extent->stride_factor;
    if (extent->count > 0 && (as_seen || !varies) &&
        extent->count < (size_t)(ENDLESS / run.every)) {
        run.last = run.first + ((int64_t)extent->count - 1) * run.every;
    }
    if (run.first == run.last || (extent->stride_factor && !as_seen)) {
        run.every = 1;
    }
    return run;
}

static double run_share(struct run known, struct run seen) {
    int64_t first = known.first > seen.first ? known.first : seen.first;
    int64_t last = known.last < seen.last ? known.last : seen.last;
    int64_t from = first + (seen.every - (first - seen.first) % seen.every) % seen.every;
    if (from > last) {
        return 0;
    }
    int64_t within = (last - from) / seen.every + 1;
    int64_t all = (seen.last - seen.first) / seen.every + 1;
    if (within == 1 || seen.every % known.every == 0) {
        return (from - known.first) % known.every == 0 ? (double)within / (double)all : 0;
    }
    return (double)within / (double)all / (double)known.every;
}

static const struct step *take(struct walk *walk, enum step_kind kind) {
    return walk->step < walk->end && walk->step->kind == kind ? walk->step++ : NULL;
}

static void pass_links(struct walk *walk, const char *next) {
    while (walk->end - walk->step >= 2 && walk->step[0].kind == STEP_FIELD &&
           walk->step[1].kind == STEP_DEREF && strcmp(walk->step->name, next) == 0) {
        walk->step += 2;
    }
}

static bool pass_same_step(struct walk *one, struct walk *other) {
    if (one->step == one->end || other->step == other->end) {
        return false;
    }
    const struct step *mine = one->step++;
    const struct step *theirs = other->step++;
    return mine->kind == theirs->kind &&
           (mine->kind != STEP_FIELD || strcmp(mine->name, theirs->name) == 0);
}

/* False if the places differ in more than their elements. */
static bool pair_axes(const struct place *known, const struct place *seen,
                      struct axis_pair pairs[DESCRIPTION_MAX_STEPS], size_t *count) {
    struct walk one = {known->steps, known->steps + known->step_count};
    struct walk other = {seen->steps, seen->steps + seen->step_count};
    bool same = (known->root.kind == ROOT_PARAMETER) == (seen->root.kind == ROOT_PARAMETER) &&
                strcmp(known->root.name, seen->root.name) == 0;
    for (*count = 0; same && (one.step < one.end || other.step < other.end);) {
        struct axis_pair pair = {.index = (size_t)(one.step - known->steps)};
        const struct step *list = take(&one, STEP_LIST);
        if (list) {
            (void)take(&other, STEP_LIST);
            pass_links(&other, list->name);
            continue;
        }
        pair.known = take(&one, STEP_ELEMENTS);
        pair.seen = take(&other, STEP_ELEMENTS);
        if (!pair.known && !pair.seen) {
            same = pass_same_step(&one, &other);
        } else if (*count < DESCRIPTION_MAX_STEPS) {
            pairs[(*count)++] = pair;
        }
    }
    return same;
}

double place_share(const struct place *known, const struct place *seen) {
    struct axis_pair pairs[DESCRIPTION_MAX_STEPS];
    size_t count = 0;
    double share = pair_axes(known, seen, pairs, &count) ? 1 : 0;
    for (size_t i = 0; share > 0 && i < count; i++) {
        share *= run_share(run_of(pairs[i].known, false), run_of(pairs[i].seen, true));
    }
    return share;
}

void place_learn_lengths(struct arena *arena, struct place *known, const struct place *before,
                         const struct place *seen) {
    struct axis_pair pairs[DESCRIPTION_MAX_STEPS];
    size_t count = 0;
    (void)pair_axes(before, seen, pairs, &count);
    struct step *steps = arena_copy(arena, known->steps, known->step_count, sizeof *steps);
    for (size_t i = 0; i < count; i++) {
        const struct extent *old = pairs[i].known ? &pairs[i].known->extent : NULL;
        struct run mine = run_of(pairs[i].known, true);
        struct run theirs = run_of(pairs[i].seen, true);
        if (!old || old->declared || (old->count && !(old->is_observed && old->length)) ||
            old->stride_factor || theirs.last == ENDLESS || theirs.last < mine.first) {
            continue;
        }
        struct extent *extent = &steps[pairs[i].index].extent;
        size_t reached = (size_t)((theirs.last - mine.first) / mine.every + 1);
        extent->count = reached > extent->count ? reached : extent->count;
        extent->is_observed = true;
        if (!extent->length && pairs[i].seen && theirs.first == mine.first &&
            theirs.every == mine.every) {
            extent->length = arena_string(arena, pairs[i].seen->extent.length);
        }
    }
    known->steps = steps;
}

/* The most that a trace read of an integer; 0 if it read none. */
static double highest_read(const struct description *trace, const char *path) {
    struct arena arena = {0};
    double highest = 0;
    for (size_t i = 0; i < trace->place_count; i++) {
        const struct place *place = &trace->places[i];
        if (place->read.known && strcmp(place_path(&arena, place), path) == 0) {
            highest = place->read.high;
        }
    }
    arena_free(&arena);
    return highest;
}

bool place_explains(const struct place *known, const struct place *seen,
                    const struct description *trace) {
    struct axis_pair pairs[DESCRIPTION_MAX_STEPS];
    size_t count = 0;
    bool explains = pair_axes(known, seen, pairs, &count) && place_share(known, seen) == 1;
    for (size_t i = 0; explains && i < count; i++) {
        const struct step *step = pairs[i].known;
        struct run mine = run_of(step, false);
        int64_t last = (run_of(pairs[i].seen, true).last - mine.first) / mine.every;
        explains =
            !step || (step->extent.length ? (double)last < highest_read(trace, step->extent.length)
                                          : !step_lacks_length(step));
    }
    return explains;
}

static struct step widened(struct arena *arena, const struct axis_pair *pair) {
    struct run mine = run_of(pair->known, false);
    struct run theirs = run_of(pair->seen, true);
    if (pair->known && run_share(mine, theirs) == 1) {
        return *pair->known;
    }
    struct step step = pair->known ? *pair->known : *pair->seen;
    struct extent *extent = &step.extent;
    mine = run_of(pair->known, true);
    int64_t last = mine.last > theirs.last ? mine.last : theirs.last;
    extent->first = (ptrdiff_t)(mine.first < theirs.first ? mine.first : theirs.first);
    extent->count = last == ENDLESS ? 0 : (size_t)(last - extent->first + 1);
    extent->stride = extent->element_size;
    extent->length = extent->stride_factor = NULL;
    extent->is_observed = extent->count > 0 && !extent->declared;
    step.spelling = arena_string(arena, step.spelling);
    return step;
}

void place_widen(struct arena *arena, struct place *known, const struct place *seen) {
    struct axis_pair pairs[DESCRIPTION_MAX_STEPS];
    size_t count = 0;
    (void)pair_axes(known, seen, pairs, &count);
    struct step *steps = ARENA_NEW(arena, struct step, known->step_count + count);
    size_t made = 0;
    size_t next = 0;
    for (size_t i = 0; i <= count; i++) {
        while (next < (i < count ? pairs[i].index : known->step_count)) {
            steps[made++] = known->steps[next++];
        }
        if (i < count) {
            steps[made++] = widened(arena, &pairs[i]);
            next += pairs[i].known != NULL;
        }
    }
    known->steps = steps;
    known->step_count = made;
}
