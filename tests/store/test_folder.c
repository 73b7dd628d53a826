/* A folder follows the binding of the latest run, and loses nothing when that changes. */
#include "store/fixture.h"
#include "store/folder.h"
#include "store/shard_format.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static struct binding *plane;
static struct binding *other;
static struct error error;

static void prepare(const struct binding *binding) {
    check_done(folder_prepare(sandbox_folder(), binding, &error), &error);
}

static void assert_binding_in(const char *folder, const struct binding *expected) {
    struct binding *found = folder_binding(sandbox_path(folder), &error);
    check_done(found != NULL, &error);
    assert_true(found->fingerprint == expected->fingerprint);
    binding_free(found);
}

TEST(an_unchanged_binding_is_not_written_again) {
    struct stat first;
    struct stat second;
    prepare(plane);
    assert_int_equal(stat(sandbox_path("binding.json"), &first), 0);
    prepare(plane);
    assert_int_equal(stat(sandbox_path("binding.json"), &second), 0);
    assert_int_equal(first.st_ino, second.st_ino);
    assert_binding_in(".", plane);
    assert_string_equal(sandbox_log(), "");
}

TEST(captures_go_aside_with_their_binding_and_come_back) {
    prepare(plane);
    capture_plane(plane, 0, 4);
    capture_plane(plane, 4, 4);
    prepare(other);
    assert_contains(sandbox_log(), "plane: the binding has changed; moved 2 earlier capture files");
    assert_int_equal(entry_count("captures"), 0);
    assert_binding_in(".", other);
    struct fingerprint_text fingerprint = fingerprint_text(plane->fingerprint);
    char aside[64];
    snprintf(aside, sizeof aside, "set-aside/%s", fingerprint.digits);
    assert_binding_in(aside, plane);
    struct capture_totals totals;
    assert_true(captures_count_set_aside(sandbox_folder(), fingerprint.digits, &totals, &error));
    assert_int_equal(totals.rows, 8);

    prepare(plane);
    assert_contains(sandbox_log(), "brought back 2 capture files");
    assert_plane_rows(plane, 8);
}

TEST(a_new_tolerance_keeps_the_captures) {
    prepare(plane);
    capture_plane(plane, 0, 4);
    phasm_builder *builder = phasm_builder_load(sandbox_path("binding.json"));
    phasm_tolerance(phasm_find_variable(builder, "z"), 0.25, 0);
    struct binding *tolerant = finish(builder);
    prepare(tolerant);
    struct binding *stored = folder_binding(sandbox_folder(), &error);
    assert_near(stored->variables[2]->absolute, 0.25, 0);
    assert_plane_rows(stored, 4);
    assert_int_equal(entry_count("set-aside"), 0);
    binding_free(stored);
    binding_free(tolerant);
}

TEST(a_shard_never_replaces_another_of_its_name) {
    char name[64];
    snprintf(name, sizeof name, "captures/%s-mine.npy",
             fingerprint_text(plane->fingerprint).digits);
    for (size_t i = 0; i < 2; i++) {
        capture_plane(plane, 0, 3 + i);
        assert_int_equal(rename(entry_path("captures", 0), sandbox_path(name)), 0);
        prepare(other);
    }
    prepare(plane);
    struct capture_totals totals;
    assert_true(captures_count(sandbox_folder(), plane, &totals, &error));
    assert_int_equal(totals.rows, 7);
}

TEST(a_binding_that_cannot_be_read_is_kept) {
    static const char later[] = "{\"format\": \"phasm-binding\", \"version\": 99}";
    write_bytes(sandbox_path("binding.json"), later, strlen(later));
    assert_null(folder_binding(sandbox_folder(), &error));
    assert_contains(error.text, "upgrade phasm");
    prepare(plane);
    assert_contains(sandbox_log(), "kept it as");
    size_t size = 0;
    char *kept = read_bytes(entry_path("set-aside", 0), &size);
    assert_string_equal(kept, later);
    assert_binding_in(".", plane);
    free(kept);
}

TEST(a_folder_that_cannot_be_made_is_named) {
    write_bytes(sandbox_path("file"), "", 0);
    assert_false(folder_prepare(sandbox_path("file/plane"), plane, &error));
    assert_int_equal(error.result, PHASM_ERROR_FILE);
    assert_contains(error.text, sandbox_path("file"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(an_unchanged_binding_is_not_written_again),
        SANDBOXED(captures_go_aside_with_their_binding_and_come_back),
        SANDBOXED(a_new_tolerance_keeps_the_captures),
        SANDBOXED(a_shard_never_replaces_another_of_its_name),
        SANDBOXED(a_binding_that_cannot_be_read_is_kept),
        SANDBOXED(a_folder_that_cannot_be_made_is_named),
    };
    plane = plane_binding(0);
    other = plane_binding(3);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    binding_free(other);
    binding_free(plane);
    return failures;
}
