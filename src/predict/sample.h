/* Rows like a program's, with the codec that training would fit to them. */
#ifndef PHASM_PREDICT_SAMPLE_H
#define PHASM_PREDICT_SAMPLE_H

#include "optics/codec.h"
#include "store/summary.h"

struct sample {
    const struct binding *binding;
    struct codec *codec;
    char *rows; /* all usable */
    size_t count;
};

/* From the folder's captures, or else drawn from the summary's ranges. Free it even after a
 * failure. */
bool sample_make(const char *folder, const struct binding *binding, const struct summary *summary,
                 struct sample *sample, struct error *error);
void sample_free(struct sample *sample);

#endif
