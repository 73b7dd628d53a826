/* Merges two descriptions: first their remarks, then place by place. */
#include "discover/merge.h"

#include "discover/merge_remarks.h"
#include "discover/overlap.h"
#include "discover/verdict.h"

#include <math.h>
#include <string.h>

/* Shares that add up to the whole may fall short of it by rounding. */
static const double WHOLE = 1 - 1e-9;

static bool check_same_function(const struct signature *one, const struct signature *other,
                                struct error *error) {
    if (strcmp(one->name, other->name) != 0) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "it describes %.100s, not %.100s", other->name,
                    one->name);
    }
    bool same =
        one->parameter_count == other->parameter_count && one->result.size == other->result.size;
    for (size_t i = 0; same && i < one->parameter_count; i++) {
        same = strcmp(one->parameters[i].name, other->parameters[i].name) == 0 &&
               one->parameters[i].size == other->parameters[i].size;
    }
    return same || FAIL(error, PHASM_ERROR_ARGUMENT,
                        "its %.100s has other parameters or another result; make both "
                        "descriptions from the same version of the code",
                        one->name);
}

/* ---- Places ---------------------------------------------------------------------------------- */

struct merger {
    struct description *merged;
    bool trusts_source; /* the places so far are from source, and the new ones from a trace */
    bool is_complete;   /* the source left nothing open, so a trace should add nothing */
};

static bool is_conditional(const struct place *place) {
    bool found = false;
    for (size_t i = 0; i < place->step_count; i++) {
        const struct step *step = &place->steps[i];
        found |= step->is_optional || step->tag || step->extent.length || step->kind == STEP_LIST;
    }
    return found;
}

/* Whether some calls of a function that gives a place this role could show a trace that one. */
static bool role_allows(const struct place *known, const struct place *seen) {
    bool reads = role_is_input(seen->role) || seen->role == ROLE_CONSTANT;
    switch (known->role) {
    case ROLE_INPUT:
    case ROLE_CONSTANT:
        return seen->role == ROLE_INPUT || seen->role == ROLE_CONSTANT;
    case ROLE_OUTPUT:
    case ROLE_SCRATCH:
        /* Both is also for what only some calls wrote. */
        return !reads || (seen->role == ROLE_BOTH && !seen->read.known &&
                          (known->role == ROLE_SCRATCH || is_conditional(known)));
    default:
        return true;
    }
}

/* A trace takes every argument in a register for an input, and cannot tell apart the members of a
 * union, or bit-fields that share a byte. Nor does it know whether a null pointer was tested. */
static bool is_presumed(const struct place *place) {
    bool is_argument = place->root.kind == ROOT_PARAMETER;
    for (size_t i = 0; i < place->step_count; i++) {
        if (place->steps[i].in_union || place->steps[i].bit_width) {
            return true;
        }
        is_argument &= place->steps[i].kind != STEP_DEREF;
    }
    return is_argument || (!place->type && place->role == ROLE_INPUT);
}

static void disagree(struct merger *merger, const struct place *seen, const char *source_says) {
    struct arena *arena = &merger->merged->arena;
    description_add_remark(
        merger->merged,
        &(struct remark){.kind = UNKNOWN_DISAGREEMENT,
                         .text = arena_format(arena, "the trace has it as %s, and the source %s",
                                              role_names[seen->role], source_says),
                         .path = place_path(arena, seen),
                         .at = seen->used,
                         .evidence = FROM_SOURCE | FROM_TRACE});
}

static void join_range(struct value_range *range, const struct value_range *other) {
    if (other->known) {
        *range = !range->known ? *other
                               : (struct value_range){true, fmin(range->low, other->low),
                                                      fmax(range->high, other->high)};
    }
}

static void join(struct merger *merger, struct place *known, const struct place *seen) {
    bool is_trusted = merger->trusts_source && known->evidence & FROM_SOURCE;
    if (!is_trusted && known->role != seen->role) {
        bool only_read =
            role_allows(known, seen) && (known->role == ROLE_INPUT || known->role == ROLE_CONSTANT);
        known->role = only_read ? ROLE_INPUT : ROLE_BOTH;
    } else if (is_trusted && !role_allows(known, seen) &&
               !(merger->is_complete && is_presumed(seen))) {
        disagree(merger, seen,
                 arena_format(&merger->merged->arena, "as %s", role_names[known->role]));
        known->role = ROLE_BOTH;
    }
    known->evidence |= seen->evidence;
    if (!known->root.symbol) {
        known->root.symbol = arena_string(&merger->merged->arena, seen->root.symbol);
    }
    join_range(&known->read, &seen->read);
    join_range(&known->written, &seen->written);
}

static size_t count_lengths(const struct place *place) {
    size_t count = 0;
    for (size_t i = 0; i < place->step_count; i++) {
        count += place->steps[i].extent.length != NULL;
    }
    return count;
}

/* Binding the larger count would reach past the end of the shorter array. */
static void doubt_length(struct description *merged, const struct place *place) {
    description_add_remark(merged,
                           &(struct remark){.kind = UNKNOWN_EXTENT,
                                            .text = "its length differs between descriptions",
                                            .path = place_path(&merged->arena, place),
                                            .at = place->used,
                                            .evidence = FROM_TRACE});
}

/* One place takes in all that `seen` touches. Only some of its elements may then be written. */
static void unite(struct merger *merger, const struct place *seen) {
    struct description *merged = merger->merged;
    struct place *first = NULL;
    size_t kept = 0;
    size_t lengths = count_lengths(seen);
    for (size_t i = 0; i < merged->place_count; i++) {
        struct place place = merged->places[i];
        bool overlaps = place_share(&place, seen) > 0;
        lengths = overlaps && count_lengths(&place) > lengths ? count_lengths(&place) : lengths;
        if (overlaps && first) {
            place_widen(&merged->arena, first, &place);
            join(&(struct merger){.merged = merged}, first, &place);
            continue;
        }
        merged->places[kept++] = place;
        first = overlaps ? &merged->places[kept - 1] : first;
    }
    merged->place_count = kept;
    if (first) {
        place_widen(&merged->arena, first, seen);
        first->role = first->role == ROLE_OUTPUT ? ROLE_BOTH : first->role;
    }
    if (first && count_lengths(first) < lengths) {
        doubt_length(merged, first);
    }
}

static void compare_observed(struct description *merged, const struct place *known,
                             const struct place *seen) {
    const struct step *mine = place_observed_step(known);
    const struct step *theirs = place_observed_step(seen);
    if (mine && ((theirs && mine->extent.count != theirs->extent.count) ||
                 count_lengths(seen) > count_lengths(known))) {
        doubt_length(merged, known);
    }
}

static void merge_place(struct merger *merger, const struct place *seen) {
    struct description *merged = merger->merged;
    double covered = 0;
    bool was_observed = false;
    for (size_t i = 0; i < merged->place_count; i++) {
        struct place *known = &merged->places[i];
        double share = place_share(known, seen);
        if (share > 0) {
            covered += share;
            was_observed |= place_observed_step(known) != NULL;
            compare_observed(merged, known, seen);
            join(merger, known, seen);
        }
    }
    if (covered == 0 && merger->is_complete && is_presumed(seen)) {
        return;
    }
    bool is_news = merger->is_complete && seen->role <= ROLE_BOTH && !was_observed;
    if (covered == 0) {
        description_add_place(merged, seen);
    } else if (covered < WHOLE) {
        unite(merger, seen);
    }
    if (covered < WHOLE && is_news) {
        disagree(merger, seen, covered == 0 ? "lacks it" : "has fewer elements");
    }
}

static bool has_uncounted_array(const struct place *place) {
    bool found = false;
    for (size_t i = 0; i < place->step_count; i++) {
        found |= step_lacks_length(&place->steps[i]) && place->steps[i].extent.count == 0;
    }
    return found;
}

/* A trace may cut one array of the source into several, so this waits until all have met it. */
static void learn_lengths(struct description *merged, const struct description *trace) {
    for (size_t i = 0; i < merged->place_count; i++) {
        struct place *known = &merged->places[i];
        const struct place before = *known;
        for (size_t k = 0; k < trace->place_count; k++) {
            if (place_share(&before, &trace->places[k]) > 0) {
                place_learn_lengths(&merged->arena, known, &before, &trace->places[k]);
            }
        }
        if (has_uncounted_array(&before) && !has_uncounted_array(known)) {
            description_settle_extent(merged, &before, FROM_SOURCE);
            known->role = known->role == ROLE_OUTPUT ? ROLE_BOTH : known->role;
        }
    }
}

/* What only some traces wrote, only some calls write. */
static void weaken_outputs(struct description *merged, const struct description *trace) {
    for (size_t i = 0; i < merged->place_count; i++) {
        struct place *place = &merged->places[i];
        bool is_sure = place->role != ROLE_OUTPUT || (place->evidence & FROM_SOURCE);
        for (size_t k = 0; !is_sure && k < trace->place_count; k++) {
            is_sure = place_share(place, &trace->places[k]) > 0;
        }
        place->role = is_sure ? place->role : ROLE_BOTH;
    }
}

/* ---- The whole ------------------------------------------------------------------------------- */

static void add_work(struct work *work, const struct work *other) {
    work->calls += other->calls;
    double share = work->calls ? (double)other->calls / (double)work->calls : 0;
    work->float_flops += (other->float_flops - work->float_flops) * share;
    work->double_flops += (other->double_flops - work->double_flops) * share;
    work->instructions += (other->instructions - work->instructions) * share;
    work->bytes_read += (other->bytes_read - work->bytes_read) * share;
    work->bytes_written += (other->bytes_written - work->bytes_written) * share;
    work->distinct_bytes += (other->distinct_bytes - work->distinct_bytes) * share;
}

static struct value copy_value(struct arena *arena, struct value value) {
    value.name = arena_string(arena, value.name);
    value.spelling = arena_string(arena, value.spelling);
    return value;
}

static void copy_all_but_remarks(struct description *copy, const struct description *original) {
    struct arena *arena = &copy->arena;
    const struct signature *signature = &original->signature;
    struct value *parameters = ARENA_NEW(arena, struct value, signature->parameter_count);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        parameters[i] = copy_value(arena, signature->parameters[i]);
    }
    copy->signature = *signature;
    copy->signature.name = arena_string(arena, signature->name);
    copy->signature.symbol = arena_string(arena, signature->symbol);
    copy->signature.result = copy_value(arena, signature->result);
    copy->signature.parameters = parameters;
    const char **headers = ARENA_NEW(arena, const char *, original->header_count);
    for (size_t i = 0; i < original->header_count; i++) {
        headers[i] = arena_string(arena, original->headers[i]);
    }
    copy->headers = headers;
    copy->header_count = original->header_count;
    copy->defined =
        (struct location){arena_string(arena, original->defined.file), original->defined.line};
    copy->is_static = original->is_static;
    for (size_t i = 0; i < original->place_count; i++) {
        description_add_place(copy, &original->places[i]);
    }
}

bool description_merge(struct description *into, const struct description *other,
                       struct error *error) {
    if (into->evidence && !check_same_function(&into->signature, &other->signature, error)) {
        return false;
    }
    bool leads =
        (into->evidence & FROM_SOURCE) || (into->evidence && !(other->evidence & FROM_SOURCE));
    const struct description *base = leads ? into : other;
    const struct description *added = leads ? other : into;
    struct description merged = {.evidence = base->evidence | added->evidence, .work = base->work};
    add_work(&merged.work, &added->work);
    copy_all_but_remarks(&merged, base);
    merge_keep_unsettled(&merged, base, added, false);
    merge_keep_unsettled(&merged, added, base, true);
    struct merger merger = {&merged,
                            (base->evidence & FROM_SOURCE) && added->evidence == FROM_TRACE, false};
    merger.is_complete = merger.trusts_source && description_is_whole_source(base);
    for (size_t i = 0; i < added->place_count; i++) {
        merge_place(&merger, &added->places[i]);
    }
    if (added->evidence & FROM_TRACE) {
        learn_lengths(&merged, added);
    }
    if (base->evidence & added->evidence & FROM_TRACE) {
        weaken_outputs(&merged, base);
        weaken_outputs(&merged, added);
    }
    description_free(into);
    *into = merged;
    return true;
}
