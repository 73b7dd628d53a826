/* Steps from each frame to its caller's. */
#include "agent/sampler/unwind.h"

#include "agent/sampler/expression.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    RED_ZONE = 128, /* bytes below the stack pointer that a function may use */
    LARGEST_GUESSED_FRAME = 64 << 10,
    PAGE = 4096
};

/* Empty on another stack than the thread's own, such as a coroutine's. The bounds of a stack with
 * no limit may take in the heap, so the kernel is asked whether there are holes. */
static struct address_range readable_part(struct address_range bounds, uintptr_t pointer) {
    uintptr_t low = pointer - RED_ZONE;
    uintptr_t page = low - low % PAGE;
    bool is_readable = low >= bounds.low && low < bounds.high &&
                       syscall(SYS_msync, page, bounds.high - page, MS_ASYNC) == 0;
    return (struct address_range){low, is_readable ? bounds.high : low};
}

static struct frame_view interrupted_view(const ucontext_t *context, struct address_range bounds) {
    static const int places[REGISTER_COUNT] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                               REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                               REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    struct frame_view view;
    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        view.registers[i] = (uint64_t)context->uc_mcontext.gregs[places[i]];
    }
    view.readable = readable_part(bounds, view.registers[STACK_POINTER]);
    return view;
}

/* 0 if it cannot be known, which matters only if an outer frame depends on it. */
static uint64_t recover(const struct rule *rule, const struct frame_view *view, uint64_t base) {
    uint64_t value = base;
    switch (rule->kind) {
    case RULE_AT_OFFSET:
        return view_read(view, base + rule->number, &value) ? value : 0;
    case RULE_IS_OFFSET:
        return base + rule->number;
    case RULE_IN_REGISTER:
        return rule->number < REGISTER_COUNT ? view->registers[rule->number] : 0;
    case RULE_AT_EXPRESSION:
        return expression_evaluate(rule->expression, view, &value) && view_read(view, value, &value)
                   ? value
                   : 0;
    case RULE_IS_EXPRESSION:
        return expression_evaluate(rule->expression, view, &value) ? value : 0;
    default:
        return 0;
    }
}

static bool step_out(const struct frame_rules *rules, struct frame_view *view) {
    uint64_t base = 0;
    if (rules->base_expression.at) {
        if (!expression_evaluate(rules->base_expression, view, &base)) {
            return false;
        }
    } else if (rules->base_register < REGISTER_COUNT) {
        base = view->registers[rules->base_register] + rules->base_offset;
    }
    struct frame_view caller = *view;
    caller.registers[STACK_POINTER] = base;
    caller.registers[RETURN_ADDRESS] = 0;
    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        if (rules->registers[i].kind != RULE_SAME) {
            caller.registers[i] = recover(&rules->registers[i], view, base);
        }
    }
    *view = caller;
    return caller.registers[RETURN_ADDRESS] != 0;
}

/* For an object with gaps, the loader gives the bounds of one segment: take that of the tables. */
static bool find_entry(struct dl_find_object object, uintptr_t instruction,
                       struct frame_entry *entry) {
    void *tables = object.dlfo_eh_frame;
    return tables && _dl_find_object(tables, &object) == 0 &&
           frame_rules_find(&object, instruction, entry);
}

/* Adds frames from this one outwards. False if the last of them has no table. */
static bool follow(struct frame_view view, bool was_interrupted, struct call_stack *stack) {
    struct frame_entry entry = {.is_signal_return = was_interrupted};
    do {
        /* A return address lies after its call, and so perhaps in the next function. */
        uintptr_t instruction = view.registers[RETURN_ADDRESS] - !entry.is_signal_return;
        struct dl_find_object object;
        bool is_in_file = _dl_find_object((void *)instruction, &object) == 0;
        bool has_entry = is_in_file && find_entry(object, instruction, &entry);
        stack->frames[stack->depth++] = (struct stack_frame){
            is_in_file ? object.dlfo_link_map : NULL, has_entry ? entry.function : instruction};
        if (!has_entry) {
            return false;
        }
        stack->is_whole = entry.rules.registers[RETURN_ADDRESS].kind == RULE_UNDEFINED;
    } while (stack->depth < MOST_FRAMES && step_out(&entry.rules, &view));
    return true;
}

/* Handwritten assembly, such as the kernels of OpenBLAS, may have no table. Its return address is
 * taken to be the first word of the stack from which the tables lead all the way out. A frame
 * without a name marks the guess. */
static void guess_callers(struct frame_view view, struct call_stack *stack) {
    uint64_t *pointer = &view.registers[STACK_POINTER];
    uint64_t end = *pointer + LARGEST_GUESSED_FRAME;
    size_t steps = 0;
    stack->frames[1] = (struct stack_frame){0};
    while (*pointer < end && steps < MOST_FRAMES &&
           view_read(&view, *pointer, &view.registers[RETURN_ADDRESS])) {
        *pointer += sizeof *pointer;
        stack->depth = 2;
        stack->is_whole = false;
        follow(view, false, stack);
        /* An entry point alone is the address of one, and no chain of calls. */
        if (stack->is_whole && stack->depth > 3) {
            return;
        }
        steps += stack->depth - 3;
    }
    stack->depth = 1;
    stack->is_whole = false;
}

void unwind(const ucontext_t *context, struct address_range bounds, struct call_stack *stack) {
    struct frame_view view = interrupted_view(context, bounds);
    stack->depth = 0;
    stack->is_whole = false;
    if (!follow(view, true, stack) && stack->depth == 1 && stack->frames[0].map) {
        guess_callers(view, stack);
    }
}
