/* Parses a unit, notes its errors, and files what it defines under names that hold across units. */
#include "base/log.h"
#include "base/text.h"
#include "discover/source/program.h"

#include <string.h>
#include <unistd.h>

enum {
    MOST_ERRORS = 3 /* of one unit; the rest mostly follow from these */
};

struct named {
    const char *key;
    struct function *function;
    struct variable *variable;
    struct named *next; /* with the same hash */
};

/* A USR tells a static from another only by its file's base name. */
static struct named *record_of(struct program *program, const struct unit *unit, CXCursor cursor) {
    const char *key = text_of(program, clang_getCursorUSR(cursor));
    if (clang_getCursorLinkage(cursor) != CXLinkage_External) {
        key = arena_format(program->arena, "%td %s", unit - program->units, key);
    }
    const void *hash = (const void *)(uintptr_t)(text_hash(0, key) | 1);
    struct named *first = (struct named *)memo_find(&program->names, hash);
    for (struct named *record = first; record; record = record->next) {
        if (strcmp(record->key, key) == 0) {
            return record;
        }
    }
    struct named *record = ARENA_NEW(program->arena, struct named, 1);
    record->key = key;
    if (first) {
        record->next = first->next;
        first->next = record;
    } else {
        memo_keep(program->arena, &program->names, hash, record);
    }
    return record;
}

static void define(struct program *program, struct unit *unit, struct function *function,
                   CXCursor definition) {
    function->cursor = definition;
    function->unit = unit;
    function->defined = location_of(program, definition);
    function->is_system = is_in_system_header(definition);
}

struct function *program_function(struct program *program, struct unit *unit, CXCursor cursor) {
    struct named *record = record_of(program, unit, cursor);
    if (!record->function) {
        struct function *function = record->function =
            ARENA_NEW(program->arena, struct function, 1);
        function->name = text_of(program, clang_getCursorSpelling(cursor));
        function->qualified_name = qualified_name_of(program, cursor);
        function->cursor = cursor;
        function->is_system =
            is_in_system_header(cursor) || text_starts_with(function->name, "__builtin_");
        function->never_returns =
            strstr(text_of(program, clang_getTypeSpelling(clang_getCursorType(cursor))),
                   "__attribute__((noreturn))");
        if (!function->is_system) {
            ARENA_APPEND(program->arena, program->functions, program->function_count, function);
        }
    }
    CXCursor definition = clang_getCursorDefinition(cursor);
    if (!record->function->unit && !clang_Cursor_isNull(definition)) {
        define(program, unit, record->function, definition);
    }
    return record->function;
}

struct variable *program_static(struct program *program, struct unit *unit, CXCursor cursor) {
    struct named *record = record_of(program, unit, cursor);
    struct variable *variable = record->variable;
    bool is_new = !variable;
    if (is_new) {
        variable = record->variable = ARENA_NEW(program->arena, struct variable, 1);
        variable->name = qualified_name_of(program, cursor);
        variable->is_static = true;
        variable->is_thread_local = clang_getCursorTLSKind(cursor) != CXTLS_None;
        if (clang_getCursorLinkage(cursor) == CXLinkage_External) {
            variable->kind = ROOT_GLOBAL;
            variable->symbol = text_of(program, clang_Cursor_getMangling(cursor));
        } else {
            variable->kind = is_function_cursor(clang_getCursorSemanticParent(cursor))
                                 ? ROOT_FUNCTION_STATIC
                                 : ROOT_FILE_STATIC;
        }
    }
    CXCursor definition = clang_getCursorDefinition(cursor);
    if (clang_Cursor_isNull(definition) && !clang_Cursor_hasVarDeclExternalStorage(cursor) &&
        clang_getCursorLanguage(cursor) == CXLanguage_C) {
        definition = cursor; /* a tentative one */
    }
    bool is_first_definition = !variable->unit && !clang_Cursor_isNull(definition);
    if (is_first_definition) {
        variable->unit = unit;
        variable->definition = cursor = definition;
    }
    /* The definition may know a count that a declaration left open. */
    if (is_new || (is_first_definition && !variable->node)) {
        CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
        variable->type = type_of(program, clang_getCursorType(cursor));
        variable->is_reference = is_reference_type(type);
        variable->is_volatile = clang_isVolatileQualifiedType(type);
        variable->declared = location_of(program, cursor);
    }
    return variable;
}

struct filing {
    struct program *program;
    struct unit *unit;
};

static void file_function(struct program *program, struct unit *unit, CXCursor cursor) {
    struct function *function = program_function(program, unit, cursor);
    program->has_main |= unit->is_named && strcmp(function->qualified_name, "main") == 0;
    if (function->unit != unit) {
        struct location here = location_of(program, cursor);
        if (here.line == function->defined.line && strcmp(here.file, function->defined.file) == 0) {
            return; /* an inline function of a header */
        }
        struct function *rival = arena_copy(program->arena, function, 1, sizeof *function);
        define(program, unit, rival, cursor);
        rival->body = NULL;
        function = function->rival = rival;
    }
    ARENA_APPEND(program->arena, unit->functions, unit->function_count, function);
}

static enum CXChildVisitResult file_declaration(CXCursor cursor, CXCursor parent,
                                                CXClientData data) {
    (void)parent;
    struct filing *filing = data;
    struct unit *unit = filing->unit;
    if (is_in_system_header(cursor)) {
        return CXChildVisit_Continue;
    }
    if (is_function_cursor(cursor) && clang_isCursorDefinition(cursor)) {
        file_function(filing->program, unit, cursor);
    } else if (cursor.kind == CXCursor_VarDecl) {
        struct variable *variable = program_static(filing->program, unit, cursor);
        if (variable->unit && variable->unit == unit) {
            ARENA_APPEND(filing->program->arena, unit->variables, unit->variable_count, variable);
        }
    }
    return is_scope_cursor(cursor) ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

static void add_error(struct program *program, const char *text, struct location at) {
    const struct remark remark = {
        .kind = UNKNOWN_PARSE_ERROR, .text = text, .at = at, .evidence = FROM_SOURCE};
    ARENA_APPEND(program->arena, program->errors, program->error_count, remark);
}

static void note_errors(struct program *program, const struct unit *unit) {
    size_t noted = 0;
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit->parsed) && noted < MOST_ERRORS; i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit->parsed, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
            const char *text = text_of(program, clang_getDiagnosticSpelling(diagnostic));
            struct location at = location_at(program, clang_getDiagnosticLocation(diagnostic));
            /* Another compiler's flag changes nothing in how the file is read. */
            if (at.file || !text_starts_with(text, "unknown argument")) {
                add_error(program, text, at.file ? at : (struct location){unit->path, 0});
                noted++;
            }
        }
        clang_disposeDiagnostic(diagnostic);
    }
}

void program_parse(struct program *program, struct unit *unit) {
    if (unit->is_tried) {
        return;
    }
    unit->is_tried = true;
    log_message(PHASM_LOG_DEBUG, "parsing %s", unit->path);
    if (chdir(unit->folder) == 0) {
        clang_parseTranslationUnit2(program->index, unit->path, unit->flags.words,
                                    (int)unit->flags.count, NULL, 0, CXTranslationUnit_KeepGoing,
                                    &unit->parsed);
    }
    bool is_back = chdir(program->folder) == 0;
    if (!unit->parsed || !is_back) {
        add_error(program,
                  "libclang could not read it; check that it exists, its extension and its flags",
                  (struct location){unit->path, 0});
        return;
    }
    note_errors(program, unit);
    struct filing filing = {program, unit};
    clang_visitChildren(clang_getTranslationUnitCursor(unit->parsed), file_declaration, &filing);
}

void program_close(struct program *program) {
    for (size_t i = 0; i < program->unit_count; i++) {
        clang_disposeTranslationUnit(program->units[i].parsed);
    }
    if (program->index) {
        clang_disposeIndex(program->index);
    }
}
