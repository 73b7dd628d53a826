/* Finds all the places where a program speaks of its static storage. */
#include "discover/source/analysis.h"
#include "discover/source/library_facts.h"

struct surveying {
    struct program *program;
    struct unit *unit;
};

static enum CXChildVisitResult find_hidden_use(CXCursor cursor, CXCursor parent,
                                               CXClientData data) {
    const struct surveying *surveying = data;
    struct program *program = surveying->program;
    bool is_library = parent.kind == CXCursor_TranslationUnit &&
                      clang_Location_isInSystemHeader(clang_getCursorLocation(cursor));
    if (is_library || cursor.kind == CXCursor_UnaryExpr) {
        return CXChildVisit_Continue;
    }
    bool is_name = cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_MemberRefExpr;
    if (is_name && !memo_find(&program->lowered, cursor.data[1])) {
        CXCursor declaration = clang_getCursorReferenced(cursor);
        if (clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1) {
            program_static(program, surveying->unit, declaration)->has_hidden_use = true;
        }
    }
    return CXChildVisit_Recurse;
}

void survey_unit(struct program *program, struct unit *unit) {
    program_parse(program, unit);
    if (unit->is_surveyed) {
        return;
    }
    unit->is_surveyed = true;
    for (size_t i = 0; i < unit->function_count; i++) {
        lower_function(program, unit->functions[i]);
    }
    for (size_t i = 0; i < unit->variable_count; i++) {
        if (data_holds_pointer(unit->variables[i]->type)) {
            lower_initialiser(program, unit->variables[i]);
        }
    }
    if (unit->parsed) {
        clang_visitChildren(clang_getTranslationUnitCursor(unit->parsed), find_hidden_use,
                            &(struct surveying){program, unit});
    }
}

/* Named files are the whole program if they have main, and all that they call. */
static bool survey_program(struct program *program) {
    if (!program->is_whole && !program->has_main) {
        return false;
    }
    for (size_t i = 0; i < program->unit_count; i++) {
        survey_unit(program, &program->units[i]);
    }
    for (size_t i = 0; !program->is_whole && i < program->function_count; i++) {
        const struct function *function = program->functions[i];
        if (!function->unit && function->mentions && !library_fact_of(function->name)) {
            return false;
        }
    }
    return program->error_count == 0;
}

bool survey(struct program *program, struct variable *variable) {
    if (variable->kind == ROOT_FILE_STATIC && variable->unit) {
        survey_unit(program, variable->unit);
    } else if (variable->kind == ROOT_GLOBAL && !survey_program(program)) {
        return false;
    }
    return variable->unit && !variable->has_hidden_use;
}
