/* What a compiler or a linker may do to a function, so that changing its symbol's code would miss
 * some of its calls, catch another function's, or misread its arguments. */
#include "agent/inspect/parts.h"

#include <string.h>

static bool check_not_indirect(const struct subject *subject, struct error *error) {
    return subject->symbol->kind != SYMBOL_INDIRECT ||
           REFUSE(error,
                  "%s is an IFUNC, whose symbol only chooses among versions as the program loads; "
                  "replace its caller, or build it without the attributes ifunc and target_clones",
                  subject->name);
}

static bool check_not_cloned(const struct subject *subject, struct error *error) {
    if (symbol_is_clone(subject->symbol)) {
        return REFUSE(error,
                      "%s is a clone or a part of a function, whose arguments may differ; name "
                      "the function itself, and " KEEP_WHOLE_CURE,
                      subject->symbol->name);
    }
    struct binary_symbols clones = binary_clones_named(subject->binary, subject->name);
    for (size_t i = 0; i < clones.count; i++) {
        if (!symbol_is_cold_part(&clones.items[i])) {
            return REFUSE(error,
                          "some calls of %s go to its clone %s, and would be "
                          "missed; " KEEP_WHOLE_CURE,
                          subject->name, clones.items[i].name);
        }
    }
    return true;
}

/* A recursive function may hold copies of itself: those run only within a call that was seen. */
static bool check_not_inlined(const struct subject *subject, struct error *error) {
    struct inlined_copies copies = binary_inlined_copies(subject->binary, subject->name);
    for (size_t i = 0; i < copies.count; i++) {
        const struct inlined_copy *copy = &copies.items[i];
        if (binary_function_start(subject->binary, copy->address) !=
            binary_function_start(subject->binary, subject->symbol->address)) {
            const char *line = copy->at.file ? arena_format(subject->arena, " at %s:%u",
                                                            copy->at.file, copy->at.line)
                                             : "";
            return REFUSE(error,
                          "the compiler inlined %s into %s%s, where its calls would be "
                          "missed; " KEEP_WHOLE_CURE,
                          subject->name, copy->within, line);
        }
    }
    return true;
}

static const char *without_underscores(const char *name) {
    return name + strspn(name, "_");
}

/* An alias has no body of its own in the source. Without debug information only its name tells. */
static bool is_another_function(const struct subject *subject, const struct binary_symbol *other) {
    const struct binary_symbol *own = subject->symbol;
    const char *own_name = symbol_display_name(subject->arena, own->name);
    const char *other_name = symbol_display_name(subject->arena, other->name);
    if (strcmp(own_name, other_name) == 0) {
        return false;
    }
    if (binary_definition(subject->binary, own->address).file) {
        return binary_has_source_of(subject->binary, own_name) &&
               binary_has_source_of(subject->binary, other_name);
    }
    return !own->is_weak && !other->is_weak && !own->is_old_version && !other->is_old_version &&
           strcmp(without_underscores(own_name), without_underscores(other_name)) != 0;
}

static bool check_not_folded(const struct subject *subject, struct error *error) {
    struct binary_symbols symbols = binary_symbols(subject->binary);
    const char *twin = NULL;
    for (size_t i = 0; i < symbols.count && !twin; i++) {
        const struct binary_symbol *other = &symbols.items[i];
        if (other->address == subject->symbol->address && other->kind == SYMBOL_FUNCTION &&
            is_another_function(subject, other)) {
            twin = symbol_display_name(subject->arena, other->name);
        }
    }
    twin = twin ? twin : binary_folded_with(subject->binary, subject->symbol->address);
    return !twin || REFUSE(error,
                           "%s and %s are folded to one address, so both would be replaced; "
                           "compile with -g -fno-ipa-icf, and link without --icf",
                           subject->name, twin);
}

bool check_whole(const struct subject *subject, struct error *error) {
    return check_not_indirect(subject, error) && check_not_cloned(subject, error) &&
           check_not_folded(subject, error) && check_not_inlined(subject, error);
}

bool check_signature(const struct subject *subject, const struct signature *signature,
                     struct error *error) {
    struct binary *binary = subject->binary;
    struct error ignored;
    const struct prototype *compiled = binary_prototype(binary, subject->symbol->address, &ignored);
    if (signature->is_variadic || (compiled && compiled->is_variadic)) {
        return REFUSE(error,
                      "%s is variadic, so phasm cannot tell what a call passes; replace its "
                      "caller, or a function with fixed parameters that it calls",
                      subject->name);
    }
    if (!compiled && subject->symbol->is_static && binary_has_code_from_clang(binary)) {
        return REFUSE(error,
                      "clang may have dropped an argument of the static function %s, and only "
                      "debug information tells; compile it with -g",
                      subject->name);
    }
    return binary_check_convention(binary, subject->symbol->address, signature, error);
}
