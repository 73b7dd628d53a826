/* The program never writes to the trainer's descriptor, so a read returns only when it is gone. */
#include "cli/background.h"

#include "cli/command.h"
#include "cli/messages.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

static void *end_with_program(void *unused) {
    (void)unused;
    char byte;
    (void)!TEMP_FAILURE_RETRY(read(PARENT_DESCRIPTOR, &byte, 1));
    _exit(STATUS_FAILED);
}

bool background_enter(int niceness, struct error *error) {
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, end_with_program, NULL)) != 0) {
        return FAIL_ERRNO(error, "cannot start a thread to watch the program");
    }
    pthread_detach(thread);
    /* On Linux this applies to the calling thread and those that it starts, so the watch stays
     * prompt. */
    (void)!nice(niceness);
    return true;
}
