/* Imports a file as `phasm import` does, and sends its rows around once more. */
#include "fuzz/importing.h"

#include "fuzz/harness.h"
#include "fuzz/specimens.h"
#include "tables/export.h"

static void check_round_trip(const char *folder, const struct binding *binding, uint64_t rows) {
    struct error error;
    struct stream stream;
    struct import_file file = {.path = scratch_path("exported.csv")};
    REQUIRE(stream_open(&stream, folder, binding, SHARD_ALIASED, 0, &error) &&
                export_rows(&stream, FORMAT_CSV, file.path, &error),
            error.text);
    stream_close(&stream);
    struct import_options options = {.decimal = MARK_COUNT};
    REQUIRE(import_files(folder, binding, &options, &file, 1, &error), error.text);
    REQUIRE(file.rows == rows, NULL);
}

bool import_input(const char *bytes, size_t size, struct error *error) {
    static const char *const maps[] = {"a=x", "b=y"};
    if (size == 0) {
        return FAIL(error, PHASM_ERROR_FORMAT, "there is no input");
    }
    unsigned first = (unsigned char)bytes[0];
    struct import_options options = {.maps = maps,
                                     .map_count = first & GIVES_MAP ? COUNT_OF(maps) : 0,
                                     .columns = first & GIVES_COLUMNS ? "x,y,z" : NULL,
                                     .decimal = first & GIVES_POINT   ? MARK_POINT
                                                : first & GIVES_COMMA ? MARK_COMMA
                                                                      : MARK_COUNT};
    struct import_file file = {.path = scratch_write(scratch_path("table"), bytes + 1, size - 1)};
    const char *folder = scratch_path("imported");
    if (!import_files(folder, specimen(first), &options, &file, 1, error)) {
        return false;
    }
    check_round_trip(folder, specimen(first), file.rows);
    return true;
}

void sow_table(unsigned first, const void *bytes, size_t size) {
    char *seed = malloc(size + 1);
    REQUIRE(seed != NULL, NULL);
    seed[0] = (char)first;
    memcpy(seed + 1, bytes, size);
    sow(seed, size + 1);
    free(seed);
}
