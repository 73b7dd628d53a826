/* Gathers a scenario from a surrogate's folder, a machine file and what the user says. */
#ifndef PHASM_PREDICT_SCENARIO_H
#define PHASM_PREDICT_SCENARIO_H

#include "base/settings.h"
#include "predict/prediction.h"

#define FOLDER_TRACE "trace.json"

enum {
    SCENARIO_UNSET = -1 /* for any number below that is to be found or assumed */
};

struct scenario_options {
    const char *machine; /* null for the one in PHASM_DIR */
    const char *trace;   /* null for the one in the surrogate's folder, if any */
    unsigned version;    /* 0 for the current one, if any */
    int layers;          /* any of these three stands in for the model */
    int width;
    int activation;
    int batch;
    double fallback_share;
    double run_share;
    double plain_seconds; /* of the timed run, without phasm */
    double events;
    double training_seconds;
};

struct scenario_options scenario_defaults(void);

/* `directory` is PHASM_DIR, and `folder` the surrogate's. */
bool scenario_gather(const char *directory, const char *folder, const struct settings *settings,
                     const struct scenario_options *options, struct scenario *scenario,
                     struct error *error);

#endif
