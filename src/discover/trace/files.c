/* The files that a traced process has loaded, and the addresses to watch in each. */
#include "base/files.h"
#include "base/text.h"
#include "discover/trace/analysis.h"
#include "discover/verdict.h"

#include <string.h>

enum {
    PAGE_BYTES = 4096
};

static const char *const runtimes[] = {
    "ld-linux",      "libc.so",        "libm.so",     "libmvec.so",   "libdl.so",
    "libpthread.so", "librt.so",       "libgcc_s.so", "libstdc++.so", "libc++.so",
    "libc++abi.so",  "libgfortran.so", "libgomp.so",  "libomp.so",    "libquadmath.so",
    "libc-2.",       "libm-2.",        "ld-2.",       "vgpreload_"};

static const char *const ways_to_more_code[] = {
    "dlopen", "dlmopen", "execl",  "execle",      "execlp",       "execv", "execve",
    "execvp", "execvpe", "system", "posix_spawn", "posix_spawnp", "popen", "fexecve"};

static const struct {
    const char *name;
    enum trace_watch_kind kind;
} hooks[] = {
    {"__libc_start_main", WATCH_START},
    {"malloc", WATCH_MALLOC},
    {"valloc", WATCH_MALLOC},
    {"calloc", WATCH_CALLOC},
    {"realloc", WATCH_REALLOC},
    {"memalign", WATCH_MEMALIGN},
    {"aligned_alloc", WATCH_MEMALIGN},
    {"posix_memalign", WATCH_POSIX_MEMALIGN},
    {"free", WATCH_FREE},
    {"__tls_get_addr", WATCH_HIDDEN},
};

static void watch(struct analysis *analysis, struct program_file *file, struct trace_watch wanted) {
    ARENA_APPEND(&analysis->arena, file->watches, file->watch_count, wanted);
}

static void watch_hooks(struct analysis *analysis, struct program_file *file) {
    struct binary_symbols symbols = binary_symbols(file->binary);
    for (size_t i = 0; i < symbols.count; i++) {
        const struct binary_symbol *symbol = &symbols.items[i];
        bool is_public =
            symbol->kind == SYMBOL_FUNCTION && (symbol->is_exported || file->is_static);
        for (size_t k = 0; is_public && k < COUNT_OF(hooks); k++) {
            if (strcmp(symbol->name, hooks[k].name) == 0) {
                watch(analysis, file, (struct trace_watch){symbol->address, hooks[k].kind, 0});
            }
        }
    }
}

static void learn_signature(struct analysis *analysis, struct subject *subject) {
    struct binary *binary = subject->file->binary;
    struct description *description = &subject->description;
    uint64_t address = subject->symbol->address;
    struct error error;
    subject->prototype = binary_prototype(binary, address, &error);
    if (subject->prototype &&
        signature_of(&description->arena, subject->prototype, &description->signature, &error) &&
        binary_check_convention(binary, address, &description->signature, &error)) {
        subject->seating = signature_seat(&analysis->arena, &description->signature);
    } else {
        subject->prototype = NULL;
        subject->why_only_work = arena_string(&analysis->arena, error.text);
        description->signature = (struct signature){
            .name = symbol_display_name(&description->arena, subject->symbol->name),
            .symbol = subject->symbol->name,
            .result = {.name = RESULT_NAME}};
    }
    description->evidence = FROM_TRACE;
    description->defined = binary_definition(binary, address);
    description->is_static = subject->symbol->is_static;
}

static void watch_function(struct analysis *analysis, struct program_file *file, size_t wanted) {
    const char *name = analysis->request.functions[wanted];
    /* The C library has such names as step and y1, which the user's own then hide. */
    for (size_t i = 0; file->is_runtime && i < analysis->subject_count; i++) {
        if (analysis->subjects[i]->wanted == wanted) {
            return;
        }
    }
    size_t count = binary_functions_named(file->binary, name).count;
    if (count == 0 || (count > 1 && file->is_runtime)) {
        return;
    }
    struct error error;
    const struct binary_symbol *symbol = binary_function(file->binary, name, &error);
    if (!symbol) {
        analysis_fail(analysis, &error);
        return;
    }
    struct subject *subject = ARENA_NEW(&analysis->arena, struct subject, 1);
    *subject = (struct subject){.wanted = wanted, .file = file, .symbol = symbol};
    if (symbol->kind != SYMBOL_INDIRECT) {
        learn_signature(analysis, subject);
        watch(analysis, file,
              (struct trace_watch){symbol->address,
                                   subject->prototype ? WATCH_FUNCTION : WATCH_WORK,
                                   (uint32_t)analysis->subject_count});
    }
    ARENA_APPEND(&analysis->arena, analysis->subjects, analysis->subject_count, subject);
}

static struct program_file *open_file(struct analysis *analysis, const char *path) {
    for (size_t i = 0; i < analysis->file_count; i++) {
        if (strcmp(analysis->files[i]->path, path) == 0) {
            return analysis->files[i];
        }
    }
    struct error error;
    struct program_file *file = ARENA_NEW(&analysis->arena, struct program_file, 1);
    file->path = arena_string(&analysis->arena, path);
    file->binary = binary_open(path, &error);
    ARENA_APPEND(&analysis->arena, analysis->files, analysis->file_count, file);
    if (!file->binary) {
        return file;
    }
    const char *name = file_name(path);
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        file->is_runtime |= text_starts_with(name, runtimes[i]);
    }
    const struct binary_facts *facts = binary_facts(file->binary);
    file->is_static = analysis->file_count == 1 && !facts->interpreter && !file->is_runtime;
    for (size_t i = 0; !file->is_runtime && i < COUNT_OF(ways_to_more_code); i++) {
        analysis->may_load_more |= binary_imports(file->binary, ways_to_more_code[i]);
    }
    for (size_t i = 0; i < analysis->request.function_count; i++) {
        watch_function(analysis, file, i);
    }
    watch_hooks(analysis, file);
    return file;
}

static bool place_file(struct mapped_file *mapped, const struct trace_mapping *mapping) {
    const struct binary_facts *facts = binary_facts(mapped->file->binary);
    for (size_t i = 0; i < facts->segment_count; i++) {
        const struct binary_segment *segment = &facts->segments[i];
        const struct binary_segment *last = &facts->segments[facts->segment_count - 1];
        if (segment->is_executable && segment->offset + segment->file_size > mapping->offset &&
            segment->offset / PAGE_BYTES * PAGE_BYTES < mapping->offset + mapping->size) {
            mapped->bias = mapping->address - mapping->offset + segment->offset - segment->address;
            mapped->start = mapped->bias + facts->segments[0].address;
            mapped->end = mapped->bias + last->address + last->size;
            return true;
        }
    }
    return false;
}

void process_map(struct analysis *analysis, struct process *process,
                 const struct trace_mapping *mapping, const char *path) {
    struct mapped_file mapped = {.file = open_file(analysis, path)};
    if (!mapped.file->binary || !place_file(&mapped, mapping)) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < process->mapped_count; i++) {
        if (process->mapped[i].end <= mapped.start || process->mapped[i].start >= mapped.end) {
            process->mapped[kept++] = process->mapped[i];
        }
    }
    process->mapped_count = kept;
    ARENA_APPEND(&analysis->arena, process->mapped, process->mapped_count, mapped);
    for (size_t i = 0; i < mapped.file->watch_count; i++) {
        struct trace_watch answer = mapped.file->watches[i];
        answer.address += mapped.bias;
        if (answer.address - mapping->address < mapping->size) {
            ARENA_APPEND(&analysis->arena, analysis->answer, analysis->answer_count, answer);
        }
    }
}

const struct mapped_file *process_file_at(const struct process *process, uint64_t address) {
    for (size_t i = 0; i < process->mapped_count; i++) {
        if (address >= process->mapped[i].start && address < process->mapped[i].end) {
            return &process->mapped[i];
        }
    }
    return NULL;
}

bool file_is_foreign(const struct program_file *file, const struct subject *subject) {
    return file->is_runtime && file != subject->file;
}

struct location process_line_at(const struct process *process, uint64_t instruction) {
    const struct mapped_file *mapped = process_file_at(process, instruction);
    return mapped ? binary_line_at(mapped->file->binary, instruction - mapped->bias)
                  : (struct location){0};
}

/* In a static program the C library is the part that has no lines. */
bool process_is_foreign(const struct process *process, const struct subject *subject,
                        uint64_t instruction) {
    const struct mapped_file *mapped = process_file_at(process, instruction);
    return !mapped || file_is_foreign(mapped->file, subject) ||
           (mapped->file->is_static && subject->prototype &&
            !process_line_at(process, instruction).file);
}

bool file_is_writable(const struct program_file *file, uint64_t address) {
    const struct binary_facts *facts = binary_facts(file->binary);
    for (size_t i = 0; i < facts->segment_count; i++) {
        if (address - facts->segments[i].address < facts->segments[i].size) {
            return facts->segments[i].is_writable;
        }
    }
    return true;
}
