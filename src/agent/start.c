/* The agent's start, whether it is preloaded or a linked program opens it. Each part looks at the
 * environment, and does nothing unless it is asked for. */
#include "agent/replace.h"
#include "runtime/host.h"

__attribute__((constructor)) static void start_agent(void) {
    AWAY_FROM_HOST;
    replace_start();
}
