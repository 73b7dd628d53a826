/* phasm reads and writes JSON text itself. cJSON is the judge of both. */
#include "base/json_text.h"
#include "base/random.h"
#include "base/text.h"
#include "support/assertions.h"

#include <stdlib.h>

static const char document[] =
    "\xef\xbb\xbf {\"plain\": \"caf\xc3\xa9\", \"escapes\\n\": "
    "\"\\\"\\\\\\/\\b\\f\\n\\r\\t\\u0001\","
    "\r\n\t\"wide\": \"\\u00e9\\u20AC\\ud83d\\ude00\", \"empty\": [{}, [], \"\"],"
    "\"reals\": [0, -1, 2.5, 1e3, -4E-2, 3000000000], \"nested\": {\"a\": [{\"b\": [true]}]},"
    "\"words\": [true, false, null]}";

static void assert_same_tree(const cJSON *own, const cJSON *theirs) {
    assert_int_equal(own->type, theirs->type);
    assert_string_equal(own->string ? own->string : "-", theirs->string ? theirs->string : "-");
    assert_string_equal(own->valuestring ? own->valuestring : "-",
                        theirs->valuestring ? theirs->valuestring : "-");
    assert_memory_equal(&own->valuedouble, &theirs->valuedouble, sizeof(double));
    assert_true(own->type != cJSON_Number || own->valueint == theirs->valueint);
    assert_int_equal(json_count(own), cJSON_GetArraySize(theirs));
    for (own = own->child, theirs = theirs->child; own; own = own->next, theirs = theirs->next) {
        assert_same_tree(own, theirs);
    }
}

TEST(a_document_is_read_and_printed_as_cjson_does) {
    struct error error;
    cJSON *own = json_parse(document, strlen(document), &error);
    cJSON *theirs = cJSON_Parse(document);
    assert_true(own && theirs);
    assert_same_tree(own, theirs);
    assert_non_null(cJSON_AddNullToObject(own, "added"));
    assert_non_null(cJSON_AddNullToObject(theirs, "added"));
    for (int indented = 0; indented < 2; indented++) {
        char *text = json_print(own, indented);
        char *printed = cJSON_PrintBuffered(theirs, 1, indented);
        char *expected = text_format("%s%s", printed, indented ? "\n" : "");
        assert_string_equal(text, expected);
        free(text);
        free(printed);
        free(expected);
    }
    cJSON_Delete(own);
    json_free(theirs);
}

/* cJSON takes a bad digit after \u for a NUL, so those escapes are left as they are. */
TEST(damaged_documents_get_the_same_verdicts) {
    static const char pieces[] = "{}[]\",:\\ 0-.e1tn";
    uint64_t random = 1;
    size_t accepted = 0;
    for (int trial = 0; trial < 5000; trial++) {
        size_t length = trial % 10 ? strlen(document) : 5 + random_below(&random, 200);
        char *text = memcpy(malloc(length), document, length);
        size_t place = 4 + random_below(&random, length - 4);
        if (!memchr(document + place - 4, 'u', 5)) {
            text[place] = pieces[random_below(&random, strlen(pieces))];
        }
        const char *end = NULL;
        cJSON *own = json_scan(text, length, &end);
        cJSON *theirs = cJSON_ParseWithLength(text, length);
        assert_true(!own == !theirs && end >= text && end <= text + length);
        if (own) {
            assert_same_tree(own, theirs);
            accepted++;
        }
        json_free(own);
        cJSON_Delete(theirs);
        free(text);
    }
    assert_in_range(accepted, 500, 4500);
}

TEST(bad_escapes_are_refused_with_their_place) {
    static const char *const texts[] = {"\"\\u12g4\"",        "\"\\ud83d\"", "\"\\ude00\"",
                                        "\"\\ud83d\\u0041\"", "\"\\x\"",     "\"\\"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct error error;
        assert_null(json_parse(texts[i], strlen(texts[i]), &error));
        assert_contains(error.text, "line 1, column ");
    }
}

TEST(what_follows_the_text_has_no_part_in_its_error) {
    struct error error;
    assert_null(json_parse("[\r\n", 2, &error));
    assert_string_equal(error.text, "line 2, column 1: this is not valid JSON");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_document_is_read_and_printed_as_cjson_does),
        cmocka_unit_test(damaged_documents_get_the_same_verdicts),
        cmocka_unit_test(bad_escapes_are_refused_with_their_place),
        cmocka_unit_test(what_follows_the_text_has_no_part_in_its_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
