/* Matches the accesses that a function makes with the types behind its parameters. */
#include "agent/inspect/usage.h"

bool usage_covers(const struct usage *usage, uint64_t bits, struct access wanted) {
    const int64_t end = wanted.offset + (int64_t)wanted.size;
    int64_t reached = wanted.offset;
    for (bool has_grown = wanted.size > 0; has_grown && reached < end;) {
        has_grown = false;
        for (uint64_t rest = bits; rest != 0; rest &= rest - 1) {
            const struct access *access = &usage->accesses[__builtin_ctzll(rest)];
            int64_t access_end = access->offset + (int64_t)access->size;
            if (access->parameter == wanted.parameter && access->offset <= reached &&
                reached < access_end) {
                reached = access_end;
                has_grown = true;
            }
        }
    }
    return wanted.size > 0 && reached >= end;
}

static bool is_on_every_path(const struct usage *usage, struct access wanted) {
    for (size_t i = 0; i < usage->exit_count; i++) {
        const struct certainty *exit = &usage->exits[i];
        if (!usage_covers(usage, wanted.is_written ? exit->written : exit->touched, wanted)) {
            return false;
        }
    }
    return true;
}

struct use usage_of_place(const struct usage *usage, size_t parameter, const struct place *place,
                          size_t size) {
    if (place->step_count == 0 || place->steps[0].kind != STEP_DEREF) {
        return (struct use){0};
    }
    size_t start = 0;
    size_t bytes = size; /* of the place itself, which may have other members between them */
    bool is_member = false;
    for (size_t i = 0; i < place->step_count; i++) {
        const struct step *step = &place->steps[i];
        start += step->offset;
        size += step->kind == STEP_ELEMENTS ? (step->extent.count - 1) * step->extent.stride : 0;
        bytes *= step->kind == STEP_ELEMENTS ? step->extent.count : 1;
        is_member = is_member || step->kind == STEP_FIELD;
    }
    struct use use = {.is_all = usage_is_complete(usage, parameter)};
    bool is_exact = use.is_all && bytes == size;
    for (size_t i = 0; i < usage->count; i++) {
        const struct access *access = &usage->accesses[i];
        if (access->parameter != parameter) {
            continue;
        }
        if (access->size == 0 && is_member) {
            use.is_all = is_exact = false; /* it may be any member */
        } else if (access->size == 0 || (access->offset < (int64_t)(start + size) &&
                                         access->offset + (int64_t)access->size > (int64_t)start)) {
            use.is_read = use.is_read || access->is_read;
            use.is_written = use.is_written || access->is_written;
            is_exact = is_exact && access->size > 0 && i < MOST_CERTAIN;
        }
    }
    const struct access whole = {parameter, (int64_t)start, size, .is_written = true};
    use.may_be_left = is_exact && !is_on_every_path(usage, whole);
    return use;
}

struct use usage_of_parameter(const struct usage *usage, size_t parameter) {
    struct use use = {.is_all = usage_is_complete(usage, parameter)};
    for (size_t i = 0; i < usage->count; i++) {
        const struct access *access = &usage->accesses[i];
        use.is_read = use.is_read || (access->parameter == parameter && access->is_read);
        use.is_written = use.is_written || (access->parameter == parameter && access->is_written);
    }
    return use;
}

static bool has_array_member(const struct data_type *type) {
    for (size_t i = 0; i < type->member_count; i++) {
        if (type->members[i].type->kind == DATA_ARRAY || has_array_member(type->members[i].type)) {
            return true;
        }
    }
    return false;
}

size_t usage_count_reached(const struct usage *usage, size_t parameter,
                           const struct data_type *target) {
    size_t count = 1;
    bool is_certain = true; /* else a caller that takes another path may have a shorter array */
    for (size_t i = 0; i < usage->count && target->size > 0; i++) {
        const struct access *access = &usage->accesses[i];
        if (access->parameter != parameter) {
            continue;
        }
        if (access->offset < 0 || (access->size == 0 && !has_array_member(target))) {
            return 0;
        }
        size_t reached = ((size_t)access->offset + access->size + target->size - 1) / target->size;
        if (reached > 1 && reached >= count) {
            const struct access last = {parameter, access->offset + (int64_t)access->size - 1, 1,
                                        .is_written = false};
            is_certain = (reached == count && is_certain) || i >= MOST_CERTAIN ||
                         is_on_every_path(usage, last);
            count = reached;
        }
    }
    return is_certain ? count : 0;
}
