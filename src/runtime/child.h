/* Has the phasm command do what needs more than libphasm holds, above all libtorch. */
#ifndef PHASM_RUNTIME_CHILD_H
#define PHASM_RUNTIME_CHILD_H

#include "runtime/surrogate.h"

/* Both report a failure themselves. The surrogate's folder is settled. */
void child_train(const phasm_surrogate *surrogate, bool at_exit);

/* Leaves the CSV file of the published design in the folder that the program was started in. */
void child_leave_csv(const phasm_surrogate *surrogate);

#endif
