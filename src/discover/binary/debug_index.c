/* Walks the debug information once, and keeps the entries that are looked up later. clang writes no
 * table of addresses, so libdw's own look-ups would miss its code. */
#include "discover/binary/parts.h"

#include <stdlib.h>
#include <string.h>

bool entry_flag(Dwarf_Die *entry, unsigned attribute) {
    Dwarf_Attribute found;
    bool value = false;
    return dwarf_formflag(dwarf_attr_integrate(entry, attribute, &found), &value) == 0 && value;
}

bool entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t *value) {
    Dwarf_Attribute found;
    return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), value) == 0;
}

bool entry_follow(Dwarf_Die *entry, unsigned attribute, Dwarf_Die *target) {
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr_integrate(entry, attribute, &found), target) != NULL;
}

const char *entry_text(Dwarf_Die *entry, unsigned attribute) {
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(entry, attribute, &found));
}

/* Null if it is the name, or is not recorded. */
static const char *entry_symbol(Dwarf_Die *entry) {
    const char *symbol = entry_text(entry, DW_AT_linkage_name);
    return symbol ? symbol : entry_text(entry, DW_AT_MIPS_linkage_name);
}

/* After link-time optimisation only the origin's unit knows. */
enum language entry_language(Dwarf_Die *entry) {
    Dwarf_Die origin;
    Dwarf_Die unit;
    entry = entry_follow(entry, DW_AT_abstract_origin, &origin) ? &origin : entry;
    switch (dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_srclang(&unit) : DW_LANG_C) {
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
        return LANGUAGE_CPP;
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
        return LANGUAGE_FORTRAN;
    default:
        return LANGUAGE_C;
    }
}

const char *entry_function_name(struct binary *binary, Dwarf_Die *function) {
    const char *symbol = entry_symbol(function);
    const char *name = dwarf_diename(function);
    if (symbol && (strncmp(symbol, "_Z", 2) == 0 || strstr(symbol, "_MOD_") || !name)) {
        return symbol_bare_name(&binary->arena, symbol);
    }
    return name ? name : "?";
}

static void add_entry(struct binary *binary, struct scoped_entries *entries,
                      struct scoped_entry entry) {
    ARENA_APPEND(&binary->arena, entries->items, entries->count, entry);
}

static void add_ranges(struct binary *binary, Dwarf_Die *function, struct debug_unit *unit) {
    struct debug_index *index = binary->index;
    Dwarf_Addr base = 0;
    struct code_range range = {.function = *function, .unit = unit};
    for (ptrdiff_t at = 0;
         (at = dwarf_ranges(function, at, &base, &range.address, &range.end)) > 0;) {
        /* The linker leaves 0 or 1 for code that it dropped. */
        if (range.address > 1 && range.address < range.end) {
            ARENA_APPEND(&binary->arena, index->ranges, index->range_count, range);
        }
    }
}

static void walk(struct binary *binary, Dwarf_Die *parent, struct scoped_entry within, int depth) {
    struct debug_index *index = binary->index;
    FOR_EACH_CHILD(child, parent) {
        struct scoped_entry here = {child, within.scope, within.unit};
        bool is_declaration = dwarf_hasattr(&child, DW_AT_declaration);
        within.unit->has_types =
            within.unit->has_types || dwarf_hasattr_integrate(&child, DW_AT_type);
        switch (dwarf_tag(&child)) {
        case DW_TAG_subprogram:
            if (is_declaration) {
                continue;
            }
            add_entry(binary, &index->functions, here);
            add_ranges(binary, &child, within.unit);
            here.scope = child;
            break;
        case DW_TAG_common_block:
            here.scope = child;
            break;
        case DW_TAG_inlined_subroutine:
            add_entry(binary, &index->inlined, here);
            break;
        case DW_TAG_variable:
            if (dwarf_hasattr(&child, DW_AT_location)) {
                add_entry(binary, &index->variables, here);
            }
            continue;
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type:
            if (!is_declaration && dwarf_diename(&child)) {
                add_entry(binary, &index->structs, here);
            }
            break;
        default:
            break;
        }
        if (depth < MOST_NESTING) {
            walk(binary, &child, here, depth + 1);
        }
    }
}

static void add_unit(struct binary *binary, Dwarf_Die *entry) {
    struct debug_unit *unit = ARENA_NEW(&binary->arena, struct debug_unit, 1);
    const char *producer = entry_text(entry, DW_AT_producer);
    unit->entry = *entry;
    unit->is_from_clang = producer && strstr(producer, "clang");
    walk(binary, entry, (struct scoped_entry){.unit = unit}, 0);
    unit->has_types = unit->has_types && dwarf_srclang(entry) != DW_LANG_Mips_Assembler;
}

static int compare_ranges(const void *left, const void *right) {
    const struct code_range *one = left;
    const struct code_range *other = right;
    return (one->address > other->address) - (one->address < other->address);
}

static int compare_names(const void *left, const void *right) {
    Dwarf_Die one = ((const struct scoped_entry *)left)->entry;
    Dwarf_Die other = ((const struct scoped_entry *)right)->entry;
    return strcmp(dwarf_diename(&one), dwarf_diename(&other));
}

const struct debug_index *binary_index(struct binary *binary) {
    if (binary->index) {
        return binary->index;
    }
    struct debug_index *index = binary->index = ARENA_NEW(&binary->arena, struct debug_index, 1);
    Dwarf_CU *unit = NULL;
    uint8_t type = 0;
    Dwarf_Die entry;
    Dwarf_Die split;
    while (binary_has_debug_information(binary) &&
           dwarf_get_units(binary->dwarf, unit, &unit, NULL, &type, &entry, &split) == 0) {
        if (entry.addr) {
            add_unit(binary, type == DW_UT_skeleton && split.addr ? &split : &entry);
        }
    }
    if (index->range_count > 0) {
        qsort(index->ranges, index->range_count, sizeof *index->ranges, compare_ranges);
    }
    if (index->structs.count > 0) {
        qsort(index->structs.items, index->structs.count, sizeof *index->structs.items,
              compare_names);
    }
    return index;
}

const struct code_range *binary_range_at(struct binary *binary, uint64_t address) {
    const struct debug_index *index = binary_index(binary);
    size_t after = count_up_to(index->ranges, index->range_count, sizeof *index->ranges,
                               offsetof(struct code_range, address), address);
    return after > 0 && address < index->ranges[after - 1].end ? &index->ranges[after - 1] : NULL;
}

uint64_t binary_function_start(struct binary *binary, uint64_t address) {
    const struct code_range *range = binary_range_at(binary, address);
    Dwarf_Die function = range ? range->function : (Dwarf_Die){0};
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    return range && dwarf_ranges(&function, 0, &base, &start, &end) > 0 ? start : 0;
}

/* gcc records no symbol for a static function of C++, so there the last identifier must do. */
static bool is_wanted(struct binary *binary, const struct wanted_name *wanted,
                      Dwarf_Die *function) {
    const char *symbol = entry_symbol(function);
    const char *name = dwarf_diename(function);
    bool matches = symbol && wanted_is_symbol(wanted, symbol);
    if (name && !matches && !(symbol && strncmp(symbol, "_Z", 2) == 0)) {
        matches = strcmp(name, wanted->name) == 0 || (!symbol && strcmp(name, wanted->stem) == 0 &&
                                                      entry_language(function) != LANGUAGE_C);
    }
    return matches &&
           (!wanted->file || wanted_is_in_file(wanted, entry_declared(binary, function).file));
}

const char *binary_folded_with(struct binary *binary, uint64_t address) {
    const struct debug_index *index = binary_index(binary);
    const struct binary_symbol *symbol = binary_symbol_at(binary, address);
    const char *own = symbol ? symbol_bare_name(&binary->arena, symbol->name) : "";
    const char *first = NULL;
    size_t after = count_up_to(index->ranges, index->range_count, sizeof *index->ranges,
                               offsetof(struct code_range, address), address);
    while (after > 0 && index->ranges[--after].address == address) {
        const char *name = entry_function_name(binary, &index->ranges[after].function);
        if (first && strcmp(name, first) != 0 && index->ranges[after].unit->has_types) {
            return strcmp(name, own) == 0 ? first : name;
        }
        first = index->ranges[after].unit->has_types ? name : first;
    }
    return NULL;
}

bool binary_has_source_of(struct binary *binary, const char *name) {
    struct wanted_name wanted = wanted_name_of(&binary->arena, name);
    struct scoped_entries functions = binary_index(binary)->functions;
    for (size_t i = 0; i < functions.count; i++) {
        if (is_wanted(binary, &wanted, &functions.items[i].entry)) {
            return true;
        }
    }
    return false;
}

struct inlined_copies binary_inlined_copies(struct binary *binary, const char *name) {
    struct wanted_name wanted = wanted_name_of(&binary->arena, name);
    struct scoped_entries inlined = binary_index(binary)->inlined;
    struct inlined_copy *copies = NULL;
    size_t count = 0;
    for (size_t i = 0; i < inlined.count; i++) {
        struct scoped_entry *item = &inlined.items[i];
        Dwarf_Addr base = 0;
        Dwarf_Addr start = 0;
        Dwarf_Addr end = 0;
        if (item->scope.addr && is_wanted(binary, &wanted, &item->entry) &&
            dwarf_ranges(&item->entry, 0, &base, &start, &end) > 0 &&
            binary_range_at(binary, start)) {
            ARENA_APPEND(&binary->arena, copies, count,
                         (struct inlined_copy){entry_function_name(binary, &item->scope),
                                               entry_call_site(binary, &item->entry), start});
        }
    }
    return (struct inlined_copies){copies, count};
}
