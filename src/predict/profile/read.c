/* Reads a profile line by line, so that it may be a pipe, and larger than memory. */
#include "predict/profile/read.h"

#include "predict/profile/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define MALFORMED(...) FAIL(error, PHASM_ERROR_FORMAT, __VA_ARGS__)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    LONGEST_LINE_MIB = 16,
    READ_BYTES = 1 << 16 /* so that the text is still in the cache when it is parsed */
};

struct reading {
    struct perf_reader perf;
    char *buffer;
    size_t held;
    size_t capacity;
    size_t line_number;
    enum {
        FORMAT_UNKNOWN,
        FORMAT_FOLDED,
        FORMAT_PERF
    } format;
};

static bool check_start(const char *start, struct error *error) {
    static const struct {
        const char *start;
        const char *advice;
    } others[] = {
        {"PERFILE2", "this is perf's own file; give the text that `perf script -i FILE` prints"},
        {"\177ELF", "this is a program; to profile it, put -- before its name"},
        {"#!", "this is a script; to profile it, put -- before its name"},
        {"\x1f\x8b", "the file is compressed; unpack it, or pipe it to `phasm profile -`"},
        {"\xff\xfe", "the file is UTF-16; save it as UTF-8"},
        {"\xfe\xff", "the file is UTF-16; save it as UTF-8"}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (text_starts_with(start, others[i].start)) {
            return MALFORMED("%s", others[i].advice);
        }
    }
    return true;
}

static bool read_line(struct reading *reading, char *start, size_t length, struct error *error) {
    start[length] = '\0';
    if (reading->line_number == 1 && text_starts_with(start, BYTE_ORDER_MARK)) {
        start += strlen(BYTE_ORDER_MARK);
        length -= strlen(BYTE_ORDER_MARK);
    }
    if (strlen(start) != length) {
        return MALFORMED("this is not text; give folded stacks, or what `perf script` prints");
    }
    struct span words = span_trimmed(start, length);
    if (words.length == 0 || start[0] == '#') {
        return true;
    }
    struct span line = {start, (size_t)(words.start - start) + words.length};
    start[line.length] = '\0';
    if (memchr(start, '\r', line.length)) {
        return MALFORMED("lines end with a carriage return alone; save the file with Unix's ends");
    }
    if (reading->format == FORMAT_UNKNOWN) {
        reading->format = perf_is_heading(line) ? FORMAT_PERF : FORMAT_FOLDED;
    }
    if (reading->format == FORMAT_FOLDED && start[0] == '\t' && start[1] == ' ') {
        return MALFORMED("a frame of perf's has no time above it; run `perf script` without -F");
    }
    struct profile *profile = reading->perf.profile;
    return (reading->format == FORMAT_PERF ? perf_read_line(&reading->perf, line, error)
                                           : folded_read_line(profile, words, error)) &&
           (profile->tree.count <= MOST_CALL_PATHS ||
            MALFORMED("there are more than %d paths of calls; give a part of the profile",
                      MOST_CALL_PATHS));
}

/* Reads the whole lines in the buffer, and moves the rest to its front. Only its last `fresh` bytes
 * can end a line. */
static bool read_lines(struct reading *reading, size_t fresh, struct error *error) {
    char *start = reading->buffer;
    char *end = start + reading->held;
    for (char *stop = end - fresh; (stop = memchr(stop, '\n', (size_t)(end - stop)));
         start = ++stop) {
        reading->line_number++;
        if (!read_line(reading, start, (size_t)(stop - start), error)) {
            return FAIL_WITHIN(error, "line %zu: ", reading->line_number);
        }
    }
    reading->held = (size_t)(end - start);
    if (start > reading->buffer) {
        memmove(reading->buffer, start, reading->held);
    }
    return reading->held <= LONGEST_LINE_MIB << 20 ||
           MALFORMED("line %zu: it is longer than %d MiB, which no stack is",
                     reading->line_number + 1, LONGEST_LINE_MIB);
}

static bool make_room(struct reading *reading) {
    if (reading->held + READ_BYTES < reading->capacity) {
        return true;
    }
    size_t capacity = 2 * reading->held + READ_BYTES + 1;
    char *larger = realloc(reading->buffer, capacity);
    if (larger) {
        reading->buffer = larger;
        reading->capacity = capacity;
    }
    return larger != NULL;
}

static bool read_all(struct reading *reading, int descriptor, struct error *error) {
    for (bool has_ended = false; !has_ended;) {
        if (!make_room(reading)) {
            return FAIL_MEMORY(error);
        }
        char *fresh = reading->buffer + reading->held;
        ssize_t size = TEMP_FAILURE_RETRY(read(descriptor, fresh, READ_BYTES));
        if (size < 0) {
            return FAIL_ERRNO(error, "cannot be read");
        }
        has_ended = size == 0;
        if (has_ended) {
            fresh[size++] = '\n';
        }
        fresh[size] = '\0';
        reading->held += (size_t)size;
        if ((reading->line_number == 0 && !check_start(reading->buffer, error)) ||
            !read_lines(reading, (size_t)size, error)) {
            return false;
        }
    }
    return true;
}

bool profile_read_descriptor(struct profile *profile, int descriptor, struct error *error) {
    struct reading reading = {.perf = {.profile = profile}};
    bool is_read = read_all(&reading, descriptor, error);
    free(reading.buffer);
    profile->source = reading.format == FORMAT_PERF ? "perf-script" : "folded";
    return is_read && (reading.format != FORMAT_PERF || perf_finish(&reading.perf, error));
}

bool profile_read(struct profile *profile, const char *path, struct error *error) {
    bool is_input = strcmp(path, "-") == 0;
    int descriptor = is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return FAIL_ERRNO(error, "cannot read %s", path);
    }
    bool is_read = profile_read_descriptor(profile, descriptor, error) &&
                   (profile->weight > 0 || MALFORMED("it has no samples; profile a longer run"));
    if (!is_input) {
        close(descriptor);
    }
    return is_read || FAIL_WITHIN(error, "%s: ", is_input ? "standard input" : path);
}
