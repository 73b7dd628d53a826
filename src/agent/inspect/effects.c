/* Finds the globals and the callees that instructions name. */
#include "agent/inspect/effects.h"

#include "base/text.h"
#include "discover/trace/impurities.h"

#include <string.h>

enum {
    MOST_CALLEE_BYTES = 1 << 19 /* in all, which takes about a second */
};

static bool is_writable(const struct binary *binary, uint64_t address) {
    const struct binary_facts *facts = binary_facts(binary);
    for (size_t i = 0; i < facts->segment_count; i++) {
        if (address - facts->segments[i].address < facts->segments[i].size) {
            return facts->segments[i].is_writable;
        }
    }
    return false;
}

/* Null unless the address may be a variable's. */
static const char *variable_at(struct follower *follower, struct binary *binary, uint64_t address) {
    if (!is_writable(binary, address)) {
        return NULL;
    }
    const struct binary_symbol *symbol = binary_symbol_at(binary, address);
    if (!symbol || symbol->kind != SYMBOL_OBJECT) {
        return UNNAMED_VARIABLE;
    }
    names_add(follower->arena, &follower->usage.globals, symbol->name);
    return symbol->name;
}

/* A slot that the loader fills may hold the address of a function or a constant too. */
static const char *variable_looked_up(struct follower *follower, struct binary *binary,
                                      uint64_t slot) {
    const struct binary_symbol *holder = binary_symbol_at(binary, slot);
    if ((holder && holder->size > 0) || !is_writable(binary, slot)) {
        return NULL;
    }
    const char *name = binary_looked_up_at(binary, slot);
    if (!name) {
        return variable_at(follower, binary,
                           table_target(binary, (struct jump_table){.address = slot}, 0));
    }
    const struct binary_symbol *symbol = binary_object_named(binary, name);
    if (symbol && (symbol->kind == SYMBOL_THREAD_LOCAL || is_writable(binary, symbol->address))) {
        names_add(follower->arena, &follower->usage.globals, name);
    }
    return name;
}

void effects_note_globals(struct follower *follower, struct binary *binary,
                          const struct instruction *instruction) {
    const ZydisDecodedInstructionRaw *raw = &instruction->decoded.raw;
    follower->named = follower->named_outright = follower->looked_up = NULL;
    if (instruction->is_rip_relative) {
        follower->looked_up = variable_looked_up(follower, binary, instruction->target);
        follower->named = variable_at(follower, binary, instruction->target);
    } else if (!binary_facts(binary)->is_position_independent) {
        follower->named = variable_at(follower, binary, (uint64_t)raw->disp.value);
        follower->named_outright = variable_at(follower, binary, raw->imm[0].value.u);
    }
}

static const struct binary_symbol *exported_function(struct binary *binary, const char *name) {
    struct binary_symbols all = binary_symbols(binary);
    for (const struct binary_symbol *symbol = all.items; symbol < all.items + all.count; symbol++) {
        if (symbol->is_exported && symbol->kind == SYMBOL_FUNCTION &&
            strcmp(symbol->name, name) == 0) {
            return symbol;
        }
    }
    return NULL;
}

static void add_callee(struct arena *arena, struct usage *usage,
                       const struct binary_symbol *callee) {
    for (size_t i = 0; i < usage->callee_count; i++) {
        if (usage->callees[i].address == callee->address) {
            return;
        }
    }
    ARENA_APPEND(arena, usage->callees, usage->callee_count, *callee);
}

void effects_note_call(struct follower *follower, struct binary *binary,
                       const struct instruction *branch, const char *callee) {
    const struct binary_symbol *own =
        branch->is_direct_branch ? binary_symbol_at(binary, branch->target) : NULL;
    if (own) {
        add_callee(follower->arena, &follower->usage, own);
    } else if (callee) {
        names_add(follower->arena, &follower->usage.imports, callee);
    }
}

static void add_all(struct arena *arena, struct names *names, struct names more) {
    for (size_t i = 0; i < more.count; i++) {
        names_add(arena, names, more.items[i]);
    }
}

/* A function's own static has a dot in its symbol, or in C++ one of these starts. It is mostly a
 * cache or room to work in. Only the maths library names errno. */
static void add_outputs(struct arena *arena, struct names *outputs, struct names written) {
    for (size_t i = 0; i < written.count; i++) {
        const char *name = written.items[i];
        if (!strchr(name, '.') && !text_starts_with(name, "_ZZ") &&
            !text_starts_with(name, "_ZGV") && strcmp(name, UNNAMED_VARIABLE) != 0 &&
            strcmp(name, "errno") != 0) {
            names_add(arena, outputs, name);
        }
    }
}

/* A library calls its own exported functions through the loader. A callee that prints is mostly a
 * handler of errors, whose globals are no results. */
struct names effects_add_callees(struct arena *arena, struct binary *binary, struct usage *usage) {
    struct names outputs = {0};
    add_outputs(arena, &outputs, usage->written_globals);
    size_t bytes = 0;
    for (size_t next = 0, import = 0; bytes < MOST_CALLEE_BYTES; next++) {
        while (import < usage->imports.count) {
            const struct binary_symbol *own =
                exported_function(binary, usage->imports.items[import++]);
            if (own) {
                add_callee(arena, usage, own);
            }
        }
        if (next == usage->callee_count) {
            break;
        }
        const struct binary_symbol callee = usage->callees[next];
        const struct usage more = usage_of(arena, binary, &callee, NULL);
        bytes += callee.size;
        if (effects_impure_calls(arena, &more).count == 0) {
            add_outputs(arena, &outputs, more.written_globals);
        }
        add_all(arena, &usage->globals, more.globals);
        add_all(arena, &usage->written_globals, more.written_globals);
        add_all(arena, &usage->imports, more.imports);
        for (size_t i = 0; i < more.callee_count; i++) {
            add_callee(arena, usage, &more.callees[i]);
        }
    }
    return outputs;
}

/* A call that ends the program leaves no capture, so that no model learns its inputs. */
struct names effects_impure_calls(struct arena *arena, const struct usage *usage) {
    struct names impure = {0};
    for (size_t i = 0; i < usage->imports.count; i++) {
        enum remark_kind kind = IMPURE_IO;
        if (impurity_of_function(usage->imports.items[i], &kind) && kind != IMPURE_EXIT &&
            kind != IMPURE_LOCK) {
            names_add(arena, &impure, usage->imports.items[i]);
        }
    }
    return impure;
}
