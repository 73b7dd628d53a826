/* Reads a user's PyTorch file, and holds it to the answers that it gave when it was taken in. */
#include "answer/adopt.h"

#include "base/files.h"
#include "base/random.h"
#include "base/text.h"
#include "optics/codec_values.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Not a CRC, which the CRCs inside a zip file could cancel. */
static uint64_t digest_of(const char *bytes, size_t size) {
    uint64_t digest = size;
    for (size_t offset = 0; offset < size; offset += sizeof digest) {
        uint64_t word = 0;
        memcpy(&word, bytes + offset, size - offset < sizeof word ? size - offset : sizeof word);
        digest = random_mix(digest + word);
    }
    return digest;
}

static struct module_origin origin_of(const char *path, const struct torch_file *file) {
    struct module_origin origin;
    snprintf(origin.digest, sizeof origin.digest, "%016" PRIx64,
             digest_of(file->bytes, file->size));
    snprintf(origin.name, sizeof origin.name, "%s", file_name(path));
    if (!text_is_printable(origin.name)) {
        snprintf(origin.name, sizeof origin.name, "the PyTorch file");
    }
    return origin;
}

bool adopt_read(const char *path, const phasm_convention *stated, struct model_module *module,
                struct error *error) {
    *module = (struct model_module){.doubt_scale = 1};
    size_t size = 0;
    char *bytes = file_read(path, MODEL_MAX_FILE_BYTES, &size, error);
    bool read = bytes && (torch_file_identify(bytes, size, &module->file, error) ||
                          FAIL_WITHIN(error, "%s ", path));
    module->file.bytes = bytes;
    if (read) {
        phasm_convention convention = *stated;
        convention_complete(&convention, &module->file.convention);
        module->file.convention = convention;
        module->origin = origin_of(path, &module->file);
    }
    return read;
}

struct module_request adopt_request(const struct model_module *module, const struct codec *codec,
                                    struct backend_place place) {
    return (struct module_request){&module->file, codec, module->probes, MODULE_PROBES, place};
}

static bool try_probes(struct model_module *module, const struct module *running, size_t width,
                       struct error *error) {
    double *answers = calloc(2 * MODULE_PROBES * width + 1, sizeof *answers);
    bool passed =
        (answers || FAIL_MEMORY(error)) &&
        module_run(running, MODULE_PROBES, module->probes, answers, answers + MODULE_PROBES * width,
                   error) &&
        (!module->answers || answers_agree(module->answers, answers, MODULE_PROBES, width) ||
         FAIL(error, PHASM_ERROR_BACKEND,
              "gives other answers here than when it was imported; import it again with "
              "this libtorch and device"));
    if (passed && !module->answers) {
        module->answers = answers;
    } else {
        free(answers);
    }
    return passed;
}

struct module *adopt_open(struct model_module *module, const struct codec *codec,
                          struct backend_place place, struct error *error) {
    if (!backend_load(place.plugin_path, error)) {
        return NULL;
    }
    struct module_request request = adopt_request(module, codec, place);
    struct module *running = module_open(&request, error);
    if (!running || !try_probes(module, running, codec_value_count(codec, SIDE_OUT), error)) {
        error_prefix(error, "%s ", module->origin.name);
        module_free(running);
        return NULL;
    }
    module->file.convention = *module_convention(running);
    return running;
}

phasm_network *adopt_lower(struct model_module *module, const struct module *running,
                           const struct codec *codec, struct error *why_not) {
    struct module_request request = adopt_request(module, codec, (struct backend_place){0});
    phasm_network *network = module_lower(running, &request, why_not);
    module->lowered = network != NULL;
    return network;
}

static bool invent_probes(struct model *model, struct error *error) {
    size_t width = codec_value_count(model->codec, SIDE_IN);
    if (!(model->module.probes = calloc(MODULE_PROBES * width + 1, sizeof(double)))) {
        return FAIL_MEMORY(error);
    }
    codec_invent(model->codec, MODULE_PROBES, model->module.probes);
    return true;
}

struct model *adopt_unmeasured(const struct binding *binding, struct model_module *module,
                               double promise, struct error *error) {
    struct model *model = calloc(1, sizeof *model);
    if (!model) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    model->guard = (struct model_guard){.promise = promise, .kept = true, .unmeasured = true};
    if (module) {
        model->module = *module;
        *module = (struct model_module){0};
    }
    if (model_module_is_raw(&model->module)) {
        binding = model->without_isos = binding_without_isos(binding, error);
    }
    if (!binding || !(model->codec = codec_open(binding, error)) ||
        (module && !invent_probes(model, error))) {
        model_free(model);
        return NULL;
    }
    return model;
}
