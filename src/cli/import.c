/* phasm import: adds the rows of CSV, .npy and HDF5 files to a surrogate's captures, or makes
 * a PyTorch file its model. */
#include "tables/import.h"

#include "base/convention.h"
#include "base/text.h"
#include "cli/import_model.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "store/folder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WRONG(...) FAIL(error, PHASM_ERROR_ARGUMENT, __VA_ARGS__)

enum {
    DIRECTORY,
    BINDING,
    MAP,
    COLUMNS,
    DECIMAL,
    GROUP,
    CONVENTION,
    TRUST,
    TOLERANCE,
    PROMISE,
    DEVICE,
    JSON,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [DIRECTORY] = OPTION_DIRECTORY,
    [BINDING] = {"binding", "FILE", NULL, "for a surrogate that has no binding.json yet"},
    [MAP] = {"map", "FROM=TO", NULL, "rename a column; may be repeated"},
    [COLUMNS] = {"columns", "LIST", NULL, "such as x,y,z, for a file that names none"},
    [DECIMAL] = {"decimal", "point|comma", NULL,
                 "the decimal mark; the other may separate thousands"},
    [GROUP] = {"group", "PATH", NULL, "where an HDF5 file has its datasets"},
    [CONVENTION] = OPTION_CONVENTION,
    [TRUST] = {"trust", NULL, NULL, "take the model as it is, whatever the captures say"},
    [TOLERANCE] = OPTION_TOLERANCE,
    [PROMISE] = OPTION_PROMISE,
    [DEVICE] = OPTION_DEVICE,
    [JSON] = OPTION_JSON,
};

static bool read_options(const struct invocation *invocation, const char **maps,
                         struct import_options *chosen, struct error *error) {
    if (invocation->argument_count < 2) {
        return WRONG("name the surrogate, and then the files to import");
    }
    if (invocation->given_count > COMMAND_MAX_GIVEN) {
        return WRONG("there are over %d options", COMMAND_MAX_GIVEN);
    }
    const char *group = invocation->values[GROUP];
    *chosen = (struct import_options){
        .maps = maps, .columns = invocation->values[COLUMNS], .group = group ? group : "/"};
    for (size_t i = 0; i < invocation->given_count; i++) {
        const char *value = invocation->given[i].value;
        if (invocation->given[i].option == &options[MAP]) {
            if (!strchr(value, '=')) {
                return WRONG("--map %.100s: use FROM=TO", value);
            }
            maps[chosen->map_count++] = value;
        }
    }
    int decimal = MARK_COUNT;
    bool valid = option_choice(invocation, DECIMAL, mark_names, MARK_COUNT, &decimal, error);
    chosen->decimal = (enum mark)decimal;
    return valid && binding_check_name(invocation->arguments[0], error);
}

/* Gives `chosen` a source only if the file is a model. */
static bool read_model_options(const struct invocation *invocation, struct train_options *chosen,
                               struct error *error) {
    *chosen = train_options_of(&invocation->settings);
    for (size_t i = 1; i < invocation->argument_count; i++) {
        const char *path = invocation->arguments[i];
        chosen->source_path = import_is_model(path) ? path : chosen->source_path;
    }
    if (chosen->source_path && invocation->argument_count > 2) {
        return WRONG("%.200s is a model; import it by itself", chosen->source_path);
    }
    size_t first = chosen->source_path ? MAP : CONVENTION;
    for (size_t i = first; i <= (chosen->source_path ? GROUP : DEVICE); i++) {
        if (invocation->values[i]) {
            return WRONG("--%s is for %s, which %.200s is not", options[i].name,
                         chosen->source_path ? "a table of calls" : "a PyTorch model",
                         invocation->arguments[1]);
        }
    }
    chosen->as_it_is = true;
    chosen->on_trust = invocation->values[TRUST] != NULL;
    return convention_parse(invocation->values[CONVENTION], &chosen->convention, error);
}

/* That of the folder, which one from `path` must agree with. Null on failure. */
static struct binding *find_binding(const char *folder, const char *name, const char *path,
                                    struct error *error) {
    bool has_own = name_exists(folder, FOLDER_BINDING);
    if (!has_own && !path) {
        error_set(error, PHASM_ERROR_FILE,
                  "there is no " FOLDER_BINDING " in %s; run the program once with "
                  "PHASM_CALL_MODE=capture, or give --binding FILE",
                  folder);
        return NULL;
    }
    struct binding *binding = path ? binding_read(path, error) : folder_binding(folder, error);
    if (!binding || !path) {
        return binding;
    }
    struct binding *own = has_own ? folder_binding(folder, error) : NULL;
    free(binding->name);
    binding->name = strdup(name);
    bool usable = (binding->name || FAIL_MEMORY(error)) && (own || !has_own) &&
                  (!own || own->fingerprint == binding->fingerprint ||
                   FAIL(error, PHASM_ERROR_BINDING,
                        "%s describes other rows than %s/" FOLDER_BINDING
                        "; leave out --binding, or use another name or --dir",
                        path, folder));
    binding_free(own);
    if (!usable) {
        binding_free(binding);
    }
    return usable ? binding : NULL;
}

static bool print_json(const char *name, const struct import_file *files, size_t count,
                       struct error *error) {
    struct json_writer writer = {0};
    cJSON *root = json_add_object(&writer, NULL, NULL);
    json_add_string(&writer, root, "name", name);
    cJSON *list = json_add_array(&writer, root, "files");
    for (size_t i = 0; i < count; i++) {
        cJSON *file = json_add_object(&writer, list, NULL);
        json_add_string(&writer, file, "path", files[i].path);
        json_add_integer(&writer, file, "rows", (int64_t)files[i].rows);
        json_add_integer(&writer, file, "added", files[i].added ? (int64_t)files[i].rows : 0);
    }
    bool printed = output_json(&writer, error);
    cJSON_Delete(writer.root);
    return printed;
}

static void print_text(const char *name, const struct import_file *files, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (files[i].added) {
            printf("%s: added %" PRIu64 " row%s from %s\n", name, files[i].rows,
                   files[i].rows == 1 ? "" : "s", files[i].path);
        } else {
            printf("%s: added nothing from %s, whose rows were imported before\n", name,
                   files[i].path);
        }
    }
}

static bool import_tables(const struct invocation *invocation, const char *folder,
                          const struct binding *binding, const struct import_options *chosen,
                          struct error *error) {
    const char *name = invocation->arguments[0];
    size_t count = invocation->argument_count - 1;
    struct import_file *files = calloc(count, sizeof *files);
    for (size_t i = 0; files && i < count; i++) {
        files[i].path = invocation->arguments[i + 1];
    }
    bool done =
        (files || FAIL_MEMORY(error)) && import_files(folder, binding, chosen, files, count, error);
    if (done && invocation->values[JSON]) {
        done = print_json(name, files, count, error);
    } else if (done) {
        print_text(name, files, count);
    }
    free(files);
    return done;
}

static enum status run(const struct invocation *invocation) {
    const char *maps[COMMAND_MAX_GIVEN];
    struct import_options chosen;
    struct train_options model;
    struct error error;
    if (!read_options(invocation, maps, &chosen, &error) ||
        !read_model_options(invocation, &model, &error)) {
        return options_refuse(invocation->command, &error);
    }
    const char *name = invocation->arguments[0];
    char *folder = text_format("%s/%s", invocation->directory, name);
    struct binding *binding = folder || FAIL_MEMORY(&error)
                                  ? find_binding(folder, name, invocation->values[BINDING], &error)
                                  : NULL;
    bool as_json = invocation->values[JSON] != NULL;
    bool done = binding &&
                (model.source_path ? folder_introduce(folder, binding, &error) &&
                                         import_model(name, folder, &model, as_json, &error)
                                   : import_tables(invocation, folder, binding, &chosen, &error));
    if (!done) {
        messages_fail(name, &error);
    }
    binding_free(binding);
    free(folder);
    return done ? STATUS_DONE : STATUS_FAILED;
}

const struct command import_command = {
    .name = "import",
    .arguments = "NAME FILE...",
    .most_arguments = SIZE_MAX,
    .placeholders = {.first = "NAME", .later = "FILE"},
    .summary = "take in calls from CSV, .npy or HDF5 files, or a PyTorch model",
    .description = "Matches columns to the binding's variables by name. If any file is refused,\n"
                   "no rows are added.\n\n"
                   "A TorchScript file or AOTInductor package becomes the next version of the\n"
                   "model, calibrated on the captures. It is code: import only one that you trust.",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
};
