/* From a description to binding JSON. */
#ifndef PHASM_DISCOVER_BIND_H
#define PHASM_DISCOVER_BIND_H

#include "discover/description.h"

enum {
    /* Room for the species, levels or nodes of a usual cell. Each element is an input of the
     * network, so a generous maximum is not free. */
    DEFAULT_MAX_LENGTH = 32
};

/* Start from {0}. */
struct bind_options {
    const char *name;  /* of the surrogate; null for the function's */
    size_t max_length; /* of an array whose length varies, or a list; 0 leaves it to phasm */
    bool is_partial;   /* leave out what cannot be bound, rather than fail */
    bool is_for_c;     /* a wrapper can name fewer variables than debug information can */
};

/* Adds an UNKNOWN_UNBINDABLE remark for each place that no binding can hold. */
void description_note_unbindable(struct description *description,
                                 const struct bind_options *options);

/* Binding JSON that is known to load, with the signature under "function". Inputs and outputs are
 * bound; constants, scratch and caches are not. Its locals are those values of the signature that
 * lead to a place, in their order and under their names, and its globals have their roots' names.
 * The caller frees it. Null on failure. */
char *description_to_binding(const struct description *description,
                             const struct bind_options *options, struct error *error);

/* Sentences on what the binding takes on trust, which its user should read. */
struct cautions {
    const char **lines;
    size_t count;
};
struct cautions description_cautions(struct arena *arena, const struct description *description,
                                     const struct bind_options *options);

#endif
