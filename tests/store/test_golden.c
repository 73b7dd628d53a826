/* Files that each release wrote still open, and give the answers that they gave then. A release
 * that changes a format adds a folder to golden/, and leaves the others as they are:
 *
 *     test_store_golden capture golden/VERSION/golden
 *     phasm train --dir golden/VERSION --steps 3000 --promise 90% --tolerance 10%
 *     test_store_golden answer golden/VERSION/golden > golden/VERSION/golden/answers.txt */
#include "store/fixture.h"
#include "store/folder.h"
#include "store/summary.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    ROWS = 400,
    ANSWERED_ROWS = 20 /* the first, which answers.txt and the validation shard hold */
};

static struct error error;

struct __attribute__((packed)) row {
    double mass;
    float heading;
    int32_t kind;
    uint8_t order;
    int16_t count;
    double samples[3];
    double total;

    double total_after;
    double turned;
    int32_t status;
    uint32_t aliasing;
};

struct __attribute__((packed)) validation_row {
    struct row truth;
    double total_after;
    double turned;
    int32_t status;
    struct shard_verdict verdict;
};

static struct binding *golden_binding(void) {
    phasm_builder *builder = phasm_builder_new("golden");
    phasm_set_mlp(builder, 2, 8);
    phasm_as_log(add_local(builder, PHASM_DOUBLE, "mass", 0, PHASM_IN));
    phasm_as_angle(add_local(builder, PHASM_FLOAT, "θ", 0, PHASM_IN), 360);
    phasm_as_category(add_local(builder, PHASM_INT32, "kind", 0, PHASM_IN));
    phasm_fixed(add_local(builder, PHASM_UINT8, "order", 0, PHASM_IN));
    phasm_variable *count = add_local(builder, PHASM_INT16, "count", 0, PHASM_IN);
    phasm_node *samples = phasm_array(phasm_local(builder, "samples"), 3, sizeof(double));
    phasm_primitive(phasm_length(samples, count), PHASM_DOUBLE, "samples", PHASM_IN);
    phasm_variable *total = add_local(builder, PHASM_DOUBLE, "total", 0, PHASM_INOUT);
    phasm_tolerance(phasm_as_change(total, total), 1, 0.01);
    phasm_as_angle(add_local(builder, PHASM_DOUBLE, "turned", 0, PHASM_OUT), 360);
    phasm_status(add_local(builder, PHASM_INT32, "status", 0, PHASM_OUT), 1);
    static const char *const terms[] = {"θ", "samples", "total", "turned"};
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        phasm_conserve(phasm_find_variable(builder, terms[i]), "balance", NULL, 0);
    }
    phasm_conserve(phasm_find_variable(builder, "kind"), "balance", &(double){0.125}, 1);
    phasm_set_total(builder, "balance", 30);
    return finish(builder);
}

/* Every value is exact in binary, so that all machines compute the same rows. */
static struct row golden_row(int index) {
    struct row row = {.mass = 1 + index * index,
                      .heading = (float)(index * 47 % 180),
                      .kind = 10 * (index % 3),
                      .order = 4,
                      .count = (int16_t)(index % 4),
                      .total = index % 7,
                      .status = 1};
    row.total_after = row.total + row.kind / 8.0;
    row.turned = (double)row.heading + 30;
    for (int i = 0; i < row.count; i++) {
        row.samples[i] = (index * (i + 5) % 16) / 16.0;
        row.total_after += row.samples[i];
    }
    return row;
}

static struct validation_row validate(const struct model *model, int index) {
    struct row row = golden_row(index);
    row.total_after = row.turned = row.status = 0;
    float score = 0;
    assert_int_equal(answer_and_score(model, &row, &score), FAULT_NONE);
    struct shard_verdict verdict = {score, score <= 1 ? 0 : PHASM_FALLBACK_UNCERTAIN};
    return (struct validation_row){golden_row(index), row.total_after, row.turned, row.status,
                                   verdict};
}

static void check_captures(const char *folder, const struct binding *binding) {
    struct binding *stored = folder_binding(folder, &error);
    check_done(stored && binding_fits(stored, binding, &error), &error);
    struct captures captures;
    check_done(captures_read(folder, binding, SIZE_MAX, &captures, &error), &error);
    assert_int_equal(captures.count, ROWS);
    for (int i = 0; i < ROWS; i++) {
        struct row expected = golden_row(i);
        assert_memory_equal((struct row *)captures.rows + i, &expected, sizeof expected);
    }
    free(captures.rows);
    binding_free(stored);
}

static void check_answers(const char *folder, const struct model *model) {
    char *path = text_format("%s/answers.txt", folder);
    size_t size = 0;
    char *answers = read_bytes(path, &size);
    char *next = answers;
    for (int i = 0; i < ANSWERED_ROWS; i++) {
        struct validation_row row = validate(model, i);
        assert_near(row.total_after, strtod(next, &next), 1e-3);
        assert_near(row.turned, strtod(next, &next), 1e-2);
        assert_near(row.verdict.score, strtod(next, &next), 1e-2);
        assert_near(row.total_after + row.turned, row.truth.total_after + row.truth.turned, 1e-12);
        assert_int_equal(row.status, 1);
    }
    assert_true(model->guard.kept);
    assert_near(model->guard.promise, 0.9, 0);
    struct row other_order = golden_row(1);
    other_order.order++;
    assert_int_equal(answer_row(model, &other_order), FAULT_FIXED);
    free(answers);
    free(path);
}

static struct captures rows_of_model(const char *folder, const struct model *model,
                                     enum shard_kind kind) {
    struct captures rows;
    check_done(captures_read_of_model(folder, model->trained, kind, model->version, SIZE_MAX, &rows,
                                      &error),
               &error);
    return rows;
}

static void check_rows_of_model(const char *folder, const struct model *model) {
    struct captures held_out = rows_of_model(folder, model, SHARD_HELD_OUT);
    assert_in_range(held_out.count, ROWS / 5, ROWS / 3);
    for (size_t i = 0; i < held_out.count; i++) {
        const struct row *row = (struct row *)held_out.rows + i;
        struct row expected = golden_row((int)sqrt(row->mass - 1));
        assert_memory_equal(row, &expected, sizeof expected);
    }
    struct captures validated = rows_of_model(folder, model, SHARD_VALIDATION);
    assert_int_equal(validated.count, ANSWERED_ROWS);
    for (int i = 0; i < ANSWERED_ROWS; i++) {
        const struct validation_row *row = (struct validation_row *)validated.rows + i;
        struct validation_row expected = validate(model, i);
        assert_memory_equal(&row->truth, &expected.truth, sizeof expected.truth);
        assert_near(row->turned, expected.turned, 1e-2);
        assert_near(row->verdict.score, expected.verdict.score, 1e-2);
    }
    free(held_out.rows);
    free(validated.rows);
}

/* Of the rows, had each call taken from 1 to 4 ms. The caller frees the ranges. */
static struct summary golden_summary(const struct binding *binding) {
    size_t count = SIDE_COUNT * binding->variable_count;
    struct summary summary = {ROWS, 100,  0.25,
                              1e-3, 4e-3, .ranges = calloc(count, sizeof *summary.ranges)};
    for (size_t i = 0; i < count; i++) {
        const phasm_variable *variable = binding->variables[i / SIDE_COUNT];
        enum side side = i % SIDE_COUNT;
        struct summary_range *range = &summary.ranges[i];
        *range = (struct summary_range){HUGE_VAL, -HUGE_VAL, 0};
        for (int index = 0; variable_has(variable, side) && index < ROWS; index++) {
            struct row row = golden_row(index);
            for (size_t k = 0; k < variable->count && row_has(&row, variable, side, k); k++) {
                range->low = fmin(range->low, row_value(&row, variable, side, k, 0));
                range->high = fmax(range->high, row_value(&row, variable, side, k, 0));
            }
        }
    }
    return summary;
}

static void check_summary(const char *folder, const struct binding *binding) {
    struct summary expected = golden_summary(binding);
    struct summary summary;
    check_done(summary_read_all(folder, binding, &summary, &error), &error);
    assert_memory_equal(&summary, &expected, offsetof(struct summary, ranges));
    assert_memory_equal(summary.ranges, expected.ranges,
                        SIDE_COUNT * binding->variable_count * sizeof *summary.ranges);
    free(summary.ranges);
    free(expected.ranges);
}

TEST(the_files_of_every_release_open_and_answer_the_same) {
    struct binding *binding = golden_binding();
    struct names releases;
    check_done(names_list(GOLDEN, &releases, &error), &error);
    assert_true(releases.count > 0);
    for (size_t i = 0; i < releases.count; i++) {
        char *folder = text_format(GOLDEN "/%s/golden", releases.items[i]);
        check_captures(folder, binding);
        check_summary(folder, binding);
        struct model *model = model_load_current(folder, binding, &error);
        check_done(model != NULL, &error);
        check_answers(folder, model);
        check_rows_of_model(folder, model);
        model_free(model);
        free(folder);
    }
    assert_string_equal(sandbox_log(), "");
    names_free(&releases);
    binding_free(binding);
}

static void record_captures(const char *folder, const struct binding *binding) {
    struct shard *shard = shard_new(folder, binding, SHARD_PLAIN, 0, &error);
    check_done(shard && folder_prepare(folder, binding, &error), &error);
    for (int i = 0; i < ROWS; i++) {
        struct row row = golden_row(i);
        check_done(shard_append(shard, &row, 1, &error), &error);
    }
    struct summary summary = golden_summary(binding);
    char *path = NULL;
    check_done(summary_write(folder, binding, &summary, &path, &error), &error);
    free(path);
    free(summary.ranges);
    shard_free(shard);
}

static void record_answers(const char *folder, const struct binding *binding) {
    struct model *model = model_load_current(folder, binding, &error);
    check_done(model != NULL, &error);
    struct shard *shard = shard_new(folder, binding, SHARD_VALIDATION, model->version, &error);
    for (int i = 0; i < ANSWERED_ROWS; i++) {
        struct validation_row row = validate(model, i);
        printf("%.9g %.9g %.6g\n", row.total_after, row.turned, (double)row.verdict.score);
        check_done(shard && shard_append(shard, &row, 1, &error), &error);
    }
    shard_free(shard);
    model_free(model);
}

int main(int argc, char **argv) {
    if (argc == 3) {
        struct binding *binding = golden_binding();
        (strcmp(argv[1], "capture") == 0 ? record_captures : record_answers)(argv[2], binding);
        binding_free(binding);
        return 0;
    }
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_files_of_every_release_open_and_answer_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
