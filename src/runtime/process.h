/* The process's list of surrogates, and what happens to them when it forks or ends. */
#ifndef PHASM_RUNTIME_PROCESS_H
#define PHASM_RUNTIME_PROCESS_H

#include "runtime/surrogate.h"

/* The lock is recursive. Locking returns the first surrogate. */
phasm_surrogate *process_lock(void);
void process_unlock(void);

/* Fails if another binding has the same name, and so the same folder. */
bool process_add(phasm_surrogate *surrogate, struct error *error);

/* Ends the surrogate's run, and takes it off the list. */
void process_remove(phasm_surrogate *surrogate);

/* Whether this process began as a fork of one that had phasm loaded. */
bool process_is_child(void);

/* In a copy of the program that runs samples, every other surrogate is to give its original's true
 * answers, and to record nothing. */
void process_begin_sampling(const phasm_surrogate *explored);
bool process_is_sampling(void);

/* Whether no orderly end is still to come: the process is past it, or is the child of a fork, which
 * often leaves by _exit. */
bool process_may_vanish(void);

#endif
