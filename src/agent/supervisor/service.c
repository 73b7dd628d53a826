/* Answers one request on each connection, and waits for none of them. */
#include "agent/supervisor/service.h"

#include "agent/supervisor/standstill.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Its blocks are taken now, since a full disk would later kill the program that counts on it. */
static bool open_board(struct service *service, const char *folder, struct error *error) {
    const char *path = arena_format(&service->targets->arena, BOARD_PATH, folder);
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    struct board *board =
        descriptor >= 0 && (errno = posix_fallocate(descriptor, 0, sizeof *board)) == 0
            ? mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
            : MAP_FAILED;
    bool is_open = board != MAP_FAILED || FAIL_ERRNO(error, "cannot make %s", path);
    if (descriptor >= 0) {
        close(descriptor);
    }
    if (is_open) {
        snprintf(board->version, sizeof board->version, PHASM_VERSION);
        board->supervisor = getpid();
        board->function_count = service->targets->count;
        service->board = board;
    }
    return is_open;
}

static bool open_socket(struct service *service, const char *folder, struct error *error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, SOCKET_PATH, folder);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0) {
        service->watched[service->watched_count++] = (struct pollfd){listener, POLLIN, 0};
    }
    return (listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
            listen(listener, SOMAXCONN) == 0) ||
           FAIL_ERRNO(error, "cannot listen on %s", address.sun_path);
}

bool service_open(struct service *service, struct targets *targets, struct program *program,
                  struct error *error) {
    service->targets = targets;
    return open_board(service, program->folder, error) &&
           open_socket(service, program->folder, error) &&
           program_set(program, SUPERVISOR_VARIABLE, program->folder, error);
}

static bool add_target(struct targets *targets, const struct request *request,
                       struct reply *reply) {
    const struct replace_wish wish = {request->text, request->binding[0] ? request->binding : NULL,
                                      request->header[0] ? request->header : NULL};
    return targets_add(targets, &wish, &reply->number, &reply->error);
}

static void answer(struct service *service, const struct program *program, pid_t asker,
                   const struct request *request, struct reply *reply) {
    bool done = true;
    if (request->kind == REQUEST_ADD) {
        done = add_target(service->targets, request, reply);
    } else if (request->kind == REQUEST_PATCH) {
        done = standstill_patch(asker, request->address, request->jump, &reply->error);
    } else if (request->function >= service->targets->count) {
        done = FAIL(&reply->error, PHASM_ERROR_ARGUMENT, "there is no such function");
    } else if (request->kind == REQUEST_REFUSE) {
        targets_refuse(service->targets, request);
        service->refused_program |= request->ends_process && asker == program->process;
    } else if (request->kind == REQUEST_AWAIT) {
        target_await(&service->targets->items[request->function]);
    } else {
        targets_inspect(service->targets, request, reply);
        return;
    }
    reply->outcome = done ? INSPECTION_READY : INSPECTION_REFUSED;
}

static void serve(struct service *service, const struct program *program, int connection) {
    struct request request;
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        peer.uid == geteuid() && recv(connection, &request, sizeof request, 0) == sizeof request) {
        struct reply reply = {0};
        answer(service, program, peer.pid, &request, &reply);
        send(connection, &reply, sizeof reply, MSG_NOSIGNAL);
    }
    close(connection);
}

void service_run(struct service *service, struct program *program) {
    struct pollfd *watched = service->watched;
    while (program_poll(program, watched, service->watched_count, -1)) {
        for (size_t i = service->watched_count - 1; i > 0; i--) {
            if (watched[i].revents) {
                serve(service, program, watched[i].fd);
                watched[i] = watched[--service->watched_count];
            }
        }
        int connection = watched[0].revents & POLLIN
                             ? accept4(watched[0].fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)
                             : -1;
        if (connection >= 0) {
            watched[service->watched_count++] = (struct pollfd){connection, POLLIN, 0};
        }
        watched[0].events = service->watched_count <= MOST_CONNECTIONS ? POLLIN : 0;
    }
    /* A process that outlives the program must not wait for an answer. */
    while (service->watched_count > 0) {
        close(watched[--service->watched_count].fd);
    }
}

uint64_t service_calls(const struct service *service, size_t function) {
    uint64_t calls = 0;
    for (size_t stripe = 0; stripe < STRIPES; stripe++) {
        calls += service->board->calls[stripe][function];
    }
    return calls;
}

void service_close(struct service *service) {
    if (service->watched_count > 0) {
        close(service->watched[0].fd);
    }
    if (service->board) {
        munmap(service->board, sizeof *service->board);
    }
}
