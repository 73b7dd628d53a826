/* phasm info: describes the surrogates in a folder, one of them, or a file. */
#include "cli/info.h"

#include "cli/messages.h"
#include "cli/options.h"
#include "store/folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DIRECTORY,
    TREE,
    JSON,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [DIRECTORY] = OPTION_DIRECTORY,
    [TREE] = {"tree", "[=text|dot]", NULL,
              "print only the binding's tree, as text or for Graphviz"},
    [JSON] = OPTION_JSON,
};

static const char *const tree_formats[] = {
    [PHASM_FORMAT_TEXT] = "text", [PHASM_FORMAT_GRAPHVIZ] = "dot"};

static bool describe_all(const struct invocation *invocation, struct error *error) {
    struct names names;
    if (!folder_surrogates(invocation->directory, &names, error)) {
        return false;
    }
    struct text table = {0};
    struct json_writer writer = {0};
    json_add_string(&writer, json_add_object(&writer, NULL, NULL), "directory",
                    invocation->directory);
    cJSON *list = json_add_array(&writer, writer.root, "surrogates");
    bool done = true;
    for (size_t i = 0; done && i < names.count; i++) {
        struct survey survey;
        done = survey_folder(invocation->directory, names.items[i],
                             options_pin(invocation, names.items[i]), &survey, error);
        if (done && invocation->values[JSON]) {
            info_add_json(&writer, json_add_object(&writer, list, NULL), &survey);
        } else if (done) {
            info_add_row(&table, &survey);
        }
        survey_free(&survey);
    }
    if (names.count == 0) {
        text_append(&table,
                    "There are no surrogates in %s. Run a program with PHASM_CALL_MODE=capture "
                    "first, or give --dir.\n",
                    invocation->directory);
    }
    done = done &&
           (invocation->values[JSON] ? output_json(&writer, error) : output_table(&table, error));
    cJSON_Delete(writer.root);
    free(table.data);
    names_free(&names);
    return done;
}

static bool print_tree(const struct binding *binding, phasm_format format, struct error *error) {
    char *text = binding_print(binding, format);
    if (!text) {
        return FAIL_MEMORY(error);
    }
    fputs(text, stdout);
    free(text);
    return true;
}

static bool show(const struct invocation *invocation, const struct survey *survey,
                 phasm_format tree, struct error *error) {
    if (survey->binding_failed || !survey->binding) {
        *error = survey->binding_failed ? survey->binding_error : survey->model_error;
        return FAIL_WITHIN(error, "%s: ", survey->name);
    }
    if (invocation->values[TREE]) {
        return print_tree(survey->binding, tree, error);
    }
    if (invocation->values[JSON]) {
        struct json_writer writer = {0};
        info_add_json(&writer, json_add_object(&writer, NULL, NULL), survey);
        return output_json(&writer, error);
    }
    return info_print(survey, error);
}

static bool describe_one(const struct invocation *invocation, phasm_format tree,
                         struct error *error) {
    const char *name = invocation->arguments[0];
    /* A surrogate's own name may end as a file's does. */
    bool is_file = survey_is_file(name) && (strchr(name, '/') || access(name, F_OK) == 0 ||
                                            !name_exists(invocation->directory, name));
    struct survey survey;
    bool done = (is_file ? survey_file(name, &survey, error)
                         : survey_folder(invocation->directory, name, options_pin(invocation, name),
                                         &survey, error)) &&
                show(invocation, &survey, tree, error);
    survey_free(&survey);
    return done;
}

static bool check_usage(const struct invocation *invocation, int *tree, struct error *error) {
    if (invocation->values[TREE] && invocation->values[JSON]) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "give either --tree or --json");
    }
    if (invocation->values[TREE] && invocation->argument_count == 0) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "--tree needs a surrogate's name or a file");
    }
    return option_choice(invocation, TREE, tree_formats, COUNT_OF(tree_formats), tree, error);
}

static enum status run(const struct invocation *invocation) {
    struct error error;
    int tree = PHASM_FORMAT_TEXT;
    if (!check_usage(invocation, &tree, &error)) {
        return options_refuse(invocation->command, &error);
    }
    if (invocation->argument_count > 0 ? describe_one(invocation, (phasm_format)tree, &error)
                                       : describe_all(invocation, &error)) {
        return STATUS_DONE;
    }
    messages_fail(NULL, &error);
    return STATUS_FAILED;
}

const struct command info_command = {
    .name = "info",
    .arguments = "[NAME | FILE]",
    .most_arguments = 1,
    .placeholders = {.first = "NAME|FILE"},
    .summary = "describe surrogates, their captures and their models",
    .description = "Lists the surrogates, or describes one: its variables, captures and promise.\n"
                   "FILE is a binding's .json file or a model's .safetensors file.",
    .options = options,
    .option_count = OPTION_COUNT,
    .run = run,
};
