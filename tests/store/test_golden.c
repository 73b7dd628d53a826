/* Files that each release wrote still open, and give the answers that they gave then. A release
 * that changes a format adds a folder to golden/, and leaves the others as they are:
 *
 *     test_store_golden capture golden/VERSION/golden
 *     phasm train --dir golden/VERSION --steps 500
 *     test_store_golden answer golden/VERSION/golden > golden/VERSION/golden/answers.txt */
#include "store/fixture.h"
#include "store/folder.h"
#include "store/shard.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    ROWS = 60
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

static struct row answer(const struct model *model, int index) {
    struct row row = golden_row(index);
    row.total_after = row.turned = row.status = 0;
    assert_int_equal(answer_row(model, &row), FAULT_NONE);
    return row;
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

static void check_answers(const char *folder, const struct binding *binding) {
    struct model *model = model_load_newest(folder, binding, &error);
    check_done(model != NULL, &error);
    char *path = text_format("%s/answers.txt", folder);
    size_t size = 0;
    char *answers = read_bytes(path, &size);
    char *next = answers;
    for (int i = 0; i < ROWS; i++) {
        struct row row = answer(model, i);
        assert_near(row.total_after, strtod(next, &next), 1e-4);
        assert_near(row.turned, strtod(next, &next), 1e-2);
        assert_int_equal(row.status, 1);
    }
    struct row other_order = golden_row(1);
    other_order.order++;
    assert_int_equal(answer_row(model, &other_order), FAULT_FIXED);
    free(answers);
    free(path);
    model_free(model);
}

TEST(the_files_of_every_release_open_and_answer_the_same) {
    struct binding *binding = golden_binding();
    struct names releases;
    check_done(names_list(GOLDEN, &releases, &error), &error);
    assert_true(releases.count > 0);
    for (size_t i = 0; i < releases.count; i++) {
        char *folder = text_format(GOLDEN "/%s/golden", releases.items[i]);
        check_captures(folder, binding);
        check_answers(folder, binding);
        free(folder);
    }
    assert_string_equal(sandbox_log(), "");
    names_free(&releases);
    binding_free(binding);
}

static void record(const char *action, const char *folder) {
    struct binding *binding = golden_binding();
    bool captures = strcmp(action, "capture") == 0;
    struct shard *shard = captures ? shard_new(folder, binding, SHARD_PLAIN, 0, &error) : NULL;
    struct model *model = captures ? NULL : model_load_newest(folder, binding, &error);
    check_done(model || (shard && folder_prepare(folder, binding, &error)), &error);
    for (int i = 0; i < ROWS; i++) {
        struct row row = model ? answer(model, i) : golden_row(i);
        if (model) {
            printf("%.9g %.9g\n", row.total_after, row.turned);
        } else {
            check_done(shard_append(shard, &row, 1, &error), &error);
        }
    }
    model_free(model);
    shard_free(shard);
    binding_free(binding);
}

int main(int argc, char **argv) {
    if (argc == 3) {
        record(argv[1], argv[2]);
        return 0;
    }
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_files_of_every_release_open_and_answer_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
