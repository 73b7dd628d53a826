/* What a binding takes on trust. None of it stops one from being written. */
#include "discover/bind_tree.h"
#include "discover/verdict.h"

#include <string.h>

static void add(struct arena *arena, struct cautions *cautions, const char *line) {
    for (size_t i = 0; i < cautions->count; i++) {
        if (strcmp(cautions->lines[i], line) == 0) {
            return;
        }
    }
    ARENA_APPEND(arena, cautions->lines, cautions->count, line);
}

static const char *list_caches(struct arena *arena, const struct description *description) {
    const char *names = NULL;
    const char *latest = "";
    for (size_t i = 0; i < description->place_count; i++) {
        const struct place *place = &description->places[i];
        if (place->role == ROLE_CACHE && strcmp(place->root.name, latest) != 0) {
            latest = place->root.name;
            names = names ? arena_format(arena, "%s, %s", names, latest) : latest;
        }
    }
    return names;
}

/* An increment of 1, say, leaves no mark in a trace. */
static const char *list_steady_integers(struct arena *arena,
                                        const struct description *description) {
    const char *names = NULL;
    for (size_t i = 0; i < description->place_count; i++) {
        const struct place *place = &description->places[i];
        if (place->role == ROLE_INPUT && place->type && type_is_integer(place->type) &&
            place->read.known && place->read.low == place->read.high) {
            const char *path = place_path(arena, place);
            names = names ? arena_format(arena, "%s, %s", names, path) : path;
        }
    }
    return names;
}

static void add_for_place(struct arena *arena, struct cautions *cautions, const struct place *place,
                          const struct bind_options *options) {
    const struct step *observed = place_observed_step(place);
    if (observed && observed->extent.count == 1) {
        add(arena, cautions,
            arena_format(arena, "%s is taken to be the same element in every call.",
                         place_path(arena, place)));
    } else if (observed) {
        add(arena, cautions,
            arena_format(arena,
                         "%s is taken to have %zu elements in every call, the most that a trace "
                         "met. If that can vary, give --length.",
                         place_path(arena, place), observed->extent.count));
    }
    if (place->root.kind == ROOT_FUNCTION_STATIC) {
        add(arena, cautions,
            arena_format(arena,
                         "%s carries state from call to call, and has no name outside its "
                         "function.",
                         place->root.name));
    }
    for (size_t i = 0; i < place->step_count; i++) {
        const struct step *step = &place->steps[i];
        size_t room = bind_axis_room(step, options);
        if ((step->kind == STEP_LIST || step->extent.length) && room != step->extent.declared) {
            add(arena, cautions,
                arena_format(
                    arena, "The original runs where %s is over %zu; --max-length sets that.",
                    step->extent.length ? step->extent.length : "the length of a list", room));
        }
    }
}

struct cautions description_cautions(struct arena *arena, const struct description *description,
                                     const struct bind_options *options) {
    struct cautions cautions = {0};
    if (description->evidence == FROM_TRACE) {
        add(arena, &cautions,
            "This holds for the calls that were traced; merge with phasm discover for the rest.");
        const char *steady = list_steady_integers(arena, description);
        if (steady) {
            add(arena, &cautions,
                arena_format(
                    arena, "Other memory may be used with other values of %s, which never varied.",
                    steady));
        }
    } else if (description->evidence & FROM_TRACE) {
        add(arena, &cautions, "What the source left open holds for the calls that were traced.");
    }
    const char *caches = list_caches(arena, description);
    if (caches) {
        add(arena, &cautions,
            arena_format(arena,
                         "What seems a cache is not bound: %s. If it is reused for inputs that "
                         "are merely near, results depend on earlier calls, and a model's do not.",
                         caches));
    }
    for (size_t i = 0; i < description->place_count; i++) {
        if (description->places[i].role <= ROLE_BOTH) {
            add_for_place(arena, &cautions, &description->places[i], options);
        }
    }
    return cautions;
}
