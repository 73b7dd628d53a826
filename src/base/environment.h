/* The one place that reads the environment. */
#ifndef PHASM_BASE_ENVIRONMENT_H
#define PHASM_BASE_ENVIRONMENT_H

/* Null if the variable is not set or is blank, as in `PHASM_DIR= ./program`, and in a set-uid
 * program. */
const char *environment_value(const char *name);

/* A thread of phasm's own cannot know when the program calls setenv, so it uses a copy of the
 * environment: one allocation, or null if memory ran out. Using null goes back to the real one. */
char **environment_copy(void);
void environment_use(char **environment);

/* The one that this thread uses; may be null. */
char **environment_all(void);

#endif
