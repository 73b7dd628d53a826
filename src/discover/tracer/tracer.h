/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the tracer: a Valgrind tool that knows addresses, and nothing of names or types.
 * Valgrind runs one thread at a time, so nothing here needs a lock. */
#ifndef PHASM_DISCOVER_TRACER_TRACER_H
#define PHASM_DISCOVER_TRACER_TRACER_H

#include "discover/tracer/format.h"

#include <pub_tool_basics.h>

#include <libvex_guest_amd64.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_xarray.h>

#define COST_CENTRE "phasm"
#define NEW_LIST(type) VG_(newXA)(VG_(malloc), COST_CENTRE, VG_(free), sizeof(type))

/* ---- channel.c: the socket to the command ---------------------------------------------------- */

/* Also in a forked child, which gets a connection of its own. */
void channel_open(const HChar *path);
void channel_begin(enum trace_record_kind kind, SizeT size);
void channel_write(const void *data, SizeT size);
void channel_write_list(XArray *list, SizeT item_size);
void channel_flush(void);
void channel_announce(Addr address);
void channel_forget(Addr address, SizeT size);
void channel_pause(void); /* until the command answers, or ends the program */
const struct trace_watch *channel_watch_at(Addr address);

/* ---- calls.c: calls under way ---------------------------------------------------------------- */

/* Instructions that run from the first to the last. */
struct run {
    Addr address;
    Addr last; /* instruction */
    UInt size;
    UInt instructions;
    UInt float_flops;
    UInt double_flops;
    enum trace_event_kind event; /* that one of them makes, or 0 */
    Addr event_site;
    Bool ends_in_call;
    Bool compares_bytes;    /* in vectors */
    Bool is_stub;           /* it only jumps through a pointer, as the linker's do */
    Addr reported_sites[2]; /* that last led here, so that a loop is not looked up again */
    UInt reported_function; /* plus 1 */
};

struct frame {
    Addr site;
    Addr stack_pointer; /* at the return address */
    Bool is_jump;       /* into a library, in place of a call and a return */
};

struct chain {
    UInt count;
    Addr sites[TRACE_MOST_FRAMES];
};

struct footprint {
    struct word *words; /* a hash table */
    UWord word_capacity;
    UWord word_count;
    UInt generation; /* of this call's words */
    struct trace_cell *cells;
    UInt *older_cells; /* for each, the origin that stands for the word's cell before it */
    UWord cell_capacity;
};

struct allocation {
    enum trace_watch_kind kind; /* WATCH_END if none is under way */
    Addr stack_pointer;
    Addr site;
    UWord arguments[3];
};

struct thread {
    Bool is_in_call;
    Bool wants_cells;
    ULong serial; /* of the call */
    struct trace_call call;
    Addr return_address;
    Addr stack_floor;
    Addr interrupted_at; /* the stack pointer, while a signal is handled */
    Addr last_site;
    const struct run *last_run; /* or null */
    XArray *frames;
    XArray *blocks; /* that the call touched */
    struct footprint footprint;
    struct allocation allocation;
    struct heap_block *fresh_blocks;
};

extern struct thread *running;

/* Translated code tests these before it calls a helper. */
extern UInt running_is_in_call;
extern UInt running_is_allocating;

void calls_register(void);
void calls_start(ULong most_calls);
void calls_after_fork(void);
void calls_finish(void);
void call_enter(VexGuestAMD64State *state, UWord function, UWord kind);
void call_step(VexGuestAMD64State *state, struct run *run);
struct chain call_chain(void);
void call_report(const struct trace_event *event, const struct chain *chain);

/* Guest state, in which each register's origin follows the registers themselves. */
static inline VexGuestAMD64State *origins_of(VexGuestAMD64State *state) {
    return state + 1;
}

/* ---- footprint.c: the memory that a call touches --------------------------------------------- */

enum {
    ACCESS_SIZE = 0xffffff,
    ACCESS_IN_FRAME = 1 << 24, /* at a fixed distance from rsp or rbp */
    ACCESS_SCANS = 1 << 25
};

void footprint_clear(struct footprint *footprint);

/* Each runs after the access. A load gives the origin of the value. */
UWord footprint_load(Addr address, UWord access, UWord origin, Addr instruction);
void footprint_store(Addr address, UWord access, UWord origin, Addr instruction, UWord stored);

/* The origin of a sum, or a difference. */
UWord origin_add(Word left, UWord left_origin, Word right, UWord right_origin);
UWord origin_subtract(UWord left_origin, UWord right_origin);

/* ---- heap.c: the blocks of the program's allocator ------------------------------------------- */

void heap_start(void);
void heap_enter(VexGuestAMD64State *state, UWord kind);
void heap_return(VexGuestAMD64State *state);

/* Notes the block at an address as touched. False if the call under way allocated it. */
Bool heap_touch(Addr address);
Addr heap_block_start(Addr address); /* or 0 */
void heap_end_call(void);

/* ---- instrument.c and arithmetic.c ----------------------------------------------------------- */

IRSB *instrument(VgCallbackClosure *closure, IRSB *original, const VexGuestLayout *layout,
                 const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                 IRType host_word);

/* Never freed, since a translation may outlive any notice of its end. */
struct run *run_measure(const IRSB *block);

#endif
