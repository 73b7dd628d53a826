/* Calls on every socket that may be the wanted program's, and keeps the line to one. */
#include "agent/console/client.h"

#include "base/clock.h"
#include "store/names.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RETRY_SECONDS 0.02

enum {
    GREETING_MILLISECONDS = 5000,
    PROC_LINE_BYTES = 256,
    MOST_ANCESTORS = 1000,
};

struct console_reply reply_parse(char *text, struct error *error) {
    cJSON *document = text || FAIL_MEMORY(error) ? json_parse(text, strlen(text), error) : NULL;
    if (!document) {
        free(text);
    }
    return (struct console_reply){document ? text : NULL, document};
}

void reply_free(struct console_reply reply) {
    free(reply.text);
    cJSON_Delete(reply.document);
}

void client_close(struct client *client) {
    if (client->connection >= 0) {
        close(client->connection);
    }
    client->connection = -1;
}

/* Whether there is something to read. A negative time is no limit. */
static bool await_packet(const struct client *client, int milliseconds, bool *has_interrupted) {
    struct pollfd watched = {client->connection, POLLIN, 0};
    int ready = 0;
    while ((ready = poll(&watched, 1, milliseconds)) < 0 && errno == EINTR && !*has_interrupted) {
        *has_interrupted = true;
        send(client->connection, &(char){PACKET_INTERRUPT}, 1, MSG_NOSIGNAL);
    }
    return ready > 0;
}

static struct console_reply give_up(struct client *client, bool is_silent, struct error *error) {
    error_set(error, PHASM_ERROR_FILE, "process %d %s", client->process,
              is_silent ? "does not answer; it may be stopped, or busy with another console"
                        : "has ended, or closed its console");
    client_close(client);
    return (struct console_reply){0};
}

static struct console_reply receive(struct client *client, int milliseconds, struct error *error) {
    struct text text = {0};
    bool has_interrupted = false;
    for (bool is_whole = false; !is_whole;) {
        char packet[LONGEST_PACKET];
        bool is_silent = !await_packet(client, milliseconds, &has_interrupted);
        ssize_t length = is_silent ? 0 : recv(client->connection, packet, sizeof packet, 0);
        if (length <= 0) {
            free(text_take(&text));
            return give_up(client, is_silent, error);
        }
        is_whole = packet[length - 1] == '\n';
        text_append(&text, "%.*s", (int)length - is_whole, packet);
    }
    return reply_parse(text_take(&text), error);
}

struct console_reply client_ask(struct client *client, struct span line, struct error *error) {
    char packet[LONGEST_PACKET] = {PACKET_COMMAND};
    if (!getcwd(packet + 1, PATH_MAX)) {
        packet[1] = '\0';
    }
    size_t length = strlen(packet) + 1;
    line = span_trimmed(line.start, line.length);
    line.length = line.length < sizeof packet - length ? line.length : sizeof packet - length;
    memcpy(packet + length, line.start, line.length);
    ssize_t sent =
        TEMP_FAILURE_RETRY(send(client->connection, packet, length + line.length, MSG_NOSIGNAL));
    return sent < 0 ? give_up(client, false, error) : receive(client, -1, error);
}

/* ---- Finding the program -------------------------------------------------------------------- */

/* 0 unless the word is a number with that ending. */
static pid_t process_in(const char *word, const char *ending) {
    char *end = NULL;
    long number = word && *word >= '0' && *word <= '9' ? strtol(word, &end, 10) : 0;
    return end && strcmp(end, ending) == 0 && number <= INT_MAX ? (pid_t)number : 0;
}

static pid_t parent_of(pid_t process) {
    char line[PROC_LINE_BYTES];
    snprintf(line, sizeof line, "/proc/%d/status", process);
    FILE *status = fopen(line, "re");
    pid_t parent = 0;
    while (status && !parent && fgets(line, sizeof line, status)) {
        parent = text_starts_with(line, "PPid:\t") ? process_in(line + strlen("PPid:\t"), "\n") : 0;
    }
    if (status) {
        fclose(status);
    }
    return parent;
}

static bool descends_from(pid_t process, pid_t ancestor) {
    for (int i = 0; i < MOST_ANCESTORS && process > 0 && process != ancestor; i++) {
        process = parent_of(process);
    }
    return process == ancestor;
}

static bool is_gone(pid_t process) {
    return kill(process, 0) != 0 && errno == ESRCH;
}

struct candidate {
    struct client client;
    int rank; /* the highest is taken */
    bool is_usable;
    struct error error; /* if it is not */
};

/* False if nothing listens there. A socket that has outlived its process is removed. */
static bool dial(const char *folder, struct client *client) {
    struct sockaddr_un address = address_of(folder, client->process, SOCKET_ENDING);
    client->connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool connected = connect(client->connection, (struct sockaddr *)&address, sizeof address) == 0;
    if (!connected && errno == ECONNREFUSED && is_gone(client->process)) {
        unlink(address.sun_path);
    }
    if (!connected || !address_peer_is_same_user(client->connection)) {
        client_close(client);
    }
    return client->connection >= 0;
}

static void hear_greeting(struct candidate *candidate) {
    struct client *client = &candidate->client;
    struct console_reply reply = receive(client, GREETING_MILLISECONDS, &candidate->error);
    const cJSON *greeting = reply.document;
    const char *version = json_text_in(greeting, "version");
    const char *program = json_text_in(greeting, "program");
    snprintf(client->program, sizeof client->program, "%s", program ? program : "");
    candidate->rank = cJSON_IsTrue(cJSON_GetObjectItem(greeting, "has_surrogates"));
    candidate->is_usable =
        greeting &&
        ((version && strcmp(version, PHASM_VERSION) == 0) ||
         FAIL(&candidate->error, PHASM_ERROR_FORMAT,
              "process %d has phasm %.20s; use the command of that version", client->process,
              version ? version : "of another version")) &&
        (!cJSON_IsTrue(cJSON_GetObjectItem(greeting, "busy")) ||
         FAIL(&candidate->error, PHASM_ERROR_FILE,
              "process %d has a console already; quit that one", client->process));
    reply_free(reply);
}

struct search {
    const char *folder;
    const char *wanted;
    struct candidate best;
    size_t ties; /* with the best, which counts too */
    struct text listing;
};

static void consider(struct search *search, pid_t process) {
    pid_t wanted = process_in(search->wanted, "");
    struct candidate candidate = {.client = {.process = process}};
    bool is_below = !wanted || descends_from(process, wanted);
    if (!(is_below || is_gone(process)) || !dial(search->folder, &candidate.client)) {
        return;
    }
    hear_greeting(&candidate);
    candidate.rank += process == wanted ? 2 : 0;
    bool is_named = wanted
                        ? is_below
                        : !search->wanted || strcmp(search->wanted, candidate.client.program) == 0;
    if (is_named && (search->ties == 0 || candidate.rank > search->best.rank)) {
        struct candidate loser = search->best;
        search->best = candidate;
        search->ties = 1;
        search->listing.length = 0;
        text_append(&search->listing, "%d (%s)", process, candidate.client.program);
        candidate = loser;
    } else if (is_named && candidate.rank == search->best.rank) {
        search->ties++;
        text_append(&search->listing, ", %d (%s)", process, candidate.client.program);
    }
    client_close(&candidate.client);
}

static bool look(struct search *search, struct error *error) {
    struct names names;
    if (!names_list(search->folder, &names, error)) {
        return false;
    }
    for (size_t i = 0; i < names.count; i++) {
        pid_t process = process_in(names.items[i], SOCKET_ENDING);
        if (process > 0) {
            consider(search, process);
        }
    }
    names_free(&names);
    return true;
}

static bool conclude(const struct search *search, const char *listing, struct error *error) {
    const char *wanted = search->wanted;
    if (search->ties == 0) {
        return FAIL(error, PHASM_ERROR_FILE,
                    "no program%s%.100s%s is open to a console in %s; start it with `phasm run "
                    "--console`, or a linked one with PHASM_CONSOLE=1",
                    wanted ? " \"" : "", wanted ? wanted : "", wanted ? "\"" : "", search->folder);
    }
    if (search->ties > 1) {
        return FAIL(error, PHASM_ERROR_ARGUMENT, "give the number of one of these processes: %s",
                    listing ? listing : "");
    }
    *error = search->best.error;
    return search->best.is_usable;
}

bool client_open(struct client *client, const struct settings *settings, const char *wanted,
                 double seconds, struct error *error) {
    char *folder = address_folder(settings, error);
    struct search search = {folder, wanted, .best.client.connection = -1};
    double deadline = clock_seconds() + seconds;
    bool looked = folder && look(&search, error);
    while (looked && search.ties == 0 && clock_seconds() < deadline) {
        clock_sleep(RETRY_SECONDS);
        looked = look(&search, error);
    }
    char *listing = text_take(&search.listing);
    bool found = looked && conclude(&search, listing, error);
    *client = search.best.client;
    free(listing);
    free(folder);
    /* From its first request on, the program knows that a console is there. */
    struct console_reply reply =
        found ? client_ask(client, (struct span){"", 0}, error) : (struct console_reply){0};
    bool is_open = reply.text != NULL;
    reply_free(reply);
    if (!is_open) {
        client_close(client);
    }
    return is_open;
}
