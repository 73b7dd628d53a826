/* Any JSON. What is read must be what cJSON reads, and a string must survive being written. */
#include "base/json.h"
#include "fuzz/harness.h"

static bool same_text(const char *one, const char *other) {
    return one && other ? strcmp(one, other) == 0 : one == other;
}

static bool same_values(const cJSON *one, const cJSON *other) {
    for (; one && other; one = one->next, other = other->next) {
        if (one->type != other->type || !same_text(one->string, other->string) ||
            !same_text(one->valuestring, other->valuestring) ||
            (cJSON_IsNumber(one) && one->valuedouble != other->valuedouble) ||
            !same_values(one->child, other->child)) {
            return false;
        }
    }
    return one == other;
}

static void check_string_round_trip(const char *string) {
    struct error error;
    struct json_writer writer = {0};
    json_add_string(&writer, json_add_object(&writer, NULL, NULL), string, string);
    char *text = json_finish(&writer, strlen(string) % 2);
    cJSON *again = json_parse(text, strlen(text), &error);
    REQUIRE(again != NULL, error.text);
    REQUIRE(same_text(again->child->string, string) && same_text(again->child->valuestring, string),
            text);
    json_free(again);
    free(text);
}

bool target_read(char *bytes, size_t size, struct error *error) {
    cJSON *document = json_parse(bytes, size, error);
    if (!document) {
        return false;
    }
    char *text = strndup(bytes, size);
    cJSON *expected = cJSON_Parse(text);
    REQUIRE(!expected || same_values(document, expected), text);
    if (cJSON_IsString(document)) {
        check_string_round_trip(document->valuestring);
    }
    free(text);
    cJSON_Delete(expected);
    json_free(document);
    return true;
}

void target_sow(void) {
    sow_text(
        "\xef\xbb\xbf{\"a\": [1, -2.5e-3, true, false, null],\r\n \"b\": {\"c\": [[], {}]}}\n");
    sow_text("\"\\\"\\\\\\/\\b\\f\\n\\r\\t \\u00e9 \\u20ac \\ud83d\\ude00 \xce\x94\"");
}
