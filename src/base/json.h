/* The one layer for JSON: exact numbers in any locale, and errors that give the path of a key.
 *
 * The trees are cJSON's. Code that runs inside a host uses only the functions here, since those of
 * cJSON may be the host's own. */
#ifndef PHASM_BASE_JSON_H
#define PHASM_BASE_JSON_H

#include "base/error.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <stdint.h>

/* Accepts a byte order mark. An error gives line and column. */
cJSON *json_parse(const char *text, size_t length, struct error *error);

/* These accept null. `kinds` is a set such as cJSON_True | cJSON_False. */
void json_free(cJSON *document);

static inline bool json_is(const cJSON *value, int kinds) {
    return value && (value->type & kinds);
}

/* Null if it is no string. */
static inline const char *json_text_of(const cJSON *value) {
    return json_is(value, cJSON_String) ? value->valuestring : NULL;
}

/* Of an array's elements or an object's members. */
size_t json_count(const cJSON *container);

/* Null if there is no such member. The first matches in any letter case. */
const cJSON *json_find(const cJSON *object, const char *key);
const cJSON *json_find_exactly(const cJSON *object, const char *key);

/* A value, null if it is missing, and how it was reached. The root is {.value = document}. */
struct json {
    const cJSON *value;
    const struct json *parent;
    const char *key; /* null for an element of an array */
    size_t index;
};

/* Keys match in any letter case. A JSON null counts as missing. */
struct json json_member(const struct json *object, const char *key);

/* for (struct json item = json_first(&array); item.value; json_advance(&item)) */
struct json json_first(const struct json *array);
void json_advance(struct json *item);

/* Sets a PHASM_ERROR_FORMAT such as `callsite[0].offset: is missing`. */
PRINTF_LIKE(3) void json_error(const struct json *at, struct error *error, const char *format, ...);
#define FAIL_JSON(...) (json_error(__VA_ARGS__), false)

/* Whether this is an object with no key twice, and none outside `keys`, which ends with null. */
bool json_check_object(const struct json *object, const char *const *keys, struct error *error);
bool json_check_array(const struct json *array, struct error *error);

/* Whether "format" is `format` and "version" lies from 1 to `latest`. */
bool json_check_format(const struct json *object, const char *format, int latest,
                       struct error *error);

/* Each fails if the value is missing or of another kind. */
bool json_string(struct json at, const char **value, struct error *error);
bool json_bool(struct json at, bool *value, struct error *error);
bool json_number(struct json at, double *value, struct error *error); /* or "inf", "-inf", "nan" */
bool json_integer(struct json at, int64_t *value, struct error *error); /* or digits in a string */
bool json_size(struct json at, size_t *value, struct error *error);
bool json_choice(struct json at, const char *const *words, size_t count, int *index,
                 struct error *error);

/* NaN if there is no such number. */
static inline double number_in(const cJSON *object, const char *key) {
    const cJSON *value = json_find(object, key);
    return json_is(value, cJSON_Number) ? value->valuedouble : (double)NAN;
}

/* Null if there is no such string. */
static inline const char *json_text_in(const cJSON *object, const char *key) {
    return json_text_of(json_find(object, key));
}

/* A document being written. Start from {0}; a failed allocation sticks until json_finish. Each
 * function adds to `parent` under `key`, or at its end if `parent` is an array and `key` is null.
 * The first container, with a null parent, is the root. */
struct json_writer {
    cJSON *root;
    bool failed;
};

cJSON *json_add_object(struct json_writer *writer, cJSON *parent, const char *key);
cJSON *json_add_array(struct json_writer *writer, cJSON *parent, const char *key);
void json_add_string(struct json_writer *writer, cJSON *parent, const char *key, const char *value);
void json_add_bool(struct json_writer *writer, cJSON *parent, const char *key, bool value);
void json_add_number(struct json_writer *writer, cJSON *parent, const char *key, double value);
void json_add_integer(struct json_writer *writer, cJSON *parent, const char *key, int64_t value);

static inline void json_add_count(struct json_writer *writer, cJSON *parent, const char *key,
                                  uint64_t count) {
    json_add_integer(writer, parent, key, (int64_t)count);
}

/* Frees the document and returns its text, for the caller to free. Null if memory ran out. */
char *json_finish(struct json_writer *writer, bool indented);

/* Starts a document that json_check_format takes. */
struct json_writer json_start_format(const char *format, int version);

/* Frees the document, having put it in a file in one step. A null path is out of memory. */
bool json_save(struct json_writer *writer, const char *path, struct error *error);

#endif
