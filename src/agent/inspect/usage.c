/* Follows a function's pointer parameters along all of its branches, until nothing changes. */
#include "agent/inspect/pointers.h"

#include "agent/inspect/effects.h"
#include "base/text.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

enum {
    RETURN_ADDRESS_BYTES = 8,
    /* A second or so. Past this many instructions, every pointer counts as lost. */
    MOST_FOLLOWED_INSTRUCTIONS = 2000000,
    MOST_FUNCTION_BYTES = 1 << 20
};

static const unsigned argument_registers[] = {RDI, RSI, RDX, RCX, R8, R9};
static const unsigned scratch_registers[] = {RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11};

struct flow {
    struct follower follower;
    struct binary *binary;
    const struct binary_symbol *function;
    struct pointers **arrivals; /* by offset into the function: what jumps bring there */
    bool is_reached;            /* by the instruction before */
    struct jump_table table;    /* the last that was named */
    bool must_repeat;
};

/* Null if it is not known. A library's function is reached through a slot that the loader fills. */
static const char *callee_name(struct binary *binary, const struct instruction *branch) {
    struct instruction stub = *branch;
    if (branch->is_direct_branch) {
        const struct binary_symbol *symbol = binary_symbol_at(binary, branch->target);
        if (symbol) {
            return symbol->address == branch->target && !symbol_is_cold_part(symbol) ? symbol->name
                                                                                     : NULL;
        }
        bool is_known = instruction_at(binary, branch->target, &stub) &&
                        (stub.decoded.mnemonic != ZYDIS_MNEMONIC_ENDBR64 ||
                         instruction_at(binary, stub.end, &stub));
        if (!is_known || stub.decoded.mnemonic != ZYDIS_MNEMONIC_JMP) {
            return NULL;
        }
    }
    return stub.is_rip_relative ? binary_looked_up_at(binary, stub.target) : NULL;
}

void names_add(struct arena *arena, struct names *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return;
        }
    }
    ARENA_APPEND(arena, names->items, names->count, name);
}

/* Pointers often still lie in the argument registers at a call of sin or pow. */
static bool takes_only_numbers(const char *name) {
    static const char *const helpers[] = {"__powi",   "__muldc3", "__divdc3",
                                          "__mulsc3", "__divsc3", "_gfortran_pow_"};
    static const char *const with_pointers[] = {"sincos", "modf", "frexp", "remquo", "fe"};
    if (text_starts_with_any(name, with_pointers, COUNT_OF(with_pointers)) || strstr(name, "_r")) {
        return false;
    }
    void *library = dlopen(LIBM_SO, RTLD_LAZY);
    Dl_info found = {0};
    bool is_mathematical =
        library && dladdr(dlsym(library, name), &found) && strstr(found.dli_fname, LIBM_SO);
    if (library) {
        dlclose(library);
    }
    return is_mathematical || text_starts_with_any(name, helpers, COUNT_OF(helpers));
}

static bool never_returns(const char *name) {
    static const char *const starts[] = {"__stack_chk_fail", "__assert_fail", "_gfortran_stop_",
                                         "_gfortran_error_stop_", "_gfortran_runtime_error"};
    return strcmp(name, "abort") == 0 || strcmp(name, "exit") == 0 ||
           text_starts_with_any(name, starts, COUNT_OF(starts));
}

static void follow_call(struct flow *flow, const struct instruction *call) {
    struct follower *follower = &flow->follower;
    struct pointers *now = &follower->now;
    const char *callee = callee_name(flow->binary, call);
    effects_note_call(follower, flow->binary, call, callee);
    if (callee && never_returns(callee)) {
        flow->is_reached = false;
        return;
    }
    if (callee && takes_only_numbers(callee)) {
        for (size_t i = 0; i < COUNT_OF(scratch_registers); i++) {
            now->registers[scratch_registers[i]] = (struct pointer){0};
        }
        return;
    }
    /* gcc may keep a value in any register that it knows the callee to leave alone. */
    for (size_t i = 0; i < COUNT_OF(scratch_registers); i++) {
        pointers_lose(follower, now->registers[scratch_registers[i]]);
        now->registers[scratch_registers[i]] = (struct pointer){0};
    }
    for (size_t i = 0; i < now->slot_count; i++) {
        pointers_lose(follower,
                      now->slots[i].may_be_argument ? now->slots[i].held : (struct pointer){0});
    }
    if (callee && strcmp(callee, "__tls_get_addr") == 0) {
        now->registers[RAX].variable = THREAD_VARIABLE;
    }
}

static bool is_within(const struct flow *flow, uint64_t address) {
    return address - flow->function->address < flow->function->size;
}

/* False if the target is outside the function. */
static bool arrive(struct flow *flow, const struct instruction *jump, uint64_t target) {
    if (!is_within(flow, target)) {
        return false;
    }
    struct follower *follower = &flow->follower;
    struct pointers **arrival = &flow->arrivals[target - flow->function->address];
    bool changed = !*arrival || pointers_join(follower, *arrival);
    if (!*arrival) {
        *arrival = arena_copy(follower->arena, &follower->now, 1, sizeof follower->now);
    }
    flow->must_repeat = flow->must_repeat || (changed && target <= jump->address);
    return true;
}

static void note_exit(struct follower *follower) {
    struct usage *usage = &follower->usage;
    ARENA_APPEND(follower->arena, usage->exits, usage->exit_count, follower->now.made);
}

static void follow_jump(struct flow *flow, const struct instruction *jump) {
    struct follower *follower = &flow->follower;
    if (jump->is_direct_branch && arrive(flow, jump, jump->target)) {
        return;
    }
    for (size_t i = 0; !jump->is_direct_branch &&
                       arrive(flow, jump, table_target(flow->binary, flow->table, i));) {
        i++;
    }
    const char *callee = callee_name(flow->binary, jump);
    effects_note_call(follower, flow->binary, jump, callee);
    if (callee) {
        note_exit(follower);
    }
    if (!callee || !takes_only_numbers(callee)) {
        /* A cold part, a tail call, or a switch that may have cases beyond those found. */
        for (size_t i = 0; i < REGISTER_COUNT; i++) {
            pointers_lose(follower, blurred(follower->now.registers[i].origins));
        }
    }
}

static void follow(struct flow *flow, const struct instruction *instruction) {
    struct jump_table table = instruction_table(instruction);
    if (is_within(flow, table_target(flow->binary, table, 0))) {
        flow->table = table;
    }
    switch (instruction->decoded.meta.category) {
    case ZYDIS_CATEGORY_CALL:
        follow_call(flow, instruction);
        break;
    case ZYDIS_CATEGORY_COND_BR:
        follow_jump(flow, instruction);
        break;
    case ZYDIS_CATEGORY_UNCOND_BR:
        follow_jump(flow, instruction);
        flow->is_reached = false;
        break;
    case ZYDIS_CATEGORY_RET:
        note_exit(&flow->follower);
        flow->is_reached = false;
        break;
    default:
        effects_note_globals(&flow->follower, flow->binary, instruction);
        pointers_step(&flow->follower, instruction);
    }
}

/* One pass over the function, by address. False if it had to give up. */
static bool sweep(struct flow *flow, size_t *budget) {
    const struct binary_symbol *function = flow->function;
    struct instruction instruction = {.end = function->address};
    flow->is_reached = flow->must_repeat = false;
    flow->follower.usage.exit_count = 0;
    flow->follower.usage.exits = NULL;
    while (instruction.end - function->address < function->size) {
        struct pointers *arrival = flow->arrivals[instruction.end - function->address];
        if ((*budget)-- == 0 || !instruction_at(flow->binary, instruction.end, &instruction)) {
            return false;
        }
        if (arrival) {
            if (flow->is_reached) {
                pointers_join(&flow->follower, arrival);
            }
            flow->follower.now = *arrival;
            flow->is_reached = true;
        }
        if (flow->is_reached) {
            follow(flow, &instruction);
        }
    }
    return true;
}

static void seat_pointers(struct follower *follower, const struct signature *signature) {
    struct seating seating = signature_seat(follower->arena, signature);
    follower->now.registers[R10].variable = HOST_VARIABLE; /* the static chain */
    for (size_t i = 0; i < signature->parameter_count && i < MOST_FOLLOWED; i++) {
        const struct seat *seat = &seating.parameters[i];
        struct pointer pointer = {.origins = UINT64_C(1) << i};
        if (signature->parameters[i].is_pointer && seat->in_memory) {
            pointers_store(
                follower, &follower->now,
                (struct slot){(int64_t)seat->offset + RETURN_ADDRESS_BYTES, pointer, false});
        } else if (signature->parameters[i].is_pointer) {
            follower->now.registers[argument_registers[seat->registers[0]]] = pointer;
        }
    }
}

struct usage usage_of(struct arena *arena, struct binary *binary,
                      const struct binary_symbol *function, const struct signature *signature) {
    const struct usage unknown = {.lost = UINT64_MAX};
    if (function->size == 0 || function->size > MOST_FUNCTION_BYTES) {
        return unknown;
    }
    struct flow flow = {.follower = {.arena = arena},
                        .binary = binary,
                        .function = function,
                        .arrivals = ARENA_NEW(arena, struct pointers *, function->size),
                        .must_repeat = true};
    flow.follower.now.registers[RSP].origins = FROM_STACK;
    if (signature) {
        seat_pointers(&flow.follower, signature);
    }
    flow.arrivals[0] = arena_copy(arena, &flow.follower.now, 1, sizeof flow.follower.now);
    for (size_t budget = MOST_FOLLOWED_INSTRUCTIONS; flow.must_repeat;) {
        if (!sweep(&flow, &budget)) {
            return unknown;
        }
    }
    return flow.follower.usage;
}
