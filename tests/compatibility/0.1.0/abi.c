/* The ABI of release 0.1.0: what its programs have compiled into them. This file must compile
 * against every later header. Only a `reserved` member may give way, to new members in the same
 * bytes. */
#include "support/sandbox.h"
#include "support/test.h"

#include <phasm/phasm.h>

#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members. */
#define VALUE(name, value) _Static_assert((name) == (value), #name " has another value")
#define TYPE(name, ...)                                                                            \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), __VA_ARGS__),                    \
                   #name " has another type")
#define FUNCTION(name, ...) TYPE(name, __VA_ARGS__)

/* Sizes and offsets are those of x86-64 and AArch64. */
#define ON_64_BITS(condition) (sizeof(void *) != 8 || (condition))
#define STRUCT(name, size)                                                                         \
    _Static_assert(ON_64_BITS(sizeof(name) == size && _Alignof(name) == 8),                        \
                   #name " has another size")
#define MEMBER(name, member, offset, ...)                                                          \
    _Static_assert(ON_64_BITS(offsetof(name, member) == offset) &&                                 \
                       __builtin_types_compatible_p(__typeof__(((name *)0)->member), __VA_ARGS__), \
                   #name "." #member " has another place or type")
/* NOLINTEND(bugprone-macro-parentheses) */

VALUE(sizeof(phasm_result), 4);
VALUE(PHASM_OK, 0);
VALUE(PHASM_ERROR_ARGUMENT, 1);
VALUE(PHASM_ERROR_MEMORY, 2);
VALUE(PHASM_ERROR_BINDING, 3);
VALUE(PHASM_ERROR_FILE, 4);
VALUE(PHASM_ERROR_FORMAT, 5);
VALUE(PHASM_ERROR_BACKEND, 6);
VALUE(PHASM_ERROR_TRAINING, 7);
VALUE(PHASM_ERROR_OVERRIDDEN, 8);

VALUE(sizeof(phasm_direction), 4);
VALUE(PHASM_IN, 1);
VALUE(PHASM_OUT, 2);
VALUE(PHASM_INOUT, 3);

VALUE(sizeof(phasm_type), 4);
VALUE(PHASM_BOOL, 1);
VALUE(PHASM_INT8, 2);
VALUE(PHASM_INT16, 3);
VALUE(PHASM_INT32, 4);
VALUE(PHASM_INT64, 5);
VALUE(PHASM_UINT8, 6);
VALUE(PHASM_UINT16, 7);
VALUE(PHASM_UINT32, 8);
VALUE(PHASM_UINT64, 9);
VALUE(PHASM_FLOAT, 10);
VALUE(PHASM_DOUBLE, 11);
VALUE(PHASM_LONG_DOUBLE, 12);
VALUE(PHASM_COMPLEX_FLOAT, 13);
VALUE(PHASM_COMPLEX_DOUBLE, 14);
VALUE(PHASM_COMPLEX_LONG_DOUBLE, 15);
VALUE(PHASM_CONST, 64);

VALUE(sizeof(phasm_activation), 4);
VALUE(PHASM_LINEAR, 0);
VALUE(PHASM_SILU, 1);
VALUE(PHASM_TANH, 2);
VALUE(PHASM_RELU, 3);
VALUE(PHASM_GELU, 4);
VALUE(PHASM_SIGMOID, 5);

VALUE(sizeof(phasm_step), 4);
VALUE(PHASM_DONE, 0);
VALUE(PHASM_RUN, 1);
VALUE(PHASM_RUN_LAST, 2);

VALUE(sizeof(phasm_mode), 4);
VALUE(PHASM_MODE_ORIGINAL, 0);
VALUE(PHASM_MODE_CAPTURE, 1);
VALUE(PHASM_MODE_TRAIN, 2);
VALUE(PHASM_MODE_INFER, 3);
VALUE(PHASM_MODE_VALIDATE, 4);
VALUE(PHASM_MODE_SUMMARY, 5);
VALUE(PHASM_MODE_EXPLORE, 6);
VALUE(PHASM_MODE_ADAPT, 7);

VALUE(sizeof(phasm_counter), 4);
VALUE(PHASM_COUNT_CALLS, 0);
VALUE(PHASM_COUNT_ANSWERED, 1);
VALUE(PHASM_COUNT_FALLBACKS, 2);
VALUE(PHASM_COUNT_CAPTURED, 3);
VALUE(PHASM_COUNT_THINNED, 4);
VALUE(PHASM_COUNT_UNRECORDED, 5);
VALUE(PHASM_COUNT_AUDITED, 6);
VALUE(PHASM_COUNT_OUT_OF_TOLERANCE, 7);
VALUE(PHASM_COUNT_OBSERVED, 8);
VALUE(PHASM_COUNT_SAMPLES, 9);
VALUE(PHASM_COUNT_SAMPLES_LOST, 10);
VALUE(PHASM_FALLBACK_NO_MODEL, 16);
VALUE(PHASM_FALLBACK_BAD_CALL, 17);
VALUE(PHASM_FALLBACK_BOUNDS, 18);
VALUE(PHASM_FALLBACK_RANGE, 19);
VALUE(PHASM_FALLBACK_INPUT_NOT_FINITE, 20);
VALUE(PHASM_FALLBACK_OUTPUT_NOT_FINITE, 21);
VALUE(PHASM_FALLBACK_OUTPUT_UNFIT, 22);
VALUE(PHASM_FALLBACK_NULL, 23);
VALUE(PHASM_FALLBACK_LENGTH, 24);
VALUE(PHASM_FALLBACK_CATEGORY, 25);
VALUE(PHASM_FALLBACK_FIXED, 26);
VALUE(PHASM_FALLBACK_ALIASING, 27);
VALUE(PHASM_FALLBACK_UNCERTAIN, 28);
VALUE(PHASM_FALLBACK_SWITCHED_OFF, 29);

VALUE(sizeof(phasm_format), 4);
VALUE(PHASM_FORMAT_TEXT, 0);
VALUE(PHASM_FORMAT_GRAPHVIZ, 1);
VALUE(PHASM_FORMAT_JSON, 2);

VALUE(sizeof(phasm_log_level), 4);
VALUE(PHASM_LOG_ERROR, 1);
VALUE(PHASM_LOG_INFO, 2);
VALUE(PHASM_LOG_DEBUG, 3);

VALUE(PHASM_CHECKED_POINTERS, 16);
VALUE(PHASM_POINTS_TO_POINTER, 32);
VALUE(PHASM_BATCH_POINTERS, 64);

STRUCT(phasm_model, 120);
MEMBER(phasm_model, inputs, 0, size_t);
MEMBER(phasm_model, outputs, 8, size_t);
MEMBER(phasm_model, has_uncertainty, 16, int);
MEMBER(phasm_model, context, 24, void *);
MEMBER(phasm_model, load, 32, const char *(*)(void *));
MEMBER(phasm_model, run, 40, int (*)(void *, size_t, const double *, double *, double *));
MEMBER(phasm_model, release, 48, void (*)(void *));

STRUCT(phasm_optic, 144);
MEMBER(phasm_optic, name, 0, const char *);
MEMBER(phasm_optic, context, 8, void *);
MEMBER(phasm_optic, release, 16, void (*)(void *));
MEMBER(phasm_optic, locate, 24, void *(*)(void *, void *));
MEMBER(phasm_optic, next, 32, void *(*)(void *, void *, size_t, void *));
MEMBER(phasm_optic, maximum, 40, size_t);
MEMBER(phasm_optic, get, 48, int (*)(void *, const void *, void *));
MEMBER(phasm_optic, accepts, 56, int (*)(void *, const void *, const void *));
MEMBER(phasm_optic, set, 64, void (*)(void *, void *, const void *));
MEMBER(phasm_optic, size, 72, size_t);

STRUCT(phasm_call, 128);
MEMBER(phasm_call, opaque, 0, void *[16]);

STRUCT(phasm_batch, 1024);
MEMBER(phasm_batch, first, 0, size_t);
MEMBER(phasm_batch, end, 8, size_t);
MEMBER(phasm_batch, opaque, 16, void *[126]);

STRUCT(phasm_device_rows, 120);
MEMBER(phasm_device_rows, count, 0, size_t);
MEMBER(phasm_device_rows, type, 8, int);
MEMBER(phasm_device_rows, inputs, 16, const void *);
MEMBER(phasm_device_rows, input_width, 24, size_t);
MEMBER(phasm_device_rows, outputs, 32, void *);
MEMBER(phasm_device_rows, output_width, 40, size_t);
MEMBER(phasm_device_rows, refusals, 48, unsigned char *);

STRUCT(phasm_once, 32);
MEMBER(phasm_once, surrogate, 0, phasm_surrogate *);
MEMBER(phasm_once, state, 8, int);

TYPE(phasm_function, void (*)(void));
TYPE(phasm_logger, void(void *, phasm_log_level, const char *));

FUNCTION(phasm_last_error, const char *(void));
FUNCTION(phasm_version, const char *(void));
FUNCTION(phasm_builder_new, phasm_builder *(const char *));
FUNCTION(phasm_builder_load, phasm_builder *(const char *));
FUNCTION(phasm_set_address, void(phasm_builder *, const char *, const void *));
FUNCTION(phasm_set_mlp, void(phasm_builder *, int, int));
FUNCTION(phasm_set_activation, void(phasm_builder *, phasm_activation));
FUNCTION(phasm_set_torch_model, void(phasm_builder *, const char *, const char *));
FUNCTION(phasm_set_model, void(phasm_builder *, const phasm_model *));
FUNCTION(phasm_finish, phasm_surrogate *(phasm_builder *));
FUNCTION(phasm_free, void(phasm_surrogate *));
FUNCTION(phasm_local, phasm_node *(phasm_builder *, const char *));
FUNCTION(phasm_global, phasm_node *(phasm_builder *, const char *, const void *));
FUNCTION(phasm_thread_local, phasm_node *(phasm_builder *, const char *, const void *));
FUNCTION(phasm_field, phasm_node *(phasm_node *, const char *, size_t));
FUNCTION(phasm_deref, phasm_node *(phasm_node *));
FUNCTION(phasm_array, phasm_node *(phasm_node *, size_t, size_t));
FUNCTION(phasm_length, phasm_node *(phasm_node *, phasm_variable *));
FUNCTION(phasm_stride, phasm_node *(phasm_node *, phasm_variable *));
FUNCTION(phasm_list, phasm_node *(phasm_node *, size_t, size_t, const char *));
FUNCTION(phasm_optional, phasm_node *(phasm_node *, const char *));
FUNCTION(phasm_case, phasm_node *(phasm_node *, phasm_variable *, long));
FUNCTION(phasm_accessor, phasm_node *(phasm_node *, const char *, phasm_function));
FUNCTION(phasm_property,
         phasm_node *(phasm_node *, const char *, int, phasm_function, phasm_function));
FUNCTION(phasm_iso,
         phasm_node *(phasm_node *, const char *, size_t, phasm_function, phasm_function));
FUNCTION(phasm_iterate, phasm_node *(phasm_node *, phasm_function, size_t, const char *));
FUNCTION(phasm_custom, phasm_node *(phasm_node *, const phasm_optic *));
FUNCTION(phasm_primitive, phasm_variable *(phasm_node *, int, const char *, phasm_direction));
FUNCTION(phasm_find_variable, phasm_variable *(phasm_builder *, const char *));
FUNCTION(phasm_tolerance, phasm_variable *(phasm_variable *, double, double));
FUNCTION(phasm_bounds, phasm_variable *(phasm_variable *, double, double));
FUNCTION(phasm_conserve, phasm_variable *(phasm_variable *, const char *, const double *, size_t));
FUNCTION(phasm_set_total, void(phasm_builder *, const char *, double));
FUNCTION(phasm_status, phasm_variable *(phasm_variable *, long));
FUNCTION(phasm_fixed, phasm_variable *(phasm_variable *));
FUNCTION(phasm_as_type, phasm_variable *(phasm_variable *, int));
FUNCTION(phasm_as_affine, phasm_variable *(phasm_variable *, double, double));
FUNCTION(phasm_as_log, phasm_variable *(phasm_variable *));
FUNCTION(phasm_as_signed_log, phasm_variable *(phasm_variable *, double));
FUNCTION(phasm_as_angle, phasm_variable *(phasm_variable *, double));
FUNCTION(phasm_as_category, phasm_variable *(phasm_variable *));
FUNCTION(phasm_as_change, phasm_variable *(phasm_variable *, phasm_variable *));
FUNCTION(phasm_call_begin,
         int(phasm_call *, phasm_surrogate *, const void *const *, size_t, const unsigned char *));
FUNCTION(phasm_call_next, int(phasm_call *));
FUNCTION(phasm_call_abandon, void(phasm_call *));
FUNCTION(phasm_batch_begin, void(phasm_batch *, phasm_surrogate *, const void *const *,
                                 const ptrdiff_t *, size_t, const unsigned char *, size_t));
FUNCTION(phasm_batch_next, int(phasm_batch *));
FUNCTION(phasm_batch_abandon, void(phasm_batch *));
FUNCTION(phasm_call_on_device, size_t(phasm_surrogate *, const phasm_device_rows *));
FUNCTION(phasm_configure, phasm_result(const char *, const char *));
FUNCTION(phasm_set_mode, phasm_result(phasm_surrogate *, phasm_mode));
FUNCTION(phasm_get_mode, phasm_mode(const phasm_surrogate *));
FUNCTION(phasm_flush, phasm_result(phasm_surrogate *));
FUNCTION(phasm_train, phasm_result(phasm_surrogate *));
FUNCTION(phasm_count, size_t(const phasm_surrogate *, phasm_counter));
FUNCTION(phasm_last_score, double(const phasm_surrogate *));
FUNCTION(phasm_describe, size_t(const phasm_surrogate *, phasm_format, char *, size_t));
FUNCTION(phasm_set_logger, void(phasm_logger *, void *));
FUNCTION(phasm_at, void *(void *, const char *, int));
FUNCTION(phasm_build_once,
         phasm_surrogate *(phasm_once *, const char *, void (*)(phasm_builder *)));
FUNCTION(phasm_build_step, int(phasm_once *, phasm_builder **));
FUNCTION(phasm_refuse_binding, void(phasm_builder *, const char *));
FUNCTION(phasm_refuse_call, void(phasm_surrogate *, const char *));

/* What follows is written out as that release's macros expanded it. */

static void define(phasm_builder *builder) {
    phasm_primitive(phasm_local(builder, "x"), PHASM_DOUBLE, "x", PHASM_INOUT);
}

static phasm_surrogate *capturing(void) {
    phasm_once once = {0};
    phasm_surrogate *built = phasm_build_once(&once, "twice", define);
    assert_non_null(built);
    assert_ptr_equal(once.surrogate, built);
    assert_int_equal(phasm_set_mode(built, PHASM_MODE_CAPTURE), PHASM_OK);
    return built;
}

TEST(a_call_sets_only_its_first_word_and_reads_it_to_know_whether_to_abandon) {
    phasm_surrogate *surrogate = capturing();
    double x = 3;
    const void *const pointers[] = {&x};
    static const unsigned char types[16] = {PHASM_DOUBLE};
    phasm_call call;
    memset(&call, 0xff, sizeof call);
    call.opaque[0] = NULL;
    assert_int_equal(phasm_call_begin(&call, surrogate, pointers, 1, types), PHASM_RUN);
    assert_non_null(call.opaque[0]);
    x *= 2;
    assert_int_equal(phasm_call_next(&call), PHASM_DONE);
    assert_null(call.opaque[0]);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_CAPTURED), 1);
    phasm_free(surrogate);
}

TEST(a_batch_sets_nothing_and_is_always_abandoned) {
    phasm_surrogate *surrogate = capturing();
    double x[] = {1, 2, 3};
    const void *const pointers[] = {x};
    const ptrdiff_t strides[] = {sizeof *x};
    phasm_batch batch;
    memset(&batch, 0xff, sizeof batch);
    phasm_batch_begin(&batch, surrogate, pointers, strides, 1, NULL, 3);
    while (phasm_batch_next(&batch)) {
        for (size_t i = batch.first; i < batch.end; i++) {
            x[i] *= 2;
        }
    }
    phasm_batch_abandon(&batch);
    assert_true(x[0] == 2 && x[1] == 4 && x[2] == 6);
    assert_int_equal(phasm_count(surrogate, PHASM_COUNT_CAPTURED), 3);
    phasm_free(surrogate);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_call_sets_only_its_first_word_and_reads_it_to_know_whether_to_abandon),
        SANDBOXED(a_batch_sets_nothing_and_is_always_abandoned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
