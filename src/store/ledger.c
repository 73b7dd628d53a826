/* Paces the rounds of adapt mode. The lock is a POSIX record lock, the kind that network file
 * systems support best. */
#include "store/ledger.h"

#include "base/descriptors.h"
#include "base/files.h"
#include "base/json.h"
#include "store/captures.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define LEDGER_FILE "adapt.json"
#define LOCK_FILE "adapt.lock"
#define FORMAT "phasm-adapt"

enum {
    MOST_FILE_BYTES = 1 << 12,
    /* A few more than a promise needs, in units of the calls in which it allows one wrong answer.
     */
    ROWS_PER_ALLOWED_ERROR = 15,
    /* New rows must be 1 in this many of the old ones to sway a network, */
    OLD_ROWS_PER_NEW = 8,
    NEW_ROWS_PER_LIMIT = 16, /* but no more than this part of PHASM_CAPTURE_LIMIT is asked for. */
    /* Each setback doubles the rest, until fruitless training takes 1 part in 2^this of the time.
     */
    MOST_DOUBLINGS = 6,
};

static double date_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

struct ledger ledger_read(const char *folder) {
    struct error unused;
    size_t size = 0;
    char *path = text_format("%s/" LEDGER_FILE, folder);
    char *text = path ? file_read(path, MOST_FILE_BYTES, &size, &unused) : NULL;
    cJSON *document = text ? json_parse(text, size, &unused) : NULL;
    struct json root = {.value = document};
    struct ledger ledger;
    bool whole = document && json_check_format(&root, FORMAT, 1, &unused) &&
                 json_size(json_member(&root, "rounds"), &ledger.rounds, &unused) &&
                 json_size(json_member(&root, "rows"), &ledger.rows, &unused) &&
                 json_size(json_member(&root, "setbacks"), &ledger.setbacks, &unused) &&
                 json_number(json_member(&root, "ended"), &ledger.ended, &unused) &&
                 json_number(json_member(&root, "rest"), &ledger.rest, &unused) &&
                 isfinite(ledger.ended + ledger.rest);
    json_free(document);
    free(text);
    free(path);
    return whole ? ledger : (struct ledger){0};
}

bool ledger_enter(const char *folder, struct ledger ledger, size_t rows, bool stored,
                  double seconds, struct error *error) {
    size_t setbacks = stored ? 0 : ledger.setbacks + 1;
    struct json_writer writer = {0};
    cJSON *root = json_add_object(&writer, NULL, NULL);
    json_add_string(&writer, root, "format", FORMAT);
    json_add_integer(&writer, root, "version", 1);
    json_add_integer(&writer, root, "rounds", (int64_t)ledger.rounds + 1);
    json_add_integer(&writer, root, "rows", (int64_t)rows);
    json_add_integer(&writer, root, "setbacks", (int64_t)setbacks);
    json_add_number(&writer, root, "ended", date_seconds());
    json_add_number(&writer, root, "rest",
                    fmax(1, seconds) * (exp2(fmin((double)setbacks, MOST_DOUBLINGS)) - 1));
    char *text = json_finish(&writer, true);
    char *path = text_format("%s/" LEDGER_FILE, folder);
    bool written =
        text && path ? file_replace(path, text, strlen(text), error) : FAIL_MEMORY(error);
    free(path);
    free(text);
    return written;
}

size_t ledger_fewest_rows(const struct settings *settings) {
    return (size_t)fmax(LEDGER_FEWEST_ROWS, ROWS_PER_ALLOWED_ERROR / (1 - settings->promise));
}

size_t ledger_rows_needed(const struct ledger *ledger, const struct binding *binding,
                          const struct settings *settings) {
    size_t fewest = ledger_fewest_rows(settings);
    size_t most = settings->capture_limit / NEW_ROWS_PER_LIMIT / binding->row_bytes;
    size_t needed = ledger->rows / OLD_ROWS_PER_NEW;
    needed = needed < most ? needed : most;
    return needed > fewest ? needed : fewest;
}

/* A date far in the future is another machine's wrong clock. Fewer rows than were entered mean that
 * captures were removed, and then all count as new. */
bool ledger_is_due(const char *folder, const struct ledger *ledger, const struct binding *binding,
                   const struct settings *settings) {
    if (fabs(date_seconds() - ledger->ended) < ledger->rest) {
        return false;
    }
    size_t rows = captures_count_quietly(folder, binding);
    return rows < ledger->rows
               ? rows >= ledger_fewest_rows(settings)
               : rows - ledger->rows >= ledger_rows_needed(ledger, binding, settings);
}

static int open_lock(const char *folder) {
    char *path = text_format("%s/" LOCK_FILE, folder);
    int descriptor = path ? descriptor_open(path, O_RDWR | O_CREAT | O_NONBLOCK) : -1;
    free(path);
    return descriptor;
}

enum lock_state ledger_lock(const char *folder, int *descriptor) {
    if ((*descriptor = open_lock(folder)) < 0) {
        return LOCK_UNSUPPORTED;
    }
    if (fcntl(*descriptor, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0) {
        return LOCK_FREE;
    }
    enum lock_state state = errno == EACCES || errno == EAGAIN ? LOCK_TAKEN : LOCK_UNSUPPORTED;
    close(*descriptor);
    *descriptor = -1;
    return state;
}

enum lock_state ledger_peek_at_lock(const char *folder) {
    int descriptor = open_lock(folder);
    if (descriptor < 0) {
        return LOCK_UNSUPPORTED;
    }
    struct flock lock = {.l_type = F_WRLCK};
    bool known = fcntl(descriptor, F_GETLK, &lock) == 0;
    close(descriptor);
    return !known ? LOCK_UNSUPPORTED : lock.l_type == F_UNLCK ? LOCK_FREE : LOCK_TAKEN;
}
