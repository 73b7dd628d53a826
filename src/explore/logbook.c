/* Finished and unfinished rows share a shard, since training takes rows that lie together for
 * alike. */
#include "explore/logbook.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_BYTES = 256 << 10
};

bool logbook_flush(struct logbook *logbook, struct error *error) {
    size_t count = logbook->used;
    logbook->used = 0;
    logbook->last_write = clock_whole_seconds();
    if (count > 0 && !shard_append(logbook->shard, logbook->buffer, count, error)) {
        return false;
    }
    logbook->written += count;
    for (size_t i = 0; i < count; i++) {
        logbook->lost +=
            row_is_unfinished(logbook->binding, logbook->buffer + i * logbook->binding->row_bytes);
    }
    return true;
}

bool logbook_open(struct logbook *logbook, struct error *error) {
    logbook->capacity = BUFFER_BYTES / logbook->binding->row_bytes + 1;
    logbook->buffer = calloc(logbook->capacity, logbook->binding->row_bytes);
    logbook->shard = shard_new(logbook->folder, logbook->binding, SHARD_ALIASED, 0, error);
    return logbook->shard && (logbook->buffer || FAIL_MEMORY(error));
}

bool logbook_add(struct logbook *logbook, const struct result *result, bool is_guided,
                 struct error *error) {
    logbook->fates[result->fate]++;
    if (result->fate == FATE_REFUSED) {
        return true;
    }
    if (result->fate == FATE_FINISHED) {
        double seconds = result->seconds;
        struct summary one = {1, 1, seconds, seconds, seconds, .ranges = NULL};
        summary_merge(&logbook->timings, &one, logbook->binding);
    }
    size_t row_bytes = logbook->binding->row_bytes;
    char *row = memcpy(logbook->buffer + logbook->used++ * row_bytes, result->row, row_bytes);
    if (is_guided) {
        row_mark_guided(logbook->binding, row);
    }
    return (logbook->used < logbook->capacity && clock_whole_seconds() == logbook->last_write) ||
           logbook_flush(logbook, error);
}

bool logbook_write_timings(const struct logbook *logbook, struct error *error) {
    char *path = NULL;
    bool written = logbook->timings.calls == 0 || summary_write(logbook->folder, logbook->binding,
                                                                &logbook->timings, &path, error);
    free(path);
    return written;
}

void logbook_announce(const struct logbook *logbook) {
    struct text line = {0};
    text_append(&line, "recorded %zu samples in %s", logbook->written, logbook->folder);
    const char *lead = "; training will learn to refuse those where the original";
    for (size_t fate = FATE_UNREADABLE; fate < FATE_COUNT; fate++) {
        if (logbook->fates[fate] > 0) {
            text_append(&line, "%s %s (%zu)", lead, fate_name((enum fate)fate),
                        logbook->fates[fate]);
            lead = ",";
        }
    }
    if (logbook->fates[FATE_REFUSED] > 0) {
        text_append(&line, "; %zu more could not be written into the program's data",
                    logbook->fates[FATE_REFUSED]);
    }
    char *text = text_take(&line);
    if (text) {
        log_message(PHASM_LOG_INFO, "%s: %s", logbook->binding->name, text);
    }
    free(text);
}

void logbook_release(struct logbook *logbook) {
    shard_free(logbook->shard);
    free(logbook->buffer);
}
