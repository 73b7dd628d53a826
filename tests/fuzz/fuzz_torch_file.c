/* What phasm itself reads of a PyTorch file: the archive, its marks, and a package's inputs. */
#include "fuzz/harness.h"
#include "store/model.h"
#include "store/torch_package.h"

#include <stdio.h>

/* The fields of a zip archive that the seeds need. */
enum {
    HEADER_BYTES = 30,
    ENTRY_BYTES = 46,
    ENTRY_PACKED_SIZE = 20,
    ENTRY_SIZE = 24,
    ENTRY_NAME_LENGTH = 28,
    ENTRY_HEADER = 42,
    END_BYTES = 22,
    END_COUNT = 10,
    END_DIRECTORY = 16,
    MOST_ENTRIES = 4
};

bool target_read(char *bytes, size_t size, struct error *error) {
    struct torch_file file;
    torch_file_is_likely(bytes, size);
    if (!torch_file_identify(bytes, size, &file, error)) {
        return false;
    }
    if (file.kind == TORCH_SCRIPT) {
        return true;
    }
    struct torch_package package;
    bool is_read = torch_package_read(&file, &package, error);
    torch_package_release(&package);
    return is_read;
}

static void put(char *place, size_t value, size_t size) {
    memcpy(place, &value, size);
}

/* `entries` has a name and its contents in turn. Checksums are 0, which PyTorch may write too. */
static void sow_archive(const char *const *entries, size_t count) {
    char *bytes = NULL;
    size_t size = 0;
    size_t starts[MOST_ENTRIES];
    FILE *file = open_memstream(&bytes, &size);
    for (size_t i = 0; i < count; i++) {
        starts[i] = (size_t)ftell(file);
        fwrite((char[HEADER_BYTES]){ZIP_MAGIC}, HEADER_BYTES, 1, file);
        fputs(entries[2 * i + 1], file);
    }
    char end[END_BYTES] = "PK\5\6";
    put(end + END_COUNT, count, sizeof(uint16_t));
    put(end + END_DIRECTORY, (size_t)ftell(file), sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        char entry[ENTRY_BYTES] = "PK\1\2";
        put(entry + ENTRY_PACKED_SIZE, strlen(entries[2 * i + 1]), sizeof(uint32_t));
        put(entry + ENTRY_SIZE, strlen(entries[2 * i + 1]), sizeof(uint32_t));
        put(entry + ENTRY_NAME_LENGTH, strlen(entries[2 * i]), sizeof(uint16_t));
        put(entry + ENTRY_HEADER, starts[i], sizeof(uint32_t));
        fwrite(entry, sizeof entry, 1, file);
        fputs(entries[2 * i], file);
    }
    fwrite(end, sizeof end, 1, file);
    fclose(file);
    sow(bytes, size);
    free(bytes);
}

void target_sow(void) {
    static const char source[] =
        "in_spec_ = R\"([1, {\"type\": \"builtins.tuple\", \"children_spec\": [{}]}])\";\n"
        "out_spec_ = R\"([1, {\"type\": \"builtins.dict\", \"context\": \"[\\\"z\\\"]\", "
        "\"children_spec\": [{}]}])\";\n"
        ": AOTInductorModelBase(std::move(cubin_dir), true)\n"
        "static void check_input_0() {\n x_expected_dtype = aoti_torch_dtype_float32();\n"
        " if (x_size[0] < 2) {\n if (x_size[0] > 99) {\n if (3 != x_size[1]) {\n"
        " if (3 != x_stride[0]) {\n if (1 != x_stride[1]) {\n}\n";
    sow_archive((const char *[]){"m/" TORCH_PACKAGE_FOLDER "m/a.so", "",
                                 "m/" TORCH_PACKAGE_FOLDER "m/a.wrapper.cpp", source,
                                 "m/" TORCH_PACKAGE_FOLDER "m/a_metadata.json",
                                 "{\"AOTI_DEVICE_KEY\": \"cpu\", \"AOTI_CPU_ISA\": \"\"}"},
                3);
    const char *convention = "m/extra/" TORCH_FILE_CONVENTION;
    sow_archive((const char *[]){"m/data.pkl", "\x80\x02", "m/constants.pkl", "", convention, " "},
                3);
    struct error error;
    struct model *model =
        model_load_file(TESTS "/torch/golden/0.1.0/calibrated" MODEL_ENDING, NULL, &error);
    REQUIRE(model != NULL, error.text);
    sow(model->module.file.bytes, model->module.file.size);
    model_free(model);
}
