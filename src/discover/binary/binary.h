/* Reads a built program or library: its ELF headers, its symbols and its debug information, also
 * from a separate file on this machine. It needs libelf and libdw, so only plugins link it.
 *
 * Addresses are the file's own: add the load bias. Whatever a function returns lives until
 * binary_close. Each table is read when it is first needed, so one thread uses a binary at a time.
 */
#ifndef PHASM_DISCOVER_BINARY_BINARY_H
#define PHASM_DISCOVER_BINARY_BINARY_H

#include "discover/description.h"

/* With these, gcc and clang leave a function whole, so that every call reaches its symbol. */
#define KEEP_WHOLE_CURE                                                                            \
    "mark it __attribute__((noipa)) for gcc, or __attribute__((noinline, used)) for clang; or "    \
    "give gcc -fno-inline -fno-ipa-cp -fno-ipa-sra -fno-partial-inlining"

struct binary;

/* Fails unless it is an executable or a shared library, of any architecture. */
struct binary *binary_open(const char *path, struct error *error);
void binary_close(struct binary *binary); /* or null */

struct binary_segment {
    uint64_t address;
    uint64_t size;   /* in memory */
    uint64_t offset; /* in the file */
    uint64_t file_size;
    bool is_executable;
    bool is_writable;
};

struct binary_facts {
    const char *path;
    const char *architecture; /* such as "x86-64" or "AArch64" */
    bool is_x86_64;           /* with 64-bit pointers */
    bool is_position_independent;
    const char *interpreter; /* null for a static program, and for most libraries */
    const char *soname;      /* or null */
    const char *const *needed;
    size_t needed_count;
    const struct binary_segment *segments; /* that are loaded, by address */
    size_t segment_count;
    uint64_t thread_local_size; /* of the file's block, or 0 */
    uint64_t thread_local_alignment;
};

const struct binary_facts *binary_facts(const struct binary *binary);

/* The file's bytes from an address on, and how many follow in its segment. Null if it has none. */
const unsigned char *binary_bytes(struct binary *binary, uint64_t address, size_t *size);

/* ---- Symbols --------------------------------------------------------------------------------- */

enum symbol_kind {
    SYMBOL_FUNCTION,
    SYMBOL_INDIRECT, /* an ifunc: the address is that of its chooser */
    SYMBOL_OBJECT,
    SYMBOL_THREAD_LOCAL /* the address is an offset into the file's block */
};

/* Only what the file defines. */
struct binary_symbol {
    const char *name; /* the linker's, without a version */
    const char *file; /* the source file of a static one, if the symbol table tells */
    uint64_t address;
    uint64_t size;
    enum symbol_kind kind;
    bool is_static;
    bool is_weak;
    bool is_exported;    /* the loader knows it, and may choose another file's instead */
    bool is_old_version; /* kept for programs that were linked long ago */
};

struct binary_symbols {
    const struct binary_symbol *items;
    size_t count;
};

/* Whether only the exported symbols are left, with no separate file that has the others. */
bool binary_is_stripped(struct binary *binary);

/* All of them, by address. */
struct binary_symbols binary_symbols(struct binary *binary);

/* The function or object that holds an address; of aliases, the one with the most public name. */
const struct binary_symbol *binary_symbol_at(struct binary *binary, uint64_t address);

/* The object or thread-local with this linker's name, a global before a static. Or null. */
const struct binary_symbol *binary_object_named(struct binary *binary, const char *name);

/* Whether the file refers to a symbol that another must define. */
bool binary_imports(struct binary *binary, const char *name);

/* Whether the file's code reaches a symbol through the loader, even if the file defines it. */
bool binary_looks_up(struct binary *binary, const char *name);

/* The symbol whose address the loader puts at an address, or null. */
const char *binary_looked_up_at(struct binary *binary, uint64_t address);

/* The functions that a user may mean by a name, one for each address. The name is the linker's; or
 * C++'s, as `f`, `space::f` or `space::f(double)`; or Fortran's, as `f` or `module::f` in any
 * letter case. FILE:NAME picks a static one. It is quick when there is none. */
struct binary_symbols binary_functions_named(struct binary *binary, const char *name);

/* The one function of that name. An error lists the names that tell several apart, or says why
 * there is none: inlined, cloned or stripped, with the cure. */
const struct binary_symbol *binary_function(struct binary *binary, const char *name,
                                            struct error *error);

/* What the compiler made of a function beside it, such as f.constprop.0, f.isra.0, f.part.0 and
 * f.cold. The function itself may be gone. */
struct binary_symbols binary_clones_named(struct binary *binary, const char *name);

bool symbol_is_clone(const struct binary_symbol *symbol);

/* Whether a clone holds only the rarely run lines of its function, and is never called. */
bool symbol_is_cold_part(const struct binary_symbol *symbol);

/* For people, and for binary_functions_named: `space::f(double)`, `module::f`, or else the symbol.
 * A clone's suffix is left off. */
const char *symbol_display_name(struct arena *arena, const char *symbol);

/* ---- Debug information ----------------------------------------------------------------------- */

bool binary_has_debug_information(struct binary *binary);

/* Whether to read the debug information just to say why a name has no symbol. Not for a library
 * whose debug information is a separate file: that is the system's, large, and full of helpers. */
bool binary_is_worth_searching(struct binary *binary);

/* By the compilers' own notes, so also without debug information. */
bool binary_has_code_from_clang(struct binary *binary);

/* Equal for two addresses of one function, its cold part included. 0 without debug information. */
uint64_t binary_function_start(struct binary *binary, uint64_t address);

/* The name of another function than the symbol's whose code starts at an address, or null. A linker
 * that folds two may drop the symbol of one. */
const char *binary_folded_with(struct binary *binary, uint64_t address);

/* The prototype of the function that starts at an address. Null, with the cure, if the debug
 * information does not give it. */
const struct prototype *binary_prototype(struct binary *binary, uint64_t address,
                                         struct error *error);

/* Where the function that holds an address is defined. */
struct location binary_definition(struct binary *binary, uint64_t address);

/* Fails if the debug information shows that the compiler dropped or changed an argument or the
 * result of the function at an address, so that it is not called as the signature says. */
bool binary_check_convention(struct binary *binary, uint64_t address,
                             const struct signature *signature, struct error *error);

/* Whether the source had a body for a function of this name, rather than an alias or nothing. */
bool binary_has_source_of(struct binary *binary, const char *name);

/* A copy of a function's body inside another function. */
struct inlined_copy {
    const char *within;
    struct location at; /* of the call */
    uint64_t address;
};

struct inlined_copies {
    const struct inlined_copy *items;
    size_t count;
};

/* Of any function that binary_functions_named would take the name for, with a symbol or not. */
struct inlined_copies binary_inlined_copies(struct binary *binary, const char *name);

/* A global, a file or function static, or a variable of a COMMON block. */
struct binary_variable {
    struct root root;
    const struct data_type *type;
    uint64_t address; /* of a thread-local: its offset into the file's block */
};

struct binary_variables {
    const struct binary_variable *items;
    size_t count;
};

/* By address, and the thread-locals last. Variables overlap where routines declare a COMMON block
 * differently. An object that only the symbol table tells of has a DATA_OPAQUE type of its size. */
struct binary_variables binary_variables(struct binary *binary);

/* The variable that holds an address, or an offset into the thread-local block. Or null. */
const struct binary_variable *binary_variable_at(struct binary *binary, uint64_t address,
                                                 bool is_thread_local);

/* The source line of an instruction. */
struct location binary_line_at(struct binary *binary, uint64_t address);

/* The functions that an instruction is in, from the one that was really called to the innermost
 * that was inlined, each with its line. None without debug information. */
struct binary_frames {
    const struct chain_link *items;
    size_t count;
};

struct binary_frames binary_frames_at(struct binary *binary, uint64_t address);

/* Instructions that come from one line. Optimised code may pass a line without any. */
struct line_range {
    uint64_t address;
    uint64_t size;
    struct location at;
    uint64_t part; /* tells apart the statements and branches of one line */
};

struct line_ranges {
    const struct line_range *items;
    size_t count;
};

/* Those of the function that holds an address, by address, with its cold part and all that is
 * inlined into it. */
struct line_ranges binary_function_lines(struct binary *binary, uint64_t address);

#endif
