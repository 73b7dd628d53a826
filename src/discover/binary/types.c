/* Types from the debug information. A pointer gets its target only once the type around it is
 * complete, so circles need no care and chains of pointers no deep stack. */
#include "discover/binary/parts.h"

#include <string.h>

struct open_pointer {
    struct data_type *pointer;
    Dwarf_Die entry;
};

struct reading {
    struct binary *binary;
    struct open_pointer *pointers;
    size_t pointer_count;
    int depth;
};

static const struct data_type void_type = {.kind = DATA_VOID, .spelling = "void"};
static const struct data_type opaque_type = {.kind = DATA_OPAQUE};
static const struct data_type character_type = {
    .kind = DATA_PRIMITIVE, .spelling = "char", .size = 1, .alignment = 1, .primitive = PHASM_INT8};

static const struct data_type *read_type(struct reading *reading, Dwarf_Die *entry);

static const struct data_type *type_named_by(struct reading *reading, Dwarf_Die *entry) {
    Dwarf_Die type;
    return entry_follow(entry, DW_AT_type, &type) ? read_type(reading, &type) : &void_type;
}

static void read_base(Dwarf_Die *entry, struct data_type *type) {
    type->primitive = type_entry_primitive(entry);
    type->kind = type->primitive ? DATA_PRIMITIVE : DATA_OPAQUE;
    bool is_complex = type->primitive == PHASM_COMPLEX_FLOAT ||
                      type->primitive == PHASM_COMPLEX_DOUBLE ||
                      type->primitive == PHASM_COMPLEX_LONG_DOUBLE;
    type->alignment = is_complex ? type->size / 2 : type->size;
}

static struct data_type array_of(const struct data_type *element, size_t count) {
    return (struct data_type){.kind = DATA_ARRAY,
                              .size = count * element->size,
                              .alignment = element->alignment,
                              .is_const = element->is_const,
                              .is_nontrivial = element->is_nontrivial,
                              .target = element,
                              .count = count};
}

/* Compilers lay descriptors out differently. This knows one by where its first stride lies. */
static bool has_gfortran_layout(Dwarf_Die *array) {
    Dwarf_Die axis;
    Dwarf_Attribute stride;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (dwarf_child(array, &axis) != 0 || !dwarf_attr(&axis, DW_AT_byte_stride, &stride) ||
        dwarf_getlocation(&stride, &operations, &count) != 0) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (operations[i].atom == DW_OP_plus_uconst) {
            return operations[i].number == DESCRIPTOR_HEAD_BYTES;
        }
    }
    return false;
}

static void read_array(struct reading *reading, Dwarf_Die *entry, struct data_type *type) {
    size_t counts[MOST_AXES];
    size_t axes = array_entry_axes(entry, counts);
    /* What Fortran has in place of such an array is a descriptor. */
    if (axes == 0 || dwarf_hasattr(entry, DW_AT_data_location)) {
        if (axes > 0 && has_gfortran_layout(entry)) {
            type->descriptor_rank = axes;
            type->size = DESCRIPTOR_HEAD_BYTES + axes * DESCRIPTOR_AXIS_BYTES;
            type->target = type_named_by(reading, entry);
        }
        return;
    }
    const struct data_type *element = type_named_by(reading, entry);
    while (--axes > 0) {
        struct data_type row = array_of(element, counts[axes]);
        element = arena_copy(&reading->binary->arena, &row, 1, sizeof row);
    }
    *type = array_of(element, counts[0]);
    if (entry_flag(entry, DW_AT_GNU_vector)) {
        type->kind = DATA_VECTOR;
        type->alignment = type->size;
    }
}

static bool member_offset(Dwarf_Die *entry, uint64_t *offset) {
    Dwarf_Attribute found;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (!dwarf_attr(entry, DW_AT_data_member_location, &found) ||
        dwarf_formudata(&found, offset) == 0) {
        return true;
    }
    if (dwarf_getlocation(&found, &operations, &count) != 0 || count != 1) {
        return false; /* a virtual base class */
    }
    *offset = operations[0].number;
    return true;
}

static bool read_member(struct reading *reading, Dwarf_Die *entry, struct data_member *member) {
    uint64_t offset = 0;
    if (dwarf_hasattr(entry, DW_AT_declaration) || !member_offset(entry, &offset)) {
        return false;
    }
    *member =
        (struct data_member){.name = dwarf_diename(entry), .type = type_named_by(reading, entry)};
    uint64_t width = 0;
    uint64_t bit = 0;
    entry_number(entry, DW_AT_bit_size, &width);
    if (!entry_number(entry, DW_AT_data_bit_offset, &bit) &&
        entry_number(entry, DW_AT_bit_offset, &bit)) {
        /* The older attribute counts from the top of the unit that holds the field. */
        uint64_t unit = member->type->size;
        entry_number(entry, DW_AT_byte_size, &unit);
        bit = 8 * unit - bit - width;
    }
    bit += 8 * offset;
    member->offset = bit / 8;
    member->bit_offset = (unsigned)(bit % 8);
    member->bit_width = (unsigned)width;
    return true;
}

/* Whether a constructor takes just a reference to its own class. */
static bool is_copier(Dwarf_Die *method, const char *class_name) {
    size_t count = 0;
    bool takes_own = false;
    FOR_EACH_CHILD(parameter, method) {
        Dwarf_Die type;
        if (dwarf_tag(&parameter) != DW_TAG_formal_parameter ||
            entry_flag(&parameter, DW_AT_artificial)) {
            continue;
        }
        count++;
        takes_own = entry_follow(&parameter, DW_AT_type, &type) &&
                    (dwarf_tag(&type) == DW_TAG_reference_type ||
                     dwarf_tag(&type) == DW_TAG_rvalue_reference_type) &&
                    entry_follow(&type, DW_AT_type, &type) && dwarf_peel_type(&type, &type) == 0 &&
                    dwarf_diename(&type) && strcmp(dwarf_diename(&type), class_name) == 0;
    }
    return count == 1 && takes_own;
}

/* gcc does not say how a class is passed, so this follows the C++ ABI's rule. */
static bool makes_nontrivial(Dwarf_Die *part, const char *class_name) {
    uint64_t value = 0;
    if (entry_number(part, DW_AT_virtuality, &value) && value != DW_VIRTUALITY_none) {
        return true;
    }
    const char *name = dwarf_diename(part);
    if (dwarf_tag(part) != DW_TAG_subprogram || !name || !class_name ||
        entry_flag(part, DW_AT_artificial) || entry_flag(part, DW_AT_deleted) ||
        (entry_number(part, DW_AT_defaulted, &value) && value == DW_DEFAULTED_in_class)) {
        return false;
    }
    size_t length = strcspn(class_name, "<");
    return name[0] == '~' ||
           (strncmp(name, class_name, length) == 0 && !name[length] && is_copier(part, class_name));
}

static void read_struct(struct reading *reading, Dwarf_Die *entry, struct data_type *type) {
    struct data_member *members = NULL;
    bool is_packed = false;
    type->kind = dwarf_tag(entry) == DW_TAG_union_type ? DATA_UNION : DATA_STRUCT;
    type->alignment = 1;
    FOR_EACH_CHILD(part, entry) {
        int tag = dwarf_tag(&part);
        struct data_member member;
        type->is_nontrivial = type->is_nontrivial || makes_nontrivial(&part, dwarf_diename(entry));
        if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
            read_member(reading, &part, &member)) {
            uint64_t alignment = member.type->alignment > 0 ? member.type->alignment : 1;
            entry_number(&part, DW_AT_alignment, &alignment);
            is_packed = is_packed ||
                        (alignment > 0 && member.bit_width == 0 && member.offset % alignment != 0);
            type->alignment = alignment > type->alignment ? alignment : type->alignment;
            type->is_nontrivial = type->is_nontrivial || member.type->is_nontrivial;
            ARENA_APPEND(&reading->binary->arena, members, type->member_count, member);
        }
    }
    type->members = members;
    type->alignment = is_packed || type->size % type->alignment != 0 ? 1 : type->alignment;
    uint64_t value = 0;
    if (entry_number(entry, DW_AT_alignment, &value) && value > 0) {
        type->alignment = value;
    }
    if (entry_number(entry, DW_AT_calling_convention, &value)) {
        type->is_nontrivial = value == DW_CC_pass_by_reference;
    }
}

/* A struct that this unit only declares may be defined in others. They must agree on its size. */
static bool find_definition(struct binary *binary, Dwarf_Die *declared, Dwarf_Die *defined) {
    const char *name = dwarf_diename(declared);
    if (entry_follow(declared, DW_AT_signature, defined) || !name) {
        return dwarf_hasattr(declared, DW_AT_signature) &&
               !dwarf_hasattr(defined, DW_AT_declaration);
    }
    struct scoped_entries structs = binary_index(binary)->structs;
    size_t first = 0;
    for (size_t end = structs.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (strcmp(dwarf_diename(&structs.items[middle].entry), name) < 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    size_t i = first;
    for (; i < structs.count && strcmp(dwarf_diename(&structs.items[i].entry), name) == 0; i++) {
        *defined = structs.items[first].entry;
        if (dwarf_bytesize(&structs.items[i].entry) != dwarf_bytesize(defined)) {
            return false;
        }
    }
    return i > first;
}

static void open_pointer(struct reading *reading, const Dwarf_Die *entry, struct data_type *type) {
    ARENA_APPEND(&reading->binary->arena, reading->pointers, reading->pointer_count,
                 (struct open_pointer){type, *entry});
}

/* A typedef, a qualified type or an enum. */
static void read_variant(struct reading *reading, Dwarf_Die *entry, struct data_type *type) {
    *type = *type_named_by(reading, entry);
    type->is_const = type->is_const || dwarf_tag(entry) == DW_TAG_const_type;
    Dwarf_Die pointer;
    if (type->kind == DATA_POINTER && !type->target && dwarf_peel_type(entry, &pointer) == 0) {
        open_pointer(reading, &pointer, type);
    }
}

static void fill_type(struct reading *reading, Dwarf_Die *entry, struct data_type *type) {
    Dwarf_Die defined = *entry;
    switch (dwarf_tag(entry)) {
    case DW_TAG_base_type:
        read_base(entry, type);
        break;
    case DW_TAG_enumeration_type:
        if (dwarf_hasattr(entry, DW_AT_type)) {
            read_variant(reading, entry, type);
        } else {
            read_base(entry, type);
        }
        type->is_enum = true;
        break;
    case DW_TAG_typedef:
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
        read_variant(reading, entry, type);
        break;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        *type = (struct data_type){
            .kind = DATA_POINTER, .size = POINTER_BYTES, .alignment = POINTER_BYTES};
        open_pointer(reading, entry, type);
        break;
    case DW_TAG_array_type:
        read_array(reading, entry, type);
        break;
    case DW_TAG_string_type:
        *type = array_of(&character_type, type->size);
        break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        if (!dwarf_hasattr(entry, DW_AT_declaration) && !dwarf_hasattr(entry, DW_AT_signature)) {
            read_struct(reading, entry, type);
        } else if (find_definition(reading->binary, entry, &defined)) {
            *type = *read_type(reading, &defined);
        }
        break;
    case DW_TAG_subroutine_type:
        type->kind = DATA_FUNCTION;
        break;
    default:
        break;
    }
}

static const struct data_type *read_type(struct reading *reading, Dwarf_Die *entry) {
    struct binary *binary = reading->binary;
    const struct data_type *known = memo_find(&binary->types, entry->addr);
    if (known || reading->depth > MOST_NESTING) {
        return known ? known : &opaque_type;
    }
    /* In damaged information a type may hold itself: it then holds an opaque one. */
    memo_keep(&binary->arena, &binary->types, entry->addr, &opaque_type);
    int size = dwarf_bytesize(entry);
    struct data_type *type = ARENA_NEW(&binary->arena, struct data_type, 1);
    *type = (struct data_type){.kind = DATA_OPAQUE, .size = size > 0 ? (size_t)size : 0};
    reading->depth++;
    fill_type(reading, entry, type);
    reading->depth--;
    type->spelling = type_entry_spelling(&binary->arena, entry);
    memo_keep(&binary->arena, &binary->types, entry->addr, type);
    return type;
}

const struct data_type *entry_type(struct binary *binary, Dwarf_Die *entry) {
    struct reading reading = {.binary = binary};
    const struct data_type *type = type_named_by(&reading, entry);
    for (size_t i = 0; i < reading.pointer_count; i++) {
        struct open_pointer open = reading.pointers[i];
        open.pointer->target = type_named_by(&reading, &open.entry);
    }
    return type;
}
