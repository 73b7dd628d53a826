/* Plain values out of libclang's cursors. */
#include "base/text.h"
#include "discover/source/program.h"

#include <string.h>

struct gathering {
    struct arena *arena;
    struct cursors found;
};

static enum CXChildVisitResult gather(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    struct gathering *gathering = data;
    ARENA_APPEND(gathering->arena, gathering->found.items, gathering->found.count, cursor);
    return CXChildVisit_Continue;
}

struct cursors children_of(struct program *program, CXCursor cursor) {
    struct gathering gathering = {.arena = program->arena};
    clang_visitChildren(cursor, gather, &gathering);
    return gathering.found;
}

const char *text_of(struct program *program, CXString string) {
    const char *characters = clang_getCString(string);
    const char *copy = arena_string(program->arena, characters ? characters : "");
    clang_disposeString(string);
    return copy;
}

static const char *path_of(struct program *program, CXFile file) {
    const char *path = memo_find(&program->files, file);
    if (path) {
        return path;
    }
    path = text_of(program, clang_File_tryGetRealPathName(file));
    path = path[0] ? path : text_of(program, clang_getFileName(file));
    size_t length = strlen(program->folder);
    if (text_starts_with(path, program->folder) && path[length] == '/') {
        path += length + 1;
    }
    memo_keep(program->arena, &program->files, file, path);
    return path;
}

struct location location_at(struct program *program, CXSourceLocation place) {
    CXFile file = NULL;
    unsigned line = 0;
    clang_getExpansionLocation(place, &file, &line, NULL, NULL);
    return (struct location){file ? path_of(program, file) : NULL, line};
}

struct location location_of(struct program *program, CXCursor cursor) {
    return location_at(program, clang_getCursorLocation(cursor));
}

bool is_scope_cursor(CXCursor cursor) {
    switch (cursor.kind) {
    case CXCursor_Namespace:
    case CXCursor_LinkageSpec:
    case CXCursor_UnexposedDecl:
    case CXCursor_StructDecl:
    case CXCursor_ClassDecl:
    case CXCursor_UnionDecl:
        return true;
    default:
        return false;
    }
}

bool is_function_cursor(CXCursor cursor) {
    return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
           cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_Destructor ||
           cursor.kind == CXCursor_ConversionFunction;
}

const char *qualified_name_of(struct program *program, CXCursor cursor) {
    const char *name = text_of(program, clang_getCursorSpelling(cursor));
    for (CXCursor scope = clang_getCursorSemanticParent(cursor);
         is_scope_cursor(scope) || is_function_cursor(scope);
         scope = clang_getCursorSemanticParent(scope)) {
        const char *outer = text_of(program, clang_getCursorSpelling(scope));
        name = outer[0] ? arena_format(program->arena, "%s::%s", outer, name) : name;
    }
    return name;
}
