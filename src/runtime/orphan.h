/* Starts a process that is not the host's child, so that the host's wait() and SIGCHLD never see
 * it.
 */
#ifndef PHASM_RUNTIME_ORPHAN_H
#define PHASM_RUNTIME_ORPHAN_H

/* Runs `spawn` in a go-between that shares this thread's memory while the thread waits, and that
 * ends at once. Returns what `spawn` does, which is 0 or an errno value. The caller holds off
 * signals. */
int orphan_start(int (*spawn)(void *context), void *context);

#endif
