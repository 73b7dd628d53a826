/* Checks each record of a trace, and hands it on. */
#include "base/text.h"
#include "discover/trace/analysis.h"

#include <stdlib.h>
#include <string.h>

enum {
    EVEX_PREFIX = 0x62,
    SHORT_VEX_PREFIX = 0xc5,
    LONG_VEX_PREFIX = 0xc4,
    FIRST_MASK_MOVE = 0x90,
    LAST_MASK_MOVE = 0x93
};

struct record {
    unsigned char *body;
    size_t size;
};

void analysis_fail(struct analysis *analysis, const struct error *error) {
    if (!analysis->has_failed) {
        analysis->failure = *error;
    }
    analysis->has_failed = analysis->is_over = true;
}

static struct subject *subject_numbered(const struct analysis *analysis, uint32_t number) {
    return number < analysis->subject_count ? analysis->subjects[number] : NULL;
}

static bool take_mapping(struct analysis *analysis, struct process *process, struct record record) {
    if (record.size <= sizeof(struct trace_mapping) || record.body[record.size - 1] != '\0') {
        return false;
    }
    process_map(analysis, process, (const void *)record.body,
                (const char *)record.body + sizeof(struct trace_mapping));
    return true;
}

static bool take_event(struct analysis *analysis, struct process *process, struct record record) {
    const struct trace_event *event = (const void *)record.body;
    size_t count = (record.size - sizeof *event) / sizeof(uint64_t);
    if (record.size < sizeof *event || count > TRACE_MOST_FRAMES ||
        !subject_numbered(analysis, event->function)) {
        return false;
    }
    subject_take_event(subject_numbered(analysis, event->function), process, event,
                       (const void *)(event + 1), count);
    return true;
}

static int compare_blocks(const void *left, const void *right) {
    const struct trace_block *one = left;
    const struct trace_block *other = right;
    return (one->address > other->address) - (one->address < other->address);
}

static void add_work(struct subject *subject, const struct trace_call *head) {
    struct work *work = &subject->description.work;
    work->calls++;
    work->float_flops += (double)head->float_flops;
    work->double_flops += (double)head->double_flops;
    work->instructions += (double)head->instructions;
    work->bytes_read += (double)head->bytes_read;
    work->bytes_written += (double)head->bytes_written;
    work->distinct_bytes += (double)head->distinct_bytes;
    subject->unreturned_calls += !(head->flags & CALL_RETURNED);
    subject->was_among_threads |= (head->flags & CALL_AMONG_THREADS) != 0;
    subject->tally.is_full |= (head->flags & CALL_TRUNCATED) != 0;
}

static bool take_call(struct analysis *analysis, struct process *process, struct record record) {
    const struct trace_call *head = (const void *)record.body;
    if (record.size < sizeof *head || !subject_numbered(analysis, head->function) ||
        head->cell_count > TRACE_MOST_CELLS || head->block_count > TRACE_MOST_CELLS ||
        head->module_count > TRACE_MOST_MODULES ||
        record.size != sizeof *head + head->cell_count * sizeof(struct trace_cell) +
                           head->block_count * sizeof(struct trace_block) +
                           head->module_count * sizeof(uint64_t)) {
        return false;
    }
    struct trace_cell *cells = (void *)(record.body + sizeof *head);
    struct trace_block *blocks = (void *)(cells + head->cell_count);
    for (size_t i = 0; i < head->cell_count; i++) {
        if (cells[i].origin >= ORIGIN_FIRST_CELL + i || cells[i].address % TRACE_WORD != 0) {
            return false;
        }
    }
    qsort(blocks, head->block_count, sizeof *blocks, compare_blocks);
    struct subject *subject = subject_numbered(analysis, head->function);
    add_work(subject, head);
    if (subject->prototype && (head->flags & CALL_RETURNED)) {
        subject_take_call(
            subject, process,
            &(struct call){head, cells, blocks, (void *)(blocks + head->block_count)});
    }
    analysis->is_over |= ++analysis->calls == analysis->request.most_calls;
    return true;
}

static bool is_avx512(const uint8_t *bytes) {
    uint8_t opcode = bytes[0] == SHORT_VEX_PREFIX  ? bytes[2]
                     : bytes[0] == LONG_VEX_PREFIX ? bytes[3]
                                                   : 0;
    return bytes[0] == EVEX_PREFIX || (opcode >= FIRST_MASK_MOVE && opcode <= LAST_MASK_MOVE);
}

static bool take_undecoded(struct analysis *analysis, const struct process *process,
                           struct record record) {
    static const uint8_t deliberate_trap[] = {0x0f, 0x0b};
    const struct trace_undecoded *undecoded = (const void *)record.body;
    if (record.size != sizeof *undecoded) {
        return false;
    }
    const uint8_t *bytes = undecoded->bytes;
    const struct mapped_file *mapped = process_file_at(process, undecoded->address);
    const struct binary_symbol *symbol =
        mapped ? binary_symbol_at(mapped->file->binary, undecoded->address - mapped->bias) : NULL;
    const char *where =
        arena_format(&analysis->arena, "%s%s%s",
                     symbol ? symbol_display_name(&analysis->arena, symbol->name) : "",
                     symbol ? " in " : "", mapped ? mapped->file->path : "the program");
    struct error error;
    if (is_avx512(bytes)) {
        error_set(&error, PHASM_ERROR_BACKEND,
                  "%s uses AVX-512, which Valgrind cannot run; for the trace, build it with "
                  "-march=x86-64-v3, or add -mno-avx512f",
                  where);
        analysis_fail(analysis, &error);
    } else if (memcmp(bytes, deliberate_trap, sizeof deliberate_trap) != 0) {
        error_set(&error, PHASM_ERROR_BACKEND,
                  "%s has an instruction that Valgrind cannot run (%02x %02x %02x %02x ...); for "
                  "the trace, build it with -march=x86-64-v3",
                  where, bytes[0], bytes[1], bytes[2], bytes[3]);
        analysis_fail(analysis, &error);
    }
    return true;
}

static bool take_hello(struct process *process, struct record record) {
    const struct trace_hello *hello = (const void *)record.body;
    return process->has_greeted = record.size == sizeof *hello &&
                                  memcmp(hello->magic, TRACE_MAGIC, sizeof hello->magic) == 0 &&
                                  hello->version == TRACE_VERSION;
}

static bool take_record(struct analysis *analysis, struct process *process, uint32_t kind,
                        struct record record) {
    if (!process->has_greeted) {
        return kind == TRACE_HELLO && take_hello(process, record);
    }
    switch (kind) {
    case TRACE_MAPPING:
        return take_mapping(analysis, process, record);
    case TRACE_PAUSE:
        analysis->is_over |= analysis_is_hopeless(analysis);
        return true;
    case TRACE_EVENT:
        return take_event(analysis, process, record);
    case TRACE_CALL:
        return take_call(analysis, process, record);
    case TRACE_UNDECODED:
        return take_undecoded(analysis, process, record);
    default:
        return false;
    }
}

size_t analysis_take(struct analysis *analysis, struct process *process, unsigned char *bytes,
                     size_t size) {
    analysis->answer = NULL;
    analysis->answer_count = 0;
    size_t taken = 0;
    struct trace_header header;
    while (!analysis->is_over && !analysis->answer && size - taken >= sizeof header) {
        memcpy(&header, bytes + taken, sizeof header);
        bool is_sound = header.size % TRACE_WORD == 0 && header.size <= TRACE_MOST_RECORD_BYTES;
        if (is_sound && size - taken - sizeof header < header.size) {
            break;
        }
        struct record record = {bytes + taken + sizeof header, header.size};
        if (!is_sound || !take_record(analysis, process, header.kind, record)) {
            struct error error;
            error_set(&error, PHASM_ERROR_BACKEND,
                      "the trace is damaged, or its tracer is of another version; if the program "
                      "is sound under valgrind, install phasm again");
            analysis_fail(analysis, &error);
            break;
        }
        taken += sizeof header + header.size;
        if (header.kind == TRACE_MAPPING || header.kind == TRACE_PAUSE) {
            ARENA_APPEND(&analysis->arena, analysis->answer, analysis->answer_count,
                         (struct trace_watch){.kind = WATCH_END});
        }
    }
    return taken;
}

void analysis_free(struct analysis *analysis) {
    for (size_t i = 0; i < analysis->subject_count; i++) {
        description_free(&analysis->subjects[i]->description);
        tally_free(&analysis->subjects[i]->tally);
    }
    for (size_t i = 0; i < analysis->file_count; i++) {
        binary_close(analysis->files[i]->binary);
    }
    arena_free(&analysis->arena);
}
