/* Which files make up the program, and the flags that each is parsed with. */
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "discover/source/program.h"

#include <clang-c/CXCompilationDatabase.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATABASE_NAME "compile_commands.json"

enum {
    MOST_DATABASE_BYTES = 256 << 20
};

struct flags {
    const char **words;
    size_t count;
};

static bool is_among(const char *word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(word, words[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool has_extension(const char *path, const char *const *extensions, size_t count) {
    const char *dot = strrchr(path, '.');
    return dot && span_find((struct span){dot + 1, strlen(dot + 1)}, extensions, count) >= 0;
}

static bool is_source(const char *path) {
    static const char *const extensions[] = {"c", "cc", "cp", "cpp", "cxx", "c++"};
    return has_extension(path, extensions, COUNT_OF(extensions));
}

static bool is_fortran(const char *path) {
    static const char *const extensions[] = {"f", "for", "ftn", "f77", "f90", "f95", "f03", "f08"};
    return has_extension(path, extensions, COUNT_OF(extensions));
}

/* How many words to leave out from this one on. Only those flags are kept that change what the
 * source means: others write files, hide a loop's body (OpenMP), or swap the C library's functions
 * for inline ones (optimising). */
static size_t words_to_drop(const char *word) {
    static const char *const with_value[] = {"-o",       "-MF",         "-MT",     "-MQ",
                                             "-MJ",      "--param",     "-Xclang", "-Xpreprocessor",
                                             "-Xlinker", "-include-pch"};
    static const char *const starts[] = {
        "-M", "-W",        "-O",          "-g",         "-f",       "-o",      "-l",
        "-L", "-pedantic", "-save-temps", "--coverage", "-qopenmp", "--param="};
    static const char *const kept_starts[] = {
        "-fsigned-char",  "-funsigned-char", "-fshort-",  "-fpack-struct",  "-fms-extensions",
        "-fgnu89-inline", "-fno-exceptions", "-fno-rtti", "-ffreestanding", "-Wp,-D"};
    if (is_among(word, with_value, COUNT_OF(with_value))) {
        return 2;
    }
    for (size_t i = 0; i < COUNT_OF(kept_starts); i++) {
        if (text_starts_with(word, kept_starts[i])) {
            return 0;
        }
    }
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (text_starts_with(word, starts[i])) {
            return 1;
        }
    }
    static const char *const alone[] = {"-c", "-S", "-E", "-v", "--"};
    return is_among(word, alone, COUNT_OF(alone));
}

static void add_flags(struct arena *arena, struct flags *flags, struct word_list words) {
    for (size_t i = 0; i < words.count;) {
        size_t dropped = words_to_drop(words.words[i]);
        if (dropped == 0) {
            ARENA_APPEND(arena, flags->words, flags->count, words.words[i]);
        }
        i += dropped > 0 ? dropped : 1;
    }
}

static const char *real_path(struct arena *arena, const char *folder, const char *path) {
    const char *joined = path[0] == '/' ? path : arena_format(arena, "%s/%s", folder, path);
    char *real = realpath(joined, NULL);
    const char *kept = arena_string(arena, real ? real : joined);
    free(real);
    return kept;
}

/* A file that is built twice is read once, with the flags that come first. */
static struct unit *add_unit(struct program *program, struct unit unit, struct word_list built,
                             struct word_list given) {
    for (size_t i = 0; i < program->unit_count; i++) {
        if (strcmp(program->units[i].path, unit.path) == 0) {
            return &program->units[i];
        }
    }
    struct flags flags = {0};
    add_flags(program->arena, &flags, built);
    add_flags(program->arena, &flags, given);
    /* Old C breaks rules that clang has turned into errors, and stays clear in meaning. */
    ARENA_APPEND(program->arena, flags.words, flags.count, "-Wno-everything");
    unit.flags = (struct word_list){flags.words, flags.count};
    ARENA_APPEND(program->arena, program->units, program->unit_count, unit);
    return &program->units[program->unit_count - 1];
}

static void add_command(struct program *program, CXCompileCommand command, struct word_list given) {
    struct arena *arena = program->arena;
    const char *folder = text_of(program, clang_CompileCommand_getDirectory(command));
    const char *file = text_of(program, clang_CompileCommand_getFilename(command));
    struct unit unit = {.folder = real_path(arena, program->folder, folder)};
    unit.path = real_path(arena, unit.folder, file);
    struct flags words = {0};
    for (unsigned i = 1; i < clang_CompileCommand_getNumArgs(command); i++) {
        const char *word = text_of(program, clang_CompileCommand_getArg(command, i));
        if (word[0] == '-' || strcmp(real_path(arena, unit.folder, word), unit.path) != 0) {
            ARENA_APPEND(arena, words.words, words.count, word);
        }
    }
    add_unit(program, unit, (struct word_list){words.words, words.count}, given);
}

/* libclang would only print that it dislikes the file. */
static bool check_database(const char *path, struct error *error) {
    static const char *const keys[] = {"directory", "file", "arguments", "command", "output", NULL};
    size_t size = 0;
    char *text = file_read(path, MOST_DATABASE_BYTES, &size, error);
    if (!text) {
        return FAIL_WITHIN(error, "a build folder needs " DATABASE_NAME ", which CMake writes with "
                                  "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and bear for make: ");
    }
    cJSON *document = json_parse(text, size, error);
    free(text);
    const struct json root = {.value = document};
    bool is_sound = document && json_check_array(&root, error);
    if (is_sound) {
        for (struct json item = json_first(&root); is_sound && item.value; json_advance(&item)) {
            const char *ignored = NULL;
            is_sound = json_check_object(&item, keys, error) &&
                       json_string(json_member(&item, "directory"), &ignored, error) &&
                       json_string(json_member(&item, "file"), &ignored, error) &&
                       (json_member(&item, "arguments").value ||
                        json_string(json_member(&item, "command"), &ignored, error));
        }
    }
    cJSON_Delete(document);
    return is_sound || FAIL_WITHIN(error, "%s: ", path);
}

static bool add_build_folder(struct program *program, const struct source_request *request,
                             struct error *error) {
    const char *folder = request->build_folder;
    const char *slash = strrchr(folder, '/');
    if (strcmp(slash ? slash + 1 : folder, DATABASE_NAME) == 0) {
        folder = slash ? arena_format(program->arena, "%.*s/", (int)(slash - folder), folder) : ".";
    }
    const char *path = arena_format(program->arena, "%s/" DATABASE_NAME, folder);
    if (!check_database(path, error)) {
        return false;
    }
    CXCompilationDatabase_Error failure = CXCompilationDatabase_NoError;
    CXCompilationDatabase database = clang_CompilationDatabase_fromDirectory(folder, &failure);
    if (!database) {
        return FAIL(error, PHASM_ERROR_FORMAT, "%s: libclang cannot read it", path);
    }
    CXCompileCommands commands = clang_CompilationDatabase_getAllCompileCommands(database);
    program->is_whole = true;
    for (unsigned i = 0; i < clang_CompileCommands_getSize(commands); i++) {
        CXCompileCommand command = clang_CompileCommands_getCommand(commands, i);
        if (is_source(text_of(program, clang_CompileCommand_getFilename(command)))) {
            add_command(program, command, request->flags);
        } else {
            program->is_whole = false;
        }
    }
    clang_CompileCommands_dispose(commands);
    clang_CompilationDatabase_dispose(database);
    return program->unit_count > 0 ||
           FAIL(error, PHASM_ERROR_FORMAT, "%s lists no C or C++ file", path);
}

static bool add_named_file(struct program *program, const char *path, struct word_list flags,
                           struct error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        return FAIL_ERRNO(error, "cannot read %s", path);
    }
    if (!S_ISREG(status.st_mode)) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "%s is not a file; name source files, or give a build folder with -p", path);
    }
    if (is_fortran(path)) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "%s is Fortran, and only C and C++ can be read; use phasm trace", path);
    }
    const struct unit unit = {.path = real_path(program->arena, program->folder, path),
                              .folder = program->folder};
    add_unit(program, unit, (struct word_list){0}, flags)->is_named = true;
    return true;
}

bool program_open(struct program *program, const struct source_request *request,
                  struct error *error) {
    char *folder = getcwd(NULL, 0);
    if (!folder) {
        return FAIL_ERRNO(error, "cannot tell the current folder");
    }
    program->folder = arena_string(program->arena, folder);
    free(folder);
    program->index = clang_createIndex(0, 0);
    if (request->build_folder && !add_build_folder(program, request, error)) {
        return false;
    }
    for (size_t i = 0; i < request->files.count; i++) {
        if (!add_named_file(program, request->files.words[i], request->flags, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < program->unit_count; i++) {
        if (program->units[i].is_named) {
            program_parse(program, &program->units[i]);
        }
    }
    return true;
}
