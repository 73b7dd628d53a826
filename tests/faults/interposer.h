/* A preloaded library that makes chosen calls of the C library go wrong.
 *
 * FAULT is "KIND FIRST LAST": the calls that a kind concerns are counted from 1, and those from
 * FIRST to LAST are struck. Only files under FAULT_FOLDER count. The file FAULT_LOG gets a "!" when
 * the first is struck, or a "." for each call if FIRST is 0. */
#ifndef PHASM_TESTS_INTERPOSER_H
#define PHASM_TESTS_INTERPOSER_H

#include <stdbool.h>

enum fault_kind {
    NO_FAULT,
    KILL,       /* SIGKILL at a call that changes a file, and part way through a long write */
    DISK,       /* ENOSPC, after a long write has taken a part */
    SHORT,      /* a write takes only a few bytes */
    DESCRIPTOR, /* EMFILE */
    CHATTER,    /* after an open, the program writes to descriptors 0, 1 and 2 */
    ALLOCATION,
};

/* Counts a call if the fault is of this kind, and says whether to strike it. */
bool fault_strikes(enum fault_kind kind);

bool fault_concerns(const char *path);

/* For a host, to which these are null without the library. The first starts counting afresh, to
 * fail only this allocation, or none for 0. It returns whether the previous one was reached. */
__attribute__((weak)) bool fault_aim_at_allocation(long number);
__attribute__((weak)) long fault_live_blocks(void);
__attribute__((weak)) long fault_live_bytes(void);

#endif
