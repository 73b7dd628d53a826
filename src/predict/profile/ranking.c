/* The ranking works on a copy of the tree that holds only what could be replaced: the time of any
 * other function goes to its caller, and its callees become its caller's. */
#include "predict/profile/ranking.h"

#include "predict/profile/names.h"

#include <math.h>
#include <stdlib.h>

#define OUTSIDE UINT32_MAX /* of the loop */

enum {
    LONGEST_CHAIN = 256 /* of wrappers; a longer one is a ring of mutual recursion */
};

struct figures {
    double total;
    double own;
    uint32_t innermost; /* of its nodes on the path that is being walked, or ROOT */
    uint32_t callee;    /* the one that has most of its time, if any has */
    double callee_weight;
    uint32_t place; /* among the candidates, from 1 */
};

struct analysis {
    struct profile *profile;
    struct arena *arena;
    struct call_tree tree;
    double *totals;          /* by node */
    double *call_weights;    /* by node: without the samples in which its caller comes again */
    struct figures *figures; /* by function */
};

/* Whatever leads to main or to the start of a thread, such as the name of a process. */
static bool *find_trunk(const struct profile *profile, struct arena *arena) {
    const struct call_node *nodes = profile->tree.nodes;
    bool *is_trunk = ARENA_NEW(arena, bool, profile->tree.count);
    for (size_t i = profile->tree.count; i-- > 0;) {
        is_trunk[i] |= profile->functions[nodes[i].function].kind == FUNCTION_ENTRY;
        is_trunk[nodes[i].parent] |= is_trunk[i];
    }
    return is_trunk;
}

static void copy_replaceable(struct analysis *analysis, const char *loop) {
    const struct profile *profile = analysis->profile;
    struct arena *arena = analysis->arena;
    bool *is_loop = ARENA_NEW(arena, bool, profile->function_count);
    for (size_t i = ROOT + 1; loop && i < profile->function_count; i++) {
        is_loop[i] = name_matches(profile->functions[i].name, loop);
    }
    const bool *is_trunk = find_trunk(profile, arena);
    uint32_t *copies = ARENA_NEW(arena, uint32_t, profile->tree.count);
    tree_init(&analysis->tree, arena);
    copies[ROOT] = loop ? OUTSIDE : ROOT;
    for (size_t i = ROOT + 1; i < profile->tree.count; i++) {
        const struct call_node *node = &profile->tree.nodes[i];
        uint32_t copy = copies[node->parent];
        if (is_loop[node->function]) {
            copy = copy == OUTSIDE ? ROOT : copy;
        } else if (copy != OUTSIDE && !is_trunk[i] &&
                   profile->functions[node->function].kind == FUNCTION_USER) {
            copy = tree_child(&analysis->tree, arena, copy, node->function);
        }
        if (copy != OUTSIDE) {
            analysis->tree.nodes[copy].own += node->own;
        }
        copies[i] = copy;
    }
}

/* Depth first, without recursion. A node that has been entered keeps in `first_child` the child
 * that the walk is under. */
static void add_up(struct analysis *analysis) {
    const struct call_node *nodes = analysis->tree.nodes;
    struct tree_links links = tree_links(&analysis->tree, analysis->arena);
    uint32_t *outer = ARENA_NEW(analysis->arena, uint32_t, analysis->tree.count);
    for (uint32_t node = links.first_child[ROOT]; node != ROOT;) {
        struct figures *figures = &analysis->figures[nodes[node].function];
        analysis->call_weights[node] += analysis->totals[node];
        outer[node] = figures->innermost;
        if (outer[node] == ROOT) {
            figures->total += analysis->totals[node];
        } else {
            analysis->call_weights[links.first_child[outer[node]]] -= analysis->totals[node];
        }
        figures->own += nodes[node].own;
        figures->innermost = node;
        while (node != ROOT && links.first_child[node] == ROOT) {
            analysis->figures[nodes[node].function].innermost = outer[node];
            links.first_child[nodes[node].parent] = links.next_sibling[node];
            node = nodes[node].parent;
        }
        node = links.first_child[node];
    }
}

/* Boyer and Moore's vote finds a majority, if there is one, and a second pass weighs it. */
static void find_main_callees(struct analysis *analysis) {
    const struct call_node *nodes = analysis->tree.nodes;
    for (size_t i = ROOT + 1; i < analysis->tree.count; i++) {
        struct figures *caller = &analysis->figures[nodes[nodes[i].parent].function];
        double weight = analysis->call_weights[i];
        caller->callee_weight += caller->callee == nodes[i].function ? weight : -weight;
        if (caller->callee_weight < 0) {
            caller->callee = nodes[i].function;
            caller->callee_weight = -caller->callee_weight;
        }
    }
    for (size_t i = 0; i < analysis->profile->function_count; i++) {
        analysis->figures[i].callee_weight = 0;
    }
    for (size_t i = ROOT + 1; i < analysis->tree.count; i++) {
        struct figures *caller = &analysis->figures[nodes[nodes[i].parent].function];
        caller->callee_weight +=
            caller->callee == nodes[i].function ? analysis->call_weights[i] : 0;
    }
}

/* The function at the end of a chain of thin wrappers, or this one if it is none. */
static uint32_t unwrapped(const struct analysis *analysis, uint32_t first) {
    uint32_t function = first;
    for (int length = 0; length < LONGEST_CHAIN; length++) {
        const struct figures *figures = &analysis->figures[function];
        if (figures->callee_weight / figures->total < WRAPPER_SHARE) {
            return function;
        }
        function = figures->callee;
    }
    return first;
}

static int compare_functions(const void *left, const void *right, void *context) {
    const struct analysis *analysis = context;
    uint32_t one = *(const uint32_t *)left;
    uint32_t other = *(const uint32_t *)right;
    double excess = analysis->figures[one].total - analysis->figures[other].total;
    const struct profile_function *functions = analysis->profile->functions;
    return excess != 0 ? (excess > 0 ? -1 : 1) : strcmp(functions[one].name, functions[other].name);
}

static void choose(struct analysis *analysis, size_t most, struct ranking *ranking) {
    struct arena *arena = analysis->arena;
    double whole = analysis->totals[ROOT];
    double *shares = ARENA_NEW(arena, double, analysis->profile->function_count);
    uint32_t *order = ARENA_NEW(arena, uint32_t, analysis->profile->function_count);
    size_t count = 0;
    for (uint32_t i = ROOT + 1; i < analysis->profile->function_count; i++) {
        shares[i] = fmin(1, analysis->figures[i].total / whole);
        if (shares[i] > 0) {
            order[count++] = i;
        }
    }
    qsort_r(order, count, sizeof *order, compare_functions, analysis);
    for (size_t i = 0; i < count && ranking->count < most; i++) {
        struct figures *figures = &analysis->figures[order[i]];
        if (unwrapped(analysis, order[i]) == order[i]) {
            ARENA_APPEND(
                arena, ranking->candidates, ranking->count,
                (struct candidate){order[i], shares[order[i]], figures->own / whole, NULL, 0});
            figures->place = (uint32_t)ranking->count;
        }
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t place = analysis->figures[unwrapped(analysis, order[i])].place;
        if (place > 0 && ranking->candidates[place - 1].function != order[i]) {
            struct candidate *candidate = &ranking->candidates[place - 1];
            ARENA_APPEND(arena, candidate->wrappers, candidate->wrapper_count, order[i]);
        }
    }
    ranking->shares = shares;
}

bool profile_rank(struct profile *profile, const char *loop, size_t most, struct ranking *ranking,
                  struct error *error) {
    struct arena *arena = &profile->arena;
    struct analysis analysis = {.profile = profile, .arena = arena};
    copy_replaceable(&analysis, loop);
    analysis.totals = tree_totals(&analysis.tree, arena);
    if (loop && !(analysis.totals[ROOT] > 0)) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "no sample is in a function \"%.200s\"; take the loop's name from the flame "
                    "graph, and keep the compiler from inlining it",
                    loop);
    }
    analysis.call_weights = ARENA_NEW(arena, double, analysis.tree.count);
    analysis.figures = ARENA_NEW(arena, struct figures, profile->function_count);
    add_up(&analysis);
    find_main_callees(&analysis);
    *ranking = (struct ranking){.profile = profile, .loop = loop};
    ranking->loop_share = loop ? fmin(1, analysis.totals[ROOT] / profile->weight) : 1;
    choose(&analysis, most, ranking);
    ranking->gaps = profile_gaps(profile);
    return true;
}

double max_speedup(double share) {
    return share < 1 ? 1 / (1 - share) : (double)INFINITY;
}
