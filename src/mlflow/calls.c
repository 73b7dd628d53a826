/* Turns calls into requests, and creates things without duplicates. */
#include "mlflow/calls.h"

#include <string.h>

const char *mlflow_digest_in(const cJSON *object) {
    const cJSON *tags = cJSON_GetObjectItem(object, "tags");
    for (const cJSON *tag = tags ? tags->child : NULL; tag; tag = tag->next) {
        const char *key = json_text_in(tag, "key");
        const char *value = json_text_in(tag, "value");
        if (key && value && strcmp(key, MLFLOW_DIGEST_TAG) == 0) {
            return value;
        }
    }
    return "";
}

struct json_writer mlflow_fields(const char *const *pairs) {
    struct json_writer writer = {0};
    json_add_object(&writer, NULL, NULL);
    for (; *pairs; pairs += 2) {
        json_add_string(&writer, writer.root, pairs[0], pairs[1]);
    }
    return writer;
}

void mlflow_add_pair(struct json_writer *writer, cJSON *list, const char *key, const char *value) {
    cJSON *pair = json_add_object(writer, list, NULL);
    json_add_string(writer, pair, "key", key);
    json_add_string(writer, pair, "value", value);
}

char *mlflow_url(const struct mlflow_server *server, const char *path,
                 const struct json_writer *fields) {
    struct text url = {.failed = !path || (fields && fields->failed)};
    text_append(&url, "%s/%s", server->url, path ? path : "");
    const cJSON *first = fields && fields->root ? fields->root->child : NULL;
    for (const cJSON *field = first; field; field = field->next) {
        text_append(&url, "%c%s=", field == first ? '?' : '&', field->string);
        url_append(&url, field->valuestring, "");
    }
    return text_take(&url);
}

bool mlflow_refuse_reply(const struct mlflow *mlflow, enum mlflow_service service,
                         struct error *error) {
    return FAIL(error, PHASM_ERROR_FORMAT,
                "%.200s: its reply is not what MLflow would give; check MLFLOW_TRACKING_URI",
                mlflow->servers[service].address.origin);
}

static cJSON *perform(struct mlflow *mlflow, const struct mlflow_call *call,
                      enum mlflow_manner manner, struct error *error) {
    mlflow->failure = (struct mlflow_failure){0};
    bool is_get = strcmp(call->method, "GET") == 0;
    char *path = text_format("api/2.0/mlflow/%s", call->path);
    char *url = mlflow_url(&mlflow->servers[call->service], path, is_get ? &call->fields : NULL);
    char *body = is_get || call->fields.failed ? NULL : cJSON_PrintUnformatted(call->fields.root);
    struct http_request request = {.method = call->method,
                                   .url = url,
                                   .body = body,
                                   .body_bytes = body ? strlen(body) : 0,
                                   .content_type = "application/json",
                                   .most_bytes = MLFLOW_MOST_REPLY_BYTES};
    struct http_reply reply = {0};
    cJSON *document = NULL;
    if (((url && (is_get || body)) || FAIL_MEMORY(error)) &&
        mlflow_send(mlflow, call->service, request, manner, &reply, error)) {
        document = json_parse(reply.body, reply.body_bytes, error);
        if (!cJSON_IsObject(document)) {
            (void)mlflow_refuse_reply(mlflow, call->service, error);
            cJSON_Delete(document);
            document = NULL;
        }
    }
    http_reply_release(&reply);
    cJSON_free(body);
    free(url);
    free(path);
    return document;
}

cJSON *mlflow_ask(struct mlflow *mlflow, struct mlflow_call call, struct error *error) {
    cJSON *reply = perform(mlflow, &call, MLFLOW_RETRY, error);
    cJSON_Delete(call.fields.root);
    return reply;
}

bool mlflow_tell(struct mlflow *mlflow, struct mlflow_call call, struct error *error) {
    cJSON *reply = mlflow_ask(mlflow, call, error);
    bool told = reply != NULL;
    cJSON_Delete(reply);
    return told;
}

/* Deletes the reply. False if there is none. */
static bool take(const struct mlflow_thing *thing, cJSON *reply, cJSON **found,
                 struct error *error) {
    const cJSON *picked = reply ? thing->pick(reply, thing) : NULL;
    *found = picked ? cJSON_Duplicate(picked, true) : NULL;
    bool taken = reply && (*found || !picked || FAIL_MEMORY(error));
    cJSON_Delete(reply);
    return taken;
}

static bool find_or_create(struct mlflow *mlflow, const struct mlflow_thing *thing, cJSON **found,
                           struct error *error) {
    const char *code = mlflow->failure.code;
    for (unsigned tries = 1;; tries++) {
        if (!take(thing, perform(mlflow, &thing->find, MLFLOW_RETRY, error), found, error) &&
            strcmp(code, "RESOURCE_DOES_NOT_EXIST") != 0) {
            return false;
        }
        if (*found || !thing->create.path) {
            return true;
        }
        if (take(thing, perform(mlflow, &thing->create, MLFLOW_ONCE, error), found, error)) {
            return *found || mlflow_refuse_reply(mlflow, thing->create.service, error);
        }
        mlflow->failure.may_pass |= strcmp(code, "RESOURCE_ALREADY_EXISTS") == 0;
        if (!mlflow_wait_to_retry(mlflow, tries, error)) {
            return false;
        }
    }
}

bool mlflow_ensure(struct mlflow *mlflow, struct mlflow_thing thing, cJSON **found,
                   struct error *error) {
    bool done = find_or_create(mlflow, &thing, found, error);
    cJSON_Delete(thing.find.fields.root);
    cJSON_Delete(thing.create.fields.root);
    return done;
}
