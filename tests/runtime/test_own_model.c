/* A model that the program brings as a table of functions. */
#include "runtime/fixture.h"

#include "support/complex_numbers.h"

#include <errno.h>
#include <fenv.h>

/* The plane, and whatever a test makes of it. */
struct own {
    double bias;
    double doubt;
    const char *load_failure;
    bool fails;
    size_t loads;
    size_t runs;
    size_t releases;
};

static const char *load(void *context) {
    struct own *own = context;
    own->loads++;
    return own->load_failure;
}

static int run(void *context, size_t rows, const double *inputs, double *outputs, double *doubts) {
    struct own *own = context;
    own->runs++;
    for (size_t i = 0; i < rows; i++) {
        outputs[i] = 3 * inputs[2 * i] - 2 * inputs[2 * i + 1] + 1 + own->bias;
        if (doubts) {
            doubts[i] = own->doubt;
        }
    }
    errno = EDOM;
    feraiseexcept(FE_INVALID);
    return !own->fails;
}

static void release(void *context) {
    ((struct own *)context)->releases++;
}

static phasm_model table_of(struct own *own) {
    return (phasm_model){2, 1, own->doubt != 0, own, load, run, .release = release};
}

static phasm_surrogate *inferring(phasm_builder *builder, phasm_model model) {
    phasm_set_model(builder, &model);
    phasm_surrogate *surrogate = phasm_finish(builder);
    assert_int_equal(phasm_set_mode(surrogate, PHASM_MODE_INFER), PHASM_OK);
    return surrogate;
}

static phasm_builder *tolerant_plane(void) {
    phasm_builder *builder = plane_builder();
    phasm_bounds(phasm_find_variable(builder, "x"), -10, 10);
    phasm_tolerance(phasm_find_variable(builder, "z"), 0.5, 0);
    return builder;
}

TEST(it_answers_in_double_and_leaves_no_trace_in_the_host) {
    struct own own = {.bias = 0x1p-40};
    phasm_surrogate *surrogate = inferring(plane_builder(), table_of(&own));
    for (int i = 0; i < 3; i++) {
        errno = 0;
        feclearexcept(FE_ALL_EXCEPT);
        double z = plane(surrogate, i, 0.5);
        assert_int_equal(errno, 0);
        assert_false(fetestexcept(FE_INVALID));
        assert_true(z == 3 * i + 0x1p-40);
    }
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_ANSWERED), 3);
    assert_contains(sandbox_log(), "so nothing checks it");
    phasm_free(surrogate);
    assert_int_equal(own.loads, 1);
    assert_int_equal(own.releases, 1);
}

TEST(a_mode_without_a_model_does_not_load_it) {
    struct own own = {0};
    phasm_surrogate *surrogate = inferring(plane_builder(), table_of(&own));
    phasm_set_mode(surrogate, PHASM_MODE_CAPTURE);
    plane(surrogate, 1, 1);
    phasm_free(surrogate);
    assert_int_equal(own.loads + own.runs, 0);
    assert_int_equal(own.releases, 1);
}

TEST(the_original_runs_wherever_it_cannot_be_relied_on) {
    phasm_configure("PHASM_AUDIT", "0");
    struct own own = {.bias = 0.25, .doubt = 0.4};
    phasm_surrogate *s = inferring(tolerant_plane(), table_of(&own));
    assert_answered(s, assert_near(plane(s, 1, 1), 2.25, 0));
    assert_near(phasm_last_score(s), 0.8, 1e-6);
    assert_counted(s, PHASM_FALLBACK_BOUNDS, assert_near(plane(s, 11, 1), 32, 0));
    assert_counted(s, PHASM_FALLBACK_INPUT_NOT_FINITE, plane(s, 1, (double)NAN));
    assert_int_equal(own.runs, 1);
    const double doubts[] = {0.6, -0.6, (double)NAN};
    for (size_t i = 0; i < COUNT_OF(doubts); i++) {
        own.doubt = doubts[i];
        assert_counted(s, PHASM_FALLBACK_UNCERTAIN, assert_near(plane(s, 1, 1), 2, 0));
    }
    own = (struct own){.bias = (double)NAN};
    assert_counted(s, PHASM_FALLBACK_OUTPUT_NOT_FINITE, assert_near(plane(s, 1, 1), 2, 0));
    own = (struct own){.bias = 0.25, .fails = true};
    for (int i = 0; i < 2; i++) {
        assert_counted(s, PHASM_FALLBACK_NO_MODEL, assert_near(plane(s, 1, 1), 2, 0));
    }
    assert_int_equal(sandbox_log_count("failed in its run function"), 1);
    own.fails = false;
    assert_answered(s, plane(s, 1, 1));
    phasm_free(s);
}

TEST(audits_switch_off_one_that_is_wrong) {
    phasm_configure("PHASM_AUDIT", "20%");
    struct own own = {.bias = 1};
    phasm_surrogate *surrogate = inferring(tolerant_plane(), table_of(&own));
    for (int i = 0; i < 1000; i++) {
        plane(surrogate, uniform(0, 1), uniform(0, 1));
    }
    assert_counted(surrogate, PHASM_FALLBACK_SWITCHED_OFF,
                   assert_near(plane(surrogate, 1, 1), 2, 0));
    phasm_free(surrogate);
}

static void expect_no_model(phasm_model model, const char *message) {
    phasm_surrogate *surrogate = inferring(plane_builder(), model);
    for (int i = 0; i < 2; i++) {
        assert_counted(surrogate, PHASM_FALLBACK_NO_MODEL,
                       assert_near(plane(surrogate, 1, 1), 2, 0));
    }
    assert_int_equal(sandbox_log_count(message), 1);
    phasm_free(surrogate);
}

TEST(one_that_does_not_fit_or_load_is_reported_once_and_never_run) {
    struct own own = {.load_failure = "no weights"};
    phasm_model model = table_of(&own);
    expect_no_model(model, "did not load: no weights");
    model.inputs = 3;
    expect_no_model(model, "takes 3 values and gives 1, but the binding has 2 and 1");
    assert_int_equal(own.runs, 0);
}

TEST(a_refused_table_is_released_once) {
    struct own own = {0};
    phasm_model model = table_of(&own);
    phasm_builder *builder = plane_builder();
    phasm_set_model(builder, &model);
    phasm_set_model(builder, &model);
    assert_null(phasm_finish(builder));
    assert_contains(phasm_last_error(), "set already");
    assert_int_equal(own.releases, 2);
    model.run = NULL;
    builder = plane_builder();
    phasm_set_model(builder, &model);
    assert_null(phasm_finish(builder));
    assert_contains(phasm_last_error(), "needs its run function");
    assert_int_equal(own.releases, 3);
}

static int record(void *context, size_t rows, const double *inputs, double *outputs,
                  double *doubts) { /* NOLINT(readability-non-const-parameter) */
    memcpy(context, inputs, 8 * sizeof *inputs);
    memcpy(outputs, (double[]){log(5), 6.8}, 2 * sizeof *outputs);
    return rows == 1 && !doubts;
}

TEST(it_sees_values_in_the_order_declared_after_their_isos) {
    phasm_builder *b = phasm_builder_new("isos");
    phasm_as_log(PHASM_LOCAL_PRIMITIVE(b, double, "mass", PHASM_INOUT));
    phasm_as_angle(PHASM_LOCAL_PRIMITIVE(b, float, "angle", PHASM_IN), 360);
    PHASM_LOCAL_PRIMITIVE(b, double complex, "wave", PHASM_IN);
    phasm_variable *n = PHASM_LOCAL_PRIMITIVE(b, int, "n", PHASM_IN);
    phasm_primitive(phasm_length(phasm_array(phasm_local(b, "v"), 2, sizeof(double)), n),
                    PHASM_DOUBLE, "v", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, int, "count", PHASM_OUT);
    double seen[8];
    phasm_surrogate *surrogate =
        inferring(b, (phasm_model){.inputs = 8, .outputs = 2, .context = seen, .run = record});
    double mass = 100;
    float angle = 90;
    double complex wave = CMPLX(3, 4);
    int length = 1;
    double v[] = {9, 10};
    int count = 0;
    PHASM_CALL(surrogate, fail(), &mass, &angle, &wave, &length, v, &count);
    const double expected[] = {log(100), 1, 0, 3, 4, 1, 9, 0};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_near(seen[i], expected[i], 1e-12);
    }
    assert_near(mass, 5, 1e-12);
    assert_int_equal(count, 7);
    phasm_free(surrogate);
}

static int run_product(void *context, size_t rows, const double *inputs, double *outputs,
                       __attribute__((unused)) double *doubts) {
    ++*(size_t *)context;
    for (size_t i = 0; i < rows; i++, inputs += 4, outputs += 2) {
        outputs[0] = inputs[0] * inputs[1];
        outputs[1] = inputs[2] / inputs[3];
    }
    return 1;
}

struct cell { /* NOLINT(clang-analyzer-optin.performance.Padding): in the order of the call */
    float weight;
    double x[3];
    float product;
    double ratio;
};

static phasm_surrogate *cell_model(size_t *runs) {
    phasm_builder *b = phasm_builder_new("cell");
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, float, "weight", PHASM_IN), 0, 1e30);
    PHASM_LOCAL_ARRAY(b, double, "x", 3, PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, float, "product", PHASM_OUT);
    phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "ratio", PHASM_OUT), 0, 1000);
    return inferring(b, (phasm_model){4, 2, .context = runs, .run = run_product});
}

TEST(one_odd_row_anywhere_in_a_batch_is_the_only_one_treated_otherwise) {
    enum {
        ROWS = 130,
        ORIGINAL = -1
    };
    static const struct cell odd[] = {
        {2, {3, 1, 4}, 6, 0.25},
        {-1, {3, 1, 4}, ORIGINAL, ORIGINAL},          /* out of bounds */
        {2, {3, 1, (double)NAN}, ORIGINAL, ORIGINAL}, /* not finite */
        {2, {3, 0, 0}, ORIGINAL, ORIGINAL},           /* nor is its answer */
        {9, {1e38, 1, 4}, ORIGINAL, ORIGINAL},        /* too large for a float */
        {2, {3, 4000, 2}, 6, 1000},                   /* held to its bound */
    };
    static const size_t places[] = {0, 63, 64, ROWS - 1};
    size_t runs = 0;
    phasm_surrogate *surrogate = cell_model(&runs);
    for (size_t trial = 0; trial < COUNT_OF(odd) * COUNT_OF(places); trial++) {
        struct cell cells[ROWS], expected[ROWS];
        for (size_t i = 0; i < ROWS; i++) {
            double n = (double)i;
            expected[i] = i == places[trial % COUNT_OF(places)]
                              ? odd[trial / COUNT_OF(places)]
                              : (struct cell){(float)i, {3, n + 1, 2}, (float)(3 * i), (n + 1) / 2};
            cells[i] = expected[i];
            cells[i].product = NAN;
            cells[i].ratio = (double)NAN;
        }
        PHASM_CALL_BATCH(surrogate, i, (size_t)ROWS,
                         (cells[i].product = ORIGINAL, cells[i].ratio = ORIGINAL), &cells[i].weight,
                         cells[i].x, &cells[i].product, &cells[i].ratio);
        for (size_t i = 0; i < ROWS; i++) {
            assert_true(cells[i].product == expected[i].product);
            assert_true(cells[i].ratio == expected[i].ratio);
        }
        assert_int_equal(runs, trial + 1);
    }
    phasm_free(surrogate);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(it_answers_in_double_and_leaves_no_trace_in_the_host),
        SANDBOXED(a_mode_without_a_model_does_not_load_it),
        SANDBOXED(the_original_runs_wherever_it_cannot_be_relied_on),
        SANDBOXED(audits_switch_off_one_that_is_wrong),
        SANDBOXED(one_that_does_not_fit_or_load_is_reported_once_and_never_run),
        SANDBOXED(a_refused_table_is_released_once),
        SANDBOXED(it_sees_values_in_the_order_declared_after_their_isos),
        SANDBOXED(one_odd_row_anywhere_in_a_batch_is_the_only_one_treated_otherwise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
