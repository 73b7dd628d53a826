/* Chooses how a wrapper is linked, and writes the function that stands in for the original. */
#include "discover/verdict.h"
#include "discover/wrapper_parts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    INDENT = 4
};

static bool is_taken(const struct wrapper *wrapper, const char *name) {
    for (size_t i = 0; i < wrapper->name_count; i++) {
        if (strcmp(wrapper->names[i], name) == 0) {
            return true;
        }
    }
    return false;
}

const char *wrapper_new_name(struct wrapper *wrapper, const char *wanted) {
    char *stem = arena_copy(wrapper->arena, wanted, strlen(wanted) + 1, 1);
    for (char *c = stem; *c; c++) {
        if (!(c == stem ? isalpha((unsigned char)*c) : isalnum((unsigned char)*c))) {
            *c = '_';
        }
    }
    const char *name = stem;
    for (unsigned number = 2; is_taken(wrapper, name); number++) {
        name = arena_format(wrapper->arena, "%s_%u", stem, number);
    }
    ARENA_APPEND(wrapper->arena, wrapper->names, wrapper->name_count, name);
    return name;
}

bool wrapper_can_spell(const struct wrapper *wrapper, const struct bound_node *node) {
    return wrapper->has_types && (node->evidence & FROM_SOURCE) && c_is_type(node->spelling) &&
           (!node->root || c_is_identifier(node->name));
}

const char *wrapper_symbol(const struct wrapper *wrapper) {
    const struct signature *signature = &wrapper->description->signature;
    return signature->symbol ? signature->symbol : signature->name;
}

void wrapper_add_section(struct text *code, struct text *section) {
    code->failed = code->failed || section->failed;
    if (section->length > 0) {
        text_append(code, "%s\n", section->data);
    }
    free(section->data);
}

/* ---- Choices --------------------------------------------------------------------------------- */

static bool needs_own_file(const struct wrapper *wrapper) {
    const struct description *description = wrapper->description;
    bool needs = description->is_static;
    for (size_t i = 0; i < wrapper->tree.root_count; i++) {
        needs |= wrapper->tree.roots[i]->root->kind == ROOT_FILE_STATIC;
    }
    for (size_t i = 0; description->defined.file && i < description->header_count; i++) {
        needs |= strcmp(description->headers[i], description->defined.file) == 0;
    }
    return needs;
}

static bool choose_form(struct wrapper *wrapper, bool renames, struct error *error) {
    const struct description *description = wrapper->description;
    bool is_c = description->signature.language == LANGUAGE_C;
    wrapper->is_inside = renames || description->is_static || (is_c && needs_own_file(wrapper));
    wrapper->has_types = is_c && (wrapper->is_inside || (description->evidence & FROM_SOURCE));
    if (description->signature.is_variadic) {
        return FAIL(error, PHASM_ERROR_BINDING,
                    "no wrapper can pass on variable arguments; wrap a function that it calls");
    }
    if (wrapper->is_inside && !is_c) {
        return FAIL(error, PHASM_ERROR_BINDING,
                    "a wrapper that is compiled with the function must be C; give the function "
                    "external linkage, and leave out --rename");
    }
    bool is_named = c_is_identifier(wrapper_symbol(wrapper)) &&
                    (!wrapper->is_inside || c_is_identifier(description->signature.name));
    for (size_t i = 0; i < wrapper->tree.root_count; i++) {
        const struct root *root = wrapper->tree.roots[i]->root;
        is_named =
            is_named && (root->kind != ROOT_FILE_STATIC || c_is_identifier(root->name)) &&
            (!root->symbol || root->kind == ROOT_FILE_STATIC || c_is_identifier(root->symbol)) &&
            (root->symbol || root->kind <= ROOT_RESULT || c_is_identifier(root->name));
    }
    return is_named || FAIL(error, PHASM_ERROR_BINDING,
                            "the function or one of its globals has a name that C cannot spell");
}

static void reserve_names(struct wrapper *wrapper) {
    const struct signature *signature = &wrapper->description->signature;
    ARENA_APPEND(wrapper->arena, wrapper->names, wrapper->name_count, signature->name);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        ARENA_APPEND(wrapper->arena, wrapper->names, wrapper->name_count,
                     signature->parameters[i].name);
    }
    for (size_t i = 0; i < wrapper->tree.root_count; i++) {
        ARENA_APPEND(wrapper->arena, wrapper->names, wrapper->name_count,
                     wrapper->tree.roots[i]->name);
    }
}

/* ---- The function ---------------------------------------------------------------------------- */

/* A parameter or the result, as the wrapper has it. */
struct variable {
    const struct value *value;
    const char *type;
    const char *name;
    const char *narrowed; /* the float that a promoted one is copied to, or null */
};

static bool name_variable(struct wrapper *wrapper, const struct value *value, bool is_result,
                          struct variable *variable, struct error *error) {
    bool is_spelled = wrapper->has_types && c_is_type(value->spelling);
    bool keeps_name = !is_result && wrapper->has_types && c_is_identifier(value->name);
    *variable = (struct variable){
        .value = value,
        .type = value->is_promoted              ? "double"
                : is_spelled                    ? value->spelling
                : value->is_pointer             ? "void *"
                : value->primitive              ? wrapper_type_name(value->primitive)
                : is_result && value->size == 0 ? "void"
                                                : NULL,
        /* A name from another language may be a keyword in C. */
        .name = keeps_name
                    ? value->name
                    : wrapper_new_name(
                          wrapper,
                          is_result ? "result" : arena_format(wrapper->arena, "%s_", value->name)),
    };
    if (value->is_promoted) {
        variable->narrowed =
            wrapper_new_name(wrapper, arena_format(wrapper->arena, "%s_float", value->name));
    }
    if (variable->type && is_result) {
        variable->type = without_const(variable->type);
    }
    return variable->type ||
           FAIL(error, PHASM_ERROR_BINDING,
                "%.100s goes by value, and a wrapper has no C declaration of its type; use "
                "--emit-binding, or for C merge with phasm discover",
                is_result ? "the result" : value->name);
}

struct function {
    struct variable *variables; /* the parameters, then the result */
    size_t count;               /* of the parameters */
    const char *parameters;
    const char *arguments;
    bool is_prototyped; /* as far as can be told: a K&R definition widens what is narrow */
};

static bool read_function(struct wrapper *wrapper, struct function *function, struct error *error) {
    const struct signature *signature = &wrapper->description->signature;
    struct arena *arena = wrapper->arena;
    size_t count = signature->parameter_count;
    *function = (struct function){ARENA_NEW(arena, struct variable, count + 1), count,
                                  count ? "" : "void", "", wrapper->has_types};
    for (size_t i = 0; i < count; i++) {
        const struct value *value = &signature->parameters[i];
        struct variable *variable = &function->variables[i];
        if (!name_variable(wrapper, value, false, variable, error)) {
            return false;
        }
        const char *comma = i > 0 ? ", " : "";
        function->parameters = arena_format(arena, "%s%s%s", function->parameters, comma,
                                            c_declare(arena, variable->type, variable->name));
        function->arguments =
            arena_format(arena, "%s%s%s", function->arguments, comma,
                         variable->narrowed ? variable->narrowed : variable->name);
        function->is_prototyped &= value->size >= sizeof(int) && variable->type == value->spelling;
    }
    return name_variable(wrapper, &signature->result, true, &function->variables[count], error);
}

static const char *list_pointers(const struct wrapper *wrapper, const struct function *function) {
    const char *list = "";
    for (size_t i = 0; i < wrapper->local_count; i++) {
        const struct variable *variable = function->variables;
        while (variable < function->variables + function->count &&
               strcmp(variable->value->name, wrapper->locals[i]) != 0) {
            variable++;
        }
        list =
            arena_format(wrapper->arena, "%s, %s%s", list, variable->value->is_pointer ? "" : "&",
                         variable->narrowed ? variable->narrowed : variable->name);
    }
    return list;
}

static const char *heading(struct wrapper *wrapper, const struct function *function,
                           const char *name) {
    return c_declare(wrapper->arena, function->variables[function->count].type,
                     arena_format(wrapper->arena, "%s(%s)", name, function->parameters));
}

static void write_function(struct wrapper *wrapper, const struct function *function,
                           const char *surrogate, struct text *code) {
    const struct description *description = wrapper->description;
    struct arena *arena = wrapper->arena;
    const char *name = wrapper->is_inside ? description->signature.name : wrapper_symbol(wrapper);
    const char *own = arena_format(arena, wrapper->is_inside ? "%s" : "__wrap_%s", name);
    const char *original =
        arena_format(arena, wrapper->is_inside ? "%s_original" : "__real_%s", name);
    const char *storage = description->is_static ? "static " : "";
    if (wrapper->is_inside) {
        text_append(code, "#undef %s\n", name);
    } else {
        c_line(code, 0, "%s;", heading(wrapper, function, original));
    }
    c_line(code, 0, "%s%s;", storage, heading(wrapper, function, own));
    if (!wrapper->is_inside && function->is_prototyped) {
        c_line(code, 0, "__typeof__(%s) %s; /* fails if the prototype has changed */", own, name);
    }
    text_append(code, "\n");
    c_line(code, 0, "%s%s {", storage, heading(wrapper, function, own));
    for (size_t i = 0; i < function->count; i++) {
        const struct variable *variable = &function->variables[i];
        if (variable->narrowed) {
            c_line(code, INDENT, "float %s = (float)%s;", variable->narrowed, variable->name);
        }
    }
    const struct variable *result = &function->variables[function->count];
    bool returns = result->value->size > 0;
    if (returns) {
        c_line(code, INDENT, "%s = %s;", c_declare(arena, result->type, result->name),
               result->value->primitive || result->value->is_pointer ? "0" : "{0}");
    }
    c_line(code, INDENT, "PHASM_CALL(%s(), %s%s%s(%s)%s);", surrogate, returns ? result->name : "",
           returns ? " = " : "", original, function->arguments, list_pointers(wrapper, function));
    if (returns) {
        c_line(code, INDENT, "return %s;", result->name);
    }
    text_append(code, "}\n");
}

/* PHASM_SURROGATE would name it after a function, which cannot have the original's name. With that
 * name, it shares its captures and models with the binding in JSON. */
static const char *write_surrogate(struct wrapper *wrapper, struct text *code) {
    struct arena *arena = wrapper->arena;
    const char *name = wrapper->tree.name;
    const char *surrogate = wrapper_new_name(wrapper, arena_format(arena, "%s_surrogate", name));
    const char *define = wrapper_new_name(wrapper, arena_format(arena, "%s_binding", name));
    const char *builder = wrapper_new_name(wrapper, "builder");
    struct text declarations = {0};
    struct text statements = {0};
    c_line(&statements, 0, "static void %s(phasm_builder *%s) {", define, builder);
    wrapper_write_builder(wrapper, builder, &declarations, &statements);
    text_append(&statements, "}\n");
    wrapper_add_section(code, &declarations);
    wrapper_add_section(code, &statements);
    c_line(code, 0, "phasm_surrogate *%s(void);", surrogate);
    c_line(code, 0, "phasm_surrogate *%s(void) {", surrogate);
    c_line(code, INDENT, "static phasm_once once;");
    c_line(code, INDENT, "return phasm_build_once(&once, %s, %s);", c_string(arena, name), define);
    text_append(code, "}\n\n");
    return surrogate;
}

char *description_to_wrapper(const struct description *description,
                             const struct wrapper_options *options, struct error *error) {
    struct wrapper_options chosen = *options;
    chosen.bind.is_for_c = true;
    struct wrapper wrapper = {.description = description};
    wrapper.arena = &wrapper.tree.arena;
    bind_tree_build(description, &chosen.bind, &wrapper.tree);
    reserve_names(&wrapper);
    /* Only a binding that loads is worth compiling. */
    char *json = bind_tree_to_json(&wrapper.tree, &description->signature, &chosen.bind, error);
    struct function function;
    struct text code = {0};
    bool done = json && choose_form(&wrapper, options->renames, error) &&
                read_function(&wrapper, &function, error) &&
                wrapper_write_preface(&wrapper, &chosen, &code, error);
    if (done) {
        write_function(&wrapper, &function, write_surrogate(&wrapper, &code), &code);
    }
    free(json);
    arena_free(wrapper.arena);
    char *text = text_take(&code);
    if (done && (text || FAIL_MEMORY(error))) {
        return text;
    }
    free(text);
    return NULL;
}
