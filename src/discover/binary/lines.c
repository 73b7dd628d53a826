/* Source lines: of declarations, of instructions, and of the calls that were inlined. */
#include "discover/binary/parts.h"

#include <stdlib.h>

/* `file` is libdw's, and may be relative to the folder in which the entry's unit was compiled. */
static struct location locate(struct binary *binary, Dwarf_Die *entry, const char *file,
                              uint64_t line) {
    const char *path = file && file[0] != '/' ? memo_find(&binary->paths, file) : file;
    if (file && !path) {
        Dwarf_Die unit;
        const char *folder =
            dwarf_diecu(entry, &unit, NULL, NULL) ? entry_text(&unit, DW_AT_comp_dir) : NULL;
        bool is_rooted = folder && folder[0] == '/';
        const char *rest = file[0] == '.' && file[1] == '/' ? file + 2 : file;
        path = is_rooted ? arena_format(&binary->arena, "%s/%s", folder, rest) : file;
        memo_keep(&binary->arena, &binary->paths, file, path);
    }
    return (struct location){path, (unsigned)line};
}

/* libdw's dwarf_decl_file takes file 0 for none, but in DWARF 5 it is clang's main file. */
static struct location entry_location(struct binary *binary, Dwarf_Die *entry,
                                      unsigned file_attribute, unsigned line_attribute) {
    Dwarf_Attribute found;
    Dwarf_Word index = 0;
    Dwarf_Die unit;
    Dwarf_Half version = 0;
    Dwarf_Files *files = NULL;
    uint64_t line = 0;
    if (dwarf_formudata(dwarf_attr_integrate(entry, file_attribute, &found), &index) != 0 ||
        !dwarf_cu_die(found.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0) {
        return (struct location){0};
    }
    entry_number(entry, line_attribute, &line);
    return locate(binary, &unit, dwarf_filesrc(files, index, NULL, NULL), line);
}

struct location entry_declared(struct binary *binary, Dwarf_Die *entry) {
    return entry_location(binary, entry, DW_AT_decl_file, DW_AT_decl_line);
}

struct location entry_call_site(struct binary *binary, Dwarf_Die *inlined) {
    return entry_location(binary, inlined, DW_AT_call_file, DW_AT_call_line);
}

struct location binary_definition(struct binary *binary, uint64_t address) {
    const struct code_range *range = binary_range_at(binary, address);
    if (!range) {
        return (struct location){0};
    }
    Dwarf_Die function = range->function;
    return entry_declared(binary, &function);
}

static struct location row_location(struct binary *binary, Dwarf_Die *unit, Dwarf_Line *row) {
    int line = 0;
    return row && dwarf_lineno(row, &line) == 0
               ? locate(binary, unit, dwarf_linesrc(row, NULL, NULL), (unsigned)line)
               : (struct location){0};
}

struct location binary_line_at(struct binary *binary, uint64_t address) {
    const struct code_range *range = binary_range_at(binary, address);
    if (!range) {
        return (struct location){0};
    }
    Dwarf_Die *unit = &range->unit->entry;
    return row_location(binary, unit, dwarf_getsrc_die(unit, address));
}

/* Steps into the block or inlined copy that holds the address, if there is one. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address) {
    FOR_EACH_CHILD(child, scope) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

struct binary_frames binary_frames_at(struct binary *binary, uint64_t address) {
    const struct code_range *range = binary_range_at(binary, address);
    if (!range) {
        return (struct binary_frames){0};
    }
    struct chain_link *links = NULL;
    size_t count = 0;
    Dwarf_Die scope = range->function;
    const char *function = entry_function_name(binary, &scope);
    while (enter_scope(&scope, address)) {
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
            ARENA_APPEND(&binary->arena, links, count,
                         (struct chain_link){function, entry_call_site(binary, &scope)});
            function = entry_function_name(binary, &scope);
        }
    }
    ARENA_APPEND(&binary->arena, links, count,
                 (struct chain_link){function, binary_line_at(binary, address)});
    return (struct binary_frames){links, count};
}

static uint64_t row_address(Dwarf_Lines *rows, size_t index) {
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
    return address;
}

static uint64_t row_part(Dwarf_Line *row) {
    int column = 0;
    unsigned block = 0;
    dwarf_linecol(row, &column);
    dwarf_linediscriminator(row, &block);
    return (uint64_t)(unsigned)column << 32 | block;
}

struct line_ranges binary_function_lines(struct binary *binary, uint64_t address) {
    const struct code_range *range = binary_range_at(binary, address);
    Dwarf_Lines *rows = NULL;
    size_t row_count = 0;
    if (!range || dwarf_getsrclines(&range->unit->entry, &rows, &row_count) != 0) {
        return (struct line_ranges){0};
    }
    struct line_range *lines = NULL;
    size_t count = 0;
    for (size_t i = 0; i + 1 < row_count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        uint64_t start = row_address(rows, i);
        const struct code_range *holder = binary_range_at(binary, start);
        bool is_end = false;
        bool begins = false;
        dwarf_lineendsequence(row, &is_end);
        dwarf_linebeginstatement(row, &begins);
        if (is_end || !holder || holder->function.addr != range->function.addr) {
            continue;
        }
        uint64_t end = row_address(rows, i + 1);
        end = end < holder->end ? end : holder->end;
        if (end > start || (begins && end == start)) {
            ARENA_APPEND(&binary->arena, lines, count,
                         (struct line_range){start, end - start,
                                             row_location(binary, &range->unit->entry, row),
                                             row_part(row)});
        }
    }
    return (struct line_ranges){lines, count};
}
