/* The two text formats of profiles: folded stacks, and the output of `perf script`. */
#ifndef PHASM_PREDICT_PROFILE_READ_H
#define PHASM_PREDICT_PROFILE_READ_H

#include "predict/profile/profile.h"

/* Tells the format from the contents. The path "-" is standard input. */
bool profile_read(struct profile *profile, const char *path, struct error *error);

/* A profile may come out empty. An error gives the line. */
bool profile_read_descriptor(struct profile *profile, int descriptor, struct error *error);

/* As folded stacks, for the caller to free. Null when out of memory. */
char *profile_folded(struct profile *profile);

/* ---- For read.c ------------------------------------------------------------------------------ */

enum {
    MOST_FRAMES = 1 << 20 /* in a stack: more than fit in the usual 8 MiB */
};
#define FAIL_TOO_DEEP(error)                                                                       \
    FAIL(error, PHASM_ERROR_FORMAT, "the stack is over the limit of %d frames", MOST_FRAMES)

/* A line is not blank, and has no white space at its end but a NUL. */
bool folded_read_line(struct profile *profile, struct span line, struct error *error);

/* Start from {0}, with the profile. */
struct perf_reader {
    struct profile *profile;
    const char *event; /* the first, and the only one that is counted */
    bool is_in_sample;
    bool is_counted;
    double period;
    struct perf_frame {
        uint64_t address;
        uint32_t function;
        bool is_inlined;
    } * frames; /* the innermost first */
    size_t depth;
    size_t room;
    size_t other_events;
};

bool perf_is_heading(struct span line);
bool perf_read_line(struct perf_reader *reader, struct span line, struct error *error);
bool perf_finish(struct perf_reader *reader, struct error *error);

#endif
