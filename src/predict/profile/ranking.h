/* Ranks the functions that a surrogate could replace. */
#ifndef PHASM_PREDICT_PROFILE_RANKING_H
#define PHASM_PREDICT_PROFILE_RANKING_H

#include "base/json.h"
#include "predict/profile/profile.h"

/* A function with this much of its time in one callee is a thin wrapper of it. */
#define WRAPPER_SHARE 0.9

/* Shares are of the loop, if there is one, and else of the run. */
struct candidate {
    uint32_t function;
    double share;       /* with all that it calls, and each sample once */
    double own_share;   /* with only the system's and unnamed functions that it calls */
    uint32_t *wrappers; /* the largest first */
    size_t wrapper_count;
};

struct ranking {
    const struct profile *profile;
    const char *loop;             /* as the user named it, or null */
    double loop_share;            /* of the run; 1 without a loop */
    struct candidate *candidates; /* the largest first */
    size_t count;
    const double *shares; /* by function */
    struct profile_gaps gaps;
};

/* Fails if no sample has a function of the loop's name. All lives as long as the profile. */
bool profile_rank(struct profile *profile, const char *loop, size_t most, struct ranking *ranking,
                  struct error *error);

/* Amdahl's limit, for a replacement that takes no time. */
double max_speedup(double share);

/* As "1,200 samples in 4.8 s of processor time". */
const char *ranking_summary(struct arena *arena, const struct ranking *ranking);

/* What makes the figures doubtful, as phrases without a capital or a full stop. */
struct cautions_of_profile {
    const char *items[4];
    size_t count;
};
struct cautions_of_profile ranking_cautions(struct arena *arena, const struct ranking *ranking);

/* Cells that end with a tab, in rows that end with a newline. The first row has the headings. */
void ranking_table(struct arena *arena, const struct ranking *ranking, struct text *table);

struct json_writer ranking_json(struct arena *arena, const struct ranking *ranking);

#endif
