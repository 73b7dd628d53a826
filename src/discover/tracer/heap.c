/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the program's own allocator from outside, so that its heap lies as it always does. */
#include "discover/tracer/tracer.h"

#include <pub_tool_oset.h>

struct heap_block {
    struct trace_block extent;
    ULong touched_by; /* the serial of a call */
    /* While the call that allocated it is under way: */
    struct thread *owner;
    struct chain *chain;
    struct heap_block *next_fresh;
    struct heap_block **link; /* that points here */
};

static OSet *blocks;

static Word compare(const void *key, const void *element) {
    Addr address = *(const Addr *)key;
    const struct trace_block *extent = element;
    return address < extent->address ? -1 : address - extent->address >= VG_MAX(extent->size, 1);
}

void heap_start(void) {
    blocks = VG_(OSetGen_Create)(0, compare, VG_(malloc), COST_CENTRE, VG_(free));
}

static void disown(struct heap_block *block) {
    *block->link = block->next_fresh;
    if (block->next_fresh) {
        block->next_fresh->link = block->link;
    }
    VG_(free)(block->chain);
    block->owner = NULL;
}

static void release(Addr address, Bool is_asked_for) {
    struct heap_block *block = VG_(OSetGen_Remove)(blocks, &address);
    if (!block) {
        return;
    }
    if (is_asked_for && running->is_in_call && block->owner != running) {
        struct chain chain = call_chain();
        call_report(&(struct trace_event){.kind = EVENT_RELEASE, .size = block->extent.size},
                    &chain);
    }
    if (block->owner) {
        disown(block);
    }
    VG_(OSetGen_FreeNode)(blocks, block);
}

static void add(Addr address, SizeT size) {
    release(address, False);
    struct heap_block *block = VG_(OSetGen_AllocNode)(blocks, sizeof *block);
    *block = (struct heap_block){.extent = {address, size}};
    VG_(OSetGen_Insert)(blocks, block);
    if (!running->is_in_call) {
        return;
    }
    block->owner = running;
    block->chain = VG_(malloc)(COST_CENTRE, sizeof *block->chain);
    *block->chain = call_chain();
    block->link = &running->fresh_blocks;
    block->next_fresh = running->fresh_blocks;
    if (block->next_fresh) {
        block->next_fresh->link = &block->next_fresh;
    }
    running->fresh_blocks = block;
}

void heap_enter(VexGuestAMD64State *state, UWord kind) {
    if (running_is_allocating) {
        return;
    }
    running->allocation =
        (struct allocation){(enum trace_watch_kind)kind,
                            state->guest_RSP,
                            running->last_site,
                            {state->guest_RDI, state->guest_RSI, state->guest_RDX}};
    running_is_allocating = True;
    if (kind == WATCH_FREE) {
        release(state->guest_RDI, True);
    }
}

void heap_return(VexGuestAMD64State *state) {
    if (state->guest_RSP <= running->allocation.stack_pointer) {
        return;
    }
    enum trace_watch_kind kind = running->allocation.kind;
    const UWord *arguments = running->allocation.arguments;
    Addr result = state->guest_RAX;
    if (kind == WATCH_REALLOC && (result || arguments[1] == 0)) {
        release(arguments[0], True);
    }
    if (kind == WATCH_POSIX_MEMALIGN) {
        if ((Int)result == 0) {
            add(*(const Addr *)arguments[0], arguments[2]);
        }
    } else if (kind == WATCH_HIDDEN) {
        origins_of(state)->guest_RAX = ORIGIN_NONE;
    } else if (kind != WATCH_FREE && result) {
        add(result, kind == WATCH_MALLOC   ? arguments[0]
                    : kind == WATCH_CALLOC ? arguments[0] * arguments[1]
                                           : arguments[1]);
        origins_of(state)->guest_RAX = ORIGIN_ALLOCATION;
    }
    running->allocation.kind = WATCH_END;
    running_is_allocating = False;
}

Bool heap_touch(Addr address) {
    struct heap_block *block = VG_(OSetGen_Lookup)(blocks, &address);
    if (block && block->owner == running) {
        return False;
    }
    if (block && block->touched_by != running->serial) {
        block->touched_by = running->serial;
        VG_(addToXA)(running->blocks, &block->extent);
    }
    return True;
}

Addr heap_block_start(Addr address) {
    const struct heap_block *block = VG_(OSetGen_Lookup)(blocks, &address);
    return block ? block->extent.address : 0;
}

void heap_end_call(void) {
    for (struct heap_block *block = running->fresh_blocks; block; block = block->next_fresh) {
        call_report(&(struct trace_event){.kind = EVENT_ESCAPE, .size = block->extent.size},
                    block->chain);
        VG_(free)(block->chain);
        block->owner = NULL;
    }
    running->fresh_blocks = NULL;
}
