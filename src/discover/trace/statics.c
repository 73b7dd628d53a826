/* Finds the global, static or thread-local variables that a word of a call belongs to. */
#include "base/text.h"
#include "discover/trace/analysis.h"

#include <limits.h>
#include <string.h>

enum {
    THREAD_HEADER_BYTES = 0x900 /* glibc's own, with the stack protector's value */
};

/* A program has its own copy of each variable of a library that it names, but not the type. */
static const struct binary_variable *with_type(const struct process *process,
                                               const struct binary_variable *variable) {
    for (size_t i = 0; variable->type->kind == DATA_OPAQUE && variable->root.symbol &&
                       variable->root.kind == ROOT_GLOBAL && i < process->mapped_count;
         i++) {
        const struct program_file *file = process->mapped[i].file;
        const struct binary_symbol *symbol =
            binary_object_named(file->binary, variable->root.symbol);
        if (symbol && symbol->is_exported && file->is_runtime) {
            return NULL;
        }
        const struct binary_variable *other =
            symbol && symbol->is_exported
                ? binary_variable_at(file->binary, symbol->address, variable->root.is_thread_local)
                : NULL;
        variable = other && other->type->kind != DATA_OPAQUE ? other : variable;
    }
    return variable;
}

static bool holds(const struct binary_variable *variable, uint64_t address) {
    return address - variable->address < variable->type->size;
}

/* How soon after the function's start the variable is declared. */
static unsigned distance_to(const struct binary_variable *variable, struct location function) {
    struct location at = variable->root.declared;
    return at.file && function.file && strcmp(at.file, function.file) == 0 ? at.line - function.line
                                                                           : UINT_MAX;
}

/* Routines may declare a COMMON block each in its own way. The function's own way is best. */
static const struct binary_variable *variable_at(struct attribution *attribution,
                                                 const struct program_file *file, uint64_t address,
                                                 bool is_thread_local) {
    const struct binary_variable *best = binary_variable_at(file->binary, address, is_thread_local);
    if (!best || best->root.kind != ROOT_COMMON || is_thread_local) {
        return best;
    }
    const struct binary_variable *last = attribution->last_common;
    if (last && last->root.symbol == best->root.symbol && holds(last, address)) {
        return last;
    }
    struct location function = attribution->subject->description.defined;
    const struct binary_variable *first = binary_variables(file->binary).items;
    uint64_t block = best->address - best->root.symbol_offset;
    for (size_t i = (size_t)(best - first); i-- > 0 && first[i].address >= block;) {
        const struct binary_variable *other = &first[i];
        if (holds(other, address) && distance_to(other, function) < distance_to(best, function)) {
            best = other;
        }
    }
    return attribution->last_common = best;
}

/* Each variable in the word. `bias` is where the file's address 0 lies. */
static bool walk_variables(struct attribution *attribution, struct walk *walk,
                           const struct program_file *file, uint64_t bias, bool is_thread_local) {
    struct subject *subject = attribution->subject;
    bool is_runtime_access = file->is_static && process_is_foreign(attribution->process, subject,
                                                                   walk->cell.instruction);
    bool is_found = false;
    for (uint64_t next = walk->cell.address; next - walk->cell.address < TRACE_WORD; next++) {
        bool is_touched = (walk->cell.read | walk->cell.written) >> (next - walk->cell.address) & 1;
        const struct binary_variable *placed =
            is_touched ? variable_at(attribution, file, next - bias, is_thread_local) : NULL;
        if (!placed) {
            continue;
        }
        is_found = true;
        next = bias + placed->address + placed->type->size - 1;
        const struct binary_variable *variable = with_type(attribution->process, placed);
        if (!variable || (is_runtime_access && variable->type->kind == DATA_OPAQUE)) {
            walk->is_passed_over = true;
            continue;
        }
        struct node *root = tally_root(walk->tally, variable, &variable->root, variable->type);
        const struct data_type *inner = variable->type;
        while (inner->kind == DATA_ARRAY && !inner->is_const) {
            inner = inner->target;
        }
        root->is_constant = inner->is_const ||
                            text_starts_with(variable->root.name, "vtable for") ||
                            (!is_thread_local && !file_is_writable(file, placed->address));
        walk_object(walk, &(struct spot){.node = root}, bias + placed->address);
    }
    return is_found;
}

/* The loader numbers the files that have thread-locals in the order that it loads them. */
static bool walk_thread_locals(struct attribution *attribution, struct walk *walk) {
    const struct process *process = attribution->process;
    const struct call *call = attribution->call;
    size_t module = 0;
    bool is_found = false;
    for (size_t i = 0; i < process->mapped_count && module < call->head->module_count; i++) {
        const struct program_file *file = process->mapped[i].file;
        uint64_t size = binary_facts(file->binary)->thread_local_size;
        uint64_t start = size ? call->modules[module++] : 0;
        if (!start || walk->cell.address + (TRACE_WORD - 1) - start >= size + (TRACE_WORD - 1)) {
            continue;
        }
        /* Two files' blocks may share a word. */
        bool is_foreign = file_is_foreign(file, attribution->subject);
        walk->is_passed_over |= is_foreign;
        is_found |= !is_foreign && walk_variables(attribution, walk, file, start, true);
    }
    walk->is_passed_over |= walk->cell.address - call->head->thread_pointer < THREAD_HEADER_BYTES;
    return is_found || walk->is_passed_over;
}

/* What a file holds outside its variables is literals and the linker's tables. */
bool walk_static(struct attribution *attribution, struct walk *walk) {
    const struct mapped_file *mapped = process_file_at(attribution->process, walk->cell.address);
    if (!mapped) {
        return walk_thread_locals(attribution, walk);
    }
    if (file_is_foreign(mapped->file, attribution->subject)) {
        return walk->is_passed_over = true;
    }
    return walk_variables(attribution, walk, mapped->file, mapped->bias, false) ||
           !walk->cell.written;
}
