/* The tree of paths, its elements, and what each call shows of their extents. */
#include "discover/trace/tally.h"

#include <stdlib.h>
#include <string.h>

enum {
    RUN_SLOTS = 32,
    FIRST_CAPACITY = 4,
    MOST_GUESSES = 256
};

void range_widen(struct value_range *range, struct value_range other) {
    if (other.known && range->known) {
        range->low = other.low < range->low ? other.low : range->low;
        range->high = other.high > range->high ? other.high : range->high;
    } else if (other.known) {
        *range = other;
    }
}

static struct node *add_node(struct tally *tally, const struct node *wanted) {
    struct node *node = arena_copy(&tally->arena, wanted, 1, sizeof *wanted);
    node->type = descriptor_spelled_out(&tally->arena, node->type);
    size_t slots = node->type->member_count ? node->type->member_count : 1;
    node->children = ARENA_NEW(&tally->arena, struct node *, slots);
    ARENA_APPEND(&tally->arena, tally->nodes, tally->node_count, node);
    return node;
}

struct node *tally_root(struct tally *tally, const void *key, const struct root *root,
                        const struct data_type *type) {
    /* Calls meet their roots in much the same order. */
    for (size_t i = 0; i < tally->root_count; i++) {
        size_t index = (tally->last_root + i) % tally->root_count;
        if (tally->roots[index]->key == key) {
            tally->last_root = index;
            return tally->roots[index];
        }
    }
    struct node *node = add_node(tally, &(struct node){.type = type, .root = *root, .key = key});
    ARENA_APPEND(&tally->arena, tally->roots, tally->root_count, node);
    return node;
}

struct node *tally_child(struct tally *tally, struct node *parent, size_t slot,
                         const struct node *wanted) {
    if (parent->children[slot]) {
        return parent->children[slot];
    }
    struct node child = *wanted;
    child.parent = parent;
    child.axis_count = parent->axis_count + (child.kind != STEP_FIELD);
    child.is_constant = parent->is_constant && (child.kind != STEP_DEREF || child.type->is_const);
    if (child.axis_count > MOST_AXES || tally->node_count >= MOST_NODES) {
        tally->is_full = true;
        return NULL;
    }
    return parent->children[slot] = add_node(tally, &child);
}

/* Neighbours along the last axis get neighbouring slots, so that a large array is not a miss in the
 * cache for each element. A step longer than their run keeps a collision from walking along it. */
static struct element **slot_of(const struct leaf *leaf, const int64_t *index, size_t axis_count) {
    uint64_t hash = 0;
    uint64_t within_run = axis_count > 0 ? (uint64_t)index[axis_count - 1] % RUN_SLOTS : 0;
    for (size_t i = 0; i < axis_count; i++) {
        hash += (uint64_t)index[i] - (i + 1 == axis_count ? within_run : 0);
        hash *= 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    for (hash += within_run;; hash += RUN_SLOTS + 1) {
        struct element **slot = &leaf->table[hash & (leaf->capacity - 1)];
        if (!*slot || memcmp((*slot)->index, index, axis_count * sizeof *index) == 0) {
            return slot;
        }
    }
}

static void grow_table(struct tally *tally, struct leaf *leaf, size_t axis_count) {
    struct leaf old = *leaf;
    leaf->capacity = old.capacity ? 4 * old.capacity : FIRST_CAPACITY;
    leaf->table = ARENA_NEW(&tally->arena, struct element *, leaf->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.table[i]) {
            *slot_of(leaf, old.table[i]->index, axis_count) = old.table[i];
        }
    }
}

static void stretch(struct interval *interval, int64_t index, bool is_first) {
    interval->low = is_first || index < interval->low ? index : interval->low;
    interval->high = is_first || index > interval->high ? index : interval->high;
}

static void touch(struct tally *tally, const struct spot *spot) {
    struct leaf *leaf = spot->node->leaf;
    bool is_first = leaf->last_call != tally->calls;
    if (is_first) {
        leaf->last_call = tally->calls;
        leaf->full_writes_in_call = leaf->elements_in_call = 0;
        ARENA_APPEND(&tally->call_arena, tally->touched, tally->touched_count, spot->node);
    }
    for (size_t i = 0; i < spot->node->axis_count; i++) {
        stretch(&leaf->axes[i].in_call, spot->index[i], is_first);
    }
}

struct element *tally_element(struct tally *tally, const struct spot *spot) {
    struct node *node = spot->node;
    if (!node->leaf) {
        node->leaf = ARENA_NEW(&tally->arena, struct leaf, 1);
        node->leaf->axes = ARENA_NEW(&tally->arena, struct axis, node->axis_count);
        for (struct node *above = node; above; above = above->parent) {
            above->leads_to_leaf = true;
        }
    }
    struct leaf *leaf = node->leaf;
    if (4 * leaf->element_count >= 3 * leaf->capacity) {
        grow_table(tally, leaf, node->axis_count);
    }
    struct element **slot = slot_of(leaf, spot->index, node->axis_count);
    if (!*slot && tally->element_count == MOST_ELEMENTS) {
        tally->is_full = true;
        return NULL;
    }
    if (!*slot) {
        size_t index_bytes = node->axis_count * sizeof *spot->index;
        *slot = arena_allocate(&tally->arena, 1, sizeof **slot + index_bytes);
        memcpy((*slot)->index, spot->index, index_bytes);
        leaf->element_count++;
        tally->element_count++;
    }
    touch(tally, spot);
    if ((*slot)->last_call != tally->calls) {
        (*slot)->last_call = tally->calls;
        (*slot)->written_bytes = 0;
        leaf->elements_in_call++;
    }
    return *slot;
}

void tally_begin_call(struct tally *tally) {
    tally->calls++;
}

static bool still_fits(struct length_guess *guess, int64_t last, uint64_t call) {
    const struct leaf *integer = guess->integer->leaf;
    int64_t change = 0;
    if (integer->integer_call != call ||
        __builtin_sub_overflow(integer->integer, guess->value, &change)) {
        return false;
    }
    int64_t moved = last - guess->last;
    if (change == 0 || moved == 0) {
        return change == moved;
    }
    guess->slope = guess->slope ? guess->slope : moved / change;
    return guess->slope > 0 && moved % change == 0 && moved / change == guess->slope;
}

static void guess_length(struct tally *tally, struct axis *axis) {
    for (size_t i = 0; i < tally->touched_count && axis->guess_count < MOST_GUESSES; i++) {
        const struct leaf *leaf = tally->touched[i]->leaf;
        if (leaf->integer_call == tally->calls) {
            ARENA_APPEND(
                &tally->arena, axis->guesses, axis->guess_count,
                (struct length_guess){tally->touched[i], leaf->integer, axis->in_call.high, 0});
        }
    }
}

static void close_axis(struct tally *tally, struct axis *axis, bool is_first) {
    if (is_first) {
        axis->ever = axis->in_call;
        guess_length(tally, axis);
        return;
    }
    axis->start_varies |= axis->in_call.low != axis->ever.low;
    axis->varies |= axis->start_varies || axis->in_call.high != axis->ever.high;
    stretch(&axis->ever, axis->in_call.low, false);
    stretch(&axis->ever, axis->in_call.high, false);
    size_t kept = 0;
    for (size_t i = 0; i < axis->guess_count; i++) {
        if (still_fits(&axis->guesses[i], axis->in_call.high, tally->calls)) {
            axis->guesses[kept++] = axis->guesses[i];
        }
    }
    axis->guess_count = kept;
}

/* Whether this call went along several arrays that each have a pointer of their own. */
static bool has_separate_rows(const struct node *node) {
    const struct axis *axes = node->leaf->axes;
    bool is_in_row = false;
    for (; node->parent; node = node->parent) {
        if (node->kind != STEP_FIELD) {
            struct interval along = axes[node->axis_count - 1].in_call;
            if (is_in_row && along.high > along.low) {
                return true;
            }
            is_in_row |= node->kind == STEP_DEREF && along.high > along.low;
        }
    }
    return false;
}

void tally_end_call(struct tally *tally) {
    for (size_t i = 0; i < tally->touched_count; i++) {
        struct leaf *leaf = tally->touched[i]->leaf;
        double volume = 1;
        for (size_t k = 0; k < tally->touched[i]->axis_count; k++) {
            struct axis *axis = &leaf->axes[k];
            close_axis(tally, axis, leaf->calls == 0);
            volume *= (double)(axis->in_call.high - axis->in_call.low + 1);
        }
        leaf->calls++;
        leaf->full_writes += leaf->full_writes_in_call;
        leaf->left_gaps |= (double)leaf->full_writes_in_call < volume;
        leaf->is_ragged |=
            (double)leaf->elements_in_call < volume && has_separate_rows(tally->touched[i]);
        leaf->calls_not_positive += leaf->integer_call == tally->calls && leaf->integer <= 0;
    }
    arena_free(&tally->call_arena);
    tally->touched = NULL;
    tally->touched_count = 0;
}

void tally_free(struct tally *tally) {
    arena_free(&tally->call_arena);
    arena_free(&tally->arena);
}
