/* The trace that the tracer writes, and the answers that it reads. docs/tracing.md describes them.
 * This file alone in its folder is under phasm's own licence, since both sides include it. */
#ifndef PHASM_DISCOVER_TRACER_FORMAT_H
#define PHASM_DISCOVER_TRACER_FORMAT_H

#include <stdint.h>

#define TRACE_MAGIC "PHASMTRC"

enum {
    TRACE_VERSION = 1,
    TRACE_WORD = 8,
    TRACE_MOST_CELLS = 1 << 22, /* in one call: 32 MiB of the program's data */
    TRACE_MOST_FRAMES = 32,
    TRACE_MOST_MODULES = 256,
    TRACE_INTEGER_ARGUMENTS = 6,
    TRACE_VECTOR_ARGUMENTS = 8,
    TRACE_VECTOR_BYTES = 32
};

enum trace_record_kind {
    TRACE_HELLO = 1,
    TRACE_MAPPING = 2, /* is answered */
    TRACE_PAUSE = 3,   /* is answered; has no body */
    TRACE_EVENT = 4,
    TRACE_CALL = 5,
    TRACE_UNDECODED = 6
};

struct trace_header {
    uint32_t kind;
    uint32_t size; /* of the body that follows: a multiple of 8 */
};

struct trace_hello {
    char magic[8];
    uint64_t version;
};

/* Code from a file. Its path follows, padded with at least one NUL. */
struct trace_mapping {
    uint64_t address;
    uint64_t size;
    uint64_t offset;
};

enum trace_watch_kind {
    WATCH_END = 0, /* of an answer */
    WATCH_FUNCTION = 1,
    WATCH_WORK = 2, /* a function whose calls need no cells */
    WATCH_START = 3,
    WATCH_MALLOC = 4,
    WATCH_CALLOC = 5,
    WATCH_REALLOC = 6,
    WATCH_MEMALIGN = 7,
    WATCH_POSIX_MEMALIGN = 8,
    WATCH_FREE = 9,
    WATCH_HIDDEN = 10 /* like an allocator, but what it allocates is not the call's own */
};

struct trace_watch {
    uint64_t address;
    uint32_t kind;
    uint32_t function; /* comes back in its events and calls */
};

enum trace_event_kind {
    EVENT_CODE = 1,        /* `size` bytes of instructions ran, from the address `value` on */
    EVENT_SYSTEM_CALL = 2, /* number `value` */
    EVENT_CLOCK = 3,       /* rdtsc */
    EVENT_RANDOM = 4,      /* rdrand or rdseed */
    EVENT_ESCAPE = 5,      /* a heap block of `size` bytes outlived the call that allocated it */
    EVENT_RELEASE = 6      /* a heap block from before the call was freed */
};

/* Sent once for each site. Addresses follow: the calls under way, outermost first, and then the
 * instruction that led to the event. */
struct trace_event {
    uint32_t kind;
    uint32_t function;
    uint64_t value;
    uint64_t size;
};

/* Where the address of an access came from. */
enum trace_origin {
    ORIGIN_NONE = 0,
    ORIGIN_FIRST_REGISTER = 1, /* rdi; then rsi, rdx, rcx, r8 and r9 */
    ORIGIN_ALLOCATION = 7,     /* made during the call */
    ORIGIN_FIRST_CELL = 8      /* the value that cell 0 first held; then cell 1, and so on */
};

enum trace_cell_flag {
    CELL_SCANNED = 1 /* read as part of a vector of bytes that were compared, as strlen does */
};

/* What a call did to one aligned word, through pointers of one origin. */
struct trace_cell {
    uint64_t address;
    uint64_t instruction; /* of the first access */
    uint8_t before[TRACE_WORD];
    uint8_t after[TRACE_WORD];
    uint32_t origin;
    uint8_t read; /* a bit for each byte that was read before it was written */
    uint8_t written;
    uint16_t flags;
};

struct trace_block {
    uint64_t address;
    uint64_t size;
};

enum trace_call_flag {
    CALL_RETURNED = 1,
    CALL_TRUNCATED = 2,
    CALL_AMONG_THREADS = 4
};

/* Then come its cells, the heap blocks that they lie in, and the address of the thread's storage
 * for each module from the first. */
struct trace_call {
    uint32_t function;
    uint32_t flags;
    uint64_t cell_count;
    uint64_t block_count;
    uint64_t module_count;
    uint64_t instructions;
    uint64_t float_flops;
    uint64_t double_flops;
    uint64_t bytes_read;
    uint64_t bytes_written;
    uint64_t distinct_bytes;
    uint64_t stack_pointer; /* at entry: where the return address lies */
    uint64_t thread_pointer;
    uint64_t integer_arguments[TRACE_INTEGER_ARGUMENTS];
    uint8_t vector_arguments[TRACE_VECTOR_ARGUMENTS][TRACE_VECTOR_BYTES];
    uint64_t integer_results[2];
    uint8_t vector_results[2][TRACE_VECTOR_BYTES];
    double x87_results[2];
};

/* An instruction that Valgrind cannot run. */
struct trace_undecoded {
    uint64_t address;
    uint8_t bytes[8];
};

#endif
