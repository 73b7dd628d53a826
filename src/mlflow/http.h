/* Single HTTP requests. libcurl is behind a plugin, since it brings dozens of libraries with it and
 * most commands need none of them. */
#ifndef PHASM_MLFLOW_HTTP_H
#define PHASM_MLFLOW_HTTP_H

#include "base/text.h"
#include "mlflow/settings.h"

#include <stdlib.h>
#include <string.h>

/* An http or https URL, split as libcurl would to connect. */
struct http_address {
    char *origin; /* as https://host:port, without a default port; safe to print */
    char *path;
    char *query; /* this and the rest may be null */
    char *username;
    char *password;
};

static inline void http_address_release(struct http_address *address) {
    free(address->origin);
    free(address->path);
    free(address->query);
    free(address->username);
    free(address->password);
    *address = (struct http_address){0};
}

/* Any may be null. */
struct http_credentials {
    const char *username;
    const char *password;
    const char *token;
    const char *certificate; /* a PEM file with its key */
    const char *workspace;
};

struct http_request {
    const char *method;
    const char *url;
    const char *body; /* may be null */
    size_t body_bytes;
    const char *content_type;
    size_t most_bytes; /* of the reply */
    struct http_credentials credentials;
};

struct http_reply {
    long status;
    char *body; /* with a NUL added */
    size_t body_bytes;
    char *location;   /* of a redirect, or null */
    long retry_after; /* seconds, or 0 */
    bool may_pass;    /* after a failure: whether another try could succeed */
};

static inline void http_reply_release(struct http_reply *reply) {
    free(reply->body);
    free(reply->location);
    memset(reply, 0, sizeof *reply);
}

struct http_plugin {
    const char *version;

    /* False if it is no such URL. Release the address in any case. */
    bool (*parse)(const char *url, struct http_address *address);

    /* True if a whole reply came, whatever its status. Follows no redirect, and takes only the
     * timeout and the trust in servers from the settings. Release the reply in any case. */
    bool (*send)(const struct http_request *request, const struct mlflow_settings *settings,
                 struct http_reply *reply, struct error *error);
};

#endif
