/* Prisms, traversals and functions, from capture to answer. Each original is linear in the features
 * that its binding should make, so the model is exact only if those are right. */
#include "runtime/fixture.h"

#define EXACT 1e-4
#define REPEAT for (int repeat = 0; repeat < 400; repeat++)

static phasm_surrogate *s;

static void shift(double x, const double *by, double *sum, double *twice) {
    PHASM_CALL(
        s,
        {
            *sum = x + (by ? *by : 0);
            if (twice) {
                *twice = 2 * x;
            }
        },
        &x, by, sum, twice);
}

TEST(nullable_pointers_go_both_ways) {
    phasm_builder *b = phasm_builder_new("nullable");
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_OPTIONAL(PHASM_LOCAL(b, const double, "by"), "has_by"), "by", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "sum", PHASM_OUT);
    PHASM_PRIMITIVE(PHASM_OPTIONAL(PHASM_LOCAL(b, double, "twice"), "wanted"), "twice", PHASM_OUT);
    s = capturing(b);
    double sum = 0, twice = 0;
    REPEAT {
        shift(uniform(0, 1), below(2) ? &(double){uniform(10, 11)} : NULL, &sum,
              below(2) ? &twice : NULL);
    }
    learn_linear(s);
    assert_answered(s, shift(0.5, NULL, &sum, NULL));
    assert_near(sum, 0.5, EXACT);
    assert_answered(s, shift(0.25, &(double){10.5}, &sum, &twice));
    assert_near(sum, 10.75, EXACT);
    assert_near(twice, 0.5, EXACT);
    assert_counted(s, PHASM_FALLBACK_RANGE, shift(0.5, &(double){0}, &sum, NULL));
    phasm_free(s);
}

struct shape {
    enum {
        CIRCLE = 3,
        BOX = 7,
        STAR = 9
    } kind;
    union {
        float radius;
        double sides[2];
    } as;
};

static phasm_variable *bind_shape(PHASM_CURSOR(struct shape) shape, phasm_direction direction) {
    phasm_variable *kind = PHASM_PRIMITIVE(PHASM_FIELD(shape, kind), "kind", direction);
    PHASM_PRIMITIVE(PHASM_CASE(PHASM_FIELD(shape, as.radius), kind, CIRCLE), "radius", direction);
    PHASM_PRIMITIVE(PHASM_EACH(PHASM_CASE(PHASM_FIELD(shape, as.sides), kind, BOX)), "sides",
                    direction);
    return kind;
}

/* A circle becomes a box, and a box a circle. */
static void transform(struct shape *shape) {
    struct shape old = *shape;
    PHASM_CALL(
        s,
        {
            shape->kind = old.kind == CIRCLE ? BOX : CIRCLE;
            if (old.kind == CIRCLE) {
                shape->as.sides[0] = 2 * (double)old.as.radius;
                shape->as.sides[1] = 3 * (double)old.as.radius;
            } else {
                shape->as.radius = (float)(old.as.sides[0] + old.as.sides[1]);
            }
        },
        shape);
}

TEST(the_model_chooses_a_member_and_writes_only_that) {
    phasm_builder *b = phasm_builder_new("union");
    bind_shape(PHASM_LOCAL(b, struct shape, "shape"), PHASM_INOUT);
    s = capturing(b);
    REPEAT {
        transform(below(2) ? &(struct shape){CIRCLE, {.radius = (float)uniform(1, 2)}}
                           : &(struct shape){BOX, {.sides = {uniform(1, 2), uniform(1, 2)}}});
    }
    learn_linear(s);
    struct shape shape = {BOX, {.sides = {1.25, 1.5}}};
    assert_answered(s, transform(&shape));
    assert_true(shape.kind == CIRCLE && shape.as.sides[1] == 1.5);
    assert_near(shape.as.radius, 2.75, EXACT);
    shape.as.radius = 1.5F;
    shape.as.sides[1] = NAN; /* in the member that is not active */
    assert_answered(s, transform(&shape));
    assert_int_equal(shape.kind, BOX);
    assert_near(shape.as.sides[1], 4.5, EXACT);
    assert_counted(s, PHASM_FALLBACK_CATEGORY, transform(&(struct shape){STAR, {0}}));
    phasm_free(s);
}

struct series {
    int length;
    double values[];
};

static struct series *new_series(int length) {
    struct series *series = malloc(sizeof *series + (size_t)abs(length) * sizeof(double));
    series->length = length;
    for (int i = 0; i < length; i++) {
        series->values[i] = uniform(0, 1);
    }
    return series;
}

/* Doubles each value, and returns their sum's error. */
static double double_series(int length) {
    struct series *series = new_series(length);
    double expected = 0;
    for (int i = 0; i < length; i++) {
        series->values[i] =
            phasm_get_mode(s) == PHASM_MODE_INFER ? 0.3 + 0.1 * i : series->values[i];
        expected += 2 * series->values[i];
    }
    PHASM_CALL(
        s, for (int i = 0; i < length; i++) { series->values[i] *= 2; }, series);
    for (int i = 0; i < length; i++) {
        expected -= series->values[i];
    }
    free(series);
    return expected;
}

TEST(a_flexible_array_is_read_and_written_up_to_its_length) {
    phasm_builder *b = phasm_builder_new("flexible");
    PHASM_CURSOR(struct series) series = PHASM_LOCAL(b, struct series, "series");
    phasm_variable *length = PHASM_PRIMITIVE(PHASM_FIELD(series, length), "length", PHASM_IN);
    PHASM_CURSOR(double) first = PHASM_ELEMENT(PHASM_FIELD(series, values), 0);
    PHASM_PRIMITIVE(PHASM_LENGTH(PHASM_ARRAY(first, 5), length), "values", PHASM_INOUT);
    s = capturing(b);
    REPEAT {
        double_series(below(5));
    }
    assert_counted(s, PHASM_COUNT_UNRECORDED, double_series(6));
    learn_linear(s);
    for (int n = 0; n < 5; n++) {
        assert_answered(s, assert_near(double_series(n), 0, EXACT));
    }
    assert_counted(s, PHASM_FALLBACK_RANGE, double_series(5));
    assert_counted(s, PHASM_FALLBACK_LENGTH, double_series(6));
    assert_counted(s, PHASM_FALLBACK_LENGTH, double_series(-1));
    phasm_free(s);
}

static void resize(int *length, int change, double *values) {
    PHASM_CALL(
        s,
        {
            *length += change;
            for (int i = 0; i < *length; i++) {
                values[i] = i + *length;
            }
        },
        length, &change, values);
}

TEST(the_model_may_shrink_an_array_but_not_grow_it) {
    phasm_builder *b = phasm_builder_new("resize");
    phasm_variable *length = PHASM_LOCAL_PRIMITIVE(b, int, "length", PHASM_INOUT);
    PHASM_LOCAL_PRIMITIVE(b, int, "change", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_LENGTH(PHASM_ARRAY(PHASM_LOCAL(b, double, "values"), 4), length),
                    "values", PHASM_OUT);
    s = capturing(b);
    double values[4];
    REPEAT {
        resize(&(int){1 + below(3)}, below(3) - 1, values);
    }
    learn_linear(s);
    int n = 3;
    values[2] = -1;
    assert_answered(s, resize(&n, -1, values));
    assert_true(n == 2 && values[2] == -1);
    assert_near(values[1], 3, EXACT);
    assert_counted(s, PHASM_FALLBACK_LENGTH, resize(&n, 1, values));
    assert_int_equal(n, 3);
    phasm_free(s);
}

struct link {
    double value;
    struct link *next;
};

static double sum_list(struct link *head) {
    double sum = 0;
    PHASM_CALL(
        s,
        {
            int guard = 0;
            for (struct link *link = head; link && guard++ < 10; link = link->next) {
                sum += link->value;
            }
        },
        head, &sum);
    return sum;
}

static struct link *next_link(struct link *head, struct link *previous) {
    return previous ? previous->next : head;
}

TEST(lists_and_iterations_fall_back_when_too_long_or_cyclic) {
    for (int iterated = 0; iterated < 2; iterated++) {
        phasm_builder *b = phasm_builder_new(iterated ? "iterated" : "list");
        PHASM_CURSOR(struct link) head = PHASM_LOCAL(b, struct link, "head");
        PHASM_CURSOR(struct link)
        each = iterated ? PHASM_ITERATE(head, next_link, 3, "n") : PHASM_LIST(head, next, 3, "n");
        PHASM_PRIMITIVE(PHASM_FIELD(each, value), "values", PHASM_IN);
        PHASM_LOCAL_PRIMITIVE(b, double, "sum", PHASM_OUT);
        s = capturing(b);
        struct link links[4] = {{0, NULL}, {0, &links[0]}, {0, &links[1]}, {0, &links[2]}};
        REPEAT {
            links[repeat % 3].value = uniform(0, 1);
            sum_list(repeat % 4 ? &links[below(3)] : NULL);
        }
        learn_linear(s);
        links[0].value = links[1].value = 0.4;
        assert_answered(s, assert_near(sum_list(&links[1]), 0.8, 0.03));
        assert_answered(s, assert_near(sum_list(NULL), 0, 0.03));
        assert_counted(s, PHASM_FALLBACK_LENGTH, sum_list(&links[3]));
        links[0].next = &links[0];
        assert_counted(s, PHASM_FALLBACK_LENGTH, sum_list(&links[0]));
        phasm_free(s);
    }
}

TEST(a_call_that_changes_a_list_is_not_recorded_and_is_reported) {
    phasm_builder *b = phasm_builder_new("unlink");
    PHASM_PRIMITIVE(
        PHASM_FIELD(PHASM_LIST(PHASM_LOCAL(b, struct link, "head"), next, 3, "n"), value), "v",
        PHASM_INOUT);
    s = capturing(b);
    struct link head = {1, &(struct link){2, NULL}};
    assert_counted(s, PHASM_COUNT_UNRECORDED, PHASM_CALL(s, head.next = NULL, &head));
    assert_int_equal(sandbox_log_count("changed a list"), 1);
    phasm_free(s);
}

/* Copies a column-major 2 by 3 matrix to the rows that `to` points to. */
static void to_rows(const double *from, int leading, double **to) {
    PHASM_CALL(
        s,
        for (int i = 0; i < 6 && to[1];
             i++) { to[i / 3][i % 3] = from[i / 3 + leading * (i % 3)]; },
        &leading, from, to);
}

TEST(column_major_and_pointer_matrices_have_the_same_shape) {
    phasm_builder *b = phasm_builder_new("matrix");
    phasm_variable *leading = PHASM_LOCAL_PRIMITIVE(b, int, "leading", PHASM_IN);
    phasm_variable *from = PHASM_PRIMITIVE(
        PHASM_STRIDE(PHASM_COLUMN_MAJOR(PHASM_LOCAL(b, const double, "from"), 2, 3, 1), leading),
        "from", PHASM_IN);
    PHASM_CURSOR(double) row = PHASM_DEREF(PHASM_ARRAY(PHASM_LOCAL(b, double *, "to"), 2));
    phasm_as_change(PHASM_PRIMITIVE(PHASM_ARRAY(row, 3), "to", PHASM_OUT), from);
    s = capturing(b);
    double matrix[12], first[3], second[3];
    REPEAT {
        for (int i = 0; i < 12; i++) {
            matrix[i] = uniform(-20, 20);
        }
        to_rows(matrix, 2 + below(3), (double *[]){first, second});
    }
    learn_linear(s);
    const double known[] = {1, 2, 0, 3, 4, 0, 5, 6};
    assert_answered(s, to_rows(known, 3, (double *[]){first, second}));
    assert_true(first[0] == 1 && first[2] == 5 && second[1] == 4); /* a change of exactly 0 */
    first[0] = -1;
    assert_counted(s, PHASM_FALLBACK_NULL, to_rows(known, 3, (double *[]){first, NULL}));
    assert_true(first[0] == -1);
    assert_counted(s, PHASM_FALLBACK_LENGTH, to_rows(known, 0, (double *[]){first, second}));
    phasm_free(s);
}

struct device {
    unsigned level : 5;
    unsigned other : 3;
    double *readings;
    int count;
};

static unsigned get_level(const struct device *device) {
    return device->level;
}

static void set_level(struct device *device, unsigned level) {
    device->level = level & 31;
}

static int get_count(const struct device *device) {
    return device->count;
}

static double *readings_of(struct device *device) {
    return device->readings;
}

static void step_device(struct device *device) {
    PHASM_CALL(
        s,
        {
            set_level(device, device->level + (unsigned)device->count);
            for (int i = 0; i < device->count; i++) {
                device->readings[i] += 1;
            }
        },
        device);
}

TEST(functions_reach_bit_fields_opaque_data_and_lengths) {
    phasm_builder *b = phasm_builder_new("device");
    PHASM_CURSOR(struct device) device = PHASM_LOCAL(b, struct device, "device");
    PHASM_PRIMITIVE(PHASM_PROPERTY(device, get_level, set_level), "level", PHASM_INOUT);
    phasm_variable *count = PHASM_PRIMITIVE(PHASM_GETTER(device, get_count), "count", PHASM_IN);
    PHASM_PRIMITIVE(PHASM_LENGTH(PHASM_ARRAY(PHASM_ACCESSOR(device, readings_of), 3), count),
                    "readings", PHASM_INOUT);
    s = capturing(b);
    REPEAT {
        double readings[] = {uniform(0, 1), uniform(0, 1), uniform(0, 1)};
        step_device(&(struct device){(unsigned)below(20) & 31, 0, readings, below(4)});
    }
    learn_linear(s);
    struct device one = {9, 5, (double[]){0.5, 0.25}, 2};
    assert_answered(s, step_device(&one));
    assert_true(one.level == 11 && one.other == 5);
    assert_near(one.readings[1], 1.25, EXACT);
    phasm_free(s);
}

static int get_again(void *context, const void *place, void *value) {
    double *inner = context;
    PHASM_CALL(s, *inner += 1, inner, inner);
    *(double *)value = *(const double *)place;
    return *(double *)value != 0.75;
}

static int accepts_small(void *context, const void *place, const void *value) {
    return context && place && *(const double *)value < 1;
}

static void set_plainly(void *context, void *place, const void *value) {
    (void)context;
    *(double *)place = *(const double *)value;
}

TEST(a_view_may_refuse_a_value_or_call_the_surrogate_itself) {
    static double inner;
    phasm_builder *b = phasm_builder_new("view");
    PHASM_LOCAL_PRIMITIVE(b, double, "first", PHASM_OUT);
    phasm_optic view = {.name = "checked",
                        .context = &inner,
                        .get = get_again,
                        .accepts = accepts_small,
                        .set = set_plainly,
                        .size = sizeof(double)};
    phasm_primitive(phasm_custom(phasm_local(b, "x"), &view), PHASM_DOUBLE, "x", PHASM_INOUT);
    s = capturing(b);
    double first = 0, x = 0;
    REPEAT {
        x = uniform(0, 1);
        PHASM_CALL(s, first = x *= 2, &first, &x);
    }
    assert_int_equal(phasm_count(s, PHASM_COUNT_CAPTURED), 400);
    assert_near(inner, 800, 0);
    learn_linear(s);
    x = 0.3;
    assert_answered(s, PHASM_CALL(s, fail(), &first, &x));
    assert_counted(s, PHASM_FALLBACK_OUTPUT_UNFIT, PHASM_CALL(s, (void)0, &first, &x));
    assert_near(x, 0.6, EXACT);
    assert_near(first, 0.6, EXACT);
    x = 0.75;
    assert_counted(s, PHASM_FALLBACK_NULL, PHASM_CALL(s, (void)0, &first, &x));
    phasm_free(s);
}

/* Not safe in place: the second result then reads the first. */
static void mix(const double *in, double *out, bool indirect) {
#define MIX (out[0] = in[0] + 1, out[1] = in[0] + in[1])
    if (indirect) {
        PHASM_CALL(s, MIX, &in, &out);
    } else {
        PHASM_CALL(s, MIX, in, out);
    }
}

static phasm_builder *mix_builder(bool indirect) {
    phasm_builder *b = phasm_builder_new(indirect ? "indirect" : "direct");
    for (int direction = PHASM_IN; direction <= PHASM_OUT; direction++) {
        const char *name = direction == PHASM_IN ? "in" : "out";
        PHASM_CURSOR(double)
        first =
            indirect ? PHASM_DEREF(PHASM_LOCAL(b, double *, name)) : PHASM_LOCAL(b, double, name);
        PHASM_PRIMITIVE(PHASM_ARRAY(first, 2), name, (phasm_direction)direction);
    }
    return b;
}

TEST(aliased_buffers_behave_as_with_the_original) {
    for (int indirect = 0; indirect < 2; indirect++) {
        s = capturing(mix_builder(indirect));
        REPEAT {
            double v[4] = {uniform(0, 1), uniform(0, 1)};
            mix(v, below(2) ? v : v + 2, indirect);
        }
        learn_linear(s);
        double v[4] = {0.25, 0.5};
        assert_answered(s, mix(v, v + 2, indirect));
        assert_near(v[3], 0.75, EXACT);
        assert_answered(s, mix(v, v, indirect));
        assert_near(v[1], 1.75, EXACT);
        v[0] = v[1] = 0.5;
        assert_counted(s, PHASM_FALLBACK_ALIASING, mix(v, v + 1, indirect));
        assert_near(v[2], 2, 0);
        phasm_free(s);
    }
}

TEST(an_output_whose_length_is_not_known_yet_may_overlap_up_to_its_maximum) {
    phasm_builder *b = phasm_builder_new("filled");
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
    phasm_variable *length = PHASM_LOCAL_PRIMITIVE(b, int, "n", PHASM_OUT);
    PHASM_PRIMITIVE(PHASM_LENGTH(PHASM_ARRAY(PHASM_LOCAL(b, double, "out"), 3), length), "out",
                    PHASM_OUT);
    s = capturing(b);
    double v[4];
    int n = 0;
    REPEAT {
        v[3] = uniform(0, 1);
        PHASM_CALL(s, (n = 1, v[0] = v[3]), &v[3], &n, v);
    }
    learn_linear(s);
    v[2] = 0.5;
    assert_counted(s, PHASM_FALLBACK_ALIASING, PHASM_CALL(s, (void)0, &v[2], &n, v));
    phasm_free(s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(nullable_pointers_go_both_ways),
        SANDBOXED(the_model_chooses_a_member_and_writes_only_that),
        SANDBOXED(a_flexible_array_is_read_and_written_up_to_its_length),
        SANDBOXED(the_model_may_shrink_an_array_but_not_grow_it),
        SANDBOXED(lists_and_iterations_fall_back_when_too_long_or_cyclic),
        SANDBOXED(a_call_that_changes_a_list_is_not_recorded_and_is_reported),
        SANDBOXED(column_major_and_pointer_matrices_have_the_same_shape),
        SANDBOXED(functions_reach_bit_fields_opaque_data_and_lengths),
        SANDBOXED(a_view_may_refuse_a_value_or_call_the_surrogate_itself),
        SANDBOXED(aliased_buffers_behave_as_with_the_original),
        SANDBOXED(an_output_whose_length_is_not_known_yet_may_overlap_up_to_its_maximum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
