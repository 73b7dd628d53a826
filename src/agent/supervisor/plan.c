/* From the seats of the System V convention to spots in the stub's layout. */
#include "agent/supervisor/plan.h"

#include "agent/registers.h"
#include "base/files.h"
#include "discover/verdict.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WORD = 8,
    X87_WORDS = X87_BYTES / WORD
};

static size_t words_of(size_t bytes) {
    return (bytes + WORD - 1) / WORD;
}

static size_t integer_offset(unsigned index, bool is_result) {
    return !is_result   ? REGISTERS_INTEGERS + (size_t)index * WORD
           : index == 0 ? REGISTERS_RAX
                        : REGISTERS_RDX;
}

static void place_in_registers(struct local *local, const struct value *value,
                               const struct seat *seat, bool is_result) {
    for (size_t i = 0; i < 2; i++) {
        local->starts[i] = i;
        if (value->classes[i] == CLASS_INTEGER) {
            local->spots[i].offset = integer_offset(seat->registers[i], is_result);
            local->words[i] = 1;
        } else if (value->classes[i] == CLASS_SSE) {
            local->spots[i].offset = REGISTERS_VECTORS + (size_t)seat->registers[i] * VECTOR_BYTES;
            local->words[i] = value->classes[1] == CLASS_SSE_UP ? words_of(value->size) : 1;
        } else if (value->classes[i] == CLASS_X87) {
            local->spots[i].offset = REGISTERS_X87 + i * X87_BYTES;
            local->starts[i] = i * X87_WORDS;
            local->words[i] = X87_WORDS;
        }
    }
    if (value->primitive && type_is_integer(value->primitive)) {
        local->spare_bits = (unsigned)(WORD - value->size) * CHAR_BIT;
        local->is_signed = value->primitive >= PHASM_INT8 && value->primitive <= PHASM_INT64;
    }
}

static struct local local_of_parameter(const struct value *value, const struct seat *seat) {
    struct local local = {.kind = value->is_pointer    ? LOCAL_POINTER
                                  : value->is_promoted ? LOCAL_PROMOTED
                                  : seat->in_memory    ? LOCAL_IN_PLACE
                                                       : LOCAL_COPIED};
    if (seat->in_memory) {
        local.spots[0] = (struct spot){.on_stack = true, .offset = seat->offset};
    } else {
        place_in_registers(&local, value, seat, false);
    }
    return local;
}

static struct local local_of_result(const struct value *value, const struct seat *seat) {
    if (seat->in_memory) {
        return (struct local){.kind = LOCAL_POINTER, .spots = {{.offset = REGISTERS_INTEGERS}}};
    }
    struct local local = {.kind = LOCAL_RESULT};
    place_in_registers(&local, value, seat, true);
    return local;
}

/* The inspection has seen to it that every local is a parameter or the result. */
static void add_local(struct replacement_plan *plan, const char *name,
                      const struct signature *signature, const struct seating *seating) {
    const struct value *parameter = signature_parameter(signature, name);
    struct local *local = &plan->locals[plan->local_count++];
    *local = parameter ? local_of_parameter(parameter,
                                            &seating->parameters[parameter - signature->parameters])
                       : local_of_result(&signature->result, &seating->result);
    if (local->kind != LOCAL_POINTER && local->kind != LOCAL_IN_PLACE) {
        size_t words = words_of((parameter ? parameter : &signature->result)->size);
        local->room = plan->scratch_words;
        plan->scratch_words += (words + 1) / 2 * 2; /* so that a long double is aligned */
    }
}

static bool add_global(struct replacement_plan *plan, const struct global_site *site,
                       struct error *error) {
    struct plan_global *global = &plan->globals[plan->global_count++];
    global->address = site->address;
    global->is_thread_local = site->is_thread_local;
    snprintf(global->name, sizeof global->name, "%s", site->name);
    return snprintf(global->symbol, sizeof global->symbol, "%s",
                    site->symbol ? site->symbol : "") <= LONGEST_SYMBOL ||
           FAIL(error, PHASM_ERROR_BINDING, "the symbol of \"%s\" is over %d characters long",
                site->name, LONGEST_SYMBOL);
}

/* A C declaration of a Fortran routine commonly leaves out the lengths of its strings, which follow
 * the other arguments. A watched original must get them all the same. */
static size_t hidden_stack_bytes(const struct signature *signature) {
    const char *symbol = signature->symbol ? signature->symbol : signature->name;
    size_t length = strlen(symbol);
    bool may_be_fortran = (length > 0 && symbol[length - 1] == '_') || strstr(symbol, "_MOD_");
    size_t bytes = 0;
    for (size_t i = 0; may_be_fortran && i < signature->parameter_count; i++) {
        bytes += signature->parameters[i].is_pointer ? WORD : 0;
    }
    return signature->language == LANGUAGE_FORTRAN ? 0 : bytes;
}

/* No agent looks before it is told, and none after a crash, so there is no need to sync. */
static bool save(const char *path, const void *data, size_t size, struct error *error) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0) {
        return FAIL_ERRNO(error, "cannot write %s", path);
    }
    bool written = file_write_at(descriptor, path, data, size, 0, error);
    close(descriptor);
    return written;
}

static bool save_for_binding(struct replacement *replacement, const struct binding *binding,
                             const char *folder, size_t number, struct error *error) {
    if (binding->local_count > MOST_LOCALS) {
        return FAIL(error, PHASM_ERROR_BINDING,
                    "its binding has over %d locals; wrap the function in the source", MOST_LOCALS);
    }
    struct arena *arena = &replacement->arena;
    const struct signature *signature = &replacement->signature;
    struct seating seating = signature_seat(arena, signature);
    size_t size =
        sizeof(struct replacement_plan) + replacement->global_count * sizeof(struct plan_global);
    struct replacement_plan *plan = arena_allocate(arena, 1, size);
    snprintf(plan->name, sizeof plan->name, "%s", binding->name);
    plan->site = replacement->site;
    plan->stack_bytes = seating.stack_bytes + hidden_stack_bytes(signature);
    plan->result_in_memory = seating.result.in_memory;
    for (size_t i = 0; i < 2; i++) {
        plan->x87_results += signature->result.classes[i] == CLASS_X87;
    }
    for (size_t i = 0; i < binding->local_count; i++) {
        add_local(plan, binding->roots[i]->name, signature, &seating);
    }
    for (size_t i = 0; i < replacement->global_count; i++) {
        if (!add_global(plan, &replacement->globals[i], error)) {
            return false;
        }
    }
    return save(arena_format(arena, PLAN_PATH, folder, number), plan, size, error) &&
           save(arena_format(arena, PLAN_BINDING_PATH, folder, number), replacement->binding,
                strlen(replacement->binding), error);
}

bool plan_save(struct replacement *replacement, const char *folder, size_t number,
               struct error *error) {
    struct binding *binding =
        binding_parse(replacement->binding, strlen(replacement->binding), error);
    bool saved = binding && save_for_binding(replacement, binding, folder, number, error);
    binding_free(binding);
    return saved;
}
