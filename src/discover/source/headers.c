/* Works out what a wrapper must include, and which types it cannot have at all. */
#include "discover/source/program.h"

#include "base/text.h"

#include <string.h>

struct declared_type {
    const char *name; /* a tag has its keyword in front */
    bool is_own;      /* by the unit's own file, rather than a header */
};

struct survey {
    struct program *program;
    CXTranslationUnit parsed;
    const char **headers;
    size_t header_count;
    struct declared_type *types;
    size_t type_count;
    bool is_listed;
    bool needs_own_file;
};

/* A system header is named as its #include does, since its path differs between machines. */
static const char *as_included(struct survey *survey, CXSourceLocation directive) {
    CXFile file = NULL;
    unsigned offset = 0;
    size_t size = 0;
    clang_getFileLocation(directive, &file, NULL, NULL, &offset);
    const char *text = file ? clang_getFileContents(survey->parsed, file, &size) : NULL;
    if (!text || offset >= size || (text[offset] != '<' && text[offset] != '"')) {
        return NULL;
    }
    const char *name = text + offset + 1;
    const char *end = memchr(name, text[offset] == '<' ? '>' : '"', size - offset - 1);
    return end ? arena_format(survey->program->arena, "<%.*s>", (int)(end - name), name) : NULL;
}

static void note_header(CXFile file, CXSourceLocation *stack, unsigned depth, CXClientData data) {
    struct survey *survey = data;
    if (depth != 1) {
        return;
    }
    CXSourceLocation start = clang_getLocationForOffset(survey->parsed, file, 0);
    const char *header = clang_Location_isInSystemHeader(start)
                             ? as_included(survey, stack[0])
                             : location_at(survey->program, start).file;
    if (header) {
        ARENA_APPEND(survey->program->arena, survey->headers, survey->header_count, header);
    }
}

static enum CXChildVisitResult note_type(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    struct survey *survey = data;
    bool is_tag = cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl ||
                  cursor.kind == CXCursor_EnumDecl;
    CXType type = clang_getCursorType(cursor);
    if ((is_tag ? clang_isCursorDefinition(cursor) : cursor.kind == CXCursor_TypedefDecl) &&
        clang_Type_getSizeOf(type) >= 0) {
        CXFile file = NULL;
        clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, NULL);
        CXSourceLocation start = clang_getLocationForOffset(survey->parsed, file, 0);
        ARENA_APPEND(survey->program->arena, survey->types, survey->type_count,
                     (struct declared_type){text_of(survey->program, clang_getTypeSpelling(type)),
                                            clang_Location_isFromMainFile(start) != 0});
    }
    return is_tag ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

/* `const struct cell *[2]` gives `struct cell`. Empty for a type that C itself has. */
static struct span base_of(const char *spelling) {
    static const char *const own_words[] = {"const", "volatile", "restrict", "void",    "char",
                                            "short", "int",      "long",     "signed",  "unsigned",
                                            "float", "double",   "_Bool",    "_Complex"};
    const char *end = spelling + strcspn(spelling, "*[(");
    for (const char *word = spelling; word < end; word += strspn(word, " ")) {
        size_t length = strcspn(word, " *[(");
        bool is_own = false;
        for (size_t i = 0; i < COUNT_OF(own_words); i++) {
            is_own |= strlen(own_words[i]) == length && strncmp(word, own_words[i], length) == 0;
        }
        if (!is_own) {
            return span_trimmed(word, (size_t)(end - word));
        }
        word += length;
    }
    return (struct span){end, 0};
}

/* Whether the unit has the whole of the type. */
static bool find_type(struct survey *survey, const char *spelling) {
    struct span base = base_of(spelling ? spelling : "");
    if (base.length > 0 && !survey->is_listed) {
        clang_visitChildren(clang_getTranslationUnitCursor(survey->parsed), note_type, survey);
        survey->is_listed = true;
    }
    for (size_t i = 0; base.length > 0 && i < survey->type_count; i++) {
        const char *name = survey->types[i].name;
        if (strlen(name) == base.length && strncmp(name, base.start, base.length) == 0) {
            survey->needs_own_file |= survey->types[i].is_own;
            return true;
        }
    }
    return base.length == 0;
}

static void check_place(struct survey *survey, struct arena *arena, struct place *place) {
    struct step *steps = arena_copy(arena, place->steps, place->step_count, sizeof *steps);
    if (!find_type(survey, place->root.spelling)) {
        place->root.spelling = NULL;
    }
    for (size_t i = 0; i < place->step_count; i++) {
        if (!find_type(survey, steps[i].spelling)) {
            steps[i].spelling = NULL;
        }
    }
    place->steps = steps;
}

void describe_headers(struct program *program, const struct unit *unit,
                      struct description *description) {
    struct survey survey = {.program = program, .parsed = unit->parsed};
    clang_getInclusions(unit->parsed, note_header, &survey);
    const struct signature *signature = &description->signature;
    if (signature->language == LANGUAGE_C) {
        (void)find_type(&survey, signature->result.spelling);
        for (size_t i = 0; i < signature->parameter_count; i++) {
            (void)find_type(&survey, signature->parameters[i].spelling);
        }
        for (size_t i = 0; i < description->place_count; i++) {
            if (description->places[i].role <= ROLE_BOTH) {
                check_place(&survey, &description->arena, &description->places[i]);
            }
        }
    }
    if (survey.needs_own_file && description->defined.file) {
        ARENA_APPEND(program->arena, survey.headers, survey.header_count,
                     description->defined.file);
    }
    const char **kept = ARENA_NEW(&description->arena, const char *, survey.header_count);
    for (size_t i = 0; i < survey.header_count; i++) {
        kept[i] = arena_string(&description->arena, survey.headers[i]);
    }
    description->headers = kept;
    description->header_count = survey.header_count;
}
