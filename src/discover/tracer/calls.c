/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows each thread into and out of the traced functions, and writes a record of every call. A
 * call that starts during another is part of it. */
#include "discover/tracer/tracer.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_hashtable.h>
#include <pub_tool_machine.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_vki.h>

struct thread *running;
UInt running_is_in_call;
UInt running_is_allocating;

static struct thread *threads;
static UInt thread_count;
static ULong calls_left; /* 0 for no end */
static ULong last_serial;
static VgHashTable *reported;

/* ---- Events ---------------------------------------------------------------------------------- */

static const struct frame *top_frame(void) {
    Word count = VG_(sizeXA)(running->frames);
    return count ? VG_(indexXA)(running->frames, count - 1) : NULL;
}

/* Of a deep stack, the middle is left out. */
static struct chain chain_to(Addr site) {
    struct chain chain = {0};
    Word count = VG_(sizeXA)(running->frames);
    for (Word i = 0; i < count; i++) {
        if (i == TRACE_MOST_FRAMES / 2 && count >= TRACE_MOST_FRAMES) {
            i += count - (TRACE_MOST_FRAMES - 1);
        }
        chain.sites[chain.count++] = ((struct frame *)VG_(indexXA)(running->frames, i))->site;
    }
    if (site && (count == 0 || top_frame()->site != site)) {
        chain.sites[chain.count++] = site;
    }
    return chain;
}

struct chain call_chain(void) {
    return chain_to(running->allocation.kind ? running->allocation.site : running->last_site);
}

struct report {
    VgHashNode node;
    UWord identity[5];
};

static Word compare_reports(const void *one, const void *other) {
    return VG_(memcmp)(((const struct report *)one)->identity,
                       ((const struct report *)other)->identity, sizeof(UWord[5]));
}

void call_report(const struct trace_event *event, const struct chain *chain) {
    Addr last = chain->count > 0 ? chain->sites[chain->count - 1] : 0;
    Addr before = chain->count > 1 ? chain->sites[chain->count - 2] : 0;
    struct report report = {
        .node.key = event->value * 31 + last * 7 + before,
        .identity = {event->kind, running->call.function, event->value, last, before}};
    if (VG_(HT_gen_lookup)(reported, &report, compare_reports)) {
        return;
    }
    struct report *kept = VG_(perm_malloc)(sizeof report, sizeof(UWord));
    *kept = report;
    VG_(HT_add_node)(reported, kept);
    struct trace_event sent = *event;
    sent.function = running->call.function;
    channel_begin(TRACE_EVENT, sizeof sent + chain->count * sizeof(Addr));
    channel_write(&sent, sizeof sent);
    channel_write(chain->sites, chain->count * sizeof(Addr));
}

/* ---- The start and end of a call ------------------------------------------------------------- */

static Addr stack_floor(Addr stack_pointer) {
    ThreadId id = VG_(get_running_tid)();
    Addr top = VG_(thread_get_stack_max)(id);
    SizeT size = VG_(thread_get_stack_size)(id);
    if (top - stack_pointer < size) {
        return top - size;
    }
    /* A stack of the program's own making. */
    Addr block = heap_block_start(stack_pointer);
    return block ? block : VG_(am_find_nsegment)(stack_pointer)->start;
}

void call_enter(VexGuestAMD64State *state, UWord function, UWord kind) {
    if (running->is_in_call) {
        return;
    }
    running->call = (struct trace_call){.function = (UInt)function,
                                        .stack_pointer = state->guest_RSP,
                                        .thread_pointer = state->guest_FS_CONST,
                                        .integer_arguments = {state->guest_RDI, state->guest_RSI,
                                                              state->guest_RDX, state->guest_RCX,
                                                              state->guest_R8, state->guest_R9}};
    VG_(memcpy)
    (running->call.vector_arguments, &state->guest_YMM0, sizeof running->call.vector_arguments);
    VexGuestAMD64State *origins = origins_of(state);
    VG_(memset)(origins, 0, offsetof(VexGuestAMD64State, guest_CC_OP));
    ULong *arguments[] = {&origins->guest_RDI, &origins->guest_RSI, &origins->guest_RDX,
                          &origins->guest_RCX, &origins->guest_R8,  &origins->guest_R9};
    for (UInt i = 0; i < TRACE_INTEGER_ARGUMENTS; i++) {
        *arguments[i] = ORIGIN_FIRST_REGISTER + i;
    }
    running_is_in_call = running->is_in_call = True;
    running->wants_cells = kind == WATCH_FUNCTION;
    running->serial = ++last_serial;
    running->return_address = *(const Addr *)state->guest_RSP;
    running->stack_floor = stack_floor(state->guest_RSP);
    running->interrupted_at = 0;
    running->last_site = 0;
    running->last_run = NULL;
    VG_(dropTailXA)(running->frames, VG_(sizeXA)(running->frames));
    VG_(dropTailXA)(running->blocks, VG_(sizeXA)(running->blocks));
    footprint_clear(&running->footprint);
}

static Bool peek(Addr address, UWord *value) {
    Bool is_valid = VG_(am_is_valid_for_client)(address, sizeof *value, VKI_PROT_READ);
    *value = is_valid ? *(const UWord *)address : 0;
    return is_valid;
}

/* glibc keeps a vector of pairs beside the thread pointer, with its length before it. */
static UWord find_modules(Addr thread_pointer, Addr *modules) {
    const SizeT pair = 2 * sizeof(Addr);
    UWord vector = 0;
    UWord count = 0;
    if (!peek(thread_pointer + sizeof(Addr), &vector) || !peek(vector - pair, &count) ||
        count > TRACE_MOST_MODULES ||
        !VG_(am_is_valid_for_client)(vector, (count + 1) * pair, VKI_PROT_READ)) {
        return 0;
    }
    UWord used = 0;
    for (UWord i = 0; i < count; i++) {
        Addr address = *(const Addr *)(vector + (i + 1) * pair);
        modules[i] = address == ~(Addr)0 ? 0 : address;
        used = modules[i] ? i + 1 : used;
    }
    return used;
}

static void end_call(void) {
    struct trace_call *call = &running->call;
    heap_end_call();
    Addr modules[TRACE_MOST_MODULES];
    call->module_count = find_modules(call->thread_pointer, modules);
    call->block_count = (ULong)VG_(sizeXA)(running->blocks);
    SizeT cell_bytes = call->cell_count * sizeof(struct trace_cell);
    channel_begin(TRACE_CALL, sizeof *call + cell_bytes +
                                  call->block_count * sizeof(struct trace_block) +
                                  call->module_count * sizeof(Addr));
    channel_write(call, sizeof *call);
    channel_write(running->footprint.cells, cell_bytes);
    channel_write_list(running->blocks, sizeof(struct trace_block));
    channel_write(modules, call->module_count * sizeof(Addr));
    channel_flush();
    running_is_in_call = running->is_in_call = False;
    if (calls_left > 0 && --calls_left == 0) {
        channel_pause();
    }
}

static void take_results(const VexGuestAMD64State *state) {
    struct trace_call *call = &running->call;
    call->flags |= CALL_RETURNED;
    call->integer_results[0] = state->guest_RAX;
    call->integer_results[1] = state->guest_RDX;
    VG_(memcpy)(call->vector_results, &state->guest_YMM0, sizeof call->vector_results);
    for (UInt i = 0; i < 2; i++) {
        VG_(memcpy)
        (&call->x87_results[i], &state->guest_FPREG[(state->guest_FTOP + i) % 8], sizeof(double));
    }
}

static Bool is_in_handler(Addr stack_pointer) {
    ThreadId id = VG_(get_running_tid)();
    return stack_pointer < running->interrupted_at ||
           stack_pointer - VG_(thread_get_altstack_min)(id) < VG_(thread_get_altstack_size)(id);
}

static void report_run(struct run *run) {
    Addr site = running->last_site;
    if (run->reported_function != running->call.function + 1 || run->reported_sites[0] != site) {
        Bool is_known = run->reported_function == running->call.function + 1;
        if (!is_known || run->reported_sites[1] != site) {
            struct chain chain = chain_to(site);
            call_report(&(struct trace_event){EVENT_CODE, 0, run->address, run->size}, &chain);
        }
        run->reported_sites[1] = is_known ? run->reported_sites[0] : site;
        run->reported_sites[0] = site;
        run->reported_function = running->call.function + 1;
    }
    if (run->event) {
        struct chain chain = chain_to(run->event_site);
        call_report(&(struct trace_event){.kind = run->event}, &chain);
    }
}

static void follow_stack(Addr stack_pointer) {
    const struct run *last = running->last_run;
    while (top_frame() && top_frame()->stack_pointer < stack_pointer) {
        VG_(dropTailXA)(running->frames, 1);
    }
    const struct frame *top = top_frame();
    Bool is_jump = last && last->is_stub &&
                   (!top || (top->site != running->last_site &&
                             !(top->is_jump && top->stack_pointer == stack_pointer)));
    if (is_jump || (last && last->ends_in_call)) {
        VG_(addToXA)(running->frames, &(struct frame){running->last_site, stack_pointer, is_jump});
    }
}

void call_step(VexGuestAMD64State *state, struct run *run) {
    struct trace_call *call = &running->call;
    Addr stack_pointer = state->guest_RSP;
    if (running->interrupted_at && is_in_handler(stack_pointer)) {
        return;
    }
    running->interrupted_at = 0;
    if (stack_pointer > call->stack_pointer) {
        if (run->address == running->return_address) {
            take_results(state);
        }
        end_call();
        return;
    }
    follow_stack(stack_pointer);
    running->last_run = run;
    call->instructions += run->instructions;
    call->float_flops += run->float_flops;
    call->double_flops += run->double_flops;
    call->flags |= thread_count > 1 ? CALL_AMONG_THREADS : 0;
    if (!running_is_allocating) {
        report_run(run);
    }
    running->last_site = run->is_stub && running->last_site ? running->last_site : run->last;
}

/* ---- What Valgrind tells of ------------------------------------------------------------------ */

static void switch_to(ThreadId id, ULong dispatched) {
    (void)dispatched;
    running = &threads[id];
    if (!running->frames) {
        running->frames = NEW_LIST(struct frame);
        running->blocks = NEW_LIST(struct trace_block);
    }
    running_is_in_call = running->is_in_call;
    running_is_allocating = running->allocation.kind != WATCH_END;
}

static Bool is_recording(ThreadId id) {
    switch_to(id, 0);
    return running->is_in_call && !running->interrupted_at && !running_is_allocating;
}

static void before_system_call(ThreadId id, UInt number, UWord *arguments, UInt count) {
    (void)arguments, (void)count;
    if (is_recording(id)) {
        struct chain chain = call_chain();
        call_report(&(struct trace_event){.kind = EVENT_SYSTEM_CALL, .value = number}, &chain);
        channel_flush();
    }
}

static void after_system_call(ThreadId id, UInt number, UWord *arguments, UInt count,
                              SysRes result) {
    (void)id, (void)number, (void)arguments, (void)count, (void)result;
}

static void kernel_reads(CorePart part, ThreadId id, const HChar *what, Addr address, SizeT size) {
    (void)what;
    if (part == Vg_CoreSysCall && is_recording(id) &&
        VG_(am_is_valid_for_client)(address, size, VKI_PROT_READ)) {
        footprint_load(address, VG_MIN(size, ACCESS_SIZE), ORIGIN_NONE, running->last_site);
    }
}

static void kernel_wrote(CorePart part, ThreadId id, Addr address, SizeT size) {
    if (part == Vg_CoreSysCall && is_recording(id) &&
        VG_(am_is_valid_for_client)(address, size, VKI_PROT_READ)) {
        footprint_store(address, VG_MIN(size, ACCESS_SIZE), ORIGIN_NONE, running->last_site, 0);
    }
}

static void before_handler(ThreadId id, Int signal_number, Bool is_on_other_stack) {
    (void)signal_number, (void)is_on_other_stack;
    if (threads[id].is_in_call && !threads[id].interrupted_at) {
        threads[id].interrupted_at = VG_(get_SP)(id);
    }
}

static void thread_starts(ThreadId id) {
    (void)id;
    thread_count++;
}

static void thread_ends(ThreadId id) {
    switch_to(id, 0);
    if (running->is_in_call) {
        end_call();
    }
    running->allocation.kind = WATCH_END;
    thread_count--;
}

void calls_register(void) {
    VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
    VG_(track_start_client_code)(switch_to);
    VG_(track_pre_mem_read)(kernel_reads);
    VG_(track_post_mem_write)(kernel_wrote);
    VG_(track_pre_deliver_signal)(before_handler);
    VG_(track_pre_thread_first_insn)(thread_starts);
    VG_(track_pre_thread_ll_exit)(thread_ends);
}

void calls_start(ULong most_calls) {
    calls_left = most_calls;
    threads = VG_(calloc)(COST_CENTRE, VG_N_THREADS, sizeof *threads);
    reported = VG_(HT_construct)(COST_CENTRE);
}

/* The calls that were under way are the parent's to report. */
void calls_after_fork(void) {
    for (UInt id = 0; id < VG_N_THREADS; id++) {
        threads[id].is_in_call = False;
    }
    running_is_in_call = False;
    thread_count = 1;
}

void calls_finish(void) {
    for (UInt id = 0; id < VG_N_THREADS; id++) {
        if (threads[id].is_in_call) {
            thread_ends(id);
        }
    }
    channel_flush();
}
