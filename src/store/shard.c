/* Appends rows to a shard: first the data, then the count that makes them part of the array. */
#include "store/shard.h"

#include "base/descriptors.h"
#include "base/files.h"
#include "base/temporary.h"
#include "base/text.h"
#include "store/claim.h"
#include "store/names.h"
#include "store/shard_format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    /* What is left of a disk for the host's own output: this much, or this share if it is less. */
    RESERVED_BYTES = 256 << 20,
    RESERVED_SHARE = 20,
    /* Asking a network file system for its free space is slow, so one answer covers this much. */
    BYTES_PER_SPACE_CHECK = 4 << 20,
};

struct shard {
    char *folder; /* that holds it */
    uint64_t fingerprint;
    size_t row_bytes;
    char *header;
    size_t header_bytes;
    size_t count_offset;

    bool expendable;
    bool started; /* `path` names this writer's file */
    char *path;
    uint64_t rows;
    uint64_t allowance; /* bytes that may be written before free space is checked again */
};

struct shard *shard_new(const char *folder, const struct binding *binding, enum shard_kind kind,
                        unsigned version, struct error *error) {
    struct npy_header header;
    if (!shard_header(binding, kind, &header, error)) {
        return NULL;
    }
    struct shard *shard = calloc(1, sizeof *shard);
    if (shard) {
        shard->folder = shard_folder(folder, kind, version);
        shard->fingerprint = binding->fingerprint;
        shard->row_bytes = shard_row_bytes(binding, kind);
        shard->header = npy_print(&header, &shard->count_offset);
        shard->header_bytes = header.data_offset;
    }
    free(header.fields);
    if (!shard || !shard->folder || !shard->header) {
        shard_free(shard);
        error_set(error, PHASM_ERROR_MEMORY, "out of memory");
        return NULL;
    }
    return shard;
}

void shard_make_expendable(struct shard *shard) {
    shard->expendable = true;
}

static bool reserve_space(struct shard *shard, uint64_t bytes, struct error *error) {
    if (bytes <= shard->allowance) {
        shard->allowance -= bytes;
        return true;
    }
    uint64_t spare = UINT64_MAX;
    struct statvfs disk;
    /* Some file systems report no size at all. */
    if (statvfs(shard->folder, &disk) == 0 && disk.f_blocks > 0) {
        uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
        uint64_t share = (uint64_t)disk.f_blocks * disk.f_frsize / RESERVED_SHARE;
        uint64_t reserved = share < RESERVED_BYTES ? share : RESERVED_BYTES;
        if (available < reserved + bytes) {
            return FAIL(error, PHASM_ERROR_FILE,
                        "the disk of %s is nearly full; free some space, or set PHASM_DIR",
                        shard->folder);
        }
        spare = available - reserved - bytes;
    }
    /* Near the limit a writer takes a small part of what is spare, since others may be writing. */
    shard->allowance = spare / 64 < BYTES_PER_SPACE_CHECK ? spare / 64 : BYTES_PER_SPACE_CHECK;
    return true;
}

static off_t end_of_rows(const struct shard *shard) {
    return (off_t)(shard->header_bytes + shard->rows * shard->row_bytes);
}

static bool write_header(const struct shard *shard, char **temporary, struct error *error) {
    char *beside = text_format("%s/", shard->folder);
    if (!beside) {
        return FAIL_MEMORY(error);
    }
    int descriptor = temporary_create(beside, temporary);
    bool created =
        descriptor >= 0 || FAIL_WRITE(error, "cannot create a file in %s", shard->folder);
    free(beside);
    if (!created) {
        return false;
    }
    bool written =
        file_write_at(descriptor, shard->folder, shard->header, shard->header_bytes, 0, error);
    if (close(descriptor) != 0 && written) {
        written = FAIL_ERRNO(error, "cannot write to %s", shard->folder);
    }
    if (!written) {
        unlink(*temporary);
    }
    return written;
}

/* The file gets its name only when it is a whole, empty array. */
static bool start_file(struct shard *shard, struct error *error) {
    shard->started = false;
    shard->rows = 0;
    char *temporary = NULL;
    struct shard_name name;
    enum claim claim = CLAIM_TAKEN;
    while (claim == CLAIM_TAKEN && write_header(shard, &temporary, error)) {
        name = shard_name_new(shard->fingerprint, shard->expendable);
        claim = claim_name(temporary, shard->folder, name.text, error);
        if (claim != CLAIM_WON) {
            unlink(temporary);
        }
    }
    free(temporary);
    if (claim != CLAIM_WON) {
        return false;
    }
    free(shard->path);
    shard->path = text_format("%s/%s", shard->folder, name.text);
    shard->started = shard->path != NULL;
    return shard->started || FAIL_MEMORY(error);
}

/* Fails for a file that someone has cut or saved anew, where appending would leave false rows. */
static int open_unchanged(const struct shard *shard, struct error *error) {
    int descriptor = descriptor_open(shard->path, O_WRONLY | O_NONBLOCK);
    if (descriptor < 0) {
        error_set_errno(error, "cannot open %s", shard->path);
    } else if (lseek(descriptor, 0, SEEK_END) != end_of_rows(shard)) {
        error_set(error, PHASM_ERROR_FILE, "another program is changing %s", shard->path);
        close(descriptor);
        return -1;
    }
    return descriptor;
}

static bool write_rows(const struct shard *shard, int descriptor, const void *rows, size_t count,
                       struct error *error) {
    off_t end = end_of_rows(shard);
    if (!file_write_at(descriptor, shard->path, rows, count * shard->row_bytes, end, error)) {
        /* Gives the space back. If that fails too, the next append starts another file. */
        (void)!ftruncate(descriptor, end);
        return false;
    }
    struct npy_count total = npy_count(shard->rows + count);
    return file_write_at(descriptor, shard->path, total.digits, NPY_COUNT_DIGITS,
                         (off_t)shard->count_offset, error);
}

bool shard_append(struct shard *shard, const void *rows, size_t count, struct error *error) {
    if (count == 0) {
        return true;
    }
    int descriptor = shard->started ? open_unchanged(shard, error) : -1;
    bool ready = (descriptor >= 0 || folder_make(shard->folder, error)) &&
                 reserve_space(shard, count * shard->row_bytes, error);
    if (ready && descriptor < 0 && start_file(shard, error)) {
        descriptor = open_unchanged(shard, error);
    }
    if (descriptor < 0) {
        return false;
    }
    bool written = ready && write_rows(shard, descriptor, rows, count, error);
    /* A network file system reports a full quota here. */
    if (close(descriptor) != 0 && errno != EINTR && written) {
        written = FAIL_ERRNO(error, "cannot write %s", shard->path);
    }
    shard->rows += written ? count : 0;
    return written;
}

bool shard_replace_all(struct shard *shard, const void *rows, size_t count, struct error *error) {
    struct names names;
    bool cleared = names_list(shard->folder, &names, error);
    for (size_t i = 0; cleared && i < names.count; i++) {
        uint64_t fingerprint = 0;
        char *path = text_format("%s/%s", shard->folder, names.items[i]);
        cleared = !shard_name_fingerprint(names.items[i], &fingerprint) ||
                  (path && unlink(path) == 0) ||
                  FAIL_ERRNO(error, "cannot remove %s", names.items[i]);
        free(path);
    }
    names_free(&names);
    return cleared && shard_append(shard, rows, count, error);
}

void shard_restart(struct shard *shard) {
    shard->started = false;
    shard->allowance = 0;
}

void shard_free(struct shard *shard) {
    if (shard) {
        free(shard->folder);
        free(shard->header);
        free(shard->path);
        free(shard);
    }
}
