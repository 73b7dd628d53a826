/* Resolves artifact URIs to URLs, and moves the files. */
#include "mlflow/artifacts.h"

#include "mlflow/calls.h"
#include "store/model.h"

#include <string.h>

#define PROXIED "mlflow-artifacts:"

/* The others, such as s3: and file:, are for clients with their own access to the storage. */
static bool is_on_the_web(const char *uri) {
    return text_starts_with(uri, PROXIED) || text_starts_with(uri, "http://") ||
           text_starts_with(uri, "https://");
}

/* `rest` is /path, for the tracking server, or //host:port/path. */
static void append_proxied(struct text *url, const struct mlflow_server *server, const char *rest) {
    const char *origin = server->address.origin;
    size_t host_bytes = text_starts_with(rest, "//") ? strcspn(rest + 2, "/") : 0;
    if (host_bytes > 0) {
        text_append(url, "%.*s://%.*s%s", (int)strcspn(origin, ":"), origin, (int)host_bytes,
                    rest + 2, server->url + strlen(origin));
        rest += 2 + host_bytes;
    } else {
        text_append(url, "%s", server->url);
    }
    text_append(url, "/api/2.0/mlflow-artifacts/artifacts/");
    url_append(url, rest + strspn(rest, "/"), "/");
}

static char *resolve(const struct mlflow *mlflow, const char *uri, const char *file,
                     struct error *error) {
    if (strstr(uri, "/..") || strstr(uri, ":..") || !text_is_printable(uri)) {
        (void)mlflow_refuse_reply(mlflow, MLFLOW_TRACKING, error);
        return NULL;
    }
    struct text url = {0};
    if (text_starts_with(uri, PROXIED)) {
        append_proxied(&url, &mlflow->servers[MLFLOW_TRACKING], uri + strlen(PROXIED));
    } else {
        url_append(&url, uri, "%:/@[]!$&'()*+,;=");
    }
    text_append(&url, "%s%s", uri[strlen(uri) - 1] == '/' ? "" : "/", file);
    char *resolved = text_take(&url);
    return resolved || FAIL_MEMORY(error) ? resolved : NULL;
}

bool mlflow_upload(struct mlflow *mlflow, const char *uri, const char *file, struct span contents,
                   struct error *error) {
    if (!is_on_the_web(uri)) {
        return FAIL(error, PHASM_ERROR_FILE,
                    "the server does not take this experiment's files, but leaves clients to store "
                    "them; start it with --serve-artifacts, and give --experiment a new name");
    }
    char *url = resolve(mlflow, uri, file, error);
    struct http_request request = {.method = "PUT",
                                   .url = url,
                                   .body = contents.start,
                                   .body_bytes = contents.length,
                                   .content_type = "application/octet-stream",
                                   .most_bytes = MLFLOW_MOST_REPLY_BYTES};
    struct http_reply reply = {0};
    bool done = url && mlflow_send(mlflow, MLFLOW_TRACKING, request, MLFLOW_RETRY, &reply, error);
    http_reply_release(&reply);
    free(url);
    return done || FAIL_WITHIN(error, "cannot upload %s: ", file);
}

/* As MLflow's web pages do, for storage that only the server can reach. */
static char *url_through_server(const struct mlflow *mlflow, const char *name, const char *version,
                                struct error *error) {
    struct json_writer fields =
        MLFLOW_FIELDS("name", name, "version", version, "path", MLFLOW_MODEL_FILE);
    char *url =
        mlflow_url(&mlflow->servers[MLFLOW_REGISTRY], "model-versions/get-artifact", &fields);
    cJSON_Delete(fields.root);
    return url || FAIL_MEMORY(error) ? url : NULL;
}

bool mlflow_download(struct mlflow *mlflow, const char *name, unsigned version,
                     struct http_reply *reply, struct error *error) {
    *reply = (struct http_reply){0};
    struct number_text number = number_text(version);
    cJSON *place =
        mlflow_ask(mlflow,
                   (struct mlflow_call){MLFLOW_REGISTRY, "GET", "model-versions/get-download-uri",
                                        MLFLOW_FIELDS("name", name, "version", number.digits)},
                   error);
    if (!place) {
        return false;
    }
    const char *uri = json_text_in(place, "artifact_uri");
    bool is_direct = uri && is_on_the_web(uri);
    char *url = is_direct ? resolve(mlflow, uri, MLFLOW_MODEL_FILE, error)
                          : url_through_server(mlflow, name, number.digits, error);
    struct http_request request = {.method = "GET", .url = url, .most_bytes = MODEL_MAX_FILE_BYTES};
    bool done = url && mlflow_send(mlflow, is_direct ? MLFLOW_TRACKING : MLFLOW_REGISTRY, request,
                                   MLFLOW_RETRY_AND_FOLLOW, reply, error);
    free(url);
    cJSON_Delete(place);
    return done || FAIL_WITHIN(error, "cannot download " MLFLOW_MODEL_FILE ": ");
}
