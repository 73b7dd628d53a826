/* A batch is cut into stretches, and each core is a *lane* that works through one at a time. A
 * worker runs a *stint*: samples of that stretch in order, until they end or it does.
 *
 * Only a stint's first sample meets the program as the live call found it. So the last that
 * finished is run again by a fresh worker, and must give the same bits. If it does not, every
 * sample from then on has a worker to itself. A later sample that ends its worker is also run again
 * as a first. */
#include "explore/crew.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/order.h"
#include "explore/confine.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Unless the user sets a limit, a sample has hung after so many times the mean of the others, or
 * the time of the very first, which has the original's set-up in it as each worker's first does. */
#define MEAN_FACTOR 100
#define FIRST_FACTOR 10
#define LEAST_SECONDS 1.0
#define FIRST_SECONDS 60.0 /* while none has finished */

/* Time is counted in ticks of at most this length, so that a job that is suspended has not hung. */
#define TICK_SECONDS 0.05

enum {
    STRETCHES_PER_LANE = 2, /* at least, so that the lanes end at about the same time */
    MOST_CORES = 8192,
};

/* These two lie in shared memory. A lane's check has a slot after those of the samples. */
struct slot {
    float seconds;
    unsigned char fate;
};

struct progress {
    _Alignas(64) atomic_size_t ended; /* samples of the stint */
};

struct lane {
    size_t first;  /* of the stint */
    size_t end;    /* of the stretch; the lane is idle once `first` gets there */
    size_t resume; /* during a check: where the stretch goes on after it */
    size_t checked;
    bool is_checking;

    pid_t worker;  /* 0 for none */
    int lifeline;  /* the writing end of its pipe */
    size_t ended;  /* as last seen, */
    double waited; /* and for how long */
};

struct crew {
    const struct binding *binding;
    struct explore_settings settings;
    size_t capacity;
    size_t lane_count;
    struct lane *lanes;
    struct progress *progress;
    struct slot *slots;
    char *rows;

    struct samples samples;
    bool *settled;
    size_t handed_out;
    size_t delivered;
    double seconds; /* of the samples that finished */
    size_t finished;
    double first_seconds;

    /* In a worker. */
    const struct lane *own;
    size_t current;
    uint64_t start;
};

static size_t allowed_cores(void) {
    cpu_set_t cores[MOST_CORES / CPU_SETSIZE];
    return sched_getaffinity(0, sizeof cores, cores) == 0 ? (size_t)CPU_COUNT_S(sizeof cores, cores)
                                                          : 1;
}

/* A launcher may bind each rank to a whole socket, or not at all. */
static size_t own_cores(const struct launch *job) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    if (job->ranks_here <= 1 || online < 1) {
        return allowed_cores();
    }
    size_t share = (size_t)online / job->ranks_here;
    return share > 0 ? smaller(share, allowed_cores()) : 1;
}

struct crew *crew_new(const struct binding *binding, const struct settings *settings,
                      size_t capacity, struct error *error) {
    int workers = settings->explore.workers;
    size_t lanes = workers > 0 ? (size_t)workers : own_cores(&settings->job);
    size_t slots = capacity + lanes;
    struct crew *crew =
        calloc(1, sizeof *crew + lanes * sizeof(struct lane) + capacity * sizeof(bool));
    struct progress *shared =
        mmap(NULL, lanes * sizeof *shared + slots * (sizeof(struct slot) + binding->row_bytes),
             PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!crew || shared == MAP_FAILED) {
        free(crew);
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *crew = (struct crew){binding,
                          settings->explore,
                          capacity,
                          lanes,
                          (struct lane *)(void *)(crew + 1),
                          shared,
                          .slots = (struct slot *)(void *)(shared + lanes)};
    crew->rows = (char *)(crew->slots + slots);
    crew->settled = (bool *)(crew->lanes + lanes);
    return crew;
}

void crew_begin(struct crew *crew, struct samples samples) {
    crew->samples = samples;
    crew->handed_out = crew->delivered = 0;
    memset(crew->settled, 0, samples.count * sizeof *crew->settled);
}

static size_t index_of(const struct crew *crew, const struct lane *lane) {
    return (size_t)(lane - crew->lanes);
}

static size_t slot_of(const struct crew *crew, const struct lane *lane, size_t sample) {
    return lane->is_checking ? crew->capacity + index_of(crew, lane) : sample;
}

static char *row_in(const struct crew *crew, size_t slot) {
    return crew->rows + slot * crew->binding->row_bytes;
}

/* ---- In a worker ---------------------------------------------------------------------------- */

const char *crew_inputs(const struct crew *crew) {
    return crew->samples.rows + crew->current * crew->binding->row_bytes;
}

char *crew_row(const struct crew *crew) {
    return row_in(crew, slot_of(crew, crew->own, crew->current));
}

void crew_report_start(struct crew *crew) {
    crew->slots[slot_of(crew, crew->own, crew->current)].fate =
        FATE_CRASHED; /* until it is known */
    crew->start = clock_nanoseconds();
}

void crew_report(struct crew *crew, enum fate fate) {
    const struct lane *lane = crew->own;
    crew->slots[slot_of(crew, lane, crew->current++)] =
        (struct slot){1e-9F * (float)(clock_nanoseconds() - crew->start), (unsigned char)fate};
    if (fate != FATE_FINISHED) {
        _exit(EXIT_FAILURE);
    }
    crew->progress[index_of(crew, lane)].ended++;
    if (lane->is_checking || crew->current == lane->end) {
        _exit(EXIT_SUCCESS);
    }
}

/* ---- Starting stints ------------------------------------------------------------------------ */

static void hand_out(struct crew *crew, struct lane *lane) {
    size_t even = crew->samples.count / (STRETCHES_PER_LANE * crew->lane_count) + 1;
    size_t length = smaller(even, (size_t)crew->settings.worker_samples);
    lane->first = crew->handed_out;
    lane->end = crew->handed_out = smaller(crew->handed_out + length, crew->samples.count);
}

/* As fork. */
static pid_t start_stint(struct crew *crew, struct lane *lane) {
    size_t first = lane->is_checking ? lane->checked : lane->first;
    for (size_t i = first; i < (lane->is_checking ? first + 1 : lane->end); i++) {
        crew->slots[slot_of(crew, lane, i)].fate = FATE_REFUSED;
    }
    crew->progress[index_of(crew, lane)].ended = lane->ended = 0;
    lane->waited = 0;
    int lifeline[2];
    if (pipe(lifeline) != 0) {
        return -1;
    }
    pid_t director = getpid();
    pid_t worker = fork();
    if (worker == 0) {
        confine_worker(director, lifeline[0]);
        crew->own = lane;
        crew->current = first;
        return 0;
    }
    close(lifeline[0]);
    if (worker < 0) {
        close(lifeline[1]);
    }
    lane->lifeline = lifeline[1];
    lane->worker = worker > 0 ? worker : 0;
    return worker;
}

/* Where processes are scarce, fewer workers will do. */
static enum crew_event fill_lanes(struct crew *crew, struct error *error) {
    bool any = false;
    for (struct lane *lane = crew->lanes; lane < crew->lanes + crew->lane_count; lane++) {
        if (lane->first == lane->end) {
            hand_out(crew, lane);
        }
        if (!lane->worker && lane->first < lane->end && start_stint(crew, lane) == 0) {
            return CREW_IN_WORKER;
        }
        any |= lane->worker > 0;
    }
    return any || FAIL_ERRNO(error, "set PHASM_WORKERS=0, since no worker can be forked")
               ? CREW_RESULT
               : CREW_FAILED;
}

/* ---- Ending them ---------------------------------------------------------------------------- */

/* Returns its status. Its number is its own until it is reaped. */
static int end_worker(struct lane *lane) {
    int status = 0;
    kill(lane->worker, SIGKILL);
    kill(-lane->worker, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(lane->worker, &status, 0));
    close(lane->lifeline);
    lane->worker = 0;
    return status;
}

void crew_stop(struct crew *crew) {
    for (struct lane *lane = crew->lanes; lane < crew->lanes + crew->lane_count; lane++) {
        if (lane->worker) {
            end_worker(lane);
        }
        *lane = (struct lane){0};
    }
}

static void settle(struct crew *crew, struct lane *lane, size_t end) {
    for (; lane->first < end; lane->first++) {
        crew->settled[lane->first] = true;
        if (crew->slots[lane->first].fate == FATE_FINISHED) {
            crew->seconds += (double)crew->slots[lane->first].seconds;
            crew->first_seconds = crew->finished++ ? crew->first_seconds : crew->seconds;
        }
    }
}

static void isolate_samples(struct crew *crew) {
    log_message(
        PHASM_LOG_ERROR,
        "%s: warning: the original's answer depends on the calls before it, so each sample gets a "
        "fresh worker, and the model will know only the state at this call; bind what the original "
        "remembers, or confirm the model in validate mode",
        crew->binding->name);
    crew_stop(crew);
    crew->settings.worker_samples = 1;
    crew->handed_out = crew->delivered;
    memset(crew->settled, 0, crew->samples.count * sizeof *crew->settled);
}

static void end_check(struct crew *crew, struct lane *lane, bool finished) {
    const char *again = row_in(crew, slot_of(crew, lane, 0));
    lane->is_checking = false;
    if (finished && memcmp(again, row_in(crew, lane->checked), crew->binding->row_bytes) == 0) {
        settle(crew, lane, lane->resume);
    } else {
        isolate_samples(crew);
    }
}

static void end_stint(struct crew *crew, struct lane *lane, bool hung) {
    int status = end_worker(lane);
    size_t finished = smaller(crew->progress[index_of(crew, lane)].ended, lane->end - lane->first);
    if (lane->is_checking) {
        end_check(crew, lane, finished > 0);
        return;
    }
    lane->resume = lane->first + finished;
    lane->checked = lane->resume - 1;
    lane->is_checking = finished > 1;
    /* Waiting for a hang a second time would cost more than the sample is worth. */
    if (lane->resume < lane->end && (finished == 0 || (hung && finished == lane->ended))) {
        unsigned char *fate = &crew->slots[lane->resume++].fate;
        if (*fate == FATE_CRASHED || *fate == FATE_FINISHED || *fate >= FATE_COUNT) {
            *fate = hung ? FATE_HUNG : WIFEXITED(status) ? FATE_EXITED : FATE_CRASHED;
        }
    }
    if (!lane->is_checking) {
        settle(crew, lane, lane->resume);
    }
}

static double patience(const struct crew *crew) {
    if (crew->settings.sample_seconds > 0) {
        return crew->settings.sample_seconds;
    }
    if (crew->finished == 0) {
        return FIRST_SECONDS;
    }
    double mean = crew->seconds / (double)crew->finished;
    return fmax(LEAST_SECONDS, fmax(MEAN_FACTOR * mean, FIRST_FACTOR * crew->first_seconds));
}

static void tick(struct crew *crew) {
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    double start = clock_seconds();
    sigtimedwait(&ended, NULL, &(struct timespec){.tv_nsec = (long)(1e9 * TICK_SECONDS)});
    double elapsed = fmin(clock_seconds() - start, TICK_SECONDS);
    for (struct lane *lane = crew->lanes; lane < crew->lanes + crew->lane_count; lane++) {
        siginfo_t death = {0};
        if (!lane->worker) {
            continue;
        }
        waitid(P_PID, (id_t)lane->worker, &death, WEXITED | WNOHANG | WNOWAIT);
        size_t progress = crew->progress[index_of(crew, lane)].ended;
        lane->waited = progress == lane->ended ? lane->waited + elapsed : 0;
        lane->ended = progress;
        if (death.si_pid != 0 || lane->waited > patience(crew)) {
            end_stint(crew, lane, death.si_pid == 0);
        }
    }
}

enum crew_event crew_wait(struct crew *crew, struct result *result, struct error *error) {
    while (!crew->settled[crew->delivered]) {
        enum crew_event event = fill_lanes(crew, error);
        if (event != CREW_RESULT) {
            return event;
        }
        tick(crew);
    }
    struct slot slot = crew->slots[crew->delivered];
    char *row = row_in(crew, crew->delivered++);
    if (slot.fate > FATE_FINISHED) {
        row_mark_unfinished(crew->binding, row);
    }
    *result = (struct result){slot.fate < FATE_COUNT ? (enum fate)slot.fate : FATE_CRASHED, row,
                              (double)slot.seconds};
    return CREW_RESULT;
}
