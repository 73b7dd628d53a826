/* The command's side of stderr: log messages, failures and the progress bar, kept from mixing. */
#ifndef PHASM_CLI_MESSAGES_H
#define PHASM_CLI_MESSAGES_H

#include "base/error.h"

enum {
    PARENT_DESCRIPTOR = 3
};

/* Takes over the log. */
void messages_start(void);

/* Leaves out information and the bar, and keeps warnings and failures. */
void messages_be_quiet(void);

/* Sends messages to the program that started this one, as lines on descriptor 3: "E " and the one
 * failure, or "I " and anything else. False if that descriptor is not open. */
bool messages_send_to_parent(void);

/* Says why the command failed, whatever PHASM_LOG is. `subject` may be null. */
void messages_fail(const char *subject, const struct error *error);

/* Draws the bar, if stderr is a terminal that this process has in the foreground. */
void messages_show_progress(const char *subject, double fraction, const char *detail);
void messages_clear_progress(void);

/* Tells a program that cannot wait for this process that it has not died. */
void messages_sign_off(void);

#endif
