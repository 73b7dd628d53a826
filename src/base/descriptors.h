/* Opens descriptors that close on exec and are never 0, 1 or 2. A program that has closed those may
 * still write to them from another thread, and that must not land in a file of phasm's. */
#ifndef PHASM_BASE_DESCRIPTORS_H
#define PHASM_BASE_DESCRIPTORS_H

#include <stdbool.h>

/* As open, pipe and socketpair, with errno set on failure. A new file is for all that the umask
 * allows. */
int descriptor_open(const char *path, int flags);
bool descriptor_pipe(int ends[2]);
bool descriptor_socket_pair(int ends[2]);

/* For the command: takes up whichever of the three is closed, for good. To a program that it
 * starts, they are closed still. */
void descriptors_reserve_standard(void);

#endif
