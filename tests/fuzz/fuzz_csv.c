/* Text tables, through `phasm import`. */
#include "fuzz/harness.h"
#include "fuzz/importing.h"
#include "fuzz/specimens.h"
#include "tables/csv_write.h"

#define SOW(first, text) sow_table(first, text, sizeof(text) - 1)

bool target_read(char *bytes, size_t size, struct error *error) {
    return import_input(bytes, size, error);
}

static void sow_export(unsigned index, bool is_published) {
    struct error error;
    struct stream stream;
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    shard_invent(specimen(index), SHARD_ALIASED, 2);
    REQUIRE(stream_open(&stream, scratch_folder(), specimen(index), SHARD_ALIASED, 0, &error) &&
                csv_write(&stream, is_published, file, &error),
            error.text);
    stream_close(&stream);
    fclose(file);
    sow_table(index, text, size);
    free(text);
}

void target_sow(void) {
    for (unsigned i = 0; i < SPECIMEN_COUNT; i++) {
        sow_export(i, false);
        sow_export(i, true);
    }
    SOW(0,
        "\xef\xbb\xbfsep=;\r\nA title\r\n\"X\";y[0];y[1];z;note\r\n1,5;2;3E-1;-4;\"a\r\nb\"\r\n");
    SOW(0, "# x y[0] y[1] z\n1.0D+00 nan -inf 0x1p3\n\n# again\n1 2 3 4\n\x1a");
    SOW(0, "| x | y[0] | y[1] | z |\n| 1 | 2 | 3 | 4 |\n");
    SOW(0, "\xff\xfex\0\t\0y\0[\0000\0]\0\t\0y\0[\0001\0]"
           "\0\t\0z\0\n\0001\0\t\0002\0\t\0003\0\t\0004\0");
    SOW(3, "v1,v2,v3,v4,v5,v6,v7,v8,v9,v10,v11,v12,v13,v14,v15,\"\xce\x94 'T', \"\"K\"\"\",=a[1]\n"
           "true,2,3,4,5,6,7,8,9,nan(0x7fc00001),-inf,1e999,(1+2j),\"(1, 2)\",3i,4,5\n");
    SOW(GIVES_COLUMNS, "run 7\n1 2 3 4\n5 6 7 8\n");
    SOW(GIVES_MAP | GIVES_POINT, "a,b[0],b[1],z\n\"1,000.5\",2,3,4\n");
    SOW(GIVES_COMMA, "x;y[0];y[1];z\n1.000,5;2;3;4\n");
}
