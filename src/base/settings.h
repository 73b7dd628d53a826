/* What the environment and phasm_configure set. docs/settings.md lists the settings. */
#ifndef PHASM_BASE_SETTINGS_H
#define PHASM_BASE_SETTINGS_H

#include "base/launch.h"
#include "base/text.h"

#include <stdint.h>

enum engine_choice {
    ENGINE_AUTO,
    ENGINE_NATIVE,
    ENGINE_TORCH
};

enum console_choice {
    CONSOLE_OFF,
    CONSOLE_ON,
    CONSOLE_PAUSED /* at the first call, until a console resumes it */
};

enum design_kind {
    DESIGN_LATIN,
    DESIGN_SOBOL,
    DESIGN_GRID,
    DESIGN_RANDOM
};

struct explore_settings {
    uint64_t samples; /* for the whole job */
    enum design_kind design;
    unsigned rounds;         /* of sampling and training; 0 only records the design */
    int workers;             /* 0 for none, and negative for one on each core */
    uint64_t worker_samples; /* the most that one worker runs before a fresh one takes over */
    double sample_seconds;   /* after which a sample has hung; 0 to go by the others */
};

enum {
    SETTINGS_MOST_ROUNDS = 1000,
    SETTINGS_MOST_THREADS = 1024,
    SETTINGS_MOST_QUEUED = 1 << 16,
    SETTINGS_LAST_VERSION = 999999999,
};

/* Strings belong to the environment or last for ever: copy those that must outlive a setenv. */
struct settings {
    const char *call_mode; /* for settings_mode */
    bool call_mode_from_environment;
    const char *model_version; /* for settings_pin; null after a bad value */
    const char *directory;     /* for settings_folder */
    char device[16];           /* "cpu", "cuda" or "cuda:N" */
    enum engine_choice engine;
    const char *kernel;      /* of the native engine; null for the best */
    const char *plugin_path; /* may be null */
    int threads;             /* for a batch, and for libtorch */
    size_t queue_rows;       /* the most single calls that are gathered into a batch; 0 for none */
    double queue_seconds;    /* the longest that one waits for others */
    double train_seconds;
    uint64_t train_steps; /* 0 to go by the clock */
    uint64_t seed;
    uint64_t train_memory; /* bytes */
    double tolerance; /* of an output that declares none, as a share of its standard deviation */
    double promise;   /* the share of answered calls that must be within tolerance */
    double audit;     /* the share of calls in infer mode that also run the original */
    uint64_t capture_limit;      /* bytes per surrogate and process */
    struct launch job;           /* this process's rank, and the size and identity of its job */
    int adapt_nice;              /* added to the niceness of a trainer in the background */
    uint64_t adapt_keep;         /* versions, before adapt mode removes its oldest; 0 for all */
    double rank_wait_seconds;    /* at a program's end, for ranks that nothing is known of */
    double rank_timeout_seconds; /* of silence from a rank, after which a shared training fails */
    struct explore_settings explore;
    enum console_choice console;
    const char *console_folder; /* of its sockets; null for the usual one */
    bool strict;
    int log_level; /* the highest phasm_log_level to show; 0 for none */
};

/* Each setting from the environment, else from settings_set, else its default. Returns false if a
 * value is bad, having filled in everything as if that one were not there. */
bool settings_read(struct settings *settings, struct error *error);

/* What phasm_configure does. */
bool settings_set(const char *name, const char *value, struct error *error);

/* Puts one value over what was read, as a command's option does. Keeps the pointer. */
bool settings_override(struct settings *settings, const char *name, const char *value,
                       struct error *error);

/* Whether PHASM_CALL_MODE gives this surrogate a mode. If not, `mode` is PHASM_MODE_ORIGINAL. */
bool settings_mode(const struct settings *settings, const char *surrogate, phasm_mode *mode);

/* Whether that mode was given by a name that asks for a CSV file too. */
bool settings_leave_csv(const struct settings *settings, const char *surrogate);

/* The version that PHASM_MODEL_VERSION pins for this surrogate, or 0. Fails if the setting was bad,
 * since no other model may take the place of the one that was meant. */
bool settings_pin(const struct settings *settings, const char *surrogate, unsigned *version,
                  struct error *error);

/* The number of a model's version; 0 if the word is not one. */
unsigned settings_parse_version(struct span word);

/* 0 or 1, no or yes, false or true, off or on. */
bool settings_parse_flag(const char *value, bool *flag, struct error *error);

/* The folder that the program was started in. */
const char *settings_start_folder(void);

/* The absolute path, for the caller to free. A relative one starts from where the program was
 * started, so that a chdir does not scatter its files. Null if memory ran out. */
char *settings_absolute(const char *path);

/* That of PHASM_DIR. */
char *settings_folder(const struct settings *settings);

#endif
