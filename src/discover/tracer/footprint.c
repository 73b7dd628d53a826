/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words that a call touches, and where the pointers to them came from. An address alone would
 * not tell p[-1] from the end of its neighbour, nor two parameters that point to the same array. */
#include "discover/tracer/tracer.h"

enum {
    FIRST_CAPACITY = 1 << 10,
    MOST_WORDS = 1 << 23, /* 64 MiB of the program's data, in a table of 512 MiB */
    /* A word that many pointers lead to gets a new cell rather than a long search. */
    MOST_CELLS_SEARCHED = 8,
    HALF_BITS = 32
};

struct word {
    Addr address;
    UWord stored; /* the origin of the value that the call wrote here */
    UInt generation;
    UInt newest_cell; /* as an origin, or 0 */
    UChar counted;
    UChar written;
};

void footprint_clear(struct footprint *footprint) {
    footprint->word_count = 0;
    if (++footprint->generation == 0) {
        VG_(memset)(footprint->words, 0, footprint->word_capacity * sizeof(struct word));
        footprint->generation = 1;
    }
}

static struct word *slot_of(const struct footprint *footprint, Addr address) {
    /* Neighbours stay together, so that a walk along an array stays in the cache. */
    UWord index = address / TRACE_WORD + ((address >> 7) * 0x9e3779b97f4a7c15 >> HALF_BITS);
    for (;; index++) {
        struct word *word = &footprint->words[index & (footprint->word_capacity - 1)];
        if (word->generation != footprint->generation || word->address == address) {
            return word;
        }
    }
}

static void grow_words(struct footprint *footprint) {
    struct word *old = footprint->words;
    UWord old_capacity = footprint->word_capacity;
    footprint->word_capacity = old ? 2 * old_capacity : FIRST_CAPACITY;
    footprint->words = VG_(calloc)(COST_CENTRE, footprint->word_capacity, sizeof *old);
    for (UWord i = 0; old && i < old_capacity; i++) {
        if (old[i].generation == footprint->generation) {
            *slot_of(footprint, old[i].address) = old[i];
        }
    }
    VG_(free)(old);
}

static struct word *word_at(Addr address) {
    struct footprint *footprint = &running->footprint;
    if (2 * footprint->word_count >= footprint->word_capacity &&
        footprint->word_count < MOST_WORDS) {
        grow_words(footprint);
    }
    struct word *word = slot_of(footprint, address);
    if (word->generation != footprint->generation) {
        if (footprint->word_count == MOST_WORDS) {
            running->call.flags |= CALL_TRUNCATED;
            return NULL;
        }
        footprint->word_count++;
        *word = (struct word){.address = address, .generation = footprint->generation};
    }
    return word;
}

/* Cells are known by the origin that stands for them. This gives ORIGIN_NONE for no cell. */
static UInt cell_for(struct word *word, UInt origin, Addr instruction) {
    struct footprint *footprint = &running->footprint;
    UInt cell = word->newest_cell;
    for (Int searched = 0; cell && searched < MOST_CELLS_SEARCHED; searched++) {
        if (footprint->cells[cell - ORIGIN_FIRST_CELL].origin == origin) {
            return cell;
        }
        cell = footprint->older_cells[cell - ORIGIN_FIRST_CELL];
    }
    UWord count = running->call.cell_count;
    if (count == TRACE_MOST_CELLS) {
        running->call.flags |= CALL_TRUNCATED;
    }
    if (count == TRACE_MOST_CELLS || !heap_touch(word->address)) {
        return ORIGIN_NONE;
    }
    if (count == footprint->cell_capacity) {
        UWord capacity = footprint->cell_capacity = count ? 2 * count : FIRST_CAPACITY;
        footprint->cells =
            VG_(realloc)(COST_CENTRE, footprint->cells, capacity * sizeof *footprint->cells);
        footprint->older_cells =
            VG_(realloc)(COST_CENTRE, footprint->older_cells, capacity * sizeof(UInt));
    }
    /* After a signal handler or an allocator, a register may hold a stale origin. */
    footprint->cells[count] =
        (struct trace_cell){.address = word->address,
                            .instruction = instruction,
                            .origin = origin < ORIGIN_FIRST_CELL + count ? origin : ORIGIN_NONE};
    footprint->older_cells[count] = word->newest_cell;
    running->call.cell_count++;
    return word->newest_cell = (UInt)(ORIGIN_FIRST_CELL + count);
}

static void copy_bytes(UChar *copy, Addr word, UInt bytes) {
    for (; bytes; bytes &= bytes - 1) {
        Int index = __builtin_ctz(bytes);
        copy[index] = ((const UChar *)word)[index];
    }
}

struct access {
    Addr address;
    UWord flags;
    UInt origin;
    Addr instruction;
    Bool is_store;
    UWord stored;
};

/* Gives the origin of the word's value. */
static UWord record(const struct access *access, struct word *word, UChar bytes, Bool is_shared) {
    UInt origin = is_shared ? cell_for(word, access->origin, access->instruction) : ORIGIN_NONE;
    struct trace_cell *cell = origin ? &running->footprint.cells[origin - ORIGIN_FIRST_CELL] : NULL;
    if (access->is_store) {
        word->written |= bytes;
        word->stored = access->stored;
        if (cell) {
            cell->written |= bytes;
            copy_bytes(cell->after, word->address, bytes);
        }
    } else if (cell) {
        /* What came through another pointer is an input, even if the two happened to meet. */
        UInt known = cell->read | (access->origin ? cell->written : word->written);
        copy_bytes(cell->before, word->address, bytes & ~known);
        cell->read |= (UChar)(bytes & ~known);
        cell->flags |= access->flags & ACCESS_SCANS ? CELL_SCANNED : 0;
    }
    return word->written ? word->stored : origin;
}

static UWord touch(const struct access *access) {
    struct trace_call *call = &running->call;
    if (running->interrupted_at) {
        return ORIGIN_NONE;
    }
    Bool is_own = access->address >= running->stack_floor &&
                  access->address < call->stack_pointer + TRACE_WORD;
    Bool counts = !running_is_allocating && !(is_own && access->flags & ACCESS_IN_FRAME);
    Bool is_shared =
        counts && !is_own && running->wants_cells && access->origin != ORIGIN_ALLOCATION;
    UWord size = access->flags & ACCESS_SIZE;
    *(access->is_store ? &call->bytes_written : &call->bytes_read) += counts ? size : 0;
    if (!counts && !(is_own && running->wants_cells)) {
        return ORIGIN_NONE;
    }
    UWord origin = ORIGIN_NONE;
    for (Addr next = access->address, end = next + size; next < end;) {
        UWord skipped = next % TRACE_WORD;
        UWord part = VG_MIN(TRACE_WORD - skipped, end - next);
        UChar bytes = (UChar)(((1U << part) - 1) << skipped);
        struct word *word = word_at(next - skipped);
        if (word && counts && bytes & ~word->counted) {
            call->distinct_bytes += (UInt)__builtin_popcount(bytes & ~word->counted);
            word->counted |= bytes;
        }
        origin = word ? record(access, word, bytes, is_shared) : ORIGIN_NONE;
        next += part;
    }
    return access->address % TRACE_WORD == 0 ? origin : ORIGIN_NONE;
}

UWord footprint_load(Addr address, UWord access, UWord origin, Addr instruction) {
    return touch(&(struct access){address, access, (UInt)origin, instruction, False, 0});
}

void footprint_store(Addr address, UWord access, UWord origin, Addr instruction, UWord stored) {
    touch(&(struct access){address, access, (UInt)origin, instruction, True,
                           address % TRACE_WORD == 0 ? stored : ORIGIN_NONE});
}

/* A value's origin has two halves: a pointer that was added to it, below, and one that was taken
 * from it, above. So (source - target) + target, as memmove computes it, comes from the source. */
static UWord pair(UInt added, UInt taken) {
    return (UWord)taken << HALF_BITS | added;
}

static UWord magnitude(Word value) {
    return value < 0 ? -(UWord)value : (UWord)value;
}

UWord origin_add(Word left, UWord left_origin, Word right, UWord right_origin) {
    UInt left_taken = (UInt)(left_origin >> HALF_BITS);
    UInt right_taken = (UInt)(right_origin >> HALF_BITS);
    if (left_taken && left_taken == (UInt)right_origin) {
        return pair((UInt)left_origin, right_taken);
    }
    if (right_taken && right_taken == (UInt)left_origin) {
        return pair((UInt)right_origin, left_taken);
    }
    /* Of a pointer and an index, the pointer is the larger. */
    UWord larger = magnitude(left) >= magnitude(right) ? left_origin : right_origin;
    return pair((UInt)larger, left_taken ? left_taken : right_taken);
}

UWord origin_subtract(UWord left_origin, UWord right_origin) {
    UInt left_taken = (UInt)(left_origin >> HALF_BITS);
    UInt right_taken = (UInt)(right_origin >> HALF_BITS);
    if ((UInt)left_origin == (UInt)right_origin) {
        return pair(right_taken, left_taken);
    }
    return pair((UInt)left_origin, left_taken ? left_taken : (UInt)right_origin);
}
