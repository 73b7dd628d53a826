/* The dynamic linker prefers the host's symbols. RTLD_DEEPBIND would change that for malloc and the
 * C++ library too, which breaks many hosts, so only these routines' table entries are rewritten. */
#include "backend/own_blas.h"

#include "base/text.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_LIBRARIES = 32
};

struct library {
    uintptr_t base;
    const Elf64_Phdr *segments;
    size_t segment_count;
};

struct libraries {
    uintptr_t plugin_base;
    struct library each[MOST_LIBRARIES];
    size_t count;
};

static bool calls_blas(const char *path) {
    static const char *const marks[] = {"torch", "blas", "lapack"};
    const char *slash = strrchr(path, '/');
    bool marked = false;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        marked |= strstr(slash ? slash : path, marks[i]) != NULL;
    }
    return marked;
}

/* Libraries come in the order that they were loaded, so the plugin's follow it. */
static int note_library(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct libraries *found = context;
    if (info->dlpi_addr == found->plugin_base ||
        (found->count > 0 && calls_blas(info->dlpi_name))) {
        found->each[found->count++] =
            (struct library){info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
    }
    return found->count == MOST_LIBRARIES;
}

static const Elf64_Phdr *find_segment(const struct library *library, uint32_t type) {
    for (size_t i = 0; i < library->segment_count; i++) {
        if (library->segments[i].p_type == type) {
            return &library->segments[i];
        }
    }
    return NULL;
}

static void *pointer_to(uintptr_t address) {
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* 0 if the dynamic section has no such entry. */
static uintptr_t dynamic_value(const struct library *library, int64_t tag) {
    const Elf64_Dyn *entry = pointer_to(library->base + find_segment(library, PT_DYNAMIC)->p_vaddr);
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) {
        entry++;
    }
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* glibc has added the base to these already, and musl has not. */
static const void *dynamic_table(const struct library *library, int64_t tag) {
    uintptr_t address = dynamic_value(library, tag);
    return pointer_to(address < library->base ? library->base + address : address);
}

static bool holds_an_address(uint64_t type) {
#if defined(__x86_64__)
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
#elif defined(__aarch64__)
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
#else
    (void)type;
    return false;
#endif
}

/* Fortran's names end in an underscore. The others' include those that set thread counts. */
static bool is_blas(const char *name) {
    static const char *const prefixes[] = {"cblas_", "openblas_", "MKL_"};
    bool known = name[0] >= 'a' && name[0] <= 'z' && name[strlen(name) - 1] == '_';
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        known |= text_starts_with(name, prefixes[i]);
    }
    return known;
}

/* The linker has made the whole pages of one segment read-only. */
static void rewrite(const struct library *library, void **entry, void *address) {
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)entry & -page_size;
    const Elf64_Phdr *sealed = find_segment(library, PT_GNU_RELRO);
    uintptr_t start = sealed ? library->base + sealed->p_vaddr : 0;
    if (!sealed || page < (start & -page_size) ||
        page >= ((start + sealed->p_memsz) & -page_size)) {
        *entry = address;
    } else if (mprotect(pointer_to(page), page_size, PROT_READ | PROT_WRITE) == 0) {
        *entry = address;
        mprotect(pointer_to(page), page_size, PROT_READ);
    }
}

static void bind_table(const struct library *library, void *plugin, int64_t tag, int64_t size_tag) {
    const Elf64_Sym *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    const Elf64_Rela *next = dynamic_table(library, tag);
    for (size_t left = dynamic_value(library, size_tag) / sizeof *next; left > 0; left--, next++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(next->r_info)];
        if (holds_an_address(ELF64_R_TYPE(next->r_info)) && is_blas(names + symbol->st_name)) {
            /* A handle searches only its library and those that it needs. */
            void *own = dlsym(plugin, names + symbol->st_name);
            void **entry = pointer_to(library->base + next->r_offset);
            if (*entry != own && (own || ELF64_ST_BIND(symbol->st_info) == STB_WEAK)) {
                rewrite(library, entry, own);
            }
        }
    }
}

void own_blas_bind(void *plugin) {
    struct link_map *map = NULL;
    if (dlinfo(plugin, RTLD_DI_LINKMAP, (void *)&map) != 0) {
        return;
    }
    /* They are listed first, since dlsym could deadlock inside the iteration. */
    struct libraries found = {.plugin_base = map->l_addr};
    dl_iterate_phdr(note_library, &found);
    for (size_t i = 0; i < found.count; i++) {
        bind_table(&found.each[i], plugin, DT_JMPREL, DT_PLTRELSZ);
        bind_table(&found.each[i], plugin, DT_RELA, DT_RELASZ);
    }
    dlerror(); /* so that the host does not find ours */
}
