/* Trains in a child `phasm train`, so that libtorch never enters the host for it. */
#ifndef PHASM_RUNTIME_TRAINING_H
#define PHASM_RUNTIME_TRAINING_H

#include <stdbool.h>

/* Trains the surrogate `name` under the folder `root`, and reports a failure. */
void training_end_run(const char *root, const char *name, bool at_exit);

#endif
