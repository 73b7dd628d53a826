/* How rows and layers are shared out among ranks. */
#include "base/network.h"
#include "base/random.h"
#include "learn/exchange.h"
#include "learn/permit.h"
#include "store/fixture.h"

#include <unistd.h>

enum {
    ROWS = 60000,
    SAMPLED = ROWS / 3,
    LEVELS = 41
};

static struct binding *plane;
static struct error error;

static void assert_stripes_make_up(const struct captures *whole, const struct listed_shard *files,
                                   struct capture_stripes stripes) {
    size_t total = 0;
    for (; stripes.reader < stripes.readers; stripes.reader++) {
        struct captures part;
        check_done(captures_read_stripes(sandbox_folder(), plane, files, whole->totals.files,
                                         &stripes, &part, &error),
                   &error);
        for (size_t i = 0; i < part.count; i++) {
            assert_memory_equal((struct plane_row *)part.rows + i,
                                (struct plane_row *)whole->rows + captures_striped(&stripes, i),
                                sizeof(struct plane_row));
        }
        total += part.count;
        free(part.rows);
    }
    assert_int_equal(total, whole->count);
}

TEST(stripes_make_up_what_one_process_reads_though_the_files_grow) {
    capture_plane(plane, 0, 700);
    capture_plane(plane, 700, 1);
    capture_plane(plane, 701, 299);
    struct capture_totals totals;
    struct listed_shard *files = captures_list(sandbox_folder(), plane, &totals, &error);
    check_done(files != NULL, &error);
    struct captures wholes[2];
    for (size_t i = 0; i < 2; i++) {
        size_t bytes = (i ? 333 : 1000) * sizeof(struct plane_row);
        check_done(captures_read(sandbox_folder(), plane, bytes, &wholes[i], &error), &error);
    }
    capture_plane(plane, 1000, 50);
    static const uint64_t lengths[] = {1, 7, 400, 2000};
    for (size_t i = 0; i < 2; i++) {
        for (size_t k = 0; k < 3 * COUNT_OF(lengths); k++) {
            assert_stripes_make_up(
                &wholes[i], files,
                (struct capture_stripes){wholes[i].count, lengths[k / 3], 1 + k % 3, 0});
        }
        free(wholes[i].rows);
    }
    free(files);
}

TEST(a_listed_file_that_a_rank_cannot_read_is_a_failure) {
    capture_plane(plane, 0, 100);
    struct capture_totals totals;
    struct listed_shard *files = captures_list(sandbox_folder(), plane, &totals, &error);
    check_done(files != NULL, &error);
    const char *path = entry_path("captures", 0);
    struct capture_stripes stripes = {100, 10, 2, 1};
    struct captures part;
    assert_int_equal(truncate(path, (off_t)totals.bytes - 1), 0);
    assert_false(captures_read_stripes(sandbox_folder(), plane, files, 1, &stripes, &part, &error));
    assert_contains(error.text, "shorter");
    assert_int_equal(unlink(path), 0);
    assert_false(captures_read_stripes(sandbox_folder(), plane, files, 1, &stripes, &part, &error));
    assert_contains(error.text, files[0].name);
    free(files);
}

static struct plane_row rows[ROWS];
static struct plane_row sample[SAMPLED];
static bool allowed[ROWS];

/* Splits the sample, less its first `dropped` rows, and asks about every row. */
static struct split permit_rows(size_t count, size_t dropped) {
    static uint64_t hashes[SAMPLED];
    for (size_t i = 0; i < SAMPLED; i++) {
        sample[i] = rows[captures_sample(i, SAMPLED, count)];
        hashes[i] = split_hash_inputs(plane, (const char *)&sample[i]);
    }
    struct row_list kept = {(const char *)(sample + dropped), sizeof *sample, NULL,
                            SAMPLED - dropped};
    struct split split;
    check_done(split_rows(plane, kept.rows, kept.count, 0.99, 1, &split, &error), &error);
    struct permit permit;
    unsigned char *table = permit_make(&permit, count, hashes, SAMPLED, plane, &kept, &split);
    assert_non_null(table);
    for (size_t i = 0; i < count; i++) {
        allowed[i] = permit_allows(&permit, table, plane, i, (const char *)&rows[i]);
    }
    free(table);
    return split;
}

static size_t count_allowed(size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += allowed[i];
    }
    return total;
}

TEST(where_all_rows_are_split_ranks_train_on_the_training_rows) {
    for (size_t i = 0; i < SAMPLED; i++) {
        double x = (double)(i < 100 ? SAMPLED + i : i % 7000);
        rows[i] = (struct plane_row){x, -x, x, 0};
    }
    struct split split = permit_rows(SAMPLED, 100);
    assert_int_equal(count_allowed(SAMPLED), split.training.count);
    for (size_t i = 0; i < split.training.count; i++) {
        assert_true(allowed[100 + split.training.indices[i]]);
    }
    split_free(&split);
}

TEST(a_row_beyond_the_sample_is_refused_if_it_has_held_out_inputs) {
    static bool held[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        double x = (double)(random_mix(i) % ROWS);
        rows[i] = (struct plane_row){x, -x, x, 0};
    }
    struct split split = permit_rows(ROWS, 0);
    const struct row_list *lists[] = {&split.tuning, &split.calibration};
    for (size_t k = 0; k < 2; k++) {
        for (size_t i = 0; i < lists[k]->count; i++) {
            held[(size_t)sample[lists[k]->indices[i]].x] = true;
        }
    }
    for (size_t i = 0; i < ROWS; i++) {
        assert_false(allowed[i] && held[(size_t)rows[i].x]);
    }
    assert_true(count_allowed(ROWS) > 2 * split.training.count);
    split_free(&split);
}

TEST(a_row_beyond_the_sample_is_refused_within_a_held_out_block) {
    for (size_t i = 0; i < ROWS; i++) {
        rows[i] = (struct plane_row){(double)i, -(double)i, 0, 0};
    }
    struct split split = permit_rows(ROWS, 0);
    const uint32_t *held = split.calibration.indices;
    for (size_t i = 1; i < split.calibration.count; i++) {
        for (size_t row = (size_t)sample[held[i - 1]].x;
             held[i] == held[i - 1] + 1 && row <= (size_t)sample[held[i]].x; row++) {
            assert_false(allowed[row]);
        }
    }
    assert_in_range(count_allowed(ROWS), ROWS * 68 / 100, ROWS * 71 / 100);
    split_free(&split);
}

TEST(a_row_beyond_the_sample_is_refused_at_a_held_out_level) {
    for (size_t i = 0; i < ROWS; i++) {
        rows[i] = (struct plane_row){(double)i, (double)(i % LEVELS), 0, 0};
    }
    struct split split = permit_rows(ROWS, 0);
    bool trained[LEVELS] = {false};
    for (size_t i = 0; i < split.training.count; i++) {
        trained[(size_t)sample[split.training.indices[i]].y] = true;
    }
    assert_non_null(memchr(trained, false, sizeof trained));
    for (size_t i = 0; i < ROWS; i++) {
        assert_true(!allowed[i] || trained[i % LEVELS]);
    }
    assert_true(count_allowed(ROWS) > 2 * split.training.count);
    split_free(&split);
}

TEST(wide_layers_go_to_different_ranks) {
    phasm_network *network = network_new((size_t[]){4, 256, 256, 256, 1}, 4, PHASM_SILU);
    size_t owners[4];
    exchange_choose_owners(network, 1024, 2, owners);
    assert_true(owners[1] + owners[2] == 1 && owners[0] + owners[3] == 1);
    exchange_choose_owners(network, 1024, 100, owners);
    assert_int_equal(1U << owners[0] | 1U << owners[1] | 1U << owners[2] | 1U << owners[3], 15);
    network_free(network);
}

int main(void) {
    plane = plane_binding(0);
    const struct CMUnitTest tests[] = {
        SANDBOXED(stripes_make_up_what_one_process_reads_though_the_files_grow),
        SANDBOXED(a_listed_file_that_a_rank_cannot_read_is_a_failure),
        cmocka_unit_test(where_all_rows_are_split_ranks_train_on_the_training_rows),
        cmocka_unit_test(a_row_beyond_the_sample_is_refused_if_it_has_held_out_inputs),
        cmocka_unit_test(a_row_beyond_the_sample_is_refused_within_a_held_out_block),
        cmocka_unit_test(a_row_beyond_the_sample_is_refused_at_a_held_out_level),
        cmocka_unit_test(wide_layers_go_to_different_ranks),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    binding_free(plane);
    return failures;
}
