/* Writes the inputs, with phasm's own writers where it has them. */
#include "inputs.h"

#include "base/files.h"
#include "base/network.h"
#include "base/random.h"
#include "discover/tracer/format.h"
#include "optics/codec.h"
#include "store/model_format.h"
#include "store/shard_format.h"

#include <stdlib.h>
#include <string.h>

static struct error error;

static void require(bool holds) {
    if (!holds) {
        fprintf(stderr, "cannot write an input: %s\n", error.text);
        exit(EXIT_FAILURE);
    }
}

static FILE *begin(const struct input *input) {
    FILE *file = fopen(input->path, "we");
    require(file || FAIL_ERRNO(&error, "%s", input->path));
    return file;
}

static void end(FILE *file) {
    require(fclose(file) == 0 || FAIL_ERRNO(&error, "closing it"));
}

static char *random_rows(const struct binding *binding, size_t count, size_t row_bytes) {
    char *rows = calloc(count, row_bytes);
    require(rows || FAIL_MEMORY(&error));
    uint64_t random = 1;
    for (char *row = rows; row < rows + count * row_bytes; row += row_bytes) {
        for (size_t at = 0; at < binding->value_bytes; at += sizeof(double)) {
            memcpy(row + at, &(double){random_uniform(&random, -1, 1)}, sizeof(double));
        }
    }
    return rows;
}

void write_model(const struct input *input, const size_t *sizes) {
    size_t layers = sizes[1];
    size_t count = 100;
    struct codec_census census;
    char *rows = random_rows(input->binding, count, input->binding->row_bytes);
    struct codec *codec = codec_fit(input->binding, rows, &count,
                                    (struct codec_options){.default_share = 0.01}, &census, &error);
    require(codec != NULL);
    size_t widths[NETWORK_MAX_HIDDEN_LAYERS + 2] = {codec_features(codec, SIDE_IN)};
    for (size_t i = 1; i <= layers; i++) {
        widths[i] = sizes[2];
    }
    widths[layers + 1] = 1;
    phasm_network *network = network_new(widths, layers + 1, PHASM_SILU);
    uint64_t random = 1;
    for (size_t i = 0; i <= layers; i++) {
        network_draw_units(&network->layers[i], 0, i < layers, &random);
    }
    struct model_parts parts = {input->binding, codec, network, {.promise = 0.99}, .report = "{}"};
    size_t size = 0;
    char *bytes = model_print(&parts, &size, &error);
    require(bytes && file_replace(input->path, bytes, size, &error));
    free(bytes);
    network_free(network);
    codec_free(codec);
    free(rows);
}

/* The first is at the input's path. */
void write_shards(const struct input *input, const size_t *sizes) {
    struct npy_header header;
    size_t count_offset = 0;
    require(shard_header(input->binding, SHARD_PLAIN, &header, &error));
    header.rows = sizes[1];
    char *start = npy_print(&header, &count_offset);
    char *rows = random_rows(input->binding, header.rows, input->binding->value_bytes);
    struct input shard = *input;
    for (size_t i = 0; i == 0 || i < sizes[2]; i++) {
        FILE *file = begin(&shard);
        fwrite(start, header.data_offset, 1, file);
        fwrite(rows, input->binding->value_bytes, header.rows, file);
        end(file);
        sprintf(shard.path + strlen(input->path), "-%zu" SHARD_ENDING, i);
    }
    free(rows);
    free(start);
    free(header.fields);
}

void write_binding(const struct input *input, const size_t *sizes) {
    phasm_builder *builder = phasm_builder_new("deep");
    for (size_t i = 0; i < sizes[0]; i++) {
        char name[32];
        snprintf(name, sizeof name, "variable_%zu", i);
        phasm_node *node = phasm_local(builder, name);
        for (size_t level = 2; level < sizes[1]; level++) {
            node = level % 2 ? phasm_field(node, "next", sizeof(double)) : phasm_deref(node);
        }
        phasm_primitive(node, PHASM_DOUBLE, name, PHASM_INOUT);
    }
    struct binding *binding = binding_finish(builder, &error);
    char *text = binding ? binding_print(binding, PHASM_FORMAT_JSON) : NULL;
    require(text && file_replace(input->path, text, strlen(text), &error));
    free(text);
    binding_free(binding);
}

void write_csv(const struct input *input, const size_t *sizes) {
    FILE *file = begin(input);
    uint64_t random = 1;
    for (size_t row = 0; row <= sizes[1]; row++) {
        for (size_t column = 0; column < sizes[0]; column++) {
            fprintf(file, row == 0 ? "x%zu%c" : "0.%zu%c",
                    row == 0 ? column : (size_t)(random_next(&random) >> 14),
                    column + 1 < sizes[0] ? ',' : '\n');
        }
    }
    end(file);
}

#ifdef WITH_TRACE
void write_trace(const struct input *input, const size_t *sizes) {
    const uint64_t array = UINT64_C(1) << 40;
    struct trace_call call = {.flags = CALL_RETURNED,
                              .cell_count = sizes[1],
                              .stack_pointer = 2 * array,
                              .integer_arguments = {array, sizes[1]}};
    struct trace_cell cell = {.origin = ORIGIN_FIRST_REGISTER, .read = UINT8_MAX};
    struct trace_header header = {TRACE_CALL, (uint32_t)(sizeof call + sizes[1] * sizeof cell)};
    FILE *file = begin(input);
    trace_begin(file);
    for (size_t i = 0; i < sizes[0]; i++) {
        fwrite(&header, sizeof header, 1, file);
        fwrite(&call, sizeof call, 1, file);
        for (cell.address = array; cell.address < array + sizes[1] * TRACE_WORD;
             cell.address += TRACE_WORD) {
            fwrite(&cell, sizeof cell, 1, file);
        }
    }
    end(file);
}
#endif

/* Random walks in a program whose functions each have three callees. */
static void write_stacks(const struct input *input, const size_t *sizes, bool is_folded) {
    FILE *file = begin(input);
    uint64_t random = 1;
    for (size_t i = 0; i < sizes[0]; i++) {
        fputs(is_folded ? "main" : "\nsolver 4711 93.512345: 1001001 cpu-clock:\n", file);
        size_t function = 0;
        for (size_t depth = 0; depth < sizes[1]; depth++) {
            function = random_mix(3 * function + 1 + random_below(&random, 3)) % sizes[2];
            fprintf(file, is_folded ? ";routine_%zu" : "\t 11a0 routine_%zu+0x1c (/solver)\n",
                    function);
        }
        fputs(is_folded ? " 1\n" : "\t 10a4 main+0x44 (/solver)\n", file);
    }
    end(file);
}

void write_folded(const struct input *input, const size_t *sizes) {
    write_stacks(input, sizes, true);
}

void write_perf_script(const struct input *input, const size_t *sizes) {
    write_stacks(input, sizes, false);
}

void write_script(const struct input *input, const size_t *sizes) {
    FILE *file = begin(input);
    for (size_t i = 0; i < sizes[0]; i++) {
        fprintf(file, "bounds x%0*zu 0 1\n", (int)(sizes[1] - strlen("bounds x 0 1")), i);
    }
    end(file);
}
