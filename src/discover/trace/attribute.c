/* Finds the parameter, result or variable that each word of a call belongs to. */
#include "base/text.h"
#include "discover/trace/analysis.h"

#include <string.h>

enum {
    ALL_BYTES = 0xff,
    MOST_POINTERS_SEARCHED = 1024,
    FARTHEST_ON_STACK = 1 << 23,
    X87_BYTES = 16
};

#define FARTHEST_ELEMENT (INT64_C(1) << 34)

/* Stands for a pointer that was read from a runtime's own memory. */
static const struct pointer into_runtime = {0};

static struct location line_of(const void *context, uint64_t instruction) {
    const struct attribution *attribution = context;
    return process_is_foreign(attribution->process, attribution->subject, instruction)
               ? attribution->subject->description.defined
               : process_line_at(attribution->process, instruction);
}

static struct walk start_walk(const struct attribution *attribution, struct trace_cell cell) {
    return (struct walk){.tally = &attribution->subject->tally,
                         .cell = cell,
                         .line_of = line_of,
                         .context = attribution};
}

static void keep_pointer(struct attribution *attribution, const struct walk *walk, size_t origin) {
    attribution->by_origin[origin] = walk->found            ? walk->found
                                     : walk->is_passed_over ? &into_runtime
                                                            : NULL;
    if (walk->found && walk->found->address) {
        ARENA_APPEND(&walk->tally->call_arena, attribution->pointers, attribution->pointer_count,
                     walk->found);
    }
}

/* ---- Parameters and the result --------------------------------------------------------------- */

static struct node *value_root(struct subject *subject, const struct value *value,
                               const struct data_type *type) {
    bool is_result = value == &subject->description.signature.result;
    struct root root = {.kind = is_result ? ROOT_RESULT : ROOT_PARAMETER,
                        .name = is_result ? RESULT_NAME : value->name,
                        .spelling = value->spelling,
                        .declared = subject->description.defined};
    struct node *node = tally_root(&subject->tally, value, &root, type);
    if (!is_result && value->is_pointer && node->type->kind != DATA_POINTER) {
        struct data_type hidden = {.kind = DATA_POINTER, .size = TRACE_WORD, .target = type};
        node->type = arena_copy(&subject->tally.arena, &hidden, 1, sizeof hidden);
    }
    return node;
}

static struct node *parameter_root(struct subject *subject, size_t index) {
    return value_root(subject, &subject->description.signature.parameters[index],
                      subject->prototype->parameters[index].type);
}

static struct node *result_root(struct subject *subject) {
    return value_root(subject, &subject->description.signature.result, subject->prototype->result);
}

/* A value in registers, laid out as it would be in memory. */
struct image {
    unsigned char bytes[TRACE_VECTOR_BYTES];
    unsigned origins[TRACE_VECTOR_BYTES / TRACE_WORD];
};

static struct image image_of(const struct value *value, const struct seat *seat,
                             const uint64_t *integers,
                             const uint8_t (*vectors)[TRACE_VECTOR_BYTES]) {
    struct image image = {0};
    for (size_t i = 0; i < COUNT_OF(value->classes); i++) {
        unsigned char *part = image.bytes + i * TRACE_WORD;
        if (value->classes[i] == CLASS_INTEGER) {
            memcpy(part, &integers[seat->registers[i]], TRACE_WORD);
            image.origins[i] = ORIGIN_FIRST_REGISTER + seat->registers[i];
        } else if (value->classes[i] == CLASS_SSE) {
            memcpy(part, vectors[seat->registers[i]], TRACE_WORD);
        } else if (value->classes[i] == CLASS_SSE_UP) {
            memcpy(image.bytes, vectors[seat->registers[0]], TRACE_VECTOR_BYTES);
        }
    }
    return image;
}

static void undo_promotion(const struct value *value, unsigned char *bytes) {
    double promoted = 0;
    memcpy(&promoted, bytes, sizeof promoted);
    if (value->is_promoted) {
        memcpy(bytes, &(float){(float)promoted}, sizeof(float));
    }
}

static void walk_image(struct attribution *attribution, struct node *root,
                       const struct image *image) {
    bool is_result = root->root.kind == ROOT_RESULT;
    struct trace_cell cells[COUNT_OF(image->origins) + 1] = {{0}};
    for (size_t i = 0; i < COUNT_OF(image->origins); i++) {
        cells[i].address = i * TRACE_WORD;
        *(is_result ? &cells[i].written : &cells[i].read) = ALL_BYTES;
        memcpy(is_result ? cells[i].after : cells[i].before, image->bytes + i * TRACE_WORD,
               TRACE_WORD);
    }
    for (size_t i = 0; i < COUNT_OF(image->origins) && i * TRACE_WORD < root->type->size; i++) {
        struct walk walk = start_walk(attribution, cells[i]);
        walk.next = &cells[i + 1];
        walk_object(&walk, &(struct spot){.node = root}, 0);
        if (!is_result && image->origins[i]) {
            keep_pointer(attribution, &walk, image->origins[i]);
        }
    }
}

static void take_registers(struct attribution *attribution) {
    struct subject *subject = attribution->subject;
    const struct signature *signature = &subject->description.signature;
    const struct trace_call *head = attribution->call->head;
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const struct value *value = &signature->parameters[i];
        const struct seat *seat = &subject->seating.parameters[i];
        if (!seat->in_memory) {
            struct image image =
                image_of(value, seat, head->integer_arguments, head->vector_arguments);
            undo_promotion(value, image.bytes);
            walk_image(attribution, parameter_root(subject, i), &image);
        }
    }
    const struct value *result = &signature->result;
    if (result->size == 0 || subject->seating.result.in_memory) {
        return;
    }
    struct image image =
        image_of(result, &subject->seating.result, head->integer_results, head->vector_results);
    for (size_t i = 0; i < COUNT_OF(result->classes); i++) {
        if (result->classes[i] == CLASS_X87) {
            memcpy(image.bytes + i * X87_BYTES, &(long double){(long double)head->x87_results[i]},
                   X87_BYTES);
        }
    }
    walk_image(attribution, result_root(subject), &image);
}

/* What a function does to its copy of an argument stays with it. */
static bool walk_stack_argument(struct attribution *attribution, struct walk *walk) {
    struct subject *subject = attribution->subject;
    uint64_t first = attribution->call->head->stack_pointer + TRACE_WORD;
    if (walk->cell.address - first >= subject->seating.stack_bytes) {
        return false;
    }
    walk->cell.written = 0;
    for (size_t i = 0; i < subject->description.signature.parameter_count; i++) {
        const struct value *value = &subject->description.signature.parameters[i];
        const struct seat *seat = &subject->seating.parameters[i];
        if (seat->in_memory && walk->cell.address - (first + seat->offset) < value->size) {
            undo_promotion(value, walk->cell.before);
            walk_object(walk, &(struct spot){.node = parameter_root(subject, i)},
                        first + seat->offset);
        }
    }
    return true;
}

static bool walk_result(struct attribution *attribution, struct walk *walk) {
    struct subject *subject = attribution->subject;
    uint64_t address = attribution->call->head->integer_arguments[0];
    uint64_t size = subject->description.signature.result.size;
    if (!subject->seating.result.in_memory ||
        walk->cell.address + (TRACE_WORD - 1) - address >= size + (TRACE_WORD - 1) ||
        (walk->cell.origin != ORIGIN_FIRST_REGISTER && attribution->by_origin[walk->cell.origin])) {
        return false;
    }
    walk->cell.read = 0;
    walk_object(walk, &(struct spot){.node = result_root(subject)}, address);
    return true;
}

/* ---- Pointers -------------------------------------------------------------------------------- */

static const struct trace_block *block_at(const struct call *call, uint64_t address) {
    size_t low = 0;
    for (size_t high = call->head->block_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (call->blocks[middle].address <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const struct trace_block *block = low ? &call->blocks[low - 1] : NULL;
    return block && address - block->address < block->size ? block : NULL;
}

static bool can_reach(const struct call *call, const struct pointer *pointer, uint64_t address) {
    int64_t distance = (int64_t)(address - pointer->address);
    return pointer->address && distance > -FARTHEST_ELEMENT && distance < FARTHEST_ELEMENT &&
           (call->head->block_count < 2 || !block_at(call, pointer->address) ||
            block_at(call, pointer->address) == block_at(call, address));
}

/* A pointer that was copied through a vector register has lost its origin. It is then the nearest
 * one below, within the same heap block or on the caller's stack. */
static const struct pointer *nearest_pointer(const struct attribution *attribution,
                                             uint64_t address) {
    const struct trace_block *block = block_at(attribution->call, address);
    uint64_t lowest = block ? block->address : attribution->call->head->stack_pointer;
    uint64_t highest = address + (TRACE_WORD - 1);
    if (!block && address - lowest > FARTHEST_ON_STACK) {
        return NULL;
    }
    const struct pointer *nearest = NULL;
    size_t count = attribution->pointer_count;
    for (size_t i = count > MOST_POINTERS_SEARCHED ? count - MOST_POINTERS_SEARCHED : 0; i < count;
         i++) {
        const struct pointer *pointer = attribution->pointers[i];
        if (pointer->address >= lowest && pointer->address <= highest &&
            (!nearest || pointer->address > nearest->address)) {
            nearest = pointer;
        }
    }
    return nearest;
}

/* Nothing bounds an array on the stack, and several pointers may lead into one heap block. */
static bool is_only_way(const struct attribution *attribution, const struct pointer *nearest,
                        uint64_t address) {
    const struct trace_block *block = block_at(attribution->call, address);
    bool is_in_target = address < nearest->address + nearest->target.node->type->size;
    if (!block && !is_in_target) {
        return false;
    }
    uint64_t lowest = is_in_target ? nearest->address : block->address;
    size_t count = attribution->pointer_count;
    for (size_t i = count > MOST_POINTERS_SEARCHED ? count - MOST_POINTERS_SEARCHED : 0; i < count;
         i++) {
        const struct pointer *other = attribution->pointers[i];
        if (other->target.node != nearest->target.node && other->address >= lowest &&
            other->address <= nearest->address) {
            return false;
        }
    }
    return true;
}

static bool is_callers(const struct call *call, uint64_t address) {
    return address - call->head->stack_pointer < FARTHEST_ON_STACK;
}

/* The user's data may also be reached by a runtime's code, or through a pointer that it keeps. */
static bool is_runtimes_own(const struct attribution *attribution, const struct trace_cell *cell) {
    bool by_its_pointer = attribution->by_origin[cell->origin] == &into_runtime;
    bool by_its_code =
        process_is_foreign(attribution->process, attribution->subject, cell->instruction);
    bool may_be_users =
        block_at(attribution->call, cell->address) || is_callers(attribution->call, cell->address);
    return may_be_users ? by_its_pointer && by_its_code : by_its_pointer || by_its_code;
}

static void note_stray(struct attribution *attribution, const struct trace_cell *cell) {
    const struct trace_block *block = block_at(attribution->call, cell->address);
    bool is_on_stack = is_callers(attribution->call, cell->address);
    const char *text = arena_format(&attribution->subject->tally.call_arena,
                                    "%s %s that no parameter or variable leads to",
                                    cell->written ? "writes" : "reads",
                                    block         ? "a heap block"
                                    : is_on_stack ? "a part of its callers' stack"
                                                  : "memory");
    subject_remark(attribution->subject,
                   (struct remark){.kind = UNKNOWN_MEMORY,
                                   .text = text,
                                   .at = line_of(attribution, cell->instruction)});
}

static void attribute(struct attribution *attribution, struct walk *walk) {
    const struct trace_cell *cell = &walk->cell;
    const struct pointer *pointer = attribution->by_origin[cell->origin];
    if (walk_stack_argument(attribution, walk) || walk_result(attribution, walk)) {
        return;
    }
    if (pointer && can_reach(attribution->call, pointer, cell->address)) {
        walk_target(walk, pointer);
        return;
    }
    if (walk_static(attribution, walk)) {
        return;
    }
    const struct pointer *nearest = cell->origin == ORIGIN_NONE || (pointer && pointer->address)
                                        ? nearest_pointer(attribution, cell->address)
                                        : NULL;
    if (nearest) {
        struct node *target = nearest->target.node;
        if (target && !target->trouble && !is_only_way(attribution, nearest, cell->address)) {
            walk_complain(walk, target, UNKNOWN_CAST,
                          "is only the nearest to an access whose pointer was lost; trace a build "
                          "with -O0");
        }
        walk_target(walk, nearest);
    } else if (is_runtimes_own(attribution, cell)) {
        walk->is_passed_over = true;
    } else if (cell->instruction != attribution->last_stray) {
        attribution->last_stray = cell->instruction;
        note_stray(attribution, cell);
    }
}

void subject_take_call(struct subject *subject, const struct process *process,
                       const struct call *call) {
    size_t count = call->head->cell_count;
    tally_begin_call(&subject->tally);
    struct attribution attribution = {.subject = subject,
                                      .process = process,
                                      .call = call,
                                      .by_origin = ARENA_NEW(&subject->tally.call_arena,
                                                             const struct pointer *,
                                                             ORIGIN_FIRST_CELL + count)};
    take_registers(&attribution);
    for (size_t i = 0; i < count; i++) {
        const struct trace_cell *cell = &call->cells[i];
        struct walk walk = start_walk(&attribution, *cell);
        if (i + 1 < count && cell[1].address == cell->address + TRACE_WORD) {
            walk.next = cell + 1;
        }
        if (cell->read || cell->written) {
            attribute(&attribution, &walk);
        }
        keep_pointer(&attribution, &walk, ORIGIN_FIRST_CELL + i);
    }
    tally_end_call(&subject->tally);
}
