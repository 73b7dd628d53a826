/* Checks that a function is called as a signature says. gcc renames a function whose arguments it
 * changes, but clang keeps the name, and only the arguments' locations give it away. */
#include "discover/binary/parts.h"

#include "base/text.h"

enum {
    FIRST_VECTOR_REGISTER = 17, /* DWARF's number for xmm0 */
    VECTOR_REGISTERS = 8
};

/* DWARF's numbers for rdi, rsi, rdx, rcx, r8 and r9. */
static const unsigned integer_registers[] = {5, 4, 1, 2, 8, 9};

static bool is_argument_register(unsigned number) {
    for (size_t i = 0; i < COUNT_OF(integer_registers); i++) {
        if (integer_registers[i] == number) {
            return true;
        }
    }
    return number - FIRST_VECTOR_REGISTER < VECTOR_REGISTERS;
}

/* Only a list of locations is sure to hold as the function starts. */
static bool has_location_list(Dwarf_Die *parameter) {
    Dwarf_Attribute found;
    return dwarf_attr(parameter, DW_AT_location, &found) &&
           (dwarf_whatform(&found) == DW_FORM_sec_offset ||
            dwarf_whatform(&found) == DW_FORM_loclistx);
}

static bool is_dropped(Dwarf_Die *parameter, uint64_t address, const struct value *value) {
    if (!dwarf_hasattr(parameter, DW_AT_location)) {
        return value->classes[0] != CLASS_NONE;
    }
    Dwarf_Op *operations = NULL;
    uint8_t first =
        parameter_location(parameter, address, &operations) > 0 ? operations[0].atom : 0;
    return first == DW_OP_constu || first == DW_OP_consts || first == DW_OP_implicit_value ||
           (first >= DW_OP_lit0 && first <= DW_OP_lit31);
}

static bool is_moved(Dwarf_Die *parameter, uint64_t address, const struct value *value,
                     const struct seat *seat) {
    Dwarf_Op *operations = NULL;
    uint8_t first =
        parameter_location(parameter, address, &operations) > 0 ? operations[0].atom : 0;
    unsigned number = (unsigned)first - DW_OP_reg0;
    if (first < DW_OP_reg0 || first > DW_OP_reg31 || !is_argument_register(number)) {
        return false;
    }
    return seat->in_memory || number != (value->classes[0] == CLASS_INTEGER
                                             ? integer_registers[seat->registers[0]]
                                             : FIRST_VECTOR_REGISTER + seat->registers[0]);
}

static bool refuse_foreign(const char *name, struct error *error) {
    return FAIL(error, PHASM_ERROR_BINDING,
                "%s does not follow the System V convention; declare it without its attribute, or "
                "replace its caller",
                name);
}

static bool check_unchanged(struct binary *binary, const struct code_range *range, uint64_t address,
                            const struct signature *own, struct error *error) {
    Dwarf_Die function = range->function;
    uint64_t convention = DW_CC_normal;
    entry_number(&function, DW_AT_calling_convention, &convention);
    if (convention == DW_CC_nocall) {
        return FAIL(error, PHASM_ERROR_BINDING,
                    "the compiler dropped an argument or the result of %s; " KEEP_WHOLE_CURE,
                    own->name);
    }
    if (convention >= DW_CC_lo_user) {
        return refuse_foreign(own->name, error);
    }
    const struct binary_symbol *symbol = binary_symbol_at(binary, address);
    bool may_be_changed = range->unit->is_from_clang && (!symbol || symbol->is_static);
    struct parameter_entries entries = function_parameters(&binary->arena, &function);
    struct seating seating = signature_seat(&binary->arena, own);
    for (size_t i = 0; i < entries.count; i++) {
        Dwarf_Die *entry = &entries.items[i];
        bool moved = is_moved(entry, address, &own->parameters[i], &seating.parameters[i]);
        if (may_be_changed && (moved || is_dropped(entry, address, &own->parameters[i]))) {
            return FAIL(error, PHASM_ERROR_BINDING,
                        "the compiler dropped or moved the argument %s of %s; " KEEP_WHOLE_CURE,
                        own->parameters[i].name, own->name);
        }
        /* gcc does not record the attribute ms_abi. */
        if (moved && has_location_list(entry)) {
            return refuse_foreign(own->name, error);
        }
    }
    return true;
}

static bool is_passed_alike(const struct value *one, const struct value *other) {
    return one->size == other->size && one->is_pointer == other->is_pointer &&
           one->classes[0] == other->classes[0] && one->classes[1] == other->classes[1];
}

/* A declaration of a Fortran routine commonly leaves out the lengths of its strings. */
static bool check_agreement(const struct signature *given, const struct signature *own,
                            struct error *error) {
    if (given->parameter_count > own->parameter_count ||
        (given->parameter_count < own->parameter_count && own->language != LANGUAGE_FORTRAN)) {
        return FAIL(error, PHASM_ERROR_BINDING,
                    "%s is declared with %zu parameters, but was compiled with %zu; give the "
                    "declaration that belongs to this build",
                    own->name, given->parameter_count, own->parameter_count);
    }
    const char *differing = is_passed_alike(&given->result, &own->result) ? NULL : "the result";
    for (size_t i = 0; i < given->parameter_count && !differing; i++) {
        differing = is_passed_alike(&given->parameters[i], &own->parameters[i])
                        ? NULL
                        : own->parameters[i].name;
    }
    return !differing || FAIL(error, PHASM_ERROR_BINDING,
                              "%s of %s is declared with another type than it was compiled with; "
                              "give the declaration that belongs to this build",
                              differing, own->name);
}

bool binary_check_convention(struct binary *binary, uint64_t address,
                             const struct signature *signature, struct error *error) {
    struct error ignored;
    const struct prototype *prototype = binary_prototype(binary, address, &ignored);
    struct signature own;
    if (!prototype || !signature_of(&binary->arena, prototype, &own, &ignored)) {
        return true;
    }
    return check_agreement(signature, &own, error) &&
           check_unchanged(binary, binary_range_at(binary, address), address, &own, error);
}
