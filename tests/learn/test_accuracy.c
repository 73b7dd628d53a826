/* A network of zeros answers the mean, so its errors can be worked out by hand. */
#include "base/network.h"
#include "learn/accuracy.h"
#include "store/fixture.h"

#include <stdlib.h>

enum {
    ROWS = 4
};

/* Measures every row. The variable in the result is not to be used. */
static struct output_accuracy measure_zeros(phasm_builder *builder, void *rows) {
    struct binding *binding = finish(builder);
    struct error error;
    struct codec_census census;
    size_t count = ROWS;
    struct codec *codec = codec_fit(binding, rows, &count,
                                    (struct codec_options){.default_share = 0.01}, &census, &error);
    check_done(codec != NULL, &error);
    assert_int_equal(count, ROWS);
    size_t widths[] = {codec_features(codec, SIDE_IN), codec_features(codec, SIDE_OUT)};
    phasm_network *network = network_new(widths, 1, PHASM_LINEAR);
    struct model_parts model = {binding, codec, .network = network};
    struct row_list list = {rows, binding->row_bytes, NULL, ROWS};
    struct accuracy accuracy;
    check_done(accuracy_measure(&model, &list, &accuracy, &error), &error);
    assert_int_equal(accuracy.output_count, 1);
    struct output_accuracy output = accuracy.outputs[0];
    free(accuracy.outputs);
    network_free(network);
    codec_free(codec);
    binding_free(binding);
    return output;
}

static phasm_builder *with_input(phasm_variable **input) {
    phasm_builder *builder = phasm_builder_new("measured");
    *input = add_local(builder, PHASM_INT32, "n", 0, PHASM_IN);
    return builder;
}

struct __attribute__((packed)) pair_row {
    int32_t n;
    double z[2];
    uint32_t aliasing;
};

struct __attribute__((packed)) single_row {
    int32_t n;
    double z;
    uint32_t aliasing;
};

TEST(errors_and_tolerances_are_in_the_output_s_units_at_any_scale) {
    static const double units[] = {1, 1e-200, 1e200};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        double unit = units[i];
        phasm_variable *n = NULL;
        phasm_builder *builder = with_input(&n);
        phasm_tolerance(add_local(builder, PHASM_DOUBLE, "z", 0, PHASM_OUT), 0.5 * unit, 0.2);
        struct single_row rows[ROWS] = {
            {0, 7 * unit, 0}, {1, 9 * unit, 0}, {2, 11 * unit, 0}, {3, 13 * unit, 0}};
        struct output_accuracy z = measure_zeros(builder, rows);
        assert_near(z.rmse / unit, sqrt(5), 1e-9);
        assert_near(z.worst / unit, 3, 1e-9);
        assert_near(z.deviation / unit, sqrt(5), 1e-9);
        assert_near(z.within, 0.75, 0); /* 3 > 0.5 + 0.2 * 7, but not 0.5 + 0.2 * 13 */
    }
}

TEST(absent_elements_do_not_count_and_each_element_has_its_own_mean) {
    phasm_variable *n = NULL;
    phasm_builder *builder = with_input(&n);
    phasm_node *array = phasm_length(phasm_array(phasm_local(builder, "z"), 2, sizeof(double)), n);
    phasm_primitive(array, PHASM_DOUBLE, "z", PHASM_OUT);
    struct pair_row rows[ROWS] = {
        {0, {0, 0}, 0}, {1, {10, 0}, 0}, {2, {9, 502}, 0}, {2, {11, 498}, 0}};
    struct output_accuracy z = measure_zeros(builder, rows);
    assert_int_equal(z.calls, 3);
    assert_near(z.rmse, sqrt(10.0 / 5), 1e-9);
    assert_near(z.deviation, sqrt(10.0 / 5), 1e-9);
}

TEST(each_part_of_a_complex_number_has_its_own_error) {
    phasm_variable *n = NULL;
    phasm_builder *builder = with_input(&n);
    phasm_tolerance(add_local(builder, PHASM_COMPLEX_DOUBLE, "z", 0, PHASM_OUT), 4.5, 0);
    struct pair_row rows[ROWS] = {
        {0, {3, 4}, 0}, {1, {-3, 4}, 0}, {2, {3, -4}, 0}, {3, {-3, -4}, 0}};
    struct output_accuracy z = measure_zeros(builder, rows);
    assert_near(z.rmse, sqrt(12.5), 1e-9);
    assert_near(z.deviation, sqrt(12.5), 1e-9);
    assert_near(z.worst, 4, 1e-9);
    assert_near(z.within, 1, 0);
}

TEST(an_angle_s_error_and_spread_go_the_shorter_way_round) {
    phasm_variable *n = NULL;
    phasm_builder *builder = with_input(&n);
    phasm_as_angle(add_local(builder, PHASM_DOUBLE, "z", 0, PHASM_OUT), 360);
    struct single_row rows[ROWS] = {{0, 1, 0}, {1, 3, 0}, {2, 357, 0}, {3, 359, 0}};
    struct output_accuracy z = measure_zeros(builder, rows);
    assert_in_range(z.worst, 2, 4);
    assert_near(z.deviation, sqrt(5), 1e-9);
}

TEST(an_angle_s_default_tolerance_does_not_depend_on_where_the_turn_ends) {
    phasm_variable *n = NULL;
    phasm_builder *builder = with_input(&n);
    phasm_as_angle(add_local(builder, PHASM_DOUBLE, "z", 0, PHASM_OUT), 360);
    struct single_row rows[ROWS] = {{0, 0.1, 0}, {1, 0.3, 0}, {2, 359.7, 0}, {3, 359.9, 0}};
    assert_near(measure_zeros(builder, rows).within, 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_and_tolerances_are_in_the_output_s_units_at_any_scale),
        cmocka_unit_test(absent_elements_do_not_count_and_each_element_has_its_own_mean),
        cmocka_unit_test(each_part_of_a_complex_number_has_its_own_error),
        cmocka_unit_test(an_angle_s_error_and_spread_go_the_shorter_way_round),
        cmocka_unit_test(an_angle_s_default_tolerance_does_not_depend_on_where_the_turn_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
