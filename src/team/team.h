/* The ranks of one `phasm` command under a launcher, and what they send each other. Rank 0 leads.
 *
 * Ranks cannot go on without each other, so nothing here reports a broken or overdue transfer to
 * its caller: it says why, and ends them all. A null team is a lone process, where that is stated.
 */
#ifndef PHASM_TEAM_TEAM_H
#define PHASM_TEAM_TEAM_H

#include "base/settings.h"

struct team {
    size_t rank;
    size_t size;
    double patience; /* in seconds */
    const struct mpi_plugin *mpi;
};

/* Whether a launcher started this process as one of several, or may have. */
bool team_is_expected(const struct settings *settings);

/* Loads MPI and meets the others. The error names the cure. */
bool team_join(struct team *team, const struct settings *settings, struct error *error);
void team_leave(const struct team *team);

/* Prints the error with this rank's number, and ends every rank. */
_Noreturn void team_abandon(const struct team *team, const struct error *error);
_Noreturn void team_abandon_for_memory(const struct team *team);

/* Zeroed, and never null. */
void *team_allocate(const struct team *team, size_t count, size_t size);

/* These begin a transfer, and team_wait completes all that were begun. */
void team_send(const struct team *team, size_t peer, const void *data, size_t bytes);
void team_receive(const struct team *team, size_t peer, void *data, size_t bytes);
void team_wait(const struct team *team);

/* Every rank calls what follows at the same point. */

/* Gives all the leader's bytes. */
void team_broadcast(const struct team *team, void *data, size_t bytes);

/* The same into new memory, which it returns, except on the leader, which gets null. */
void *team_broadcast_new(const struct team *team, const void *data, size_t bytes);

/* `each` has so many bytes for every rank. Each fills in its own, and gets the others'. */
void team_gather(const struct team *team, void *each, size_t bytes);

/* Replaces the values with their sums, the same to the last bit on all ranks. Takes a null team. */
void team_add_up(const struct team *team, double *values, size_t count);

/* Whether all succeeded. If not, all get the error of the first that failed. Takes a null team. */
bool team_agree(const struct team *team, bool succeeded, struct error *error);

#endif
