/* Keeps a surrogate's folder to one binding, by moving the shards of others aside. */
#include "store/folder.h"

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "store/checksum.h"
#include "store/shard_format.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char *aside_folder(const char *folder, uint64_t fingerprint) {
    return text_format("%s/" FOLDER_SET_ASIDE "/%s", folder, fingerprint_text(fingerprint).digits);
}

/* A name that is taken grows until it is not. Another process may be moving the same file. */
static bool move_shard(const char *from, const char *to, const char *name, size_t *moved,
                       struct error *error) {
    char *source = text_format("%s/%s", from, name);
    char *target = text_format("%s/%s", to, name);
    struct stat status;
    while (target && lstat(target, &status) == 0) {
        int stem = (int)(strlen(target) - strlen(SHARD_ENDING));
        char *longer = text_format("%.*s_" SHARD_ENDING, stem, target);
        free(target);
        target = longer;
    }
    bool done = source && target ? folder_make(to, error) : FAIL_MEMORY(error);
    if (done && rename(source, target) == 0) {
        ++*moved;
    } else if (done && errno != ENOENT) {
        done = FAIL_ERRNO(error, "cannot move %s to %s", source, to);
    }
    free(source);
    free(target);
    return done;
}

static bool set_shards_aside(const char *folder, const char *captures,
                             const struct binding *binding, struct error *error) {
    struct names names;
    bool done = names_list(captures, &names, error);
    size_t moved = 0;
    for (size_t i = 0; done && i < names.count; i++) {
        uint64_t fingerprint = 0;
        if (shard_name_fingerprint(names.items[i], &fingerprint) &&
            fingerprint != binding->fingerprint) {
            char *aside = aside_folder(folder, fingerprint);
            done = aside ? move_shard(captures, aside, names.items[i], &moved, error)
                         : FAIL_MEMORY(error);
            free(aside);
        }
    }
    names_free(&names);
    if (moved > 0) {
        log_message(PHASM_LOG_INFO,
                    "%s: the binding has changed; moved %zu earlier capture file%s to "
                    "%s/" FOLDER_SET_ASIDE,
                    binding->name, moved, moved == 1 ? "" : "s", folder);
    }
    return done;
}

static bool bring_shards_back(const char *folder, const char *captures,
                              const struct binding *binding, struct error *error) {
    char *aside = aside_folder(folder, binding->fingerprint);
    struct names names = {0};
    bool done = aside ? names_list(aside, &names, error) : FAIL_MEMORY(error);
    size_t moved = 0;
    for (size_t i = 0; done && i < names.count; i++) {
        uint64_t fingerprint = 0;
        if (shard_name_fingerprint(names.items[i], &fingerprint) &&
            fingerprint == binding->fingerprint) {
            done = move_shard(aside, captures, names.items[i], &moved, error);
        }
    }
    if (moved > 0) {
        log_message(PHASM_LOG_INFO, "%s: brought back %zu capture file%s of this binding from %s",
                    binding->name, moved, moved == 1 ? "" : "s", aside);
    }
    names_free(&names);
    free(aside);
    return done;
}

static bool write_in(const char *folder, const char *name, struct span contents,
                     struct error *error) {
    char *path = folder ? text_format("%s/%s", folder, name) : NULL;
    bool written = path ? folder_make(folder, error) &&
                              file_replace(path, contents.start, contents.length, error)
                        : FAIL_MEMORY(error);
    free(path);
    return written;
}

/* Copies a binding.json that is about to be replaced, unless it describes the same rows. */
static bool keep_binding(const char *folder, struct span earlier, const struct binding *binding,
                         struct error *error) {
    struct error cause;
    struct binding *parsed = binding_parse(earlier.start, earlier.length, &cause);
    char *aside = NULL;
    bool kept = true;
    if (!parsed && cause.result == PHASM_ERROR_MEMORY) {
        kept = FAIL_MEMORY(error);
    } else if (!parsed) {
        char name[32];
        snprintf(name, sizeof name, "unreadable-%08x.json",
                 (unsigned)checksum_crc32(earlier.start, earlier.length));
        aside = text_format("%s/" FOLDER_SET_ASIDE, folder);
        kept = write_in(aside, name, earlier, error);
        if (kept) {
            log_message(PHASM_LOG_INFO, "%s: cannot use " FOLDER_BINDING " (%s); kept it as %s/%s",
                        binding->name, cause.text, aside, name);
        }
    } else if (parsed->fingerprint != binding->fingerprint) {
        aside = aside_folder(folder, parsed->fingerprint);
        kept = write_in(aside, FOLDER_BINDING, earlier, error);
    }
    binding_free(parsed);
    free(aside);
    return kept;
}

static bool update_binding(const char *folder, const struct binding *binding, struct error *error) {
    char *path = text_format("%s/" FOLDER_BINDING, folder);
    char *current = binding_print(binding, PHASM_FORMAT_JSON);
    char *earlier = NULL;
    size_t size = 0;
    bool done = (path && current) || FAIL_MEMORY(error);
    if (done && name_exists(folder, FOLDER_BINDING)) {
        earlier = file_read(path, BINDING_MAX_JSON_BYTES, &size, error);
        done = earlier != NULL;
    }
    if (done && !(earlier && size == strlen(current) && memcmp(earlier, current, size) == 0)) {
        done = (!earlier || keep_binding(folder, (struct span){earlier, size}, binding, error)) &&
               file_replace(path, current, strlen(current), error);
    }
    free(path);
    free(current);
    free(earlier);
    return done;
}

bool folder_prepare(const char *folder, const struct binding *binding, struct error *error) {
    char *captures = text_format("%s/" FOLDER_CAPTURES, folder);
    if (!captures) {
        return FAIL_MEMORY(error);
    }
    bool ready = folder_make(captures, error) && update_binding(folder, binding, error) &&
                 set_shards_aside(folder, captures, binding, error) &&
                 bring_shards_back(folder, captures, binding, error);
    free(captures);
    return ready;
}

bool folder_introduce(const char *folder, const struct binding *binding, struct error *error) {
    return name_exists(folder, FOLDER_BINDING) ||
           (folder_make(folder, error) && update_binding(folder, binding, error));
}

struct binding *folder_binding(const char *folder, struct error *error) {
    if (!name_exists(folder, FOLDER_BINDING)) {
        error_set(error, PHASM_ERROR_FILE,
                  "there is no " FOLDER_BINDING " in %s; run with PHASM_CALL_MODE=capture first",
                  folder);
        return NULL;
    }
    char *path = text_format("%s/" FOLDER_BINDING, folder);
    struct binding *binding = path || FAIL_MEMORY(error) ? binding_read(path, error) : NULL;
    free(path);
    return binding;
}

bool folder_binding_if_any(const char *folder, struct binding **binding, struct error *error) {
    bool exists = name_exists(folder, FOLDER_BINDING);
    *binding = exists ? folder_binding(folder, error) : NULL;
    return *binding || !exists;
}

bool folder_surrogates(const char *directory, struct names *names, struct error *error) {
    if (!names_list(directory, names, error)) {
        return false;
    }
    size_t kept = 0;
    bool complete = true;
    for (size_t i = 0; i < names->count; i++) {
        char *name = names->items[i];
        char *folder = text_format("%s/%s", directory, name);
        complete &= folder != NULL;
        struct error not_a_name;
        if (folder && binding_check_name(name, &not_a_name) &&
            (name_exists(folder, FOLDER_BINDING) || name_exists(folder, FOLDER_CAPTURES) ||
             name_exists(folder, FOLDER_MODELS))) {
            names->items[kept++] = name;
        } else {
            free(name);
        }
        free(folder);
    }
    names->count = kept;
    if (!complete) {
        names_free(names);
    }
    return complete || FAIL_MEMORY(error);
}
