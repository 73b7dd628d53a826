/* Reaches the supervisor, and keeps no descriptor between requests. */
#include "agent/contact.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    LONGEST_FOLDER = 90, /* so that the socket's path fits its address */
    LONGEST_PATH = LONGEST_FOLDER + 40
};

static char folder[LONGEST_FOLDER + 1]; /* a copy, since the program may clear its environment */

/* The variable may have outlived its folder, and another user could then make one of that name. */
static struct board *map_board(int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || status.st_uid != geteuid() ||
        status.st_size != sizeof(struct board)) {
        return NULL;
    }
    struct board *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (board != MAP_FAILED && strncmp(board->version, PHASM_VERSION, sizeof board->version) != 0) {
        munmap(board, sizeof *board);
        return NULL;
    }
    return board == MAP_FAILED ? NULL : board;
}

struct board *contact_open(void) {
    const char *given = environment_value(SUPERVISOR_VARIABLE);
    if (!given || strlen(given) > LONGEST_FOLDER) {
        return NULL;
    }
    snprintf(folder, sizeof folder, "%s", given);
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, BOARD_PATH, folder);
    int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (descriptor < 0) {
        return NULL;
    }
    struct board *board = map_board(descriptor);
    close(descriptor);
    return board;
}

static bool converse(int connection, struct exchange *exchange) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, SOCKET_PATH, folder);
    struct ucred peer;
    socklen_t size = sizeof peer;
    errno = ECONNRESET;
    return TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, sizeof address)) ==
               0 &&
           getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid() &&
           TEMP_FAILURE_RETRY(
               send(connection, &exchange->request, sizeof exchange->request, MSG_NOSIGNAL)) > 0 &&
           TEMP_FAILURE_RETRY(recv(connection, &exchange->reply, sizeof exchange->reply, 0)) ==
               sizeof exchange->reply;
}

enum inspection contact_ask(struct exchange *exchange) {
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0 || !converse(connection, exchange)) {
        exchange->reply.outcome = INSPECTION_ABSENT;
        error_set_errno(&exchange->reply.error, "cannot reach `phasm run`, which may have ended");
        static atomic_flag said = ATOMIC_FLAG_INIT;
        if (!atomic_flag_test_and_set(&said)) {
            log_message(PHASM_LOG_ERROR, "%s. Replacing nothing more.", exchange->reply.error.text);
        }
    }
    if (connection >= 0) {
        close(connection);
    }
    return exchange->reply.outcome;
}

void contact_refuse(size_t function, const struct error *error, bool ends_process) {
    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (exchange) {
        struct request *request = &exchange->request;
        request->kind = REQUEST_REFUSE;
        request->function = function;
        request->ends_process = ends_process;
        snprintf(request->text, sizeof request->text, "%s", error->text);
        contact_ask(exchange);
    }
    free(exchange);
}

void contact_await(size_t function) {
    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (exchange) {
        exchange->request.kind = REQUEST_AWAIT;
        exchange->request.function = function;
        contact_ask(exchange);
    }
    free(exchange);
}

struct replacement_plan *contact_read_plan(size_t number, struct error *error) {
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, PLAN_PATH, folder, number);
    size_t limit = sizeof(struct replacement_plan) + BINDING_MAX_NODES * sizeof(struct plan_global);
    size_t size = 0;
    struct replacement_plan *plan = (void *)file_read(path, limit, &size, error);
    if (plan && (size < sizeof *plan ||
                 size != sizeof *plan + plan->global_count * sizeof *plan->globals)) {
        error_set(error, PHASM_ERROR_FORMAT, "%s is damaged", path);
        free(plan);
        return NULL;
    }
    return plan;
}

phasm_builder *contact_load_binding(size_t number) {
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, PLAN_BINDING_PATH, folder, number);
    return phasm_builder_load(path);
}
