/* Looks for code that enters the bytes which the jump takes, other than by calling the function. */
#include "agent/inspect/instruction.h"
#include "agent/inspect/parts.h"

#include <string.h>

enum {
    LONGEST_BRANCH = 6 /* bytes, without prefixes */
};

struct search {
    const struct subject *subject;
    uint64_t start; /* of the function */
    uint64_t end;   /* of the moved instructions */
    struct binary_symbols cold_parts;
};

static bool is_in_first_bytes(const struct search *search, uint64_t address) {
    return address >= search->start && address < search->end;
}

static bool is_in_function(const struct search *search, uint64_t address) {
    bool holds = address - search->start < search->subject->symbol->size;
    for (size_t i = 0; i < search->cold_parts.count; i++) {
        const struct binary_symbol *part = &search->cold_parts.items[i];
        holds = holds || address - part->address < part->size;
    }
    return holds;
}

/* ---- Within the function --------------------------------------------------------------------- */

/* A table is taken to end at the first entry that leads out of the function. */
static bool table_enters(const struct search *search, struct jump_table table) {
    for (size_t i = 0;; i++) {
        uint64_t target = table_target(search->subject->binary, table, i);
        if (target == 0 || !is_in_function(search, target) || is_in_first_bytes(search, target)) {
            return is_in_first_bytes(search, target);
        }
    }
}

/* A jump back to the very start counts too: it is a loop, whose registers are not arguments. */
static bool enters_from_within(const struct search *search, const struct instruction *instruction) {
    if (instruction->is_direct_branch) {
        return is_in_first_bytes(search, instruction->target) &&
               !(instruction_is_call(instruction) && instruction->target == search->start);
    }
    struct jump_table table = instruction_table(instruction);
    /* The address of a label, or else of the function itself. */
    return is_in_function(search, table.address)
               ? table.address > search->start && table.address < search->end
               : table_enters(search, table);
}

static bool part_enters(const struct search *search, const struct binary_symbol *part) {
    for (uint64_t at = part->address; at - part->address < part->size;) {
        struct instruction instruction;
        bool is_known = instruction_at(search->subject->binary, at, &instruction);
        if (is_known && enters_from_within(search, &instruction)) {
            return true;
        }
        /* Bytes that are no instruction may be data, with more code after them. */
        at = is_known ? instruction.end : at + 1;
    }
    return false;
}

/* ---- From the rest of the file --------------------------------------------------------------- */

/* Reads six or more bytes as a branch, whether or not an instruction starts there. Returns the
 * width of its distance, or 0. This is many times quicker than decoding a large library. */
static size_t apparent_branch(const unsigned char *bytes, uint64_t address, uint64_t *target) {
    unsigned family = bytes[0] & ~(unsigned)CONDITION_MASK;
    if (bytes[0] == OPCODE_SHORT_JUMP || family == OPCODE_SHORT_IF) {
        *target = address + 2 + (uint64_t)(int64_t)(int8_t)bytes[1];
        return 1;
    }
    bool is_near_if =
        bytes[0] == OPCODE_ESCAPE && (bytes[1] & ~(unsigned)CONDITION_MASK) == OPCODE_NEAR_IF;
    if (bytes[0] != OPCODE_CALL && bytes[0] != OPCODE_JUMP && !is_near_if) {
        return 0;
    }
    size_t opcode_bytes = is_near_if ? 2 : 1;
    int32_t distance = 0;
    memcpy(&distance, bytes + opcode_bytes, sizeof distance);
    *target = address + opcode_bytes + sizeof distance + (uint64_t)(int64_t)distance;
    return sizeof distance;
}

/* Where no symbol tells where instructions start, a long distance is believed and a short one is
 * not: only the short one fits by chance. */
static bool is_real_branch(struct binary *binary, uint64_t address, uint64_t target, size_t width) {
    const struct binary_symbol *holder = binary_symbol_at(binary, address);
    struct instruction instruction = {.end = holder ? holder->address : 0};
    while (instruction.end <= address) {
        if (!holder || !instruction_at(binary, instruction.end, &instruction)) {
            return width > 1;
        }
    }
    return instruction.is_direct_branch && instruction.target == target;
}

/* The address of such a branch, or 0. */
static uint64_t find_entering(const struct search *search, const struct binary_segment *segment) {
    struct binary *binary = search->subject->binary;
    size_t size = 0;
    const unsigned char *bytes = binary_bytes(binary, segment->address, &size);
    for (size_t at = 0; at + LONGEST_BRANCH <= size; at++) {
        uint64_t address = segment->address + at;
        uint64_t target = 0;
        size_t width = apparent_branch(bytes + at, address, &target);
        if (width > 0 && target > search->start && target < search->end &&
            is_real_branch(binary, address, target, width)) {
            return address;
        }
    }
    return 0;
}

static bool refuse_entry(const struct subject *subject, const char *who, struct error *error) {
    return REFUSE(error,
                  "%s branches into the first bytes of %s, which the jump to phasm "
                  "takes; " ROOM_CURE,
                  who, subject->name);
}

bool check_branches(const struct subject *subject, const struct patch_site *site,
                    struct error *error) {
    struct binary *binary = subject->binary;
    const struct search search = {subject, subject->symbol->address,
                                  site->address + site->moved_bytes,
                                  binary_clones_named(binary, subject->name)};
    bool loops = part_enters(&search, subject->symbol);
    for (size_t i = 0; i < search.cold_parts.count && !loops; i++) {
        loops = part_enters(&search, &search.cold_parts.items[i]);
    }
    if (loops) {
        return refuse_entry(subject, "its own code", error);
    }
    struct binary_symbols symbols = binary_symbols(binary);
    for (size_t i = 0; i < symbols.count; i++) {
        const struct binary_symbol *other = &symbols.items[i];
        if (other->kind == SYMBOL_FUNCTION && other->address > search.start &&
            other->address < search.end) {
            return refuse_entry(subject, arena_format(subject->arena, "a call of %s", other->name),
                                error);
        }
    }
    const struct binary_facts *facts = binary_facts(binary);
    for (size_t i = 0; i < facts->segment_count; i++) {
        uint64_t address =
            facts->segments[i].is_executable ? find_entering(&search, &facts->segments[i]) : 0;
        if (address != 0) {
            const struct binary_symbol *holder = binary_symbol_at(binary, address);
            return refuse_entry(subject, holder ? holder->name : "code without a symbol", error);
        }
    }
    return true;
}
