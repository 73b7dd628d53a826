/* Follows a function's pointer parameters along all of its branches, until nothing changes. */
#include "agent/inspect/pointers.h"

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

static bool starts_with_any(const char *name, const char *const *starts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (text_starts_with(name, starts[i])) {
            return true;
        }
    }
    return false;
}

/* Pointers often still lie in the argument registers at a call of sin or pow. */
static bool takes_only_numbers(const char *name) {
    static const char *const helpers[] = {"__powi",   "__muldc3", "__divdc3",
                                          "__mulsc3", "__divsc3", "_gfortran_pow_"};
    static const char *const with_pointers[] = {"sincos", "modf", "frexp", "remquo", "fe"};
    if (starts_with_any(name, with_pointers, COUNT_OF(with_pointers)) || strstr(name, "_r")) {
        return false;
    }
    void *library = dlopen(LIBM_SO, RTLD_LAZY);
    Dl_info found = {0};
    bool is_mathematical =
        library && dladdr(dlsym(library, name), &found) && strstr(found.dli_fname, LIBM_SO);
    if (library) {
        dlclose(library);
    }
    return is_mathematical || starts_with_any(name, helpers, COUNT_OF(helpers));
}

static bool never_returns(const char *name) {
    static const char *const starts[] = {"__stack_chk_fail", "__assert_fail", "_gfortran_stop_",
                                         "_gfortran_error_stop_", "_gfortran_runtime_error"};
    return strcmp(name, "abort") == 0 || strcmp(name, "exit") == 0 ||
           starts_with_any(name, starts, COUNT_OF(starts));
}

static void follow_call(struct flow *flow, const char *callee) {
    struct follower *follower = &flow->follower;
    struct pointers *now = &follower->now;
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
    if (!callee || !takes_only_numbers(callee)) {
        /* A cold part, a tail call, or a switch that may have cases beyond those found. */
        for (size_t i = 0; i < REGISTER_COUNT; i++) {
            pointers_lose(follower, blurred(follower->now.registers[i].origins));
        }
    }
}

static bool is_writable(const struct binary *binary, uint64_t address) {
    const struct binary_facts *facts = binary_facts(binary);
    for (size_t i = 0; i < facts->segment_count; i++) {
        if (address - facts->segments[i].address < facts->segments[i].size) {
            return facts->segments[i].is_writable;
        }
    }
    return false;
}

static void note_global(struct flow *flow, uint64_t address) {
    struct usage *usage = &flow->follower.usage;
    const char *looked_up = binary_looked_up_at(flow->binary, address);
    const struct binary_symbol *symbol = looked_up ? binary_object_named(flow->binary, looked_up)
                                                   : binary_symbol_at(flow->binary, address);
    if (!symbol || symbol->kind != SYMBOL_OBJECT || !is_writable(flow->binary, symbol->address)) {
        return;
    }
    for (size_t i = 0; i < usage->global_count; i++) {
        if (usage->globals[i] == symbol->name) {
            return;
        }
    }
    ARENA_APPEND(flow->follower.arena, usage->globals, usage->global_count, symbol->name);
}

static void follow(struct flow *flow, const struct instruction *instruction) {
    struct jump_table table = instruction_table(instruction);
    if (is_within(flow, table_target(flow->binary, table, 0))) {
        flow->table = table;
    }
    switch (instruction->decoded.meta.category) {
    case ZYDIS_CATEGORY_CALL:
        follow_call(flow, callee_name(flow->binary, instruction));
        break;
    case ZYDIS_CATEGORY_COND_BR:
        follow_jump(flow, instruction);
        break;
    case ZYDIS_CATEGORY_UNCOND_BR:
        follow_jump(flow, instruction);
        flow->is_reached = false;
        break;
    case ZYDIS_CATEGORY_RET:
        flow->is_reached = false;
        break;
    default:
        pointers_step(&flow->follower, instruction);
        if (instruction->is_rip_relative) {
            note_global(flow, instruction->target);
        }
    }
}

/* One pass over the function, by address. False if it had to give up. */
static bool sweep(struct flow *flow, size_t *budget) {
    const struct binary_symbol *function = flow->function;
    struct instruction instruction = {.end = function->address};
    flow->is_reached = flow->must_repeat = false;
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
    follower->now.registers[RSP].origins = FROM_STACK;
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
    seat_pointers(&flow.follower, signature);
    flow.arrivals[0] = arena_copy(arena, &flow.follower.now, 1, sizeof flow.follower.now);
    for (size_t budget = MOST_FOLLOWED_INSTRUCTIONS; flow.must_repeat;) {
        if (!sweep(&flow, &budget)) {
            return unknown;
        }
    }
    return flow.follower.usage;
}
