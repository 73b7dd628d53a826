/* What a machine can do, whether measured or typed from a data sheet. docs/predict.md gives the
 * format of its file. Rates are per second here, in FLOPs or bytes. */
#ifndef PHASM_PREDICT_MACHINE_H
#define PHASM_PREDICT_MACHINE_H

#include "base/json.h"

#define MACHINE_FORMAT "phasm-machine"
#define MACHINE_FILE "machine.json" /* in PHASM_DIR */
#define GIGA 1e9

enum {
    MACHINE_VERSION = 1,
    MACHINE_MOST_CACHES = 4,
    MACHINE_MOST_CORES = 1 << 16,
    REFERENCE_DEPTHS = 4,
    REFERENCE_WIDTHS = 9,
};

struct rate {
    double one_core;
    double all_cores;
};

/* A cache, or memory. */
struct level {
    char name[8];
    double bytes; /* that one core can use; infinite for memory */
    struct rate bandwidth;
};

struct gpu {
    char name[128];
    double flops; /* in float; 0 if there is no GPU */
    double bandwidth;
    double transfer_rate;  /* between the host and the device */
    double launch_seconds; /* for each kernel */
    double call_seconds;   /* for the copies to and fro, and the wait, however few the bytes */
};

/* The native engine on networks of random weights: 1 to REFERENCE_DEPTHS hidden layers of each of
 * the reference widths. Times are for one row. */
extern const size_t reference_widths[REFERENCE_WIDTHS];
struct engine_costs {
    char kernel[16];      /* empty if the engine was not measured */
    double value_seconds; /* to load, check, scale and store one number of a binding */
    double single[REFERENCE_DEPTHS][REFERENCE_WIDTHS];
    double batched[REFERENCE_DEPTHS][REFERENCE_WIDTHS];
};

struct machine {
    char name[128];
    size_t cores;
    size_t lanes; /* floats in one of the engine's vectors */
    double hertz;
    struct rate float_flops;
    struct rate double_flops;
    struct level levels[MACHINE_MOST_CACHES + 1]; /* the nearest first, and memory last */
    size_t level_count;
    struct gpu gpu;
    struct engine_costs engine;
};

static inline bool machine_is_calibrated(const struct machine *machine) {
    return machine->engine.kernel[0] != '\0';
}

/* Caches come first, and then memory, with infinite bytes. */
struct level *machine_add_level(struct machine *machine, double bytes);

/* The nearest level that holds so many bytes. */
const struct level *machine_level_for(const struct machine *machine, double bytes);

/* Errors name the file. */
bool machine_read(const char *path, struct machine *machine, struct error *error);

/* For json_save or output_json. */
struct json_writer machine_to_json(const struct machine *machine);

#endif
