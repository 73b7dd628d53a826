/* Finds a definition without parsing all of a large program: first in the files whose text seems
 * to define the name, then in those that hold it, and only then in the rest. */
#include "base/files.h"
#include "base/text.h"
#include "discover/source/program.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SOURCE_BYTES = 256 << 20
};

enum likelihood {
    SEEMS_TO_DEFINE,
    HOLDS_NAME,
    LACKS_NAME
};

static bool is_name_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

/* After a name: parameters, and then a body or a K&R declaration rather than more expression. */
static bool is_followed_by_body(const char *text) {
    text += strspn(text, " \t\r\n");
    if (*text != '(') {
        return false;
    }
    size_t depth = 0;
    do {
        depth += (size_t)(*text == '(') - (size_t)(*text == ')');
    } while (*++text && depth > 0);
    text += strspn(text, " \t\r\n");
    return *text == '{' || is_name_character(*text) ||
           (*text == '/' && (text[1] == '*' || text[1] == '/'));
}

static enum likelihood likelihood_of(struct program *program, struct unit *unit, const char *name) {
    if (!unit->text) {
        struct error ignored; /* parsing the file will tell */
        size_t size = 0;
        char *text = file_read(unit->path, MOST_SOURCE_BYTES, &size, &ignored);
        unit->text = arena_string(program->arena, text ? text : "");
        free(text);
    }
    enum likelihood likelihood = LACKS_NAME;
    size_t length = strlen(name);
    for (const char *at = unit->text; length > 0 && (at = strstr(at, name)); at += length) {
        if ((at > unit->text && is_name_character(at[-1])) || is_name_character(at[length])) {
            continue;
        }
        if (is_followed_by_body(at + length)) {
            return SEEMS_TO_DEFINE;
        }
        likelihood = HOLDS_NAME;
    }
    return likelihood;
}

static void parse_those(struct program *program, const char *name, enum likelihood likelihood) {
    for (size_t i = 0; i < program->unit_count; i++) {
        struct unit *unit = &program->units[i];
        if (!unit->is_tried && likelihood_of(program, unit, name) == likelihood) {
            program_parse(program, unit);
        }
    }
}

void program_seek(struct program *program, struct function *function, bool thorough) {
    if (function->is_sought || clang_getCursorLinkage(function->cursor) != CXLinkage_External) {
        return;
    }
    function->is_sought = true;
    parse_those(program, function->name, SEEMS_TO_DEFINE);
    if (!function->unit && thorough) {
        parse_those(program, function->name, HOLDS_NAME);
    }
    if (!function->unit && thorough) {
        parse_those(program, function->name, LACKS_NAME);
    }
}

struct wish {
    const char *file; /* or null */
    const char *name; /* perhaps qualified, and perhaps with the types of its parameters */
};

static bool ends_with_part(const char *whole, const char *end, char separator) {
    size_t whole_length = strlen(whole);
    size_t length = strlen(end);
    return length <= whole_length && strcmp(whole + whole_length - length, end) == 0 &&
           (length == whole_length || whole[whole_length - length - 1] == separator);
}

/* As in ns::area(double, int), which tells overloads apart. */
static const char *full_name(struct program *program, const struct function *function) {
    const char *shown = text_of(program, clang_getCursorDisplayName(function->cursor));
    return arena_format(program->arena, "%s%s", function->qualified_name,
                        shown + strnlen(shown, strlen(function->name)));
}

static bool is_wished(struct program *program, const struct function *function, struct wish wish) {
    const char *name =
        strchr(wish.name, '(') ? full_name(program, function) : function->qualified_name;
    return ends_with_part(name, wish.name, ':') &&
           (!wish.file || ends_with_part(function->unit->path, wish.file, '/') ||
            ends_with_part(function->defined.file, wish.file, '/'));
}

/* Gives how many there are, and lists them. A header's static function counts once. */
static size_t find_parsed(struct program *program, struct wish wish, struct function **found,
                          const char **list) {
    size_t count = 0;
    for (size_t i = 0; i < program->unit_count; i++) {
        const struct unit *unit = &program->units[i];
        for (size_t j = 0; j < unit->function_count; j++) {
            struct function *function = unit->functions[j];
            if (!is_wished(program, function, wish) ||
                (*found && function->unit != (*found)->unit &&
                 function->defined.line == (*found)->defined.line &&
                 strcmp(function->defined.file, (*found)->defined.file) == 0)) {
                continue;
            }
            *found = function;
            *list = arena_format(program->arena, "%s%s%s:%s", *list, count++ > 0 ? " or " : "",
                                 function->defined.file, full_name(program, function));
        }
    }
    return count;
}

static struct wish read_wish(struct arena *arena, const char *text) {
    for (const char *colon = text; (colon = strchr(colon, ':')); colon += 2) {
        if (colon[1] != ':') {
            const char *file = arena_format(arena, "%.*s", (int)(colon - text), text);
            return (struct wish){text_starts_with(file, "./") ? file + 2 : file, colon + 1};
        }
    }
    return (struct wish){NULL, text};
}

static const char *bare_name(struct arena *arena, const char *name) {
    const char *bare = arena_format(arena, "%.*s", (int)strcspn(name, "("), name);
    const char *colon = strrchr(bare, ':');
    return colon ? colon + 1 : bare;
}

struct function *program_find(struct program *program, const char *name, struct error *error) {
    const struct wish wish = read_wish(program->arena, name);
    struct function *found = NULL;
    const char *list = "";
    size_t count = 0;
    for (enum likelihood next = SEEMS_TO_DEFINE; next <= LACKS_NAME && count == 0; next++) {
        parse_those(program, bare_name(program->arena, wish.name), next);
        count = find_parsed(program, wish, &found, &list);
    }
    if (count == 1) {
        return found;
    }
    if (count > 1) {
        error_set(error, PHASM_ERROR_ARGUMENT, "%zu functions are called %s; name one, as %s",
                  count, name, list);
    } else if (program->error_count > 0) {
        const struct remark *first = &program->errors[0];
        error_set(error, PHASM_ERROR_FORMAT,
                  "found no definition of %s, perhaps since parsing failed: %s:%u: %s; give the "
                  "compiler's flags after --, such as -I, -D, or -x c++ for the language",
                  name, first->at.file, first->at.line, first->text);
    } else {
        error_set(
            error, PHASM_ERROR_ARGUMENT,
            "no function %s is defined in the %zu file%s read; name the file with its body, "
            "and any -D that it needs after --; for a template, name a function that calls it",
            name, program->unit_count, program->unit_count == 1 ? "" : "s");
    }
    return NULL;
}
