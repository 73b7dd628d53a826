/* The plugin that reads a line from a terminal, with editing, history and completion. */
#ifndef PHASM_AGENT_CONSOLE_EDITOR_H
#define PHASM_AGENT_CONSOLE_EDITOR_H

#include "base/text.h"

/* The words that could stand where the last word of `typed` does, each followed by a newline, for
 * the editor to free. Null for none. */
typedef char *completer(void *context, struct span typed);

struct editor_plugin {
    const char *version;
    bool (*open)(const char *prompt, completer *complete, void *context);

    /* The line lasts until the next. Null at the end of input, or with errno EINTR after Ctrl-C. */
    const char *(*read)(void);
    void (*close)(void);
};

#endif
