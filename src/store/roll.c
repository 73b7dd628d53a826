/* Each rank changes its own mark before it reads the others', so of any two that end together, one
 * at least sees that both have. */
#include "store/roll.h"

#include "base/descriptors.h"
#include "base/files.h"
#include "base/machine.h"
#include "base/text.h"
#include "store/names.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define JOBS ".jobs"
#define ENDED "ended"
#define RUNNING "-running-"
#define DUE "-due"
#define DONE "-done"

enum {
    MARK_ATTEMPTS = 4 /* another rank may take or tidy away a folder that was just made */
};

/* Of one file, made of a few numbers. */
struct name {
    char text[96];
};

PRINTF_LIKE(1) static struct name name_of(const char *format, ...) {
    struct name name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

/* If memory ran out, `roll` is null. */
struct folders {
    char *jobs;
    char *job;
    char *ended;
    char *roll;
};

static struct folders folders_of(const struct roll *roll) {
    char *jobs = text_format("%s/" JOBS, roll->root);
    char *job =
        jobs ? text_format("%s/%016" PRIx64 "-%" PRIu32, jobs, roll->job.identity, roll->job.ranks)
             : NULL;
    char *ended = job ? text_format("%s/" ENDED, job) : NULL;
    return (struct folders){
        jobs, job, ended,
        ended ? text_format("%s/%s.roll", job, roll->surrogate ? roll->surrogate : "") : NULL};
}

static void folders_free(const struct folders *folders) {
    free(folders->jobs);
    free(folders->job);
    free(folders->ended);
    free(folders->roll);
}

#define WITH_FOLDERS(roll)                                                                         \
    const struct folders folders __attribute__((cleanup(folders_free))) = folders_of(roll)

/* ---- Marks ---------------------------------------------------------------------------------- */

/* What a mark has between its rank and its process number. */
static struct name running_here(void) {
    return name_of(RUNNING "%016" PRIx64 "-", machine_identity());
}

static struct name running_mark(const struct roll *roll) {
    return name_of("%" PRIu32 "%s%ld-%zu", roll->job.rank, running_here().text, (long)getpid(),
                   roll->instance);
}

static bool add_mark(const char *folder, const char *name, struct error *error) {
    char *path = text_format("%s/%s", folder, name);
    if (!path) {
        return FAIL_MEMORY(error);
    }
    bool added = false;
    for (int attempt = 0; !added && attempt < MARK_ATTEMPTS; attempt++) {
        if (folder_make(folder, error)) {
            int descriptor = descriptor_open(path, O_WRONLY | O_CREAT);
            added = (descriptor >= 0 && close(descriptor) == 0) ||
                    FAIL_WRITE(error, "cannot create %s", path);
        }
    }
    free(path);
    return added;
}

static bool rename_within(const char *folder, const char *from, const char *to) {
    int descriptor = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool renamed = descriptor >= 0 && renameat(descriptor, from, descriptor, to) == 0;
    if (descriptor >= 0) {
        close(descriptor);
    }
    return renamed;
}

static void remove_mark(const char *folder, const char *name) {
    char *path = text_format("%s/%s", folder, name);
    if (path) {
        unlink(path);
    }
    free(path);
}

static void remove_folder(const char *folder) {
    struct names names;
    struct error ignored;
    if (names_list(folder, &names, &ignored)) {
        for (size_t i = 0; i < names.count; i++) {
            remove_mark(folder, names.items[i]);
        }
        names_free(&names);
    }
    rmdir(folder);
}

/* Without this mark the others wait a little longer, and no more. */
static void mark_ended(const struct roll *roll, uint32_t rank) {
    WITH_FOLDERS(roll);
    struct error ignored;
    if (folders.roll) {
        add_mark(folders.ended, name_of("%" PRIu32, rank).text, &ignored);
    }
}

enum state {
    STATE_FOREIGN,
    STATE_ALIVE,
    STATE_ELSEWHERE, /* running on another host, for all that can be told */
    STATE_DEAD,
    STATE_DUE,
    STATE_DONE,
    STATE_ENDED,
};

struct mark {
    enum state state;
    uint32_t rank;
};

static struct mark read_mark(const struct roll *roll, const char *name, const char *here) {
    char *rest = NULL;
    unsigned long rank = strtoul(name, &rest, 10);
    if (rest == name || rank >= roll->job.ranks) {
        return (struct mark){STATE_FOREIGN, 0};
    }
    enum state state = *rest == '\0'                   ? STATE_ENDED
                       : strcmp(rest, DUE) == 0        ? STATE_DUE
                       : strcmp(rest, DONE) == 0       ? STATE_DONE
                       : strstr(rest, RUNNING) == rest ? STATE_ELSEWHERE
                                                       : STATE_FOREIGN;
    if (strstr(rest, here) == rest) {
        pid_t process = (pid_t)strtol(rest + strlen(here), NULL, 10);
        state = process > 0 && (kill(process, 0) == 0 || errno != ESRCH) ? STATE_ALIVE : STATE_DEAD;
    }
    return (struct mark){state, (uint32_t)rank};
}

/* ---- Signing -------------------------------------------------------------------------------- */

/* Jobs without an identity share their folder with those before them. */
static void remove_earlier_marks(const struct roll *roll, const char *folder) {
    struct name here = running_here();
    struct names names;
    struct error ignored;
    if (!names_list(folder, &names, &ignored)) {
        return;
    }
    for (size_t i = 0; i < names.count; i++) {
        struct mark mark = read_mark(roll, names.items[i], here.text);
        if (mark.rank == roll->job.rank &&
            (mark.state == STATE_ELSEWHERE || mark.state == STATE_DEAD)) {
            remove_mark(folder, names.items[i]);
        }
    }
    names_free(&names);
}

bool roll_sign_in(const struct roll *roll, struct error *error) {
    WITH_FOLDERS(roll);
    if (!folders.roll) {
        return FAIL_MEMORY(error);
    }
    remove_mark(folders.ended, name_of("%" PRIu32, roll->job.rank).text);
    if (roll->job.identity == 0) {
        remove_earlier_marks(roll, folders.roll);
    }
    return add_mark(folders.roll, running_mark(roll).text, error);
}

bool roll_sign_out(const struct roll *roll, bool due, struct error *error) {
    WITH_FOLDERS(roll);
    if (!folders.roll) {
        return FAIL_MEMORY(error);
    }
    struct name name = name_of("%" PRIu32 "%s", roll->job.rank, due ? DUE : DONE);
    /* In one step if it can be, so that no listing shows the rank as neither. */
    return rename_within(folders.roll, running_mark(roll).text, name.text) ||
           add_mark(folders.roll, name.text, error);
}

void rolls_end_rank(const struct roll *roll) {
    mark_ended(roll, roll->job.rank);
}

/* ---- Calling -------------------------------------------------------------------------------- */

enum {
    HEARD_ENDED = 1,
    HEARD_SIGNED = 2
};

static void count_mark(const struct roll *roll, struct mark mark, unsigned char *heard,
                       struct roll_call *call) {
    if (mark.state == STATE_FOREIGN) {
        return;
    }
    bool has_ended = heard[mark.rank] & HEARD_ENDED;
    call->unheard -= !heard[mark.rank];
    heard[mark.rank] |= mark.state == STATE_ENDED ? HEARD_ENDED : HEARD_SIGNED;
    call->running += mark.state == STATE_ALIVE || (mark.state == STATE_ELSEWHERE && !has_ended);
    call->due |= mark.state == STATE_DUE || mark.state == STATE_DEAD;
    if (mark.state == STATE_DUE || mark.state == STATE_DONE) {
        call->finished++;
        call->taken &= mark.rank != roll->job.rank;
    } else if (mark.state == STATE_DEAD) {
        call->dead++;
        if (!has_ended) {
            mark_ended(roll, mark.rank);
        }
    }
}

static bool count_marks(const struct roll *roll, const char *folder, unsigned char *heard,
                        struct roll_call *call, struct error *error) {
    struct name here = running_here();
    struct names names;
    if (!names_list(folder, &names, error)) {
        return false;
    }
    for (size_t i = 0; i < names.count; i++) {
        count_mark(roll, read_mark(roll, names.items[i], here.text), heard, call);
    }
    names_free(&names);
    return true;
}

/* A rank signs out before it ends, so the ended ones are read first. */
bool roll_call(const struct roll *roll, struct roll_call *call, struct error *error) {
    *call = (struct roll_call){.taken = true, .unheard = roll->job.ranks};
    WITH_FOLDERS(roll);
    unsigned char *heard = calloc(roll->job.ranks, 1);
    bool called = ((heard && folders.roll) || FAIL_MEMORY(error)) &&
                  count_marks(roll, folders.ended, heard, call, error) &&
                  count_marks(roll, folders.roll, heard, call, error);
    free(heard);
    return called;
}

bool roll_take(const struct roll *roll) {
    WITH_FOLDERS(roll);
    char *own =
        folders.roll ? text_format("%s/.taken-%s", folders.job, running_mark(roll).text) : NULL;
    /* NFS reports a failure when it repeats a request that had succeeded. */
    bool won = own && (rename(folders.roll, own) == 0 || access(own, F_OK) == 0);
    if (won) {
        remove_folder(own);
    }
    free(own);
    return won;
}

static size_t count_names(const char *folder) {
    struct names names;
    struct error ignored;
    size_t count = names_list(folder, &names, &ignored) ? names.count : 0;
    names_free(&names);
    return count;
}

void rolls_tidy(const struct roll *roll) {
    WITH_FOLDERS(roll);
    if (!folders.roll) {
        return;
    }
    if (count_names(folders.job) == 1 && count_names(folders.ended) >= roll->job.ranks) {
        remove_folder(folders.ended);
    }
    /* These fail unless they are empty. */
    rmdir(folders.job);
    rmdir(folders.jobs);
}
