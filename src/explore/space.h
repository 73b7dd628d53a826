/* The space to explore: which numbers among a call's inputs vary, and over what. */
#ifndef PHASM_EXPLORE_SPACE_H
#define PHASM_EXPLORE_SPACE_H

#include "optics/binding.h"

struct axis {
    const phasm_variable *variable;
    size_t offset; /* of the number, in a row */
    double low;
    double high;
    double from; /* the ends as the model sees them, where the points are even */
    double to;
    size_t category_count; /* if not 0, the values are these and no others */
    int64_t *categories;
};

struct space {
    const struct binding *binding;
    char *base; /* the live call's row, with any number that has just one value set to it */
    struct axis *axes;
    size_t axis_count;
    double *most_levels;    /* on each axis: how many values it has */
    uint64_t captured_rows; /* that the folder held */
};

struct space_source {
    const struct binding *binding;
    const char *live; /* a row with the inputs of the live call */
    const char *folder;
    bool restorable; /* the live call's data must be put back bit for bit */
};

/* Release it even on failure. */
bool space_find(struct space *space, const struct space_source *source, struct error *error);
void space_release(struct space *space);

/* Sets one axis of a row, from a coordinate in [0, 1]. */
void space_set(const struct axis *axis, double coordinate, char *row);

/* A whole row, from a coordinate for each axis. */
void space_fill(const struct space *space, const double *point, char *row);

/* Whether any sample may differ from the live call in this input. */
bool space_changes(const struct space *space, const char *live, const phasm_variable *variable);

#endif
