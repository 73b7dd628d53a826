/* Turns registers into the pointers of a binding's locals, and results back into registers. */
#include "agent/route.h"

#include "runtime/surrogate.h"

#include <alloca.h>
#include <string.h>

_Static_assert(offsetof(struct detour, resume) == DETOUR_RESUME &&
                   offsetof(struct detour, gate) == DETOUR_GATE &&
                   offsetof(struct detour, calls) == DETOUR_CALLS &&
                   offsetof(struct detour, handle) == DETOUR_HANDLE &&
                   offsetof(struct detour, stack_bytes) == DETOUR_STACK_BYTES &&
                   offsetof(struct detour, x87_results) == DETOUR_X87_RESULTS,
               "the stub reads a detour");
_Static_assert(STRIPES == 1 << STRIPE_BITS &&
                   MOST_FUNCTIONS * sizeof(uint64_t) == 1 << STRIPE_BYTES_BITS,
               "the stub counts on the board");
_Static_assert(sizeof(phasm_mode) == sizeof(uint32_t) && PHASM_MODE_ORIGINAL == 0,
               "a mode can be a gate");

/* The runtime reads it as whatever type the binding says. */
typedef uint64_t __attribute__((may_alias)) word;

enum {
    /* A call that is being watched takes 5 KiB of stack, which a deep recursion could not spare.
     * Calls within so many go straight to the original. */
    MOST_WATCHED = 16
};

const uint32_t route_closed_gate = 1;

/* Calls may be left by longjmp, so these are addresses on the stack: one that lies below the
 * current frame is of a call that has ended. */
static _Thread_local struct {
    uintptr_t in_runtime; /* or 0. The runtime may itself call a replaced function of libm. */
    size_t depth;
    uintptr_t watched[MOST_WATCHED]; /* each a phasm_call */
    bool explores[MOST_WATCHED];
} thread __attribute__((tls_model("initial-exec")));

struct passage {
    const struct route *route;
    struct registers *registers;
    unsigned char *stack;
    word *scratch;
};

static inline word *words_at(struct spot spot, struct registers *registers, unsigned char *stack) {
    return (word *)(void *)((spot.on_stack ? stack : registers->bytes) + spot.offset);
}

/* Nearly always one word, for which memcpy would cost several times as much. */
static inline void copy_words(word *to, const word *from, size_t count) {
    if (count == 1) {
        *to = *from;
    } else if (count > 1) {
        memcpy(to, from, count * sizeof *to);
    }
}

static inline void take_value(const struct passage *passage, const struct local *local,
                              struct registers *registers, word *value) {
    for (size_t i = 0; i < 2; i++) {
        copy_words(value + local->starts[i], words_at(local->spots[i], registers, passage->stack),
                   local->words[i]);
    }
}

static inline void put_value(const struct passage *passage, const struct local *local,
                             struct registers *registers) {
    word *value = passage->scratch + local->room;
    if (local->spare_bits) {
        word high = *value << local->spare_bits;
        *value = local->is_signed ? (word)((int64_t)high >> local->spare_bits)
                                  : high >> local->spare_bits;
    }
    for (size_t i = 0; i < 2; i++) {
        copy_words(words_at(local->spots[i], registers, passage->stack), value + local->starts[i],
                   local->words[i]);
    }
}

static void demote(const word *from, word *to) {
    double wide = 0;
    memcpy(&wide, from, sizeof wide);
    float narrow = (float)wide;
    memcpy(to, &narrow, sizeof narrow);
}

static void promote(const word *from, word *to) {
    float narrow = 0;
    memcpy(&narrow, from, sizeof narrow);
    double wide = (double)narrow;
    memcpy(to, &wide, sizeof wide);
}

static inline const void *pointer_for(const struct passage *passage, const struct local *local) {
    word *first = words_at(local->spots[0], passage->registers, passage->stack);
    word *value = passage->scratch + local->room;
    if (local->kind == LOCAL_COPIED) {
        take_value(passage, local, passage->registers, value);
    } else if (local->kind == LOCAL_POINTER) {
        return (const void *)*first;
    } else if (local->kind == LOCAL_IN_PLACE) {
        return first;
    } else if (local->kind == LOCAL_PROMOTED) {
        demote(first, value);
    } else {
        size_t last = local->words[1] ? 1 : 0;
        for (size_t i = 0; i < local->starts[last] + local->words[last]; i++) {
            value[i] = 0;
        }
    }
    return value;
}

static bool was_changed(const struct passage *passage, const struct local *local) {
    const word *value = passage->scratch + local->room;
    word given[VECTOR_BYTES / sizeof(word)] = {0};
    if (local->kind == LOCAL_PROMOTED) {
        demote(words_at(local->spots[0], passage->registers, passage->stack), given);
        return memcmp(given, value, sizeof(float)) != 0;
    }
    take_value(passage, local, passage->registers, given);
    bool changed = false;
    for (size_t i = 0; i < 2; i++) {
        size_t start = local->starts[i];
        changed |= memcmp(given + start, value + start, local->words[i] * sizeof(word)) != 0;
    }
    return changed;
}

/* Exploring makes up arguments. A register whose argument it left alone keeps all of its bits. */
__attribute__((cold, noinline)) static void take_made_up(const struct passage *passage,
                                                         struct registers *registers) {
    const struct replacement_plan *plan = passage->route->plan;
    *registers = *passage->registers;
    for (const struct local *local = plan->locals; local < plan->locals + plan->local_count;
         local++) {
        if (local->kind == LOCAL_COPIED && was_changed(passage, local)) {
            put_value(passage, local, registers);
        } else if (local->kind == LOCAL_PROMOTED && was_changed(passage, local)) {
            promote(passage->scratch + local->room,
                    words_at(local->spots[0], registers, passage->stack));
        }
    }
}

static inline const struct registers *give_answer(const struct passage *passage,
                                                  const struct local *result) {
    struct registers *registers = passage->registers;
    if (result) {
        put_value(passage, result, registers);
    } else if (passage->route->plan->result_in_memory) {
        memcpy(registers->bytes + REGISTERS_RAX, registers->bytes + REGISTERS_INTEGERS,
               sizeof(word));
    }
    return registers;
}

static inline void enter_runtime(const phasm_call *call) {
    thread.in_runtime = (uintptr_t)call;
    atomic_signal_fence(memory_order_seq_cst);
}

static inline void leave_runtime(void) {
    atomic_signal_fence(memory_order_seq_cst);
    thread.in_runtime = 0;
}

static const struct registers *watch_original(const struct passage *passage, phasm_call *call,
                                              const struct local *result, struct registers *after) {
    const struct route *route = passage->route;
    size_t depth = thread.depth;
    bool explores = phasm_get_mode(route->surrogate) == PHASM_MODE_EXPLORE;
    for (int step = PHASM_RUN, turn = 0; step != PHASM_DONE; turn = 1) {
        thread.depth = depth + 1;
        thread.watched[depth] = (uintptr_t)call;
        thread.explores[depth] = explores;
        if (explores || turn > 0) {
            take_made_up(passage, after);
        }
        route->stub->run(&route->detour, explores || turn > 0 ? after : passage->registers, after,
                         passage->stack);
        thread.depth = depth;
        if (result) {
            take_value(passage, result, after, passage->scratch + result->room);
        }
        enter_runtime(call);
        step = step == PHASM_RUN ? phasm_call_next(call) : PHASM_DONE;
        leave_runtime();
    }
    return after;
}

static inline bool may_enter(phasm_call *call) {
    while (thread.depth > 0 && thread.watched[thread.depth - 1] <= (uintptr_t)call) {
        thread.depth--;
    }
    return thread.depth < MOST_WATCHED && thread.in_runtime <= (uintptr_t)call;
}

static const struct registers *handle(struct detour *detour, struct registers *registers,
                                      struct registers *spare, unsigned char *stack) {
    struct route *route = (struct route *)detour;
    const struct replacement_plan *plan = route->plan;
    phasm_call call;
    if (!may_enter(&call)) {
        return NULL;
    }
    enter_runtime(&call);
    if (!route->surrogate && !atomic_exchange(&route->is_prepared, true)) {
        route->prepare(route);
    }
    word *scratch = alloca((plan->scratch_words + plan->local_count + 1) * sizeof *scratch);
    const void **pointers = (const void **)(scratch + plan->scratch_words);
    const struct passage passage = {route, registers, stack, scratch};
    const struct local *result = NULL;
    for (size_t i = 0; i < plan->local_count; i++) {
        pointers[i] = pointer_for(&passage, &plan->locals[i]);
        result = plan->locals[i].kind == LOCAL_RESULT ? &plan->locals[i] : result;
    }
    int step = phasm_call_begin(&call, route->surrogate, pointers, plan->local_count, NULL);
    leave_runtime();
    return step == PHASM_DONE  ? give_answer(&passage, result)
           : step == PHASM_RUN ? watch_original(&passage, &call, result, spare)
                               : NULL;
}

_Unwind_Reason_Code stub_personality(int version, _Unwind_Action actions) {
    (void)version;
    if ((actions & _UA_CLEANUP_PHASE) && thread.depth > 0 && thread.explores[--thread.depth]) {
        phasm_call_abandon((phasm_call *)thread.watched[thread.depth]);
    }
    return _URC_CONTINUE_UNWIND;
}

void route_init(struct route *route, const struct replacement_plan *plan, void *calls) {
    *route = (struct route){
        .detour = {.gate = &route_closed_gate,
                   .calls = calls,
                   .handle = handle,
                   .stack_bytes = plan->stack_bytes,
                   .x87_results = plan->x87_results},
        .stub = stub_for_processor(),
        .plan = plan,
    };
}

void route_set_surrogate(struct route *route, phasm_surrogate *surrogate) {
    route->surrogate = surrogate;
    /* A linked program may have brought a libphasm of another version, and so of another layout. */
    if (surrogate && strcmp(phasm_version(), PHASM_VERSION) == 0) {
        __atomic_store_n(&route->detour.gate, (const void *)&surrogate->route, __ATOMIC_RELEASE);
    }
}
