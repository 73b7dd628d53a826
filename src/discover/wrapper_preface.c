/* Writes what comes before a wrapper's code: how to link it, what to beware of, its headers, and
 * assertions that the types are laid out as they were for the analysis. */
#include "base/files.h"
#include "discover/verdict.h"
#include "discover/wrapper_parts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_REMARKS = 20 /* in the comment; the command prints them all */
};

/* As a shell takes it. */
static const char *shell_word(struct arena *arena, const char *word) {
    bool is_plain = true;
    const char *escaped = "";
    for (const char *c = word; *c; c++) {
        is_plain = is_plain && (isalnum((unsigned char)*c) || strchr("_./+-", *c));
        escaped = arena_format(arena, *c == '\'' ? "%s'\\%c'" : "%s%c", escaped, *c);
    }
    return is_plain ? word : arena_format(arena, "'%s'", escaped);
}

static void write_linking(struct wrapper *wrapper, const char *path, struct text *code) {
    const struct description *description = wrapper->description;
    const char *name = description->signature.name;
    const char *own = shell_word(wrapper->arena, file_name(path));
    const char *source =
        description->defined.file ? file_name(description->defined.file) : "its file";
    if (!wrapper->is_inside) {
        c_comment(code, "Compile this file with the program's flags, and add to its link command:");
        c_comment(code, "    %s -Wl,--wrap=%s $(pkg-config --cflags --libs phasm)", own,
                  wrapper_symbol(wrapper));
        c_comment(code,
                  "The linker leaves alone the calls within %s, and within a shared library.%s",
                  source,
                  description->signature.language == LANGUAGE_C
                      ? " For those, write this file again with --rename."
                      : "");
        return;
    }
    c_comment(code,
              "In %s, rename the definition at line %u to %s_original, keep a prototype of %s "
              "above its callers, and #include this file at the end.",
              source, description->defined.line, name, name);
    if (!description->is_static) {
        c_comment(code, "Or, if only other files call it, leave %s as it is and compile instead:",
                  source);
        c_comment(code, "    cc -c -D%s=%s_original -include %s %s $(pkg-config --cflags phasm)",
                  name, name, shell_word(wrapper->arena, source), own);
    }
    c_comment(code, "Link with $(pkg-config --libs phasm).");
}

static void write_warnings(struct wrapper *wrapper, const struct bind_options *options,
                           struct text *code) {
    const struct description *description = wrapper->description;
    struct cautions cautions = description_cautions(wrapper->arena, description, options);
    for (size_t i = 0; i < cautions.count; i++) {
        text_append(code, "%s", i == 0 ? " *\n" : "");
        c_comment(code, "%s", cautions.lines[i]);
    }
    if (description->remark_count > 0 || wrapper->tree.left_out_count > 0) {
        text_append(code, " *\n");
        c_comment(code, "THIS BINDING IS PARTIAL. A call that a model answers lacks these:");
    }
    for (size_t i = 0; i < description->remark_count && i < MOST_REMARKS; i++) {
        const struct remark *remark = &description->remarks[i];
        if (remark->kind != UNKNOWN_UNBINDABLE) {
            c_comment(code, "- %s:%u: %s", remark->at.file ? file_name(remark->at.file) : "?",
                      remark->at.line, remark->text);
        }
    }
    if (description->remark_count > MOST_REMARKS) {
        c_comment(code, "- and %zu more", description->remark_count - MOST_REMARKS);
    }
    for (size_t i = 0; i < wrapper->tree.left_out_count; i++) {
        const struct left_out *left = &wrapper->tree.left_out[i];
        c_comment(code, "- %s: %s", place_path(wrapper->arena, left->place), left->reason);
    }
}

/* ---- Headers --------------------------------------------------------------------------------- */

static const char *resolved(struct arena *arena, const char *path) {
    char *real = realpath(path, NULL);
    const char *kept = arena_string(arena, real ? real : path);
    free(real);
    return kept;
}

/* Relative, so that the project can move, unless the two have no folder in common. */
static const char *seen_from(struct arena *arena, const char *path, const char *header) {
    const char *folder = arena_format(arena, "%.*s.", (int)(file_name(path) - path), path);
    folder = arena_format(arena, "%s/", resolved(arena, folder));
    header = resolved(arena, header);
    size_t shared = 0;
    for (size_t i = 0; folder[i] && folder[i] == header[i]; i++) {
        shared = folder[i] == '/' ? i + 1 : shared;
    }
    if (shared <= 1) {
        return header;
    }
    const char *relative = header + shared;
    for (const char *c = folder + shared; *c; c++) {
        relative = *c == '/' ? arena_format(arena, "../%s", relative) : relative;
    }
    return relative;
}

static bool write_include(struct arena *arena, const char *path, const char *header,
                          struct text *code, struct error *error) {
    size_t length = strlen(header);
    bool is_system = length > 2 && header[0] == '<' && header[length - 1] == '>';
    const char *name = is_system ? arena_format(arena, "%.*s", (int)length - 2, header + 1)
                                 : seen_from(arena, path, header);
    if (!text_is_printable(name) || strchr(name, is_system ? '>' : '"') || strstr(name, "??")) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "no #include can name %.200s; rename it",
                    plain_text(arena, header));
    }
    text_append(code, is_system ? "#include <%s>\n" : "#include \"%s\"\n", name);
    return true;
}

/* ---- Layout ---------------------------------------------------------------------------------- */

static void assert_once(struct wrapper *wrapper, struct text *code, const char *condition) {
    const char *line = arena_format(wrapper->arena, "_Static_assert(%s,", condition);
    if (!code->data || !strstr(code->data, line)) {
        c_line(code, 0, "%s \"layout changed; discover again\");", line);
    }
}

static void assert_layout(struct wrapper *wrapper, const struct bound_node *node,
                          struct text *code) {
    struct arena *arena = wrapper->arena;
    const struct bound_node *above = node->parent;
    bool is_member =
        (node->optic == OPTIC_FIELD && node->form == FIELD_MEMBER) || node->optic == OPTIC_LIST;
    bool is_known = above && (node->evidence & FROM_SOURCE) && wrapper_can_spell(wrapper, above);
    if (is_known && is_member && c_is_identifier(node->name)) {
        const char *type = without_const(above->spelling);
        assert_once(wrapper, code,
                    arena_format(arena, "offsetof(%s, %s) == %zu", type, node->name, node->offset));
    }
    bool is_leaf = node->child_count == 1 && node->children[0]->optic == OPTIC_PRIMITIVE;
    size_t size = is_leaf && node->form != FIELD_BYTE ? type_size(node->children[0]->variable->type)
                                                      : node->element_size;
    const char *type = wrapper_can_spell(wrapper, node) ? without_const(node->spelling) : NULL;
    bool is_basic = type && (strcmp(type, "double") == 0 || strcmp(type, "float") == 0 ||
                             strcmp(type, "int") == 0 || strstr(type, "void"));
    if (type && size && !is_basic) {
        assert_once(wrapper, code, arena_format(arena, "sizeof(%s) == %zu", type, size));
    }
    for (size_t i = 0; i < node->child_count; i++) {
        assert_layout(wrapper, node->children[i], code);
    }
}

bool wrapper_write_preface(struct wrapper *wrapper, const struct wrapper_options *options,
                           struct text *code, struct error *error) {
    const struct description *description = wrapper->description;
    text_append(code, WRAPPER_OPENING PHASM_VERSION ".\n *\n");
    c_comment(code, "This puts the surrogate \"%s\" in front of the function.", wrapper->tree.name);
    write_linking(wrapper, options->path, code);
    write_warnings(wrapper, &options->bind, code);
    text_append(code, " */\n");
    for (size_t i = 0; wrapper->has_types && !wrapper->is_inside && i < description->header_count;
         i++) {
        if (!write_include(wrapper->arena, options->path, description->headers[i], code, error)) {
            return false;
        }
    }
    text_append(code, "#include <phasm/phasm.h>\n\n");
    struct text assertions = {0};
    for (size_t i = 0; i < wrapper->tree.root_count; i++) {
        assert_layout(wrapper, wrapper->tree.roots[i], &assertions);
    }
    wrapper_add_section(code, &assertions);
    return true;
}
