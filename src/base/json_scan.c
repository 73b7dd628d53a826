/* Turns JSON text into a tree. */
#include "base/json_text.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 63,
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 10,
};

struct scanner {
    const char *next;
    const char *end;
    bool is_out_of_memory;
};

static bool take(struct scanner *scanner, const char *word) {
    size_t length = strlen(word);
    bool found = length <= (size_t)(scanner->end - scanner->next) &&
                 memcmp(scanner->next, word, length) == 0;
    scanner->next += found ? length : 0;
    return found;
}

static bool take_after_space(struct scanner *scanner, const char *word) {
    while (scanner->next < scanner->end && (unsigned char)*scanner->next <= ' ') {
        scanner->next++;
    }
    return take(scanner, word);
}

/* The place of the next character in `set`, having taken it, or -1. */
static int take_one_of(struct scanner *scanner, const char *set) {
    const char *found =
        scanner->next < scanner->end && *scanner->next ? strchr(set, *scanner->next) : NULL;
    scanner->next += found != NULL;
    return found ? (int)(found - set) : -1;
}

/* ---- Strings -------------------------------------------------------------------------------- */

static bool take_unit(struct scanner *scanner, uint32_t *unit) {
    *unit = 0;
    bool valid = take(scanner, "u");
    for (int i = 0; valid && i < 4; i++) {
        int digit = take_one_of(scanner, "0123456789abcdefABCDEF");
        valid = digit >= 0;
        *unit = 16 * *unit + (uint32_t)(digit < 16 ? digit : digit - 6);
    }
    return valid;
}

static bool is_surrogate(uint32_t unit, uint32_t first) {
    return unit - first < 1 << SURROGATE_BITS;
}

static bool take_code_point(struct scanner *scanner, uint32_t *code) {
    if (!take_unit(scanner, code) || is_surrogate(*code, LOW_SURROGATE)) {
        return false;
    }
    if (!is_surrogate(*code, HIGH_SURROGATE)) {
        return true;
    }
    uint32_t low = 0;
    bool paired =
        take(scanner, "\\") && take_unit(scanner, &low) && is_surrogate(low, LOW_SURROGATE);
    *code = 0x10000 + ((*code - HIGH_SURROGATE) << SURROGATE_BITS) + (low - LOW_SURROGATE);
    return paired;
}

static char *put_utf8(char *place, uint32_t code) {
    static const uint32_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *place++ = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0) {
        *place++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    return place;
}

/* No escape is shorter than what it stands for. */
static bool unescape(struct scanner *scanner, char *place) {
    while (scanner->next < scanner->end) {
        if (*scanner->next != '\\') {
            *place++ = *scanner->next++;
            continue;
        }
        scanner->next++;
        int simple = take_one_of(scanner, JSON_ESCAPE_LETTERS "/");
        uint32_t code = simple < 0 ? 0 : (uint32_t)(JSON_ESCAPED_CHARACTERS "/")[simple];
        if (simple < 0 && !take_code_point(scanner, &code)) {
            return false;
        }
        place = put_utf8(place, code);
    }
    *place = '\0';
    return true;
}

/* The opening quote has been taken. */
static char *take_string(struct scanner *scanner) {
    size_t left = (size_t)(scanner->end - scanner->next);
    size_t length = 0;
    while (length < left && scanner->next[length] != '"') {
        length += scanner->next[length] == '\\' ? 2 : 1;
    }
    if (length >= left) {
        return NULL;
    }
    struct scanner inside = {scanner->next, scanner->next + length, false};
    char *string = malloc(length + 1);
    scanner->is_out_of_memory = !string;
    if (string && !unescape(&inside, string)) {
        free(string);
        string = NULL;
    }
    scanner->next = inside.next + (string != NULL);
    return string;
}

/* ---- Values --------------------------------------------------------------------------------- */

static bool take_number(struct scanner *scanner, cJSON *node) {
    const char *start = scanner->next;
    if (take_one_of(scanner, "-0123456789") < 0) {
        return false;
    }
    while (scanner->next - start < LONGEST_NUMBER && take_one_of(scanner, "0123456789+-.eE") >= 0) {
    }
    char digits[LONGEST_NUMBER + 1] = "";
    memcpy(digits, start, (size_t)(scanner->next - start));
    const char *rest = number_parse(digits, &node->valuedouble);
    scanner->next = rest ? start + (rest - digits) : start;
    node->valueint = node->valuedouble >= INT_MAX   ? INT_MAX
                     : node->valuedouble <= INT_MIN ? INT_MIN
                                                    : (int)node->valuedouble;
    return rest != NULL;
}

static bool take_value(struct scanner *scanner, cJSON *node, int depth);

static bool take_member(struct scanner *scanner, cJSON *parent, int depth) {
    char *key = NULL;
    if (parent->type == cJSON_Object &&
        !(take_after_space(scanner, "\"") && (key = take_string(scanner)) &&
          take_after_space(scanner, ":"))) {
        free(key);
        return false;
    }
    cJSON *member = json_node_new(parent, key, cJSON_Invalid);
    scanner->is_out_of_memory = !member;
    return member && take_value(scanner, member, depth);
}

static bool take_members(struct scanner *scanner, cJSON *parent, int depth) {
    const char *closing = parent->type == cJSON_Object ? "}" : "]";
    bool valid = depth <= CJSON_NESTING_LIMIT;
    for (bool is_first = true; valid && !take_after_space(scanner, closing); is_first = false) {
        valid = (is_first || take(scanner, ",")) && take_member(scanner, parent, depth);
    }
    return valid;
}

static bool take_value(struct scanner *scanner, cJSON *node, int depth) {
    node->type = take_after_space(scanner, "\"") ? cJSON_String
                 : take(scanner, "{")            ? cJSON_Object
                 : take(scanner, "[")            ? cJSON_Array
                 : take(scanner, "true")         ? cJSON_True
                 : take(scanner, "false")        ? cJSON_False
                 : take(scanner, "null")         ? cJSON_NULL
                                                 : cJSON_Number;
    switch (node->type) {
    case cJSON_String:
        return (node->valuestring = take_string(scanner)) != NULL;
    case cJSON_Object:
    case cJSON_Array:
        return take_members(scanner, node, depth + 1);
    case cJSON_Number:
        return take_number(scanner, node);
    default:
        return true;
    }
}

cJSON *json_scan(const char *text, size_t length, const char **end) {
    cJSON *root = json_node_new(NULL, NULL, cJSON_Invalid);
    struct scanner scanner = {text, text + length, !root};
    take(&scanner, "\xef\xbb\xbf");
    if (root && !take_value(&scanner, root, 0)) {
        json_free(root);
        root = NULL;
    }
    *end = scanner.is_out_of_memory ? NULL : scanner.next;
    return root;
}
