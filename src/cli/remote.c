/* Opens the connection for a command that talks to MLflow. */
#include "cli/remote.h"

#include "cli/messages.h"

bool remote_read_text(const struct invocation *invocation, size_t option, const char **text,
                      struct error *error) {
    const char *value = invocation->values[option];
    *text = value ? value : *text;
    return !value || (value[0] && text_is_printable(value)) ||
           FAIL(error, PHASM_ERROR_ARGUMENT, "--%s needs text in UTF-8, without control characters",
                invocation->command->options[option].name);
}

struct json_writer remote_result(const char *surrogate, unsigned version,
                                 const struct model_source *place, const struct sha256 *digest,
                                 bool added) {
    struct json_writer writer = {0};
    cJSON *root = json_add_object(&writer, NULL, NULL);
    json_add_string(&writer, root, "name", surrogate);
    json_add_integer(&writer, root, "model", version);
    source_add(&writer, root, place);
    json_add_string(&writer, root, "sha256", digest->digits);
    json_add_bool(&writer, root, "added", added);
    return writer;
}

enum status remote_run(const char *surrogate,
                       bool (*work)(struct mlflow *mlflow, const void *request,
                                    struct error *error),
                       const void *request) {
    struct error error;
    struct mlflow_settings settings;
    struct mlflow mlflow = {0};
    enum status status = STATUS_DONE;
    if (!mlflow_settings_read(&settings, &error) || !mlflow_open(&mlflow, &settings, &error)) {
        messages_fail(NULL, &error);
        status = error.result == PHASM_ERROR_ARGUMENT ? STATUS_USAGE : STATUS_FAILED;
    } else if (!work(&mlflow, request, &error)) {
        messages_fail(surrogate, &error);
        status = STATUS_FAILED;
    }
    mlflow_close(&mlflow);
    return status;
}
