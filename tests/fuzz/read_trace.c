/* Reads a trace from a file, as the session reads one from its socket. This file is compiled with
 * debug information, since it holds the function that is traced. */
#include "discover/trace/analysis.h"
#include "fuzz/readers.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAPPED_AT = 1 << 28,
    MAPPED_BYTES = 1 << 24
};

__attribute__((used)) double traced(const double *values, int count) {
    return values[count - 1];
}

void trace_begin(FILE *file) {
    const struct {
        struct trace_header hello_header;
        struct trace_hello hello;
        struct trace_header mapping_header;
        struct trace_mapping mapping;
        char path[16];
    } start = {{TRACE_HELLO, sizeof start.hello},
               {TRACE_MAGIC, TRACE_VERSION},
               {TRACE_MAPPING, sizeof start.mapping + sizeof start.path},
               {MAPPED_AT, MAPPED_BYTES, 0},
               "/proc/self/exe"};
    fwrite(&start, sizeof start, 1, file);
}

bool read_trace(const struct input *input, struct error *error) {
    int descriptor = open(input->path, O_RDONLY | O_CLOEXEC);
    size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    unsigned char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED) {
        return FAIL_ERRNO(error, "cannot map %s", input->path);
    }
    struct analysis analysis = {
        .request = {.functions = (const char *[]){"traced"}, .function_count = 1}};
    struct process process = {0};
    for (size_t done = 0, taken = 1; taken > 0; done += taken) {
        taken = analysis_take(&analysis, &process, bytes + done, size - done);
    }
    struct description description = {0};
    const char *warning = NULL;
    bool is_read = analysis_describe(&analysis, 0, &description, &warning, error) &&
                   (!warning || FAIL(error, PHASM_ERROR_BINDING, "%s", warning));
    description_free(&description);
    analysis_free(&analysis);
    munmap(bytes, size);
    return is_read;
}
