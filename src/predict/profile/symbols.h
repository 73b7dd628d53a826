/* The plugin that names the functions which the sampler found. */
#ifndef PHASM_PREDICT_PROFILE_SYMBOLS_H
#define PHASM_PREDICT_PROFILE_SYMBOLS_H

#include "discover/binary/binary.h"

struct symbols_plugin {
    const char *version;
    struct binary *(*open)(const char *path, struct error *error);
    void (*close)(struct binary *binary);
    /* Null if no symbol holds the address. */
    const char *(*name_at)(struct binary *binary, uint64_t address, struct arena *arena);
};

#endif
