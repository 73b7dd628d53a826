/* Plugs the closed standard descriptors while another is opened. A plug is opened with O_PATH, so
 * it refuses reads and writes just as a closed descriptor does. */
#include "base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    STANDARD_COUNT = STDERR_FILENO + 1
};

struct plugs {
    int count;
    int descriptors[STANDARD_COUNT];
};

static struct plugs plug(void) {
    struct pollfd standard[STANDARD_COUNT] = {
        {.fd = STDIN_FILENO}, {.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};
    struct plugs plugs = {0};
    poll(standard, STANDARD_COUNT, 0);
    for (int i = 0; i < STANDARD_COUNT; i++) {
        int descriptor = standard[i].revents & POLLNVAL ? open("/", O_PATH | O_CLOEXEC) : -1;
        if (descriptor >= 0) {
            plugs.descriptors[plugs.count++] = descriptor;
        }
    }
    return plugs;
}

static void close_quietly(int descriptor) {
    int saved_errno = errno;
    close(descriptor);
    errno = saved_errno;
}

/* Opening can take long, and the program may have put a stream of its own in a plug's place. */
static void unplug(const struct plugs *plugs) {
    int saved_errno = errno;
    for (int i = 0; i < plugs->count; i++) {
        int flags = fcntl(plugs->descriptors[i], F_GETFL);
        if (flags >= 0 && (flags & O_PATH)) {
            close(plugs->descriptors[i]);
        }
    }
    errno = saved_errno;
}

#define WITH_PLUGS const struct plugs plugs __attribute__((cleanup(unplug), unused)) = plug()

/* Another thread may have just pulled its own plug. */
static int above_standard(int descriptor) {
    if (descriptor < 0 || descriptor >= STANDARD_COUNT) {
        return descriptor;
    }
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STANDARD_COUNT);
    close_quietly(descriptor);
    return moved;
}

static bool both_above_standard(int ends[2]) {
    ends[0] = above_standard(ends[0]);
    ends[1] = above_standard(ends[1]);
    if ((ends[0] < 0) != (ends[1] < 0)) {
        close_quietly(ends[ends[0] < 0]);
    }
    return ends[0] >= 0 && ends[1] >= 0;
}

int descriptor_open(const char *path, int flags) {
    WITH_PLUGS;
    return above_standard(open(path, flags | O_CLOEXEC, 0666));
}

bool descriptor_pipe(int ends[2]) {
    WITH_PLUGS;
    return pipe2(ends, O_CLOEXEC) == 0 && both_above_standard(ends);
}

bool descriptor_socket_pair(int ends[2]) {
    WITH_PLUGS;
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
           both_above_standard(ends);
}

void descriptors_reserve_standard(void) {
    plug();
}
