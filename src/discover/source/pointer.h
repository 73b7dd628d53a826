/* Pointers as the analysis knows them: the addresses that one may hold. A null pointer here is one
 * of which nothing is known, and whatever is made from it is null too. */
#ifndef PHASM_DISCOVER_SOURCE_POINTER_H
#define PHASM_DISCOVER_SOURCE_POINTER_H

#include "discover/source/node.h"

struct pointer {
    bool may_be_null; /* whether one that the caller passed is null is told by its presence */
    size_t count;
    struct address targets[];
};

extern const struct pointer null_pointer;

const struct pointer *pointer_at(struct arena *arena, struct address address);

/* Each takes the targets for objects of the type first. */
const struct pointer *pointer_as(struct algebra *algebra, const struct pointer *pointer,
                                 const struct data_type *type);
const struct pointer *pointer_member(struct algebra *algebra, const struct pointer *pointer,
                                     const struct data_type *record, size_t member);
const struct pointer *pointer_decay(struct algebra *algebra, const struct pointer *pointer,
                                    const struct data_type *array);
const struct pointer *pointer_advance(struct algebra *algebra, const struct pointer *pointer,
                                      const struct data_type *element, const struct formula *count);

const struct pointer *pointer_flat(struct arena *arena, const struct pointer *pointer);

/* Forgets the indices that speak of this symbol or later ones, or for null of any. */
const struct pointer *pointer_blur(struct arena *arena, const struct pointer *pointer,
                                   const struct symbol *first_out);
const struct pointer *pointer_replace(struct algebra *algebra, const struct pointer *pointer,
                                      const struct symbol *symbol, const struct formula *value);

/* It is `one` itself if that already holds all of the other. */
const struct pointer *pointer_join(struct arena *arena, const struct pointer *one,
                                   const struct pointer *other);

/* The only address that it can hold, or null. */
static inline const struct address *pointer_sole(const struct pointer *pointer) {
    return pointer && pointer->count == 1 && !pointer->targets[0].is_stray ? pointer->targets
                                                                           : NULL;
}

/* one - other, if they point into one array. */
const struct formula *pointer_distance(struct algebra *algebra, const struct pointer *one,
                                       const struct pointer *other);

/* Whether it may lead into that realm. */
bool pointer_reaches(const struct pointer *pointer, enum realm realm);

#endif
