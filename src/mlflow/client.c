/* Sends requests as MLflow's own client does, but keeps credentials to the servers that were named.
 */
#include "mlflow/client.h"

#include "base/clock.h"
#include "base/installation.h"
#include "base/json.h"
#include "base/log.h"
#include "base/random.h"

#include <ctype.h>
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_REDIRECTS = 5,
    LONGEST_BACKOFF_SECONDS = 120,
    LONGEST_RETRY_AFTER_SECONDS = 600,
};

void url_append(struct text *url, const char *text, const char *keep) {
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte < 0x80 && (isalnum(*byte) || strchr("-._~", *byte) || strchr(keep, *byte))) {
            text_append(url, "%c", *byte);
        } else {
            text_append(url, "%%%02X", *byte);
        }
    }
}

/* ---- Opening -------------------------------------------------------------------------------- */

static struct http_credentials credentials_for(const struct http_address *address,
                                               const struct mlflow_settings *settings) {
    struct http_credentials credentials = {.token = settings->token,
                                           .certificate = settings->client_certificate,
                                           .workspace = settings->workspace};
    if (address->username) {
        credentials.username = address->username;
        credentials.password = address->password;
    } else if (settings->username && settings->password) {
        credentials.username = settings->username;
        credentials.password = settings->password;
    }
    return credentials;
}

/* A password with a bare '/', '?' or '#' would be taken for a port and a path, and be shown. */
static bool is_ambiguous(const char *uri) {
    const char *slashes = strstr(uri, "://");
    const char *rest = slashes ? strpbrk(slashes + 3, "/?#") : NULL;
    return !slashes || (rest && strpbrk(rest, "@?#"));
}

static bool open_server(struct mlflow *mlflow, enum mlflow_service service, struct error *error) {
    bool is_apart = service == MLFLOW_REGISTRY && mlflow->settings.registry_uri;
    const char *given = is_apart ? mlflow->settings.registry_uri : mlflow->settings.tracking_uri;
    struct span trimmed = span_trimmed(given, strlen(given));
    char *uri = strndup(trimmed.start, trimmed.length);
    struct mlflow_server *server = &mlflow->servers[service];
    bool valid = uri && !is_ambiguous(uri) && mlflow->http->parse(uri, &server->address);
    free(uri);
    if (!valid) {
        return FAIL(error, PHASM_ERROR_ARGUMENT,
                    "MLFLOW_%s_URI is not the address of a server; write it as https://host:port, "
                    "and put any password in MLFLOW_TRACKING_PASSWORD",
                    is_apart ? "REGISTRY" : "TRACKING");
    }
    int length = (int)strlen(server->address.path);
    while (length > 0 && server->address.path[length - 1] == '/') {
        length--;
    }
    server->url = text_format("%s%.*s", server->address.origin, length, server->address.path);
    server->credentials = credentials_for(&server->address, &mlflow->settings);
    return server->url || FAIL_MEMORY(error);
}

bool mlflow_open(struct mlflow *mlflow, const struct mlflow_settings *settings,
                 struct error *error) {
    static const struct plugin_request curl = {"curl", "libcurl", "libcurl4-openssl-dev", "",
                                               RTLD_LOCAL};
    *mlflow = (struct mlflow){installation_plugin(&curl, error), *settings,
                              .random = clock_nanoseconds() ^ (uint64_t)getpid()};
    return mlflow->http && open_server(mlflow, MLFLOW_TRACKING, error) &&
           open_server(mlflow, MLFLOW_REGISTRY, error);
}

void mlflow_close(struct mlflow *mlflow) {
    for (size_t i = 0; i < MLFLOW_SERVICES; i++) {
        http_address_release(&mlflow->servers[i].address);
        free(mlflow->servers[i].url);
    }
}

/* ---- Failures ------------------------------------------------------------------------------- */

/* A server may quote the request that it refuses. */
static bool is_safe_to_show(const struct mlflow *mlflow, const char *text) {
    bool safe = text && !strstr(text, "Basic ");
    for (size_t i = 0; safe && i < MLFLOW_SERVICES; i++) {
        const struct http_credentials *credentials = &mlflow->servers[i].credentials;
        safe = !(credentials->password && strstr(text, credentials->password)) &&
               !(credentials->token && strstr(text, credentials->token));
    }
    return safe;
}

static bool may_pass(long status) {
    return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

static const char *cure_for(long status, const struct mlflow_server *server, bool has_code) {
    if (status != 401 && status != 403) {
        return has_code || may_pass(status) || !server
                   ? ""
                   : "; check that MLFLOW_TRACKING_URI is the address of an MLflow server";
    }
    if (!server) {
        return "; it is not the server that MLFLOW_TRACKING_URI names, so it got no credentials";
    }
    if (!server->credentials.username && !server->credentials.token) {
        return "; set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or "
               "MLFLOW_TRACKING_TOKEN";
    }
    return status == 401 ? "; it refused the credentials, so check MLFLOW_TRACKING_USERNAME and "
                           "MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN"
                         : "; ask its administrator for permission, or check the credentials";
}

/* Only MLflow's own errors are JSON. A proxy's are pages, and are not shown. */
static bool refuse(struct mlflow *mlflow, const struct mlflow_server *server,
                   const struct http_reply *reply, struct error *error) {
    struct error not_json;
    cJSON *document = json_parse(reply->body, reply->body_bytes, &not_json);
    const char *code = json_text_in(document, "error_code");
    const char *message = json_text_in(document, "message");
    bool shown = is_safe_to_show(mlflow, message);
    mlflow->failure = (struct mlflow_failure){may_pass(reply->status), reply->retry_after, ""};
    snprintf(mlflow->failure.code, sizeof mlflow->failure.code, "%s", code ? code : "");
    error_set(error, PHASM_ERROR_FILE, "status %ld%s%.300s%s%s", reply->status, shown ? " (" : "",
              shown ? message : "", shown ? ")" : "",
              cure_for(reply->status, server, code != NULL));
    cJSON_Delete(document);
    return false;
}

static bool refuse_redirect(const struct mlflow *mlflow, const char *location,
                            struct error *error) {
    struct http_address target;
    bool known = mlflow->http->parse(location, &target);
    error_set(error, PHASM_ERROR_FILE,
              "it redirects to %.200s; set MLFLOW_TRACKING_URI to the server's own address, and "
              "MLFLOW_TRACKING_TOKEN if it wants you to sign in",
              known ? target.origin : "something that is no web address");
    http_address_release(&target);
    return false;
}

bool mlflow_wait_to_retry(struct mlflow *mlflow, unsigned tries, struct error *error) {
    const struct mlflow_settings *settings = &mlflow->settings;
    if (!mlflow->failure.may_pass) {
        return false;
    }
    if (tries > settings->retries) {
        struct error cause = *error;
        return FAIL(error, cause.result,
                    "%s; gave up after %u %s, so check that the server is up and that "
                    "MLFLOW_TRACKING_URI names it",
                    cause.text, tries, tries == 1 ? "try" : "tries");
    }
    double seconds = tries > 1 ? ldexp(settings->backoff_seconds, (int)tries - 1) : 0;
    seconds += random_uniform(&mlflow->random, 0, settings->jitter_seconds);
    seconds = fmin(seconds, LONGEST_BACKOFF_SECONDS);
    if (settings->respects_retry_after && mlflow->failure.retry_after > 0) {
        seconds = fmin((double)mlflow->failure.retry_after, LONGEST_RETRY_AFTER_SECONDS);
    }
    log_message(PHASM_LOG_INFO, "%s; retry %u of %.0f in %.1f s", error->text, tries,
                settings->retries, seconds);
    nanosleep(&(struct timespec){(time_t)seconds, (long)(1e9 * fmod(seconds, 1))}, NULL);
    return true;
}

/* ---- Sending -------------------------------------------------------------------------------- */

static const struct mlflow_server *server_at(const struct mlflow *mlflow,
                                             enum mlflow_service preferred, const char *origin) {
    for (size_t i = 0; i < MLFLOW_SERVICES; i++) {
        const struct mlflow_server *server = &mlflow->servers[(preferred + i) % MLFLOW_SERVICES];
        if (strcmp(server->address.origin, origin) == 0) {
            return server;
        }
    }
    return NULL;
}

static bool is_encrypted(const struct http_address *address) {
    return text_starts_with(address->origin, "https:");
}

static bool send_to(struct mlflow *mlflow, enum mlflow_service service,
                    const struct http_address *address, struct http_request request,
                    struct http_reply *reply, struct error *error) {
    const struct mlflow_server *server = server_at(mlflow, service, address->origin);
    if (!server && !is_encrypted(address) && is_encrypted(&mlflow->servers[service].address)) {
        return FAIL(error, PHASM_ERROR_FILE,
                    "the MLflow server sends phasm there, but that would leave TLS; ask its "
                    "administrator for an https address");
    }
    /* Built anew, so that it holds no credentials and goes to the origin that was judged. */
    char *url = text_format("%s%s%s%s", address->origin, address->path, address->query ? "?" : "",
                            address->query ? address->query : "");
    request.url = url;
    request.credentials = server ? server->credentials : (struct http_credentials){0};
    bool replied =
        url ? mlflow->http->send(&request, &mlflow->settings, reply, error) : FAIL_MEMORY(error);
    free(url);
    mlflow->failure.may_pass = reply->may_pass;
    return replied && (reply->status / 100 == 2 ||
                       (reply->location ? refuse_redirect(mlflow, reply->location, error)
                                        : refuse(mlflow, server, reply, error)));
}

static bool send_once(struct mlflow *mlflow, enum mlflow_service service,
                      struct http_request request, struct http_reply *reply, struct error *error) {
    mlflow->failure = (struct mlflow_failure){0};
    http_reply_release(reply);
    struct http_address address;
    bool done = mlflow->http->parse(request.url, &address)
                    ? send_to(mlflow, service, &address, request, reply, error) ||
                          FAIL_WITHIN(error, "%.200s: ", address.origin)
                    : FAIL(error, PHASM_ERROR_FORMAT,
                           "the server points to something that is not an http or https address");
    http_address_release(&address);
    return done;
}

static bool send_and_follow(struct mlflow *mlflow, enum mlflow_service service,
                            struct http_request request, struct http_reply *reply,
                            struct error *error) {
    bool done = send_once(mlflow, service, request, reply, error);
    for (int i = 0; !done && reply->location && i < MOST_REDIRECTS; i++) {
        char *location = reply->location;
        reply->location = NULL;
        request.url = location;
        done = send_once(mlflow, service, request, reply, error);
        free(location);
    }
    return done;
}

bool mlflow_send(struct mlflow *mlflow, enum mlflow_service service, struct http_request request,
                 enum mlflow_manner manner, struct http_reply *reply, struct error *error) {
    *reply = (struct http_reply){0};
    for (unsigned tries = 1;; tries++) {
        if (manner == MLFLOW_RETRY_AND_FOLLOW
                ? send_and_follow(mlflow, service, request, reply, error)
                : send_once(mlflow, service, request, reply, error)) {
            return true;
        }
        if (manner == MLFLOW_ONCE || !mlflow_wait_to_retry(mlflow, tries, error)) {
            return false;
        }
    }
}
