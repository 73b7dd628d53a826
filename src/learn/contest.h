/* Decides whether a newly trained model is to take the place of a stored one. */
#ifndef PHASM_LEARN_CONTEST_H
#define PHASM_LEARN_CONTEST_H

#include "backend/backend.h"
#include "learn/examiner.h"

enum {
    CONTEST_STRETCHES = 8 /* of the rows, which are in the order of their capture */
};

struct contest {
    size_t rows;
    size_t right[2]; /* answers within tolerance, of the stored model and of the new one */
    size_t wrong[2];
    size_t held[CONTEST_STRETCHES]; /* rows that the stored model gets right, */
    size_t lost[CONTEST_STRETCHES]; /* and those of them that the new one does not */
};

/* Puts the rows to both, and judges both by the new model's tolerances. */
bool contest_hold(struct model *stored, const struct model_parts *new, const struct row_list *rows,
                  struct backend_place place, struct contest *contest, struct error *error);

/* Fails, with the figures, unless the new model gains enough and keeps what version `stored` had.
 */
bool contest_is_won(const struct contest *contest, unsigned stored, struct error *error);

#endif
