/* Binding JSON as people type and save it, and the comparison and printing of bindings. */
#include "base/random.h"
#include "base/text.h"
#include "optics/binding.h"
#include "support/assertions.h"

#include <float.h>
#include <stdlib.h>

static struct error error;

/* With ' for ", to stay readable. */
static const char sample[] =
    "{'format': 'phasm-binding', 'version': 1, 'name': 'f',\n"
    " 'variables': [\n"
    "  {'name': 'n', 'type': 'int32', 'direction': 'in'},\n"
    "  {'name': 'x', 'type': 'double', 'direction': 'in', 'shape': [4], 'bounds': {'low': 0.5},\n"
    "   'isos': [{'iso': 'log'}]},\n"
    "  {'name': 'y', 'type': 'float', 'direction': 'out', 'tolerance': {'absolute': 0.1}}],\n"
    " 'callsite': [\n"
    "  {'optic': 'local', 'name': 'x', 'children': [\n"
    "    {'optic': 'array', 'count': 4, 'stride': 8, 'length': 'n', 'children': [\n"
    "      {'optic': 'primitive', 'variable': 'x'}]}]},\n"
    "  {'optic': 'local', 'name': 's', 'children': [\n"
    "    {'optic': 'primitive', 'variable': 'n'},\n"
    "    {'optic': 'field', 'name': 'y', 'offset': 4, 'children': [\n"
    "      {'optic': 'primitive', 'variable': 'y'}]}]}]}\n";

/* The sample, with every `old` replaced. */
static char *edited(const char *old, const char *new) {
    struct text text = {0};
    assert_non_null(strstr(sample, old));
    for (const char *c = sample; *c;) {
        bool matches = strncmp(c, old, strlen(old)) == 0;
        text_append(&text, "%.*s", matches ? (int)strlen(new) : 1, matches ? new : c);
        c += matches ? strlen(old) : 1;
    }
    char *json = text_take(&text);
    for (char *quote = json; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    return json;
}

static struct binding *parse_edited(const char *old, const char *new) {
    char *json = edited(old, new);
    struct binding *binding = binding_parse(json, strlen(json), &error);
    free(json);
    return binding;
}

static char *printed(struct binding *binding, phasm_format format) {
    if (!binding) {
        fail_msg("%s", error.text);
    }
    char *text = binding_print(binding, format);
    binding_free(binding);
    return text;
}

TEST(a_typed_binding_prints_as_its_tree) {
    char *text = printed(parse_edited("f", "f"), PHASM_FORMAT_TEXT);
    assert_string_equal(text, "f\n"
                              "  local x\n"
                              "    array of up to 4, 8 bytes apart, length \"n\"\n"
                              "      in \"x\": double (4), bounds [0.5, inf], as log\n"
                              "  local s\n"
                              "    in \"n\": int32 ()\n"
                              "    field y at byte 4\n"
                              "      out \"y\": float (), tolerance 0.1 + 0 relative\n");
    free(text);
}

TEST(ordinary_variations_read_like_the_clean_file) {
    static const char *const edits[][2] = {
        {"{'format'", "\xef\xbb\xbf{'format'"},
        {"\n", "\r\n"},
        {"\n", "\n\n\t"},
        {"\n", "\r"},
        {"'optic'", "'Optic'"},
        {"'double'", "' DOUBLE '"},
        {"'count': 4", "'count': 4.0"},
        {"'count': 4", "'count': '4'"},
        {"'shape': [4],", "'shape': null,"},
        {"0.5", "5E-1"},
    };
    char *clean = printed(parse_edited("f", "f"), PHASM_FORMAT_JSON);
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        char *json = printed(parse_edited(edits[i][0], edits[i][1]), PHASM_FORMAT_JSON);
        assert_string_equal(json, clean);
        free(json);
    }
    free(clean);
}

TEST(malformed_json_is_refused_with_the_path_of_the_bad_key) {
    static const char *const cases[][3] = {
        {"'version': 1", "'version': 2", "version: is 2, but this phasm reads up to 1"},
        {"'phasm-binding'", "'other'", "format: is \"other\", but must be phasm-binding"},
        {"'name': 'f'", "'name': '../f'", "name: \"../f\" cannot name a surrogate"},
        {"'name': 'f'", "'name': 'f', 'Name': 'g'", "Name: appears twice"},
        {"'name': 'f'", "'name': 'f', 'network': {'layers': 2}", "network.width: is missing"},
        {"'offset': 4", "'ofset': 4", "callsite[1].children[1].ofset: is not a key here"},
        {"'offset': 4", "'offset': -4", "callsite[1].children[1].offset: must be 0 or more"},
        {"'offset': 4", "'offset': 4.5", "callsite[1].children[1].offset: must be a whole number"},
        {"'offset': 4", "'offset': 1e300", "offset: must be in quotes, from 2^53 up"},
        {"'count': 4, ", "", "callsite[0].children[0].count: is missing"},
        {"'count': 4", "'count': 4000000000",
         "callsite[0].children[0]: at x[]: a count of 4000000000"},
        {"'length': 'n'", "'length': 'm'", "callsite[0].children[0].length: \"m\" is not among"},
        {"'length': 'n'", "'length': 'y'",
         "callsite[0].children[0]: at x[]: the length \"y\" is not an integer"},
        {"'field'", "'lens'",
         "callsite[1].children[1].optic: is \"lens\", but must be one of local,"},
        {"'local', 'name': 's'", "'deref'",
         "callsite[1]: local, global and thread_local stand at the top"},
        {"'variable': 'n'}", "'variable': 'y'}",
         "callsite[1].children[1].children[0]: at s.y: the name \"y\" is taken"},
        {"'variable': 'y'}", "'variable': 'y', 'const': true}",
         "callsite[1].children[1].children[0]: at s.y: \"y\" is an output, but"},
        {"{'optic': 'primitive', 'variable': 'n'},", "",
         "variables[0]: no node of the callsite fills \"n\""},
        {"'int32'", "'int'", "variables[0].type: is \"int\", but must be one of bool,"},
        {"[4]", "[5]", "variables[1].shape: is not the shape that the callsite gives, (4)"},
        {"{'low': 0.5}", "{'low': 2, 'high': 1}",
         "variables[1].bounds: at x[]: \"x\" needs bounds"},
        {"0.5", "'0,5'", "variables[1].bounds.low: must be a number"},
        {"'log'", "'angle'", "variables[1].isos[0].period: is missing"},
        {"'name': 'n'", "'name': 'x'", "variables[1].name: \"x\" is also the name of variables[0]"},
        {"'name': 'n'", "'name': 'n\\u0000'", "line 3, column 14: a string cannot hold a NUL"},
        {"'in'},", "'in'}", "line 4, column 3: this is not valid JSON"},
        {"]}]}]}\n", "]}]}]}}", "text follows the end"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(parse_edited(cases[i][0], cases[i][1]));
        assert_contains(error.text, cases[i][2]);
    }
    assert_null(binding_parse("[]", 2, &error));
    assert_string_equal(error.text, "the top level: must be an object");
    assert_null(binding_parse("\xff\xfe{\0}\0", 6, &error));
    assert_contains(error.text, "UTF-16");
}

TEST(damaged_json_never_crashes_the_reader) {
    uint64_t random = 1;
    size_t refused = 0;
    for (int trial = 0; trial < 5000; trial++) {
        char *json = edited("f", "f");
        size_t length = strlen(json);
        size_t from = random_below(&random, length - 16);
        memmove(json + random_below(&random, length - 16), json + from,
                1 + random_below(&random, 15));
        struct binding *binding = binding_parse(json, length, &error);
        refused += !binding;
        binding_free(binding);
        free(json);
    }
    assert_in_range(refused, 2500, 4999);
}

TEST(every_description_survives_json_exactly) {
    static double global;
    phasm_builder *b = phasm_builder_new("all");
    phasm_set_mlp(b, 2, 7);
    phasm_set_activation(b, PHASM_GELU);
    phasm_variable *x = PHASM_GLOBAL_PRIMITIVE(b, double, "x \"\\ \xce\xb8", &global, PHASM_INOUT);
    phasm_tolerance(phasm_bounds(x, -DBL_MAX, 0.1 + 0.2), DBL_TRUE_MIN, 1.0 / 3);
    phasm_as_signed_log(phasm_as_affine(phasm_as_type(x, PHASM_FLOAT), 1e-300, -2), 0.7);
    phasm_as_angle(phasm_as_change(x, x), 2 * M_PI);
    phasm_status(PHASM_LOCAL_PRIMITIVE(b, long, "status", PHASM_OUT), INT64_MIN + 1);
    phasm_conserve(x, "mass", &(double){0.1}, 1);
    phasm_set_total(b, "mass", 1.0 / 7);
    phasm_fixed(PHASM_LOCAL_PRIMITIVE(b, int, "order", PHASM_IN));
    phasm_as_category(PHASM_LOCAL_PRIMITIVE(b, unsigned, "flags", PHASM_IN));
    struct binding *built = binding_finish(b, &error);
    char *json = binding_print(built, PHASM_FORMAT_JSON);
    struct binding *parsed = binding_parse(json, strlen(json), &error);
    assert_non_null(parsed);
    assert_true(binding_fits(built, parsed, &error));
    const phasm_variable *copy = parsed->variables[0];
    assert_true(copy->low == -DBL_MAX && copy->high == 0.1 + 0.2);
    assert_true(copy->absolute == DBL_TRUE_MIN && copy->relative == 1.0 / 3);
    assert_true(parsed->layers == 2 && parsed->width == 7 && parsed->activation == PHASM_GELU);
    free(json);
    binding_free(built);
    binding_free(parsed);
}

TEST(the_fingerprint_follows_meaning_and_is_part_of_the_format) {
    static const struct {
        const char *old, *new, *misfit;
        bool same_rows;
    } cases[] = {
        {"'offset': 4", "'offset': 12", NULL, true},
        {"0.5", "0.25", NULL, true},
        {"{'iso': 'log'}", "", "expects \"x\" through other isos", true},
        {"'direction': 'in'},", "'direction': 'in', 'fixed': true},",
         "expects \"n\" not to be fixed", true},
        {"'float'", "'double'", "expects \"y\" of type float, but the binding has double", false},
        {"'out'", "'inout'", "expects \"y\" with direction out, but the binding has inout", false},
        {"4", "8", "expects \"x\" of shape (4), but the binding has (8)", false},
        {"'y'", "'z'", "expects variable 3 to be \"y\", but the binding has \"z\"", false},
        {"'length': 'n', ", "", "expects \"x\" under other lengths", false},
    };
    struct binding *trained = parse_edited("f", "f");
    assert_int_equal(trained->fingerprint, UINT64_C(0x1ff30d96b9c15835));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct binding *binding = parse_edited(cases[i].old, cases[i].new);
        assert_non_null(binding);
        assert_int_equal(binding->fingerprint == trained->fingerprint, cases[i].same_rows);
        assert_int_equal(binding_fits(trained, binding, &error), !cases[i].misfit);
        assert_contains(error.text, cases[i].misfit ? cases[i].misfit : "");
        binding_free(binding);
    }
    binding_free(trained);
}

TEST(names_stay_text_in_graphviz) {
    char *graph = printed(parse_edited("'y'", "'\\'];x\\\\N&lt;'"), PHASM_FORMAT_GRAPHVIZ);
    assert_contains(graph, "[label=\"field \\\"];x\\\\N&amp;lt; at byte 4\", ");
    assert_contains(graph, "n3 -> n5;");
    free(graph);
}

TEST(a_file_that_cannot_be_loaded_fails_at_the_finish) {
    assert_null(binding_finish(phasm_builder_load("/no/such/binding.json"), &error));
    assert_int_equal(error.result, PHASM_ERROR_FILE);
    assert_contains(error.text, "/no/such/binding.json");
    assert_null(binding_read("/", &error));
    assert_contains(error.text, "not a regular file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_typed_binding_prints_as_its_tree),
        cmocka_unit_test(ordinary_variations_read_like_the_clean_file),
        cmocka_unit_test(malformed_json_is_refused_with_the_path_of_the_bad_key),
        cmocka_unit_test(damaged_json_never_crashes_the_reader),
        cmocka_unit_test(every_description_survives_json_exactly),
        cmocka_unit_test(the_fingerprint_follows_meaning_and_is_part_of_the_format),
        cmocka_unit_test(names_stay_text_in_graphviz),
        cmocka_unit_test(a_file_that_cannot_be_loaded_fails_at_the_finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
