/* Calls of MLflow's REST API. */
#ifndef PHASM_MLFLOW_CALLS_H
#define PHASM_MLFLOW_CALLS_H

#include "base/json.h"
#include "mlflow/client.h"

/* On runs and registered versions: the SHA-256 of the model file, by which a push finds what it
 * made before, and a pull checks what it got. */
#define MLFLOW_DIGEST_TAG "phasm.sha256"
#define MLFLOW_DIGEST_FILTER "tags.`" MLFLOW_DIGEST_TAG "` = '%s'"

/* That tag among an object's "tags", or an empty string. What a search finds is checked by it, lest
 * a server that ignores the filter pass another model off as this one. */
const char *mlflow_digest_in(const cJSON *object);

struct mlflow_call {
    enum mlflow_service service;
    const char *method;
    const char *path;          /* after /api/2.0/mlflow/ */
    struct json_writer fields; /* the body; for GET, strings that become the query */
};

/* An object of strings, from keys and values in turn. */
#define MLFLOW_FIELDS(...) mlflow_fields((const char *const[]){__VA_ARGS__, NULL})
struct json_writer mlflow_fields(const char *const *pairs);

/* Adds {key, value} to a list of tags or parameters. */
void mlflow_add_pair(struct json_writer *writer, cJSON *list, const char *key, const char *value);

/* The URL of a path on a server, with the fields as its query. The caller frees it. */
char *mlflow_url(const struct mlflow_server *server, const char *path,
                 const struct json_writer *fields);

/* For a call that may be repeated without harm. Frees the fields. The caller deletes the reply,
 * which is null on failure. */
cJSON *mlflow_ask(struct mlflow *mlflow, struct mlflow_call call, struct error *error);

/* The same, where the reply does not matter. */
bool mlflow_tell(struct mlflow *mlflow, struct mlflow_call call, struct error *error);

/* Something that is to exist once. */
struct mlflow_thing {
    struct mlflow_call find;
    struct mlflow_call create; /* with a null path, it is only looked for */
    /* The thing in the reply to either call, or null. */
    const cJSON *(*pick)(const cJSON *reply, const struct mlflow_thing *thing);
    const char *name; /* these two are for `pick` */
    const char *digest;
};

/* Looks before every try to create it, since a try whose reply was lost may have succeeded. Frees
 * the fields. The caller deletes `*found`, which is null if it was only looked for, in vain. */
bool mlflow_ensure(struct mlflow *mlflow, struct mlflow_thing thing, cJSON **found,
                   struct error *error);

/* Fails, for a reply that lacks what MLflow would have put in it. */
bool mlflow_refuse_reply(const struct mlflow *mlflow, enum mlflow_service service,
                         struct error *error);

#endif
