/* A plan is a binding's tree compiled flat. It moves values between the program's data and a row:
 * a gather reads them, and a scatter writes them. The binding must outlive it. */
#ifndef PHASM_OPTICS_PLAN_H
#define PHASM_OPTICS_PLAN_H

#include "optics/binding.h"
#include "optics/fault.h"

#include <string.h>

/* A variable that lies in one piece, at a fixed distance from its root. Most do. */
struct copy {
    uint32_t root;
    uint32_t size;
    size_t offset;
    size_t row_offset;
};

struct step;

struct plan_side {
    struct copy *copies;
    size_t copy_count;
    struct step *steps; /* for every other variable */
    size_t step_count;
    bool needs_probe; /* whether a scatter could fail midway */
};

/* Bytes that a call reads or writes, all reached without passing a pointer. */
struct region {
    uintptr_t start;
    uintptr_t end;
    size_t identity; /* the lowest index of a variable in it */
    bool written;
};

/* Two roots overlap if the address of a, less that of b, plus the bias, is below the span. */
struct root_pair {
    uint32_t a;
    uint32_t b;
    uintptr_t bias;
    uintptr_t span;
};

struct plan {
    struct plan_side sides[SIDE_COUNT];
    const struct binding *binding;
    bool has_absent;         /* some variable is conditional */
    bool calls_functions;    /* of the program, which may call the surrogate in turn */
    struct region *extents;  /* of each root, from its start; null if they depend on the data */
    struct root_pair *pairs; /* those that matter; null without extents, or for very many roots */
    size_t pair_count;
    size_t region_capacity;
    size_t scratch_bytes;
};

/* One thread's means to follow a plan. */
struct site {
    const struct plan *plan;
    size_t local_count;
    char **roots; /* the address of each */
    bool checked; /* whether `aliasing` and the check for null hold for these addresses */
    uint32_t aliasing;
    struct region *regions;
    char *scratch; /* for views and iterations */
};

struct plan *plan_compile(const struct binding *binding, struct error *error);
void plan_discard(struct plan *plan);

bool site_init(struct site *site, const struct plan *plan);
void site_release(struct site *site);

/* Aims the site at this thread's thread-locals. site_init does so too. */
void site_enter_thread(struct site *site);

/* Finds the null pointers and bad lengths on the way to the outputs that show before the call,
 * given a row with its inputs. Calls none of the program's functions. `targets` gets a hash of the
 * pointers followed. */
enum fault site_check_outputs(const struct site *site, char *row, uint64_t *targets);

/* Is shown places of the program, each with the offset of its value in a row. */
struct visitor {
    void (*visit)(struct visitor *visitor, char *place, size_t row_offset, size_t size);
    size_t changes; /* `visit` adds to this whenever it writes to a place */
};

/* Shows every input that the row has, going by the row's own lengths and tags; or those outputs
 * whose places are known before the call and without the program's functions. */
enum fault site_visit(const struct site *site, enum side side, char *row, struct visitor *visitor);

/* The parts of the functions below that are not inline. */
enum fault site_check(struct site *site);
enum fault site_walk_gather(struct site *site, enum side side, char *row);
enum fault site_walk_scatter(const struct site *site, char *row);

static inline bool site_is_apart(const struct site *site) {
    const struct plan *plan = site->plan;
    for (const struct root_pair *pair = plan->pairs, *end = pair + plan->pair_count; pair < end;
         pair++) {
        if ((uintptr_t)site->roots[pair->a] - (uintptr_t)site->roots[pair->b] + pair->bias <
            pair->span) {
            return false;
        }
    }
    return true;
}

/* Aims the site at a call's locals. Fails if one that cannot be absent is null. */
static inline enum fault site_aim(struct site *site, const void *const *locals) {
    bool same = site->checked;
    bool all_there = true;
    char **roots = site->roots;
    for (size_t i = 0, count = site->local_count; i < count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.*): the caller has counted them */
        if (roots[i] != locals[i]) {
            roots[i] = (char *)locals[i];
            same = false;
            all_there &= locals[i] != NULL;
        }
    }
    if (same || (site->checked && all_there && site->plan->pairs && !site->aliasing &&
                 site_is_apart(site))) {
        return FAULT_NONE;
    }
    return site_check(site);
}

static inline void copy_bytes(void *to, const void *from, size_t size) {
    if (__builtin_expect(size == sizeof(double), 1)) {
        memcpy(to, from, sizeof(double));
    } else if (size == sizeof(float)) {
        memcpy(to, from, sizeof(float));
    } else {
        memcpy(to, from, size);
    }
}

/* Reads one side into a row of binding->row_bytes. The inputs bring the aliasing code with them,
 * and must be in the row before the outputs are read. */
static inline enum fault site_gather(struct site *site, enum side side, char *row) {
    const struct plan *plan = site->plan;
    const struct plan_side *own = &plan->sides[side];
    char *const *roots = site->roots;
    for (const struct copy *copy = own->copies, *end = copy + own->copy_count; copy < end; copy++) {
        copy_bytes(row + copy->row_offset, roots[copy->root] + copy->offset, copy->size);
    }
    if (side == SIDE_IN) {
        row_set_code(plan->binding, row, site->aliasing);
    }
    return own->step_count || !plan->extents ? site_walk_gather(site, side, row) : FAULT_NONE;
}

/* Writes a row's outputs: all of them, or on failure none. The row is not changed. */
static inline enum fault site_scatter(const struct site *site, char *row) {
    const struct plan_side *own = &site->plan->sides[SIDE_OUT];
    enum fault fault = own->step_count ? site_walk_scatter(site, row) : FAULT_NONE;
    if (fault) {
        return fault;
    }
    char *const *roots = site->roots;
    for (const struct copy *copy = own->copies, *end = copy + own->copy_count; copy < end; copy++) {
        copy_bytes(roots[copy->root] + copy->offset, row + copy->row_offset, copy->size);
    }
    return FAULT_NONE;
}

#endif
