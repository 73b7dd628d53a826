/* A binding that is not valid is refused when the builder finishes, with its place and cause. */
#include "optics/binding.h"
#include "support/assertions.h"

#include <stdio.h>
#include <stdlib.h>

static struct error error;

struct particle {
    int kind;
    int count;
    double mass;
    const double charge;
    double path[4];
    union {
        double speed;
        double *target;
    } as;
};

/* A builder that is valid so far, with "x" in and "y" out. */
static phasm_builder *valid(void) {
    phasm_builder *b = phasm_builder_new("test");
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_OUT);
    return b;
}

static const char *refusal(phasm_builder *b) {
    assert_null(binding_finish(b, &error));
    assert_int_equal(error.result, PHASM_ERROR_BINDING);
    return error.text;
}

/* Runs the statements on a valid builder `b` with a cursor `p` on a particle. */
#define REFUSED(phrase, ...)                                                                       \
    do {                                                                                           \
        phasm_builder *b = valid();                                                                \
        PHASM_CURSOR(struct particle) p = PHASM_LOCAL(b, struct particle, "p");                    \
        PHASM_PRIMITIVE(PHASM_FIELD(p, mass), "mass", PHASM_IN);                                   \
        __VA_ARGS__;                                                                               \
        assert_contains(refusal(b), phrase);                                                       \
    } while (0)
#define X phasm_find_variable(b, "x")
#define Y phasm_find_variable(b, "y")
#define KIND(direction) PHASM_PRIMITIVE(PHASM_FIELD(p, kind), "kind", direction)

TEST(the_first_mistake_is_reported_with_its_file_line_and_path) {
    phasm_builder *b = valid();
    PHASM_CURSOR(struct particle) p = PHASM_ARRAY(PHASM_LOCAL(b, struct particle, "beam"), 2);
    int line = __LINE__ + 1;
    PHASM_PRIMITIVE(PHASM_EACH(PHASM_FIELD(p, path)), "x", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_FIELD(p, mass), "", PHASM_IN);
    char expected[400];
    snprintf(expected, sizeof expected,
             "test: %s:%d: at beam[].path[]: the name \"x\" is taken by the variable at x",
             __FILE__, line);
    assert_string_equal(refusal(b), expected);
}

TEST(a_mistake_found_at_the_end_names_the_line_that_made_the_node) {
    phasm_builder *b = valid();
    int line = __LINE__ + 1;
    (void)PHASM_FIELD(PHASM_LOCAL(b, struct particle, "p"), mass);
    PHASM_LOCAL_PRIMITIVE(b, int, "later", PHASM_IN);
    char expected[100];
    snprintf(expected, sizeof expected, ":%d: at p.mass: this branch ends without a leaf", line);
    assert_contains(refusal(b), expected);
}

TEST(a_binding_needs_an_input_and_an_output) {
    assert_contains(refusal(phasm_builder_new("empty")), "has no output");
    for (int direction = PHASM_IN; direction <= PHASM_OUT; direction++) {
        phasm_builder *b = phasm_builder_new("half");
        PHASM_LOCAL_PRIMITIVE(b, double, "x", (phasm_direction)direction);
        assert_contains(refusal(b), direction == PHASM_IN ? "has no output" : "has no input");
    }
}

TEST(bad_names_are_refused) {
    static const char *const folders[] = {NULL, "", "a/b", "..", "-x", "a b", "a=b", "a,b"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        assert_contains(refusal(phasm_builder_new(folders[i])), "cannot name a surrogate");
    }
    char long_name[BINDING_MAX_NAME + 2] = {0};
    memset(long_name, 'n', BINDING_MAX_NAME + 1);
    REFUSED("over the limit of 100 bytes", PHASM_LOCAL_PRIMITIVE(b, int, long_name, PHASM_IN));
    REFUSED("needs a name", PHASM_LOCAL_PRIMITIVE(b, int, NULL, PHASM_IN));
    REFUSED("control characters", PHASM_LOCAL_PRIMITIVE(b, int, "a\nb", PHASM_IN));
    REFUSED("must be UTF-8", PHASM_LOCAL_PRIMITIVE(b, int, "caf\xe9", PHASM_IN));
    REFUSED("reserved", PHASM_LOCAL_PRIMITIVE(b, int, "phasm.aliasing", PHASM_IN));
    REFUSED("already a callsite variable \"p\"", PHASM_LOCAL_PRIMITIVE(b, int, "p", PHASM_IN));
    REFUSED("taken by the output of \"kind\"", KIND(PHASM_INOUT),
            PHASM_LOCAL_PRIMITIVE(b, int, "kind.out", PHASM_IN));
    REFUSED("no variable \"z\"", phasm_bounds(phasm_find_variable(b, "z"), 0, 1));
}

static double get_mass(const struct particle *particle) {
    return particle->mass;
}

TEST(an_output_needs_a_place_that_can_be_written) {
    REFUSED("at p.charge: \"q\" is an output, but its place is const",
            PHASM_PRIMITIVE(PHASM_FIELD(p, charge), "q", PHASM_OUT));
    REFUSED(
        "its place is const",
        PHASM_PRIMITIVE(PHASM_EACH(PHASM_FIELD(PHASM_LOCAL(b, const struct particle, "c"), path)),
                        "path", PHASM_INOUT));
    REFUSED("its place is const",
            PHASM_PRIMITIVE(PHASM_DEREF(PHASM_LOCAL(b, const double *, "c")), "c", PHASM_OUT));
    REFUSED("get_mass() has no way back",
            PHASM_PRIMITIVE(PHASM_GETTER(p, get_mass), "m", PHASM_OUT));
}

TEST(shapes_that_overflow_are_refused) {
    REFUSED("past the limit of 1048576 values", (void)PHASM_ARRAY(p, SIZE_MAX));
    REFUSED("past the limit", (void)PHASM_ARRAY(p, -1));
    REFUSED("at p[][]: a count of 65536", (void)PHASM_ARRAY(PHASM_ARRAY(p, 65536), 65536));
    REFUSED("count of 1 or more", (void)PHASM_ARRAY(p, 0));
    REFUSED("overflows", phasm_array(PHASM_NODE(p), 1000, SIZE_MAX / 999));
    REFUSED("at p.path[4]: the place is outside its array",
            (void)PHASM_ELEMENT(PHASM_FIELD(p, path), 4));
    REFUSED("outside its array", (void)PHASM_ELEMENT(PHASM_FIELD(p, path), -1));
    REFUSED("is zero", (void)PHASM_STRIDED(p, 2, 0));
    REFUSED("overflows", phasm_field(PHASM_NODE(p), "before", (size_t)-8));
    REFUSED("\"big\" takes the binding past",
            PHASM_LOCAL_ARRAY(b, char, "big", BINDING_MAX_VALUES, PHASM_IN));
}

static void nest(phasm_node *node, int count, bool arrays) {
    for (int i = 0; i < count; i++) {
        node = arrays ? phasm_array(node, 1, 8) : phasm_field(node, "a_rather_long_name", 0);
    }
    phasm_primitive(node, PHASM_DOUBLE, "deep", PHASM_IN);
}

static void widen(phasm_node *node, int count, bool leaves) {
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "v%d", i);
        (void)(leaves ? (void *)phasm_primitive(node, PHASM_INT8, name, PHASM_IN)
                      : (void *)phasm_field(node, name, 0));
    }
}

TEST(trees_past_the_limits_are_refused_and_those_at_them_are_not) {
    REFUSED("limit of 64 levels", nest(PHASM_NODE(p), BINDING_MAX_DEPTH - 1, false));
    REFUSED("limit of 16 axes", nest(PHASM_NODE(p), BINDING_MAX_RANK + 1, true));
    REFUSED("limit of 4096 variables", widen(PHASM_NODE(p), BINDING_MAX_VARIABLES, true));
    REFUSED("limit of 16384 nodes", widen(PHASM_NODE(p), BINDING_MAX_NODES, false));
    for (int arrays = 0; arrays < 2; arrays++) {
        phasm_builder *b = valid();
        nest(phasm_local(b, "p"), arrays ? BINDING_MAX_RANK : BINDING_MAX_DEPTH - 2, arrays);
        struct binding *binding = binding_finish(b, &error);
        assert_non_null(binding);
        binding_free(binding);
    }
}

#define PATH(length) PHASM_LENGTH(PHASM_EACH(PHASM_FIELD(p, path)), length)

TEST(lengths_strides_and_tags_must_be_able_to_govern) {
    REFUSED("the length \"x\" is not an integer", PHASM_PRIMITIVE(PATH(X), "path", PHASM_IN));
    REFUSED("must be an input too", phasm_variable *n = KIND(PHASM_OUT);
            PHASM_PRIMITIVE(PATH(n), "path", PHASM_IN));
    REFUSED("has shape (3), which is not that of the first axes",
            phasm_variable *n = PHASM_LOCAL_ARRAY(b, int, "n", 3, PHASM_IN);
            PHASM_PRIMITIVE(PATH(n), "path", PHASM_IN));
    REFUSED("only an array takes a length", (void)PHASM_LENGTH(p, KIND(PHASM_IN)));
    REFUSED("has a length already", phasm_variable *n = KIND(PHASM_IN);
            (void)PHASM_LENGTH(PATH(n), n));
    REFUSED("declare it after that", PHASM_CURSOR(double) each = PHASM_EACH(PHASM_FIELD(p, path));
            PHASM_PRIMITIVE(each, "path", PHASM_IN); (void)PHASM_LENGTH(each, KIND(PHASM_IN)));
    REFUSED("the stride \"kind\" must be PHASM_IN", phasm_variable *n = KIND(PHASM_INOUT);
            PHASM_PRIMITIVE(PHASM_STRIDE(PHASM_EACH(PHASM_FIELD(p, path)), n), "path", PHASM_IN));
    REFUSED("cannot hold 300",
            phasm_variable *tag = PHASM_LOCAL_PRIMITIVE(b, char, "tag", PHASM_IN);
            PHASM_PRIMITIVE(PHASM_CASE(PHASM_FIELD(p, as.speed), tag, 300), "v", PHASM_IN));
    REFUSED("no pointer in it is valid", phasm_variable *tag = KIND(PHASM_OUT); PHASM_PRIMITIVE(
                PHASM_DEREF(PHASM_CASE(PHASM_FIELD(p, as.target), tag, 1)), "v", PHASM_OUT));
    REFUSED("may be absent while this place is there",
            phasm_variable *tag =
                PHASM_PRIMITIVE(PHASM_OPTIONAL(PHASM_LOCAL(b, int, "t"), "has"), "tag", PHASM_IN);
            PHASM_PRIMITIVE(PHASM_CASE(PHASM_FIELD(p, as.speed), tag, 0), "v", PHASM_IN));
    phasm_builder *other = valid();
    REFUSED("not a variable of this binding", (void)PATH(phasm_find_variable(other, "x")));
    binding_free(binding_finish(other, &error));
}

TEST(descriptions_must_suit_their_variable) {
    REFUSED("takes no tolerance", phasm_tolerance(X, 1, 0));
    REFUSED("finite and not negative", phasm_tolerance(Y, -1, 0));
    REFUSED("low <= high", phasm_bounds(X, 1, 0));
    REFUSED("low <= high", phasm_bounds(X, NAN, 0));
    REFUSED("to be a status", phasm_status(Y, 0));
    REFUSED("must be PHASM_IN to be fixed", phasm_fixed(Y));
    REFUSED("to be a category", phasm_as_category(X));
    REFUSED("only one of", phasm_as_log(phasm_fixed(X)));
    REFUSED("only one of", phasm_as_category(phasm_as_log(KIND(PHASM_IN))));
    REFUSED("the last iso", phasm_as_log(phasm_as_angle(X, 360)));
    REFUSED("scale other than 0", phasm_as_affine(X, 0, 1));
    REFUSED("positive, finite threshold", phasm_as_signed_log(X, 0));
    REFUSED("is no input", phasm_as_change(Y, Y));
    REFUSED("needs the shape", phasm_as_change(Y, PHASM_LOCAL_ARRAY(b, double, "v", 2, PHASM_IN)));
    REFUSED("a network of 2 layers of 0", phasm_set_mlp(b, 2, 0));
    REFUSED("not a phasm_type", phasm_primitive(PHASM_NODE(p), 40, "v", PHASM_IN));
    REFUSED("not a phasm_direction", KIND((phasm_direction)0));
}

TEST(a_global_needs_an_address_of_its_own_kind) {
    static double ordinary;
    REFUSED("at g: the global has no address",
            phasm_primitive(phasm_global(b, "g", NULL), PHASM_DOUBLE, "g", PHASM_IN));
    REFUSED("not that of a thread-local",
            PHASM_THREAD_LOCAL_PRIMITIVE(b, double, "g", &ordinary, PHASM_IN));
}

static void count_release(void *count) {
    ++*(int *)count;
}

static int get_nothing(void *context, const void *place, void *value) {
    return context && place && value;
}

static int run_nothing(void *context, size_t rows, const double *inputs, double *outputs,
                       double *uncertainties) {
    return context && rows && inputs && outputs && uncertainties;
}

TEST(a_closure_is_released_once_whatever_happens) {
    int releases = 0;
    phasm_optic optic = {.name = "view", .context = &releases, .release = count_release};
    assert_null(phasm_custom(NULL, &optic));
    REFUSED("exactly one of locate, next and get", phasm_custom(PHASM_NODE(p), &optic));
    optic.get = get_nothing;
    optic.size = sizeof(float);
    REFUSED("lies outside the 4 bytes",
            phasm_primitive(phasm_custom(PHASM_NODE(p), &optic), PHASM_DOUBLE, "v", PHASM_IN));
    REFUSED("lies outside the 4 bytes", phasm_variable *step = KIND(PHASM_IN); phasm_primitive(
                phasm_stride(phasm_array(phasm_custom(PHASM_NODE(p), &optic), 2, 1), step),
                PHASM_INT8, "v", PHASM_IN));
    optic.reserved[7] = &optic;
    REFUSED("a phasm_optic has reserved members", phasm_custom(PHASM_NODE(p), &optic));
    REFUSED("a phasm_model has reserved members",
            phasm_set_model(b, &(phasm_model){.context = &releases,
                                              .run = run_nothing,
                                              .release = count_release,
                                              .reserved = {b}}));
    assert_int_equal(releases, 6);
}

TEST(null_handles_are_accepted_everywhere) {
    phasm_set_mlp(NULL, 1, 1);
    assert_null(phasm_as_log(
        phasm_primitive(phasm_deref(phasm_local(NULL, "x")), PHASM_FLOAT, "x", PHASM_IN)));
    assert_null(binding_finish(NULL, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_mistake_is_reported_with_its_file_line_and_path),
        cmocka_unit_test(a_mistake_found_at_the_end_names_the_line_that_made_the_node),
        cmocka_unit_test(a_binding_needs_an_input_and_an_output),
        cmocka_unit_test(bad_names_are_refused),
        cmocka_unit_test(an_output_needs_a_place_that_can_be_written),
        cmocka_unit_test(shapes_that_overflow_are_refused),
        cmocka_unit_test(trees_past_the_limits_are_refused_and_those_at_them_are_not),
        cmocka_unit_test(lengths_strides_and_tags_must_be_able_to_govern),
        cmocka_unit_test(descriptions_must_suit_their_variable),
        cmocka_unit_test(a_global_needs_an_address_of_its_own_kind),
        cmocka_unit_test(a_closure_is_released_once_whatever_happens),
        cmocka_unit_test(null_handles_are_accepted_everywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
