/* Every macro of macros.h. This file is built as C11 and as C++11. */
#include <phasm/phasm.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/models.h"
#include "support/sandbox.h"
#include "support/test.h"

#ifdef __cplusplus
#define THREAD_LOCAL thread_local
#else
#define THREAD_LOCAL _Thread_local
#endif

struct link {
    double weight;
    struct link *next;
};

struct record {
    int count, step, tag;
    double fixed[3];
    double *values;
    struct link *links;
    union {
        float single;
        long whole;
    } either;
};

struct gauge {
    double level;
    double marks[2];
    unsigned notch : 4;
};

static const double *last_mark(const struct gauge *gauge) {
    return &gauge->marks[1];
}

static const double *next_mark(const struct gauge *gauge, const double *mark) {
    return mark ? NULL : gauge->marks;
}

static int notch_of(const struct gauge *gauge) {
    return gauge->notch;
}

static void set_notch(struct gauge *gauge, int notch) {
    gauge->notch = (unsigned)notch & 15U;
}

static void to_percent(const double *level, float *percent) {
    *percent = (float)(100 * *level);
}

static void from_percent(const float *percent, double *level) {
    *level = (double)*percent / 100;
}

static double global;
static THREAD_LOCAL double own;

/* How often each marked argument was evaluated. */
static int evaluations[256];
enum {
    FIRST_MARK = __COUNTER__
};
#define ONCE(x) (note(__COUNTER__ - FIRST_MARK), (x))

static int marks;

static void note(int mark) {
    assert_in_range(mark, 0, sizeof evaluations / sizeof *evaluations - 1);
    assert_int_equal(++evaluations[mark], 1);
    marks++;
}

static void assert_described(phasm_surrogate *surrogate, const char *const *lines, size_t count) {
    static char text[8192];
    assert_string_equal(sandbox_log(), "");
    phasm_describe(surrogate, PHASM_FORMAT_TEXT, text, sizeof text);
    for (size_t i = 0; i < count; i++) {
        if (!strstr(text, lines[i])) {
            fail_msg("%s is not in\n%s", lines[i], text);
        }
    }
    phasm_free(surrogate);
}

TEST(roots_evaluate_each_argument_once) {
    phasm_builder *b = phasm_builder_new("roots");
    marks = 0;
    PHASM_LOCAL_PRIMITIVE(ONCE(b), unsigned char, ONCE("a"), ONCE(PHASM_IN));
    PHASM_LOCAL_ARRAY(ONCE(b), float, ONCE("b"), ONCE(3), ONCE(PHASM_OUT));
    PHASM_GLOBAL_PRIMITIVE(ONCE(b), double, ONCE("c"), ONCE(&global), ONCE(PHASM_INOUT));
    PHASM_THREAD_LOCAL_PRIMITIVE(ONCE(b), double, ONCE("d"), ONCE(&own), ONCE(PHASM_IN));
    phasm_primitive(PHASM_NODE(ONCE(PHASM_LOCAL(b, short, "e"))), PHASM_INT16, "e", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_GLOBAL(ONCE(b), double, ONCE("f"), ONCE(&global)), "f", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_THREAD_LOCAL(ONCE(b), double, ONCE("g"), ONCE(&own)), "g", PHASM_IN);
    assert_int_equal(marks, 22);
    static const char *const lines[] = {"in \"a\": uint8", "out \"b\": float (3)",
                                        "inout \"c\": double", "in \"d\": double",
                                        "in \"e\": int16"};
    assert_described(phasm_finish(b), lines, sizeof lines / sizeof *lines);
}

TEST(optics_evaluate_each_argument_once) {
    phasm_builder *b = phasm_builder_new("optics");
    PHASM_CURSOR(struct record) record = PHASM_LOCAL(b, struct record, "record");
    marks = 0;
    phasm_variable *count =
        PHASM_PRIMITIVE(PHASM_FIELD(ONCE(record), count), ONCE("count"), ONCE(PHASM_IN));
    phasm_variable *step = PHASM_PRIMITIVE(PHASM_FIELD(record, step), "step", PHASM_IN);
    phasm_variable *tag = PHASM_PRIMITIVE(PHASM_FIELD(record, tag), "tag", PHASM_IN);
    PHASM_CURSOR(double[3]) fixed = PHASM_FIELD(record, fixed);
    PHASM_PRIMITIVE(PHASM_EACH(ONCE(fixed)), "each", PHASM_OUT);
    PHASM_PRIMITIVE(PHASM_ELEMENT(ONCE(fixed), ONCE(1)), "element", PHASM_IN);
    PHASM_CURSOR(double) values = PHASM_DEREF(ONCE(PHASM_FIELD(record, values)));
    PHASM_PRIMITIVE(PHASM_LENGTH(PHASM_ARRAY(ONCE(values), ONCE(4)), ONCE(count)), "array",
                    PHASM_IN);
    PHASM_PRIMITIVE(PHASM_STRIDE(PHASM_STRIDED(values, ONCE(5), ONCE(2)), ONCE(step)), "strided",
                    PHASM_IN);
    PHASM_PRIMITIVE(PHASM_COLUMN_MAJOR(ONCE(values), ONCE(2), ONCE(3), ONCE(4)), "matrix",
                    PHASM_IN);
    PHASM_PRIMITIVE(PHASM_OPTIONAL(ONCE(values), ONCE("present")), "optional", PHASM_IN);
    PHASM_CURSOR(struct link) first = PHASM_DEREF(PHASM_FIELD(record, links));
    PHASM_PRIMITIVE(PHASM_FIELD(PHASM_LIST(ONCE(first), next, ONCE(6), ONCE("links")), weight),
                    "list", PHASM_IN);
    PHASM_CURSOR(float) single = PHASM_FIELD(PHASM_FIELD(record, either), single);
    PHASM_PRIMITIVE(PHASM_CASE(ONCE(single), ONCE(tag), ONCE(1)), "case", PHASM_IN);
    assert_int_equal(marks, 25);
    static const char *const lines[] = {"\"each\": double (3)",      "\"element\": double",
                                        "\"array\": double (4)",     "\"strided\": double (5)",
                                        "\"matrix\": double (2, 3)", "\"present\": bool",
                                        "\"list\": double (6)",      "\"case\": float"};
    assert_described(phasm_finish(b), lines, sizeof lines / sizeof *lines);
}

static PHASM_SURROGATE(functions, b) {
    PHASM_CURSOR(struct gauge) gauge = PHASM_LOCAL(b, struct gauge, "gauge");
    PHASM_PRIMITIVE(PHASM_ACCESSOR(ONCE(gauge), last_mark), "last", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_ITERATE(ONCE(gauge), next_mark, ONCE(2), ONCE("marks")), "mark",
                    PHASM_IN);
    PHASM_PRIMITIVE(PHASM_GETTER(ONCE(gauge), notch_of), "notch", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_PROPERTY(ONCE(gauge), notch_of, set_notch), "next", PHASM_OUT);
    PHASM_CURSOR(double) level = PHASM_FIELD(gauge, level);
    PHASM_PRIMITIVE(PHASM_ISO(level, float, to_percent, 0), "before", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_ISO(ONCE(level), float, to_percent, from_percent), "after", PHASM_OUT);
}

static void settle(struct gauge *gauge) {
    gauge->level += gauge->marks[0] - gauge->marks[1];
    set_notch(gauge, notch_of(gauge) + 1);
}

TEST(optics_of_functions_read_and_write_through_a_call) {
    marks = 0;
    phasm_set_mode(functions(), PHASM_MODE_CAPTURE);
    srand48(1);
    for (unsigned i = 0; i < 200; i++) {
        struct gauge gauge = {drand48(), {drand48(), drand48()}, i & 7U};
        PHASM_CALL(functions(), settle(&gauge), &gauge);
    }
    store_linear_model(functions());
    phasm_set_mode(functions(), PHASM_MODE_INFER);
    struct gauge gauge = {0.5, {0.5, 0.25}, 3};
    PHASM_CALL(ONCE(functions()), fail(), ONCE(&gauge));
    assert_true(fabs(gauge.level - 0.75) < 1e-3);
    assert_int_equal(notch_of(&gauge), 4);
    assert_int_equal(marks, 9);
}

static PHASM_SURROGATE(doubling, b) {
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_OUT);
}

TEST(a_batch_evaluates_its_surrogate_and_size_once) {
    double x[20];
    double y[20];
    for (int i = 0; i < 20; i++) {
        x[i] = i;
    }
    marks = 0;
    const int rows = 20;
    phasm_set_mode(doubling(), PHASM_MODE_CAPTURE);
    PHASM_CALL_BATCH(ONCE(doubling()), i, ONCE(rows), y[i] = 2 * x[i], &x[i], &y[i]);
    store_linear_model(doubling());
    phasm_set_mode(doubling(), PHASM_MODE_INFER);
    PHASM_CALL_BATCH(doubling(), i, sizeof x / sizeof *x, fail(), x + i, y + 19 - i);
    assert_true(fabs(y[0] - 38) < 1e-3);
    assert_int_equal(marks, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(roots_evaluate_each_argument_once),
        SANDBOXED(optics_evaluate_each_argument_once),
        SANDBOXED(optics_of_functions_read_and_write_through_a_call),
        SANDBOXED(a_batch_evaluates_its_surrogate_and_size_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
