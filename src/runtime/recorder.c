/* Buffers captured rows, writes them to shards, and thins them past the limit. */
#include "runtime/recorder.h"

#include "base/clock.h"
#include "base/log.h"
#include "runtime/host.h"
#include "runtime/job.h"
#include "runtime/last_error.h"
#include "runtime/process.h"
#include "store/folder.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 256 << 10, /* makes system calls cheap, and still fits the L2 cache */
    BUFFERS_PER_LIMIT = 64,   /* at least, so that a small limit is kept too */

    /* Past the limit, each doubling of the run adds 1/2^this of the limit. */
    FIRST_THINNING = 4,
    LAST_THINNING = 63,
};

/* A capture has no version, so this one tells its stream from that of other captures. */
enum {
    EXPENDABLE = 1
};

static void prepare_folder(phasm_surrogate *surrogate) {
    pthread_mutex_lock(&surrogate->lock);
    if (surrogate->capture_state == CAPTURE_UNTRIED) {
        struct error error;
        bool prepared = surrogate_settle(surrogate, &error) &&
                        folder_prepare(surrogate->folder, surrogate_terms(surrogate), &error);
        surrogate->capture_state = prepared ? CAPTURE_READY : CAPTURE_STOPPED;
        if (!prepared) {
            log_fault(surrogate->binding->name, &error, "Capturing nothing");
        } else if (!process_is_child()) {
            job_sign_in(surrogate);
        }
    }
    pthread_mutex_unlock(&surrogate->lock);
}

struct recorder *recorder_start(struct worker *worker) {
    phasm_surrogate *surrogate = worker->surrogate;
    if (surrogate->capture_state == CAPTURE_STOPPED) {
        return NULL;
    }
    AWAY_FROM_HOST;
    WITHOUT_SIGNALS;
    prepare_folder(surrogate);
    struct recorder *recorder =
        surrogate->capture_state == CAPTURE_READY ? calloc(1, sizeof *recorder) : NULL;
    if (!recorder) {
        if (surrogate->capture_state == CAPTURE_READY) {
            surrogate_out_of_memory(surrogate);
        }
        return NULL;
    }
    recorder->surrogate = surrogate;
    recorder->random = random_mix((uintptr_t)recorder) + (uint64_t)getpid();
    pthread_mutex_init(&recorder->lock, NULL);
    pthread_mutex_lock(&surrogate->lock); /* a fork must see the same recorders before and after */
    worker->recorder = recorder;
    pthread_mutex_unlock(&surrogate->lock);
    return recorder;
}

void recorder_free(struct recorder *recorder) {
    if (!recorder) {
        return;
    }
    for (int kind = 0; kind < SHARD_KIND_COUNT; kind++) {
        shard_free(recorder->streams[kind].shard);
        free(recorder->streams[kind].buffer);
    }
    pthread_mutex_destroy(&recorder->lock);
    free(recorder);
}

static void count_against_limit(phasm_surrogate *surrogate, size_t bytes) {
    uint64_t limit = surrogate->capture_limit;
    uint64_t total = atomic_fetch_add(&surrogate->captured_bytes, bytes) + bytes;
    if (total < limit) {
        return;
    }
    uint64_t thinning = FIRST_THINNING + (total - limit) / ((limit >> FIRST_THINNING) + 1);
    surrogate->thinning = thinning < LAST_THINNING ? (unsigned)thinning : LAST_THINNING;
    if (surrogate_notice(surrogate, NOTICE_THINNING)) {
        log_message(PHASM_LOG_INFO,
                    "%s: captures have reached %.3g MiB, so one call in %d is kept from here, and "
                    "fewer as the run goes on; PHASM_CAPTURE_LIMIT sets the size",
                    surrogate->binding->name, (double)limit / (1 << 20), 1 << FIRST_THINNING);
    }
}

/* The caller holds the recorder's lock. */
static void write_stream(phasm_surrogate *surrogate, struct stream *stream) {
    size_t used = atomic_load_explicit(&stream->used, memory_order_acquire);
    size_t bytes = used - stream->written;
    if (bytes == 0) {
        return;
    }
    struct error error;
    size_t rows = bytes / stream->row_bytes;
    if (shard_append(stream->shard, stream->buffer + stream->written, rows, &error)) {
        if (!stream->is_expendable) {
            count_against_limit(surrogate, bytes);
        }
    } else {
        surrogate->capture_state = CAPTURE_STOPPED;
        surrogate->lost_rows += stream->is_validation || stream->is_expendable ? 0 : rows;
        if (surrogate_notice(surrogate, NOTICE_WRITE)) {
            log_fault(surrogate->binding->name, &error, "Capturing no more");
        }
    }
    stream->written = used;
}

static void write_streams(struct recorder *recorder) {
    for (int kind = 0; kind < SHARD_KIND_COUNT; kind++) {
        write_stream(recorder->surrogate, &recorder->streams[kind]);
    }
}

static void empty_streams(struct recorder *recorder) {
    for (int kind = 0; kind < SHARD_KIND_COUNT; kind++) {
        recorder->streams[kind].used = 0;
        recorder->streams[kind].written = 0;
    }
}

/* Only for the recorder's own thread. */
__attribute__((noinline)) static void drain(struct recorder *recorder) {
    WITHOUT_SIGNALS;
    AWAY_FROM_HOST;
    pthread_mutex_lock(&recorder->lock);
    write_streams(recorder);
    empty_streams(recorder);
    pthread_mutex_unlock(&recorder->lock);
    recorder->last_write = clock_whole_seconds();
}

__attribute__((noinline)) static bool open_stream(struct recorder *recorder, enum shard_kind kind,
                                                  unsigned version) {
    WITHOUT_SIGNALS;
    AWAY_FROM_HOST;
    drain(recorder); /* of the rows of an earlier version */
    phasm_surrogate *surrogate = recorder->surrogate;
    const struct binding *binding = surrogate->binding;
    size_t row_bytes = shard_row_bytes(binding, kind);
    uint64_t share = surrogate->capture_limit / BUFFERS_PER_LIMIT;
    size_t capacity =
        ((share < BUFFER_BYTES ? (size_t)share : BUFFER_BYTES) / row_bytes + 1) * row_bytes;
    struct error error;
    struct shard *shard = shard_new(surrogate->folder, binding, kind, version, &error);
    char *buffer = shard ? malloc(capacity) : NULL;
    if (!buffer) {
        shard_free(shard);
        surrogate_out_of_memory(surrogate);
        return false;
    }
    pthread_mutex_lock(&recorder->lock);
    struct stream *stream = &recorder->streams[kind];
    free(stream->buffer);
    shard_free(stream->shard);
    stream->version = version;
    stream->is_validation = kind == SHARD_VALIDATION;
    stream->is_expendable = !stream->is_validation && version == EXPENDABLE;
    if (stream->is_expendable) {
        shard_make_expendable(shard);
    }
    stream->buffer = buffer;
    stream->capacity = capacity;
    stream->row_bytes = row_bytes;
    stream->shard = shard;
    pthread_mutex_unlock(&recorder->lock);
    recorder->last_write = 0; /* so that the file appears with its first row */
    return true;
}

static inline bool add(struct recorder *recorder, enum shard_kind kind, unsigned version,
                       const char *row) {
    struct stream *stream = &recorder->streams[kind];
    if ((!stream->buffer || stream->version != version) && !open_stream(recorder, kind, version)) {
        return false;
    }
    size_t used = atomic_load_explicit(&stream->used, memory_order_relaxed);
    if (used == stream->capacity) { /* a signal handler jumped out of the call that filled it */
        drain(recorder);
        used = 0;
    }
    memcpy(stream->buffer + used, row, stream->row_bytes);
    used += stream->row_bytes;
    atomic_store_explicit(&stream->used, used, memory_order_release);
    /* By the clock too, so that a thread that is killed loses its last second of calls at most. */
    if (used == stream->capacity || clock_whole_seconds() != recorder->last_write ||
        process_may_vanish()) {
        drain(recorder);
    }
    return true;
}

bool recorder_capture(struct recorder *recorder, const char *row) {
    uint32_t code = row_code(recorder->surrogate->binding, row);
    return add(recorder, code ? SHARD_ALIASED : SHARD_PLAIN, 0, row);
}

bool recorder_capture_expendable(struct recorder *recorder, const char *row) {
    uint32_t code = row_code(recorder->surrogate->binding, row);
    return add(recorder, code ? SHARD_ALIASED : SHARD_PLAIN, EXPENDABLE, row);
}

bool recorder_validate(struct recorder *recorder, unsigned version, const char *row) {
    return add(recorder, SHARD_VALIDATION, version, row);
}

bool recorders_flush(phasm_surrogate *surrogate, struct error *error) {
    WITHOUT_SIGNALS;
    pthread_mutex_lock(&surrogate->lock);
    for (struct worker *worker = surrogate->workers; worker; worker = worker->next) {
        struct recorder *recorder = worker->recorder;
        if (recorder) {
            pthread_mutex_lock(&recorder->lock);
            write_streams(recorder);
            pthread_mutex_unlock(&recorder->lock);
        }
    }
    bool complete = surrogate->capture_state != CAPTURE_STOPPED ||
                    FAIL(error, PHASM_ERROR_FILE, "captures could not be written to %s",
                         surrogate->folder ? surrogate->folder : "PHASM_DIR");
    pthread_mutex_unlock(&surrogate->lock);
    tallies_write(surrogate);
    return complete;
}

phasm_result phasm_flush(phasm_surrogate *surrogate) {
    AWAY_FROM_HOST;
    struct error error = {PHASM_ERROR_ARGUMENT, "the surrogate is null"};
    return surrogate && recorders_flush(surrogate, &error) ? PHASM_OK : error_publish(&error);
}

void recorder_end_thread(struct worker *worker) {
    struct recorder *recorder = worker->recorder;
    if (recorder) {
        drain(recorder);
    }
}

void recorder_before_fork(struct worker *worker) {
    struct recorder *recorder = worker->recorder;
    if (recorder) {
        pthread_mutex_lock(&recorder->lock);
        write_streams(recorder);
    }
}

void recorder_after_fork(struct worker *worker, bool in_child) {
    struct recorder *recorder = worker->recorder;
    if (!recorder) {
        return;
    }
    if (in_child) {
        empty_streams(recorder);
        recorder->random += (uint64_t)getpid();
        for (int kind = 0; kind < SHARD_KIND_COUNT; kind++) {
            if (recorder->streams[kind].shard) {
                shard_restart(recorder->streams[kind].shard);
            }
        }
    }
    pthread_mutex_unlock(&recorder->lock);
}
