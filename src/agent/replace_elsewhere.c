/* Stands in for replace.c on processors other than x86-64. */
#include "agent/replace.h"

void replace_start(void) {}

bool replace_further(const struct replace_wish *wish, char **notes, struct error *error) {
    *notes = NULL;
    return FAIL(error, PHASM_ERROR_ARGUMENT,
                "%s can be replaced in a built program only on x86-64; wrap it in the source",
                wish->function);
}
