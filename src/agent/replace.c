/* Replaces functions of this process. */
#include "agent/replace.h"

void replace_start(void) {}

bool replace_further(const struct replace_wish *wish, char **notes, struct error *error) {
    *notes = NULL;
    return FAIL(error, PHASM_ERROR_ARGUMENT,
                "to replace %s, start the program with `phasm run --console`", wish->function);
}
