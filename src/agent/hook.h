/* One function of one loaded file, from its plan to its patch and its surrogate. */
#ifndef PHASM_AGENT_HOOK_H
#define PHASM_AGENT_HOOK_H

#include "agent/objects.h"
#include "agent/patch.h"
#include "agent/route.h"

/* A surrogate is never freed, and serves again if its library comes back with the same globals. */
struct kept_surrogate {
    phasm_surrogate *surrogate;
    size_t plan_number;
    uint64_t globals_hash;
};

struct hook {
    struct route route; /* first, so that its pointer is the hook's */
    struct replacement_plan *plan;
    size_t plan_number;
    struct object object;
    struct patch patch;
    struct kept_surrogate *kept;
};

/* Makes all ready but the surrogate, and changes no code. `calls` is as for route_init. */
struct hook *hook_new(const struct object *object, size_t plan_number, void *calls,
                      struct kept_surrogate *kept, struct error *error);

/* Makes the surrogate now, which the first call otherwise does. It takes the loader's lock, and
 * needs the file to be relocated. */
bool hook_prepare(struct hook *hook, struct error *error);

/* For a file whose code no other thread can be running. */
bool hook_write(const struct hook *hook, struct error *error);

/* For one that was never written, or whose library has gone. Accepts null. */
void hook_free(struct hook *hook);

#endif
