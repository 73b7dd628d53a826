/* The program and its libraries, as the loader has mapped them. */
#ifndef PHASM_AGENT_OBJECTS_H
#define PHASM_AGENT_OBJECTS_H

#include "base/error.h"

#include <limits.h>
#include <link.h>

/* Its pointers are the loader's, and last while it is loaded. */
struct object {
    const char *name; /* empty for the program */
    uintptr_t bias;
    const Elf64_Phdr *segments;
    size_t segment_count;
};

struct objects {
    struct object *items; /* for the caller to free */
    size_t count;
};

/* In the order that the loader searches them, less those that phasm itself stands on. */
bool objects_list(struct objects *objects, struct error *error);

bool objects_have(const struct objects *objects, const struct object *object);

/* The absolute path of its file. False if it has none. */
bool object_path(const struct object *object, char path[PATH_MAX]);

/* The loaded segment that holds all of these bytes, or null. */
const Elf64_Phdr *object_segment(const struct object *object, uintptr_t address, size_t size);

/* Whether it refers to a function that loads a library or starts a program. */
bool object_may_bring_code(const struct object *object);

/* Whether the loader writes to its code, which would undo a patch. */
bool object_has_text_relocations(const struct object *object);

/* Keeps the library of that name loaded until dlclose. Waits for any dlopen that is under way. */
void *object_pin(const char *name);

#endif
