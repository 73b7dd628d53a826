/* The plugin's face: listens for traced processes, and feeds what they send to the analysis. */
#include "discover/trace/analysis.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    FIRST_BUFFER_BYTES = 1 << 17
};

struct connection {
    int descriptor; /* -1 once it has closed */
    pid_t owner;
    struct process process;
    unsigned char *buffer;
    size_t size;
    size_t capacity;
};

struct trace_session {
    struct analysis analysis;
    int listener;
    int events;
    struct connection **connections; /* parents come before their children */
    size_t connection_count;
};

static void hang_up(struct connection *connection) {
    if (connection->descriptor >= 0) {
        close(connection->descriptor);
    }
    free(connection->buffer);
    *connection = (struct connection){.descriptor = -1};
}

static void close_session(struct trace_session *session) {
    if (!session) {
        return;
    }
    for (size_t i = 0; i < session->connection_count; i++) {
        hang_up(session->connections[i]);
    }
    const int descriptors[] = {session->listener, session->events};
    for (size_t i = 0; i < 2; i++) {
        if (descriptors[i] >= 0) {
            close(descriptors[i]);
        }
    }
    analysis_free(&session->analysis);
    free(session);
}

static bool await(struct trace_session *session, int descriptor, struct connection *connection) {
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = connection};
    return epoll_ctl(session->events, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

static struct trace_session *open_session(const struct trace_request *request, int *descriptor,
                                          struct error *error) {
    struct trace_session *session = calloc(1, sizeof *session);
    if (!session) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    session->analysis.request = *request;
    session->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    *descriptor = session->events = epoll_create1(EPOLL_CLOEXEC);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", request->socket);
    if (session->listener < 0 || session->events < 0 ||
        bind(session->listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(session->listener, SOMAXCONN) != 0 || !await(session, session->listener, NULL)) {
        error_set_errno(error, "cannot listen for the tracer at %s", request->socket);
        close_session(session);
        return NULL;
    }
    return session;
}

static void fail(struct trace_session *session, const char *what) {
    struct error error;
    error_set_errno(&error, "cannot %s", what);
    analysis_fail(&session->analysis, &error);
}

static void welcome(struct trace_session *session) {
    int descriptor = accept4(session->listener, NULL, NULL, SOCK_CLOEXEC);
    if (descriptor < 0) {
        if (errno != EAGAIN && errno != ECONNABORTED && errno != EINTR) {
            fail(session, "follow another of the program's processes");
        }
        return;
    }
    struct arena *arena = &session->analysis.arena;
    struct connection *connection = ARENA_NEW(arena, struct connection, 1);
    struct ucred peer = {0};
    getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    *connection = (struct connection){.descriptor = descriptor, .owner = peer.pid};
    ARENA_APPEND(arena, session->connections, session->connection_count, connection);
    if (!await(session, descriptor, connection)) {
        fail(session, "follow another of the program's processes");
    }
}

static bool make_room(struct connection *connection) {
    if (connection->size < connection->capacity) {
        return true;
    }
    size_t capacity = connection->capacity ? 2 * connection->capacity : FIRST_BUFFER_BYTES;
    unsigned char *larger = realloc(connection->buffer, capacity);
    if (larger) {
        connection->buffer = larger;
        connection->capacity = capacity;
    }
    return larger != NULL;
}

static void receive(struct trace_session *session, struct connection *connection) {
    struct analysis *analysis = &session->analysis;
    if (!make_room(connection)) {
        fail(session, "hold the record of one call");
        return;
    }
    ssize_t count = recv(connection->descriptor, connection->buffer + connection->size,
                         connection->capacity - connection->size, MSG_DONTWAIT);
    if (count <= 0) {
        if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
            hang_up(connection);
        }
        return;
    }
    connection->size += (size_t)count;
    /* The tracer sends nothing after a record that it wants an answer to. */
    size_t taken =
        analysis_take(analysis, &connection->process, connection->buffer, connection->size);
    connection->size -= taken;
    if (taken > 0) {
        memmove(connection->buffer, connection->buffer + taken, connection->size);
    }
    if (analysis->answer && !analysis->is_over) {
        send(connection->descriptor, analysis->answer,
             analysis->answer_count * sizeof *analysis->answer, MSG_NOSIGNAL);
    }
}

/* A process that has gone has closed its end, and its number may be another's by now. */
static void end_processes(struct trace_session *session) {
    for (size_t i = 0; i < session->connection_count; i++) {
        const struct connection *connection = session->connections[i];
        if (connection->descriptor >= 0 && connection->owner > 0 &&
            send(connection->descriptor, "", 0, MSG_NOSIGNAL | MSG_DONTWAIT) == 0) {
            kill(connection->owner, SIGKILL);
        }
    }
}

static enum trace_state serve(struct trace_session *session) {
    struct epoll_event event;
    if (!session->analysis.is_over && epoll_wait(session->events, &event, 1, 0) != 1) {
        return TRACE_IS_IDLE;
    }
    if (!session->analysis.is_over) {
        event.data.ptr ? receive(session, event.data.ptr) : welcome(session);
    }
    if (session->analysis.is_over) {
        end_processes(session);
    }
    return session->analysis.is_over ? TRACE_IS_OVER : TRACE_IS_BUSY;
}

static bool has_started(const struct trace_session *session) {
    return session->connection_count > 0;
}

static bool describe(struct trace_session *session, size_t function,
                     struct description *description, const char **warning, struct error *error) {
    return analysis_describe(&session->analysis, function, description, warning, error);
}

__attribute__((visibility("default"))) const struct trace_plugin phasm_trace_plugin = {
    PHASM_VERSION, open_session, serve, has_started, describe, close_session};
