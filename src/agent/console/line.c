/* The descriptors are in the program's table, and the program may close any and reuse its number.
 * So each is checked before use, and the server listens anew if it has lost its socket. */
#include "agent/console/line.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Above the numbers that old programs and shell scripts count on. */
    LOWEST_DESCRIPTOR = 200,
    BACKLOG = 16,
    SEND_WAIT_MILLISECONDS = 100,
};

struct held_socket {
    atomic_int descriptor;
    _Atomic ino_t identity; /* 0 if none is held */
};

static struct held_socket listener;
static struct held_socket connection;
static struct sockaddr_un address;
static struct sockaddr_un draft_address;
static char *(*greeting)(bool is_busy);
static atomic_bool is_shut;

/* Negative unless it is still ours. */
static int descriptor_of(const struct held_socket *held) {
    ino_t identity = held->identity;
    int descriptor = held->descriptor;
    return identity && socket_identity(descriptor) == identity ? descriptor : -1;
}

static void hold(struct held_socket *held, int descriptor) {
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    if (moved >= 0) {
        close(descriptor);
    }
    held->descriptor = moved >= 0 ? moved : descriptor;
    held->identity = socket_identity(held->descriptor);
}

static void let_go(struct held_socket *held) {
    int descriptor = descriptor_of(held);
    held->identity = 0;
    if (descriptor >= 0) {
        close(descriptor);
    }
}

/* It gets its name only once it listens, since a console removes a socket that refuses it. */
static bool start_listening(void) {
    int made = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (made < 0) {
        return false;
    }
    hold(&listener, made);
    const char *draft = draft_address.sun_path;
    unlink(draft);
    if (bind(listener.descriptor, (struct sockaddr *)&draft_address, sizeof draft_address) == 0 &&
        chmod(draft, S_IRUSR | S_IWUSR) == 0 && listen(listener.descriptor, BACKLOG) == 0 &&
        rename(draft, address.sun_path) == 0) {
        return true;
    }
    int cause = errno;
    unlink(draft);
    let_go(&listener);
    errno = cause;
    return false;
}

bool line_open(const struct settings *settings, char *(*greet)(bool is_busy), struct error *error) {
    char *folder = address_folder(settings, error);
    if (!folder) {
        return false;
    }
    address = address_of(folder, getpid(), SOCKET_ENDING);
    draft_address = address_of(folder, getpid(), ".draft");
    free(folder);
    greeting = greet;
    is_shut = false;
    return start_listening() || FAIL_ERRNO(error, "cannot make the socket %s", address.sun_path);
}

void line_close(void) {
    let_go(&connection);
    let_go(&listener);
}

void line_shut(void) {
    is_shut = true;
    unlink(address.sun_path);
}

bool line_is_shut(void) {
    return is_shut;
}

/* A console that reads slowly holds up only the server. */
static void send_to(const struct held_socket *held, const char *bytes, size_t length) {
    for (int descriptor; length > 0 && (descriptor = descriptor_of(held)) >= 0;) {
        size_t piece = length < LONGEST_PACKET ? length : LONGEST_PACKET;
        if (send(descriptor, bytes, piece, MSG_NOSIGNAL | MSG_DONTWAIT) > 0) {
            bytes += piece;
            length -= piece;
        } else if (errno != EAGAIN || is_shut) {
            return;
        } else {
            poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, SEND_WAIT_MILLISECONDS);
        }
    }
}

static void send_line_to(const struct held_socket *held, const char *text) {
    send_to(held, text, strlen(text));
    send_to(held, "\n", 1);
}

void line_send(const char *text) {
    send_line_to(&connection, text);
}

/* False if the call is still waiting, as when the program has used up its descriptors. */
static bool answer_call(void) {
    int accepted = accept4(descriptor_of(&listener), NULL, NULL, SOCK_CLOEXEC);
    if (accepted < 0) {
        return false;
    }
    bool is_busy = connection.identity != 0;
    struct held_socket turned_away = {0};
    struct held_socket *held = is_busy ? &turned_away : &connection;
    bool is_welcome = address_peer_is_same_user(accepted);
    hold(held, accepted);
    char *text = is_welcome ? greeting(is_busy) : NULL;
    if (text) {
        send_line_to(held, text);
    }
    if (is_busy || !text) {
        let_go(held);
    }
    free(text);
    return true;
}

static enum news receive(struct packet *packet) {
    ssize_t length =
        recv(descriptor_of(&connection), packet->bytes, sizeof packet->bytes, MSG_DONTWAIT);
    if (length > 0) {
        packet->length = (size_t)length;
        return NEWS_PACKET;
    }
    if (length < 0 && errno == EAGAIN) {
        return NEWS_NONE;
    }
    let_go(&connection);
    return NEWS_HANG_UP;
}

enum news line_listen(int milliseconds, struct packet *packet) {
    if (is_shut) {
        return NEWS_SHUT;
    }
    if (descriptor_of(&listener) < 0) {
        start_listening();
    }
    struct pollfd watched[] = {{descriptor_of(&connection), POLLIN, 0},
                               {descriptor_of(&listener), POLLIN, 0}};
    poll(watched, COUNT_OF(watched), milliseconds);
    /* The connection comes first, or a console that has just left would keep the next one out. */
    enum news news = connection.identity ? receive(packet) : NEWS_NONE;
    if (news == NEWS_NONE && watched[1].revents && !answer_call()) {
        poll(NULL, 0, milliseconds);
    }
    return news;
}

bool line_is_dead(void) {
    struct pollfd watched = {descriptor_of(&connection), POLLRDHUP, 0};
    return watched.fd < 0 || poll(&watched, 1, 0) > 0;
}
