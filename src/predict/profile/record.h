/* Runs a program, and samples it and all that it starts. */
#ifndef PHASM_PREDICT_PROFILE_RECORD_H
#define PHASM_PREDICT_PROFILE_RECORD_H

#include "agent/supervisor/program.h"
#include "predict/profile/profile.h"

enum sampler {
    SAMPLER_AUTO, /* perf where it is permitted */
    SAMPLER_PERF,
    SAMPLER_OWN
};

struct recording {
    char **words;
    enum sampler sampler;
    bool diverts_output; /* the program's stdout goes to stderr */
};

/* Succeeds if there are samples, however the program ended. It may free the empty profile that it
 * is given, and put another in its place. */
bool profile_record(struct profile *profile, const struct recording *recording,
                    struct error *error);

/* ---- For record.c ---------------------------------------------------------------------------- */

/* Each sampler leaves a file open, to be read once the program's folder is gone, when a signal can
 * end the command again. Reading gives the processor time that the samples stand for. */
struct samples_file {
    int descriptor;
    pid_t writer; /* perf */
    int control;  /* perf's socket */
    int messages; /* perf's stderr */
    const struct symbols_plugin *symbols;
};

bool own_sampler_prepare(struct program *program, struct samples_file *file, struct error *error);
bool own_sampler_read(const struct samples_file *file, struct profile *profile, double *seconds,
                      struct error *error);

bool perf_start(const struct program *program, struct samples_file *file, struct error *error);
bool perf_stop(struct samples_file *file, struct error *error);
bool perf_read(const struct samples_file *file, struct profile *profile, double *seconds,
               struct error *error);

#endif
