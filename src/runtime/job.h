/* Has one rank of a parallel job do what a lone process does when it is done with a surrogate:
 * train, or leave a CSV file. That is the last rank, so that all rows are in. For a lone process
 * these do nothing. A forked child is no rank, and does not call them. */
#ifndef PHASM_RUNTIME_JOB_H
#define PHASM_RUNTIME_JOB_H

#include "runtime/surrogate.h"

/* At the first capture. The caller holds the surrogate's lock, and its folder is settled. */
void job_sign_in(phasm_surrogate *surrogate);

/* Once its rows are on disk. `due` is whether a lone process would have work to do. Returns whether
 * job_is_my_turn is to be asked. */
bool job_sign_out(phasm_surrogate *surrogate, bool due);

/* At exit, after signing out of every surrogate, and even without any. */
void job_end_rank(void);

/* Never waits for a rank that is known to be running, since that may be waiting for this one to
 * exit. For ranks that nothing is known of, a process waits PHASM_RANK_WAIT in all. */
bool job_is_my_turn(const phasm_surrogate *surrogate);

/* Last of all. */
void job_tidy(void);

#endif
