/* What libphasm and the console's server in the agent give each other. The library loads the agent
 * and hands it a table, so it exports nothing for this. Both are of one version of phasm, and the
 * server may read a surrogate's fields under the locks that guard them. */
#ifndef PHASM_RUNTIME_CONTROL_H
#define PHASM_RUNTIME_CONTROL_H

#include "optics/codec.h"
#include "runtime/counters.h"
#include "store/summary.h"

/* Each is called on a thread of the program, away from the host. */
struct watcher {
    /* With the process's lock held, before any call. */
    void (*added)(phasm_surrogate *surrogate);

    /* A call of a watched surrogate begins. Returns whether `seen` is to have it, in which case the
     * original answers it in any mode. */
    bool (*wants)(const phasm_surrogate *surrogate);

    /* The call's row, and the time of its original. No lock is held, so this may wait. */
    void (*seen)(const phasm_surrogate *surrogate, const char *row, uint64_t nanoseconds);
};

/* The model that was last loaded. It lasts until this thread next uses the table. */
struct model_in_use {
    const struct codec *codec; /* null unless it answers */
    const char *name;          /* likewise */
    unsigned version;          /* 0 for none, or one that is not stored */
    bool switched_off;
};

/* A change to what models are trained under and held to. */
struct amendment {
    enum {
        AMEND_BOUNDS,    /* low and high */
        AMEND_TOLERANCE, /* absolute and relative */
        AMEND_NETWORK,   /* layers and width; a width of 0 leaves both to training */
    } kind;
    size_t variable;
    double values[2];
};

enum amended {
    AMENDMENT_REFUSED,
    AMENDED,
    AMENDED_WITHOUT_MODEL, /* the last one loaded does not keep to it, and so does not answer */
};

/* For a thread that blocks signals. All that take a surrogate need the process's lock. */
struct control {
    phasm_surrogate *(*lock)(void);
    void (*unlock)(void);
    void (*use_environment)(char **environment); /* as environment_use */
    struct settings (*settings)(void);

    /* Sends the surrogate's calls past the watcher, or with null no longer. */
    void (*watch)(phasm_surrogate *surrogate, const struct watcher *watcher);

    /* Whatever PHASM_CALL_MODE says. */
    void (*set_mode)(phasm_surrogate *surrogate, phasm_mode mode);

    struct totals (*counters)(phasm_surrogate *surrogate);
    struct summary (*summary)(phasm_surrogate *surrogate); /* the caller frees the ranges */

    /* Writes out the captures, and binding.json as revised. */
    bool (*flush)(phasm_surrogate *surrogate, struct error *error);

    /* Puts a version in force, or with 0 the current one. On failure the old one stays. */
    bool (*load)(phasm_surrogate *surrogate, unsigned version, struct error *error);

    /* The latest stored version before `version`, or 0. */
    unsigned (*earlier_version)(const phasm_surrogate *surrogate, unsigned version);

    /* Sets the error unless the result is AMENDED. */
    enum amended (*amend)(phasm_surrogate *surrogate, const struct amendment *amendment,
                          struct error *error);

    struct model_in_use (*model)(phasm_surrogate *surrogate);

    /* Copies a row to `answer` with the outputs of the model that this thread last asked for, which
     * are there even if the guard refuses them. Nothing is counted. */
    enum fault (*answer)(phasm_surrogate *surrogate, const char *row, char *answer, double *score);

    /* A copy of `optics` in the agent would bring a second builder with it. */
    __typeof__(row_has) *row_has;
    __typeof__(row_value) *row_value;
    __typeof__(type_size) *type_size;
    __typeof__(type_load_integer) *type_load_integer;
    __typeof__(codec_difference) *codec_difference;
    __typeof__(codec_tolerance) *codec_tolerance;
    __typeof__(codec_error) *codec_error;
    __typeof__(codec_range) *codec_range;
};

/* The agent's phasm_agent_plugin. */
struct agent_plugin {
    const char *version;

    /* Starts or stops the server, as the settings say. `*watcher` is set before it starts. */
    bool (*follow)(const struct control *control, const struct settings *settings,
                   const struct watcher *_Atomic *watcher, struct error *error);
};

/* For a change of PHASM_CONSOLE. The caller holds no lock. */
bool control_follow_settings(struct error *error);

/* The caller holds the process's lock. */
void control_announce(phasm_surrogate *surrogate);

#endif
