/* What the files of this folder share. */
#ifndef PHASM_DISCOVER_BINARY_PARTS_H
#define PHASM_DISCOVER_BINARY_PARTS_H

#include "discover/binary/binary.h"
#include "discover/memo.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

enum {
    /* Of scopes and of types. Only damaged debug information goes deeper. */
    MOST_NESTING = 200,
    POINTER_BYTES = 8
};

struct elf_file {
    int descriptor;
    Elf *elf; /* null if it is not open */
};

struct debug_unit {
    Dwarf_Die entry;
    bool has_types; /* unlike assembly, or what -g1 makes */
    bool is_from_clang;
};

/* One stretch of a function's code. */
struct code_range {
    uint64_t address;
    uint64_t end;
    Dwarf_Die function;
    struct debug_unit *unit;
};

/* An entry of the debug information, and the function or COMMON block that it is in. */
struct scoped_entry {
    Dwarf_Die entry;
    Dwarf_Die scope; /* its `addr` is null if there is none */
    struct debug_unit *unit;
};

struct scoped_entries {
    struct scoped_entry *items;
    size_t count;
};

struct debug_index {
    struct code_range *ranges; /* by address */
    size_t range_count;
    struct scoped_entries functions; /* every definition, with code or without */
    struct scoped_entries inlined;
    struct scoped_entries variables;
    struct scoped_entries structs; /* that are complete and have a name, by name */
};

/* A place that the loader fills with a symbol's address. */
struct lookup {
    uint64_t address;
    const char *name;
};

struct binary {
    struct arena arena;
    struct elf_file file;
    struct elf_file separate; /* with the debug information, once binary_separate has looked */
    struct binary_facts facts;

    struct binary_symbols symbols;
    const char **imports;
    size_t import_count;
    struct lookup *lookups;
    size_t lookup_count;

    Dwarf *dwarf;
    struct debug_index *index;
    struct memo types;
    struct memo paths;
    struct binary_variables variables;

    bool has_sought_separate;
    bool has_read_symbols;
    bool is_stripped;
    bool has_read_lookups;
    bool has_sought_dwarf;
    bool has_read_variables;
};

/* The separate file of debug information, or null. */
Elf *binary_separate(struct binary *binary);

/* The first section of a type, or null. */
Elf_Scn *elf_section_of_type(Elf *elf, unsigned type, GElf_Shdr *header);

/* How many of some items, sorted by the address that lies at `offset` in each, start no later than
 * an address. */
size_t count_up_to(const void *items, size_t count, size_t size, size_t offset, uint64_t address);

/* A name as a user gave it. */
struct wanted_name {
    const char *file; /* or null */
    const char *name;
    const char *stem; /* the last identifier, which any symbol for it holds */
};

struct wanted_name wanted_name_of(struct arena *arena, const char *name);
bool wanted_is_symbol(const struct wanted_name *wanted, const char *symbol);
const char *symbol_bare_name(struct arena *arena, const char *symbol); /* without parameters */
bool wanted_is_in_file(const struct wanted_name *wanted, const char *path);

/* It is empty if there is no debug information. */
const struct debug_index *binary_index(struct binary *binary);
const struct code_range *binary_range_at(struct binary *binary, uint64_t address); /* or null */

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (Dwarf_Die child, *more_##child = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL;    \
         more_##child; more_##child = dwarf_siblingof(&(child), &(child)) == 0 ? &(child) : NULL)

/* These look through to the entry's abstract origin and declaration. */
bool entry_flag(Dwarf_Die *entry, unsigned attribute);
bool entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t *value);
bool entry_follow(Dwarf_Die *entry, unsigned attribute, Dwarf_Die *target);
const char *entry_text(Dwarf_Die *entry, unsigned attribute);
enum language entry_language(Dwarf_Die *entry);

/* A function's name for people, without its parameters. Never null. */
const char *entry_function_name(struct binary *binary, Dwarf_Die *function);
struct location entry_declared(struct binary *binary, Dwarf_Die *entry);
struct location entry_call_site(struct binary *binary, Dwarf_Die *inlined);

/* The type that an entry has, which is void if it names none. */
const struct data_type *entry_type(struct binary *binary, Dwarf_Die *entry);
const char *type_entry_spelling(struct arena *arena, Dwarf_Die *type);
phasm_type type_entry_primitive(Dwarf_Die *type); /* of a base type, or 0 */

enum {
    MOST_AXES = 15 /* Fortran's limit */
};

/* The counts of an array's axes in the order of memory, each 0 if it is not constant. */
size_t array_entry_axes(Dwarf_Die *array, size_t counts[MOST_AXES]);

/* A function's parameters as declared. Where the code has its own entry for one, it is that. */
struct parameter_entries {
    Dwarf_Die *items;
    size_t count;
    bool is_variadic;
};

struct parameter_entries function_parameters(struct arena *arena, Dwarf_Die *function);

/* The expression for where a parameter is at an address. Returns the count of operations, or 0. */
size_t parameter_location(Dwarf_Die *parameter, uint64_t address, Dwarf_Op **operations);

#endif
