/* The analysis of source code is behind a plugin, so that only a command that needs libclang loads
 * it. */
#ifndef PHASM_DISCOVER_SOURCE_SOURCE_H
#define PHASM_DISCOVER_SOURCE_SOURCE_H

#include "discover/description.h"

struct word_list {
    const char *const *words;
    size_t count;
};

struct source_request {
    /* Its name, in C++ also qualified. FILE:NAME picks one of several of that name. */
    const char *function;
    struct word_list files;
    const char *build_folder; /* that holds compile_commands.json, or that file itself; or null */
    struct word_list flags;   /* for the compiler, after those of the build folder */
};

struct source_plugin {
    const char *version; /* first; it must be the command's */
    /* Fills in a description that starts as {0}; free it even after a failure. What is not
     * understood, a parse error too, is a remark and no failure. */
    bool (*describe)(const struct source_request *request, struct description *description,
                     struct error *error);
    /* How a header, or a source file, declares the function. A parameter `double pv[2][3]` is a
     * pointer with a count of 2 to an array of 3. A parse error is a failure. */
    bool (*prototype)(struct arena *arena, const char *header, const char *function,
                      struct word_list flags, struct prototype *prototype, struct error *error);
};

/* Null on failure, with the package to install. */
const struct source_plugin *source_load(struct error *error);

#endif
