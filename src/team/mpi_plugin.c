/* The only file that calls MPI. No call but the first and the last waits for another rank. */
#include "team/mpi_plugin.h"

#include <phasm/phasm.h>

#include <mpi.h>
#include <stdlib.h>

enum {
    PIECE_BYTES = 1 << 30 /* a count is an int */
};

struct transfer {
    MPI_Request request;
    size_t peer;
};

static struct transfer *transfers;
static size_t count;
static size_t capacity;

static bool start(size_t *rank, size_t *size) {
    int provided = 0;
    int own = 0;
    int all = 0;
    bool started = MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided) == MPI_SUCCESS &&
                   MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN) == MPI_SUCCESS &&
                   MPI_Comm_rank(MPI_COMM_WORLD, &own) == MPI_SUCCESS &&
                   MPI_Comm_size(MPI_COMM_WORLD, &all) == MPI_SUCCESS;
    *rank = (size_t)own;
    *size = (size_t)all;
    return started;
}

static MPI_Request *add_transfer(size_t peer) {
    if (count == capacity) {
        struct transfer *more = realloc(transfers, (2 * capacity + 16) * sizeof *more);
        if (!more) {
            return NULL;
        }
        transfers = more;
        capacity = 2 * capacity + 16;
    }
    transfers[count].peer = peer;
    return &transfers[count++].request;
}

/* One of `from` and `to` is null. */
static bool begin(size_t peer, const char *from, char *to, size_t bytes) {
    for (size_t done = 0; done < bytes; done += PIECE_BYTES) {
        int piece = bytes - done < PIECE_BYTES ? (int)(bytes - done) : PIECE_BYTES;
        MPI_Request *request = add_transfer(peer);
        if (!request ||
            (from ? MPI_Isend(from + done, piece, MPI_BYTE, (int)peer, 0, MPI_COMM_WORLD, request)
                  : MPI_Irecv(to + done, piece, MPI_BYTE, (int)peer, 0, MPI_COMM_WORLD, request)) !=
                MPI_SUCCESS) {
            return false;
        }
    }
    return true;
}

static bool begin_sending(size_t peer, const void *data, size_t bytes) {
    return begin(peer, data, NULL, bytes);
}

static bool begin_receiving(size_t peer, void *data, size_t bytes) {
    return begin(peer, NULL, data, bytes);
}

static bool poll_transfers(bool *pending, size_t *peer) {
    for (int done = 1; done && count > 0; count -= done != 0) {
        *peer = transfers[count - 1].peer;
        if (MPI_Test(&transfers[count - 1].request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS) {
            return false;
        }
    }
    *pending = count > 0;
    return true;
}

static void abort_all(void) {
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void end(void) {
    MPI_Finalize();
    free(transfers);
}

__attribute__((visibility("default"))) const struct mpi_plugin phasm_mpi_plugin = {
    .version = PHASM_VERSION,
#ifdef OPEN_MPI
    .is_open_mpi = true,
#endif
    .start = start,
    .send = begin_sending,
    .receive = begin_receiving,
    .poll = poll_transfers,
    .abort = abort_all,
    .end = end,
};
