/* Has the phasm command do what needs more than libphasm holds, above all libtorch. */
#ifndef PHASM_RUNTIME_CHILD_H
#define PHASM_RUNTIME_CHILD_H

#include "explore/campaign.h"
#include "runtime/surrogate.h"

/* Both report a failure themselves. The surrogate's folder is settled. */
void child_train(const phasm_surrogate *surrogate, bool at_exit);

/* Returns the new version, or 0 on failure. */
unsigned child_train_lesson(const phasm_surrogate *surrogate, const struct lesson *lesson,
                            struct error *error);

/* The CSV file of the published design, in the folder that the program was started in. Asking takes
 * the name. The path is for the caller to free, and null if memory ran out. */
char *child_csv_path(const phasm_surrogate *surrogate);
void child_leave_csv(const phasm_surrogate *surrogate, const char *path);

/* Starts `phasm train --adapt` as no child of the host's, and does not wait. It writes its lines to
 * the descriptor `messages`, and ends if the other end is closed. */
bool child_start_round(phasm_surrogate *surrogate, unsigned distrusted, int messages,
                       struct error *error);

/* Logs a line from the command: "W message" is a warning, and "I message" the rest. "E cause" is a
 * failure instead. */
bool child_relay_line(const char *line, struct error *error);

#endif
