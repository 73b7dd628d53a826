/* The laws of optics, over seeded random trees, against a record of where each value was put. */
#include "base/files.h"
#include "base/random.h"
#include "optics/plan.h"
#include "optics/random_tree.h"
#include "support/test.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    SEEDS = 2000,
    JSON_SEEDS = 200,
    ROOM = 1 << 20
};

static struct error error;
static char row[ROOM];
static char expected[ROOM];
static char memory[ROOM];

static struct plan *plan;
static struct site site;

static void open_site(const struct binding *binding, const struct tree *tree) {
    assert_true(binding->row_bytes <= ROOM);
    plan = plan_compile(binding, &error);
    assert_non_null(plan);
    assert_true(site_init(&site, plan));
    assert_int_equal(site_aim(&site, tree->roots), FAULT_NONE);
    memset(row, 0x55, binding->row_bytes);
    assert_int_equal(site_gather(&site, SIDE_IN, row), FAULT_NONE);
    assert_int_equal(site_gather(&site, SIDE_OUT, row), FAULT_NONE);
}

static void close_site(void) {
    site_release(&site);
    plan_discard(plan);
}

static void for_each_tree(void (*check)(struct tree *tree)) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct tree *tree = tree_new(seed, seed % 2);
        open_site(tree->binding, tree);
        check(tree);
        close_site();
        tree_free(tree);
    }
}

static void copy_value(char *to, const char *from, phasm_type type) {
    size_t part = type_size(type_of_part(type));
    for (size_t i = 0; i < type_parts(type); i++) {
        memcpy(to + i * part, from + i * part, type_value_bytes(type_of_part(type)));
    }
}

/* The row that the record implies, with zeros for all that is absent. */
static void expect_row(const struct tree *tree) {
    memset(expected, 0, tree->binding->row_bytes);
    for (size_t i = 0; i < SIDE_COUNT * tree->value_count; i++) {
        const struct tree_value *value = &tree->values[i / SIDE_COUNT];
        const phasm_variable *variable = tree->binding->variables[value->variable];
        char *place = expected + variable->offset[i % SIDE_COUNT] +
                      value->element * type_size(variable->type);
        if (variable_has(variable, (enum side)(i % SIDE_COUNT)) && value->address) {
            copy_value(place, value->address, variable->type);
        } else if (variable_has(variable, (enum side)(i % SIDE_COUNT))) {
            type_store_integer(variable->type, place, value->implied);
        }
    }
}

/* Returns the number of bytes that differ from `memory`, which then holds the present ones. */
static size_t changed_bytes(const struct tree *tree) {
    size_t changed = 0;
    char *saved = memory;
    for (const struct tree_block *block = tree->blocks; block < tree->blocks + tree->block_count;
         block++) {
        assert_true(saved + block->size <= memory + ROOM);
        for (size_t i = 0; i < block->size; i++) {
            changed += saved[i] != block->data[i];
        }
        saved = (char *)memcpy(saved, block->data, block->size) + block->size;
    }
    return changed;
}

static void check_reading(struct tree *tree) {
    expect_row(tree);
    assert_memory_equal(row, expected, tree->binding->row_bytes);
    size_t present = 0;
    for (size_t i = 0; i < tree->binding->variable_count; i++) {
        const phasm_variable *variable = tree->binding->variables[i];
        for (size_t element = 0; element < variable->count; element++) {
            present += row_has(row, variable, variable_has(variable, SIDE_IN) ? SIDE_IN : SIDE_OUT,
                               element);
        }
    }
    assert_int_equal(present, tree->value_count);
    for (const struct tree_value *value = tree->values; value < tree->values + present; value++) {
        assert_true(
            row_has(row, tree->binding->variables[value->variable], SIDE_OUT, value->element));
    }
}

TEST(reading_finds_every_value_and_zeros_for_the_absent) {
    for_each_tree(check_reading);
}

static size_t partly_leading;

static void check_leading(struct tree *tree) {
    for (size_t i = 0; i < tree->binding->variable_count; i++) {
        const phasm_variable *variable = tree->binding->variables[i];
        size_t leading = row_leading(row, variable, SIDE_OUT);
        for (size_t element = 0; leading != SIZE_MAX && element < variable->count; element++) {
            assert_int_equal(row_has(row, variable, SIDE_OUT, element), element < leading);
        }
        partly_leading += leading > 0 && leading < variable->count;
    }
}

TEST(a_count_of_leading_elements_agrees_with_asking_for_each) {
    for_each_tree(check_leading);
    assert_true(partly_leading > 0);
}

static void check_write_back(struct tree *tree) {
    changed_bytes(tree);
    assert_int_equal(site_scatter(&site, row), FAULT_NONE);
    assert_int_equal(changed_bytes(tree), 0);
}

TEST(writing_what_was_read_changes_no_byte) {
    for_each_tree(check_write_back);
}

/* Absent elements get noise too, which must go nowhere. */
static void scatter_noise(struct tree *tree) {
    for (size_t i = tree->binding->input_bytes; i < tree->binding->value_bytes; i++) {
        row[i] = (char)random_next(&tree->random);
    }
    assert_int_equal(site_scatter(&site, row), FAULT_NONE);
}

static void check_read_back(struct tree *tree) {
    scatter_noise(tree);
    memcpy(expected, row, tree->binding->row_bytes);
    assert_int_equal(site_gather(&site, SIDE_OUT, row), FAULT_NONE);
    for (const struct tree_value *value = tree->values; value < tree->values + tree->value_count;
         value++) {
        const phasm_variable *variable = tree->binding->variables[value->variable];
        size_t offset = variable->offset[SIDE_OUT] + value->element * type_size(variable->type);
        char written[2 * sizeof(long double)] = {0};
        if (variable_has(variable, SIDE_OUT)) {
            copy_value(written, expected + offset, variable->type);
            assert_memory_equal(row + offset, written, type_size(variable->type));
        }
    }
}

TEST(reading_what_was_written_returns_it) {
    for_each_tree(check_read_back);
}

/* Puts the old outputs back by hand; whatever then differs was touched without being bound. */
static void check_nothing_else(struct tree *tree) {
    expect_row(tree);
    changed_bytes(tree);
    scatter_noise(tree);
    for (const struct tree_value *value = tree->values; value < tree->values + tree->value_count;
         value++) {
        const phasm_variable *variable = tree->binding->variables[value->variable];
        size_t offset = variable->offset[SIDE_OUT] + value->element * type_size(variable->type);
        if (variable_has(variable, SIDE_OUT)) {
            copy_value(value->address, expected + offset, variable->type);
        }
    }
    assert_int_equal(changed_bytes(tree), 0);
}

TEST(no_byte_outside_the_bound_outputs_is_touched) {
    for_each_tree(check_nothing_else);
}

static void assert_prints_alike(const struct binding *a, const struct binding *b) {
    assert_non_null(b);
    for (int format = PHASM_FORMAT_TEXT; format <= PHASM_FORMAT_JSON; format++) {
        char *first = binding_print(a, (phasm_format)format);
        char *second = binding_print(b, (phasm_format)format);
        assert_string_equal(first, second);
        free(first);
        free(second);
    }
    assert_true(a->fingerprint == b->fingerprint && binding_fits(a, b, &error));
}

TEST(json_describes_any_tree) {
    for (uint64_t seed = 0; seed < JSON_SEEDS; seed++) {
        struct tree *tree = tree_new(seed, true);
        char *json = binding_print(tree->binding, PHASM_FORMAT_JSON);
        struct binding *parsed = binding_parse(json, strlen(json), &error);
        assert_prints_alike(tree->binding, parsed);
        binding_free(parsed);
        free(json);
        tree_free(tree);
    }
}

TEST(a_tree_without_functions_reads_the_same_after_json) {
    char path[] = "/tmp/phasm-binding-XXXXXX";
    int descriptor = mkstemp(path);
    for (uint64_t seed = 0; seed < JSON_SEEDS; seed++) {
        struct tree *tree = tree_new(seed, false);
        char *json = binding_print(tree->binding, PHASM_FORMAT_JSON);
        assert_int_equal(ftruncate(descriptor, 0), 0);
        assert_true(file_write_at(descriptor, path, json, strlen(json), 0, &error));
        struct binding *loaded = binding_finish(phasm_builder_load(path), &error);
        assert_prints_alike(tree->binding, loaded);
        open_site(loaded, tree);
        check_reading(tree);
        check_nothing_else(tree);
        close_site();
        binding_free(loaded);
        free(json);
        tree_free(tree);
    }
    close(descriptor);
    unlink(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_finds_every_value_and_zeros_for_the_absent),
        cmocka_unit_test(a_count_of_leading_elements_agrees_with_asking_for_each),
        cmocka_unit_test(writing_what_was_read_changes_no_byte),
        cmocka_unit_test(reading_what_was_written_returns_it),
        cmocka_unit_test(no_byte_outside_the_bound_outputs_is_touched),
        cmocka_unit_test(json_describes_any_tree),
        cmocka_unit_test(a_tree_without_functions_reads_the_same_after_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
