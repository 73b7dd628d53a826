/* Builds the tables of a profile. */
#include "predict/profile/profile.h"

#include "base/random.h"
#include "predict/profile/names.h"

#include <string.h>

void profile_init(struct profile *profile) {
    *profile = (struct profile){0};
    ARENA_APPEND(&profile->arena, profile->functions, profile->function_count,
                 (struct profile_function){.name = "all", .library = "", .kind = FUNCTION_ENTRY});
    tree_init(&profile->tree, &profile->arena);
}

void profile_free(struct profile *profile) {
    arena_free(&profile->arena);
}

static bool spans_equal(struct span one, struct span other) {
    return one.length == other.length && memcmp(one.start, other.start, one.length) == 0;
}

static struct span keep(struct arena *arena, struct span span) {
    return (struct span){arena_copy(arena, span.start, span.length, 1), span.length};
}

uint32_t profile_function(struct profile *profile, struct span name, struct span library) {
    name = name_without_suffix(name);
    library = library_without_folder(library);
    struct arena *arena = &profile->arena;
    struct index *index = &profile->function_index;
    struct index_search search = index_search(index, arena, span_hash(span_hash(0, library), name));
    for (uint32_t found = 0; (found = index_next(index, &search));) {
        if (spans_equal(profile->functions[found].given_name, name) &&
            spans_equal(profile->functions[found].given_library, library)) {
            return found;
        }
    }
    struct profile_function function = {.name = name_printable(arena, name),
                                        .library = name_printable(arena, library),
                                        .given_name = keep(arena, name),
                                        .given_library = keep(arena, library)};
    function.kind = function_kind_of(function.name, function.library);
    uint32_t number = (uint32_t)profile->function_count;
    ARENA_APPEND(arena, profile->functions, profile->function_count, function);
    index_insert(index, search, number);
    return number;
}

void profile_count(struct profile *profile, uint32_t node, double samples, double weight) {
    profile->tree.nodes[node].own += weight;
    profile->samples += samples;
    profile->weight += weight;
}

/* A stack of perf's is whole if it has an entry, or starts in a file's nameless code, as in a
 * stripped program. Other sources mark those that are not. */
struct profile_gaps profile_gaps(struct profile *profile) {
    struct profile_gaps gaps = {0};
    bool is_from_perf = text_starts_with(profile->source, "perf");
    bool *is_cut = ARENA_NEW(&profile->arena, bool, profile->tree.count);
    for (size_t i = ROOT + 1; i < profile->tree.count; i++) {
        const struct call_node *node = &profile->tree.nodes[i];
        const struct profile_function *function = &profile->functions[node->function];
        bool is_mark = strcmp(function->name, CUT_NAME) == 0;
        if (node->parent == ROOT) {
            bool may_be_entry = *function->library && strcmp(function->name, UNKNOWN_NAME) == 0;
            is_cut[i] = is_mark || (is_from_perf && !may_be_entry);
        }
        is_cut[i] = (is_cut[i] || is_cut[node->parent]) && function->kind != FUNCTION_ENTRY;
        double share = node->own / profile->weight;
        gaps.cut += is_cut[i] ? share : 0;
        gaps.unnamed += function->kind == FUNCTION_UNNAMED && !is_mark ? share : 0;
    }
    return gaps;
}

void tree_init(struct call_tree *tree, struct arena *arena) {
    *tree = (struct call_tree){0};
    ARENA_APPEND(arena, tree->nodes, tree->count, (struct call_node){0});
}

static uint32_t add_node(struct call_tree *tree, struct arena *arena, uint32_t parent,
                         uint32_t function) {
    ARENA_APPEND(arena, tree->nodes, tree->count,
                 (struct call_node){.parent = parent, .function = function});
    return (uint32_t)tree->count - 1;
}

/* Most nodes of a large tree are only children, and are spared the index's misses in the cache. */
uint32_t tree_child(struct call_tree *tree, struct arena *arena, uint32_t parent,
                    uint32_t function) {
    uint32_t child = tree->nodes[parent].eldest;
    if (child == ROOT) {
        child = add_node(tree, arena, parent, function);
        tree->nodes[parent].eldest = child;
    }
    if (tree->nodes[child].function == function) {
        return child;
    }
    struct index_search search =
        index_search(&tree->index, arena, random_mix((uint64_t)parent << 32 | function));
    while ((child = index_next(&tree->index, &search))) {
        if (tree->nodes[child].parent == parent && tree->nodes[child].function == function) {
            return child;
        }
    }
    child = add_node(tree, arena, parent, function);
    index_insert(&tree->index, search, child);
    return child;
}

double *tree_totals(const struct call_tree *tree, struct arena *arena) {
    double *totals = ARENA_NEW(arena, double, tree->count);
    for (size_t i = tree->count - 1; i > ROOT; i--) {
        totals[i] += tree->nodes[i].own;
        totals[tree->nodes[i].parent] += totals[i];
    }
    totals[ROOT] += tree->nodes[ROOT].own;
    return totals;
}

struct tree_links tree_links(const struct call_tree *tree, struct arena *arena) {
    struct tree_links links = {ARENA_NEW(arena, uint32_t, tree->count),
                               ARENA_NEW(arena, uint32_t, tree->count)};
    for (uint32_t i = (uint32_t)tree->count - 1; i > ROOT; i--) {
        links.next_sibling[i] = links.first_child[tree->nodes[i].parent];
        links.first_child[tree->nodes[i].parent] = i;
    }
    return links;
}
