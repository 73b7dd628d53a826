/* What the jobs that adapt one surrogate share besides its rows: adapt.json, which says when the
 * next round of training is due, and adapt.lock, which lets one of them run it. */
#ifndef PHASM_STORE_LEDGER_H
#define PHASM_STORE_LEDGER_H

#include "base/settings.h"
#include "optics/binding.h"

enum {
    LEDGER_FEWEST_ROWS = 2000 /* that any round needs */
};

/* All zero before the first round. */
struct ledger {
    size_t rounds;
    size_t rows;     /* in the captures, that the last round has no more use for */
    size_t setbacks; /* rounds in a row that stored nothing */
    double ended;    /* in seconds since 1970 */
    double rest;     /* seconds from then until the next may start */
};

/* One that is missing or damaged counts as none, since it only paces the work. */
struct ledger ledger_read(const char *folder);

/* Enters a round that has just ended, having taken `seconds` of a processor. */
bool ledger_enter(const char *folder, struct ledger ledger, size_t rows, bool stored,
                  double seconds, struct error *error);

/* How many new rows a round needs under this promise, and how many the next does. */
size_t ledger_fewest_rows(const struct settings *settings);
size_t ledger_rows_needed(const struct ledger *ledger, const struct binding *binding,
                          const struct settings *settings);

/* Whether the rest is over, and the captures have those rows. */
bool ledger_is_due(const char *folder, const struct ledger *ledger, const struct binding *binding,
                   const struct settings *settings);

enum lock_state {
    LOCK_FREE,
    LOCK_TAKEN,
    LOCK_UNSUPPORTED, /* by the file system, or the file cannot be opened */
};

/* Takes the lock if it is free, until the caller closes `*descriptor` or ends in any way. That is
 * negative otherwise. */
enum lock_state ledger_lock(const char *folder, int *descriptor);

/* Not for a process that holds the lock, which this would release. */
enum lock_state ledger_peek_at_lock(const char *folder);

#endif
