/* Many writers and a reader share one folder, with and without hard links. */
#include "store/fixture.h"
#include "store/folder.h"
#include "store/shard.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WRITERS = 6,
    ROUNDS = 12,
    ROWS = 50 /* per round */
};

static struct plane_model plane;
static bool links_work;
static atomic_int running;

int __real_link(const char *from, const char *to);
int __wrap_link(const char *from, const char *to);
int __wrap_link(const char *from, const char *to) {
    errno = EPERM;
    return links_work ? __real_link(from, to) : -1;
}

struct writer {
    pthread_t thread;
    size_t index;
    unsigned versions[ROUNDS];
    bool failed;
    struct error error;
};

static void *write_rounds(void *argument) {
    struct writer *writer = argument;
    struct error *error = &writer->error;
    const char *folder = sandbox_folder();
    struct shard *shard = shard_new(folder, plane.binding, SHARD_PLAIN, 0, error);
    writer->failed = !shard || !folder_prepare(folder, plane.binding, error);
    for (size_t round = 0; round < ROUNDS && !writer->failed; round++) {
        size_t turn = writer->index * ROUNDS + round;
        char report[32];
        snprintf(report, sizeof report, "{\"turn\":%zu}", turn);
        writer->versions[round] = model_save(folder,
                                             &(struct model_parts){plane.binding,
                                                                   plane.codec,
                                                                   plane.network,
                                                                   {NULL, 0.99, .kept = true},
                                                                   .report = report},
                                             error);
        writer->failed = !writer->versions[round] || !append_plane(shard, turn * ROWS, ROWS, error);
        if (round % 3 == 2) {
            shard_restart(shard);
        }
    }
    shard_free(shard);
    running--;
    return NULL;
}

/* Returns the sum of x, which is a row's index. */
static size_t read_whole_files(void) {
    struct error error;
    struct model *model = model_load_current(sandbox_folder(), plane.binding, &error);
    check_done(model || strstr(error.text, "there is no model"), &error);
    model_free(model);
    struct captures captures = read_captures(plane.binding);
    const struct plane_row *rows = captures.rows;
    size_t sum = 0;
    for (size_t i = 0; i < captures.count; i++) {
        struct plane_row expected = plane_row((size_t)rows[i].x);
        assert_memory_equal(&rows[i], &expected, sizeof expected);
        sum += (size_t)rows[i].x;
    }
    assert_int_equal(captures.totals.passed_over, 0);
    free(captures.rows);
    return sum;
}

static void check_versions(const struct writer *writer) {
    check_done(!writer->failed, &writer->error);
    for (size_t round = 0; round < ROUNDS; round++) {
        struct error error;
        struct model *model =
            model_load_version(sandbox_folder(), writer->versions[round], NULL, &error);
        check_done(model != NULL, &error);
        assert_int_equal(strtoul(strchr(model->report, ':') + 1, NULL, 10),
                         writer->index * ROUNDS + round);
        model_free(model);
    }
}

static void race(void) {
    static struct writer writers[WRITERS];
    running = WRITERS;
    for (size_t i = 0; i < WRITERS; i++) {
        writers[i] = (struct writer){.index = i};
        assert_int_equal(pthread_create(&writers[i].thread, NULL, write_rounds, &writers[i]), 0);
    }
    while (running > 0) {
        read_whole_files();
    }
    for (size_t i = 0; i < WRITERS; i++) {
        pthread_join(writers[i].thread, NULL);
        check_versions(&writers[i]);
    }
    size_t total = WRITERS * ROUNDS * ROWS;
    assert_int_equal(read_whole_files(), total * (total - 1) / 2);
    assert_int_equal(entry_count("models"), WRITERS * ROUNDS);
}

TEST(no_row_or_model_is_lost_or_seen_half_made) {
    links_work = true;
    race();
}

TEST(nor_on_a_file_system_without_hard_links) {
    links_work = false;
    race();
}

TEST(a_claim_left_by_a_crash_costs_one_version) {
    links_work = false;
    assert_int_equal(mkdir(sandbox_path("models"), 0777), 0);
    write_bytes(sandbox_path("models/.phasm-writing-name-1.safetensors"), "", 0);
    assert_int_equal(save_plane(sandbox_folder(), &plane, "{}"), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(no_row_or_model_is_lost_or_seen_half_made),
        SANDBOXED(nor_on_a_file_system_without_hard_links),
        SANDBOXED(a_claim_left_by_a_crash_costs_one_version),
    };
    plane = plane_model(1, 4, PHASM_SILU);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    plane_model_free(&plane);
    return failures;
}
