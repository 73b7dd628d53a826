/* The plugin's table, and the order of an inspection. */
#include "agent/inspect/parts.h"

/* Some other file may yet define the function, unless this one shows that it was optimised away. */
static enum inspection judge_absence(struct binary *binary, const char *name, struct error *error) {
    bool was_here =
        binary_functions_named(binary, name).count > 0 ||
        binary_clones_named(binary, name).count > 0 ||
        (binary_is_worth_searching(binary) && binary_inlined_copies(binary, name).count > 0);
    if (!was_here && binary_imports(binary, name)) {
        error_set(
            error, PHASM_ERROR_BINDING,
            "%s calls %s in a library, and phasm leaves the C library alone; replace its caller",
            binary_facts(binary)->path, name);
    }
    return was_here ? INSPECTION_REFUSED : INSPECTION_ABSENT;
}

static enum inspection inspect_binary(struct binary *binary, const struct replace_request *request,
                                      struct replacement *replacement, struct error *error) {
    const struct binary_facts *facts = binary_facts(binary);
    const struct subject subject = {&replacement->arena, binary,
                                    binary_function(binary, request->function, error), request,
                                    request->function};
    if (!subject.symbol) {
        return judge_absence(binary, request->function, error);
    }
    /* The binding is last, so that none is saved for a function that is refused. */
    bool is_ready = check_architecture(facts, error) && check_whole(&subject, error) &&
                    move_prologue(&subject, &replacement->site, error) &&
                    check_branches(&subject, &replacement->site, error) &&
                    choose_binding(&subject, replacement, error);
    return is_ready ? INSPECTION_READY : INSPECTION_REFUSED;
}

static enum inspection inspect(const char *object, const struct replace_request *request,
                               struct replacement *replacement, struct error *error) {
    struct binary *binary = binary_open(object, error);
    enum inspection outcome =
        binary ? inspect_binary(binary, request, replacement, error) : INSPECTION_ABSENT;
    binary_close(binary);
    return outcome;
}

__attribute__((visibility("default")))
const struct inspect_plugin phasm_inspect_plugin = {PHASM_VERSION, check_program, inspect};
