/* MPI is behind a plugin, so that only a command under a launcher loads that library. It is used
 * from one thread. */
#ifndef PHASM_TEAM_MPI_PLUGIN_H
#define PHASM_TEAM_MPI_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>

struct mpi_plugin {
    const char *version; /* first; it must be the command's */
    bool is_open_mpi;
    bool (*start)(size_t *rank, size_t *size);
    /* These only begin a transfer. Those between two ranks are matched in their order. */
    bool (*send)(size_t peer, const void *data, size_t bytes);
    bool (*receive)(size_t peer, void *data, size_t bytes);
    /* Moves the transfers on. `*pending` is then whether one is not done, and `*peer` with whom. */
    bool (*poll)(bool *pending, size_t *peer);
    void (*abort)(void); /* ends every rank with status 1 */
    void (*end)(void);
};

#endif
