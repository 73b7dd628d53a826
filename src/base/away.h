/* Keeps slow work of phasm's from showing in the host's errno and floating-point environment, and
 * the host's traps and rounding from showing in that work. */
#ifndef PHASM_BASE_AWAY_H
#define PHASM_BASE_AWAY_H

#include <errno.h>
#include <fenv.h>
#include <pthread.h>

/* Cancellation is off too, since a lock may be held. */
struct host_state {
    int saved_errno;
    int cancellation;
    fenv_t floating_point;
};

static inline void host_leave(struct host_state *host) {
    host->saved_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host->cancellation);
    fegetenv(&host->floating_point);
    fesetenv(FE_DFL_ENV);
}

static inline void host_return(const struct host_state *host) {
    fesetenv(&host->floating_point);
    pthread_setcancelstate(host->cancellation, NULL);
    errno = host->saved_errno;
}

/* From here to the end of the block. */
#define AWAY_FROM_HOST                                                                             \
    struct host_state host __attribute__((cleanup(host_return)));                                  \
    host_leave(&host)

#endif
