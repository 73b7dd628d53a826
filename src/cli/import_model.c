/* Makes a PyTorch file the next version of a surrogate's model. */
#include "cli/import_model.h"

#include "backend/backend.h"
#include "base/text.h"
#include "cli/output.h"
#include "store/torch_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool import_is_model(const char *path) {
    static const char *const endings[] = {".pt", ".pt2", ".pth", ".ts", ".ckpt"};
    const char *dot = strrchr(path, '.');
    if (dot && span_find(span_of(dot), endings, COUNT_OF(endings)) >= 0) {
        return true;
    }
    /* Looking into a pipe would take its first rows away. */
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file) {
        return false;
    }
    char start[TORCH_FILE_SNIFF_BYTES];
    size_t size = fread(start, 1, sizeof start, file);
    fclose(file);
    return torch_file_is_likely(start, size);
}

bool import_model(const char *name, const char *folder, const struct train_options *options,
                  bool as_json, struct error *error) {
    backend_prepare_process();
    struct trained trained;
    bool done = train_folder(folder, options, &trained, error);
    if (done && as_json) {
        struct json_writer writer = {0};
        cJSON *root = json_add_object(&writer, NULL, NULL);
        json_add_string(&writer, root, "name", name);
        json_add_integer(&writer, root, "model", trained.version);
        output_embed(&writer, root, "report", trained.report);
        done = output_json(&writer, error);
        cJSON_Delete(writer.root);
    }
    free(trained.report);
    return done;
}
