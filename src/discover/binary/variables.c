/* The table of static storage: what the debug information describes, and any other symbol. */
#include "discover/binary/parts.h"

#include <stdlib.h>
#include <string.h>

struct table {
    struct binary_variable *items;
    size_t count;
};

static bool operand_value(Dwarf_Attribute *location, Dwarf_Op *operation, uint64_t *value) {
    uint8_t atom = operation->atom;
    *value = operation->number;
    if (atom == DW_OP_addrx || atom == DW_OP_GNU_addr_index || atom == DW_OP_constx ||
        atom == DW_OP_GNU_const_index) {
        Dwarf_Attribute indexed;
        return dwarf_getlocation_attr(location, operation, &indexed) == 0 &&
               (dwarf_formaddr(&indexed, value) == 0 || dwarf_formudata(&indexed, value) == 0);
    }
    return atom == DW_OP_addr || atom == DW_OP_const8u || atom == DW_OP_const4u;
}

/* False for a variable in a frame or a register, or one that the compiler took apart. */
static bool find_address(Dwarf_Die *entry, struct binary_variable *variable) {
    Dwarf_Attribute location;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (!dwarf_attr(entry, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operations, &count) != 0 || count == 0 || count > 2 ||
        !operand_value(&location, &operations[0], &variable->address)) {
        return false;
    }
    uint8_t last = operations[count - 1].atom;
    if (last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address) {
        return variable->root.is_thread_local = true;
    }
    bool is_placed = variable->address != 0;
    variable->address += last == DW_OP_plus_uconst ? operations[1].number : 0;
    return is_placed && (count == 1 || last == DW_OP_plus_uconst);
}

static const struct binary_symbol *symbol_of(struct binary *binary,
                                             const struct binary_variable *variable) {
    if (!variable->root.is_thread_local) {
        return binary_symbol_at(binary, variable->address);
    }
    struct binary_symbols all = binary_symbols(binary);
    for (size_t i = 0; i < all.count && all.items[i].address <= variable->address; i++) {
        if (all.items[i].kind == SYMBOL_THREAD_LOCAL &&
            variable->address - all.items[i].address < all.items[i].size) {
            return &all.items[i];
        }
    }
    return NULL;
}

static void name_root(struct binary *binary, struct scoped_entry *item, struct root *root) {
    struct arena *arena = &binary->arena;
    const char *name = dwarf_diename(&item->entry);
    if (!item->scope.addr) {
        root->kind = entry_flag(&item->entry, DW_AT_external) ? ROOT_GLOBAL : ROOT_FILE_STATIC;
        const char *qualified = root->symbol ? symbol_display_name(arena, root->symbol) : name;
        root->name = strstr(qualified, "::") && !strchr(qualified, '(') ? qualified : name;
    } else if (dwarf_tag(&item->scope) == DW_TAG_common_block) {
        const char *block = dwarf_diename(&item->scope);
        root->kind = ROOT_COMMON;
        root->name = arena_format(arena, "/%s/%s",
                                  block && strcmp(block, "__BLNK__") != 0 ? block : "", name);
    } else {
        root->kind = ROOT_FUNCTION_STATIC;
        root->name = arena_format(arena, "%s::%s", entry_function_name(binary, &item->scope), name);
    }
}

static void add_described(struct binary *binary, struct table *table) {
    struct scoped_entries entries = binary_index(binary)->variables;
    for (size_t i = 0; i < entries.count; i++) {
        struct scoped_entry *item = &entries.items[i];
        struct binary_variable variable = {0};
        if (!find_address(&item->entry, &variable) || !dwarf_diename(&item->entry)) {
            continue;
        }
        const struct binary_symbol *symbol = symbol_of(binary, &variable);
        if (symbol) {
            variable.root.symbol = symbol->name;
            variable.root.symbol_offset = variable.address - symbol->address;
        }
        variable.type = entry_type(binary, &item->entry);
        variable.root.spelling = variable.type->spelling;
        variable.root.declared = entry_declared(binary, &item->entry);
        name_root(binary, item, &variable.root);
        ARENA_APPEND(&binary->arena, table->items, table->count, variable);
    }
}

static int compare_variables(const void *left, const void *right) {
    const struct binary_variable *one = left;
    const struct binary_variable *other = right;
    if (one->root.is_thread_local != other->root.is_thread_local) {
        return one->root.is_thread_local - other->root.is_thread_local;
    }
    return one->address != other->address ? (one->address < other->address ? -1 : 1)
                                          : strcmp(one->root.name, other->root.name);
}

/* Each unit that declares a COMMON block describes its variables again. */
static void sort_and_thin(struct table *table) {
    if (table->count == 0) {
        return;
    }
    qsort(table->items, table->count, sizeof *table->items, compare_variables);
    size_t kept = 1;
    for (size_t i = 1; i < table->count; i++) {
        struct binary_variable *last = &table->items[kept - 1];
        if (compare_variables(last, &table->items[i]) != 0) {
            table->items[kept++] = table->items[i];
        } else if (table->items[i].type->size > last->type->size) {
            *last = table->items[i];
        }
    }
    /* The array's capacity follows from its count, so it still suffices. */
    table->count = kept;
}

static const struct binary_variable *find_holder(struct binary_variables all, uint64_t address,
                                                 bool is_thread_local) {
    size_t ordinary = all.count;
    while (ordinary > 0 && all.items[ordinary - 1].root.is_thread_local) {
        ordinary--;
    }
    size_t first = is_thread_local ? ordinary : 0;
    size_t count = is_thread_local ? all.count - ordinary : ordinary;
    if (count == 0) {
        return NULL;
    }
    const struct binary_variable *items = all.items + first;
    size_t after = count_up_to(items, count, sizeof *items,
                               offsetof(struct binary_variable, address), address);
    for (size_t i = after; i-- > 0;) {
        if (address - items[i].address < items[i].type->size) {
            return &items[i];
        }
        /* Only those of one COMMON block overlap. */
        if (items[i].root.kind != ROOT_COMMON && i > 0 &&
            items[i - 1].address != items[i].address) {
            break;
        }
    }
    return NULL;
}

static void add_undescribed(struct binary *binary, struct table *table) {
    struct arena *arena = &binary->arena;
    struct binary_variables described = {table->items, table->count};
    struct binary_symbols symbols = binary_symbols(binary);
    for (size_t i = 0; i < symbols.count; i++) {
        const struct binary_symbol *symbol = &symbols.items[i];
        bool is_thread_local = symbol->kind == SYMBOL_THREAD_LOCAL;
        if (symbol->kind < SYMBOL_OBJECT || symbol->size == 0 ||
            (!is_thread_local && binary_symbol_at(binary, symbol->address) != symbol) ||
            find_holder(described, symbol->address, is_thread_local)) {
            continue;
        }
        struct data_type type = {.kind = DATA_OPAQUE, .size = symbol->size};
        struct root root = {.kind = symbol->is_static ? ROOT_FILE_STATIC : ROOT_GLOBAL,
                            .name = symbol_display_name(arena, symbol->name),
                            .is_thread_local = is_thread_local,
                            .symbol = symbol->name};
        ARENA_APPEND(arena, table->items, table->count,
                     (struct binary_variable){root, arena_copy(arena, &type, 1, sizeof type),
                                              symbol->address});
    }
}

struct binary_variables binary_variables(struct binary *binary) {
    if (!binary->has_read_variables) {
        binary->has_read_variables = true;
        struct table table = {0};
        add_described(binary, &table);
        sort_and_thin(&table);
        add_undescribed(binary, &table);
        sort_and_thin(&table);
        binary->variables = (struct binary_variables){table.items, table.count};
    }
    return binary->variables;
}

const struct binary_variable *binary_variable_at(struct binary *binary, uint64_t address,
                                                 bool is_thread_local) {
    return find_holder(binary_variables(binary), address, is_thread_local);
}
