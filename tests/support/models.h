/* Stores models with known weights, so that tests and benchmarks need no training. */
#ifndef PHASM_TESTS_MODELS_H
#define PHASM_TESTS_MODELS_H

#include <phasm/backend.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Stores under PHASM_DIR a model with unit scaling, trained on [low, high] for every input. The
 * binding has no categories or fixed variables. Aborts on failure. */
void store_test_model(phasm_surrogate *surrogate, const phasm_network *network, double low,
                      double high);

#define TEST_MODEL_TOLERANCE 0.01
void store_guarded_test_model(phasm_surrogate *surrogate, const phasm_network *network,
                              const phasm_layer *guard, double low, double high);

/* Stores the least-squares linear model of the surrogate's captures, with the codec that training
 * would give it. Exact for a function that is linear in the features. Aborts on failure. */
void store_linear_model(phasm_surrogate *surrogate);

#ifdef __cplusplus
}
#endif

#endif
