/* Finds the static storage that a binding names. */
#include "agent/inspect/parts.h"

#include <string.h>

size_t node_reach(const phasm_node *node) {
    if (node->optic == OPTIC_PRIMITIVE) {
        return type_size(node->variable->type);
    }
    if (node->optic == OPTIC_DEREF) {
        return sizeof(uint64_t);
    }
    size_t reach = 0;
    for (const phasm_node *child = node->children; child; child = child->sibling) {
        size_t below = node_reach(child);
        reach = below > reach ? below : reach;
    }
    /* An array with a length need never be full. */
    bool is_full = node->optic == OPTIC_ARRAY && !node->control && !node->factor;
    return reach + (node->optic == OPTIC_FIELD ? node->offset
                    : is_full                  ? (node->count - 1) * node->stride
                                               : 0);
}

/* What discovery knew of it, or just its name. */
static struct root root_of(const struct description *description, const phasm_node *node) {
    for (size_t i = 0; i < description->place_count; i++) {
        const struct root *root = &description->places[i].root;
        if (root->kind > ROOT_RESULT && strcmp(root->name, node->name) == 0) {
            return *root;
        }
    }
    return (struct root){.kind = ROOT_GLOBAL, .name = node->name};
}

static bool is_same_file(const char *one, const char *other) {
    return one && other && strcmp(basename(one), basename(other)) == 0;
}

/* Of namesakes, the function sees a static of its own file, or else the global. 0 if the variable
 * is not meant. */
static int closeness(const struct subject *subject, const struct root *wanted,
                     const struct binary_variable *variable) {
    const struct root *root = &variable->root;
    if (strcmp(root->name, wanted->name) != 0) {
        return 0;
    }
    const struct binary_symbol *symbol =
        root->is_thread_local ? NULL : binary_symbol_at(subject->binary, variable->address);
    const char *file = root->declared.file ? root->declared.file : symbol ? symbol->file : NULL;
    const char *own = binary_definition(subject->binary, subject->symbol->address).file;
    return is_same_file(file, wanted->declared.file)               ? 4
           : is_same_file(file, own ? own : subject->symbol->file) ? 3
           : root->kind == ROOT_GLOBAL                             ? 2
                                                                   : 1;
}

/* Returns how many are equally close. */
static size_t find_variable(const struct subject *subject, const struct root *wanted,
                            struct binary_variable *found) {
    struct binary_variables variables = binary_variables(subject->binary);
    size_t count = 0;
    int best = 1;
    for (size_t i = 0; i < variables.count; i++) {
        int score = closeness(subject, wanted, &variables.items[i]);
        if (score >= best) {
            count = score > best ? 1 : count + 1;
            best = score;
            *found = variables.items[i];
        }
    }
    const char *name = wanted->symbol ? wanted->symbol : wanted->name;
    const struct binary_symbol *symbol =
        count == 0 ? binary_object_named(subject->binary, name) : NULL;
    if (symbol && wanted->symbol_offset < symbol->size) {
        struct data_type type = {.kind = DATA_OPAQUE, .size = symbol->size - wanted->symbol_offset};
        *found = (struct binary_variable){{.symbol = symbol->name,
                                           .symbol_offset = wanted->symbol_offset,
                                           .is_thread_local = symbol->kind == SYMBOL_THREAD_LOCAL},
                                          arena_copy(subject->arena, &type, 1, sizeof type),
                                          symbol->address + wanted->symbol_offset};
        return 1;
    }
    return count;
}

static bool check_fit(const struct subject *subject, const phasm_node *node,
                      const struct binary_variable *variable, struct error *error) {
    if (variable->root.is_thread_local != (node->optic == OPTIC_THREAD_LOCAL)) {
        return REFUSE(
            error, "in %s, %s is %s; make its optic \"%s\"", binary_facts(subject->binary)->path,
            node->name, variable->root.is_thread_local ? "thread-local" : "not thread-local",
            optic_names[variable->root.is_thread_local ? OPTIC_THREAD_LOCAL : OPTIC_GLOBAL]);
    }
    return variable->type->size == 0 || node_reach(node) <= variable->type->size ||
           REFUSE(error,
                  "the binding takes %zu bytes of %s, which has %zu; give the binding that belongs "
                  "to this build",
                  node_reach(node), node->name, variable->type->size);
}

static bool locate(const struct subject *subject, const phasm_node *node, const struct root *wanted,
                   struct global_site *site, struct error *error) {
    const char *path = binary_facts(subject->binary)->path;
    *site = (struct global_site){.name = arena_string(subject->arena, node->name),
                                 .is_thread_local = node->optic == OPTIC_THREAD_LOCAL};
    const char *symbol = wanted->symbol ? wanted->symbol : wanted->name;
    if (binary_imports(subject->binary, symbol)) {
        site->symbol = arena_string(subject->arena, symbol);
        site->address = wanted->symbol_offset;
        return true;
    }
    struct binary_variable variable = {0};
    size_t count = find_variable(subject, wanted, &variable);
    if (count != 1) {
        return REFUSE(error,
                      "the binding names %s, but %s has %s of that name; check the spelling, and "
                      "compile with -g; if the compiler removed it, take it out of the binding",
                      node->name, path, count == 0 ? "no variable" : "several variables");
    }
    site->address = variable.address;
    /* The loader may then lead the function to the program's copy of it. */
    if (variable.root.symbol && !site->is_thread_local &&
        binary_looks_up(subject->binary, variable.root.symbol)) {
        site->symbol = arena_string(subject->arena, variable.root.symbol);
        site->address = variable.root.symbol_offset;
    }
    return check_fit(subject, node, &variable, error);
}

bool locate_globals(const struct subject *subject, const struct binding *binding,
                    const struct description *description, struct replacement *replacement,
                    struct error *error) {
    size_t count = binding->root_count - binding->local_count;
    struct global_site *sites = ARENA_NEW(subject->arena, struct global_site, count);
    for (size_t i = 0; i < count; i++) {
        const phasm_node *node = binding->roots[binding->local_count + i];
        struct root wanted = root_of(description, node);
        if (!locate(subject, node, &wanted, &sites[i], error)) {
            return false;
        }
    }
    replacement->globals = sites;
    replacement->global_count = count;
    return true;
}
