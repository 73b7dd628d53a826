/* The supervisor's side of the protocol: the board, the socket and the answers. */
#ifndef PHASM_AGENT_SUPERVISOR_SERVICE_H
#define PHASM_AGENT_SUPERVISOR_SERVICE_H

#include "agent/supervisor/program.h"
#include "agent/supervisor/targets.h"

enum {
    MOST_CONNECTIONS = 64 /* more wait in the socket's queue */
};

/* Start from {0}, and call service_close whatever happens. */
struct service {
    struct targets *targets;
    struct board *board;
    struct pollfd watched[MOST_CONNECTIONS + 1]; /* the socket, and then the connections */
    size_t watched_count;
    bool refused_program; /* which therefore never began */
};

/* Offers the targets that there are so far to every process of the program. */
bool service_open(struct service *service, struct targets *targets, struct program *program,
                  struct error *error);

/* Answers until the program has ended. */
void service_run(struct service *service, struct program *program);

/* Over all threads and processes. */
uint64_t service_calls(const struct service *service, size_t function);

void service_close(struct service *service);

#endif
