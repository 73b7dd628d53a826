/* What the conditions on the way to a point of the code say about its integers. Lists of facts are
 * never changed, so paths that part share what they had. */
#ifndef PHASM_DISCOVER_SOURCE_FACTS_H
#define PHASM_DISCOVER_SOURCE_FACTS_H

#include "discover/source/formula.h"

struct fact {
    const struct formula *formula; /* is not negative */
    bool is_nonzero;               /* it is rather not zero */
    const struct fact *next;
    size_t length; /* of the list from here */
};

/* What may be taken for granted. */
enum rigour {
    STRICT,
    LENIENT /* that every input is at least 1, as a length is when its array matters */
};

enum side {
    LOWER = -1,
    UPPER = 1
};

const struct fact *facts_add(struct algebra *algebra, const struct fact *facts,
                             const struct formula *formula, bool is_nonzero);

/* Whether the formula is shown not to be negative. */
bool facts_prove(struct algebra *algebra, const struct fact *facts, const struct formula *formula,
                 enum rigour rigour);
bool facts_prove_at_most(struct algebra *algebra, const struct fact *facts,
                         const struct formula *small, const struct formula *large,
                         enum rigour rigour);
bool facts_prove_nonzero(struct algebra *algebra, const struct fact *facts,
                         const struct formula *formula);

/* A bound on the formula whose symbols all come before `first_out`, or are inputs if that is null.
 * Null if there is none. */
const struct formula *facts_bound(struct algebra *algebra, const struct fact *facts,
                                  const struct formula *formula, enum side side,
                                  const struct symbol *first_out);

/* Likewise with no symbol at all. */
const struct formula *facts_constant_bound(struct algebra *algebra, const struct fact *facts,
                                           const struct formula *formula, enum side side);

/* The larger of the two for UPPER, and else the smaller, leniently. Null if neither is known to be.
 */
const struct formula *facts_extreme(struct algebra *algebra, const struct fact *facts,
                                    const struct formula *one, const struct formula *other,
                                    enum side side);

/* What holds on both of two paths. */
const struct fact *facts_join(struct algebra *algebra, const struct fact *one,
                              const struct fact *other);

#endif
