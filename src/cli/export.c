/* phasm export: writes a surrogate's rows as CSV or HDF5. */
#include "tables/export.h"

#include "base/log.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/survey.h"
#include "store/current.h"
#include "store/folder.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define WRONG(...) FAIL(error, PHASM_ERROR_ARGUMENT, __VA_ARGS__)

enum {
    DIRECTORY,
    OUTPUT,
    FORMAT,
    ROWS,
    VERSION,
    CHILD,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [DIRECTORY] = OPTION_DIRECTORY,
    [OUTPUT] = {"output", "FILE", NULL, "the file to write, in place of stdout"},
    [FORMAT] = {"format", "FORMAT", NULL, "csv, hdf5 or published; else by the file's ending"},
    [ROWS] = {"rows", "ROWS", NULL, "captures, validation or held-out"},
    [VERSION] = {"version", "N", NULL, "whose validation or held-out rows; else the current one's"},
    [CHILD] = {"child", NULL, NULL, NULL},
};

static const struct row_set {
    enum shard_kind kind;
    const char *noun;
    const char *cure;
} row_sets[] = {
    {SHARD_ALIASED, "captured", "run the program with PHASM_CALL_MODE=capture first"},
    {SHARD_VALIDATION, "validation", "run the program with PHASM_CALL_MODE=validate first"},
    {SHARD_HELD_OUT, "held-out", "phasm train leaves them with each new model"},
};
static const char *const row_set_names[COUNT_OF(row_sets)] = {"captures", "validation", "held-out"};

struct request {
    const char *name;
    const char *path; /* null for stdout */
    int format;
    const struct row_set *rows;
    int version; /* 0 for the current one */
};

static bool format_by_ending(const char *path, int *format, struct error *error) {
    static const char *const hdf5[] = {".h5", ".hdf5", ".hdf", ".he5"};
    static const char *const text[] = {"", ".csv", ".txt", ".dat"};
    const char *dot = path ? strrchr(path, '.') : NULL;
    struct span ending = {dot, dot && !strchr(dot, '/') ? strlen(dot) : 0};
    *format = span_find(ending, hdf5, COUNT_OF(hdf5)) >= 0 ? FORMAT_HDF5 : FORMAT_CSV;
    return *format == FORMAT_HDF5 || span_find(ending, text, COUNT_OF(text)) >= 0 ||
           WRONG("the ending %.20s names no format; use .csv or .h5, or give --format", dot);
}

static bool read_request(const struct invocation *invocation, struct request *request,
                         struct error *error) {
    static const char *const formats[FORMAT_COUNT] = {"csv", "hdf5", "published"};
    if (invocation->argument_count == 0) {
        return WRONG("name the surrogate to export");
    }
    const char *path = invocation->values[OUTPUT];
    *request = (struct request){.name = invocation->arguments[0],
                                .path = path && strcmp(path, "-") != 0 ? path : NULL};
    int rows = 0;
    if (!option_choice(invocation, FORMAT, formats, FORMAT_COUNT, &request->format, error) ||
        !option_choice(invocation, ROWS, row_set_names, COUNT_OF(row_sets), &rows, error) ||
        !option_integer(invocation, VERSION, 1, INT_MAX, &request->version, error) ||
        !(invocation->values[FORMAT] || format_by_ending(path, &request->format, error))) {
        return false;
    }
    request->rows = &row_sets[rows];
    if (request->version > 0 && request->rows->kind == SHARD_ALIASED) {
        return WRONG("--version needs --rows validation or --rows held-out");
    }
    if (request->version == 0) {
        request->version = (int)options_pin(invocation, request->name);
    }
    return request->path || request->format != FORMAT_HDF5 || WRONG("HDF5 needs --output FILE");
}

static bool write_rows(const struct request *request, const char *folder,
                       const struct binding *binding, unsigned version, struct error *error) {
    const struct row_set *rows = request->rows;
    struct stream stream;
    bool done = stream_open(&stream, folder, binding, rows->kind, version, error) &&
                (stream.rows > 0 || FAIL(error, PHASM_ERROR_FILE, "there are no %s rows; %s",
                                         rows->noun, rows->cure)) &&
                export_rows(&stream, (enum table_format)request->format, request->path, error);
    if (done && request->path) {
        log_message(PHASM_LOG_INFO, "%s: wrote %" PRIu64 " %s row%s to %s", request->name,
                    stream.rows, rows->noun, stream.rows == 1 ? "" : "s", request->path);
    }
    stream_close(&stream);
    return done;
}

/* A model's rows are those of its own binding, which the folder's may have replaced. */
static bool export_folder(const struct request *request, const char *folder, struct error *error) {
    if (request->rows->kind == SHARD_ALIASED) {
        struct binding *binding = folder_binding(folder, error);
        bool done = binding && write_rows(request, folder, binding, 0, error);
        binding_free(binding);
        return done;
    }
    struct model *model = request->version > 0
                              ? model_load_version(folder, (unsigned)request->version, NULL, error)
                              : model_load_current(folder, NULL, error);
    bool done = model && write_rows(request, folder, model->trained, model->version, error);
    model_free(model);
    return done;
}

static enum status run(const struct invocation *invocation) {
    struct request request;
    struct error error;
    if (!read_request(invocation, &request, &error)) {
        return options_refuse(invocation->command, &error);
    }
    char *folder = survey_locate(invocation->directory, request.name, &error);
    bool done = folder && export_folder(&request, folder, &error);
    if (!done) {
        messages_fail(folder ? request.name : NULL, &error);
    }
    free(folder);
    return done ? STATUS_DONE : STATUS_FAILED;
}

static bool is_child(const struct invocation *invocation) {
    return invocation->values[CHILD] != NULL;
}

const struct command export_command = {
    .name = "export",
    .arguments = "NAME",
    .most_arguments = 1,
    .summary = "write captured calls as CSV or HDF5",
    .description = "Writes every row, oldest first, with digits that read back exactly.",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
    .is_child = is_child,
};
