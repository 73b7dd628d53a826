/* Reads and writes the values in a JSON tree. */
#include "base/json.h"

#include "base/files.h"
#include "base/json_text.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXACT_INTEGERS (INT64_C(1) << 53) /* a double holds every integer below this */

enum {
    MOST_LEVELS = 160, /* the deepest binding has 129, and each level takes room on the stack */
    /* A value takes some 100 bytes of memory, however few of text. */
    MOST_VALUES = 1 << 21,
    BYTES_PER_VALUE = 8 /* in a text that is long enough for more */
};

static void refuse_at(const char *text, const char *place, const char *cause, struct error *error) {
    size_t line = 1;
    const char *line_start = text;
    for (const char *c = text; c < place; c++) {
        if (*c == '\n' || (*c == '\r' && (c + 1 == place || c[1] != '\n'))) {
            line++;
            line_start = c + 1;
        }
    }
    error_set(error, PHASM_ERROR_FORMAT, "line %zu, column %zu: %s", line,
              (size_t)(place - line_start) + 1, cause);
}

/* A C string would end there without a word. */
static const char *find_escaped_nul(const char *text, size_t length) {
    for (size_t i = 0; i + 6 <= length; i += text[i] == '\\' ? 2 : 1) {
        if (memcmp(text + i, "\\u0000", 6) == 0) {
            return text + i;
        }
    }
    return NULL;
}

/* Before anything is allocated. */
static bool check_limits(const char *text, size_t length, struct error *error) {
    size_t most = length / BYTES_PER_VALUE > MOST_VALUES ? length / BYTES_PER_VALUE : MOST_VALUES;
    size_t values = 1;
    ptrdiff_t levels = 0;
    bool is_in_string = false;
    for (size_t i = 0; i < length; i++) {
        is_in_string ^= text[i] == '"';
        if (is_in_string) {
            i += text[i] == '\\';
            continue;
        }
        bool opens = text[i] == '[' || text[i] == '{';
        levels += opens - (text[i] == ']' || text[i] == '}');
        values += opens || text[i] == ',';
        if (levels > MOST_LEVELS || values > most) {
            char cause[64];
            snprintf(cause, sizeof cause,
                     values > most ? "it is over the limit of %zu values"
                                   : "it is nested over the limit of %zu levels",
                     values > most ? most : MOST_LEVELS);
            refuse_at(text, text + i, cause, error);
            return false;
        }
    }
    return true;
}

cJSON *json_parse(const char *text, size_t length, struct error *error) {
    if (memchr(text, '\0', length)) {
        error_set(error, PHASM_ERROR_FORMAT, "this is binary or UTF-16; save it as UTF-8 JSON");
        return NULL;
    }
    if (!check_limits(text, length, error)) {
        return NULL;
    }
    const char *end = text;
    cJSON *document = json_scan(text, length, &end);
    if (!end) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    struct span rest = span_trimmed(end, length - (size_t)(end - text));
    const char *nul = find_escaped_nul(text, length);
    if (!document) {
        bool empty = span_trimmed(text, length).length == 0;
        refuse_at(text, end, empty ? "the file is empty" : "this is not valid JSON", error);
    } else if (rest.length > 0) {
        refuse_at(text, rest.start, "text follows the end of the JSON", error);
    } else if (nul) {
        refuse_at(text, nul, "a string cannot hold a NUL", error);
    } else {
        return document;
    }
    json_free(document);
    return NULL;
}

void json_free(cJSON *document) {
    if (!document) {
        return;
    }
    for (cJSON *next; document->child; document->child = next) {
        next = document->child->next;
        json_free(document->child);
    }
    free(document->valuestring);
    free(document->string);
    free(document);
}

size_t json_count(const cJSON *container) {
    size_t count = 0;
    for (const cJSON *item = container ? container->child : NULL; item; item = item->next) {
        count++;
    }
    return count;
}

const cJSON *json_find(const cJSON *object, const char *key) {
    const cJSON *member = json_is(object, cJSON_Object) ? object->child : NULL;
    while (member && !span_is(span_of(member->string), key)) {
        member = member->next;
    }
    return member;
}

const cJSON *json_find_exactly(const cJSON *object, const char *key) {
    const cJSON *member = json_is(object, cJSON_Object) ? object->child : NULL;
    while (member && strcmp(member->string, key) != 0) {
        member = member->next;
    }
    return member;
}

struct json json_member(const struct json *object, const char *key) {
    const cJSON *member = json_find(object->value, key);
    return (struct json){json_is(member, cJSON_NULL) ? NULL : member, object, key, 0};
}

struct json json_first(const struct json *array) {
    return (struct json){json_is(array->value, cJSON_Array) ? array->value->child : NULL, array,
                         NULL, 0};
}

void json_advance(struct json *item) {
    item->value = item->value->next;
    item->index++;
}

void json_error(const struct json *at, struct error *error, const char *format, ...) {
    char cause[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(error, PHASM_ERROR_FORMAT, "%s: %s", at->parent ? "" : "the top level", cause);
    /* The path grows outwards, and is cut short rather than the cause. */
    for (; at->parent; at = at->parent) {
        if (strlen(error->text) > sizeof error->text / 2) {
            error_prefix(error, "...");
            break;
        }
        if (at->key) {
            error_prefix(error, "%s%.80s", at->parent->parent ? "." : "", at->key);
        } else {
            error_prefix(error, "[%zu]", at->index);
        }
    }
}

static bool expect(const struct json *at, bool found, const char *kind, struct error *error) {
    return (found && at->value) ||
           FAIL_JSON(at, error, "%s %s", at->value ? "must be" : "is missing; give", kind);
}

static void list_words(char *list, size_t size, const char *const *words, size_t count) {
    list[0] = '\0';
    for (size_t i = 0; i < count; i++) {
        size_t used = strlen(list);
        if (words[i]) {
            snprintf(list + used, size - used, "%s%s", used ? ", " : "", words[i]);
        }
    }
}

bool json_check_object(const struct json *object, const char *const *keys, struct error *error) {
    if (!expect(object, json_is(object->value, cJSON_Object), "an object", error)) {
        return false;
    }
    size_t count = 0;
    while (keys[count]) {
        count++;
    }
    for (const cJSON *member = object->value->child; member; member = member->next) {
        struct json at = {member, object, member->string, 0};
        if (span_find(span_of(member->string), keys, count) < 0) {
            char list[256];
            list_words(list, sizeof list, keys, count);
            return FAIL_JSON(&at, error, "is not a key here; the keys are %s", list);
        }
        for (const cJSON *other = object->value->child; other != member; other = other->next) {
            if (span_is(span_of(other->string), member->string)) {
                return FAIL_JSON(&at, error, "appears twice");
            }
        }
    }
    return true;
}

bool json_check_array(const struct json *array, struct error *error) {
    return expect(array, json_is(array->value, cJSON_Array), "an array", error);
}

bool json_check_format(const struct json *object, const char *format, int latest,
                       struct error *error) {
    int index = 0;
    int64_t version = 0;
    struct json at = json_member(object, "version");
    return expect(object, json_is(object->value, cJSON_Object), "an object", error) &&
           json_choice(json_member(object, "format"), &format, 1, &index, error) &&
           json_integer(at, &version, error) && expect(&at, version >= 1, "1 or more", error) &&
           (version <= latest ||
            FAIL_JSON(&at, error, "is %" PRId64 ", but this phasm reads up to %d; upgrade phasm",
                      version, latest));
}

bool json_string(struct json at, const char **value, struct error *error) {
    *value = json_text_of(at.value);
    return expect(&at, *value != NULL, "a string", error);
}

bool json_bool(struct json at, bool *value, struct error *error) {
    *value = json_is(at.value, cJSON_True);
    return expect(&at, json_is(at.value, cJSON_True | cJSON_False), "true or false", error);
}

bool json_number(struct json at, double *value, struct error *error) {
    const char *string = json_text_of(at.value);
    if (string) {
        const char *rest = number_parse(string, value);
        return expect(&at, rest && !*rest, "a number", error);
    }
    *value = json_is(at.value, cJSON_Number) ? at.value->valuedouble : (double)NAN;
    return expect(&at, json_is(at.value, cJSON_Number), "a number", error);
}

bool json_integer(struct json at, int64_t *value, struct error *error) {
    const char *string = json_text_of(at.value);
    if (string) {
        char *end = NULL;
        errno = 0;
        *value = strtoll(string, &end, 10);
        return expect(&at, errno == 0 && end != string && !*end, "a whole number", error);
    }
    double number = json_is(at.value, cJSON_Number) ? at.value->valuedouble : 0.5;
    *value = fabs(number) < (double)EXACT_INTEGERS ? (int64_t)number : 0;
    return expect(&at, number == floor(number), "a whole number", error) &&
           expect(&at, number == (double)*value, "in quotes, from 2^53 up", error);
}

bool json_size(struct json at, size_t *value, struct error *error) {
    int64_t integer = 0;
    bool read = json_integer(at, &integer, error) && expect(&at, integer >= 0, "0 or more", error);
    *value = (size_t)integer;
    return read;
}

bool json_choice(struct json at, const char *const *words, size_t count, int *index,
                 struct error *error) {
    const char *string = json_text_of(at.value);
    *index = string ? span_find(span_trimmed(string, strlen(string)), words, count) : -1;
    if (*index >= 0) {
        return true;
    }
    char list[256];
    list_words(list, sizeof list, words, count);
    const char *lead = count > 1 ? "one of " : "";
    return string ? FAIL_JSON(&at, error, "is \"%.80s\", but must be %s%s", string, lead, list)
                  : FAIL_JSON(&at, error, "%s %s%s", at.value ? "must be" : "is missing; give",
                              lead, list);
}

/* As in cJSON, the first member's `prev` is the last. */
cJSON *json_node_new(cJSON *parent, char *key, int type) {
    cJSON *node = malloc(sizeof *node);
    if (!node) {
        free(key);
        return NULL;
    }
    *node = (cJSON){.type = type, .string = key};
    if (parent) {
        node->prev = parent->child ? parent->child->prev : NULL;
        *(node->prev ? &node->prev->next : &parent->child) = node;
        parent->child->prev = node;
    }
    return node;
}

static cJSON *add(struct json_writer *writer, cJSON *parent, const char *key, int type) {
    bool is_root = !writer->root && !writer->failed;
    char *copy = parent && key ? strdup(key) : NULL;
    bool has_place = parent && (copy || (!key && json_is(parent, cJSON_Array)));
    cJSON *node = is_root || has_place ? json_node_new(parent, copy, type) : NULL;
    writer->root = is_root ? node : writer->root;
    writer->failed |= !node;
    return node;
}

static void add_text(struct json_writer *writer, cJSON *node, const char *text) {
    writer->failed |= !node || !text || !(node->valuestring = strdup(text));
}

cJSON *json_add_object(struct json_writer *writer, cJSON *parent, const char *key) {
    return add(writer, parent, key, cJSON_Object);
}

cJSON *json_add_array(struct json_writer *writer, cJSON *parent, const char *key) {
    return add(writer, parent, key, cJSON_Array);
}

void json_add_string(struct json_writer *writer, cJSON *parent, const char *key,
                     const char *value) {
    add_text(writer, add(writer, parent, key, cJSON_String), value);
}

void json_add_bool(struct json_writer *writer, cJSON *parent, const char *key, bool value) {
    add(writer, parent, key, value ? cJSON_True : cJSON_False);
}

void json_add_number(struct json_writer *writer, cJSON *parent, const char *key, double value) {
    struct number_text text = number_text(value);
    add_text(writer, add(writer, parent, key, isfinite(value) ? cJSON_Raw : cJSON_String),
             text.digits);
}

void json_add_integer(struct json_writer *writer, cJSON *parent, const char *key, int64_t value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    bool exact = value > -EXACT_INTEGERS && value < EXACT_INTEGERS;
    add_text(writer, add(writer, parent, key, exact ? cJSON_Raw : cJSON_String), digits);
}

char *json_finish(struct json_writer *writer, bool indented) {
    char *text = writer->failed || !writer->root ? NULL : json_print(writer->root, indented);
    json_free(writer->root);
    *writer = (struct json_writer){0};
    return text;
}

struct json_writer json_start_format(const char *format, int version) {
    struct json_writer writer = {0};
    cJSON *root = json_add_object(&writer, NULL, NULL);
    json_add_string(&writer, root, "format", format);
    json_add_integer(&writer, root, "version", version);
    return writer;
}

bool json_save(struct json_writer *writer, const char *path, struct error *error) {
    char *text = json_finish(writer, true);
    bool saved = text && path ? file_replace(path, text, strlen(text), error) : FAIL_MEMORY(error);
    free(text);
    return saved;
}
