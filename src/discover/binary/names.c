/* From the names that people use for functions to the linker's, and back. */
#include "discover/binary/parts.h"

#include "base/files.h"
#include "base/text.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MODULE_MARK "_MOD_" /* gfortran's: __module_MOD_name */

enum {
    MOST_LISTED = 6 /* of the functions that share a name, in an error */
};

/* The demangler is that of the C++ library, which any C++ program on this machine needs too. */
static char *demangle(const char *symbol) {
    static char *(*demangler)(const char *, char *, size_t *, int *);
    if (!demangler) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
        void *found = library ? dlsym(library, "__cxa_demangle") : NULL;
        memcpy(&demangler, &found, sizeof found);
    }
    int status = 0;
    return demangler ? demangler(symbol, NULL, NULL, &status) : NULL;
}

static bool is_mangled(const char *symbol) {
    return strncmp(symbol, "_Z", 2) == 0;
}

static const char *without_suffix(struct arena *arena, const char *symbol) {
    const char *dot = *symbol ? strchr(symbol + 1, '.') : NULL;
    return dot ? arena_format(arena, "%.*s", (int)(dot - symbol), symbol) : symbol;
}

const char *symbol_display_name(struct arena *arena, const char *symbol) {
    symbol = without_suffix(arena, symbol);
    const char *mark = strstr(symbol, MODULE_MARK);
    if (mark && mark > symbol + 2 && strncmp(symbol, "__", 2) == 0) {
        return arena_format(arena, "%.*s::%s", (int)(mark - symbol - 2), symbol + 2,
                            mark + strlen(MODULE_MARK));
    }
    char *demangled = is_mangled(symbol) ? demangle(symbol) : NULL;
    const char *name = arena_string(arena, demangled ? demangled : symbol);
    free(demangled);
    return name;
}

/* Where the bracket opens that closes just before `end`. */
static size_t opening(const char *name, size_t end, char open, char close) {
    int depth = 0;
    for (size_t i = end; i-- > 0;) {
        depth += (name[i] == close) - (name[i] == open);
        if (depth == 0) {
            return i;
        }
    }
    return end;
}

static size_t before_parameters(const char *name) {
    const char *close = strrchr(name, ')');
    return close && !strstr(close, "::") ? opening(name, (size_t)(close + 1 - name), '(', ')')
                                         : strlen(name);
}

/* Also before an ABI tag and a template's arguments. */
static size_t end_of_identifier(const char *name) {
    size_t end = before_parameters(name);
    end = end > 0 && name[end - 1] == '>' ? opening(name, end, '<', '>') : end;
    return end > 0 && name[end - 1] == ']' ? opening(name, end, '[', ']') : end;
}

const char *symbol_bare_name(struct arena *arena, const char *symbol) {
    const char *name = symbol_display_name(arena, symbol);
    return arena_format(arena, "%.*s", (int)before_parameters(name), name);
}

struct wanted_name wanted_name_of(struct arena *arena, const char *name) {
    struct wanted_name wanted = {.name = name};
    const char *colon = strchr(name, ':');
    if (colon && colon > name && colon[1] != ':' && !memchr(name, '[', (size_t)(colon - name))) {
        wanted.file = arena_format(arena, "%.*s", (int)(colon - name), name);
        wanted.name = colon + 1;
    }
    const char *plain = symbol_display_name(arena, wanted.name);
    size_t end = end_of_identifier(plain);
    size_t start = end;
    while (start > 0 && (isalnum((unsigned char)plain[start - 1]) || plain[start - 1] == '_')) {
        start--;
    }
    wanted.stem = arena_format(arena, "%.*s", (int)(end - start), plain + start);
    if (strstr(plain, "operator") || plain[0] == '~' || strstr(plain, "::~")) {
        wanted.stem = ""; /* these are mangled as codes */
    }
    return wanted;
}

bool wanted_is_in_file(const struct wanted_name *wanted, const char *path) {
    return !wanted->file || (path && strcmp(file_name(wanted->file), file_name(path)) == 0);
}

/* Whether the first `length` characters of a name end with the wanted one, spaces aside, from the
 * start of a scope or after a result's type. */
static bool ends_with_name(const char *name, size_t length, const char *wanted) {
    for (size_t left = strlen(wanted); left > 0; left--) {
        if (wanted[left - 1] == ' ') {
            continue;
        }
        while (length > 0 && name[length - 1] == ' ') {
            length--;
        }
        if (length == 0 || name[--length] != wanted[left - 1]) {
            return false;
        }
    }
    return length == 0 || name[length - 1] == ':' || name[length - 1] == ' ';
}

bool wanted_is_symbol(const struct wanted_name *wanted, const char *symbol) {
    if (strcmp(symbol, wanted->name) == 0) {
        return true;
    }
    if (!*wanted->name || !strcasestr(symbol, wanted->stem)) {
        return false;
    }
    struct arena arena = {0};
    const char *name = symbol_display_name(&arena, symbol);
    size_t length = strlen(wanted->name);
    bool matches = false;
    if (is_mangled(symbol)) {
        /* Not a thunk or the like, which is "... to f()". */
        matches =
            symbol[2] != 'T' && (ends_with_name(name, strlen(name), wanted->name) ||
                                 ends_with_name(name, before_parameters(name), wanted->name) ||
                                 ends_with_name(name, end_of_identifier(name), wanted->name));
    } else if (strstr(name, "::")) {
        matches = strcasecmp(name, wanted->name) == 0 ||
                  strcasecmp(strstr(name, "::") + 2, wanted->name) == 0;
    } else {
        matches = strncasecmp(name, wanted->name, length) == 0 && strcmp(name + length, "_") == 0;
    }
    arena_free(&arena);
    return matches;
}

/* Link-time optimisation renames statics without changing them, and gcc gives aliases to some. */
static bool is_clone(const char *symbol) {
    for (const char *dot = strchr(symbol + 1, '.'); dot; dot = strchr(dot + 1, '.')) {
        static const char *const renamings[] = {"lto_priv", "llvm", "localalias", "__uniq"};
        struct span word = {dot + 1, strcspn(dot + 1, ".")};
        if (!isdigit((unsigned char)dot[1]) &&
            span_find(word, renamings, COUNT_OF(renamings)) < 0) {
            return true;
        }
    }
    return false;
}

bool symbol_is_clone(const struct binary_symbol *symbol) {
    return is_clone(symbol->name);
}

bool symbol_is_cold_part(const struct binary_symbol *symbol) {
    return strstr(symbol->name, ".cold") != NULL;
}

/* 0 if the symbol is not meant. A name as the linker has it beats one that was made from it, and
 * the current version beats old ones. */
static int closeness(struct binary *binary, const struct wanted_name *wanted,
                     const struct binary_symbol *symbol, bool clones) {
    bool is_exact = strcmp(symbol->name, wanted->name) == 0;
    if (symbol->kind >= SYMBOL_OBJECT || (!is_exact && !strcasestr(symbol->name, wanted->stem)) ||
        (clones ? !is_clone(symbol->name) : !is_exact && is_clone(symbol->name))) {
        return 0;
    }
    const char *whole = without_suffix(&binary->arena, symbol->name);
    if (!is_exact && !wanted_is_symbol(wanted, whole)) {
        return 0;
    }
    if (wanted->file && !wanted_is_in_file(wanted, symbol->file) &&
        !wanted_is_in_file(wanted, binary_definition(binary, symbol->address).file)) {
        return 0;
    }
    if (clones) {
        return 1;
    }
    const char *shown = symbol_display_name(&binary->arena, whole);
    bool is_in_full = strcmp(shown, wanted->name) == 0;
    return 1 + !symbol->is_old_version + 2 * (is_exact || is_in_full);
}

static struct binary_symbols closest(struct binary *binary, const char *name, bool clones) {
    struct wanted_name wanted = wanted_name_of(&binary->arena, name);
    struct binary_symbols all = binary_symbols(binary);
    struct binary_symbol *found = NULL;
    size_t count = 0;
    int best = 1;
    for (size_t i = 0; i < all.count; i++) {
        const struct binary_symbol *symbol = &all.items[i];
        int score = closeness(binary, &wanted, symbol, clones);
        if (score > best) {
            best = score;
            count = 0;
        }
        if (score == best && (count == 0 || found[count - 1].address != symbol->address)) {
            ARENA_APPEND(&binary->arena, found, count, *symbol);
        }
    }
    return (struct binary_symbols){found, count};
}

struct binary_symbols binary_functions_named(struct binary *binary, const char *name) {
    return closest(binary, name, false);
}

struct binary_symbols binary_clones_named(struct binary *binary, const char *name) {
    return closest(binary, name, true);
}

static void explain_absence(struct binary *binary, const char *name, struct error *error) {
    const char *path = binary->facts.path;
    struct binary_symbols clones = binary_clones_named(binary, name);
    if (clones.count > 0) {
        error_set(error, PHASM_ERROR_BINDING,
                  "in %s the compiler left only a clone of %s, %s, whose arguments may "
                  "differ; " KEEP_WHOLE_CURE,
                  path, name, clones.items[0].name);
        return;
    }
    struct inlined_copies copies = binary_is_worth_searching(binary)
                                       ? binary_inlined_copies(binary, name)
                                       : (struct inlined_copies){0};
    if (copies.count > 0) {
        error_set(error, PHASM_ERROR_BINDING,
                  "in %s the compiler inlined %s into %s, and left no symbol; " KEEP_WHOLE_CURE,
                  path, name, copies.items[0].within);
    } else if (binary_imports(binary, name)) {
        error_set(error, PHASM_ERROR_BINDING, "%s calls %s, but a library defines it", path, name);
    } else if (binary_is_stripped(binary)) {
        error_set(error, PHASM_ERROR_BINDING,
                  "%s has no symbol %s, and is stripped of all but those that it exports; link it "
                  "without -s, or install its debug package",
                  path, name);
    } else {
        error_set(error, PHASM_ERROR_BINDING,
                  "%s has no symbol %s; check the spelling with nm -C, and if it was "
                  "inlined, " KEEP_WHOLE_CURE,
                  path, name);
    }
}

const struct binary_symbol *binary_function(struct binary *binary, const char *name,
                                            struct error *error) {
    struct binary_symbols found = binary_functions_named(binary, name);
    if (found.count == 1) {
        return found.items;
    }
    if (found.count == 0) {
        explain_absence(binary, name, error);
        return NULL;
    }
    struct arena *arena = &binary->arena;
    const char *list = "";
    for (size_t i = 0; i < found.count && i < MOST_LISTED; i++) {
        const struct binary_symbol *symbol = &found.items[i];
        const char *file =
            symbol->file ? symbol->file : binary_definition(binary, symbol->address).file;
        const char *shown = symbol_display_name(arena, symbol->name);
        if (file && (symbol->is_static || strcmp(shown, symbol->name) == 0)) {
            shown = arena_format(arena, "%s:%s", file_name(file), shown);
        }
        list = arena_format(arena, "%s%s'%s'", list, i > 0 ? ", " : "", shown);
    }
    error_set(error, PHASM_ERROR_BINDING, "%s has %zu functions named %s; say which: %s%s",
              binary->facts.path, found.count, name, list,
              found.count > MOST_LISTED ? ", ..." : "");
    return NULL;
}
