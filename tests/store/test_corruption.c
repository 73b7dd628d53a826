/* Seeded damage to both formats. The sanitizers watch that no reader strays. */
#include "base/random.h"
#include "store/fixture.h"

#include <stdlib.h>

enum {
    TRIALS = 4000,
    ROWS = 8
};

/* Changes one to three of the first `limit` bytes, often to characters that parsers care about. */
static void damage(char *bytes, size_t limit, uint64_t *random) {
    static const char telling[] = "0123456789-e.,:()[]{}'\"\\ ux";
    for (uint64_t left = 1 + random_below(random, 3); left > 0; left--) {
        char value = (char)random_next(random);
        if (random_below(random, 4) > 0) {
            value = telling[random_below(random, sizeof telling)];
        }
        bytes[random_below(random, limit)] = value;
    }
}

struct specimen {
    char *path;
    char *original;
    char *copy;
    size_t size;
};

static struct specimen specimen_of(const char *folder) {
    const char *path = entry_path(folder, 0);
    size_t size = 0;
    char *original = read_bytes(path, &size);
    char *copy = read_bytes(path, &size);
    return (struct specimen){strdup(path), original, copy, size};
}

static void specimen_free(struct specimen *specimen) {
    free(specimen->path);
    free(specimen->original);
    free(specimen->copy);
}

/* Returns how many rows were read, having checked that they are the true ones. */
static size_t read_only_true_rows(const struct binding *plane) {
    struct captures captures = read_captures(plane);
    assert_true(captures.count <= ROWS);
    for (size_t i = 0; i < captures.count; i++) {
        struct plane_row row = plane_row(i);
        assert_memory_equal((struct plane_row *)captures.rows + i, &row, sizeof row);
    }
    free(captures.rows);
    return captures.count;
}

TEST(a_damaged_shard_header_never_yields_a_false_row) {
    struct binding *plane = plane_binding(0);
    capture_plane(plane, 0, ROWS);
    struct specimen shard = specimen_of("captures");
    size_t header = shard.size - ROWS * plane->value_bytes;
    uint64_t random = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        memcpy(shard.copy, shard.original, shard.size);
        damage(shard.copy, header, &random);
        write_bytes(shard.path, shard.copy, shard.size);
        read_only_true_rows(plane);
    }
    for (size_t size = 0; size <= shard.size; size++) {
        write_bytes(shard.path, shard.original, size);
        assert_int_equal(read_only_true_rows(plane),
                         size < header ? 0 : (size - header) / plane->value_bytes);
    }
    specimen_free(&shard);
    binding_free(plane);
}

TEST(any_change_to_a_model_is_refused) {
    struct plane_model plane = plane_model(1, 3, PHASM_TANH);
    save_plane(sandbox_folder(), &plane, "{}");
    struct specimen file = specimen_of("models");
    uint64_t random = 2;
    for (size_t place = 0; place < file.size; place++) {
        struct error error;
        memcpy(file.copy, file.original, file.size);
        file.copy[place] = (char)(file.copy[place] ^ 1 << random_below(&random, 8));
        write_bytes(file.path, file.copy, file.size);
        assert_null(model_load_current(sandbox_folder(), plane.binding, &error));
        assert_int_equal(error.result, PHASM_ERROR_FORMAT);
        write_bytes(file.path, file.original, place);
        assert_null(model_load_current(sandbox_folder(), plane.binding, &error));
        assert_contains(error.text, "model 1 is cut short");
    }
    specimen_free(&file);
    plane_model_free(&plane);
}

TEST(a_damaged_model_with_a_valid_checksum_is_refused_or_safe_to_run) {
    struct plane_model plane = plane_model(2, 3, PHASM_GELU);
    plane_model_add_guard(&plane);
    save_plane(sandbox_folder(), &plane, "{}");
    struct specimen file = specimen_of("models");
    uint64_t random = 3;
    int loaded = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        memcpy(file.copy, file.original, file.size);
        damage(file.copy, file.size, &random);
        reseal(file.copy, file.size);
        write_bytes(file.path, file.copy, file.size);
        struct error error;
        struct model *model = model_load_current(sandbox_folder(), plane.binding, &error);
        struct plane_row row = plane_row(20);
        if (!model) {
            assert_contains(error.text, "model 1 ");
        } else if (answer_row(model, &row) == FAULT_NONE) {
            assert_true(isfinite(row.z));
            loaded++;
        }
        model_free(model);
    }
    assert_in_range(loaded, 1, TRIALS / 2);
    specimen_free(&file);
    plane_model_free(&plane);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_damaged_shard_header_never_yields_a_false_row),
        SANDBOXED(any_change_to_a_model_is_refused),
        SANDBOXED(a_damaged_model_with_a_valid_checksum_is_refused_or_safe_to_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
