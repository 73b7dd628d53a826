/* The names and meanings are those of MLflow's Python client. */
#include "mlflow/settings.h"

#include "base/environment.h"
#include "base/settings.h"

/* For what goes into a request's header, where a line break would start another. */
static bool read_line(const char *name, const char **text, struct error *error) {
    *text = environment_value(name);
    return !*text || text_is_printable(*text) ||
           FAIL(error, PHASM_ERROR_ARGUMENT,
                "%s has a line break or another control character in it; remove that", name);
}

static bool read_flag(const char *name, bool *flag, struct error *error) {
    const char *value = environment_value(name);
    return !value || settings_parse_flag(value, flag, error) || FAIL_WITHIN(error, "%s: ", name);
}

static bool read_number(const char *name, double most, double *number, struct error *error) {
    const char *value = environment_value(name);
    const char *rest = value ? number_parse(value, number) : "";
    return (rest && !text_unless_blank(rest) && *number >= 0 && *number <= most) ||
           FAIL(error, PHASM_ERROR_ARGUMENT, "%s: use a number from 0 to %g", name, most);
}

static bool check(const struct mlflow_settings *settings, struct error *error) {
    bool signs = false;
    if (!read_flag("MLFLOW_TRACKING_AWS_SIGV4", &signs, error)) {
        return false;
    }
    if (signs || environment_value("MLFLOW_TRACKING_AUTH")) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "MLFLOW_TRACKING_AUTH and MLFLOW_TRACKING_AWS_SIGV4 need MLflow's Python "
                    "client; unset them, and use a token or a password");
    }
    if (settings->insecure && settings->server_certificate) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "MLFLOW_TRACKING_INSECURE_TLS would ignore MLFLOW_TRACKING_SERVER_CERT_PATH; "
                    "unset one of them");
    }
    return settings->tracking_uri ||
           FAIL(error, PHASM_ERROR_ARGUMENT,
                "set MLFLOW_TRACKING_URI to the address of an MLflow server");
}

bool mlflow_settings_read(struct mlflow_settings *settings, struct error *error) {
    /* The numbers are the defaults of MLflow's client. */
    *settings = (struct mlflow_settings){
        .tracking_uri = environment_value("MLFLOW_TRACKING_URI"),
        .registry_uri = environment_value("MLFLOW_REGISTRY_URI"),
        .username = environment_value("MLFLOW_TRACKING_USERNAME"),
        .password = environment_value("MLFLOW_TRACKING_PASSWORD"),
        .server_certificate = environment_value("MLFLOW_TRACKING_SERVER_CERT_PATH"),
        .client_certificate = environment_value("MLFLOW_TRACKING_CLIENT_CERT_PATH"),
        .respects_retry_after = true,
        .retries = 7,
        .backoff_seconds = 2,
        .jitter_seconds = 1,
        .timeout_seconds = 120,
    };
    return read_line("MLFLOW_TRACKING_TOKEN", &settings->token, error) &&
           read_line("MLFLOW_WORKSPACE", &settings->workspace, error) &&
           read_line("MLFLOW_EXPERIMENT_NAME", &settings->experiment_name, error) &&
           read_line("MLFLOW_EXPERIMENT_ID", &settings->experiment_id, error) &&
           read_flag("MLFLOW_TRACKING_INSECURE_TLS", &settings->insecure, error) &&
           read_flag("MLFLOW_HTTP_RESPECT_RETRY_AFTER_HEADER", &settings->respects_retry_after,
                     error) &&
           read_number("MLFLOW_HTTP_REQUEST_MAX_RETRIES", 100, &settings->retries, error) &&
           read_number("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", 120, &settings->backoff_seconds,
                       error) &&
           read_number("MLFLOW_HTTP_REQUEST_BACKOFF_JITTER", 120, &settings->jitter_seconds,
                       error) &&
           read_number("MLFLOW_HTTP_REQUEST_TIMEOUT", 86400, &settings->timeout_seconds, error) &&
           check(settings, error);
}
