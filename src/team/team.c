/* Loads the MPI plugin, and builds exchanges from single transfers, so that a wait has a limit and
 * can name the rank that is late. */
#include "team/team.h"

#include "base/clock.h"
#include "base/installation.h"
#include "team/mpi_plugin.h"

#include <dlfcn.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A wait within a step is short, and a nap would lengthen it. A longer one leaves the core to
 * others, in naps of this share of the time waited so far. On a busy machine sched_yield would lose
 * whole time slices. */
#define NAP_SHARE 0.02
#define EAGER_SECONDS 2e-4
#define LONGEST_NAP_SECONDS 0.01

/* A longer gap between two looks means that this rank was itself suspended, with its job. */
#define LONGEST_GAP_SECONDS 1.0

#define ALONE_ADVICE "or set PHASM_RANK=0/1 if each process is to train on its own"

/* ---- Joining -------------------------------------------------------------------------------- */

bool team_is_expected(const struct settings *settings) {
    return settings->job.ranks > 1 || settings->job.launcher == LAUNCHER_PMIX;
}

/* Global, since Open MPI's own plugins may expect to find its symbols so. */
static const struct plugin_request request = {"mpi", "MPI", "libopenmpi-dev", "", RTLD_GLOBAL};

static bool refuse_launcher(const struct mpi_plugin *mpi, struct error *error) {
    return FAIL(
        error, PHASM_ERROR_BACKEND,
        "this phasm was built with %s, which cannot reach the ranks of this launcher; use %s",
        mpi->is_open_mpi ? "Open MPI" : "an MPI other than Open MPI",
        mpi->is_open_mpi ? "its mpirun or `srun --mpi=pmix`" : "its own mpiexec");
}

/* Asked first, since an MPI may end the process when it meets another's launcher. */
static bool suits_launcher(const struct mpi_plugin *mpi, const struct launch *job) {
    return job->launcher != LAUNCHER_USER &&
           (mpi->is_open_mpi ? job->has_pmix : job->launcher != LAUNCHER_OPEN_MPI);
}

static void on_overdue(int number) {
    (void)number;
    static const char message[] =
        "phasm: the other ranks did not answer within PHASM_RANK_TIMEOUT; start the same command "
        "on all of them, " ALONE_ADVICE "\n";
    ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    _exit(EXIT_FAILURE);
}

/* For the two calls of MPI that wait for the others. */
static void set_alarm(const struct team *team) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_overdue}, NULL);
    alarm((unsigned)fmin(ceil(team->patience), INT32_MAX));
}

static bool start(struct team *team, const struct launch *job, struct error *error) {
    if (!suits_launcher(team->mpi, job)) {
        return refuse_launcher(team->mpi, error);
    }
    set_alarm(team);
    bool started = team->mpi->start(&team->rank, &team->size);
    alarm(0);
    if (!started) {
        return FAIL(error, PHASM_ERROR_BACKEND, "MPI did not start; check its installation");
    }
    if (job->launcher != LAUNCHER_PMIX && team->size != job->ranks) {
        team_leave(team);
        return refuse_launcher(team->mpi, error);
    }
    return true;
}

bool team_join(struct team *team, const struct settings *settings, struct error *error) {
    *team = (struct team){.patience = settings->rank_timeout_seconds,
                          .mpi = installation_plugin(&request, error)};
    if (team->mpi && start(team, &settings->job, error)) {
        return true;
    }
    struct error cause = *error;
    return FAIL(
        error, cause.result,
        "cannot share the work among ranks: %s. Or run it without a launcher, " ALONE_ADVICE,
        cause.text);
}

void team_leave(const struct team *team) {
    set_alarm(team);
    team->mpi->end();
    alarm(0);
}

void team_abandon(const struct team *team, const struct error *error) {
    dprintf(STDERR_FILENO, "phasm: rank %zu: %s. Ending all %zu ranks.\n", team->rank, error->text,
            team->size);
    team->mpi->abort();
    _exit(EXIT_FAILURE);
}

void team_abandon_for_memory(const struct team *team) {
    team_abandon(team,
                 &(struct error){PHASM_ERROR_MEMORY, "out of memory; lower PHASM_TRAIN_MEMORY"});
}

void *team_allocate(const struct team *team, size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory) {
        team_abandon_for_memory(team);
    }
    return memory;
}

/* ---- Transfers ------------------------------------------------------------------------------ */

static void expect_contact(const struct team *team, size_t peer, bool succeeded) {
    if (!succeeded) {
        struct error error;
        error_set(&error, PHASM_ERROR_BACKEND, "lost contact with rank %zu", peer);
        team_abandon(team, &error);
    }
}

void team_send(const struct team *team, size_t peer, const void *data, size_t bytes) {
    expect_contact(team, peer, team->mpi->send(peer, data, bytes));
}

void team_receive(const struct team *team, size_t peer, void *data, size_t bytes) {
    expect_contact(team, peer, team->mpi->receive(peer, data, bytes));
}

void team_wait(const struct team *team) {
    size_t peer = 0;
    for (double waited = 0, last = clock_seconds(); waited < team->patience;) {
        bool pending = false;
        bool polled = team->mpi->poll(&pending, &peer);
        expect_contact(team, peer, polled);
        if (!pending) {
            return;
        }
        if (waited > EAGER_SECONDS) {
            clock_sleep(fmin(NAP_SHARE * waited, LONGEST_NAP_SECONDS));
        }
        double now = clock_seconds();
        waited += fmin(now - last, LONGEST_GAP_SECONDS);
        last = now;
    }
    struct error error;
    error_set(&error, PHASM_ERROR_TRAINING,
              "rank %zu has not answered for %g s; if it is only slow, raise PHASM_RANK_TIMEOUT",
              peer, team->patience);
    team_abandon(team, &error);
}

/* ---- Exchanges among all -------------------------------------------------------------------- */

static void send_to_all(const struct team *team, const void *data, size_t bytes) {
    for (size_t peer = 0; peer < team->size; peer++) {
        if (peer != team->rank) {
            team_send(team, peer, data, bytes);
        }
    }
}

static void broadcast_from(const struct team *team, size_t source, const void *from, void *to,
                           size_t bytes) {
    if (team->rank == source) {
        send_to_all(team, from, bytes);
    } else {
        team_receive(team, source, to, bytes);
    }
    team_wait(team);
}

void team_broadcast(const struct team *team, void *data, size_t bytes) {
    broadcast_from(team, 0, data, data, bytes);
}

void *team_broadcast_new(const struct team *team, const void *data, size_t bytes) {
    void *copy = team->rank == 0 ? NULL : team_allocate(team, bytes, 1);
    broadcast_from(team, 0, data, copy, bytes);
    return copy;
}

void team_gather(const struct team *team, void *each, size_t bytes) {
    for (size_t peer = 0; peer < team->size; peer++) {
        if (peer != team->rank) {
            team_receive(team, peer, (char *)each + peer * bytes, bytes);
        }
    }
    send_to_all(team, (char *)each + team->rank * bytes, bytes);
    team_wait(team);
}

void team_add_up(const struct team *team, double *values, size_t count) {
    if (!team) {
        return;
    }
    size_t bytes = count * sizeof *values;
    double *each = team_allocate(team, team->size, bytes);
    memcpy(each + team->rank * count, values, bytes);
    team_gather(team, each, bytes);
    memset(values, 0, bytes);
    for (size_t i = 0; i < team->size * count; i++) {
        values[i % count] += each[i];
    }
    free(each);
}

bool team_agree(const struct team *team, bool succeeded, struct error *error) {
    if (!team) {
        return succeeded;
    }
    bool *each = team_allocate(team, team->size, sizeof *each);
    each[team->rank] = succeeded;
    team_gather(team, each, sizeof *each);
    size_t first = 0;
    while (first < team->size && each[first]) {
        first++;
    }
    free(each);
    if (first == team->size) {
        return true;
    }
    broadcast_from(team, first, error, error, sizeof *error);
    return first > 0 && FAIL_WITHIN(error, "on rank %zu, ", first);
}
