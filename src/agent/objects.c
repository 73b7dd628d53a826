/* Asks the loader what it has loaded. */
#include "agent/objects.h"

#include "base/text.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

const Elf64_Phdr *object_segment(const struct object *object, uintptr_t address, size_t size) {
    for (size_t i = 0; i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        uintptr_t offset = address - object->bias - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz &&
            size <= segment->p_memsz - offset) {
            return segment;
        }
    }
    return NULL;
}

static bool is_among(const struct object *object, const char *const *files, size_t count) {
    const char *slash = strrchr(object->name, '/');
    for (size_t i = 0; slash && i < count; i++) {
        if (text_starts_with(slash + 1, files[i])) {
            return true;
        }
    }
    return false;
}

/* The C library also keeps old functions with names such as `step` and `advance`, which a user's
 * function must not be taken for. */
static bool is_beneath_phasm(const struct object *object) {
    static const char *const names[] = {LIBC_SO, LD_SO, "libphasm.so", "libphasm_agent.so"};
    return is_among(object, names, COUNT_OF(names)) ||
           (object->name[0] && object_segment(object, getauxval(AT_SYSINFO_EHDR), 1));
}

static int add_object(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct objects *objects = context;
    struct object object = {info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
    if (is_beneath_phasm(&object)) {
        return 0;
    }
    struct object *items = realloc(objects->items, (objects->count + 1) * sizeof *items);
    if (items) {
        objects->items = items;
        items[objects->count++] = object;
    }
    return !items;
}

bool objects_list(struct objects *objects, struct error *error) {
    *objects = (struct objects){0};
    return dl_iterate_phdr(add_object, objects) == 0 || FAIL_MEMORY(error);
}

bool objects_have(const struct objects *objects, const struct object *object) {
    for (size_t i = 0; i < objects->count; i++) {
        if (objects->items[i].segments == object->segments &&
            objects->items[i].name == object->name) {
            return true;
        }
    }
    return false;
}

static const Elf64_Phdr *segment_of_type(const struct object *object, uint32_t type) {
    for (size_t i = 0; i < object->segment_count; i++) {
        if (object->segments[i].p_type == type) {
            return &object->segments[i];
        }
    }
    return NULL;
}

static bool path_of_mapping(uintptr_t address, char path[PATH_MAX]) {
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (maps && !found && getline(&line, &capacity, maps) > 0) {
        char *rest = NULL;
        uintptr_t start = strtoull(line, &rest, 16);
        const char *name = strchr(line, '/');
        if (name && start <= address && address < strtoull(rest + 1, NULL, 16)) {
            found = snprintf(path, PATH_MAX, "%.*s", (int)strcspn(name, "\n"), name) < PATH_MAX;
        }
    }
    free(line);
    if (maps) {
        fclose(maps);
    }
    return found;
}

/* A relative name may be from before a chdir, and /proc/self/exe may be the loader. */
bool object_path(const struct object *object, char path[PATH_MAX]) {
    if (object->name[0] == '/') {
        return realpath(object->name, path) != NULL;
    }
    const Elf64_Phdr *first = segment_of_type(object, PT_LOAD);
    return first && path_of_mapping(object->bias + first->p_vaddr, path);
}

static const Elf64_Dyn *dynamic_entry(const struct object *object, Elf64_Sxword tag) {
    const Elf64_Phdr *segment = segment_of_type(object, PT_DYNAMIC);
    const Elf64_Dyn *entry = segment ? (const Elf64_Dyn *)(object->bias + segment->p_vaddr) : NULL;
    while (entry && entry->d_tag != tag) {
        entry = entry->d_tag == DT_NULL ? NULL : entry + 1;
    }
    return entry;
}

bool object_has_text_relocations(const struct object *object) {
    const Elf64_Dyn *flags = dynamic_entry(object, DT_FLAGS);
    return dynamic_entry(object, DT_TEXTREL) || (flags && (flags->d_un.d_val & DF_TEXTREL));
}

/* The loader adds the bias to some entries, unless it cannot write there. Null if there is none. */
static const void *dynamic_table(const struct object *object, Elf64_Sxword tag) {
    const Elf64_Dyn *entry = dynamic_entry(object, tag);
    uintptr_t address = entry ? entry->d_un.d_ptr : 0;
    return (const void *)(!address || object_segment(object, address, 1) ? address
                                                                         : address + object->bias);
}

static bool brings_code(const char *symbol) {
    static const char *const names[] = {"dlopen", "dlmopen", "dlsym",   "dlvsym",
                                        "system", "popen",   "fexecve", "wordexp"};
    static const char *const starts[] = {"execl", "execv", "posix_spawn", "_gfortran_system_sub",
                                         "_gfortran_execute_command_line"};
    bool brings = strcmp(symbol, "_gfortran_system") == 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        brings |= strcmp(symbol, names[i]) == 0;
    }
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        brings |= text_starts_with(symbol, starts[i]);
    }
    return brings;
}

/* libgfortran starts a program only for the functions above, and libgomp loads only its plugins. */
bool object_may_bring_code(const struct object *object) {
    static const char *const runtimes[] = {"libgfortran.so", "libgomp.so"};
    static const Elf64_Sxword tags[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    if (!symbols || !names || is_among(object, runtimes, COUNT_OF(runtimes))) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        const Elf64_Rela *relocations = dynamic_table(object, tags[i][0]);
        const Elf64_Dyn *size = dynamic_entry(object, tags[i][1]);
        for (size_t k = 0; relocations && size && k < size->d_un.d_val / sizeof *relocations; k++) {
            size_t symbol = ELF64_R_SYM(relocations[k].r_info);
            if (symbol != STN_UNDEF && brings_code(names + symbols[symbol].st_name)) {
                return true;
            }
        }
    }
    return false;
}

void *object_pin(const char *name) {
    void *handle = dlopen(name[0] ? name : NULL, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle) {
        dlerror(); /* the failure is none of the program's */
    }
    return handle;
}
