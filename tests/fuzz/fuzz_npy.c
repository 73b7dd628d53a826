/* .npy files: as a shard that training and `phasm export` read, and through `phasm import`. */
#include "base/files.h"
#include "base/random.h"
#include "fuzz/harness.h"
#include "fuzz/importing.h"
#include "fuzz/specimens.h"
#include "optics/codec.h"
#include "store/captures.h"
#include "store/names.h"
#include "tables/csv_write.h"

enum {
    MEMORY_BYTES = 512, /* so little that a longer shard is sampled */
    LENGTH_AT = 1 + 8,  /* of the header, in an input of version 1 */
    HEADER_AT = LENGTH_AT + 2,
    ALIGNMENT = 16,
    MOST_HEADER_BYTES = 4096 /* that the mutator edits */
};

static void export_as_csv(const struct binding *binding, enum shard_kind kind, uint64_t rows) {
    struct error error;
    struct stream stream;
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    REQUIRE(stream_open(&stream, scratch_folder(), binding, kind, 1, &error), error.text);
    REQUIRE(stream.rows == rows, "the two readers of shards differ");
    REQUIRE(rows == 0 || csv_write(&stream, false, file, &error), error.text);
    stream_close(&stream);
    fclose(file);
    free(text);
}

static void read_as_shard(const struct binding *binding, enum shard_kind kind, const char *bytes,
                          size_t size) {
    struct error error;
    struct captures captures;
    scratch_write(scratch_path("%s/%s" SHARD_ENDING,
                               kind == SHARD_VALIDATION ? "validations/1" : "captures",
                               fingerprint_text(binding->fingerprint).digits),
                  bytes, size);
    REQUIRE(
        captures_read_of_model(scratch_folder(), binding, kind, 1, MEMORY_BYTES, &captures, &error),
        error.text);
    REQUIRE(captures.totals.rows * binding->value_bytes <= size, "rows are made up");
    export_as_csv(binding, kind, captures.totals.rows);
    if (kind != SHARD_VALIDATION && captures.count > 0) {
        struct codec_census census;
        codec_free(codec_fit(binding, captures.rows, &captures.count,
                             (struct codec_options){.default_share = 0.01}, &census, &error));
    }
    free(captures.rows);
}

bool target_read(char *bytes, size_t size, struct error *error) {
    if (size == 0) {
        return FAIL(error, PHASM_ERROR_FORMAT, "there is no input");
    }
    read_as_shard(specimen((unsigned char)bytes[0]),
                  bytes[0] & GIVES_COMMA ? SHARD_VALIDATION : SHARD_ALIASED, bytes + 1, size - 1);
    /* Text has its own target. */
    return (size > 1 && bytes[1] == '\x93') ? import_input(bytes, size, error)
                                            : FAIL(error, PHASM_ERROR_FORMAT, "it is no .npy file");
}

/* Half of the time it edits the header alone, and then pads it and corrects its length. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    uint16_t length = 0;
    if (size > HEADER_AT) {
        memcpy(&length, data + LENGTH_AT, sizeof length);
    }
    if (random_mix(seed) % 2 || length == 0 || length > MOST_HEADER_BYTES ||
        length > size - HEADER_AT || room - size < 4 * ALIGNMENT) {
        return LLVMFuzzerMutate(data, size, room);
    }
    uint8_t header[MOST_HEADER_BYTES + 4 * ALIGNMENT];
    size_t used = span_trimmed(memcpy(header, data + HEADER_AT, length), length).length;
    used = LLVMFuzzerMutate(header, used, used + 2 * ALIGNMENT);
    while ((HEADER_AT + used) % ALIGNMENT != 0) {
        header[used++] = ' ';
    }
    header[used++] = '\n';
    size_t data_bytes = size - HEADER_AT - length;
    memmove(data + HEADER_AT + used, data + HEADER_AT + length, data_bytes);
    memcpy(data + HEADER_AT, header, used);
    memcpy(data + LENGTH_AT, &(uint16_t){(uint16_t)used}, sizeof length);
    return HEADER_AT + used + data_bytes;
}

static void sow_shard(unsigned index, enum shard_kind kind) {
    struct error error;
    struct names names;
    shard_invent(specimen(index), kind, 3);
    char *folder = shard_folder(scratch_folder(), kind, 1);
    REQUIRE(names_list(folder, &names, &error) && names.count == 1, folder);
    char *path = text_format("%s/%s", folder, names.items[0]);
    size_t size = 0;
    char *bytes = file_read(path, SIZE_MAX, &size, &error);
    sow_table(index | (kind == SHARD_VALIDATION ? GIVES_COMMA : 0), bytes, size);
    free(bytes);
    free(path);
    free(folder);
    names_free(&names);
}

/* As numpy.save writes them, with rows of zeros. */
static void sow_numpy(unsigned first, const char *type, const char *order, const char *shape) {
    char bytes[512] = "\x93NUMPY\1\0\xb6";
    char *text =
        text_format("{'descr': %s, 'fortran_order': %s, 'shape': %s, }", type, order, shape);
    snprintf(bytes + HEADER_AT - 1, sizeof bytes - HEADER_AT, "%-181s\n", text);
    free(text);
    sow_table(first, bytes, sizeof bytes);
}

void target_sow(void) {
    for (unsigned i = 0; i < SPECIMEN_COUNT; i++) {
        sow_shard(i, SHARD_PLAIN);
        sow_shard(i, SHARD_ALIASED);
        sow_shard(i, SHARD_VALIDATION);
    }
    sow_numpy(GIVES_COLUMNS, "'<f8'", "False", "(3, 4)");
    sow_numpy(GIVES_COLUMNS, "'>i2'", "True", "(5, 4)");
    sow_numpy(0, "[('X', '<f2'), ('', '|V6'), ('y', '>u4', (1, 2)), ('z', '|b1'), ('s', '<U2')]",
              "False", "(2,)");
}
