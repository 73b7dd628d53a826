/* Tells whether a process number in a shared folder is one of this machine's. */
#ifndef PHASM_BASE_MACHINE_H
#define PHASM_BASE_MACHINE_H

#include <stdint.h>

/* The same for processes whose numbers mean the same: on one host, since one boot, in one
 * container. */
uint64_t machine_identity(void);

#endif
