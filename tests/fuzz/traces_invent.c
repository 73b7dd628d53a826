/* Writes the records that the tracer could have written. Calls follow every pointer argument three
 * deep, and touch the stack and the library's variables. */
#include "discover/binary/binary.h"
#include "discover/tracer/format.h"
#include "fuzz/harness.h"
#include "fuzz/traces.h"

#include <stdio.h>

enum {
    CALLS = 3,
    DEPTH = 3,
    MOST_VARIABLES = 6, /* that one function touches */
    MOST_CELLS = 256,
    BLOCK_BYTES = 256,
    /* Where things lie. */
    LIBRARY = 1 << 24,
    RUNTIME = 2 << 24,
    HEAP = 3 << 24,
    THREAD = 4 << 24,
    STACK = 5 << 24,
    MAPPED_BYTES = 1 << 20
};

struct inventor {
    FILE *file;
    struct binary *binary;
    const struct binary_symbol *symbol;
    unsigned round;
    struct trace_call head;
    struct trace_cell cells[MOST_CELLS];
    struct trace_block blocks[MOST_CELLS];
};

static void put_header(FILE *file, enum trace_record_kind kind, size_t size) {
    fwrite(&(struct trace_header){kind, (uint32_t)size}, sizeof(struct trace_header), 1, file);
}

static void put_mapping(FILE *file, uint64_t address, const char *path) {
    struct {
        struct trace_mapping mapping;
        char path[16];
    } body = {{address, MAPPED_BYTES, 0}, ""};
    snprintf(body.path, sizeof body.path, "%s", path);
    put_header(file, TRACE_MAPPING, sizeof body);
    fwrite(&body, sizeof body, 1, file);
}

static void put_event(const struct inventor *inventor, uint32_t kind, uint64_t value) {
    uint64_t start = LIBRARY + inventor->symbol->address;
    struct {
        struct trace_event event;
        uint64_t sites[2];
    } body = {{kind, 0, value, inventor->symbol->size / 2}, {start, start + 4}};
    put_header(inventor->file, TRACE_EVENT, sizeof body);
    fwrite(&body, sizeof body, 1, inventor->file);
}

/* Returns the origin of what the cell points to. */
static uint32_t add_cell(struct inventor *inventor, uint64_t address, uint32_t origin,
                         uint64_t value, bool is_written) {
    REQUIRE(inventor->head.cell_count < MOST_CELLS, NULL);
    struct trace_cell *cell = &inventor->cells[inventor->head.cell_count];
    *cell = (struct trace_cell){.address = address / TRACE_WORD * TRACE_WORD,
                                .instruction = LIBRARY + inventor->symbol->address,
                                .origin = origin,
                                .read = UINT8_MAX,
                                .written = is_written ? UINT8_MAX : 0};
    memcpy(cell->before, &value, sizeof value);
    memcpy(cell->after, &(double){1.5}, sizeof(double));
    return ORIGIN_FIRST_CELL + (uint32_t)inventor->head.cell_count++;
}

static uint64_t add_block(struct inventor *inventor) {
    uint64_t address = HEAP + inventor->head.block_count * BLOCK_BYTES;
    inventor->blocks[inventor->head.block_count++] = (struct trace_block){address, BLOCK_BYTES};
    return address;
}

static bool holds_pointer(const struct data_type *type, size_t offset) {
    for (size_t i = 0; type->kind == DATA_STRUCT && i < type->member_count; i++) {
        if (type->members[i].offset == offset) {
            return type->members[i].type->kind == DATA_POINTER;
        }
    }
    return type->kind == DATA_POINTER;
}

static void follow(struct inventor *inventor, const struct data_type *target, uint64_t address,
                   uint32_t origin, int depth) {
    size_t words = target->kind == DATA_STRUCT && target->size < BLOCK_BYTES / 2
                       ? (target->size + TRACE_WORD - 1) / TRACE_WORD
                       : inventor->round + 2;
    for (size_t offset = 0; offset < words * TRACE_WORD; offset += TRACE_WORD) {
        bool leads_on = depth < DEPTH && holds_pointer(target, offset);
        uint64_t value = leads_on ? add_block(inventor) : inventor->round + 2;
        uint32_t next =
            add_cell(inventor, address + offset, origin, value, origin % 2 == 0 && !leads_on);
        if (leads_on) {
            follow(inventor, target, value, next, depth + 1);
        }
    }
}

static void add_arguments(struct inventor *inventor) {
    struct error error;
    const struct prototype *prototype =
        binary_prototype(inventor->binary, inventor->symbol->address, &error);
    uint32_t used = 0;
    for (size_t i = 0; prototype && i < prototype->parameter_count; i++) {
        const struct data_type *type = prototype->parameters[i].type;
        bool is_real = type->kind == DATA_PRIMITIVE && type->primitive >= PHASM_FLOAT;
        if (is_real || used == TRACE_INTEGER_ARGUMENTS) {
            continue;
        }
        uint64_t *argument = &inventor->head.integer_arguments[used];
        *argument = type->kind == DATA_POINTER ? add_block(inventor) : inventor->round + 2;
        if (type->kind == DATA_POINTER) {
            follow(inventor, type->target, *argument, ORIGIN_FIRST_REGISTER + used, 1);
        }
        used++;
    }
}

static void put_call(struct inventor *inventor, size_t first_variable) {
    struct trace_call *head = &inventor->head;
    *head = (struct trace_call){
        .flags = CALL_RETURNED, .module_count = 1, .instructions = 99, .stack_pointer = STACK};
    add_arguments(inventor);
    add_cell(inventor, STACK + TRACE_WORD, ORIGIN_NONE, HEAP, false);
    struct binary_variables variables = binary_variables(inventor->binary);
    for (size_t i = 0; i < MOST_VARIABLES && i < variables.count; i++) {
        const struct binary_variable *variable =
            &variables.items[(first_variable + i) % variables.count];
        add_cell(inventor, (variable->root.is_thread_local ? THREAD : LIBRARY) + variable->address,
                 ORIGIN_NONE, HEAP, i % 2);
    }
    put_header(inventor->file, TRACE_CALL,
               sizeof *head + head->cell_count * sizeof *inventor->cells +
                   head->block_count * sizeof *inventor->blocks + sizeof(uint64_t));
    fwrite(head, sizeof *head, 1, inventor->file);
    fwrite(inventor->cells, sizeof *inventor->cells, head->cell_count, inventor->file);
    fwrite(inventor->blocks, sizeof *inventor->blocks, head->block_count, inventor->file);
    fwrite(&(uint64_t){THREAD}, sizeof(uint64_t), 1, inventor->file);
}

static void put_trace(struct inventor *inventor, const char *library, size_t index) {
    FILE *file = inventor->file;
    char name[TRACE_NAME_BYTES] = "";
    snprintf(name, sizeof name, "%s", inventor->symbol->name);
    fwrite(name, sizeof name, 1, file);
    put_header(file, TRACE_HELLO, sizeof(struct trace_hello));
    fwrite(&(struct trace_hello){TRACE_MAGIC, TRACE_VERSION}, sizeof(struct trace_hello), 1, file);
    put_mapping(file, LIBRARY, library);
    put_mapping(file, RUNTIME, "libm.so.6");
    put_header(file, TRACE_PAUSE, 0);
    put_event(inventor, EVENT_CODE, LIBRARY + inventor->symbol->address);
    put_event(inventor, EVENT_CODE, RUNTIME + inventor->symbol->address);
    put_event(inventor, 1 + index % EVENT_RELEASE, index);
    for (inventor->round = 0; inventor->round < CALLS; inventor->round++) {
        put_call(inventor, index);
    }
    put_header(file, TRACE_UNDECODED, sizeof(struct trace_undecoded));
    fwrite(&(struct trace_undecoded){RUNTIME, {0x0f, 0x0b}}, sizeof(struct trace_undecoded), 1,
           file);
}

void traces_invent(void (*take)(const void *bytes, size_t size)) {
    static const char *const libraries[] = {"awkward", "corpus", "legacy"};
    static struct inventor inventor;
    struct error error;
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        inventor.binary = binary_open(libraries[i], &error);
        struct binary_symbols symbols = binary_symbols(inventor.binary);
        for (size_t k = 0; k < symbols.count; k++) {
            inventor.symbol = &symbols.items[k];
            if (inventor.symbol->kind != SYMBOL_FUNCTION || !inventor.symbol->is_exported) {
                continue;
            }
            char *bytes = NULL;
            size_t size = 0;
            inventor.file = open_memstream(&bytes, &size);
            put_trace(&inventor, libraries[i], k);
            fclose(inventor.file);
            take(bytes, size);
            free(bytes);
        }
    }
}
