/* What libclang's cursors leave out of a statement or an expression. */
#include "discover/source/lower.h"

#include <string.h>

/* The tokens are read where they are spelt, which may be in a macro. */
void find_clauses(struct lowering *lowering, CXCursor cursor, bool is_present[3]) {
    enum {
        MOST_HEADER_BYTES = 2048
    };
    CXTranslationUnit parsed = lowering->unit->parsed;
    CXFile file = NULL;
    unsigned start = 0;
    size_t size = 0;
    clang_getSpellingLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, &start);
    if (!file || !clang_getFileContents(parsed, file, &size)) {
        return;
    }
    unsigned end = size - start > MOST_HEADER_BYTES ? start + MOST_HEADER_BYTES : (unsigned)size;
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(parsed,
                   clang_getRange(clang_getLocationForOffset(parsed, file, start),
                                  clang_getLocationForOffset(parsed, file, end)),
                   &tokens, &count);
    int depth = 0;
    for (unsigned i = 1, clause = 0; i < count && clause < 3; i++) {
        const char *word = text_of(lowering->program, clang_getTokenSpelling(parsed, tokens[i]));
        if (depth == 1 && (word[0] == ';' || word[0] == ')')) {
            clause++;
        } else if (clang_getTokenKind(tokens[i]) != CXToken_Comment) {
            is_present[clause] |= depth > 0;
            depth += (word[0] == '(') - (word[0] == ')');
        }
    }
    clang_disposeTokens(parsed, tokens, count);
}

bool is_init_statement(struct lowering *lowering, CXCursor first, CXCursor next) {
    CXFile file = NULL;
    unsigned end = 0;
    unsigned start = 0;
    size_t size = 0;
    clang_getExpansionLocation(clang_getRangeEnd(clang_getCursorExtent(first)), &file, NULL, NULL,
                               &end);
    clang_getExpansionLocation(clang_getRangeStart(clang_getCursorExtent(next)), NULL, NULL, NULL,
                               &start);
    const char *text = file ? clang_getFileContents(lowering->unit->parsed, file, &size) : NULL;
    return text && end < start && start < size && text[end + strspn(text + end, " \t\r\n")] == ';';
}

static enum CXChildVisitResult find_local(CXCursor cursor, CXCursor parent, CXClientData is_found) {
    (void)parent;
    bool is_local = cursor.kind == CXCursor_CXXThisExpr;
    if (cursor.kind == CXCursor_DeclRefExpr) {
        CXCursor declaration = clang_getCursorReferenced(cursor);
        int64_t value = 0;
        is_local =
            clang_Cursor_hasVarDeclGlobalStorage(declaration) == 0 && !constant_of(cursor, &value);
    }
    *(bool *)is_found |= is_local;
    return cursor.kind == CXCursor_UnaryExpr ? CXChildVisit_Continue : CXChildVisit_Recurse;
}

bool starts_from_local(CXCursor declaration) {
    bool is_found = false;
    clang_visitChildren(declaration, find_local, &is_found);
    return is_found;
}

bool lacks_parts(CXCursor cursor, size_t count) {
    switch (cursor.kind) {
    case CXCursor_ConditionalOperator:
        return count < 3;
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
    case CXCursor_ArraySubscriptExpr:
    case CXCursor_DoStmt:
        return count < 2;
    case CXCursor_UnaryOperator:
    case CXCursor_CompoundLiteralExpr:
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
    case CXCursor_GotoStmt:
    case CXCursor_CXXTryStmt:
        return count < 1;
    default:
        return false;
    }
}
