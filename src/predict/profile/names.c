/* Cleans the names of frames, and tells the user's functions from the system's. */
#include "predict/profile/names.h"

#include <ctype.h>
#include <strings.h>

enum {
    LONGEST_NAME = 1000 /* bytes that are shown */
};

/* These lists are of words that each end with a space. */
static const char entries[] = "_start __libc_start_main __libc_start_call_main main MAIN__ "
                              "start_thread clone clone3 __clone __clone3 __GI___clone "
                              "__GI___clone3 gomp_thread_start ";
static const char system_libraries[] =
    "libc libm libmvec libpthread librt libdl ld linux libgcc_s libstdc++ libc++ libc++abi "
    "libgfortran libquadmath libgomp libomp libiomp5 libimf libsvml libifcore libifcoremt "
    "libphasm_sampler ";
static const char clone_marks[] = "cold part isra constprop lto_priv localalias llvm _omp_fn ";

/* For a profile that names no libraries. Each also with the f or l of another precision. */
static const char system_functions[] =
    "sin cos tan sincos asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 exp10 expm1 "
    "log log2 log10 log1p pow sqrt cbrt hypot erf erfc lgamma tgamma fmod floor ceil round cexp "
    "clog cpow csqrt cabs malloc calloc realloc free cfree _int_malloc _int_free memcpy memmove "
    "memset memcmp strlen strcmp printf fprintf fwrite fread ";
static const char system_prefixes[] = "_dl_ _IO_ _gfortran_ GOMP_ gomp_ pthread_ ";

static bool has_word(const char *words, const char *start, size_t length, bool as_prefix) {
    for (size_t size = 0; *words; words += size + 1) {
        size = strcspn(words, " ");
        if ((as_prefix ? size <= length : size == length) && memcmp(words, start, size) == 0) {
            return true;
        }
    }
    return false;
}

bool span_ends_with(struct span span, const char *end) {
    size_t length = strlen(end);
    return span.length >= length && memcmp(span.start + span.length - length, end, length) == 0;
}

/* Of f.part.0, f@@V1 and f() [clone .cold], but not of the module.part of other languages. */
static bool is_suffix(const char *at, const char *end) {
    struct span rest = {at, (size_t)(end - at)};
    if (*at == '@') {
        return rest.length > 1 && (at[1] == '@' || isupper((unsigned char)at[1]));
    }
    if (*at == ' ') {
        return rest.length > strlen(" [clone ") && memcmp(at, " [clone ", strlen(" [clone ")) == 0;
    }
    const char *dot = memchr(at + 1, '.', rest.length - 1);
    return dot ? dot + 1 < end && isdigit((unsigned char)dot[1]) &&
                     has_word(clone_marks, at + 1, (size_t)(dot - at - 1), false)
               : span_is(rest, ".cold");
}

struct span name_without_suffix(struct span name) {
    size_t digits = name.length;
    while (digits > 0 && isxdigit((unsigned char)name.start[digits - 1])) {
        digits--;
    }
    if (span_ends_with((struct span){name.start, digits}, "+0x")) {
        name.length = digits - strlen("+0x");
    }
    for (size_t i = 1; i < name.length; i++) {
        char letter = name.start[i];
        if ((letter == '.' || letter == '@' || letter == ' ') &&
            is_suffix(name.start + i, name.start + name.length)) {
            name.length = i;
        }
    }
    return name.length > 0 ? name : span_of(UNKNOWN_NAME);
}

struct span library_without_folder(struct span library) {
    const char *slash = memrchr(library.start, '/', library.length);
    size_t skipped = slash ? (size_t)(slash + 1 - library.start) : 0;
    return (struct span){library.start + skipped, library.length - skipped};
}

const char *name_printable(struct arena *arena, struct span name) {
    size_t length = name.length < LONGEST_NAME ? name.length : LONGEST_NAME;
    char *copy = memcpy(ARENA_NEW(arena, char, length + 1), name.start, length);
    for (size_t i = 0; i < length; i++) {
        copy[i] = (char)((unsigned char)copy[i] < ' ' || copy[i] == '\x7f' ? '?' : copy[i]);
    }
    bool is_utf8 = text_is_printable(copy);
    for (size_t i = 0; !is_utf8 && i < length; i++) {
        copy[i] = (char)((unsigned char)copy[i] > '~' ? '?' : copy[i]);
    }
    return copy;
}

static bool has_system_name(const char *name) {
    size_t length = strlen(name);
    bool is_reserved = text_starts_with(name, "__") && !strstr(name, "_MOD_");
    return is_reserved || has_word(system_prefixes, name, length, true) ||
           has_word(system_functions, name, length, false) ||
           (strchr("fl", name[length - 1]) && has_word(system_functions, name, length - 1, false));
}

enum function_kind function_kind_of(const char *name, const char *library) {
    if (has_word(entries, name, strlen(name), false)) {
        return FUNCTION_ENTRY;
    }
    size_t stem = strcspn(library, ".-");
    bool is_system =
        *library ? strstr(library, ".so") && has_word(system_libraries, library, stem, false)
                 : has_system_name(name);
    if (is_system || strcmp(name, KERNEL_NAME) == 0 || strcmp(library, "[vdso]") == 0 ||
        span_ends_with(span_of(name), "@plt")) {
        return FUNCTION_SYSTEM;
    }
    bool is_bracketed = name[0] == '[' && span_ends_with(span_of(name), "]");
    return is_bracketed || text_starts_with(name, "0x") ? FUNCTION_UNNAMED : FUNCTION_USER;
}

static bool matches_from(const char *name, const char *wanted, bool is_fortran) {
    size_t length = strlen(wanted);
    if (strncasecmp(name, wanted, length) != 0) {
        return false;
    }
    const char *rest = name + length;
    return strcmp(rest, "_") == 0 || ((*rest == '\0' || *rest == '(' || *rest == '<') &&
                                      (is_fortran || strncmp(name, wanted, length) == 0));
}

bool name_matches(const char *name, const char *wanted) {
    const char *module = strstr(name, "_MOD_");
    if (module && matches_from(module + strlen("_MOD_"), wanted, true)) {
        return true;
    }
    /* Fortran's module::name has no parameters after it. */
    const char *parameters = strrchr(name, '(');
    bool is_fortran = !parameters && strstr(name, "::");
    for (const char *at = name; at && (!parameters || at <= parameters);) {
        if (matches_from(at, wanted, is_fortran)) {
            return true;
        }
        at = strstr(at, "::");
        at = at ? at + strlen("::") : NULL;
    }
    return false;
}
