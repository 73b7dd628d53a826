/* What a fuzz target gives libFuzzer's entry points, and what it gets. `fuzz_NAME --seeds=FOLDER`
 * writes the target's seeds; any other arguments are libFuzzer's. */
#ifndef PHASM_TESTS_FUZZ_HARNESS_H
#define PHASM_TESTS_FUZZ_HARNESS_H

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* ---- Each target defines these --------------------------------------------------------------- */

/* Reads the bytes, which it may change, and uses what they hold. A refusal must fill in `error`. */
bool target_read(char *bytes, size_t size, struct error *error);

void target_sow(void);

/* ---- For the targets ------------------------------------------------------------------------- */

/* Saves a seed. The target must accept it, which shows that fuzzing starts past the checks. */
void sow(const void *bytes, size_t size);
void sow_text(const char *text);
void sow_file(const char *path);

/* A broken promise is a finding. `detail` may be null. */
#define REQUIRE(condition, detail)                                                                 \
    ((condition) ? (void)0 : harness_fail(__FILE__, __LINE__, #condition, detail))
_Noreturn void harness_fail(const char *file, int line, const char *condition, const char *detail);

/* A folder that is emptied after each input, and a path in it that lasts as long. */
const char *scratch_folder(void);
PRINTF_LIKE(1) const char *scratch_path(const char *format, ...);

/* Makes the file's folder too. Returns `path`. */
const char *scratch_write(const char *path, const void *bytes, size_t size);

/* A word of the dictionary that libFuzzer was given; empty without one. */
const char *harness_word(uint64_t *random);

/* The names are libFuzzer's. */
int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

#endif
