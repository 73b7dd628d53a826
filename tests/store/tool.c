/* Writes and reads files for test_python.py: tool ACTION FOLDER [ARGUMENT...] */
#include "base/network.h"
#include "store/fixture.h"
#include "store/folder.h"
#include "store/shard.h"

#include <stdio.h>
#include <stdlib.h>

static struct error error;

static void *checked(void *result) {
    check_done(result != NULL, &error);
    return result;
}

/* Element k of every variable holds `row + k`, or one more on the output side, less as much
 * times i if it is complex. A bool holds the lowest bit. */
static void fill_row(const struct binding *binding, size_t index, char *row) {
    for (size_t i = 0; i < binding->variable_count * SIDE_COUNT; i++) {
        const phasm_variable *variable = binding->variables[i / SIDE_COUNT];
        enum side side = i % SIDE_COUNT;
        phasm_type part = type_of_part(variable->type);
        size_t parts = type_parts(variable->type);
        for (size_t k = 0; variable_has(variable, side) && k < variable->count * parts; k++) {
            size_t whole = index + k / parts + side;
            double value = (double)(part == PHASM_BOOL ? whole % 2 : whole);
            assert_true(type_store(part, row + variable->offset[side] + k * type_size(part),
                                   k % parts ? -value : value));
        }
    }
    uint32_t aliasing = UINT32_MAX - (uint32_t)index;
    memcpy(row + binding->value_bytes, &aliasing, sizeof aliasing);
}

static void capture_three(const char *folder, phasm_builder *builder, bool aliased) {
    struct binding *binding = finish(builder);
    check_done(folder_prepare(folder, binding, &error), &error);
    struct shard *shard =
        checked(shard_new(folder, binding, aliased ? SHARD_ALIASED : SHARD_PLAIN, 0, &error));
    char *row = calloc(1, binding->row_bytes);
    for (size_t i = 0; i < 3; i++) {
        fill_row(binding, i, row);
        check_done(shard_append(shard, row, 1, &error), &error);
    }
    free(row);
    shard_free(shard);
    binding_free(binding);
}

static phasm_builder *every_type(void) {
    phasm_builder *builder = phasm_builder_new("types");
    phasm_node *grid = phasm_array(phasm_array(phasm_local(builder, "grid"), 2, 12), 3, 4);
    phasm_primitive(grid, PHASM_FLOAT, "grid", PHASM_OUT);
    add_local(builder, PHASM_INT16, "single", 1, PHASM_INOUT);
    for (int type = PHASM_BOOL; type < TYPE_COUNT; type++) {
        char name[16];
        snprintf(name, sizeof name, "type%d", type);
        add_local(builder, (phasm_type)type, name, 0, PHASM_IN);
    }
    return builder;
}

/* Of model 7. The model's outputs are the true ones of the row after next. */
static void write_rows_of_model(const char *folder, enum shard_kind kind) {
    struct binding *binding = finish(every_type());
    struct shard *shard = checked(shard_new(folder, binding, kind, 7, &error));
    size_t output_bytes = binding->value_bytes - binding->input_bytes;
    char *row = calloc(1, shard_row_bytes(binding, SHARD_VALIDATION));
    for (size_t i = 0; i < 3; i++) {
        struct shard_verdict verdict = {(float)i, i > 1 ? PHASM_FALLBACK_UNCERTAIN : 0};
        fill_row(binding, i + 2, row);
        memcpy(row + binding->row_bytes, row + binding->input_bytes, output_bytes);
        memcpy(row + binding->row_bytes + output_bytes, &verdict, sizeof verdict);
        fill_row(binding, i, row);
        bool replaces = kind == SHARD_HELD_OUT && i == 0;
        check_done((replaces ? shard_replace_all : shard_append)(shard, row, 1, &error), &error);
    }
    free(row);
    shard_free(shard);
    binding_free(binding);
}

static void write_names(const char *folder, char **names) {
    phasm_builder *builder = phasm_builder_new("names");
    for (; *names; names++) {
        add_local(builder, PHASM_DOUBLE, *names, 0, names[1] ? PHASM_IN : PHASM_OUT);
    }
    capture_three(folder, builder, false);
}

/* Says when the first rows are in, and goes on until it is killed or has written 1 GB. */
static void write_until_killed(const char *folder) {
    struct binding *binding = plane_binding(0);
    struct shard *shard = checked(shard_new(folder, binding, SHARD_PLAIN, 0, &error));
    for (size_t rows = 0; rows < 40000000; rows += 9973) {
        check_done(append_plane(shard, rows, 9973, &error), &error);
        if (rows == 0) {
            puts("started");
            fflush(stdout);
        }
    }
    shard_free(shard);
    binding_free(binding);
}

static void dump_rows(const char *folder) {
    struct binding *binding = checked(folder_binding(folder, &error));
    struct captures captures;
    check_done(captures_read(folder, binding, SIZE_MAX, &captures, &error), &error);
    fwrite(captures.rows, binding->row_bytes, captures.count, stdout);
    free(captures.rows);
    binding_free(binding);
}

static void write_model(const char *folder, const char *activation) {
    int index =
        span_find(span_trimmed(activation, strlen(activation)), activation_names, ACTIVATION_COUNT);
    struct plane_model plane = plane_model(2, 7, (phasm_activation)index);
    plane_model_add_guard(&plane);
    save_plane(folder, &plane, "{\"note\":\"\\\"crc32\\\":\\\"\",\"crc32\":\"decoy\"}");
    plane_model_free(&plane);
}

static int print_answers(const char *folder) {
    struct model *model = model_load_current(folder, NULL, &error);
    if (!model) {
        fprintf(stderr, "%s\n", error.text);
        return 1;
    }
    for (size_t i = 0; i < 100; i++) {
        struct plane_row row = plane_row(i);
        float score = 0;
        assert_int_equal(answer_and_score(model, &row, &score), FAULT_NONE);
        printf("%.17g %.17g %.17g %.9g\n", row.x, row.y, row.z, (double)score);
    }
    model_free(model);
    return 0;
}

int main(int argc, char **argv) {
    const char *action = argc > 2 ? argv[1] : "";
    if (strcmp(action, "types") == 0) {
        capture_three(argv[2], every_type(), true);
    } else if (strcmp(action, "of-model") == 0) {
        write_rows_of_model(argv[2], SHARD_HELD_OUT);
        write_rows_of_model(argv[2], SHARD_VALIDATION);
    } else if (strcmp(action, "names") == 0) {
        write_names(argv[2], argv + 3);
    } else if (strcmp(action, "until-killed") == 0) {
        write_until_killed(argv[2]);
    } else if (strcmp(action, "dump") == 0) {
        dump_rows(argv[2]);
    } else if (strcmp(action, "model") == 0 && argc == 4) {
        write_model(argv[2], argv[3]);
    } else {
        return strcmp(action, "answers") == 0 ? print_answers(argv[2]) : 2;
    }
    return 0;
}
