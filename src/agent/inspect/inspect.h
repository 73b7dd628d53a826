/* Decides, from the files alone, whether and how a function can be replaced. It runs in the
 * command, behind a plugin, so that the user's program loads neither libdw nor a disassembler. */
#ifndef PHASM_AGENT_INSPECT_INSPECT_H
#define PHASM_AGENT_INSPECT_INSPECT_H

#include "discover/description.h"

enum {
    JUMP_BYTES = 5,         /* of the jump that is written over a function's start */
    MOST_MOVED_BYTES = 32,  /* of the whole instructions that the jump overlaps */
    MOST_RESUME_BYTES = 96, /* of those instructions, rewritten to run elsewhere */
    MOST_FIXUPS = 8
};

/* Four bytes of code that must come to hold `target`, less the address of their instruction's end.
 */
struct fixup {
    size_t at;
    size_t instruction_end;
    uint64_t target;
};

/* Addresses are the file's own: add the load bias. */
struct patch_site {
    uint64_t address; /* where the jump goes: the function's start, or just after an endbr64 */
    unsigned char original[MOST_MOVED_BYTES];
    size_t moved_bytes;
    /* Code that runs the original from anywhere within 2 GiB, once it is fixed up. */
    unsigned char resume[MOST_RESUME_BYTES];
    size_t resume_bytes;
    struct fixup fixups[MOST_FIXUPS];
    size_t fixup_count;
};

/* Where a global or thread-local of the binding lies. */
struct global_site {
    const char *name;   /* the root's, in the binding */
    const char *symbol; /* if set, the loader knows it: `address` is an offset from this symbol */
    uint64_t address;   /* else the file's own, or an offset into the file's thread-local block */
    bool is_thread_local;
};

struct replace_request {
    const char *function;
    const char *binding; /* null, or the path of a binding or of discovery's JSON */
    const char *header;  /* null, or the path of a header */
    /* The surrogate's, which gives it its name. An assumed binding is saved there for editing. */
    const char *folder;
};

/* Start from {0}, and free the arena. */
struct replacement {
    struct arena arena;
    struct patch_site site;
    struct signature signature;
    const char *binding;     /* binding JSON, whose locals are named after the signature's values */
    const char *assumptions; /* whole lines for the user, or null if nothing was assumed */
    const struct global_site *globals;
    size_t global_count;
};

enum inspection {
    INSPECTION_ABSENT, /* the file does not define the function; the error has the cure */
    INSPECTION_REFUSED,
    INSPECTION_READY
};

struct inspect_plugin {
    const char *version;
    /* Refuses a program that no agent can be loaded into. For a script, looks at its interpreter.
     */
    bool (*check_program)(const char *path, struct error *error);
    /* `object` is an executable or a shared library. */
    enum inspection (*inspect)(const char *object, const struct replace_request *request,
                               struct replacement *replacement, struct error *error);
};

#endif
