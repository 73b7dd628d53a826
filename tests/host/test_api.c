/* The functions that build and steer a surrogate leave the host's state alone, as its calls do. */
#include "runtime/fixture.h"

#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <locale.h>
#include <stdio.h>

static void be_touchy(void) {
    assert_non_null(setlocale(LC_ALL, "de_DE.UTF-8"));
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    feenableexcept(FE_ALL_EXCEPT);
    errno = EILSEQ;
}

static void assert_untouched(void) {
    int error = errno;
    int flags = fetestexcept(FE_ALL_EXCEPT);
    int rounding = fegetround();
    fesetenv(FE_DFL_ENV);
    assert_int_equal(error, EILSEQ);
    assert_int_equal(flags, 0);
    assert_int_equal(rounding, FE_UPWARD);
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_ALL, "C");
}

static double stock[3];

/* Its numbers are not exact in binary, so that another rounding would show. */
static phasm_builder *rich_builder(void) {
    phasm_builder *b = phasm_builder_new("rich");
    phasm_as_log(phasm_bounds(PHASM_LOCAL_PRIMITIVE(b, double, "a", PHASM_IN), 0.3, DBL_MAX));
    phasm_as_affine(PHASM_LOCAL_PRIMITIVE(b, float, "b", PHASM_IN), 0.7, 1e-300);
    phasm_as_angle(PHASM_LOCAL_PRIMITIVE(b, long double, "c", PHASM_IN), 6.3);
    phasm_variable *d = PHASM_LOCAL_PRIMITIVE(b, double, "d", PHASM_OUT);
    phasm_tolerance(phasm_as_signed_log(d, 0.3), 0.3, 1e-7);
    phasm_variable *kept =
        PHASM_PRIMITIVE(PHASM_EACH(PHASM_GLOBAL(b, double[3], "stock", &stock)), "e", PHASM_INOUT);
    phasm_conserve(kept, "mass", (double[]){0.1, 0.3, 0.7}, 3);
    phasm_set_total(b, "mass", 0.3);
    return b;
}

struct description {
    char json[4096];
};

/* Frees the surrogate. */
static struct description describe(phasm_surrogate *surrogate) {
    struct description description;
    phasm_describe(surrogate, PHASM_FORMAT_JSON, description.json, sizeof description.json);
    phasm_free(surrogate);
    return description;
}

TEST(a_binding_is_the_same_whether_built_or_loaded_in_any_state) {
    struct description usual = describe(phasm_finish(rich_builder()));
    assert_contains(usual.json, "0.3,");
    FILE *file = fopen(sandbox_path("rich.json"), "w");
    fputs(usual.json, file);
    fclose(file);
    be_touchy();
    struct description built = describe(phasm_finish(rich_builder()));
    phasm_builder *b = phasm_builder_load(sandbox_path("rich.json"));
    phasm_set_address(b, "stock", stock);
    struct description loaded = describe(phasm_finish(b));
    assert_untouched();
    assert_string_equal(built.json, usual.json);
    assert_string_equal(loaded.json, usual.json);
}

TEST(mistakes_in_a_binding_leave_no_trace) {
    be_touchy();
    int refused = !phasm_finish(phasm_builder_load(sandbox_path("missing.json")));
    for (int mistake = 0; mistake < 6; mistake++) {
        phasm_builder *b = plane_builder();
        phasm_variable *z = phasm_find_variable(b, "z");
        (void)(mistake == 0   ? phasm_bounds(z, NAN, 1)
               : mistake == 1 ? phasm_tolerance(z, NAN, 0)
               : mistake == 2 ? phasm_as_affine(z, NAN, 0)
               : mistake == 3 ? phasm_as_signed_log(z, NAN)
               : mistake == 4 ? phasm_as_angle(z, NAN)
                              : phasm_conserve(z, "mass", (double[]){NAN}, 1));
        refused += !phasm_finish(b);
    }
    assert_untouched();
    assert_int_equal(refused, 7);
}

TEST(steering_leaves_no_trace) {
    phasm_surrogate *surrogate = plane_with_model(plane_builder());
    phasm_set_mode(surrogate, PHASM_MODE_VALIDATE);
    plane(surrogate, 0.1, 0.2);
    be_touchy();
    phasm_result results[] = {phasm_configure("PHASM_TRAIN_SECONDS", "2.1"),
                              phasm_configure("PHASM_AUDIT", "0,5"), phasm_flush(surrogate),
                              phasm_set_mode(surrogate, PHASM_MODE_CAPTURE),
                              phasm_train(surrogate)};
    size_t audited = phasm_count(surrogate, PHASM_COUNT_AUDITED);
    double score = phasm_last_score(surrogate);
    phasm_free(surrogate);
    assert_untouched();
    phasm_result expected[] = {PHASM_OK, PHASM_ERROR_ARGUMENT, PHASM_OK, PHASM_OK,
                               PHASM_ERROR_TRAINING};
    assert_memory_equal(results, expected, sizeof expected);
    assert_true(audited == 1 && score <= 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_binding_is_the_same_whether_built_or_loaded_in_any_state),
        SANDBOXED(mistakes_in_a_binding_leave_no_trace),
        SANDBOXED(steering_leaves_no_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
