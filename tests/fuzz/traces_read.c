/* Feeds a trace to the analysis as the session does, and uses the description. */
#include "discover/description_json.h"
#include "discover/merge.h"
#include "discover/trace/analysis.h"
#include "discover/verdict.h"
#include "discover/wrapper.h"
#include "fuzz/harness.h"
#include "fuzz/traces.h"

enum {
    USES_OF_A_LIBRARY = 256 /* before it is opened afresh, since each use adds to its arena */
};

static struct library {
    const char *name;
    const char *file;
    struct binary *binary;
    unsigned uses;
} libraries[] = {{.name = "awkward", .file = "awkward"},
                 {.name = "corpus", .file = "corpus"},
                 {.name = "legacy", .file = "legacy"},
                 {.name = "libm.so.6", .file = "corpus"}};

/* The linker sends the analysis's calls here. So a mutated path opens no file of this machine, and
 * the debug information is not read again for each input. */
struct binary *__real_binary_open(const char *path, struct error *error);
void __real_binary_close(struct binary *binary);
struct binary *__wrap_binary_open(const char *path, struct error *error);
void __wrap_binary_close(struct binary *binary);

struct binary *__wrap_binary_open(const char *path, struct error *error) {
    for (struct library *library = libraries; library < libraries + COUNT_OF(libraries);
         library++) {
        if (strcmp(path, library->name) != 0) {
            continue;
        }
        if (library->uses++ % USES_OF_A_LIBRARY == 0) {
            char *file = text_format(LIBRARIES "/%s.so", library->file);
            __real_binary_close(library->binary);
            library->binary = __real_binary_open(file, error);
            REQUIRE(library->binary != NULL, error->text);
            free(file);
        }
        return library->binary;
    }
    error_set(error, PHASM_ERROR_FILE, "there is no such library");
    return NULL;
}

void __wrap_binary_close(struct binary *binary) {
    (void)binary;
}

/* The first half comes alone, as a part of a record may. */
static void feed(struct analysis *analysis, const char *bytes, size_t size) {
    struct process process = {0};
    size_t done = 0;
    for (size_t end = size / 2; !analysis->is_over;) {
        unsigned char *buffer = memcpy(malloc(end - done + 1), bytes + done, end - done);
        size_t taken = analysis_take(analysis, &process, buffer, end - done);
        free(buffer);
        REQUIRE(taken <= end - done, NULL);
        done += taken;
        if (!analysis->answer && end == size) {
            break;
        }
        end = analysis->answer ? end : size;
    }
}

bool trace_describe(const void *bytes, size_t size, struct description *description,
                    struct error *error) {
    if (size < TRACE_NAME_BYTES || !*(const char *)bytes) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "no function is named");
    }
    char name[TRACE_NAME_BYTES + 1] = "";
    const char *function = memcpy(name, bytes, TRACE_NAME_BYTES);
    struct analysis analysis = {.request = {.functions = &function, .function_count = 1}};
    feed(&analysis, (const char *)bytes + TRACE_NAME_BYTES, size - TRACE_NAME_BYTES);
    const char *warning = NULL;
    bool is_described = analysis_describe(&analysis, 0, description, &warning, error);
    analysis_free(&analysis);
    return is_described;
}

static void merge_with_itself(struct description *description) {
    struct error error;
    struct json_writer writer = description_to_json(description);
    char *text = json_finish(&writer, false);
    cJSON *document = json_parse(text, strlen(text), &error);
    struct description again = {0};
    REQUIRE(document && description_from_json(&(struct json){.value = document}, &again, &error),
            error.text);
    again.evidence = FROM_SOURCE;
    REQUIRE(description_merge(&again, description, &error), error.text);
    description_free(&again);
    json_free(document);
    free(text);
}

void description_use(struct description *description) {
    struct error error;
    struct wrapper_options options = {.bind = {.is_partial = true}, .path = "wrapper.c"};
    description_sort(description);
    description_note_unbindable(description, &options.bind);
    description_cautions(&description->arena, description, &options.bind);
    merge_with_itself(description);
    free(description_to_binding(description, &options.bind, &error));
    options.bind.is_for_c = true;
    free(description_to_wrapper(description, &options, &error));
}
