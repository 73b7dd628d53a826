/* Cuts a forked copy of the program off from what it still shares with the program. */
#ifndef PHASM_EXPLORE_CONFINE_H
#define PHASM_EXPLORE_CONFINE_H

#include <stdbool.h>
#include <sys/types.h>

/* For the copy that directs the workers, which inherit it all. The program's signal handlers are
 * dropped, its shared memory becomes read-only, and no core is dumped. If memory runs out, it is
 * killed before the program. */
void confine_director(void);

/* For a worker. It ends with `parent`, writes nothing through the program's descriptors, moves none
 * of their offsets, and on `exit` runs none of the program's handlers. `lifeline` reads a pipe that
 * `parent` keeps open and never writes: when it closes, whatever the worker has started ends too.
 */
void confine_worker(pid_t parent, int lifeline);

/* Whether a write to these bytes would succeed. It changes none of them. */
bool memory_is_writable(void *place, size_t size);

#endif
