/* Matches the accesses that a function makes with the types behind its parameters. */
#include "agent/inspect/usage.h"

struct use usage_of_place(const struct usage *usage, size_t parameter, const struct place *place,
                          size_t size) {
    if (place->step_count == 0 || place->steps[0].kind != STEP_DEREF) {
        return (struct use){0};
    }
    size_t start = 0;
    bool is_member = false;
    for (size_t i = 0; i < place->step_count; i++) {
        const struct step *step = &place->steps[i];
        start += step->offset;
        size += step->kind == STEP_ELEMENTS ? (step->extent.count - 1) * step->extent.stride : 0;
        is_member = is_member || step->kind == STEP_FIELD;
    }
    struct use use = {.is_all = usage_is_complete(usage, parameter)};
    for (size_t i = 0; i < usage->count; i++) {
        const struct access *access = &usage->accesses[i];
        if (access->parameter != parameter) {
            continue;
        }
        if (access->size == 0 && is_member) {
            use.is_all = false; /* it may be any member */
        } else if (access->size == 0 || (access->offset < (int64_t)(start + size) &&
                                         access->offset + (int64_t)access->size > (int64_t)start)) {
            use.is_read = use.is_read || access->is_read;
            use.is_written = use.is_written || access->is_written;
        }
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
    for (size_t i = 0; i < usage->count && target->size > 0; i++) {
        const struct access *access = &usage->accesses[i];
        if (access->parameter != parameter) {
            continue;
        }
        if (access->offset < 0 || (access->size == 0 && !has_array_member(target))) {
            return 0;
        }
        size_t reached = ((size_t)access->offset + access->size + target->size - 1) / target->size;
        count = reached > count ? reached : count;
    }
    return count;
}
