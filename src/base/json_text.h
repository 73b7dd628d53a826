/* JSON text to a tree and back, for json.c alone. The nodes are cJSON's, but none of its functions
 * is called: a host may have another version of them under the same names, or have given them its
 * own allocator, and they overwrite what the host got from localeconv. */
#ifndef PHASM_BASE_JSON_TEXT_H
#define PHASM_BASE_JSON_TEXT_H

#include "base/json.h"

#define JSON_ESCAPED_CHARACTERS "\"\\\b\f\n\r\t"
#define JSON_ESCAPE_LETTERS "\"\\bfnrt"

/* Puts a new node last in `parent`, unless that is null. Takes `key`, which may be null, and frees
 * it on failure. Null when out of memory. */
cJSON *json_node_new(cJSON *parent, char *key, int type);

/* Reads the first value of the text. `*end` is where that ends or, with a null result, where the
 * text goes wrong; it is null if memory ran out. */
cJSON *json_scan(const char *text, size_t length, const char **end);

/* For the caller to free. Indented text ends with a newline. Null when out of memory. */
char *json_print(const cJSON *value, bool indented);

#endif
