/* Learns of dlopen and dlclose as a debugger does. */
#ifndef PHASM_AGENT_LOADER_H
#define PHASM_AGENT_LOADER_H

#include "base/error.h"

/* From now on `changed` runs before and after the loader maps or unmaps libraries, with the
 * loader's lock held. A new library's constructors have not run, and it may be unrelocated. */
bool loader_watch(void (*changed)(void), struct error *error);

/* Whether the loader is between two changes. */
bool loader_is_consistent(void);

#endif
