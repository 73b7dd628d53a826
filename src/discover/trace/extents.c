/* Finds the inputs that set the extent of an array, or that could. */
#include "discover/trace/tally.h"

/* An integer's own path must name it alone. */
bool node_can_be_length(const struct node *integer) {
    for (const struct node *node = integer; node->parent; node = node->parent) {
        if (node->kind == STEP_ELEMENTS || node->kind == STEP_LIST || node->is_array) {
            return false;
        }
    }
    return true;
}

const struct length_guess *axis_length(const struct axis *axis, int64_t every,
                                       const struct length_guess *other) {
    for (size_t i = 0; axis->varies && i < axis->guess_count; i++) {
        const struct length_guess *guess = &axis->guesses[i];
        if (guess != other && guess->slope == every && node_can_be_length(guess->integer) &&
            guess->value > 0 && (guess->last - axis->ever.low) / every == guess->value - 1) {
            return guess;
        }
    }
    return NULL;
}

/* The guesses that outlast such an axis are the integers that never changed. The count may be
 * n - 1, n or a multiple. A 1 is more often a flag. */
const struct node *axis_steady_integer(const struct axis *axis) {
    const struct length_guess *largest = NULL;
    for (size_t i = 0; !axis->varies && i < axis->guess_count; i++) {
        const struct length_guess *guess = &axis->guesses[i];
        if (guess->value > (largest ? largest->value : 1) && guess->value <= axis->ever.high + 2 &&
            node_can_be_length(guess->integer)) {
            largest = guess;
        }
    }
    return largest ? largest->integer : NULL;
}

const struct node *tally_steady_integer(const struct tally *tally, int64_t value) {
    for (size_t i = 0; i < tally->node_count; i++) {
        const struct node *node = tally->nodes[i];
        const struct leaf *leaf = node->leaf;
        if (leaf && leaf->integer_call && !leaf->integer_varies && leaf->integer == value &&
            node_can_be_length(node)) {
            return node;
        }
    }
    return NULL;
}

static bool is_unfollowed(const struct node *target) {
    return target && target->parent && target->kind == STEP_DEREF && target->targets > 0 &&
           !target->leads_to_leaf;
}

const struct node *tally_end_pointer(const struct tally *tally, const struct node *target) {
    for (size_t i = 0; target->kind == STEP_DEREF && i < tally->node_count; i++) {
        const struct node *node = tally->nodes[i];
        if (is_unfollowed(node) && types_are_spelled_alike(node->type, target->type)) {
            return node->parent;
        }
    }
    return NULL;
}

bool node_ends_bare_range(const struct node *target) {
    if (!is_unfollowed(target) || !target->parent->member) {
        return false;
    }
    const struct node *holder = target->parent->parent;
    size_t slot = (size_t)(target->parent->member - holder->type->members);
    const struct node *before = slot > 0 ? holder->children[slot - 1] : NULL;
    return before && is_unfollowed(before->children[0]) &&
           types_are_spelled_alike(before->children[0]->type, target->type);
}

static bool varies_below(const struct node *node, size_t axis) {
    bool varies = node->leaf && node->leaf->axes[axis].varies;
    size_t slots = node->type->member_count ? node->type->member_count : 1;
    for (size_t i = 0; !varies && i < slots; i++) {
        varies = node->children[i] && varies_below(node->children[i], axis);
    }
    return varies;
}

/* The elements of an array are mostly used alike. */
bool node_seems_base(const struct node *target) {
    return target->members_met[1] && target->members_met[1] != target->members_met[0] &&
           !varies_below(target, target->axis_count - 1);
}
