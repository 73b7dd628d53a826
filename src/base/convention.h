/* How a PyTorch model is called, and the words that state it. docs/pytorch.md lists them. */
#ifndef PHASM_BASE_CONVENTION_H
#define PHASM_BASE_CONVENTION_H

#include "base/error.h"

#include <phasm/backend.h>

/* Null or empty words state nothing. They are separated by spaces or commas, in any letter case. */
bool convention_parse(const char *words, phasm_convention *convention, struct error *error);

/* Words that parse back to the same. Use it as convention_text(&c).words. */
struct convention_text {
    char words[200];
};
struct convention_text convention_text(const phasm_convention *convention);

/* Fills in what `convention` leaves open from `defaults`. */
void convention_complete(phasm_convention *convention, const phasm_convention *defaults);

#endif
