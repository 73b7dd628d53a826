/* The entry of the plugin that reads source code. */
#include "discover/source/analysis.h"

#include <string.h>

struct seeking {
    struct program *program;
    const char *name;
    CXCursor found;
    size_t count;
};

static enum CXChildVisitResult seek_declaration(CXCursor cursor, CXCursor parent,
                                                CXClientData data) {
    (void)parent;
    struct seeking *seeking = data;
    struct program *program = seeking->program;
    if (is_function_cursor(cursor) &&
        (strcmp(qualified_name_of(program, cursor), seeking->name) == 0 ||
         (seeking->name[0] == '_' &&
          strcmp(text_of(program, clang_Cursor_getMangling(cursor)), seeking->name) == 0))) {
        seeking->count += !clang_equalCursors(clang_getCanonicalCursor(cursor),
                                              clang_getCanonicalCursor(seeking->found));
        seeking->found = cursor;
    }
    return is_scope_cursor(cursor) ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

static bool fail_to_parse(const struct program *program, struct error *error) {
    const struct remark *first = &program->errors[0];
    return FAIL(error, PHASM_ERROR_FORMAT, "%s:%u: %s", first->at.file, first->at.line,
                first->text);
}

static bool find_prototype(struct program *program, const char *header, const char *name,
                           struct prototype *prototype, struct error *error) {
    if (program->error_count > 0) {
        return fail_to_parse(program, error);
    }
    struct seeking seeking = {program, name, clang_getNullCursor(), 0};
    clang_visitChildren(clang_getTranslationUnitCursor(program->units[0].parsed), seek_declaration,
                        &seeking);
    if (seeking.count != 1) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    seeking.count == 0 ? "%s declares no function %s"
                                       : "%s overloads %s; name one by its mangled symbol",
                    header, name);
    }
    if (clang_getCursorType(seeking.found).kind == CXType_FunctionNoProto &&
        !clang_isCursorDefinition(seeking.found)) {
        return FAIL(error, PHASM_ERROR_FORMAT,
                    "%s declares %s without its parameters; write a header that has them", header,
                    name);
    }
    *prototype = prototype_of(program, seeking.found);
    return true;
}

static bool read_prototype(struct arena *arena, const char *header, const char *function,
                           struct word_list flags, struct prototype *prototype,
                           struct error *error) {
    const struct source_request request = {.files = {&header, 1}, .flags = flags};
    struct program program = {.arena = arena};
    bool is_read = program_open(&program, &request, error) &&
                   find_prototype(&program, header, function, prototype, error);
    program_close(&program);
    return is_read;
}

static void describe_function(struct program *program, struct function *function,
                              struct description *description) {
    struct analysis analysis = {.program = program, .algebra.arena = program->arena};
    const struct state end = analyse(&analysis, function);
    describe_places(&analysis, &end, function, description);
    for (size_t i = 0; i < program->error_count; i++) {
        description_add_remark(description, &program->errors[i]);
    }
    struct arena *arena = &description->arena;
    description->evidence = FROM_SOURCE;
    description->is_static = clang_getCursorLinkage(function->cursor) != CXLinkage_External;
    description->defined =
        (struct location){arena_string(arena, function->defined.file), function->defined.line};
    describe_headers(program, function->unit, description);
}

static bool describe(const struct source_request *request, struct description *description,
                     struct error *error) {
    struct arena arena = {0};
    struct program program = {.arena = &arena};
    struct function *function = program_open(&program, request, error)
                                    ? program_find(&program, request->function, error)
                                    : NULL;
    bool is_described = function && signature_of(&description->arena,
                                                 &lower_function(&program, function)->prototype,
                                                 &description->signature, error);
    if (is_described) {
        describe_function(&program, function, description);
    } else if (function && program.error_count > 0) {
        fail_to_parse(&program, error);
    }
    program_close(&program);
    arena_free(&arena);
    return is_described;
}

PHASM_API const struct source_plugin phasm_source_plugin = {PHASM_VERSION, describe,
                                                            read_prototype};
