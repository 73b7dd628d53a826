/* Gives a test of the public API its own PHASM_DIR, and collects what phasm logs. */
#ifndef PHASM_TESTS_SANDBOX_H
#define PHASM_TESTS_SANDBOX_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A cmocka setup and teardown. The first also clears every PHASM_ setting. */
int sandbox_enter(void **state);
int sandbox_leave(void **state);
#define SANDBOXED(test) cmocka_unit_test_setup_teardown(test, sandbox_enter, sandbox_leave)

const char *sandbox_folder(void);

/* The path of a file in the folder. It lasts until the next call. */
const char *sandbox_path(const char *name);

/* Every message since the sandbox was entered, each ending in a newline. */
const char *sandbox_log(void);
size_t sandbox_log_count(const char *phrase);

#ifdef __cplusplus
}
#endif

#endif
