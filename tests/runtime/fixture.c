/* What the tests of the runtime share. */
#include "runtime/fixture.h"

#include "base/files.h"
#include "base/random.h"
#include "store/captures.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static _Thread_local uint64_t random_state;
_Thread_local size_t original_runs;

double uniform(double low, double high) {
    return random_uniform(&random_state, low, high);
}

int below(int limit) {
    return (int)random_below(&random_state, (uint64_t)limit);
}

phasm_surrogate *capturing(phasm_builder *builder) {
    phasm_surrogate *surrogate = phasm_finish(builder);
    if (!surrogate) {
        fail_msg("%s", phasm_last_error());
    }
    assert_int_equal(phasm_set_mode(surrogate, PHASM_MODE_CAPTURE), PHASM_OK);
    return surrogate;
}

void learn_linear(phasm_surrogate *surrogate) {
    store_linear_model(surrogate);
    assert_int_equal(phasm_set_mode(surrogate, PHASM_MODE_INFER), PHASM_OK);
}

phasm_builder *plane_builder(void) {
    phasm_builder *b = phasm_builder_new("plane");
    PHASM_LOCAL_PRIMITIVE(b, double, "x", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "y", PHASM_IN);
    PHASM_LOCAL_PRIMITIVE(b, double, "z", PHASM_OUT);
    return b;
}

double plane(phasm_surrogate *surrogate, double x, double y) {
    double z = 0;
    PHASM_CALL(surrogate, (original_runs++, z = 3 * x - 2 * y + 1), &x, &y, &z);
    return z;
}

phasm_surrogate *plane_with_model(phasm_builder *builder) {
    phasm_surrogate *surrogate = phasm_finish(builder);
    phasm_layer layer = {2, 1, PHASM_LINEAR, (float[]){3, -2}, (float[]){1}};
    store_test_model(surrogate, &(phasm_network){1, &layer}, 0, 1);
    assert_int_equal(phasm_set_mode(surrogate, PHASM_MODE_INFER), PHASM_OK);
    return surrogate;
}

static void *stored_rows(const char *name, enum shard_kind kind, size_t row_bytes, size_t *count) {
    struct error error;
    struct captures captures = {0};
    char *path = text_format("%s/binding.json", sandbox_path(name));
    struct binding *binding = binding_read(path, &error);
    if (!binding || !captures_read_of_model(sandbox_path(name), binding, kind, 1, (size_t)1 << 30,
                                            &captures, &error)) {
        fail_msg("%s", error.text);
    } else {
        assert_int_equal(shard_row_bytes(binding, kind), row_bytes);
    }
    binding_free(binding);
    free(path);
    *count = captures.count;
    return captures.rows;
}

void *captured_rows(const char *name, size_t row_bytes, size_t *count) {
    return stored_rows(name, SHARD_ALIASED, row_bytes, count);
}

void *validated_rows(const char *name, size_t row_bytes, size_t *count) {
    return stored_rows(name, SHARD_VALIDATION, row_bytes, count);
}

void scenario_dispatch(int argc, char **argv, const struct scenario *scenarios, size_t count) {
    for (size_t i = 0; argc == 2 && i < count; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            exit(scenarios[i].run());
        }
    }
    if (argc > 1) {
        abort();
    }
}

static void take_file(const char *name, char *text, size_t size) {
    struct error error;
    size_t length = 0;
    char *contents = file_read(sandbox_path(name), 1 << 20, &length, &error);
    assert_non_null(contents);
    snprintf(text, size, "%s", contents);
    free(contents);
    unlink(sandbox_path(name));
}

struct outcome scenario_run(const char *settings, const char *name) {
    char *command = text_format("cd \"$PHASM_DIR\" && exec env %s /proc/%d/exe %s >out 2>err",
                                settings, (int)getpid(), name);
    int status = system(command);
    free(command);
    struct outcome outcome = {.status =
                                  WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)};
    take_file("out", outcome.out, sizeof outcome.out);
    take_file("err", outcome.err, sizeof outcome.err);
    return outcome;
}
