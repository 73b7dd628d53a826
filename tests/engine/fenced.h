/* Runs an engine with its memory against a page that faults, so that no overrun goes unseen. */
#ifndef PHASM_TESTS_ENGINE_FENCED_H
#define PHASM_TESTS_ENGINE_FENCED_H

#include "engine/engine.h"

/* The rows share one scratch, as one thread's calls do. Frees the engine; false if it is null. */
bool run_fenced(struct engine *engine, const phasm_network *network, const float *inputs,
                size_t rows, float *outputs);

#endif
