/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds the tracer's helpers to each translation. Beside every 64-bit value runs its origin. Until a
 * traced function is first called, only the allocator is followed. */
#include "discover/tracer/tracer.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_machine.h>
#include <pub_tool_vki.h>

#define HELPER(function) #function, VG_(fnptr_to_fnentry)((void *)(Addr)(function))
#define REGISTER(name) ((Int)offsetof(VexGuestAMD64State, guest_##name))

enum {
    STATE_BYTES = sizeof(VexGuestAMD64State),
    /* A constant below this is a field's offset, and not the address of a global. */
    LOWEST_ADDRESS = 1 << 16
};

static Bool has_begun;

struct shadow {
    IRExpr *origin; /* null for none */
    Bool is_in_frame;
};

struct translation {
    IRSB *out;
    struct shadow *shadows; /* for each temporary of the original */
    IRExpr *is_in_call;
    Bool compares_bytes;
    Addr instruction;
};

static IRExpr *word(UWord value) {
    return mkIRExpr_HWord(value);
}

static IRExpr *assign(IRSB *out, IRType type, IRExpr *value) {
    IRTemp temporary = newIRTemp(out->tyenv, type);
    addStmtToIRSB(out, IRStmt_WrTmp(temporary, value));
    return IRExpr_RdTmp(temporary);
}

static IRExpr *is_set(IRSB *out, const UInt *flag) {
    IRExpr *value = assign(out, Ity_I32, IRExpr_Load(Iend_LE, Ity_I32, word((UWord)flag)));
    return assign(out, Ity_I1, IRExpr_Binop(Iop_CmpNE32, value, IRExpr_Const(IRConst_U32(0))));
}

/* Where the guard is false the result is junk, which the next call's start clears. */
static IRExpr *call(IRSB *out, IRExpr *guard, const HChar *name, void *helper, IRExpr **arguments) {
    IRTemp result = newIRTemp(out->tyenv, Ity_I64);
    IRDirty *dirty = unsafeIRDirty_1_N(result, 0, name, helper, arguments);
    dirty->guard = guard ? guard : dirty->guard;
    if (arguments[0] && arguments[0]->tag == Iex_GSPTR) {
        dirty->nFxState = 2;
        VG_(memset)(&dirty->fxState, 0, sizeof dirty->fxState);
        dirty->fxState[0].fx = Ifx_Read;
        dirty->fxState[0].size = STATE_BYTES;
        dirty->fxState[1].fx = Ifx_Modify;
        dirty->fxState[1].offset = STATE_BYTES;
        dirty->fxState[1].size = REGISTER(CC_OP);
    }
    addStmtToIRSB(out, IRStmt_Dirty(dirty));
    return IRExpr_RdTmp(result);
}

static struct shadow shadow_of(const struct translation *translation, const IRExpr *atom) {
    return atom->tag == Iex_RdTmp ? translation->shadows[atom->Iex.RdTmp.tmp] : (struct shadow){0};
}

static IRExpr *origin_of(const struct translation *translation, const IRExpr *atom) {
    IRExpr *origin = atom ? shadow_of(translation, atom).origin : NULL;
    return origin ? origin : word(ORIGIN_NONE);
}

static IRExpr *guarded(struct translation *translation, IRExpr *guard) {
    return guard ? assign(translation->out, Ity_I1,
                          IRExpr_Binop(Iop_And1, translation->is_in_call, guard))
                 : translation->is_in_call;
}

static IRExpr *access_of(const struct translation *translation, const IRExpr *address, Int size) {
    Bool scans = translation->compares_bytes && size > TRACE_WORD;
    return word((UWord)size | (scans ? ACCESS_SCANS : 0) |
                (shadow_of(translation, address).is_in_frame ? ACCESS_IN_FRAME : 0));
}

static IRExpr *load(struct translation *translation, IRExpr *address, Int size, IRExpr *guard) {
    return call(translation->out, guarded(translation, guard), HELPER(footprint_load),
                mkIRExprVec_4(address, access_of(translation, address, size),
                              origin_of(translation, address), word(translation->instruction)));
}

static void store(struct translation *translation, IRExpr *address, Int size, IRExpr *value,
                  IRExpr *guard) {
    call(translation->out, guarded(translation, guard), HELPER(footprint_store),
         mkIRExprVec_5(address, access_of(translation, address, size),
                       origin_of(translation, address), word(translation->instruction),
                       origin_of(translation, value)));
}

static Bool is_general_register(Int offset) {
    return offset >= REGISTER(RAX) && offset <= REGISTER(R15) && offset % TRACE_WORD == 0;
}

static Bool is_small_constant(const IRExpr *atom) {
    return atom->tag == Iex_Const && (Long)atom->Iex.Const.con->Ico.U64 < LOWEST_ADDRESS;
}

static struct shadow shadow_of_operation(struct translation *translation, const IRExpr *value) {
    IROp operation = value->Iex.Binop.op;
    IRExpr *left = value->Iex.Binop.arg1;
    IRExpr *right = value->Iex.Binop.arg2;
    Bool is_sum = operation == Iop_Add64 || operation == Iop_Sub64;
    if ((is_sum || operation == Iop_And64 || operation == Iop_Or64) && is_small_constant(right)) {
        return shadow_of(translation, left);
    }
    if (!is_sum ||
        (!shadow_of(translation, left).origin && !shadow_of(translation, right).origin)) {
        return (struct shadow){0};
    }
    IRExpr *left_origin = origin_of(translation, left);
    IRExpr *right_origin = origin_of(translation, right);
    return (struct shadow){
        .origin = operation == Iop_Add64
                      ? call(translation->out, translation->is_in_call, HELPER(origin_add),
                             mkIRExprVec_4(left, left_origin, right, right_origin))
                      : call(translation->out, translation->is_in_call, HELPER(origin_subtract),
                             mkIRExprVec_2(left_origin, right_origin))};
}

static struct shadow shadow_of_value(struct translation *translation, const IRExpr *value) {
    IRSB *out = translation->out;
    IRType type = typeOfIRExpr(out->tyenv, value);
    if (value->tag == Iex_Load) {
        IRExpr *origin = load(translation, value->Iex.Load.addr, sizeofIRType(type), NULL);
        return (struct shadow){.origin = type == Ity_I64 ? origin : NULL};
    }
    if (type != Ity_I64) {
        return (struct shadow){0};
    }
    if (value->tag == Iex_Get && is_general_register(value->Iex.Get.offset)) {
        Int offset = value->Iex.Get.offset;
        return (struct shadow){assign(out, Ity_I64, IRExpr_Get(STATE_BYTES + offset, Ity_I64)),
                               offset == REGISTER(RSP) || offset == REGISTER(RBP)};
    }
    if (value->tag == Iex_ITE) {
        IRExpr *choice =
            IRExpr_ITE(value->Iex.ITE.cond, origin_of(translation, value->Iex.ITE.iftrue),
                       origin_of(translation, value->Iex.ITE.iffalse));
        return (struct shadow){.origin = assign(out, Ity_I64, choice)};
    }
    return value->tag == Iex_Binop ? shadow_of_operation(translation, value)
                                   : shadow_of(translation, value);
}

static Int size_of(const struct translation *translation, const IRExpr *value) {
    return sizeofIRType(typeOfIRExpr(translation->out->tyenv, value));
}

static void follow_unusual(struct translation *translation, const IRStmt *statement) {
    if (statement->tag == Ist_LoadG) {
        const IRLoadG *details = statement->Ist.LoadG.details;
        IRType widened = Ity_INVALID;
        IRType loaded = Ity_INVALID;
        typeOfIRLoadGOp(details->cvt, &widened, &loaded);
        load(translation, details->addr, sizeofIRType(loaded), details->guard);
    } else if (statement->tag == Ist_StoreG) {
        const IRStoreG *details = statement->Ist.StoreG.details;
        store(translation, details->addr, size_of(translation, details->data), NULL,
              details->guard);
    } else if (statement->tag == Ist_CAS) {
        const IRCAS *details = statement->Ist.CAS.details;
        Int size = size_of(translation, details->dataLo) * (details->dataHi ? 2 : 1);
        load(translation, details->addr, size, NULL);
        store(translation, details->addr, size, NULL, NULL);
    } else if (statement->tag == Ist_Dirty) {
        const IRDirty *details = statement->Ist.Dirty.details;
        if (details->mFx == Ifx_Read || details->mFx == Ifx_Modify) {
            load(translation, details->mAddr, details->mSize, details->guard);
        }
        if (details->mFx == Ifx_Write || details->mFx == Ifx_Modify) {
            store(translation, details->mAddr, details->mSize, NULL, details->guard);
        }
    }
}

/* After the statement itself, so that a bad address faults in the program and not in a helper. */
static void follow(struct translation *translation, const IRStmt *statement) {
    if (statement->tag == Ist_IMark) {
        translation->instruction = statement->Ist.IMark.addr;
    } else if (statement->tag == Ist_WrTmp) {
        translation->shadows[statement->Ist.WrTmp.tmp] =
            shadow_of_value(translation, statement->Ist.WrTmp.data);
    } else if (statement->tag == Ist_Put && is_general_register(statement->Ist.Put.offset)) {
        addStmtToIRSB(translation->out,
                      IRStmt_Put(STATE_BYTES + statement->Ist.Put.offset,
                                 origin_of(translation, statement->Ist.Put.data)));
    } else if (statement->tag == Ist_Store) {
        IRExpr *value = statement->Ist.Store.data;
        store(translation, statement->Ist.Store.addr, size_of(translation, value), value, NULL);
    } else {
        follow_unusual(translation, statement);
    }
}

static void report_undecoded(Addr address) {
    struct trace_undecoded record = {.address = address};
    for (UInt i = 0; i < sizeof record.bytes; i++) {
        if (VG_(am_is_valid_for_client)(address + i, 1, VKI_PROT_READ)) {
            record.bytes[i] = ((const UChar *)address)[i];
        }
    }
    channel_begin(TRACE_UNDECODED, sizeof record);
    channel_write(&record, sizeof record);
    channel_flush();
}

/* Has every translation thrown away, and comes back to the same address. */
static void start_again(IRSB *out, Addr address) {
    addStmtToIRSB(out, IRStmt_Put(REGISTER(CMSTART), word(VKI_PAGE_SIZE)));
    addStmtToIRSB(out, IRStmt_Put(REGISTER(CMLEN), word(~(UWord)0 >> 1)));
    out->next = word(address);
    out->jumpkind = Ijk_InvalICache;
}

static void open_run(struct translation *translation, const IRSB *original,
                     const struct trace_watch *watch) {
    IRSB *out = translation->out;
    if (watch && watch->kind == WATCH_START) {
        call(out, NULL, HELPER(channel_pause), mkIRExprVec_0());
    } else if (watch && watch->kind > WATCH_START) {
        call(out, NULL, HELPER(heap_enter), mkIRExprVec_2(IRExpr_GSPTR(), word(watch->kind)));
    } else if (watch) {
        call(out, NULL, HELPER(call_enter),
             mkIRExprVec_3(IRExpr_GSPTR(), word(watch->function), word(watch->kind)));
    }
    if (has_begun) {
        struct run *run = run_measure(original);
        translation->compares_bytes = run->compares_bytes;
        translation->is_in_call = is_set(out, &running_is_in_call);
        call(out, translation->is_in_call, HELPER(call_step),
             mkIRExprVec_2(IRExpr_GSPTR(), word((UWord)run)));
        /* The step may have ended the call. */
        translation->is_in_call = is_set(out, &running_is_in_call);
    }
}

IRSB *instrument(VgCallbackClosure *closure, IRSB *original, const VexGuestLayout *layout,
                 const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                 IRType host_word) {
    (void)layout, (void)extents, (void)host, (void)guest_word, (void)host_word;
    struct translation translation = {.out = deepCopyIRSBExceptStmts(original)};
    const struct trace_watch *watch = channel_watch_at(closure->readdr);
    if (!has_begun && watch && watch->kind < WATCH_START) {
        has_begun = True;
        start_again(translation.out, closure->nraddr);
        return translation.out;
    }
    translation.shadows =
        VG_(calloc)(COST_CENTRE, (SizeT)original->tyenv->types_used + 1, sizeof(struct shadow));
    Bool is_open = False;
    for (Int i = 0; i < original->stmts_used; i++) {
        IRStmt *statement = original->stmts[i];
        addStmtToIRSB(translation.out, statement);
        if (!is_open && statement->tag == Ist_IMark) {
            is_open = True;
            open_run(&translation, original, watch);
        }
        if (is_open && has_begun) {
            follow(&translation, statement);
        }
    }
    if (original->jumpkind == Ijk_Ret) {
        call(translation.out, is_set(translation.out, &running_is_allocating), HELPER(heap_return),
             mkIRExprVec_1(IRExpr_GSPTR()));
    } else if (original->jumpkind == Ijk_NoDecode) {
        call(translation.out, NULL, HELPER(report_undecoded), mkIRExprVec_1(original->next));
    }
    VG_(free)(translation.shadows);
    return translation.out;
}
