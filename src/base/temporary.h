/* Hidden files that get their names once they are whole. A writer that is killed leaves one, and
 * the next writer in that folder removes it. */
#ifndef PHASM_BASE_TEMPORARY_H
#define PHASM_BASE_TEMPORARY_H

#define TEMPORARY_PREFIX ".phasm-writing-"

/* Creates one in the folder of `path`, and returns its descriptor, or -1 with errno set. The caller
 * frees `*temporary`, which is null or an earlier one, in either case. */
int temporary_create(const char *path, char **temporary);

/* Removes those whose writer was on this machine and has gone, and any that is a day old. */
void temporaries_sweep(const char *folder);

#endif
