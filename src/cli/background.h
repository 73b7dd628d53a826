/* Makes this process a trainer that works beside a running program. */
#ifndef PHASM_CLI_BACKGROUND_H
#define PHASM_CLI_BACKGROUND_H

#include "base/error.h"

/* From here on the process ends as soon as the program hangs up or dies, and is nicer by so much.
 */
bool background_enter(int niceness, struct error *error);

#endif
