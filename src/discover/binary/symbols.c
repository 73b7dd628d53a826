/* Joins a file's two symbol tables into one, by address. */
#include "discover/binary/parts.h"

#include <stdlib.h>
#include <string.h>

enum {
    HIDDEN_VERSION = 0x8000 /* the bit of a version that new programs do not link to */
};

struct gathering {
    struct binary_symbol *items;
    size_t count;
};

static bool find_kind(const GElf_Sym *symbol, enum symbol_kind *kind) {
    int type = GELF_ST_TYPE(symbol->st_info);
    *kind = type == STT_FUNC        ? SYMBOL_FUNCTION
            : type == STT_GNU_IFUNC ? SYMBOL_INDIRECT
            : type == STT_TLS       ? SYMBOL_THREAD_LOCAL
                                    : SYMBOL_OBJECT;
    return symbol->st_shndx != SHN_ABS && (*kind != SYMBOL_OBJECT || type == STT_OBJECT);
}

static bool read_table(struct binary *binary, Elf *elf, unsigned type, struct gathering *all) {
    struct arena *arena = &binary->arena;
    GElf_Shdr header = {0};
    Elf_Data *versions = type == SHT_DYNSYM
                             ? elf_getdata(elf_section_of_type(elf, SHT_GNU_versym, &header), NULL)
                             : NULL;
    Elf_Data *data = elf ? elf_getdata(elf_section_of_type(elf, type, &header), NULL) : NULL;
    const char *file = NULL;
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
        struct binary_symbol symbol = {
            .name = name, .address = entry.st_value, .size = entry.st_size};
        if (GELF_ST_TYPE(entry.st_info) == STT_FILE) {
            file = name && *name ? name : NULL;
        } else if (name && *name && entry.st_shndx == SHN_UNDEF && type == SHT_DYNSYM) {
            ARENA_APPEND(arena, binary->imports, binary->import_count, name);
        } else if (name && *name && entry.st_shndx != SHN_UNDEF &&
                   find_kind(&entry, &symbol.kind)) {
            const char *at = strchr(name, '@');
            GElf_Versym version = 0;
            gelf_getversym(versions, i, &version);
            symbol.name = at ? arena_format(arena, "%.*s", (int)(at - name), name) : name;
            symbol.is_old_version = (version & HIDDEN_VERSION) != 0 || (at && at[1] != '@');
            symbol.is_static = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
            symbol.is_weak = GELF_ST_BIND(entry.st_info) == STB_WEAK;
            symbol.is_exported = type == SHT_DYNSYM && !symbol.is_static;
            symbol.file = symbol.is_static ? file : NULL;
            ARENA_APPEND(arena, all->items, all->count, symbol);
        }
    }
    return data != NULL;
}

/* Of twins the one to keep comes first. */
static int compare_symbols(const void *left, const void *right) {
    const struct binary_symbol *one = left;
    const struct binary_symbol *other = right;
    if (one->address != other->address) {
        return one->address < other->address ? -1 : 1;
    }
    int order = strcmp(one->name, other->name);
    return order != 0                               ? order
           : one->is_exported != other->is_exported ? other->is_exported - one->is_exported
                                                    : one->is_old_version - other->is_old_version;
}

struct binary_symbols binary_symbols(struct binary *binary) {
    if (binary->has_read_symbols) {
        return binary->symbols;
    }
    binary->has_read_symbols = true;
    struct gathering all = {0};
    read_table(binary, binary->file.elf, SHT_DYNSYM, &all);
    binary->is_stripped = !read_table(binary, binary->file.elf, SHT_SYMTAB, &all) &&
                          !read_table(binary, binary_separate(binary), SHT_SYMTAB, &all);
    if (all.count > 0) {
        qsort(all.items, all.count, sizeof *all.items, compare_symbols);
    }
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (kept == 0 || all.items[kept - 1].address != all.items[i].address ||
            strcmp(all.items[kept - 1].name, all.items[i].name) != 0) {
            all.items[kept++] = all.items[i];
        }
    }
    return binary->symbols = (struct binary_symbols){all.items, kept};
}

bool binary_is_stripped(struct binary *binary) {
    binary_symbols(binary);
    return binary->is_stripped;
}

static int publicity(const struct binary_symbol *symbol) {
    return 16 * symbol->is_exported + 8 * !symbol->is_static + 4 * !symbol->is_old_version +
           2 * (symbol->name[0] != '_') + !strchr(symbol->name, '.');
}

static bool is_better_name(const struct binary_symbol *one, const struct binary_symbol *other) {
    return publicity(one) != publicity(other) ? publicity(one) > publicity(other)
                                              : strlen(one->name) <= strlen(other->name);
}

const struct binary_symbol *binary_symbol_at(struct binary *binary, uint64_t address) {
    struct binary_symbols all = binary_symbols(binary);
    size_t after = count_up_to(all.items, all.count, sizeof *all.items,
                               offsetof(struct binary_symbol, address), address);
    const struct binary_symbol *best = NULL;
    const struct binary_symbol *nearest = NULL; /* that has a size */
    while (after > 0) {
        const struct binary_symbol *symbol = &all.items[--after];
        if (nearest && symbol->address != nearest->address) {
            break;
        }
        if (symbol->kind != SYMBOL_THREAD_LOCAL) {
            nearest = symbol->size > 0 ? symbol : nearest;
            bool holds = symbol->address == address || address - symbol->address < symbol->size;
            if (holds &&
                (!best || best->size == 0 || (symbol->size > 0 && is_better_name(symbol, best)))) {
                best = symbol;
            }
        }
    }
    return best;
}

size_t count_up_to(const void *items, size_t count, size_t size, size_t offset, uint64_t address) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        uint64_t found = 0;
        memcpy(&found, (const char *)items + middle * size + offset, sizeof found);
        if (found <= address) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

const struct binary_symbol *binary_object_named(struct binary *binary, const char *name) {
    struct binary_symbols all = binary_symbols(binary);
    const struct binary_symbol *best = NULL;
    for (size_t i = 0; i < all.count; i++) {
        const struct binary_symbol *symbol = &all.items[i];
        if (symbol->kind >= SYMBOL_OBJECT && strcmp(symbol->name, name) == 0 &&
            (!best || publicity(symbol) > publicity(best))) {
            best = symbol;
        }
    }
    return best;
}

bool binary_imports(struct binary *binary, const char *name) {
    binary_symbols(binary);
    for (size_t i = 0; i < binary->import_count; i++) {
        if (strcmp(binary->imports[i], name) == 0) {
            return true;
        }
    }
    return false;
}

static void read_lookups(struct binary *binary) {
    Elf *elf = binary->file.elf;
    GElf_Shdr table = {0};
    Elf_Scn *symbols = elf_section_of_type(elf, SHT_DYNSYM, &table);
    Elf_Data *entries = elf_getdata(symbols, NULL);
    binary->has_read_lookups = true;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        bool is_dynamic = gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
                          header.sh_link == elf_ndxscn(symbols);
        Elf_Data *data = is_dynamic ? elf_getdata(section, NULL) : NULL;
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            GElf_Sym entry;
            const char *name = gelf_getsym(entries, (int)GELF_R_SYM(relocation.r_info), &entry)
                                   ? elf_strptr(elf, table.sh_link, entry.st_name)
                                   : NULL;
            if (name && *name) {
                ARENA_APPEND(&binary->arena, binary->lookups, binary->lookup_count,
                             (struct lookup){relocation.r_offset, name});
            }
        }
    }
}

/* By name, or else by address. */
static const char *find_lookup(struct binary *binary, const char *name, uint64_t address) {
    if (!binary->has_read_lookups) {
        read_lookups(binary);
    }
    for (size_t i = 0; i < binary->lookup_count; i++) {
        const struct lookup *lookup = &binary->lookups[i];
        if (name ? strcmp(lookup->name, name) == 0 : lookup->address == address) {
            return lookup->name;
        }
    }
    return NULL;
}

bool binary_looks_up(struct binary *binary, const char *name) {
    return find_lookup(binary, name, 0) != NULL;
}

const char *binary_looked_up_at(struct binary *binary, uint64_t address) {
    return find_lookup(binary, NULL, address);
}
