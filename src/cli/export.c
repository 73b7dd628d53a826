/* phasm export: writes a surrogate's rows as CSV or HDF5, or its model as TorchScript. */
#include "tables/export.h"

#include "base/log.h"
#include "base/text.h"
#include "cli/export_model.h"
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
    TORCHSCRIPT,
    VERSION,
    CHILD,
    OPTION_COUNT
};

enum {
    CURRENT = -1
};

static const struct option options[OPTION_COUNT] = {
    [DIRECTORY] = OPTION_DIRECTORY,
    [OUTPUT] = {"output", "FILE", NULL, "the file to write, in place of stdout or NAME.pt"},
    [FORMAT] = {"format", "csv|hdf5|published", NULL, "by default as the file's ending says"},
    [ROWS] = {"rows", "captures|validation|held-out", NULL, "which rows; captures by default"},
    [TORCHSCRIPT] = {"torchscript", NULL, NULL, "write the model, with its scaling, for PyTorch"},
    [VERSION] = {"version", "VERSION", NULL, "which model, or whose rows; else the current one"},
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
    const char *path; /* null for stdout, or for a model's default */
    const char *plugin_path;
    int format;
    const struct row_set *rows; /* null for the model */
    int version;                /* CURRENT, or 0 for a model that the program brings */
};

static struct span ending_of(const char *path) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    return (struct span){dot, dot && !strchr(dot, '/') ? strlen(dot) : 0};
}

static bool format_by_ending(const char *path, int *format, struct error *error) {
    static const char *const hdf5[] = {".h5", ".hdf5", ".hdf", ".he5"};
    static const char *const text[] = {"", ".csv", ".txt", ".dat"};
    struct span ending = ending_of(path);
    *format = span_find(ending, hdf5, COUNT_OF(hdf5)) >= 0 ? FORMAT_HDF5 : FORMAT_CSV;
    return *format == FORMAT_HDF5 || span_find(ending, text, COUNT_OF(text)) >= 0 ||
           WRONG("the ending %.20s names no format; use .csv, .h5 or .pt, or give --format",
                 ending.start);
}

static bool check_model_request(const struct invocation *invocation, const struct request *request,
                                struct error *error) {
    if (invocation->values[FORMAT] || invocation->values[ROWS]) {
        return WRONG("--%s is for rows, but a TorchScript file holds the model",
                     invocation->values[FORMAT] ? "format" : "rows");
    }
    return request->path || !invocation->values[OUTPUT] || WRONG("TorchScript needs --output FILE");
}

static bool read_request(const struct invocation *invocation, struct request *request,
                         struct error *error) {
    static const char *const formats[FORMAT_COUNT] = {"csv", "hdf5", "published"};
    if (invocation->argument_count == 0) {
        return WRONG("name the surrogate to export");
    }
    const char *path = invocation->values[OUTPUT];
    *request = (struct request){.name = invocation->arguments[0],
                                .path = path && strcmp(path, "-") != 0 ? path : NULL,
                                .plugin_path = invocation->settings.plugin_path,
                                .version = CURRENT};
    if (!option_integer(invocation, VERSION, 0, INT_MAX, &request->version, error)) {
        return false;
    }
    const char *rows_name = invocation->values[ROWS] ? invocation->values[ROWS] : "";
    if (request->version == 0 && !span_is(span_of(rows_name), "validation")) {
        return WRONG("versions count from 1; 0 goes with --rows validation, for a model that the "
                     "program brings");
    }
    if (invocation->values[TORCHSCRIPT] ||
        (!invocation->values[FORMAT] && span_is(ending_of(path), ".pt"))) {
        return check_model_request(invocation, request, error);
    }
    int rows = 0;
    if (!option_choice(invocation, FORMAT, formats, FORMAT_COUNT, &request->format, error) ||
        !option_choice(invocation, ROWS, row_set_names, COUNT_OF(row_sets), &rows, error) ||
        !(invocation->values[FORMAT] || format_by_ending(path, &request->format, error))) {
        return false;
    }
    request->rows = &row_sets[rows];
    if (request->version != CURRENT && request->rows->kind == SHARD_ALIASED) {
        return WRONG("--version needs --rows validation, --rows held-out or --torchscript");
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

static bool write_model(const struct request *request, struct model *model, struct error *error) {
    char *path = request->path ? strdup(request->path) : text_format("%s.pt", model->trained->name);
    bool done =
        (path || FAIL_MEMORY(error)) && export_model(model, request->plugin_path, path, error);
    free(path);
    return done;
}

/* A model that the program brings is not stored, and its validation rows are those of version 0. */
static bool needs_no_model(const struct request *request, const char *folder) {
    if (!request->rows || request->rows->kind != SHARD_VALIDATION || request->version != CURRENT) {
        return request->version == 0 || (request->rows && request->rows->kind == SHARD_ALIASED);
    }
    struct model_versions versions;
    struct error met_again_on_loading;
    bool none = model_list(folder, &versions, &met_again_on_loading) && versions.count == 0;
    free(versions.numbers);
    return none;
}

/* A model's rows are those of its own binding, which the folder's may have replaced. */
static bool export_folder(const struct request *request, const char *folder, struct error *error) {
    if (needs_no_model(request, folder)) {
        struct binding *binding = folder_binding(folder, error);
        bool done = binding && write_rows(request, folder, binding, 0, error);
        binding_free(binding);
        return done;
    }
    struct current current;
    unsigned version = request->version == CURRENT ? 0 : (unsigned)request->version;
    struct model *model = current_load(folder, version, NULL, &current, error);
    current_warn(request->name, &current);
    bool done =
        model && (request->rows ? write_rows(request, folder, model->trained, model->version, error)
                                : write_model(request, model, error));
    model_free(model);
    return done;
}

static enum status run(const struct invocation *invocation) {
    struct request request;
    struct error error;
    if (!read_request(invocation, &request, &error)) {
        return options_refuse(invocation->command, &error);
    }
    int pinned = (int)options_pin(invocation, request.name);
    request.version = request.version == CURRENT && pinned > 0 ? pinned : request.version;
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
    .placeholders = {.first = "NAME"},
    .summary = "write captured calls as CSV or HDF5, or the model as TorchScript",
    .description = "Writes every row, oldest first, with digits that read back exactly.",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
    .is_child = is_child,
};
