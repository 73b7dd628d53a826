/* What no command shows of each release: its settings, and the files that only training reads. */
#include "base/files.h"
#include "learn/split.h"
#include "store/fixture.h"
#include "store/folder.h"
#include "store/ledger.h"
#include "store/notes.h"

#include <stdio.h>

static struct error error;

/* Calls `check` with the path of `part` in the folder of each release. */
static void for_each_release(const char *part, void (*check)(const char *path)) {
    struct names names;
    check_done(names_list(RELEASES, &names, &error), &error);
    size_t checked = 0;
    for (size_t i = 0; i < names.count; i++) {
        char *path = text_format(RELEASES "/%s/%s", names.items[i], part);
        if (strchr("0123456789", names.items[i][0])) {
            check(path);
            checked++;
        }
        free(path);
    }
    assert_true(checked > 0);
    names_free(&names);
}

/* Each line has a setting, and then values. */
static void check_settings(const char *path) {
    size_t size = 0;
    char *lines = read_bytes(path, &size);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, " ");
        for (const char *value; (value = strsep(&line, " "));) {
            struct settings settings = {0};
            check_done(settings_override(&settings, name, value, &error) ||
                           FAIL_WITHIN(&error, "%s=%s: ", name, value),
                       &error);
        }
    }
    free(lines);
}

TEST(every_setting_takes_the_values_that_it_took) {
    for_each_release("settings.txt", check_settings);
}

static void check_ledger(const char *folder) {
    struct ledger ledger = ledger_read(folder);
    assert_true(ledger.rounds == 3 && ledger.rows == 400 && ledger.setbacks == 1);
    assert_true(ledger.ended > 1e9 && ledger.rest == 2.5);
}

TEST(adapting_goes_on_at_its_pace) {
    for_each_release("data/rich", check_ledger);
}

/* With another seed, only the stored roles can lead to the same rows. */
static void check_split(const char *folder) {
    struct binding *binding = folder_binding(folder, &error);
    struct captures all;
    struct captures held_out;
    struct split_roles roles;
    struct split split;
    check_done(binding && captures_read(folder, binding, SIZE_MAX, &all, &error) &&
                   captures_read_of_model(folder, binding, SHARD_HELD_OUT, 1, SIZE_MAX, &held_out,
                                          &error) &&
                   split_roles_load(folder, 1, &roles, &error) &&
                   split_rows_after(&roles, binding, all.rows, all.count, 0.9, 7, &split, &error),
               &error);
    assert_int_equal(roles.count, all.count);
    assert_int_equal(split.calibration.count, held_out.count);
    for (size_t i = 0; i < held_out.count; i++) {
        assert_memory_equal(row_list_at(&split.calibration, i),
                            (char *)held_out.rows + i * binding->row_bytes, binding->row_bytes);
    }
    split_free(&split);
    free(roles.words);
    free(held_out.rows);
    free(all.rows);
    binding_free(binding);
}

TEST(training_from_a_version_holds_out_the_rows_that_it_did) {
    for_each_release("data/rich", check_split);
}

static void expect_refused_split(const char *bytes, size_t size, const char *cause) {
    struct split_roles roles;
    check_done(folder_make(sandbox_path("held-out/1"), &error) &&
                   file_replace(sandbox_path("held-out/1/.split"), bytes, size, &error),
               &error);
    assert_false(split_roles_load(sandbox_folder(), 1, &roles, &error));
    assert_contains(error.text, cause);
}

TEST(a_split_that_is_too_new_or_damaged_is_refused) {
    expect_refused_split("PHASMSPL\x09\0\0\0\0\0\0\0", 16, "has format version 9, but");
    expect_refused_split("PHASMSPL\x01\0\0\0\0\0\0\0cut", 19, "is damaged");
    expect_refused_split("PHASMSPL", 8, "is damaged");
    expect_refused_split("sixteen of these", 16, "is damaged");
}

/* One that went unseen would have a wrong model answer, or a pinned one removed. */
TEST(notes_keep_their_names) {
    assert_string_equal(note_pinned(12).name, "models/12.pinned");
    assert_string_equal(note_refuted(12).name, "models/12.refuted");
    assert_string_equal(note_refused("0123456789abcdef").name, "models/0123456789abcdef.refused");
}

TEST(the_parts_of_the_version_agree_with_it) {
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", PHASM_VERSION_MAJOR, PHASM_VERSION_MINOR,
             PHASM_VERSION_PATCH);
    assert_string_equal(version, PHASM_VERSION);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_setting_takes_the_values_that_it_took),
        cmocka_unit_test(adapting_goes_on_at_its_pace),
        cmocka_unit_test(training_from_a_version_holds_out_the_rows_that_it_did),
        SANDBOXED(a_split_that_is_too_new_or_damaged_is_refused),
        cmocka_unit_test(notes_keep_their_names),
        cmocka_unit_test(the_parts_of_the_version_agree_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
