/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the instructions and the floating-point operations of a run, once, as it is translated. */
#include "discover/tracer/tracer.h"

struct arithmetic {
    IROp operation;
    UChar floats;
    UChar doubles;
};

/* clang-format off */
#define EVERY_WIDTH(name) \
    {Iop_##name##F32, 1, 0}, {Iop_##name##32F0x4, 1, 0}, \
    {Iop_##name##32Fx4, 4, 0}, {Iop_##name##32Fx8, 8, 0}, \
    {Iop_##name##F64, 0, 1}, {Iop_##name##64F0x2, 0, 1}, \
    {Iop_##name##64Fx2, 0, 2}, {Iop_##name##64Fx4, 0, 4}

/* Valgrind takes a fused multiply-add apart into its lanes. */
static const struct arithmetic table[] = {
    EVERY_WIDTH(Add), EVERY_WIDTH(Sub), EVERY_WIDTH(Mul), EVERY_WIDTH(Div), EVERY_WIDTH(Sqrt),
    {Iop_MAddF32, 2, 0}, {Iop_MSubF32, 2, 0}, {Iop_MAddF64, 0, 2}, {Iop_MSubF64, 0, 2},
    {Iop_RecipEst32F0x4, 1, 0}, {Iop_RecipEst32Fx4, 4, 0}, {Iop_RecipEst32Fx8, 8, 0},
    {Iop_RSqrtEst32F0x4, 1, 0}, {Iop_RSqrtEst32Fx4, 4, 0}, {Iop_RSqrtEst32Fx8, 8, 0},
    {Iop_SinF64, 0, 1}, {Iop_CosF64, 0, 1}, {Iop_TanF64, 0, 1}, {Iop_AtanF64, 0, 1},
    {Iop_Yl2xF64, 0, 1}, {Iop_Yl2xp1F64, 0, 1}, {Iop_2xm1F64, 0, 1},
};
/* clang-format on */

static IROp operation_of(const IRExpr *value) {
    switch (value->tag) {
    case Iex_Unop:
        return value->Iex.Unop.op;
    case Iex_Binop:
        return value->Iex.Binop.op;
    case Iex_Triop:
        return value->Iex.Triop.details->op;
    case Iex_Qop:
        return value->Iex.Qop.details->op;
    default:
        return Iop_INVALID;
    }
}

/* `first` is the instruction's first operation. One that adds in some lanes and subtracts in the
 * others is translated as both in all lanes, so only the first kind counts. */
static void count(struct run *run, IROp operation, IROp *first) {
    for (UInt i = 0; operation != Iop_INVALID && i < sizeof table / sizeof *table; i++) {
        if (table[i].operation == operation && (*first == Iop_INVALID || *first == operation)) {
            *first = operation;
            run->float_flops += table[i].floats;
            run->double_flops += table[i].doubles;
        }
    }
}

static void note_special(struct run *run, const HChar *helper) {
    run->compares_bytes |= VG_(strstr)(helper, "PCMPxSTRx") != NULL;
    Bool is_clock = VG_(strstr)(helper, "RDTSC") != NULL;
    if (is_clock || VG_(strstr)(helper, "RDRAND") || VG_(strstr)(helper, "RDSEED")) {
        run->event = is_clock ? EVENT_CLOCK : EVENT_RANDOM;
        run->event_site = run->last;
    }
}

struct run *run_measure(const IRSB *block) {
    struct run *run = VG_(perm_malloc)(sizeof *run, sizeof(Addr));
    *run = (struct run){.ends_in_call = block->jumpkind == Ijk_Call};
    IROp first = Iop_INVALID;
    Bool jumps_through_slot = False;
    for (Int i = 0; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_IMark) {
            run->last = statement->Ist.IMark.addr;
            run->address = run->instructions++ ? run->address : run->last;
            run->size += statement->Ist.IMark.len;
            first = Iop_INVALID;
        } else if (statement->tag == Ist_WrTmp) {
            const IRExpr *value = statement->Ist.WrTmp.data;
            IROp operation = operation_of(value);
            count(run, operation, &first);
            run->compares_bytes |= operation == Iop_CmpEQ8x16 || operation == Iop_CmpEQ8x32;
            jumps_through_slot |= value->tag == Iex_Load &&
                                  value->Iex.Load.addr->tag == Iex_Const &&
                                  block->next->tag == Iex_RdTmp &&
                                  block->next->Iex.RdTmp.tmp == statement->Ist.WrTmp.tmp;
        } else if (statement->tag == Ist_Dirty) {
            note_special(run, statement->Ist.Dirty.details->cee->name);
        }
    }
    run->is_stub = run->instructions <= 2 && block->jumpkind == Ijk_Boring && jumps_through_slot;
    return run;
}
