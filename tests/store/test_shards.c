/* Shards give back the rows that were appended, whatever happens to the files in between. */
#include "store/fixture.h"
#include "store/shard.h"
#include "store/shard_format.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define MIB (UINT64_C(1) << 20)

static struct binding *plane;
static struct error error;
static uint64_t disk_bytes = UINT64_C(1) << 40;
static uint64_t free_bytes = UINT64_C(1) << 39;

int __wrap_statvfs(const char *path, struct statvfs *disk);
int __wrap_statvfs(const char *path, struct statvfs *disk) {
    (void)path;
    *disk = (struct statvfs){.f_frsize = 1, .f_blocks = disk_bytes, .f_bavail = free_bytes};
    return 0;
}

static struct shard *new_shard(void) {
    struct shard *shard = shard_new(sandbox_folder(), plane, SHARD_PLAIN, 0, &error);
    check_done(shard != NULL, &error);
    return shard;
}

static void cut_first_shard(off_t bytes) {
    struct stat status;
    assert_int_equal(stat(entry_path("captures", 0), &status), 0);
    assert_int_equal(truncate(entry_path("captures", 0), status.st_size - bytes), 0);
}

TEST(appends_grow_one_file_that_is_made_on_first_use) {
    struct shard *shard = new_shard();
    assert_int_equal(entry_count("."), 0);
    assert_true(append_plane(shard, 0, 9, &error));
    assert_true(append_plane(shard, 9, 0, &error));
    assert_true(append_plane(shard, 9, 100000, &error));
    assert_int_equal(entry_count("captures"), 1);
    assert_plane_rows(plane, 100009);
    assert_string_equal(sandbox_log(), "");
    shard_free(shard);
}

TEST(shards_are_read_by_the_time_in_their_names) {
    static const char *const tails[] = {"zeta-9-1700000000000001-0", "mu-8-1700000000000002-9",
                                        "mu-8-1700000000000002-10", "alpha-7-1700000000000003-0"};
    mkdir(sandbox_path("held"), 0777);
    for (size_t i = COUNT_OF(tails); i-- > 0;) {
        capture_plane(plane, 5 * i, 5);
        char name[100];
        snprintf(name, sizeof name, "held/%s-%s.npy", fingerprint_text(plane->fingerprint).digits,
                 tails[i]);
        assert_int_equal(rename(entry_path("captures", 0), sandbox_path(name)), 0);
    }
    char *held = strdup(sandbox_path("held"));
    assert_int_equal(rename(held, sandbox_path("captures")), 0);
    free(held);
    assert_plane_rows(plane, 20);
}

TEST(aliased_rows_keep_their_code_and_others_get_zero) {
    capture_plane(plane, 0, 1);
    struct plane_row aliased = {1, 2, 3, 0xfeedbeef};
    capture_rows(plane, &aliased, 1);
    struct captures captures = read_captures(plane);
    const struct plane_row expected[] = {plane_row(0), aliased};
    assert_int_equal(captures.count, 2);
    assert_memory_equal(captures.rows, expected, sizeof expected);
    free(captures.rows);
}

TEST(a_restarted_shard_leaves_its_file_alone) {
    struct shard *shard = new_shard();
    assert_true(append_plane(shard, 0, 4, &error));
    shard_restart(shard);
    assert_true(append_plane(shard, 4, 4, &error));
    assert_int_equal(entry_count("captures"), 2);
    assert_plane_rows(plane, 8);
    shard_free(shard);
}

TEST(a_removed_folder_is_made_again) {
    struct shard *shard = new_shard();
    assert_true(append_plane(shard, 50, 4, &error));
    assert_int_equal(unlink(entry_path("captures", 0)), 0);
    assert_int_equal(rmdir(sandbox_path("captures")), 0);
    assert_true(append_plane(shard, 0, 3, &error));
    assert_plane_rows(plane, 3);
    shard_free(shard);
}

TEST(a_file_cut_under_its_writer_gains_no_rows_of_zeros) {
    struct shard *shard = new_shard();
    assert_true(append_plane(shard, 0, 10, &error));
    cut_first_shard(2 * 24 + 5);
    assert_true(append_plane(shard, 7, 3, &error));
    assert_plane_rows(plane, 10);
    assert_contains(sandbox_log(), "is cut short; using the first 7 of its 10 rows");
    shard_free(shard);
}

TEST(bytes_past_the_row_count_are_not_rows) {
    capture_plane(plane, 0, 6);
    cut_first_shard(-100);
    assert_plane_rows(plane, 6);
    assert_string_equal(sandbox_log(), "");
}

TEST(the_file_size_limit_is_an_error_and_not_a_signal) {
    struct shard *shard = new_shard();
    assert_true(append_plane(shard, 0, 10, &error));
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    bool appended = append_plane(shard, 10, 100, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(appended);
    assert_contains(error.text, "ulimit -f");
    assert_true(append_plane(shard, 10, 5, &error));
    assert_int_equal(entry_count("captures"), 1);
    assert_plane_rows(plane, 15);
    shard_free(shard);
}

static bool fits_on_disk(uint64_t size, uint64_t available) {
    uint64_t usual[] = {disk_bytes, free_bytes};
    disk_bytes = size;
    free_bytes = available;
    struct shard *shard = new_shard();
    bool appended = append_plane(shard, 0, 100, &error);
    shard_free(shard);
    disk_bytes = usual[0];
    free_bytes = usual[1];
    return appended;
}

TEST(the_last_of_the_disk_is_left_to_the_host) {
    assert_false(fits_on_disk(100000 * MIB, 256 * MIB + 2399));
    assert_contains(error.text, "nearly full");
    assert_false(fits_on_disk(100 * MIB, 5 * MIB + 2399));
    assert_int_equal(entry_count("captures"), 0);
    assert_true(fits_on_disk(100000 * MIB, 256 * MIB + 2400));
    assert_true(fits_on_disk(100 * MIB, 5 * MIB + 2400));
    assert_true(fits_on_disk(0, 0));
}

TEST(a_disk_that_fills_later_stops_a_long_capture) {
    struct shard *shard = new_shard();
    assert_true(append_plane(shard, 0, 10000, &error));
    uint64_t usual = free_bytes;
    free_bytes = MIB;
    size_t rows = 10000;
    while (rows < 1000000 && append_plane(shard, rows, 10000, &error)) {
        rows += 10000;
    }
    free_bytes = usual;
    assert_true(rows * 24 < 5 * MIB);
    assert_plane_rows(plane, rows);
    shard_free(shard);
}

TEST(foreign_files_are_named_passed_over_and_kept) {
    struct binding *other = plane_binding(3);
    double wide_rows[2][6] = {{0}};
    struct shard *shard = shard_new(sandbox_folder(), other, SHARD_PLAIN, 0, &error);
    assert_true(shard_append(shard, wide_rows, 2, &error));
    size_t size = 0;
    char *bytes = read_bytes(entry_path("captures", 0), &size);
    char name[100];
    snprintf(name, sizeof name, "captures/%s-a.npy", fingerprint_text(plane->fingerprint).digits);
    write_bytes(sandbox_path(name), bytes, size);
    name[strlen(name) - 5] = 'b';
    write_bytes(sandbox_path(name), "x,y,z\n1,2,3\n4,5,6\n", 18);
    name[strlen(name) - 5] = 'c';
    assert_int_equal(mkfifo(sandbox_path(name), 0666), 0);
    write_bytes(sandbox_path("captures/mine.npy"), bytes, size);
    write_bytes(sandbox_path("captures/notes.txt"), "", 0);
    capture_plane(plane, 0, 3);

    assert_plane_rows(plane, 3);
    assert_contains(sandbox_log(), "it was captured under another binding");
    assert_contains(sandbox_log(), "-a.npy: it has the field \"y\" <f8 (3) where the binding has");
    assert_contains(sandbox_log(), "-b.npy: it is not a .npy file");
    assert_contains(sandbox_log(), "-c.npy: it cannot be read");
    assert_contains(sandbox_log(), "mine.npy: its name has no fingerprint");
    assert_contains(sandbox_log(), "notes.txt: it is not a .npy file");
    assert_int_equal(entry_count("captures"), 7);
    free(bytes);
    shard_free(shard);
    binding_free(other);
}

TEST(rows_past_the_memory_limit_are_sampled_evenly_without_a_period) {
    enum {
        KEPT = 1000,
        STRETCH = 100
    };
    capture_plane(plane, 0, 70001);
    capture_plane(plane, 70001, 7);
    capture_plane(plane, 70008, KEPT * STRETCH - 70008);
    struct captures captures;
    assert_true(captures_read(sandbox_folder(), plane, KEPT * plane->row_bytes, &captures, &error));
    assert_int_equal(captures.totals.rows, KEPT * STRETCH);
    assert_int_equal(captures.count, KEPT);
    const struct plane_row *rows = captures.rows;
    size_t odd = 0;
    for (size_t i = 0; i < KEPT; i++) {
        struct plane_row expected = plane_row((size_t)rows[i].x);
        assert_memory_equal(&rows[i], &expected, sizeof expected);
        assert_int_equal((size_t)rows[i].x / STRETCH, i);
        odd += (size_t)rows[i].x % 2;
    }
    assert_in_range(odd, 420, 580);

    free(captures.rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(appends_grow_one_file_that_is_made_on_first_use),
        SANDBOXED(shards_are_read_by_the_time_in_their_names),
        SANDBOXED(aliased_rows_keep_their_code_and_others_get_zero),
        SANDBOXED(a_restarted_shard_leaves_its_file_alone),
        SANDBOXED(a_removed_folder_is_made_again),
        SANDBOXED(a_file_cut_under_its_writer_gains_no_rows_of_zeros),
        SANDBOXED(bytes_past_the_row_count_are_not_rows),
        SANDBOXED(the_file_size_limit_is_an_error_and_not_a_signal),
        SANDBOXED(the_last_of_the_disk_is_left_to_the_host),
        SANDBOXED(a_disk_that_fills_later_stops_a_long_capture),
        SANDBOXED(foreign_files_are_named_passed_over_and_kept),
        SANDBOXED(rows_past_the_memory_limit_are_sampled_evenly_without_a_period),
    };
    plane = plane_binding(0);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    binding_free(plane);
    return failures;
}
