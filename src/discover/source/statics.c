/* Tells constant tables, scratch memory and caches from true inputs and outputs, by what the rest
 * of the program does with them. */
#include "discover/source/analysis.h"

bool variable_escapes(const struct variable *variable) {
    for (const struct mention *mention = variable->mentions; mention; mention = mention->next) {
        if (mention->expression->use == USE_ESCAPE) {
            return true;
        }
    }
    return false;
}

static bool is_visited(const struct mention *mention) {
    return mention->within && mention->within->is_visited;
}

/* With `trusts_analysis`, an address may be passed on where the analysis has seen it only read. */
static bool is_only_read(const struct variable *variable, bool trusts_analysis) {
    for (const struct mention *mention = variable->mentions; mention; mention = mention->next) {
        enum use use = mention->expression->use;
        if (use == USE_WRITE || (use == USE_ESCAPE && !(trusts_analysis && is_visited(mention) &&
                                                        mention->is_reached))) {
            return false;
        }
    }
    return !variable->is_volatile;
}

bool static_is_frozen(struct program *program, struct variable *variable) {
    return (variable->type->is_const && !variable->is_volatile) ||
           (variable->kind != ROOT_GLOBAL && survey(program, variable) &&
            is_only_read(variable, false));
}

/* A global that is a single number is a setting, even if this program leaves it alone. */
static bool is_constant(struct program *program, struct variable *variable) {
    bool is_table = variable->type->kind == DATA_ARRAY;
    return static_is_frozen(program, variable) ||
           ((variable->kind != ROOT_GLOBAL || is_table) && survey(program, variable) &&
            is_only_read(variable, true));
}

static bool is_called_elsewhere(const struct function *function) {
    for (const struct mention *mention = function->mentions; mention; mention = mention->next) {
        if (!is_visited(mention)) {
            return true;
        }
    }
    return false;
}

static bool writes(const struct function *function, const struct variable *variable) {
    for (const struct mention *mention = variable->mentions; mention; mention = mention->next) {
        if (mention->within == function && mention->expression->use != USE_READ) {
            return true;
        }
    }
    return false;
}

/* Whether no other code can see what a call leaves there. */
static bool is_private(struct program *program, const struct function *root,
                       struct variable *variable) {
    bool is_unseen = survey(program, variable);
    for (const struct mention *mention = variable->mentions; mention && is_unseen;
         mention = mention->next) {
        const struct function *within = mention->within;
        is_unseen = is_visited(mention) &&
                    (within == root || writes(within, variable) || !is_called_elsewhere(within));
    }
    return is_unseen;
}

/* Whether it may run other than within a call of the root. */
static bool is_shared(struct program *program, const struct function *function,
                      const struct function *root, int depth) {
    enum {
        MOST_DEPTH = 4
    };
    if (function == root) {
        return false;
    }
    survey_unit(program, function->unit);
    bool may_run =
        depth == MOST_DEPTH || clang_getCursorLinkage(function->cursor) == CXLinkage_External;
    for (const struct mention *mention = function->mentions; mention && !may_run;
         mention = mention->next) {
        may_run = !is_visited(mention) || (mention->within != function &&
                                           is_shared(program, mention->within, root, depth + 1));
    }
    return may_run;
}

/* Whether the analysis has seen all that the function does with it, and no other writes it. */
static bool keeps_to_itself(const struct function *function, const struct variable *variable) {
    for (const struct mention *mention = variable->mentions; mention; mention = mention->next) {
        if (mention->within == function ? !mention->is_reached
                                        : mention->expression->use != USE_READ) {
            return false;
        }
    }
    return !data_holds_pointer(function->body->prototype.result);
}

/* A callee that others call too could show them what the root has left there. */
static bool is_scratch(struct program *program, const struct function *root,
                       struct variable *variable) {
    bool is_unseen = is_private(program, root, variable);
    const struct function *checked = NULL;
    for (const struct mention *mention = variable->mentions; mention && is_unseen;
         mention = mention->next) {
        const struct function *within = mention->within;
        is_unseen = within == checked || keeps_to_itself(within, variable) ||
                    !is_shared(program, within, root, 0);
        checked = within;
    }
    return is_unseen;
}

/* A cache has keys, whose old values only decide whether to compute again, and values, which are
 * then written afresh. */
static bool seems_key(const struct static_use *use) {
    return use->is_written && use->is_tested && !use->is_consumed;
}

static bool seems_value(const struct static_use *use) {
    return use->is_written && use->is_consumed && !use->is_updated && !use->is_always_written;
}

/* The variables of one function, or those of one file. */
static bool are_neighbours(const struct variable *one, const struct variable *other) {
    for (const struct mention *first = one->mentions; first; first = first->next) {
        for (const struct mention *second = other->mentions; second; second = second->next) {
            if (is_visited(first) && first->within == second->within) {
                return true;
            }
        }
    }
    return false;
}

static bool has_partner(const struct static_use *use, const struct static_use *uses, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (((seems_key(use) && seems_value(&uses[i])) ||
             (seems_value(use) && seems_key(&uses[i]))) &&
            are_neighbours(use->node->root->variable, uses[i].node->root->variable)) {
            return true;
        }
    }
    return false;
}

void statics_judge(struct program *program, const struct function *root, struct static_use *uses,
                   size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct static_use *use = &uses[i];
        struct variable *variable = use->node->root->variable;
        bool is_read = use->is_tested || use->is_consumed;
        bool is_any_written = false;
        for (size_t j = 0; j < count; j++) {
            is_any_written |= uses[j].node->root == use->node->root && uses[j].is_written;
        }
        use->role = ROLE_INPUT;
        if (!is_any_written) {
            use->role = is_constant(program, variable) ? ROLE_CONSTANT : ROLE_INPUT;
        } else if (!is_read && is_scratch(program, root, variable)) {
            use->role = ROLE_SCRATCH;
        } else if (has_partner(use, uses, count) && is_private(program, root, variable)) {
            use->role = ROLE_CACHE;
        }
    }
}
