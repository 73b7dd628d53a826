/* Runs samples in forked workers, and finds out what became of each. */
#ifndef PHASM_EXPLORE_CREW_H
#define PHASM_EXPLORE_CREW_H

#include "base/settings.h"
#include "explore/sample.h"
#include "optics/binding.h"

struct crew;

/* For batches of up to `capacity` samples, in a process that has no other use for SIGCHLD and ends
 * with the crew. Null on failure. */
struct crew *crew_new(const struct binding *binding, const struct settings *settings,
                      size_t capacity, struct error *error);

/* Begins a batch. The rows stay in place until its last result is taken. */
void crew_begin(struct crew *crew, struct samples samples);

enum crew_event {
    CREW_FAILED,
    CREW_RESULT,   /* of the next sample in order */
    CREW_IN_WORKER /* this is now a new worker */
};

/* Waits for the batch's next result, starting workers as it goes. */
enum crew_event crew_wait(struct crew *crew, struct result *result, struct error *error);

/* Ends the workers. */
void crew_stop(struct crew *crew);

/* ---- In a worker ---------------------------------------------------------------------------- */

/* The inputs to run, and the row to fill in. */
const char *crew_inputs(const struct crew *crew);
char *crew_row(const struct crew *crew);

/* Says that the row has its inputs, and that the original is about to run. */
void crew_report_start(struct crew *crew);

/* Moves on to the next sample. Ends the process instead after its last, or after a fate that may
 * have left the program's data in disorder. */
void crew_report(struct crew *crew, enum fate fate);

#endif
