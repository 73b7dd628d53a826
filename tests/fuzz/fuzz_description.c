/* The JSON of `phasm discover` and `phasm trace`, as --merge reads it. */
#include "discover/description_json.h"
#include "fuzz/harness.h"
#include "fuzz/traces.h"

bool target_read(char *bytes, size_t size, struct error *error) {
    struct description description = {0};
    cJSON *document = json_parse(bytes, size, error);
    bool is_read =
        document && description_from_json(&(struct json){.value = document}, &description, error);
    json_free(document);
    if (is_read) {
        description_use(&description);
    }
    description_free(&description);
    return is_read;
}

static void sow_description(const void *trace, size_t size) {
    struct error error;
    struct description description = {0};
    REQUIRE(trace_describe(trace, size, &description, &error), error.text);
    struct json_writer writer = description_to_json(&description);
    char *text = json_finish(&writer, false);
    sow_text(text);
    free(text);
    description_free(&description);
}

void target_sow(void) {
    traces_invent(sow_description);
}
