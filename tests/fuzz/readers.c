/* Calls each reader, and frees what it gives. */
#include "fuzz/readers.h"

#include "base/files.h"
#include "base/log.h"
#include "cli/console.h"
#include "discover/description_json.h"
#include "engine/engine.h"
#include "optics/plan.h"
#include "predict/machine.h"
#include "predict/profile/flame.h"
#include "predict/profile/read.h"
#include "store/captures.h"
#include "store/model.h"
#include "store/summary.h"
#include "tables/import.h"

#include <stdlib.h>

enum {
    TRAINING_BYTES = 1 << 27,
    CANDIDATES = 15
};

struct input input_in(const char *folder, const struct binding *binding) {
    struct input input = {folder, binding, ""};
    struct error error;
    size_t used = (size_t)snprintf(input.path, sizeof input.path, "%s/captures", folder);
    if (!folder_make(input.path, &error)) {
        abort();
    }
    snprintf(input.path + used, sizeof input.path - used, "/%s" SHARD_ENDING,
             fingerprint_text(binding->fingerprint).digits);
    return input;
}

struct binding *binding_of_doubles(size_t variables) {
    phasm_builder *builder = phasm_builder_new("doubles");
    for (size_t i = 0; i < variables; i++) {
        char name[24];
        snprintf(name, sizeof name, "x%zu", i);
        phasm_primitive(phasm_local(builder, name), PHASM_DOUBLE, name,
                        i + 1 < variables ? PHASM_IN : PHASM_OUT);
    }
    struct error error;
    return binding_finish(builder, &error);
}

bool read_model(const struct input *input, struct error *error) {
    struct model *model = model_load_file(input->path, input->binding, error);
    struct engine *engine = model ? engine_new(model->network, NULL, error) : NULL;
    bool is_read = engine != NULL;
    engine_free(engine);
    model_free(model);
    return is_read;
}

/* Some readers pass over a bad file, and say why in a message. */
static void keep_message(void *error, phasm_log_level level, const char *message) {
    (void)level;
    error_set(error, PHASM_ERROR_FORMAT, "%s", message);
}

bool read_shards(const struct input *input, struct error *error) {
    struct captures captures;
    log_redirect(keep_message, error);
    bool is_read = captures_read(input->folder, input->binding, TRAINING_BYTES, &captures, error);
    log_redirect(NULL, NULL);
    free(captures.rows);
    return is_read && captures.count > 0 && captures.totals.passed_over == 0;
}

bool read_summaries(const struct input *input, struct error *error) {
    struct summary summary;
    log_redirect(keep_message, error);
    bool is_read = summary_read_all(input->folder, input->binding, &summary, error);
    log_redirect(NULL, NULL);
    free(summary.ranges);
    return is_read && summary.calls > 0;
}

bool read_binding(const struct input *input, struct error *error) {
    struct binding *binding = binding_read(input->path, error);
    struct plan *plan = binding ? plan_compile(binding, error) : NULL;
    bool is_read = plan != NULL;
    plan_discard(plan);
    binding_free(binding);
    return is_read;
}

bool read_table(const struct input *input, struct error *error) {
    struct import_file file = {.path = input->path};
    char *folder = text_format("%s/imported", input->folder);
    bool is_read = import_files(folder, input->binding,
                                &(struct import_options){.decimal = MARK_COUNT}, &file, 1, error);
    free(folder);
    return is_read;
}

bool read_profile(const struct input *input, struct error *error) {
    struct profile profile;
    struct ranking ranking;
    profile_init(&profile);
    bool is_read = profile_read(&profile, input->path, error) &&
                   profile_rank(&profile, NULL, CANDIDATES, &ranking, error);
    if (is_read) {
        free(flame_page(&profile.arena, &ranking, "title"));
    }
    profile_free(&profile);
    return is_read;
}

bool read_script(const struct input *input, struct error *error) {
    struct console_input script;
    struct statement statement;
    bool is_read = console_input_open(&script, input->path, NULL, error);
    for (struct span line; is_read && (line = console_input_read(&script, error)).start;) {
        is_read = statement_parse(line, &statement, error);
    }
    console_input_close(&script);
    return is_read && error->result == PHASM_OK;
}

bool read_machine(const struct input *input, struct error *error) {
    struct machine machine;
    return machine_read(input->path, &machine, error);
}

bool read_description(const struct input *input, struct error *error) {
    struct description description = {0};
    bool is_read = description_read(input->path, &description, error);
    description_free(&description);
    return is_read;
}

bool read_torch_file(const struct input *input, struct error *error) {
    struct torch_file file;
    size_t size = 0;
    char *bytes = file_read(input->path, MODEL_MAX_FILE_BYTES, &size, error);
    bool is_read = bytes && torch_file_identify(bytes, size, &file, error);
    free(bytes);
    return is_read;
}
