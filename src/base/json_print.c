/* Turns a tree into JSON text, in two passes: the first only measures. */
#include "base/json_text.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct printer {
    char *text; /* null while measuring */
    size_t length;
    bool indented;
};

static void put_character(struct printer *printer, char character) {
    if (printer->text) {
        printer->text[printer->length] = character;
    }
    printer->length++;
}

static void put(struct printer *printer, const char *text) {
    while (*text) {
        put_character(printer, *text++);
    }
}

static void put_string(struct printer *printer, const char *string) {
    static const char escaped[] = JSON_ESCAPED_CHARACTERS;
    put(printer, "\"");
    for (; *string; string++) {
        const char *simple = strchr(escaped, *string);
        if (simple) {
            put(printer, (char[]){'\\', JSON_ESCAPE_LETTERS[simple - escaped], '\0'});
        } else if ((unsigned char)*string < ' ') {
            char escape[sizeof "\\u0000"];
            snprintf(escape, sizeof escape, "\\u%04x", (unsigned char)*string);
            put(printer, escape);
        } else {
            put_character(printer, *string);
        }
    }
    put(printer, "\"");
}

static void start_line(struct printer *printer, int depth) {
    for (int i = 0; printer->indented && i <= depth; i++) {
        put(printer, i == 0 ? "\n" : "\t");
    }
}

static void put_value(struct printer *printer, const cJSON *value, int depth);

static void put_object(struct printer *printer, const cJSON *object, int depth) {
    put(printer, "{");
    for (const cJSON *member = object->child; member; member = member->next) {
        start_line(printer, depth + 1);
        put_string(printer, member->string);
        put(printer, printer->indented ? ":\t" : ":");
        put_value(printer, member, depth + 1);
        put(printer, member->next ? "," : "");
    }
    start_line(printer, depth);
    put(printer, "}");
}

static void put_array(struct printer *printer, const cJSON *array, int depth) {
    put(printer, "[");
    for (const cJSON *item = array->child; item; item = item->next) {
        put_value(printer, item, depth + 1);
        put(printer, !item->next ? "" : printer->indented ? ", " : ",");
    }
    put(printer, "]");
}

static void put_value(struct printer *printer, const cJSON *value, int depth) {
    if (json_is(value, cJSON_Object)) {
        put_object(printer, value, depth);
    } else if (json_is(value, cJSON_Array)) {
        put_array(printer, value, depth);
    } else if (json_is(value, cJSON_String)) {
        put_string(printer, value->valuestring);
    } else if (json_is(value, cJSON_Raw)) {
        put(printer, value->valuestring);
    } else if (json_is(value, cJSON_Number) && isfinite(value->valuedouble)) {
        put(printer, number_text(value->valuedouble).digits);
    } else {
        put(printer, json_is(value, cJSON_True)    ? "true"
                     : json_is(value, cJSON_False) ? "false"
                                                   : "null");
    }
}

static void put_document(struct printer *printer, const cJSON *value) {
    printer->length = 0;
    put_value(printer, value, 0);
    start_line(printer, 0);
    put_character(printer, '\0');
}

char *json_print(const cJSON *value, bool indented) {
    struct printer printer = {.indented = indented};
    put_document(&printer, value);
    printer.text = malloc(printer.length);
    if (printer.text) {
        put_document(&printer, value);
    }
    return printer.text;
}
