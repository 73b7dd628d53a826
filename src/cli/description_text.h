/* A description as tables, for people. */
#ifndef PHASM_CLI_DESCRIPTION_TEXT_H
#define PHASM_CLI_DESCRIPTION_TEXT_H

#include "discover/bind.h"

bool description_print(const struct description *description, const struct bind_options *options,
                       struct error *error);

#endif
