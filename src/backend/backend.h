/* Finds and loads the plugin that holds libtorch, and runs dense networks through it. Every
 * function is safe from any thread, and leaves the host's thread counts, floating-point
 * environment, locale, signal handlers and errno as they were. */
#ifndef PHASM_BACKEND_BACKEND_H
#define PHASM_BACKEND_BACKEND_H

#include "base/settings.h"

#include <phasm/backend.h>

#include <string.h>

#define BACKEND_PLUGIN_FILE "libphasm_torch.so"

/* `plugin_path` is null, or a list of folders and plugin files separated by colons, searched before
 * this installation. The first plugin to load serves the whole process and is never unloaded, so
 * later calls are cheap and ignore the path. Null on failure. */
const phasm_backend *backend_load(const char *plugin_path, struct error *error);

/* Only for a program that owns its process, such as the phasm command, before it starts a thread or
 * loads the plugin. Sets environment variables, unless they are set, so that OpenBLAS starts no
 * idle threads and does not take a CPU newer than itself for a very old one. */
void backend_prepare_process(void);

/* Where libtorch is to compute. */
struct backend_place {
    const char *plugin_path; /* as for backend_load */
    const char *device;      /* "cpu", "cuda", "cuda:N", or null for "cpu" */
    int threads;             /* 0 means 1 */
};

/* It points into the settings. */
static inline struct backend_place backend_place_of(const struct settings *settings) {
    return (struct backend_place){settings->plugin_path, settings->device, settings->threads};
}

static inline bool backend_place_is_gpu(struct backend_place place) {
    return place.device && strcmp(place.device, "cpu") != 0;
}

struct backend_model;

/* Loads the plugin and copies the network to the device. `guard` is as for engine_new_guarded. Null
 * on failure. */
struct backend_model *backend_model_new(const phasm_network *network, const phasm_layer *guard,
                                        const struct backend_place *place, struct error *error);

/* The arrays hold `rows` rows, one after another. `scores` is null, or gets what engine_score would
 * give for each. Any number of threads may share a model. */
bool backend_model_run(const struct backend_model *model, const float *inputs, size_t rows,
                       float *outputs, float *scores, struct error *error);

/* Accepts null. Do not call it while the process exits, when libtorch may be gone already. */
void backend_model_free(struct backend_model *model);

#endif
