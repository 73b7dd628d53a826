/* The functions that a run is to replace: what was decided about each in each file, and what became
 * of it. */
#ifndef PHASM_AGENT_SUPERVISOR_TARGETS_H
#define PHASM_AGENT_SUPERVISOR_TARGETS_H

#include "agent/protocol.h"
#include "agent/replace.h"

#include <sys/stat.h>

struct decision {
    struct stat file;
    enum inspection outcome;
    size_t plan_number;
    const char *text; /* the assumptions, or why not */
};

struct target {
    struct replace_wish wish;
    const char *name; /* of its surrogate */
    const char *folder;
    struct decision *decisions;
    size_t decision_count;
    struct binding *binding; /* the latest, or null */
    const char *object;      /* the file that it was made for */
    const char *absence;     /* why the latest program did not have it */
    const char *refusal;     /* the latest that the user was told of */
    bool is_awaited;         /* and the user has been told */
};

/* Start from {0}, with the first three. */
struct targets {
    const char *directory; /* PHASM_DIR */
    const char *private_folder;
    void (*complain)(const char *subject, const struct error *error); /* of a refusal */
    struct arena arena;
    const struct inspect_plugin *plugin;
    struct target items[MOST_FUNCTIONS];
    size_t count;
    size_t plan_count;
};

/* Loads the plugin. */
bool targets_equip(struct targets *targets, struct error *error);

/* A function that is there already keeps its number, and is looked at afresh. */
bool targets_add(struct targets *targets, const struct replace_wish *wish, size_t *number,
                 struct error *error);

/* Answers a REQUEST_INSPECT or a REQUEST_REFUSE. */
void targets_inspect(struct targets *targets, const struct request *request, struct reply *reply);
void targets_refuse(struct targets *targets, const struct request *request);

/* Says, once, that the program begins without it. */
void target_await(struct target *target);

/* Says how often it was called, and warns if never. */
void target_report(const struct target *target, bool was_replaced, uint64_t calls);

void targets_free(struct targets *targets);

#endif
