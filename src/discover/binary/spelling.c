/* What C calls a type of the debug information. */
#include "discover/binary/parts.h"

#include <string.h>

static phasm_type integer_type(int size, bool is_signed) {
    switch (size) {
    case 1:
        return is_signed ? PHASM_INT8 : PHASM_UINT8;
    case 2:
        return is_signed ? PHASM_INT16 : PHASM_UINT16;
    case 4:
        return is_signed ? PHASM_INT32 : PHASM_UINT32;
    case 8:
        return is_signed ? PHASM_INT64 : PHASM_UINT64;
    default:
        return 0;
    }
}

phasm_type type_entry_primitive(Dwarf_Die *type) {
    uint64_t encoding = DW_ATE_signed;
    entry_number(type, DW_AT_encoding, &encoding);
    int size = dwarf_bytesize(type);
    /* Only the name tells quadruple precision from the x87's, which is as large. */
    const char *name = dwarf_diename(type);
    bool is_quadruple = name && (strstr(name, "128") || strstr(name, "kind=16"));
    switch (encoding) {
    case DW_ATE_float:
        return size == 4                     ? PHASM_FLOAT
               : size == 8                   ? PHASM_DOUBLE
               : size == 16 && !is_quadruple ? PHASM_LONG_DOUBLE
                                             : 0;
    case DW_ATE_complex_float:
        return size == 8                     ? PHASM_COMPLEX_FLOAT
               : size == 16                  ? PHASM_COMPLEX_DOUBLE
               : size == 32 && !is_quadruple ? PHASM_COMPLEX_LONG_DOUBLE
                                             : 0;
    case DW_ATE_boolean:
        return size == 1 ? PHASM_BOOL : integer_type(size, true);
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        return integer_type(size, true);
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
        return integer_type(size, false);
    default:
        return 0;
    }
}

/* False for a bound that is computed as the program runs. */
static bool constant_bound(Dwarf_Die *axis, unsigned attribute, int64_t *bound) {
    Dwarf_Attribute found;
    if (!dwarf_attr(axis, attribute, &found)) {
        return false;
    }
    if (dwarf_whatform(&found) == DW_FORM_sdata ||
        dwarf_whatform(&found) == DW_FORM_implicit_const) {
        return dwarf_formsdata(&found, bound) == 0;
    }
    Dwarf_Word word = 0;
    bool is_constant = dwarf_formudata(&found, &word) == 0;
    *bound = (int64_t)word;
    return is_constant;
}

static size_t axis_count(Dwarf_Die *axis, int64_t lower) {
    int64_t count = 0;
    int64_t upper = 0;
    if (constant_bound(axis, DW_AT_count, &count)) {
        return count > 0 ? (size_t)count : 0;
    }
    if ((dwarf_hasattr(axis, DW_AT_lower_bound) &&
         !constant_bound(axis, DW_AT_lower_bound, &lower)) ||
        !constant_bound(axis, DW_AT_upper_bound, &upper) || upper < lower) {
        return 0;
    }
    return (size_t)upper - (size_t)lower + 1;
}

size_t array_entry_axes(Dwarf_Die *array, size_t counts[MOST_AXES]) {
    bool is_fortran = entry_language(array) == LANGUAGE_FORTRAN;
    size_t count = 0;
    FOR_EACH_CHILD(axis, array) {
        if (dwarf_tag(&axis) == DW_TAG_subrange_type && count < MOST_AXES) {
            if (is_fortran) {
                memmove(counts + 1, counts, count * sizeof *counts);
            }
            counts[is_fortran ? 0 : count] = axis_count(&axis, is_fortran ? 1 : 0);
            count++;
        }
    }
    return count;
}

static const char *base_name(Dwarf_Die *type) {
    static const char *const names[] = {[PHASM_BOOL] = "_Bool",
                                        [PHASM_INT8] = "signed char",
                                        [PHASM_INT16] = "short",
                                        [PHASM_INT32] = "int",
                                        [PHASM_INT64] = "long",
                                        [PHASM_UINT8] = "unsigned char",
                                        [PHASM_UINT16] = "unsigned short",
                                        [PHASM_UINT32] = "unsigned int",
                                        [PHASM_UINT64] = "unsigned long",
                                        [PHASM_FLOAT] = "float",
                                        [PHASM_DOUBLE] = "double",
                                        [PHASM_LONG_DOUBLE] = "long double",
                                        [PHASM_COMPLEX_FLOAT] = "_Complex float",
                                        [PHASM_COMPLEX_DOUBLE] = "_Complex double",
                                        [PHASM_COMPLEX_LONG_DOUBLE] = "_Complex long double"};
    const char *name = dwarf_diename(type);
    if (name && strstr(name, "long long")) {
        return strstr(name, "unsigned") ? "unsigned long long" : "long long";
    }
    return name && strcmp(name, "char") == 0 ? name : names[type_entry_primitive(type)];
}

static const char *specifier(struct arena *arena, Dwarf_Die *type) {
    int tag = dwarf_tag(type);
    if (tag == DW_TAG_base_type) {
        return base_name(type);
    }
    const char *name = dwarf_diename(type);
    if (!name || strchr(name, '<') || entry_language(type) == LANGUAGE_FORTRAN) {
        return NULL;
    }
    const char *keyword = tag == DW_TAG_typedef                                      ? ""
                          : tag == DW_TAG_structure_type || tag == DW_TAG_class_type ? "struct "
                          : tag == DW_TAG_union_type                                 ? "union "
                          : tag == DW_TAG_enumeration_type                           ? "enum "
                                                                                     : NULL;
    return keyword ? arena_format(arena, "%s%s", keyword, name) : NULL;
}

static const char *with_axes(struct arena *arena, Dwarf_Die *array, const char *declarator) {
    size_t counts[MOST_AXES];
    size_t count = array_entry_axes(array, counts);
    declarator = declarator[0] == '*' ? arena_format(arena, "(%s)", declarator) : declarator;
    for (size_t i = 0; i < count; i++) {
        declarator = counts[i] > 0 ? arena_format(arena, "%s[%zu]", declarator, counts[i])
                                   : arena_format(arena, "%s[]", declarator);
    }
    return declarator;
}

/* C's declarators read from the inside out, so this grows one while it goes down to a name. */
const char *type_entry_spelling(struct arena *arena, Dwarf_Die *type) {
    const char *declarator = "";
    const char *name = "void";
    bool is_const = false;
    Dwarf_Die at = *type;
    for (int depth = 0; depth < MOST_NESTING; depth++) {
        int tag = dwarf_tag(&at);
        if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
            tag == DW_TAG_rvalue_reference_type) {
            declarator = arena_format(arena, "*%s%s", is_const ? "const" : "", declarator);
            is_const = false;
        } else if (tag == DW_TAG_array_type && !entry_flag(&at, DW_AT_GNU_vector)) {
            declarator = with_axes(arena, &at, declarator);
        } else if (tag == DW_TAG_const_type) {
            is_const = true;
        } else if (tag != DW_TAG_volatile_type && tag != DW_TAG_restrict_type &&
                   tag != DW_TAG_atomic_type) {
            name = specifier(arena, &at);
            break;
        }
        if (!entry_follow(&at, DW_AT_type, &at)) {
            break;
        }
    }
    return name ? arena_format(arena, "%s%s%s%s", is_const ? "const " : "", name,
                               *declarator && *declarator != '[' ? " " : "", declarator)
                : NULL;
}
