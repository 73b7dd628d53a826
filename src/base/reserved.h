/* The `reserved` members of the public structs. They are refused unless they are zero, so that a
 * later release can give them a meaning without misreading any program that works today. */
#ifndef PHASM_BASE_RESERVED_H
#define PHASM_BASE_RESERVED_H

#include "base/text.h"

/* A format for the name of the struct. */
#define RESERVED_IS_SET                                                                            \
    "a %s has reserved members that are not zero; zero it first, or upgrade libphasm if the "      \
    "program was built for a later one"

#define RESERVED_IS_ZERO(pointer) words_are_null((pointer)->reserved, COUNT_OF((pointer)->reserved))

static inline bool words_are_null(void *const *words, size_t count) {
    while (count > 0 && !words[count - 1]) {
        count--;
    }
    return count == 0;
}

#endif
