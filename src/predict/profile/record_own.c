/* The command's side of phasm's own sampler: makes its tally, and turns that into a profile. */
#include "agent/sampler/tally.h"
#include "base/files.h"
#include "base/installation.h"
#include "base/log.h"
#include "predict/profile/names.h"
#include "predict/profile/record.h"
#include "predict/profile/symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define SAMPLER_FILE "libphasm_sampler.so"

enum {
    DEEPEST = 4096 /* beyond what the sampler writes: the program may have written over its tally */
};

struct conversion {
    const struct tally *tally;
    const struct symbols_plugin *symbols;
    struct profile *profile;
    struct binary *binaries[TALLY_OBJECTS];
    const char *paths[TALLY_OBJECTS]; /* null until it has been opened */
    uint32_t nodes[TALLY_NODES];      /* the profile's, or ROOT until it is made */
};

static bool check_installation(struct samples_file *file, struct error *error) {
    char *path = installation_path(INSTALLED_PLUGINS, SAMPLER_FILE);
    bool is_there = path && access(path, F_OK) == 0;
    free(path);
    static const struct plugin_request request = {"symbols", "libdw", "libdw-dev",
                                                  ", or install linux-perf", 0};
    return (is_there || FAIL(error, PHASM_ERROR_BACKEND,
                             "this phasm has no sampler of its own, which needs x86-64 and glibc "
                             "2.35; install linux-perf")) &&
           (file->symbols = installation_plugin(&request, error));
}

/* Its blocks are allotted now, since a full disk would later end the program with SIGBUS. */
static bool make_tally(const char *path, struct samples_file *file, struct error *error) {
    file->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (file->descriptor >= 0 || FAIL_ERRNO(error, "cannot make %s", path)) &&
           file_write_at(file->descriptor, path, "", 1, sizeof(struct tally) - 1, error) &&
           ((errno = posix_fallocate(file->descriptor, 0, sizeof(struct tally))) == 0 ||
            FAIL_ERRNO(error, "needs a TMPDIR with room, but cannot fill %s", path));
}

bool own_sampler_prepare(struct program *program, struct samples_file *file, struct error *error) {
    char *path = text_format("%s/tally", program->folder);
    bool is_ready = (path || FAIL_MEMORY(error)) && check_installation(file, error) &&
                    make_tally(path, file, error) &&
                    program_set(program, TALLY_VARIABLE, path, error) &&
                    program_preload(program, SAMPLER_FILE, error);
    free(path);
    return is_ready;
}

static uint32_t function_of(struct conversion *conversion, struct tally_call call) {
    struct arena *arena = &conversion->profile->arena;
    const char **path = &conversion->paths[call.object];
    struct binary **binary = &conversion->binaries[call.object];
    if (!*path) {
        *path = arena_format(arena, "%.*s", TALLY_PATH_BYTES - 1,
                             conversion->tally->objects[call.object].path);
        struct error error;
        if (**path == '/' && !(*binary = conversion->symbols->open(*path, &error))) {
            log_message(PHASM_LOG_ERROR, "warning: %s; its functions have no names", error.text);
        }
    }
    const char *name = *binary ? conversion->symbols->name_at(*binary, call.address, arena) : NULL;
    if (!name) {
        name = call.address ? arena_format(arena, "0x%" PRIx32, call.address) : UNKNOWN_NAME;
    }
    return profile_function(conversion->profile, span_of(name), span_of(*path));
}

static uint32_t node_of(struct conversion *conversion, uint32_t slot, int depth) {
    struct profile *profile = conversion->profile;
    if (slot == TALLY_ROOT) {
        return ROOT;
    }
    if (slot > TALLY_ROOT || depth > DEEPEST) {
        return tree_child(&profile->tree, &profile->arena, ROOT,
                          profile_function(profile, span_of(CUT_NAME), span_of("")));
    }
    if (conversion->nodes[slot] == ROOT) {
        struct tally_call call = tally_call(conversion->tally->nodes[slot].key);
        uint32_t parent = node_of(conversion, call.parent, depth + 1);
        conversion->nodes[slot] =
            tree_child(&profile->tree, &profile->arena, parent, function_of(conversion, call));
    }
    return conversion->nodes[slot];
}

bool own_sampler_read(const struct samples_file *file, struct profile *profile, double *seconds,
                      struct error *error) {
    struct tally *tally = mmap(NULL, sizeof *tally, PROT_READ, MAP_SHARED, file->descriptor, 0);
    if (tally == MAP_FAILED) {
        return FAIL_ERRNO(error, "cannot read the samples");
    }
    struct conversion *conversion = ARENA_NEW(&profile->arena, struct conversion, 1);
    conversion->tally = tally;
    conversion->symbols = file->symbols;
    conversion->profile = profile;
    for (uint32_t slot = 0; slot < TALLY_NODES; slot++) {
        double samples = (double)tally->nodes[slot].samples;
        if (samples > 0) {
            profile_count(profile, node_of(conversion, slot, 0), samples, samples);
        }
    }
    if (tally->crowded > 0) {
        log_message(PHASM_LOG_ERROR,
                    "warning: %" PRIu64
                    " samples lack their inner calls, since the sampler's table of %d "
                    "paths was full; profile a shorter run, or use perf",
                    (uint64_t)tally->crowded, TALLY_NODES);
    }
    *seconds = 1e-9 * (double)tally->nanoseconds;
    for (size_t i = 0; i < TALLY_OBJECTS; i++) {
        file->symbols->close(conversion->binaries[i]);
    }
    munmap(tally, sizeof *tally);
    return true;
}
