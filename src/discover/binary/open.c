/* Opens an ELF file, reads its headers, and finds its separate debug information as gdb does. */
#include "discover/binary/parts.h"

#include "base/text.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"

static void close_file(struct elf_file *file) {
    if (file->elf) {
        elf_end(file->elf);
        close(file->descriptor);
        file->elf = NULL;
    }
}

static bool open_file(const char *path, struct elf_file *file, struct error *error) {
    /* Not blocking, in case it is a pipe. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0) {
        return FAIL_ERRNO(error, "cannot read %s", path);
    }
    struct stat status;
    bool is_regular = fstat(file->descriptor, &status) == 0 && S_ISREG(status.st_mode);
    file->elf = is_regular ? elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL) : NULL;
    if (!file->elf) {
        close(file->descriptor);
    }
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header) ||
        (header.e_type != ET_EXEC && header.e_type != ET_DYN)) {
        close_file(file);
        return FAIL(error, PHASM_ERROR_FORMAT, "%s is not an executable or a shared library", path);
    }
    return true;
}

Elf_Scn *elf_section_of_type(Elf *elf, unsigned type, GElf_Shdr *header) {
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        if (gelf_getshdr(section, header) && header->sh_type == type) {
            return section;
        }
    }
    return NULL;
}

static Elf_Scn *section_named(Elf *elf, const char *name) {
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        const char *found =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (found && strcmp(found, name) == 0) {
            return section;
        }
    }
    return NULL;
}

static const char *architecture_name(const GElf_Ehdr *header) {
    switch (header->e_machine) {
    case EM_X86_64:
        return header->e_ident[EI_CLASS] == ELFCLASS64 ? "x86-64" : "x32";
    case EM_386:
        return "32-bit x86";
    case EM_AARCH64:
        return "AArch64";
    default: {
        const char *name = dwelf_elf_e_machine_string(header->e_machine);
        return name ? name : "an unknown architecture";
    }
    }
}

static bool read_segments(struct binary *binary, struct error *error) {
    struct binary_facts *facts = &binary->facts;
    size_t file_size = 0;
    const char *bytes = elf_rawfile(binary->file.elf, &file_size);
    struct binary_segment *segments = NULL;
    GElf_Phdr header;
    for (int i = 0; bytes && gelf_getphdr(binary->file.elf, i, &header); i++) {
        bool is_whole = header.p_filesz == 0 || (header.p_offset <= file_size &&
                                                 header.p_filesz <= file_size - header.p_offset);
        if (header.p_type == PT_LOAD && !is_whole) {
            return FAIL(error, PHASM_ERROR_FORMAT, "%s is cut short; copy or build it again",
                        facts->path);
        }
        if (header.p_type == PT_LOAD) {
            ARENA_APPEND(&binary->arena, segments, facts->segment_count,
                         (struct binary_segment){header.p_vaddr, header.p_memsz, header.p_offset,
                                                 header.p_filesz, (header.p_flags & PF_X) != 0,
                                                 (header.p_flags & PF_W) != 0});
        } else if (header.p_type == PT_INTERP && is_whole && header.p_filesz > 0 &&
                   memchr(bytes + header.p_offset, 0, header.p_filesz)) {
            facts->interpreter = bytes + header.p_offset;
        } else if (header.p_type == PT_TLS) {
            facts->thread_local_size = header.p_memsz;
            facts->thread_local_alignment = header.p_align;
        }
    }
    facts->segments = segments;
    return segments || FAIL(error, PHASM_ERROR_FORMAT,
                            "%s has nothing to load; copy or build it again", facts->path);
}

static void read_dynamic_section(struct binary *binary) {
    GElf_Shdr header = {0};
    Elf_Data *data = elf_getdata(elf_section_of_type(binary->file.elf, SHT_DYNAMIC, &header), NULL);
    const char **needed = NULL;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        const char *name = elf_strptr(binary->file.elf, header.sh_link, entry.d_un.d_val);
        if (name && entry.d_tag == DT_NEEDED) {
            ARENA_APPEND(&binary->arena, needed, binary->facts.needed_count, name);
        } else if (entry.d_tag == DT_SONAME) {
            binary->facts.soname = name;
        }
    }
    binary->facts.needed = needed;
}

struct binary *binary_open(const char *path, struct error *error) {
    struct binary *binary = calloc(1, sizeof *binary);
    if (!binary) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    elf_version(EV_CURRENT);
    binary->facts.path = arena_string(&binary->arena, path);
    if (!open_file(path, &binary->file, error) || !read_segments(binary, error)) {
        binary_close(binary);
        return NULL;
    }
    GElf_Ehdr header;
    gelf_getehdr(binary->file.elf, &header);
    binary->facts.architecture = architecture_name(&header);
    binary->facts.is_x86_64 =
        header.e_machine == EM_X86_64 && header.e_ident[EI_CLASS] == ELFCLASS64;
    binary->facts.is_position_independent = header.e_type == ET_DYN;
    read_dynamic_section(binary);
    return binary;
}

void binary_close(struct binary *binary) {
    if (binary) {
        dwarf_end(binary->dwarf);
        close_file(&binary->separate);
        close_file(&binary->file);
        arena_free(&binary->arena);
        free(binary);
    }
}

const struct binary_facts *binary_facts(const struct binary *binary) {
    return &binary->facts;
}

const unsigned char *binary_bytes(struct binary *binary, uint64_t address, size_t *size) {
    for (size_t i = 0; i < binary->facts.segment_count; i++) {
        const struct binary_segment *segment = &binary->facts.segments[i];
        uint64_t within = address - segment->address;
        if (within < segment->file_size) {
            *size = segment->file_size - within;
            return (unsigned char *)elf_rawfile(binary->file.elf, NULL) + segment->offset + within;
        }
    }
    *size = 0;
    return NULL;
}

/* ---- The separate file ------------------------------------------------------------------------
 */

/* In hexadecimal, and empty if it has none. */
static const char *build_id(struct arena *arena, Elf *elf) {
    const void *bytes = NULL;
    ssize_t count = dwelf_elf_gnu_build_id(elf, &bytes);
    const char *digits = "";
    for (ssize_t i = 0; i < count && i < 64; i++) {
        digits = arena_format(arena, "%s%02x", digits, ((const unsigned char *)bytes)[i]);
    }
    return digits;
}

/* The CRC-32 that .gnu_debuglink holds. */
static uint32_t checksum_of(Elf *elf) {
    const uint32_t polynomial = 0xedb88320;
    size_t size = 0;
    const unsigned char *bytes = (unsigned char *)elf_rawfile(elf, &size);
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        sum ^= bytes[i];
        for (int bit = 0; bit < 8; bit++) {
            sum = sum >> 1 ^ (sum & 1 ? polynomial : 0);
        }
    }
    return ~sum;
}

/* A file left from another build would give wrong addresses. */
static bool try_separate(struct binary *binary, const char *path, const char *id, uint32_t sum) {
    struct error ignored;
    if (!open_file(path, &binary->separate, &ignored)) {
        return false;
    }
    Elf *elf = binary->separate.elf;
    GElf_Shdr header;
    bool matches = *id ? strcmp(build_id(&binary->arena, elf), id) == 0 : checksum_of(elf) == sum;
    /* The link may have the name of the program itself, which has a table for the loader. */
    if (!matches || elf_section_of_type(elf, SHT_DYNSYM, &header)) {
        close_file(&binary->separate);
    }
    return binary->separate.elf != NULL;
}

static void seek_separate(struct binary *binary) {
    struct arena *arena = &binary->arena;
    const char *id = build_id(arena, binary->file.elf);
    if (*id && try_separate(
                   binary, arena_format(arena, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2),
                   id, 0)) {
        return;
    }
    GElf_Word sum = 0;
    const char *link = dwelf_elf_gnu_debuglink(binary->file.elf, &sum);
    char *folder = link ? realpath(binary->facts.path, NULL) : NULL;
    if (!folder) {
        return;
    }
    *strrchr(folder, '/') = '\0';
    const char *paths[] = {arena_format(arena, "%s/%s", folder, link),
                           arena_format(arena, "%s/.debug/%s", folder, link),
                           arena_format(arena, DEBUG_FOLDER "%s/%s", folder, link)};
    free(folder);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (try_separate(binary, paths[i], id, sum)) {
            return;
        }
    }
}

Elf *binary_separate(struct binary *binary) {
    if (!binary->has_sought_separate) {
        binary->has_sought_separate = true;
        seek_separate(binary);
    }
    return binary->separate.elf;
}

bool binary_has_debug_information(struct binary *binary) {
    if (!binary->has_sought_dwarf) {
        binary->has_sought_dwarf = true;
        for (int attempt = 0; attempt < 2 && !binary->dwarf; attempt++) {
            Elf *elf = attempt == 0 ? binary->file.elf : binary_separate(binary);
            binary->dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
            Dwarf_CU *unit = NULL;
            if (binary->dwarf &&
                dwarf_get_units(binary->dwarf, NULL, &unit, NULL, NULL, NULL, NULL) != 0) {
                dwarf_end(binary->dwarf);
                binary->dwarf = NULL;
            }
        }
    }
    return binary->dwarf != NULL;
}

bool binary_is_worth_searching(struct binary *binary) {
    return !binary->facts.soname || section_named(binary->file.elf, ".debug_info");
}

bool binary_has_code_from_clang(struct binary *binary) {
    Elf_Data *notes = elf_getdata(section_named(binary->file.elf, ".comment"), NULL);
    return notes && notes->d_buf && memmem(notes->d_buf, notes->d_size, "clang", strlen("clang"));
}
