/* Refuses a program into which the loader would not put the agent. */
#include "agent/inspect/parts.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

enum {
    SCRIPT_LINE_BYTES = 256, /* as much as Linux reads */
    MOST_INTERPRETERS = 5    /* likewise: each but the last may be a script */
};

/* The loader ignores LD_PRELOAD for a program that gains privileges. */
static bool check_unprivileged(const char *path, struct error *error) {
    struct stat status;
    if (stat(path, &status) != 0) {
        return FAIL_ERRNO(error, "cannot read %s", path);
    }
    const mode_t set_group = S_ISGID | S_IXGRP;
    const char *privilege = status.st_mode & S_ISUID                    ? "is set-uid"
                            : (status.st_mode & set_group) == set_group ? "is set-gid"
                            : getxattr(path, "security.capability", NULL, 0) > 0
                                ? "has capabilities"
                                : NULL;
    return !privilege || REFUSE(error,
                                "%s %s, so the loader would not add phasm's agent; run a plain "
                                "copy of it",
                                path, privilege);
}

bool check_architecture(const struct binary_facts *facts, struct error *error) {
    return facts->is_x86_64 ||
           REFUSE(error,
                  "%s is built for %s, and phasm replaces functions only on x86-64; build it for "
                  "x86-64, or wrap the function in its source with PHASM_CALL",
                  facts->path, facts->architecture);
}

static bool check_loader(const struct binary_facts *facts, struct error *error) {
    bool is_loader = facts->soname && text_starts_with(facts->soname, "ld-linux");
    if (!facts->interpreter && !is_loader) {
        return REFUSE(error,
                      "%s is linked statically, so nothing loads phasm's agent into it; link it "
                      "without -static",
                      facts->path);
    }
    return is_loader || !strstr(facts->interpreter, "ld-musl") ||
           REFUSE(error, "%s is linked with musl, and phasm's agent with glibc; link it with glibc",
                  facts->path);
}

/* False unless the file is a script. */
static bool read_interpreter(const char *path, char interpreter[SCRIPT_LINE_BYTES]) {
    char line[SCRIPT_LINE_BYTES] = "";
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    bool is_script = file && fgets(line, sizeof line, file) && text_starts_with(line, "#!");
    if (file) {
        fclose(file);
    }
    if (is_script) {
        const char *start = line + 2 + strspn(line + 2, " \t");
        snprintf(interpreter, SCRIPT_LINE_BYTES, "%.*s", (int)strcspn(start, " \t\n"), start);
    }
    return is_script;
}

bool check_program(const char *path, struct error *error) {
    const char *script = path;
    char interpreter[SCRIPT_LINE_BYTES];
    for (int depth = 0; depth < MOST_INTERPRETERS && read_interpreter(path, interpreter); depth++) {
        path = interpreter;
        if (strchr(interpreter, '\r')) {
            return REFUSE(error, "the first line of %s ends with CR; save it with Unix line ends",
                          script);
        }
    }
    struct binary *binary = check_unprivileged(path, error) ? binary_open(path, error) : NULL;
    bool is_fit = binary && check_architecture(binary_facts(binary), error) &&
                  check_loader(binary_facts(binary), error);
    binary_close(binary);
    return is_fit || (path != script && FAIL_WITHIN(error, "the interpreter of %s: ", script));
}
