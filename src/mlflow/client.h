/* The connection to MLflow: its servers, who may be sent the credentials, and retries. No error
 * holds a credential, or more of a URL than its origin. */
#ifndef PHASM_MLFLOW_CLIENT_H
#define PHASM_MLFLOW_CLIENT_H

#include "mlflow/http.h"

enum mlflow_service {
    MLFLOW_TRACKING,
    MLFLOW_REGISTRY,
    MLFLOW_SERVICES
};

enum {
    MLFLOW_MOST_REPLY_BYTES = 16 << 20 /* of anything but a model */
};

struct mlflow_server {
    struct http_address address;
    char *url; /* without credentials, and without a slash at the end */
    struct http_credentials credentials;
};

/* How the latest request failed. */
struct mlflow_failure {
    bool may_pass;
    long retry_after;
    char code[40]; /* MLflow's error_code, or empty */
};

struct mlflow {
    const struct http_plugin *http;
    struct mlflow_settings settings;
    struct mlflow_server servers[MLFLOW_SERVICES];
    struct mlflow_failure failure;
    uint64_t random;
};

/* Contacts nobody. Close it even after a failure. */
bool mlflow_open(struct mlflow *mlflow, const struct mlflow_settings *settings,
                 struct error *error);
void mlflow_close(struct mlflow *mlflow);

enum mlflow_manner {
    MLFLOW_ONCE,
    MLFLOW_RETRY,
    MLFLOW_RETRY_AND_FOLLOW, /* redirects */
};

/* True for a status of success. The request gets the credentials of `service` if it goes to that
 * server, those of the other if it goes there, and else none. Release the reply in any case. */
bool mlflow_send(struct mlflow *mlflow, enum mlflow_service service, struct http_request request,
                 enum mlflow_manner manner, struct http_reply *reply, struct error *error);

/* Whether to try again after the latest request, which was tried `tries` times. If so it has
 * reported the error and waited. */
bool mlflow_wait_to_retry(struct mlflow *mlflow, unsigned tries, struct error *error);

/* Appends text to a URL, escaping all but letters, digits, "-._~" and the bytes in `keep`. */
void url_append(struct text *url, const char *text, const char *keep);

#endif
