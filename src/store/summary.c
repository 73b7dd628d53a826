/* Writes, reads and merges summaries. */
#include "store/summary.h"

#include "base/files.h"
#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "store/folder.h"
#include "store/shard_format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SUMMARY_FORMAT "phasm-summary"
#define SUMMARY_ENDING ".json"

enum {
    SUMMARY_VERSION = 1,
    MAX_FILE_BYTES = 1 << 24
};

static struct summary_range *empty_ranges(const struct binding *binding) {
    struct summary_range *ranges = calloc(SIDE_COUNT * binding->variable_count, sizeof *ranges);
    for (size_t i = 0; ranges && i < SIDE_COUNT * binding->variable_count; i++) {
        ranges[i] = (struct summary_range){HUGE_VAL, -HUGE_VAL, 0};
    }
    return ranges;
}

static void merge_runs(struct summary_runs *runs, const struct summary_runs *other) {
    runs->count += other->count;
    runs->calls += other->calls;
    runs->threads = other->threads > runs->threads ? other->threads : runs->threads;
    runs->seconds += other->seconds;
    runs->original_seconds += other->original_seconds;
    runs->thread_seconds += other->thread_seconds;
    runs->waiting_seconds += other->waiting_seconds;
    runs->delayed_seconds += other->delayed_seconds;
    runs->is_indirect |= other->is_indirect;
}

bool summary_merge(struct summary *summary, const struct summary *other,
                   const struct binding *binding) {
    if (other->timed_calls > 0) {
        summary->fastest =
            summary->timed_calls ? fmin(summary->fastest, other->fastest) : other->fastest;
        summary->slowest = fmax(summary->slowest, other->slowest);
    }
    summary->calls += other->calls;
    summary->timed_calls += other->timed_calls;
    summary->seconds += other->seconds;
    merge_runs(&summary->runs, &other->runs);
    if (other->ranges && !summary->ranges && !(summary->ranges = empty_ranges(binding))) {
        return false;
    }
    for (size_t i = 0; other->ranges && i < SIDE_COUNT * binding->variable_count; i++) {
        summary->ranges[i].low = fmin(summary->ranges[i].low, other->ranges[i].low);
        summary->ranges[i].high = fmax(summary->ranges[i].high, other->ranges[i].high);
        summary->ranges[i].not_finite += other->ranges[i].not_finite;
    }
    return true;
}

static char *print(const struct binding *binding, const struct summary *summary) {
    struct json_writer writer = {0};
    cJSON *root = json_add_object(&writer, NULL, NULL);
    json_add_string(&writer, root, "format", SUMMARY_FORMAT);
    json_add_integer(&writer, root, "version", SUMMARY_VERSION);
    json_add_integer(&writer, root, "calls", (int64_t)summary->calls);
    json_add_integer(&writer, root, "timed_calls", (int64_t)summary->timed_calls);
    json_add_number(&writer, root, "seconds", summary->seconds);
    json_add_number(&writer, root, "fastest", summary->fastest);
    json_add_number(&writer, root, "slowest", summary->slowest);
    if (summary->runs.count > 0) {
        cJSON *run = json_add_object(&writer, root, "run");
        json_add_integer(&writer, run, "threads", (int64_t)summary->runs.threads);
        json_add_number(&writer, run, "seconds", summary->runs.seconds);
        json_add_number(&writer, run, "original_seconds", summary->runs.original_seconds);
        json_add_number(&writer, run, "waiting_seconds", summary->runs.waiting_seconds);
        json_add_number(&writer, run, "delayed_seconds", summary->runs.delayed_seconds);
        json_add_bool(&writer, run, "indirect", summary->runs.is_indirect);
    }
    cJSON *ranges = summary->ranges ? json_add_array(&writer, root, "ranges") : NULL;
    for (size_t i = 0; ranges && i < SIDE_COUNT * binding->variable_count; i++) {
        const phasm_variable *variable = binding->variables[i / SIDE_COUNT];
        if (variable_has(variable, (enum side)(i % SIDE_COUNT))) {
            cJSON *range = json_add_object(&writer, ranges, NULL);
            json_add_string(&writer, range, "name", variable->name);
            json_add_string(&writer, range, "side", direction_names[1 + i % SIDE_COUNT]);
            json_add_number(&writer, range, "low", summary->ranges[i].low);
            json_add_number(&writer, range, "high", summary->ranges[i].high);
            json_add_integer(&writer, range, "not_finite", (int64_t)summary->ranges[i].not_finite);
        }
    }
    return json_finish(&writer, true);
}

bool summary_write(const char *folder, const struct binding *binding, const struct summary *summary,
                   char **path, struct error *error) {
    char *parent = text_format("%s/" FOLDER_SUMMARIES, folder);
    if (parent && !*path) {
        struct shard_name name = shard_name_new(binding->fingerprint, false);
        *path = text_format("%s/%.*s" SUMMARY_ENDING, parent,
                            (int)(strlen(name.text) - strlen(SHARD_ENDING)), name.text);
    }
    char *json = print(binding, summary);
    bool written = parent && *path && json ? folder_make(parent, error) &&
                                                 file_replace(*path, json, strlen(json), error)
                                           : FAIL_MEMORY(error);
    free(parent);
    free(json);
    return written;
}

static bool read_count(struct json at, uint64_t *count, struct error *error) {
    size_t size = 0;
    bool read = json_size(at, &size, error);
    *count = size;
    return read;
}

static bool read_time(struct json at, double *seconds, struct error *error) {
    return json_number(at, seconds, error) &&
           ((isfinite(*seconds) && *seconds >= 0) || FAIL_JSON(&at, error, "is not a time"));
}

static bool read_run(const struct json *run, struct summary *summary, struct error *error) {
    struct summary_runs *runs = &summary->runs;
    runs->count = 1;
    runs->calls = summary->calls;
    bool read = read_count(json_member(run, "threads"), &runs->threads, error) &&
                read_time(json_member(run, "seconds"), &runs->seconds, error) &&
                read_time(json_member(run, "original_seconds"), &runs->original_seconds, error) &&
                read_time(json_member(run, "waiting_seconds"), &runs->waiting_seconds, error) &&
                read_time(json_member(run, "delayed_seconds"), &runs->delayed_seconds, error) &&
                json_bool(json_member(run, "indirect"), &runs->is_indirect, error);
    runs->thread_seconds = runs->original_seconds * (double)runs->threads;
    return read;
}

static bool read_ranges(const struct json *list, const struct binding *binding,
                        struct summary *summary, struct error *error) {
    summary->ranges = empty_ranges(binding);
    bool read = summary->ranges || FAIL_MEMORY(error);
    struct json at = json_first(list);
    for (size_t i = 0; read && i < SIDE_COUNT * binding->variable_count; i++) {
        struct summary_range *range = &summary->ranges[i];
        if (variable_has(binding->variables[i / SIDE_COUNT], (enum side)(i % SIDE_COUNT))) {
            read = json_number(json_member(&at, "low"), &range->low, error) &&
                   json_number(json_member(&at, "high"), &range->high, error) &&
                   read_count(json_member(&at, "not_finite"), &range->not_finite, error);
            if (read) {
                json_advance(&at);
            }
        }
    }
    return read;
}

static bool read_one(const char *path, const struct binding *binding, struct summary *summary,
                     struct error *error) {
    size_t size = 0;
    char *text = file_read(path, MAX_FILE_BYTES, &size, error);
    cJSON *document = text ? json_parse(text, size, error) : NULL;
    struct json root = {.value = document};
    struct json ranges = json_member(&root, "ranges");
    struct json run = json_member(&root, "run");
    bool read = document && json_check_format(&root, SUMMARY_FORMAT, SUMMARY_VERSION, error) &&
                read_count(json_member(&root, "calls"), &summary->calls, error) &&
                read_count(json_member(&root, "timed_calls"), &summary->timed_calls, error) &&
                read_time(json_member(&root, "seconds"), &summary->seconds, error) &&
                read_time(json_member(&root, "fastest"), &summary->fastest, error) &&
                read_time(json_member(&root, "slowest"), &summary->slowest, error) &&
                (!run.value || read_run(&run, summary, error)) &&
                (!ranges.value || read_ranges(&ranges, binding, summary, error));
    json_free(document);
    free(text);
    return read;
}

bool summary_read_all(const char *folder, const struct binding *binding, struct summary *summary,
                      struct error *error) {
    *summary = (struct summary){0};
    struct names names;
    if (!names_list_in(folder, FOLDER_SUMMARIES, &names, error)) {
        return false;
    }
    bool merged = true;
    for (size_t i = 0; merged && i < names.count; i++) {
        if (strncmp(names.items[i], fingerprint_text(binding->fingerprint).digits,
                    FINGERPRINT_DIGITS) != 0) {
            continue;
        }
        char *path = text_format("%s/" FOLDER_SUMMARIES "/%s", folder, names.items[i]);
        struct summary one = {0};
        struct error cause;
        if (path && !read_one(path, binding, &one, &cause)) {
            log_message(PHASM_LOG_ERROR, "%s: passing over %s: %s", binding->name, path,
                        cause.text);
        } else {
            merged = path && summary_merge(summary, &one, binding);
        }
        free(one.ranges);
        free(path);
    }
    names_free(&names);
    return merged || FAIL_MEMORY(error);
}
