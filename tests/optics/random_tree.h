/* Random nested C data with its binding, and an independent record of where every value lies. */
#ifndef PHASM_TESTS_RANDOM_TREE_H
#define PHASM_TESTS_RANDOM_TREE_H

#include "optics/binding.h"

enum {
    TREE_MAX_ROOTS = 3,
    TREE_MAX_LAYOUTS = 1024,
    TREE_MAX_ITEMS = 1 << 14,
};

/* One element of a variable. A length or presence that is in no memory has a null address. */
struct tree_value {
    size_t variable;
    size_t element;
    char *address;
    int32_t implied;
};

/* Each is its own allocation, so that AddressSanitizer sees a step outside it. */
struct tree_block {
    char *data;
    size_t size;
};

struct tree {
    uint64_t random;
    bool with_functions;
    struct binding *binding;
    const void *roots[TREE_MAX_ROOTS];
    struct tree_value values[TREE_MAX_ITEMS];
    size_t value_count;
    struct tree_block blocks[TREE_MAX_ITEMS];
    size_t block_count;
    struct layout *layouts;
    size_t layout_count;
};

struct tree *tree_new(uint64_t seed, bool with_functions);
void tree_free(struct tree *tree);

#endif
