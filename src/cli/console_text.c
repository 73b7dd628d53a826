/* A reply as a person reads it. An array of objects is a table, an object is a list of its counts,
 * and the message says the rest. */
#include "cli/console.h"

#include "cli/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DIGITS = 10 /* enough to tell Julian dates apart */
};

/* In the order in which they are shown. A table has those that any of its rows has. */
static const char *const columns[] = {
    "surrogate", "command", "does",     "variable",  "side",     "mode",  "original",
    "model",     "calls",   "answered", "fallbacks", "captured", "error", "tolerances",
    "seen",      "trained", "bounds",   "absolute",  "relative",
};

/* The text is the program's, and must not steer the terminal. */
static void add_text(struct text *text, const char *string, bool has_lines) {
    for (; *string; string++) {
        bool is_control = (unsigned char)*string < ' ' || *string == '\x7f';
        text_append(text, "%c", is_control && !(has_lines && *string == '\n') ? '?' : *string);
    }
}

static void add_scalar(struct text *table, const cJSON *value) {
    double number = cJSON_GetNumberValue(value);
    if (cJSON_IsString(value)) {
        add_text(table, value->valuestring, false);
    } else if (fabs(number) < 0x1p53 && fabs(number - floor(number)) <= 0) {
        text_append(table, "%.0f", number);
    } else if (cJSON_IsNumber(value)) {
        text_append(table, "%.*g", DIGITS, number);
    }
}

static void add_cell(struct text *table, const cJSON *value) {
    if (cJSON_GetArraySize(value) == 2) {
        add_scalar(table, value->child);
        text_append(table, " to ");
        add_scalar(table, value->child->next);
    } else {
        add_scalar(table, value);
    }
    text_append(table, "\t");
}

static void add_table(struct text *table, const cJSON *rows) {
    bool is_used[COUNT_OF(columns)] = {false};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        for (const cJSON *row = rows->child; row && !is_used[i]; row = row->next) {
            is_used[i] = cJSON_HasObjectItem(row, columns[i]);
        }
        text_append(table, "%s%s", is_used[i] ? columns[i] : "", is_used[i] ? "\t" : "");
    }
    text_append(table, "\n");
    for (const cJSON *row = rows->child; row; row = row->next) {
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            if (is_used[i]) {
                add_cell(table, cJSON_GetObjectItem(row, columns[i]));
            }
        }
        text_append(table, "\n");
    }
}

static void add_counts(struct text *table, const cJSON *counts) {
    for (const cJSON *count = counts->child; count; count = count->next) {
        if (count == counts->child || cJSON_GetNumberValue(count) > 0) {
            add_text(table, count->string, false);
            text_append(table, "\t%.0f\n", cJSON_GetNumberValue(count));
        }
    }
}

bool console_print(const cJSON *reply, struct error *error) {
    struct text table = {0};
    for (const cJSON *member = reply->child; member; member = member->next) {
        if (cJSON_IsArray(member) && member->child) {
            add_table(&table, member);
        } else if (cJSON_IsObject(member)) {
            add_counts(&table, member);
        }
    }
    const char *message = json_text_in(reply, "message");
    if (message) {
        add_text(&table, message, true);
        text_append(&table, "\n");
    }
    return output_table(&table, error);
}

static void add_usage(struct text *text, const struct verb_entry *verb, bool is_brief) {
    enum {
        LONGEST_BRIEF = 30
    };
    int length = (int)strlen(verb->arguments);
    bool is_cut = is_brief && length > LONGEST_BRIEF;
    text_append(text, "%s%s%.*s%s", verb->name, length ? " " : "",
                is_cut ? (int)strcspn(verb->arguments, " ") : length, verb->arguments,
                is_cut ? " [OPTION...]" : "");
}

char *console_help(enum verb topic) {
    struct json_writer writer = {0};
    cJSON *root = json_add_object(&writer, NULL, NULL);
    json_add_bool(&writer, root, "ok", true);
    cJSON *rows = topic == VERB_NONE ? json_add_array(&writer, root, "commands") : NULL;
    for (enum verb verb = 0; verb < VERB_COUNT; verb++) {
        struct text text = {0};
        add_usage(&text, &verbs[verb], topic == VERB_NONE);
        if (verb == topic) {
            text_append(&text, ": %s.\n%s", verbs[verb].summary, verbs[verb].details);
        }
        char *usage = text_take(&text);
        writer.failed |= !usage;
        if (usage && verb == topic) {
            json_add_string(&writer, root, "message", usage);
        } else if (usage && rows) {
            cJSON *row = json_add_object(&writer, rows, NULL);
            json_add_string(&writer, row, "command", usage);
            json_add_string(&writer, row, "does", verbs[verb].summary);
        }
        free(usage);
    }
    return json_finish(&writer, false);
}
