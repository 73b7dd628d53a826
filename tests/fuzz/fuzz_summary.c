/* A summary, which is added to a second copy of itself. */
#include "base/files.h"
#include "fuzz/harness.h"
#include "fuzz/specimens.h"
#include "store/folder.h"
#include "store/shard_format.h"
#include "store/summary.h"

bool target_read(char *bytes, size_t size, struct error *error) {
    const struct binding *binding = specimen(0);
    for (int i = 0; i < 2; i++) {
        scratch_write(scratch_path(FOLDER_SUMMARIES "/%s-%d.json",
                                   fingerprint_text(binding->fingerprint).digits, i),
                      bytes, size);
    }
    struct summary summary;
    REQUIRE(summary_read_all(scratch_folder(), binding, &summary, error), error->text);
    REQUIRE(summary_seconds_per_call(&summary) >= 0, NULL);
    free(summary.ranges);
    return summary.calls > 0 || FAIL(error, PHASM_ERROR_FORMAT, "it is passed over");
}

void target_sow(void) {
    struct error error;
    struct summary_range ranges[SIDE_COUNT * 3] = {{0, 1, 2}};
    struct summary summary = {9, 8, 0.5, 0.01, 0.1, ranges, {.count = 1, .threads = 2}};
    char *path = NULL;
    REQUIRE(summary_write(scratch_path("."), specimen(0), &summary, &path, &error), error.text);
    sow_file(path);
    free(path);
}
