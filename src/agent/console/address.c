/* Keeps the sockets to one user. */
#include "agent/console/address.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CURE "; set PHASM_CONSOLE_DIR to another"

enum {
    LONGEST_FOLDER = 88 /* so that a socket's path fits its address */
};

static bool check_folder(const char *folder, struct error *error) {
    if (strlen(folder) > LONGEST_FOLDER) {
        return FAIL(error, PHASM_ERROR_FILE,
                    "the console's folder %.300s is over %d bytes, too long for a socket" CURE,
                    folder, LONGEST_FOLDER);
    }
    struct stat status;
    if ((mkdir(folder, S_IRWXU) != 0 && errno != EEXIST) || lstat(folder, &status) != 0) {
        return FAIL(error, PHASM_ERROR_FILE, "cannot make the console's folder %s: %s" CURE, folder,
                    strerror(errno));
    }
    return (S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
            !(status.st_mode & (S_IWGRP | S_IWOTH))) ||
           FAIL(error, PHASM_ERROR_FILE,
                "%s must be a folder of your own, no link, that no one else can write in" CURE,
                folder);
}

/* Neither TMPDIR nor XDG_RUNTIME_DIR, which differ between a batch job and its user's shell. */
char *address_folder(const struct settings *settings, struct error *error) {
    char *folder = settings->console_folder ? settings_absolute(settings->console_folder)
                                            : text_format("/tmp/phasm-%u", geteuid());
    /* With a slash at its end, lstat would follow a link. */
    for (size_t length = folder ? strlen(folder) : 0; length > 1 && folder[length - 1] == '/';) {
        folder[--length] = '\0';
    }
    if (!(folder || FAIL_MEMORY(error)) || !check_folder(folder, error)) {
        free(folder);
        return NULL;
    }
    return folder;
}

struct sockaddr_un address_of(const char *folder, pid_t process, const char *ending) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%.*s/%d%.7s", LONGEST_FOLDER, folder,
             process, ending);
    return address;
}

bool address_peer_is_same_user(int connection) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}
