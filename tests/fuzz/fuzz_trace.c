/* The records of a trace, through to the description, its binding and its wrapper. */
#include "base/random.h"
#include "discover/tracer/format.h"
#include "fuzz/harness.h"
#include "fuzz/traces.h"

bool target_read(char *bytes, size_t size, struct error *error) {
    struct description description = {0};
    bool is_described = trace_describe(bytes, size, &description, error);
    if (is_described) {
        description_use(&description);
    }
    description_free(&description);
    return is_described;
}

void target_sow(void) {
    traces_invent(sow);
}

/* With its header. It is empty if the trace has no whole record. */
static struct span choose_record(const uint8_t *data, size_t size, uint64_t *random) {
    struct span chosen = {0};
    struct trace_header header;
    for (size_t at = TRACE_NAME_BYTES, count = 1; at + sizeof header <= size; count++) {
        memcpy(&header, data + at, sizeof header);
        size_t length = sizeof header + header.size;
        if (length <= size - at && random_below(random, count) == 0) {
            chosen = (struct span){(const char *)data + at, length};
        }
        at += length;
    }
    return chosen;
}

/* Addresses matter as they lie to each other. */
static void edit_word(uint8_t *data, size_t size, uint64_t *random) {
    uint64_t word = 0;
    uint8_t *place = data + random_below(random, size / TRACE_WORD) * TRACE_WORD;
    const uint8_t *other = data + random_below(random, size / TRACE_WORD) * TRACE_WORD;
    memcpy(&word, random_below(random, 2) ? place : other, sizeof word);
    word += random_below(random, 4) > 0 ? (random_below(random, 33) - 16) * TRACE_WORD
                                        : UINT64_C(1) << random_below(random, 64);
    memcpy(place, &word, sizeof word);
}

/* Repeats a cell of a call a few words further on. Returns the trace's new size. */
static size_t add_cell(uint8_t *data, size_t size, struct span record, uint64_t *random) {
    struct {
        struct trace_header header;
        struct trace_call call;
    } head;
    struct trace_cell cell;
    uint8_t *start = data + ((const uint8_t *)record.start - data);
    memcpy(&head, start, sizeof head);
    if (head.call.cell_count - 1 >= (record.length - sizeof head) / sizeof cell) {
        return size;
    }
    uint8_t *end = start + sizeof head + head.call.cell_count * sizeof cell;
    memcpy(&cell, end - (1 + random_below(random, head.call.cell_count)) * sizeof cell,
           sizeof cell);
    cell.address += (random_below(random, 12) - 3) * TRACE_WORD;
    cell.read = random_below(random, 4) ? cell.read : (uint8_t)random_next(random);
    cell.written = random_below(random, 4) ? cell.written : (uint8_t)random_next(random);
    memmove(end + sizeof cell, end, (size_t)(data + size - end));
    memcpy(end, &cell, sizeof cell);
    head.header.size += sizeof cell;
    head.call.cell_count++;
    memcpy(start, &head, sizeof head);
    return size + sizeof cell;
}

/* Most edits keep the records whole, since the first broken one ends the analysis. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    uint64_t random = seed;
    struct span record = choose_record(data, size, &random);
    uint64_t kind =
        record.length > 0 && record.length <= room - size ? random_below(&random, 8) : 0;
    if (kind == 0) {
        return LLVMFuzzerMutate(data, size, room);
    }
    if (kind == 1) {
        memcpy(data + size, record.start, record.length);
        return size + record.length;
    }
    if (kind <= 3 && record.length > sizeof(struct trace_header) + sizeof(struct trace_call)) {
        return add_cell(data, size, record, &random);
    }
    if (kind <= 5) {
        LLVMFuzzerMutate(data + random_below(&random, size / TRACE_WORD) * TRACE_WORD, TRACE_WORD,
                         TRACE_WORD);
    } else {
        edit_word(data, size, &random);
    }
    return size;
}
