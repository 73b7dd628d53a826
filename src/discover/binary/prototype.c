/* A function's prototype from the debug information. */
#include "discover/binary/parts.h"

#include <string.h>

static void add_parameters(struct arena *arena, Dwarf_Die *parent, struct parameter_entries *list) {
    FOR_EACH_CHILD(child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_formal_parameter) {
            ARENA_APPEND(arena, list->items, list->count, child);
        } else if (tag == DW_TAG_GNU_formal_parameter_pack &&
                   dwarf_tag(parent) == DW_TAG_subprogram) {
            add_parameters(arena, &child, list);
        }
        list->is_variadic = list->is_variadic || tag == DW_TAG_unspecified_parameters;
    }
}

static Dwarf_Die origin_of(Dwarf_Die entry) {
    Dwarf_Attribute found;
    for (int depth = 0; depth < MOST_NESTING && dwarf_attr(&entry, DW_AT_abstract_origin, &found);
         depth++) {
        if (!dwarf_formref_die(&found, &entry)) {
            break;
        }
    }
    return entry;
}

/* The code's own entry may leave parameters out, or have them in another order. */
struct parameter_entries function_parameters(struct arena *arena, Dwarf_Die *function) {
    struct parameter_entries own = {0};
    struct parameter_entries declared = {0};
    Dwarf_Die origin = origin_of(*function);
    add_parameters(arena, function, &own);
    add_parameters(arena, &origin, &declared);
    size_t kept = 0;
    for (size_t i = 0; i < declared.count; i++) {
        Dwarf_Die entry = declared.items[i];
        /* Only some variants of a constructor or destructor have these. */
        const char *name = dwarf_diename(&entry);
        bool is_present =
            !name || (strcmp(name, "__in_chrg") != 0 && strcmp(name, "__vtt_parm") != 0);
        for (size_t j = 0; j < own.count; j++) {
            if (origin_of(own.items[j]).addr == declared.items[i].addr) {
                entry = own.items[j];
                is_present = true;
            }
        }
        if (is_present) {
            declared.items[kept++] = entry;
        }
    }
    declared.count = kept;
    return declared;
}

size_t parameter_location(Dwarf_Die *parameter, uint64_t address, Dwarf_Op **operations) {
    Dwarf_Attribute found;
    size_t count = 0;
    return dwarf_attr(parameter, DW_AT_location, &found) &&
                   dwarf_getlocation_addr(&found, address, operations, &count, 1) > 0
               ? count
               : 0;
}

/* gfortran gives a dummy argument its declared type however it is passed, so only its location
 * tells: a value is in registers or in the frame, and anything else is behind a pointer. */
static bool is_fortran_value(Dwarf_Die *parameter, const struct data_type *type, uint64_t address) {
    const char *name = dwarf_diename(parameter);
    if (type->kind == DATA_ARRAY || type->kind == DATA_OPAQUE) {
        return false;
    }
    if (name && entry_flag(parameter, DW_AT_artificial) && !strstr(name, "result")) {
        return true;
    }
    Dwarf_Op *operations = NULL;
    size_t count = parameter_location(parameter, address, &operations);
    if (count == 0) {
        return type->kind == DATA_POINTER;
    }
    uint8_t first = operations[0].atom;
    return (first >= DW_OP_reg0 && first <= DW_OP_reg31) || first == DW_OP_regx ||
           (count == 1 && first == DW_OP_fbreg);
}

static const struct data_type *reference_to(struct arena *arena, const struct data_type *type) {
    bool is_array = type->kind == DATA_ARRAY;
    const struct data_type *target = is_array ? type->target : type;
    struct data_type pointer = {
        .kind = DATA_POINTER,
        .spelling = target->spelling && target->kind != DATA_ARRAY
                        ? arena_format(arena, "%s *", target->spelling)
                        : NULL,
        .size = POINTER_BYTES,
        .alignment = POINTER_BYTES,
        .target = target,
        .count = is_array ? type->count : 0,
        .is_open_array = is_array && type->count == 0,
    };
    return arena_copy(arena, &pointer, 1, sizeof pointer);
}

/* Unnamed parameters, and those of a pack, are numbered. */
static const char *parameter_name(struct arena *arena, Dwarf_Die *entry,
                                  const struct prototype_parameter *earlier, size_t index) {
    const char *name = dwarf_diename(entry);
    for (size_t i = 0; name && i < index; i++) {
        name = strcmp(earlier[i].name, name) == 0 ? NULL : name;
    }
    return name && name[0] != '.' ? name : arena_format(arena, "arg%zu", index + 1);
}

const struct prototype *binary_prototype(struct binary *binary, uint64_t address,
                                         struct error *error) {
    struct arena *arena = &binary->arena;
    const struct code_range *range = binary_range_at(binary, address);
    const struct binary_symbol *symbol = binary_symbol_at(binary, address);
    Dwarf_Die function = range ? range->function : (Dwarf_Die){0};
    if (!range || !(range->unit->has_types || entry_flag(&function, DW_AT_prototyped))) {
        error_set(error, PHASM_ERROR_BINDING,
                  "%s has no debug information with the types of %s; compile it with -g, or "
                  "install its debug package",
                  binary->facts.path,
                  symbol ? symbol_display_name(arena, symbol->name) : "this function");
        return NULL;
    }
    struct parameter_entries entries = function_parameters(arena, &function);
    struct prototype_parameter *parameters =
        ARENA_NEW(arena, struct prototype_parameter, entries.count);
    enum language language = entry_language(&function);
    for (size_t i = 0; i < entries.count; i++) {
        const struct data_type *type = entry_type(binary, &entries.items[i]);
        if (language == LANGUAGE_FORTRAN && !is_fortran_value(&entries.items[i], type, address)) {
            type = reference_to(arena, type);
        }
        parameters[i] = (struct prototype_parameter){
            parameter_name(arena, &entries.items[i], parameters, i), type};
    }
    const char *name = entry_function_name(binary, &function);
    struct prototype prototype = {
        .name = name,
        .symbol = symbol ? symbol->name : name,
        .language = language,
        .result = entry_type(binary, &function),
        .parameters = parameters,
        .parameter_count = entries.count,
        .is_variadic = entries.is_variadic,
        .is_old_style = language == LANGUAGE_C && !entry_flag(&function, DW_AT_prototyped),
    };
    return arena_copy(arena, &prototype, 1, sizeof prototype);
}
